"""The columns that a plan names as moderators or covariates."""

from collections.abc import Collection

import pandas as pd

from empathykit.analysis.ratings.long import Long
from empathykit.analysis.ratings.options import Reading, Unclear, names_in
from empathykit.errors import EmpathyKitError
from empathykit.io.tables.cells import could_be_thousands, is_missing, number
from empathykit.io.tables.columns import read_names
from empathykit.io.tables.missing_codes import codes_apart
from empathykit.study.settings.plan import DESCRIPTIVE

_MOSTLY = 0.8
_FEWEST_VALUES = 3  # for a column of numbers; one with fewer is read as categories
_OLDEST = 120
_SHORT_SCALE = 11


def further_columns(long: Long, frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Indexed by the table's rows. A column that `frame` has already is not read again."""
    rows, missing = sorted(set(long.frame["row"])), list(map(number, names_in(reading.missing)))
    columns = {
        name: _column(long, long.table.require([name], "Correct the plan."), rows, missing)
        for name in reading.kept
        if name not in DESCRIPTIVE or frame[name].isna().all()
    }
    return pd.DataFrame(columns, index=rows)


def _column(
    long: Long, column: int, rows: list[int], missing: Collection[float | None]
) -> list[float | None] | list[str | None]:
    table = long.table
    cells = {row: table.rows[row][column] for row in rows}
    given = {row: cell for row, cell in cells.items() if not is_missing(cell)}
    numbers = {cell: value for cell in set(given.values()) if (value := number(cell)) is not None}
    is_numeric = sum(cell in numbers for cell in given.values()) > _MOSTLY * len(given)
    if not is_numeric or len(set(numbers.values())) < _FEWEST_VALUES:
        return read_names(table, column, rows)
    values = set(numbers.values())
    gaps, codes = [code for code in codes_apart(values) if code in missing], _codes(values)
    for row, cell in given.items():
        if cell not in numbers or could_be_thousands(cell, table.delimiter):
            raise EmpathyKitError(
                f"{table.place(row, column)}: '{cell}' is not a plain number, although most of "
                "this column is. Correct it, or leave the cell empty."
            )
        if numbers[cell] in codes and numbers[cell] not in gaps:
            raise Unclear(
                f"{table.place(row, column)}: '{cell}' looks like a code for no answer. Correct "
                "it, or leave the cell empty.",
                {f"{cell} means no answer": [f"--missing={numbers[cell]:g}"]},
            )
    return [None if numbers.get(cell) in gaps else numbers.get(cell) for cell in cells.values()]


def _codes(values: set[float]) -> list[float]:
    """A 9 may be a count, and a 77 or 99 an age, unless the rest lie on a short scale."""
    apart = codes_apart(values)
    highest = _SHORT_SCALE if max(values - set(apart)) <= _SHORT_SCALE else _OLDEST
    return [code for code in apart if not 0 < code < highest]
