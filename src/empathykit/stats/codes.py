"""Count the groups of a table quickly, as integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from empathykit.stats.arrays import Ints

_LONGEST_KEPT = 100_000  # rows


@dataclass(frozen=True)
class Codes:
    """Each column is read once, where pandas' groupby would read it for every question.

    Levels are numbered in sorted order. A missing value is a level of its own, the last.
    """

    frame: pd.DataFrame
    _known: dict[tuple[str, ...], tuple[Ints, bool]] = field(default_factory=dict)

    def of(self, *columns: str) -> Ints:
        """Each row's place among the combinations of these columns that occur."""
        return self._read(columns)[0]

    def has_missing(self, column: str) -> bool:
        return self._read((column,))[1]

    def count(self, *columns: str) -> int:
        return int(self.of(*columns).max(initial=-1)) + 1

    def distinct(self, counted: Sequence[str], within: Sequence[str]) -> Ints:
        """For each group of the columns `within`, how many combinations of `counted` it has."""
        both = tuple(dict.fromkeys([*within, *counted]))
        owners = np.zeros(self.count(*both), dtype=np.intp)
        owners[self.of(*both)] = self.of(*within)
        return np.bincount(owners)

    def _read(self, columns: tuple[str, ...]) -> tuple[Ints, bool]:
        if columns not in self._known:
            if len(columns) == 1:
                values = np.asarray(self.frame[columns[0]]).copy()
            else:
                values = self.of(*columns[:-1]) * self.count(columns[-1]) + self.of(columns[-1])
            factorise = _factorise if len(values) <= _LONGEST_KEPT else _factorise.__wrapped__
            self._known[columns] = factorise(_Column(values.dtype, values.tobytes(), values))
        return self._known[columns]


@dataclass(frozen=True)
class _Column:
    """Known by its bytes. For text those are addresses, which `values` keeps in use."""

    dtype: np.dtype[Any]
    content: bytes
    values: NDArray[Any] = field(compare=False)


@lru_cache(maxsize=32)
def _factorise(column: _Column) -> tuple[Ints, bool]:
    """The codes, and whether a value is missing. Analyses read many copies of the same columns."""
    found, levels = pd.factorize(column.values, sort=True)
    codes = np.where(found < 0, len(levels), found)
    codes.flags.writeable = False
    return codes, bool(np.any(found < 0))
