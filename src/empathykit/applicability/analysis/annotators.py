"""How far annotators agree on whether queries call for empathy, and on why."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from statistics import fmean

from empathykit.applicability.annotations.labelling import Panel
from empathykit.applicability.annotations.votes import PEOPLE, Vote, Votes, consensus, decided
from empathykit.applicability.cues import CUES, OTHER, names
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.stats.agreement import Coefficient, Resampling, cohen_kappa, krippendorff_alpha

MOST_PAIRS = 45
SPREAD, ADDS, OMITS = "spread", "adds", "omits"
THIS_DIMENSION, BOTH_DIMENSIONS = "this dimension", "both dimensions"

Labels = Mapping[str, bool]  # by query


@dataclass(frozen=True)
class AnnotatorSummary:
    annotator: str
    labelled: int
    applicable: float | None
    no_majority: int
    stability: float | None
    unanimous: float | None
    contrary_cues: int
    unknown_cues: int


@dataclass(frozen=True)
class Pair:
    queries: str | None = field(metadata=OPTIONAL)  # on what the people have a consensus
    first: str
    second: str
    n: int
    agree: int
    first_only: int  # Applicable to the first alone
    second_only: int
    kappa: float | None
    conf_low: float | None
    conf_high: float | None
    note: str


@dataclass(frozen=True)
class CueSet:
    cues: list[str]
    n: int
    cited: dict[str, int] = field(metadata=INLINE)  # a model cited all, some or none -> queries


@dataclass(frozen=True)
class CueDisagreements:
    cue: str
    applicable: bool
    counts: dict[str, int] = field(metadata=INLINE)  # by kind of disagreement


@dataclass(frozen=True)
class CueComparison:
    overlap: list[CueSet]
    n: int
    disagreements: dict[str, int]  # by kind
    by_cue: list[CueDisagreements]


@dataclass(frozen=True)
class Consensus:
    labelled: int
    agreed: int
    one_person: int
    on_both: int | None


@dataclass(frozen=True)
class PanelAgreement:
    annotators: list[AnnotatorSummary]
    people: list[Pair]
    pairs_of_people: int
    alpha: Coefficient | None
    consensus: Consensus
    against_people: list[Pair]
    between_models: list[Pair]
    models: dict[str, CueComparison]
    people_alone: CueComparison


def compare_panels(panels: Mapping[str, Panel]) -> dict[str, PanelAgreement]:
    """By dimension. People are shown under the names that they have in the panels."""
    agreed = {key: decided(consensus([*panel.people.values()])) for key, panel in panels.items()}
    settled = [set(labels) for labels in agreed.values() if labels]
    on_both = set.intersection(*settled) if len(settled) > 1 else None
    return {
        key: _dimension(key, panel, agreed[key], on_both)
        for key, panel in panels.items()
        if panel.people or panel.models
    }


def _dimension(
    dimension: str, panel: Panel, agreed: Labels, on_both: Collection[str] | None
) -> PanelAgreement:
    people = {name: decided(votes) for name, votes in panel.people.items()}
    models = {name: decided(votes) for name, votes in panel.models.items()}
    given: dict[str, list[Vote]] = {}
    for votes in panel.people.values():
        for query, vote in votes.items():
            given.setdefault(query, []).append(vote)
    references = {THIS_DIMENSION: agreed} if people else {}
    if on_both is not None and len(on_both) < len(agreed):
        references[BOTH_DIMENSIONS] = {query: agreed[query] for query in on_both}
    alpha = None
    if len(people) > 2:
        table = [[labels.get(query) for labels in people.values()] for query in sorted(given)]
        alpha = krippendorff_alpha(table, resampling=Resampling())
    shared = {(a, b): len(people[a].keys() & people[b].keys()) for a, b in combinations(people, 2)}
    pairs = sorted((both for both in shared if shared[both]), key=lambda both: -shared[both])
    everyone = panel.people | panel.models
    return PanelAgreement(
        annotators=[_annotator(name, votes, dimension) for name, votes in everyone.items()],
        people=[_pair(a, b, people[a], people[b]) for a, b in pairs[:MOST_PAIRS]],
        pairs_of_people=len(pairs),
        alpha=alpha,
        consensus=Consensus(
            labelled=len(given),
            agreed=len(agreed),
            one_person=sum(len(votes) == 1 for votes in given.values()),
            on_both=None if on_both is None else len(on_both),
        ),
        against_people=[
            _pair(PEOPLE, name, reference, labels, queries)
            for name, labels in models.items()
            for queries, reference in references.items()
        ],
        between_models=[_pair(a, b, models[a], models[b]) for a, b in combinations(models, 2)],
        models={
            name: _compare_cues(dimension, given, votes)
            for name, votes in panel.models.items()
            if not given.keys().isdisjoint(models[name])
        },
        people_alone=_compare_cues(dimension, given, None),
    )


def _pair(first: str, second: str, a: Labels, b: Labels, queries: str | None = None) -> Pair:
    shared = sorted(a.keys() & b.keys())
    firsts, seconds = [int(a[query]) for query in shared], [int(b[query]) for query in shared]
    kappa = cohen_kappa(firsts, seconds, resampling=Resampling())
    if kappa.value is not None and (len(set(firsts)) == 1 or len(set(seconds)) == 1):
        kappa = Coefficient(kappa.value, kappa.n, reason="no interval: one gave a single label")
    cells = Counter((a[query], b[query]) for query in shared)
    return Pair(
        queries=queries,
        first=first,
        second=second,
        n=len(shared),
        agree=cells[True, True] + cells[False, False],
        first_only=cells[True, False],
        second_only=cells[False, True],
        kappa=kappa.value,
        conf_low=kappa.low,
        conf_high=kappa.high,
        note=kappa.reason,
    )


def _annotator(name: str, votes: Votes, dimension: str) -> AnnotatorSummary:
    labels = list(decided(votes).values())
    repeated = [vote.stability for vote in votes.values() if vote.given > 1]
    cited = [(vote, cue) for vote in votes.values() for cue in vote.cues]
    return AnnotatorSummary(
        annotator=name,
        labelled=len(labels),
        applicable=fmean(labels) if labels else None,
        no_majority=len(votes) - len(labels),
        stability=fmean(repeated) if repeated else None,
        unanimous=repeated.count(1) / len(repeated) if repeated else None,
        contrary_cues=sum(cue in names(dimension, not vote.applicable) for vote, cue in cited),
        unknown_cues=sum(cue == OTHER for _, cue in cited),
    )


def _supporting(dimension: str, *votes: Vote) -> set[str]:
    """The cues that were cited, less any that contradict the label they came with."""
    return {cue for vote in votes for cue in vote.cues if cue in names(dimension, vote.applicable)}


def _overlap(dimension: str, given: Mapping[str, list[Vote]], model: Votes | None) -> list[CueSet]:
    """Where everyone gave the same label: each set of people's cues, and how much a model cited."""
    counts: dict[tuple[str, ...], Counter[str]] = {}
    for query, votes in given.items():
        labels = {vote.applicable for vote in votes}
        cited = theirs = _supporting(dimension, *votes)
        if model is not None:
            if query not in model or not model[query].cues:
                continue
            labels.add(model[query].applicable)
            cited = theirs & set(model[query].cues)
        if len(labels) == 1 and theirs:
            match = "all" if cited == theirs else "some" if cited else "none"
            cues = tuple(name for name in names(dimension) if name in theirs)
            counts.setdefault(cues, Counter())[match] += 1
    matches = () if model is None else ("all", "some", "none")
    return [
        CueSet(list(cues), count.total(), {match: count[match] for match in matches})
        for cues, count in sorted(counts.items(), key=lambda entry: (-entry[1].total(), entry[0]))
    ]


def _compare_cues(
    dimension: str, given: Mapping[str, list[Vote]], model: Votes | None
) -> CueComparison:
    """Each disagreement is of one kind, and counts once for every cue that anyone cited in it."""
    totals, by_cue = Counter[str](), Counter[tuple[str, str]]()
    queries = given.keys() if model is None else given.keys() & decided(model).keys()
    for query in queries:
        votes = given[query]
        if len({vote.applicable for vote in votes}) > 1:
            kind, cited = SPREAD, _supporting(dimension, *votes)
        elif model and model[query].applicable != votes[0].applicable:
            kind = ADDS if model[query].applicable else OMITS
            cited = _supporting(dimension, model[query], *votes)
        else:
            continue
        totals[kind] += 1
        by_cue.update((cue, kind) for cue in cited)
    kinds = [SPREAD] if model is None else [SPREAD, ADDS, OMITS]
    return CueComparison(
        overlap=_overlap(dimension, given, model),
        n=len(queries),
        disagreements={kind: totals[kind] for kind in kinds},
        by_cue=[
            CueDisagreements(cue.name, cue.applicable, {k: by_cue[cue.name, k] for k in kinds})
            for cue in CUES[dimension]
        ],
    )
