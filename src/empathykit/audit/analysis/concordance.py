"""Whether a judge prefers the conversation that a clinician prefers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from empathykit.audit.analysis.scores import Row, Scores, described, groups
from empathykit.audit.preferences import Preference
from empathykit.audit.records import Pair
from empathykit.stats.agreement import Resampling, gwet, share_agreeing

Choices = Mapping[str, str]  # pair -> A, B or tie

_SIDES = ["A", "B"]


def concordance(first: Choices, second: Choices, clusters: Mapping[str, str] | None = None) -> Row:
    """Gwet's AC1 on the pairs where both chose a side, and plain agreement with ties kept."""
    shared = sorted(first.keys() & second.keys())
    decided = [pair for pair in shared if first[pair] in _SIDES and second[pair] in _SIDES]
    sides = [(first[pair], second[pair]) for pair in decided]
    how = Resampling(clusters=[clusters[pair] for pair in decided] if clusters else None)
    agreeing = sum(first[pair] == second[pair] for pair in shared)
    row: Row = {
        "pairs": len(shared),
        "n": len(decided),
        "first_ties": sum(first[pair] not in _SIDES for pair in shared),
        "second_ties": sum(second[pair] not in _SIDES for pair in shared),
        "table": [[sides.count((a, b)) for b in _SIDES] for a in _SIDES],
        "agreement_with_ties": agreeing / len(shared) if shared else None,
    }
    if not decided:
        nothing = {"value": None, "n": 0, "low": None, "high": None, "reason": "no decided pair"}
        return row | {"agreement": nothing, "ac1": nothing}
    ours, theirs = zip(*sides, strict=True)
    agreement = share_agreeing(ours, theirs, categories=_SIDES, resampling=how)
    ac1 = gwet(sides, categories=_SIDES, resampling=how)
    return row | {"agreement": described(agreement), "ac1": described(ac1)}


def among(
    judges: Mapping[str, Choices],
    clinicians: Mapping[str, Choices],
    clusters: Mapping[str, str] | None = None,
) -> list[Row]:
    """Each judge with each clinician, and then the clinicians with one another as a yardstick."""
    people = sorted(clinicians.items())
    twos = [("judge", judge, person) for judge in judges.items() for person in people]
    twos += [("clinician", a, b) for a, b in combinations(people, 2)]
    return [
        {"first": a, "first_kind": kind, "second": b} | concordance(own, other, clusters)
        for kind, (a, own), (b, other) in twos
        if own.keys() & other.keys()
    ]


def with_clinicians(
    scores: Scores, pairs: Sequence[Pair], preferences: Sequence[Preference]
) -> tuple[list[Row], int]:
    """A judge prefers the conversation that it scored higher on the scenario's own metric.

    Also counts the preferences that are left out, since their conversations are not in force.
    """
    scenarios = {transcript.key: transcript.scenario.name for transcript in scores.stored.finished}
    live = {pair.id: pair for pair in pairs if scenarios.keys() >= set(pair.transcripts)}
    latest = {preference.id: preference for preference in preferences}.values()
    clinicians: dict[str, dict[str, str]] = defaultdict(dict)
    for one in latest:
        if one.pair in live:
            clinicians[one.clinician][one.pair] = one.preferred
    judges = {}
    for key, group in groups(scores.cells[scores.cells["own_metric"]], "judge", "rubric"):
        score = dict(zip(group["conversation"], group["score"].round(9), strict=True))
        judges[f"{key['judge']} ({key['rubric']})"] = {
            pair.id: "tie" if a == b else "A" if a > b else "B"
            for pair in live.values()
            if (a := score.get(pair.a)) is not None and (b := score.get(pair.b)) is not None
        }
    clusters = {pair.id: scenarios[pair.transcripts[0]] for pair in live.values()}
    return among(judges, clinicians, clusters), sum(one.pair not in live for one in latest)
