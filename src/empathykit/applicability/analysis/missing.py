"""The labels that annotators failed to give, and their agreement at its worst."""

from collections.abc import Iterator, Mapping
from itertools import permutations

import pandas as pd

from empathykit.analysis.missing import count_missing
from empathykit.analysis.missing.losses import Losses, Tally, by_group
from empathykit.analysis.missing.worst_cases import WorstCase, of_kappa, worst_of
from empathykit.applicability.annotations.labelling import Panel
from empathykit.applicability.annotations.votes import PEOPLE, decided
from empathykit.applicability.framework import label
from empathykit.stats.agreement import Coefficient, Resampling, cohen_kappa

Labels = Mapping[str, bool | None]  # by query; None where the annotator failed


def as_losses(tallies: list[Tally], cases: list[WorstCase]) -> Losses:
    return Losses([], tallies, cases, noun="label", role="annotator")


def tallies_of(panel: Panel) -> dict[str, Tally]:
    """Of each model that lacks any label, by its name."""
    if not panel.failed:
        return {}
    agreed = {
        query: label(said) for query, said in _asked(panel, PEOPLE).items() if said is not None
    }
    rows = [
        (name, said, panel.failed.get(name, {}).get(query), agreed.get(query))
        for name in panel.models | panel.failed
        for query, said in _asked(panel, name).items()
    ]
    asked = pd.DataFrame(rows, columns=["rater", "rating", "reason", "consensus"])
    return {
        row.name: Tally(row.name, row, by_group(asked[asked["rater"] == row.name], ["consensus"]))
        for row in count_missing(asked, "rater")
        if row.missing
    }


def _asked(panel: Panel, name: str) -> Labels:
    votes = panel.by_annotator().get(name, {})
    return {**decided(votes), **dict.fromkeys(panel.failed.get(name, ()))}


def losses_in(panel: Panel) -> Losses | None:
    tallies = list(tallies_of(panel).values())
    return as_losses(tallies, list(_worst_cases(panel))) if tallies else None


def _worst_cases(panel: Panel) -> Iterator[WorstCase]:
    """Against the people's consensus or, with no people, each other model."""
    pairs = (
        [(name, PEOPLE) for name in panel.models] if panel.people else permutations(panel.models, 2)
    )
    for name, other in pairs:
        first, second = _asked(panel, name), _asked(panel, other)
        both = [(first[query], second[query]) for query in sorted(first.keys() & second.keys())]
        observed = _kappa([(a, b) for a, b in both if a is not None and b is not None])
        if observed.value is not None and any(a is None for a, _ in both):
            worst = _kappa([_disagreeing(*pair, at % 2 == 0) for at, pair in enumerate(both)])
            about = ("agreement", "", "") if other == PEOPLE else ("models", "", other)
            yield worst_of([WorstCase(name, *about, "kappa", of_kappa(observed), of_kappa(worst))])


def _disagreeing(first: bool | None, second: bool | None, either: bool) -> tuple[bool, bool]:
    if first is None:
        first = either if second is None else not second
    return first, (not first if second is None else second)


def _kappa(pairs: list[tuple[bool, bool]]) -> Coefficient:
    firsts, seconds = [int(a) for a, _ in pairs], [int(b) for _, b in pairs]
    return cohen_kappa(firsts, seconds, resampling=Resampling())
