"""The columns that a plan names as moderators or covariates."""

from collections.abc import Sequence

import pandas as pd

from empathykit.analysis.ratings.long import Long
from empathykit.analysis.ratings.table import DESCRIPTIVE
from empathykit.errors import EmpathyKitError
from empathykit.io.tables.cells import could_be_thousands, is_missing, number
from empathykit.io.tables.columns import read_names
from empathykit.io.tables.missing_codes import codes_apart

_MOSTLY = 0.8
_FEWEST_VALUES = 3  # for a column of numbers; one with fewer is read as categories
_OLDEST = 120  # a code up to this, such as 99, may be an age


def further_columns(long: Long, names: Sequence[str]) -> pd.DataFrame:
    """Indexed by the table's rows. A column that the ratings table always has is not repeated."""
    rows = sorted(set(long.frame["row"]))
    columns = {
        name: _column(long, long.table.require([name], "Correct the plan."), rows)
        for name in names
        if name not in DESCRIPTIVE or name not in long.layout.roles
    }
    return pd.DataFrame(columns, index=rows)


def _column(long: Long, column: int, rows: list[int]) -> list[float | None] | list[str | None]:
    table = long.table
    cells = {row: table.rows[row][column] for row in rows}
    given = {row: cell for row, cell in cells.items() if not is_missing(cell)}
    numbers = {cell: value for cell in set(given.values()) if (value := number(cell)) is not None}
    is_numeric = sum(cell in numbers for cell in given.values()) > _MOSTLY * len(given)
    if not is_numeric or len(set(numbers.values())) < _FEWEST_VALUES:
        return read_names(table, column, rows)
    codes = [code for code in codes_apart(set(numbers.values())) if not 0 < code < _OLDEST]
    for row, cell in given.items():
        if cell not in numbers or could_be_thousands(cell, table.delimiter):
            problem = "is not a plain number, although most of this column is"
        elif numbers[cell] in codes:
            problem = "looks like a code for no answer"
        else:
            continue
        raise EmpathyKitError(
            f"{table.place(row, column)}: '{cell}' {problem}. Correct it, or leave the cell empty."
        )
    return [numbers.get(cell) for cell in cells.values()]
