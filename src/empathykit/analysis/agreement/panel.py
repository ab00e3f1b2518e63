"""Raters in groups, and their ratings on one or more dimensions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, floor

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.results import Measure, measure
from empathykit.errors import EmpathyKitError
from empathykit.stats.agreement import Coefficient, Resampling
from empathykit.stats.arrays import Floats, Ints
from empathykit.study.settings.rubric import Dimension

EXPERTS, CROWD, JUDGES = GROUPS = ("experts", "crowd", "judges")
COLUMNS = ["rater", "group", "item", "source", "dimension", "rating"]
RESPONSE = ["item", "source", "condition"]
MOST_NAMED = 20  # the members of a larger group are only pooled
MOST_CELLS = 20_000_000
RUNS = 2000
UNDER_CONDITIONS = (
    "Ratings are compared only under the same condition. A rating with no condition, as by a "
    "judge who saw no label, is compared under each."
)
_MOST_COUNTED = 101  # points of a slider, for the measures that count categories


@dataclass(frozen=True)
class Panel:
    """`frame` has COLUMNS, and may have `condition`.

    A rating is a value on its dimension's scale, and may be a mean.
    """

    frame: pd.DataFrame
    dimensions: list[Dimension]
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    baseline: str | None = None
    # By dimension, the trials on which a judge gave no rating, as in `Absent`.
    lost: dict[str, pd.DataFrame] = field(default_factory=dict)

    def sheets(self) -> Iterator["Sheet"]:
        for dimension in self.dimensions:
            if len(rows := self.frame[self.frame["dimension"] == dimension.name]):
                yield Sheet(rows, dimension)


def under_conditions(frame: pd.DataFrame) -> pd.DataFrame:
    """A rating of the text alone, as by a judge who saw no label, counts under each condition."""
    if "condition" not in frame or frame["condition"].isna().all():
        return frame.assign(condition="")
    is_blind = frame["condition"].isna()
    shown = frame.loc[~is_blind, RESPONSE].drop_duplicates()
    blind = frame[is_blind].drop(columns="condition").merge(shown, "left", ["item", "source"])
    return pd.concat([frame[~is_blind], blind.fillna({"condition": ""})])


class Sheet:
    """One dimension. Arrays have an entry for each response: an item's, from one source.

    Under each condition it is another response, since its raters saw something else.
    """

    def __init__(self, frame: pd.DataFrame, dimension: Dimension) -> None:
        self.dimension = dimension
        frame = under_conditions(frame).sort_values([*RESPONSE, "rater"], ignore_index=True)
        is_first = ~frame.duplicated(RESPONSE)
        self.frame = frame.assign(response=is_first.cumsum() - 1)
        self.sources = frame.loc[is_first, "source"].to_numpy()
        self.clusters: Ints = pd.factorize(frame.loc[is_first, "item"])[0]
        self.resampling = Resampling(RUNS, clusters=self.clusters)
        self._rows = dict(iter(self.frame.groupby("group")))
        self.members = {g: sorted(self.rows(g)["rater"].unique()) for g in GROUPS}
        self._slots: dict[str, Floats] = {}

    @property
    def reference(self) -> str | None:
        """The people against whom the others are measured."""
        return next((group for group in (EXPERTS, CROWD) if self.members[group]), None)

    @cached_property
    def points(self) -> range:
        """The categories to count. A slider has none, unless its ratings are few whole numbers."""
        if not self.dimension.slider:
            return self.dimension.points
        whole = range(floor(self.dimension.bounds[0]), ceil(self.dimension.bounds[1]) + 1)
        is_counted = len(whole) <= _MOST_COUNTED and not (self.frame["rating"] % 1).any()
        return whole if is_counted else range(0)

    def counting(self, coefficient: Callable[[], Coefficient]) -> Measure:
        """A coefficient that counts categories, if the scale has any."""
        if not self.points:
            return Measure(None, note="undefined: a continuous scale has no categories to count")
        return measure(coefficient())

    def rows(self, group: str) -> pd.DataFrame:
        return self._rows.get(group, self.frame[:0])

    @cached_property
    def named(self) -> dict[str, Floats]:
        """The ratings of each judge, and of each member of a small group."""
        groups = [g for g in GROUPS if g == JUDGES or len(self.members[g]) <= MOST_NAMED]
        return {
            str(rater): self._spread(rows, np.zeros(len(rows), dtype=np.intp))[:, 0]
            for group in groups
            for rater, rows in self.rows(group).groupby("rater")
        }

    def slots(self, group: str) -> Floats:
        """Each response's ratings by a group, side by side, whoever gave them."""
        if group not in self._slots:
            rows = self.rows(group)
            places = np.asarray(rows.groupby("response").cumcount(), dtype=np.intp)
            self._slots[group] = self._spread(rows, places)
        return self._slots[group]

    def summary(self, group: str) -> Floats:
        """The experts' median of each response, or another group's mean."""
        by_response = self.rows(group).groupby("response")["rating"]
        values = by_response.median() if group == EXPERTS else by_response.mean()
        return values.reindex(range(len(self.sources))).to_numpy(dtype=float)

    def _spread(self, rows: pd.DataFrame, columns: Ints) -> Floats:
        shape = len(self.sources), int(columns.max(initial=0)) + 1
        if shape[0] * shape[1] > MOST_CELLS:
            raise EmpathyKitError(
                f"There are {shape[0]:,} responses, and one has {shape[1]:,} ratings by one group. "
                f"The product may be {MOST_CELLS:,} at most. Leave out the responses that "
                "everyone rated, such as attention checks."
            )
        values = np.full(shape, np.nan)
        values[rows["response"].to_numpy(), columns] = rows["rating"].to_numpy()
        return values
