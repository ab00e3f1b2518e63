"""How far annotators agree on whether queries call for empathy, and on why."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations
from statistics import fmean
from typing import Any

from empathykit.applicability.annotations.labelling import Panel
from empathykit.applicability.annotations.votes import PEOPLE, Vote, Votes, consensus, decided
from empathykit.applicability.cues import CUES, OTHER, names
from empathykit.stats.agreement import Coefficient, Resampling, cohen_kappa, krippendorff_alpha

MOST_PAIRS = 45
SPREAD, ADDS, OMITS = SPLIT = ("spread", "adds", "omits")

Findings = dict[str, Any]


def compare_panels(panels: Mapping[str, Panel]) -> dict[str, Findings]:
    """By dimension. People are shown under the names that they have in the panels."""
    agreed = {key: decided(consensus([*own.people.values()])) for key, own in panels.items()}
    settled = [set(own) for own in agreed.values() if own]
    on_both = set.intersection(*settled) if len(settled) > 1 else None
    return {
        key: _dimension(key, panel, agreed[key], on_both)
        for key, panel in panels.items()
        if panel.people or panel.models
    }


def _dimension(
    dimension: str, panel: Panel, agreed: dict[str, bool], on_both: Collection[str] | None
) -> Findings:
    people = {name: decided(votes) for name, votes in panel.people.items()}
    models = {name: decided(votes) for name, votes in panel.models.items()}
    given: dict[str, list[Vote]] = {}
    for votes in panel.people.values():
        for query, vote in votes.items():
            given.setdefault(query, []).append(vote)
    against = []
    for name, labels in models.items() if people else ():
        against.append({"queries": "this dimension"} | pair(PEOPLE, name, agreed, labels))
        if on_both is not None and len(on_both) < len(agreed):
            strict = {query: agreed[query] for query in on_both}
            against.append({"queries": "both dimensions"} | pair(PEOPLE, name, strict, labels))
    alpha = None
    if len(people) > 2:
        table = [[own.get(query) for own in people.values()] for query in sorted(given)]
        alpha = krippendorff_alpha(table, resampling=Resampling()).to_dict()
    overlap = {(a, b): len(people[a].keys() & people[b].keys()) for a, b in combinations(people, 2)}
    pairs = sorted(filter(overlap.__getitem__, overlap), key=lambda both: -overlap[both])
    return {
        "annotators": [
            _annotator(name, votes, dimension)
            for name, votes in (panel.people | panel.models).items()
        ],
        "people": [pair(a, b, people[a], people[b]) for a, b in pairs[:MOST_PAIRS]],
        "pairs_of_people": len(pairs),
        "alpha": alpha,
        "consensus": {
            "labelled": len(given),
            "agreed": len(agreed),
            "one_person": sum(len(votes) == 1 for votes in given.values()),
            "on_both": None if on_both is None else len(on_both),
        },
        "against_people": against,
        "between_models": [pair(a, b, models[a], models[b]) for a, b in combinations(models, 2)],
        "models": {
            name: {"overlap": cue_overlap(dimension, given, votes)} | split(dimension, given, votes)
            for name, votes in panel.models.items()
            if not given.keys().isdisjoint(decided(votes))
        },
        "people_alone": {"overlap": cue_overlap(dimension, given, None)}
        | split(dimension, given, None),
    }


def pair(first: str, second: str, a: Mapping[str, bool], b: Mapping[str, bool]) -> Findings:
    shared = sorted(a.keys() & b.keys())
    kappa = cohen_kappa(
        [int(a[q]) for q in shared], [int(b[q]) for q in shared], resampling=Resampling()
    )
    if kappa.value is not None and any(len({own[q] for q in shared}) == 1 for own in (a, b)):
        kappa = Coefficient(kappa.value, kappa.n, reason="no interval: one gave a single label")
    cells = Counter((a[query], b[query]) for query in shared)
    return {
        "first": first,
        "second": second,
        "n": len(shared),
        "agree": cells[True, True] + cells[False, False],
        "first_only": cells[True, False],  # Applicable to the first alone
        "second_only": cells[False, True],
        "kappa": kappa.value,
        "conf_low": kappa.low,
        "conf_high": kappa.high,
        "note": kappa.reason,
    }


def _annotator(name: str, votes: Votes, dimension: str) -> Findings:
    labels = list(decided(votes).values())
    repeated = [vote.stability for vote in votes.values() if vote.given > 1]
    cited = [(vote, cue) for vote in votes.values() for cue in vote.cues]
    return {
        "annotator": name,
        "labelled": len(labels),
        "applicable": fmean(labels) if labels else None,
        "no_majority": len(votes) - len(labels),
        "stability": fmean(repeated) if repeated else None,
        "unanimous": repeated.count(1) / len(repeated) if repeated else None,
        "contrary_cues": sum(cue in names(dimension, not vote.applicable) for vote, cue in cited),
        "unknown_cues": sum(cue == OTHER for _, cue in cited),
    }


def _supporting(dimension: str, *votes: Vote) -> set[str]:
    """The cues that were cited, less any that contradict the label they came with."""
    return {cue for vote in votes for cue in vote.cues if cue in names(dimension, vote.applicable)}


def cue_overlap(
    dimension: str, given: Mapping[str, list[Vote]], model: Votes | None
) -> list[Findings]:
    """Where everyone gave the same label: each set of people's cues, and how much a model cited."""
    counts: dict[tuple[str, ...], Counter[str]] = {}
    for query, votes in given.items():
        own = None if model is None else model.get(query)
        labels = {vote.applicable for vote in (*votes, *filter(None, [own]))}
        theirs = _supporting(dimension, *votes)
        if len(labels) > 1 or not theirs or (model is not None and not (own and own.cues)):
            continue
        cited = theirs & set(own.cues) if own else theirs
        match = "all" if cited == theirs else "some" if cited else "none"
        counts.setdefault(tuple(n for n in names(dimension) if n in theirs), Counter())[match] += 1
    return [
        {"cues": list(cues), "n": own.total()}
        | {match: own[match] for match in ("all", "some", "none") if model is not None}
        for cues, own in sorted(counts.items(), key=lambda entry: (-entry[1].total(), entry[0]))
    ]


def split(dimension: str, given: Mapping[str, list[Vote]], model: Votes | None) -> Findings:
    """Each disagreement is of one kind, and counts once for every cue that anyone cited in it."""
    totals, by_cue = Counter[str](), Counter[tuple[str, str]]()
    n = 0
    for query, votes in given.items():
        own = None if model is None else model.get(query)
        if model is not None and (own is None or own.applicable is None):
            continue
        n += 1
        if len({vote.applicable for vote in votes}) > 1:
            kind, cited = SPREAD, _supporting(dimension, *votes)
        elif own and own.applicable != votes[0].applicable:
            kind, cited = ADDS if own.applicable else OMITS, _supporting(dimension, own, *votes)
        else:
            continue
        totals[kind] += 1
        by_cue.update((cue, kind) for cue in cited)
    kinds = SPLIT[:1] if model is None else SPLIT
    return {
        "n": n,
        "disagreements": {kind: totals[kind] for kind in kinds},
        "by_cue": [
            {"cue": cue.name, "applicable": cue.applicable}
            | {k: by_cue[cue.name, k] for k in kinds}
            for cue in CUES[dimension]
        ],
    }
