"""Index maps over all pairs of entries that share a row of a sparse matrix."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from empathykit.stats.arrays import Floats, Ints, Pattern

T = TypeVar("T", bound=np.generic)


class Pairs:
    """Every pair (first <= second) of entries within each run `starts[i]:starts[i + 1]`."""

    def __init__(self, starts: Ints) -> None:
        entries = np.arange(starts[-1])
        partners = np.repeat(starts[1:], np.diff(starts)) - entries
        self.starts = np.concatenate([[0], np.cumsum(partners)])
        self.first = np.repeat(entries, partners)
        self.second = np.arange(self.starts[-1]) - (self.starts[:-1] - entries)[self.first]
        self._upper = Pattern(self.second, self.starts, (len(entries), len(entries)))

    def ends(self, values: NDArray[T]) -> tuple[NDArray[T], NDArray[T]]:
        """The values of each pair's first entry, and of its second."""
        return values.take(self.first), values.take(self.second)

    def apply(self, values: Floats, vector: Floats) -> Floats:
        """Multiply `vector` by the symmetric matrix that holds `values` at the pairs."""
        both = self._upper.matrix(values) @ vector + self._upper.transposed(values) @ vector
        return np.asarray(both - values.take(self.starts[:-1]) * vector)
