"""Read the columns that a formula uses from a file, deciding which hold numbers.

Groups stay text, so that ids such as 12e3 and 12000 stay apart. Where a column could be read in
two ways, the reader stops and says where.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table, read_table
from empathykit.io.tables.cells import (
    DECIMAL_MARKS,
    could_be_thousands,
    is_missing,
    is_missing_name,
    number,
    plain_id,
)
from empathykit.io.tables.columns import first_spelling
from empathykit.stats.formula.expressions import Expression
from empathykit.stats.formula.syntax import parse

_WITH_UNIT = re.compile(r"[-+(\N{MINUS SIGN}]?[$€£]?\s?-?[\d.,]+\s?[%$€£)]?")


def read_frame(
    path: Path, formula: str, factors: list[str], decimal: str | None, labelled: bool
) -> pd.DataFrame:
    """`factors` are further columns of labels. A `labelled` outcome has a declared order."""
    if decimal not in (None, *DECIMAL_MARKS):
        raise EmpathyKitError(f"--decimal is point or comma, not '{decimal}'.")
    parsed = parse(formula)
    terms = [*parsed.fixed, *(term for bar in parsed.bars for term in bar.terms)]
    outcome = Expression(parsed.outcome)
    predictors = [Expression(key) for term in [*terms, parsed.offsets] for key in term]
    groups = [c for bar in parsed.bars for key in bar.group for c in Expression(key).columns]
    labels = [*factors, *(c for e in predictors if e.relabels for c in e.columns)]
    values = [c for e in predictors if not e.relabels for c in e.columns]
    (labels if labelled else values).extend(outcome.columns)

    wanted = list(dict.fromkeys([*values, *labels, *groups]))
    table = read_table(path, expect=wanted)
    columns: dict[str, Any] = {}
    for name in wanted:
        position = _position(table, name)
        cells = [row[position] for row in table.rows]
        # As in R, case tells levels apart. The fit points out those that look alike.
        spell = first_spelling(plain_id)
        names = {cell: spell(cell) for cell in dict.fromkeys(cells) if not is_missing_name(cell)}
        meaning: Mapping[str, object] = names
        if name in values:
            meaning = _values(table, position, names, decimal, name in outcome.columns) or names
        elif name in labels and all(re.fullmatch(r"0|-?[1-9]\d{0,14}", n) for n in names.values()):
            meaning = {cell: int(spelt) for cell, spelt in names.items()}
        columns[name] = pd.Series([meaning.get(cell, np.nan) for cell in cells])
    # The other columns are there by name only, so that a baseline may mention one.
    return pd.DataFrame(dict.fromkeys(table.header, np.nan) | columns)


def _position(table: Table, name: str) -> int:
    if table.header.count(name) == 1:
        return table.header.index(name)
    return table.require([name], "Correct the name, in backticks if it has spaces or signs.")


def _values(
    table: Table, position: int, cells: Collection[str], decimal: str | None, is_outcome: bool
) -> Mapping[str, object] | None:
    """What each cell means, if the column holds numbers or truth values."""

    def refuse(cell: str, problem: str) -> EmpathyKitError:
        row = next(i for i, row in enumerate(table.rows) if row[position] == cell)
        return EmpathyKitError(f"{table.place(row, position)}: '{cell}' {problem}")

    if all(cell.casefold() in ("true", "false") for cell in cells):
        return {cell: cell.casefold() == "true" for cell in cells}
    # Python writes None for a gap, but in the outcome it may be the scale's lowest point.
    filled = [c for c in cells if not is_missing(c) and (is_outcome or c.casefold() != "none")]
    readings = {mark: {cell: number(cell, mark) for cell in filled} for mark in DECIMAL_MARKS}
    misfits = {mark: [c for c in filled if readings[mark][c] is None] for mark in DECIMAL_MARKS}
    words = set(misfits["point"]) & set(misfits["comma"])
    as_labels = f"or write factor({table.header[position]}) if the column holds labels."
    if len(filled) > 5 and words and all(map(_WITH_UNIT.fullmatch, words)):
        raise refuse(min(words), f"is not a plain number. Remove the units, {as_labels}")
    column = [row[position] for row in table.rows if row[position] in readings["point"]]
    if sum(cell in words for cell in column) >= len(column) / 2:
        return None
    mark = decimal or min(DECIMAL_MARKS, key=lambda mark: len(misfits[mark]))
    if misfits[mark]:
        problem = "is not a number like the rest of its column. Correct it, leave it empty"
        raise refuse(misfits[mark][0], f"{problem}, {as_labels}")
    is_open = not decimal and not any(misfits.values())
    if is_open and (doubtful := [c for c in filled if could_be_thousands(c, table.delimiter)]):
        either = " or ".join(f"{reading[doubtful[0]]:g}" for reading in readings.values())
        raise refuse(doubtful[0], f"could be {either}. Add --decimal point or --decimal comma.")
    return readings[mark]
