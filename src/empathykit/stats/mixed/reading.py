"""Read the columns that a formula uses from a file, deciding which hold numbers.

Groups stay text, so that ids such as 12e3 and 12000 stay apart. Where a column could be read in
two ways, the reader stops and says where.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table, read_table
from empathykit.stats.formula.expressions import Expression
from empathykit.stats.formula.syntax import parse

_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
# Among numbers these are missing too; among labels they may be labels.
_NO_NUMBER = {"na", "n/a", "n.a.", "nan", "null", "none", "missing", ".", "-", "--", "?"}
_NO_NUMBER |= {"\N{EN DASH}", "\N{EM DASH}"}
_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{0} ']\d{{3}})+)(?:{1}\d*)?|{1}\d+)(?:[eE][+-]?\d+)?"
_MARKS = {
    "point": re.compile(_NUMBER.format(",", r"\."), re.ASCII),
    "comma": re.compile(_NUMBER.format(".", ","), re.ASCII),
}
_PLAIN = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)
_WITH_UNIT = re.compile(r"[-+(]?[$€£]? ?-?[\d.,]+ ?[%$€£)]?")


def read_frame(
    path: Path, formula: str, factors: list[str], decimal: str | None, labelled: bool
) -> pd.DataFrame:
    """`factors` are further columns of labels. A `labelled` outcome has a declared order."""
    if decimal not in (None, *_MARKS):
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
        meaning: dict[str, Any] = {cell: cell for cell in cells if cell not in _MISSING}
        if name in values:
            meaning = _values(table, position, meaning, decimal) or meaning
        elif name in labels and all(re.fullmatch(r"0|-?[1-9]\d{0,14}", c) for c in meaning):
            meaning = {cell: int(cell) for cell in meaning}
        columns[name] = pd.Series([meaning.get(cell, np.nan) for cell in cells])
    # The other columns are there by name only, so that a baseline may mention one.
    return pd.DataFrame(dict.fromkeys(table.header, np.nan) | columns)


def _position(table: Table, name: str) -> int:
    if table.header.count(name) == 1:
        return table.header.index(name)
    return table.require([name], "Correct the name, in backticks if it has spaces or signs.")


def _values(
    table: Table, position: int, cells: dict[str, Any], decimal: str | None
) -> dict[str, Any] | None:
    """What each cell means, if the column holds numbers or truth values."""

    def refuse(cell: str, problem: str) -> EmpathyKitError:
        row = next(i for i, row in enumerate(table.rows) if row[position] == cell)
        return EmpathyKitError(f"{table.place(row, position)}: '{cell}' {problem}")

    if all(cell.casefold() in ("true", "false") for cell in cells):
        return {cell: cell.casefold() == "true" for cell in cells}
    plain = {c: c.translate(_PLAIN) for c in cells if c.casefold() not in _NO_NUMBER}
    misfits = {
        mark: [cell for cell, text in plain.items() if not pattern.fullmatch(text)]
        for mark, pattern in _MARKS.items()
    }
    words = set(misfits["point"]) & set(misfits["comma"])
    as_labels = f"or write factor({table.header[position]}) if the column holds labels."
    if len(plain) > 5 and words and all(_WITH_UNIT.fullmatch(plain[word]) for word in words):
        raise refuse(min(words), f"is not a plain number. Remove the units, {as_labels}")
    column = [row[position] for row in table.rows if row[position] in plain]
    if sum(cell in words for cell in column) >= len(column) / 2:
        return None
    marks = [decimal] if decimal else sorted(_MARKS, key=lambda mark: len(misfits[mark]))
    if misfits[marks[0]]:
        problem = "is not a number like the rest of its column. Correct it, leave it empty"
        raise refuse(misfits[marks[0]][0], f"{problem}, {as_labels}")
    readings = [
        {cell: _number(text, mark) for cell, text in plain.items()}
        for mark in marks
        if not misfits[mark]
    ]
    doubtful = [cell for cell in plain if readings[0][cell] != readings[-1][cell]]
    # 1.234 is a decimal unless semicolons suggest a country where it may be a thousand.
    if doubtful and ("," in doubtful[0] or table.delimiter == ";"):
        either = " or ".join(f"{reading[doubtful[0]]:g}" for reading in readings)
        raise refuse(doubtful[0], f"could be {either}. Add --decimal point or --decimal comma.")
    return readings[0]


def _number(text: str, mark: str) -> float:
    grouping = "," if mark == "point" else "."
    return float(re.sub(f"[{grouping} ']", "", text).replace(",", "."))
