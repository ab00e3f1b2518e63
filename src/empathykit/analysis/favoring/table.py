"""The ratings of people and judges, coded once for all of the self-favoring tests."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.analysis.conditions.alike import alike
from empathykit.analysis.conditions.cells import has_conditions
from empathykit.analysis.design import Unsupported
from empathykit.stats.arrays import Ints, Mask
from empathykit.stats.codes import Codes
from empathykit.stats.latent.covariance import Residuals
from empathykit.stats.latent.estimate import Clusters, Estimate

_NEARLY_ALL = 0.95
_BANDS = 10


@dataclass(frozen=True)
class Variant:
    length: bool = False
    by_emotion: bool = False


@dataclass(frozen=True)
class _Fitted:
    """What has been computed on one choice of rows, which several pairs of evaluators may share."""

    residuals: dict[bytes, Residuals] = field(default_factory=dict)
    covariances: dict[tuple[bytes, ...], tuple[Estimate, Estimate | None]] = field(
        default_factory=dict
    )
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)


def _bands(frame: pd.DataFrame, people: Mask) -> Ints:
    """Each rating's tenth among its evaluator's ratings. Equal ratings share a band."""
    ratings = frame["rating"].groupby(frame["rater"].mask(people), dropna=False)
    return np.asarray(ratings.rank() * _BANDS // (ratings.transform("size") + 1), dtype=np.intp)


class Table:
    """Ratings by all evaluators, coded once. An evaluator is a mask over its rows.

    Continuous ratings are cut into bands, since the tests rest on their order alone.
    """

    def __init__(self, frame: pd.DataFrame, continuous: bool = False) -> None:
        self.frame = frame
        self.people: Mask = frame["rater_kind"].eq("human").to_numpy()
        self.ratings: Ints = (
            _bands(frame, self.people) if continuous else frame["rating"].to_numpy(int)
        )
        self.items, self.sources = self.codes("item"), self.codes("source")
        self.raters = self.codes("rater")
        crossed = Codes(frame).of
        self.responses = crossed("item", "source")
        self.sessions = crossed("item", "rater")
        self.readings = crossed("item", "source", "rater")  # one for all of its conditions
        self.names: list[str] = sorted(frame["source"].unique())
        judges = sorted(frame.loc[~self.people, "rater"].unique())
        self.judges = {name: self.where("rater", [name]) for name in judges}
        self.clusters = Clusters(self.items, np.where(self.people, self.raters, -1))
        self.llm = self.where("source_kind", ["llm"])
        self.models: list[str] = sorted(frame.loc[self.llm, "source"].unique())
        self.fitted: dict[tuple[Variant, bytes], _Fitted] = defaultdict(_Fitted)

    def codes(self, column: str) -> Ints:
        """Each row's place among the column's sorted values, or -1 if it has none."""
        return np.asarray(pd.factorize(self.frame[column], sort=True)[0], dtype=np.intp)

    def where(self, column: str, values: list[str]) -> Mask:
        return self.frame[column].isin(values).to_numpy()

    def of_sources(self, names: list[str]) -> Mask:
        return np.array([name in names for name in self.names])[self.sources]

    def times_rated(self, evaluator: Mask) -> Ints:
        """For every row, how often the evaluator rated its response."""
        counts = np.bincount(self.responses[evaluator], minlength=self.responses.max() + 1)
        return counts[self.responses]

    def raters_of(self, evaluator: Mask) -> Ints:
        """For every row, how many of the evaluator's raters rated its response."""
        return self.times_rated(evaluator & self._is_first_reading)

    @cached_property
    def _is_first_reading(self) -> Mask:
        return ~pd.Series(self.readings).duplicated().to_numpy()

    def under_like_conditions(self, both: tuple[Mask, Mask]) -> tuple[Mask, pd.Series, list[str]]:
        """The rows that two evaluators are compared on, with everyone else's, as in `alike`.

        Then each row's condition, where that is crossed with the source, and notes.
        """
        rows, conditions = np.ones(len(self.frame), bool), pd.Series(dtype=object)
        if not has_conditions(self.frame):
            return rows, conditions, []
        first, second, notes = alike(self.frame[both[0]], self.frame[both[1]])
        kept = pd.concat([first["condition"], second["condition"]])
        rows = ~(both[0] | both[1]) | self.frame.index.isin(kept.index)
        others = self.frame.loc[~(both[0] | both[1]), "condition"]
        return rows, pd.concat([kept, others]), notes

    @cached_property
    def emotions(self) -> tuple[Ints, list[str]]:
        """Each row's code, which is negative with no emotion, and the names of the codes."""
        return self.codes("emotion"), sorted(self.frame["emotion"].dropna().unique())

    def commonest_end(self, evaluator: Mask, rows: Mask) -> tuple[str, int, int]:
        """The end of its scale that the evaluator gave more of these rows, how many, and of all."""
        given, labels = self.ratings[evaluator & rows], self.ratings[evaluator]
        highest, lowest = int(np.sum(given == labels.max())), int(np.sum(given == labels.min()))
        return "highest" if highest >= lowest else "lowest", max(highest, lowest), len(given)

    def near_an_end(self, judge: str, rows: Mask, responses: str) -> list[str]:
        """A caution if the judge is near its ceiling, or its floor, on these rows."""
        end, count, size = self.commonest_end(self.judges[judge], rows)
        if count < _NEARLY_ALL * size:
            return []
        return [
            f"The judge gave its {end} label in all but {size - count:,} of its {size:,} ratings "
            f"of {responses}, so the result rests on those few, and on the tail of a normal curve."
        ]

    def require_finite(self, name: str, evaluator: Mask, rows: Mask, responses: str) -> None:
        end, count, size = self.commonest_end(evaluator, rows)
        if count == size > 0:
            limit = "ceiling" if end == "highest" else "floor"
            raise Unsupported(
                f"{name} gave {responses} nothing but the {end} label. At that {limit} there is "
                "nothing to estimate. More ratings, or a finer scale, may give an estimate."
            )
