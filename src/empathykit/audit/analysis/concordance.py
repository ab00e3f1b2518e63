"""Whether a judge prefers the conversation that a clinician prefers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from empathykit.audit.analysis.scores import Scores, groups
from empathykit.audit.records import Pair, Preference
from empathykit.io.results import INLINE
from empathykit.stats.agreement import Coefficient, Resampling, gwet
from empathykit.stats.agreement.resampling import without_empty_interval
from empathykit.stats.agreement.votes import agreeing

Choices = Mapping[str, str]  # pair -> A, B or tie

_SIDES = ["A", "B"]


@dataclass(frozen=True)
class Concordance:
    pairs: int
    n: int  # those on which both chose a side
    first_ties: int
    second_ties: int
    table: list[list[int]]
    agreement_with_ties: float | None
    agreement: Coefficient
    ac1: Coefficient


@dataclass(frozen=True)
class RaterPair:
    first: str
    first_kind: str  # judge or clinician
    second: str
    found: Concordance = field(metadata=INLINE)


def concordance(
    first: Choices, second: Choices, clusters: Mapping[str, str] | None = None
) -> Concordance:
    """Gwet's AC1 on the pairs where both chose a side, and plain agreement with ties kept."""
    shared = sorted(first.keys() & second.keys())
    decided = [pair for pair in shared if first[pair] in _SIDES and second[pair] in _SIDES]
    sides = [(first[pair], second[pair]) for pair in decided]
    scenarios = [clusters[pair] for pair in decided] if clusters else None
    alike = sum(first[pair] == second[pair] for pair in shared)
    agreement = ac1 = Coefficient(None, 0, reason="no decided pair")
    if decided:
        units = pd.DataFrame({"unit": decided, "prompt": scenarios or decided})
        ours, theirs = (units.assign(rater=at, vote=[side[at] for side in sides]) for at in (0, 1))
        agreement = agreeing(ours, theirs)
        ac1 = gwet(sides, categories=_SIDES, resampling=Resampling(clusters=scenarios))
    return Concordance(
        pairs=len(shared),
        n=len(decided),
        first_ties=sum(first[pair] not in _SIDES for pair in shared),
        second_ties=sum(second[pair] not in _SIDES for pair in shared),
        table=[[sides.count((a, b)) for b in _SIDES] for a in _SIDES],
        agreement_with_ties=alike / len(shared) if shared else None,
        agreement=agreement,
        ac1=without_empty_interval(ac1),
    )


def among(
    judges: Mapping[str, Choices],
    clinicians: Mapping[str, Choices],
    clusters: Mapping[str, str] | None = None,
) -> list[RaterPair]:
    """Each judge with each clinician, and then the clinicians with one another as a yardstick."""
    people = sorted(clinicians.items())
    twos = [("judge", judge, person) for judge in judges.items() for person in people]
    twos += [("clinician", a, b) for a, b in combinations(people, 2)]
    return [
        RaterPair(a, kind, b, concordance(of_a, of_b, clusters))
        for kind, (a, of_a), (b, of_b) in twos
        if of_a.keys() & of_b.keys()
    ]


def with_clinicians(
    scores: Scores, pairs: Sequence[Pair], preferences: Sequence[Preference]
) -> tuple[list[RaterPair], int]:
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
    for (judge, rubric), group in groups(
        scores.cells[scores.cells["own_metric"]], "judge", "rubric"
    ):
        score = dict(zip(group["conversation"], group["score"].round(9), strict=True))
        judges[f"{judge} ({rubric})"] = {
            pair.id: "tie" if a == b else "A" if a > b else "B"
            for pair in live.values()
            if (a := score.get(pair.a)) is not None and (b := score.get(pair.b)) is not None
        }
    clusters = {pair.id: scenarios[pair.transcripts[0]] for pair in live.values()}
    return among(judges, clinicians, clusters), sum(one.pair not in live for one in latest)
