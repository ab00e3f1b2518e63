"""Raters in groups, and their ratings on one or more dimensions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.stats.agreement import Resampling
from empathykit.stats.arrays import Floats, Ints
from empathykit.study.settings.rubric import Dimension

EXPERTS, CROWD, JUDGES = GROUPS = ("experts", "crowd", "judges")
COLUMNS = ["rater", "group", "item", "source", "dimension", "rating"]
MOST_NAMED = 20  # the members of a larger group are only pooled
MOST_CELLS = 20_000_000
RUNS = 2000


@dataclass(frozen=True)
class Panel:
    """`frame` has COLUMNS. A rating is a value on its dimension's scale, and may be a mean."""

    frame: pd.DataFrame
    dimensions: list[Dimension]
    notes: list[str] = field(default_factory=list)
    simulated: bool = False
    baseline: str | None = None

    def sheets(self) -> Iterator["Sheet"]:
        for dimension in self.dimensions:
            if len(rows := self.frame[self.frame["dimension"] == dimension.name]):
                yield Sheet(rows, dimension)


class Sheet:
    """One dimension. Arrays have an entry for each response: an item's, from one source."""

    def __init__(self, frame: pd.DataFrame, dimension: Dimension) -> None:
        self.dimension = dimension
        frame = frame.sort_values(["item", "source", "rater"], ignore_index=True)
        is_first = ~frame.duplicated(["item", "source"])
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
