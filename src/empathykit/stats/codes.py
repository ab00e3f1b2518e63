"""Count the groups of a table quickly, as integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from empathykit.stats.arrays import Ints


@dataclass(frozen=True)
class Codes:
    """Each column is read once, where pandas' groupby would read it for every question.

    A missing value is a level of its own, the last. The others are numbered in the order in which
    they occur, unless `sort` is set.
    """

    frame: pd.DataFrame
    sort: bool = False
    _known: dict[tuple[str, ...], Ints] = field(default_factory=dict)
    _incomplete: set[tuple[str, ...]] = field(default_factory=set)

    def of(self, *columns: str) -> Ints:
        """Each row's place among the combinations of these columns that occur."""
        if columns not in self._known:
            if len(columns) == 1:
                values = np.asarray(self.frame[columns[0]])
            else:
                values = self.of(*columns[:-1]) * self.count(columns[-1]) + self.of(columns[-1])
            codes, levels = pd.factorize(values, sort=self.sort)
            if codes.min(initial=0) < 0:
                codes[codes < 0] = len(levels)
                self._incomplete.add(columns)
            self._known[columns] = codes
        return self._known[columns]

    def has_missing(self, column: str) -> bool:
        self.of(column)
        return (column,) in self._incomplete

    def count(self, *columns: str) -> int:
        return int(self.of(*columns).max(initial=-1)) + 1

    def distinct(self, counted: Sequence[str], within: Sequence[str]) -> Ints:
        """For each group of the columns `within`, how many combinations of `counted` it has."""
        both = tuple(dict.fromkeys([*within, *counted]))
        owners = np.zeros(self.count(*both), dtype=np.intp)
        owners[self.of(*both)] = self.of(*within)
        return np.bincount(owners)
