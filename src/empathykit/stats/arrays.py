"""Short names for the array types used throughout the statistics code."""

from copy import copy
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
if TYPE_CHECKING:
    Sparse: TypeAlias = csr_array[np.float64, tuple[int, int]]
else:
    Sparse = csr_array  # SciPy 1.14 cannot subscript it.


Matrix: TypeAlias = Floats | Sparse

SIGNS = np.array([1.0, -1.0])  # of the two sides of a comparison
_NARROW = 16  # With no more columns than this, dense arithmetic is the faster.


def fastest_form(matrix: Sparse) -> Matrix:
    return matrix.toarray(order="F") if matrix.shape[1] <= _NARROW else matrix


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def scale_rows(weights: Floats, matrix: Any) -> Any:
    """diag(weights) @ matrix, which is sparse or dense as `matrix` is."""
    if isinstance(matrix, np.ndarray):
        return weights[:, None] * matrix
    data = matrix.data * np.repeat(weights, np.diff(matrix.indptr))
    return _filled(matrix, data)


class Pattern:
    """The places of a sparse matrix's entries, row by row, to be filled many times.

    SciPy checks the places whenever it builds or transposes a matrix, which for a small one takes
    longer than a product with it. Here they are checked once.
    """

    def __init__(self, columns: Ints, starts: Ints, shape: tuple[int, int]) -> None:
        parts = np.zeros(len(columns), dtype=np.int8), columns, starts
        self._matrix, self._transposed = csr_array(parts, shape), csc_array(parts, shape[::-1])

    def matrix(self, entries: Floats) -> Sparse:
        return _filled(self._matrix, entries)

    def transposed(self, entries: Floats) -> Any:
        return _filled(self._transposed, entries)


def _filled(empty: Any, entries: Floats) -> Sparse:
    matrix: Sparse = copy(empty)
    matrix.data = entries
    return matrix


def indicators(codes: Ints, width: int) -> Sparse:
    """One row per code with a 1 in that column. A negative code gives an empty row."""
    present = codes >= 0
    starts = np.concatenate([[0], np.cumsum(present)])
    return csr_array((np.ones(starts[-1]), codes[present], starts), shape=(len(codes), width))
