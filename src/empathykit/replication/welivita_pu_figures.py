"""The figures in Welivita and Pu's abstracts, beside the same figures from their data."""

from collections.abc import Callable, Sequence
from statistics import StatisticsError, fmean, linear_regression
from typing import NamedTuple

from empathykit.report.provenance import PublishedFigure
from empathykit.study.records import HUMAN


class Observation(NamedTuple):
    source: str
    rating: int
    teq: float


Measure = Callable[[Sequence[Observation]], float]


def five_sources(observations: Sequence[Observation]) -> list[PublishedFigure]:
    note = "The relative change in the number of Good ratings, not percentage points."
    return [
        _figure(
            f"Gain in Good ratings, {source} over human (%)",
            published,
            _gain(_ratio(observations, source, lambda arm: sum(o.rating == 3 for o in arm))),
            note,
        )
        for source, published in (
            ("gpt-4", 31),
            ("llama-2", 24),
            ("mixtral", 21),
            ("gemini-pro", 10),
        )
    ]


def three_sources(observations: Sequence[Observation]) -> list[PublishedFigure]:
    return [
        _figure(
            "Gain in mean rating, gpt-4 over human (%)",
            10,
            _gain(_ratio(observations, "gpt-4", lambda arm: fmean(o.rating for o in arm))),
            "The mean of ratings coded 1 to 3.",
        ),
        _figure(
            "Alignment with high-empathy raters, gpt-4-empathy over human (times)",
            5,
            _ratio(observations, "gpt-4-empathy", _slope),
            "The authors say about 5, and their exact measure is not known. This is the ratio of "
            "the two arms' slopes of rating on the rater's Toronto Empathy score.",
        ),
    ]


def _slope(arm: Sequence[Observation]) -> float:
    return linear_regression([o.teq for o in arm], [o.rating for o in arm]).slope


def _ratio(observations: Sequence[Observation], source: str, measure: Measure) -> float | None:
    """None where an excerpt of the data leaves the measure undefined."""
    ours, theirs = ([o for o in observations if o.source == name] for name in (source, HUMAN))
    try:
        return measure(ours) / measure(theirs)
    except (ZeroDivisionError, StatisticsError):
        return None


def _gain(ratio: float | None) -> float | None:
    return None if ratio is None else 100 * (ratio - 1)


def _figure(name: str, published: int, recomputed: float | None, note: str) -> PublishedFigure:
    """The abstracts give whole numbers, so a figure matches if it rounds to theirs."""
    matches = recomputed is not None and round(recomputed) == published
    return PublishedFigure(name, published, recomputed, matches, note)
