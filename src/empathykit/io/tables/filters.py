"""`--where`: which rows of a table are read.

Filters are kept as a mapping from a column to its values. Any comparison but `=` follows the
column's name: `{"task": ["a", "b"], "phase !=": "pilot"}`.
"""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from empathykit.errors import EmpathyKitError, suggest
from empathykit.io.tables.cells import is_missing, number, spelling
from empathykit.io.tables.columns import read_column
from empathykit.io.tables.table import Table

Where = Mapping[str, str | Sequence[str]]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS = ("=", "!=", *_ORDERS)
_WITH_EQUALS = re.compile(r"(.*?)([!<>~^]*=+)(.*)", re.DOTALL)
_WITHOUT_EQUALS = re.compile(r"(.*?)([!<>]*[<>])(.*)", re.DOTALL)
_KEY = re.compile(r"(.*?)\s*(!=|<=|>=|<|>|=)?", re.DOTALL)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Filter:
    column: str
    comparison: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {', '.join(self.values)}"

    def kept(self, table: Table, column: int, rows: Sequence[int]) -> list[int]:
        """The rows that pass. `=` passes any of the values; other comparisons must hold for all."""
        if self.comparison in _ORDERS:
            passes = read_column(table, column, rows, self._is_in_order)
            return [row for row, is_kept in zip(rows, passes, strict=True) if is_kept]
        named = self.named_cells(table, column)
        if self.comparison == "!=":
            return [row for row in rows if table.rows[row][column] not in named]
        if not named:
            raise self.never(table, column)
        return [row for row in rows if table.rows[row][column] in named]

    def named_cells(self, table: Table, column: int) -> set[str]:
        cells = {row[column] for row in table.rows} - {""}
        return {cell for cell in cells for value in self.values if _is_same(value, cell)}

    def never(self, table: Table, column: int) -> EmpathyKitError:
        effect = "keeps" if self.comparison == "=" else "leaves out"
        cells = sorted({row[column] for row in table.rows} - {""})
        return EmpathyKitError(
            f"{table.name}: the filter {effect} no row, since '{table.header[column]}' is never "
            f"{' or '.join(self.values)}. {suggest(self.values[0], cells[:1000])}"
        )

    def _is_in_order(self, cell: str) -> bool:
        """A row with no value passes no such comparison."""
        return not is_missing(cell) and all(self._holds(cell, value) for value in self.values)

    def _holds(self, cell: str, value: str) -> bool:
        compare, left, right = _ORDERS[self.comparison], number(cell), number(value)
        if left is not None and right is not None:
            return bool(compare(left, right))
        if _DATE.match(cell) and _DATE.match(value):
            return bool(compare(cell.replace("T", " ")[: len(value)], value.replace("T", " ")))
        raise EmpathyKitError(
            f"--where cannot compare '{cell[:60]}' with '{value}'. {self.comparison} takes two "
            "numbers, or two dates written as 2025-03-31. For words, use = or !=."
        )


def matches(pattern: str, text: str) -> bool:
    """In any case and with any spacing. `*` stands for anything."""
    parts = (re.escape(part) for part in " ".join(pattern.split()).split("*"))
    return bool(re.fullmatch(".*".join(parts), " ".join(text.split()), re.IGNORECASE))


def _is_same(value: str, cell: str) -> bool:
    if (amount := number(value)) is not None and amount == number(cell) and not amount.is_integer():
        return True
    return spelling(cell) == spelling(value) or matches(value, cell)


def parse_where(texts: Iterable[str] | None) -> dict[str, list[str]]:
    """The mapping for the `--where` options of a command."""
    where = defaultdict(list)
    for text in texts or ():
        found = _WITH_EQUALS.fullmatch(text) or _WITHOUT_EQUALS.fullmatch(text)
        name, comparison, value = map(str.strip, found.groups()) if found else ("", "", "")
        comparison = "=" if comparison == "==" else comparison
        if not name or not value or comparison not in _COMPARISONS:
            raise EmpathyKitError(
                f"--where {text}: give both sides, with one of {' '.join(_COMPARISONS)} between "
                "them, as in --where task=rating or --where 'phase!=pilot'."
            )
        where[name if comparison == "=" else f"{name} {comparison}"].append(value)
    return dict(where)


def filters_of(where: Where | None) -> list[Filter]:
    filters = []
    for key, given in (where or {}).items():
        found = _KEY.fullmatch(key.strip())
        assert found
        values = [given] if isinstance(given, str | int | float) else given
        if not values:
            raise EmpathyKitError(f"The filter on '{key}' has no value. Give it one.")
        filters.append(Filter(found[1], found[2] or "=", tuple(map(str, values))))
    return filters


def filtered(table: Table, where: Where | None) -> tuple[Table, dict[str, int]]:
    """The rows that pass every filter, and how many were dropped for each reason."""
    rows: Sequence[int] = range(len(table.rows))
    dropped = {}
    for each in filters_of(where):
        column = table.require([each.column], "Name one of those in --where.")
        if each.comparison == "!=" and not each.named_cells(table, column):
            raise each.never(table, column)
        kept = each.kept(table, column, rows)
        dropped[f"left out by the filter {each}"] = len(rows) - len(kept)
        if not (rows := kept):
            raise EmpathyKitError(f"{table.name}: no row is left after the filter {each}.")
    return (table.only(rows) if dropped else table), dropped
