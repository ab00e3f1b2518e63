"""A table's columns as values. An error names the first cell that has the fault."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from empathykit.errors import EmpathyKitError
from empathykit.io.tables.cells import id_key, is_missing, is_missing_name, truth, unguarded
from empathykit.io.tables.table import Table

T = TypeVar("T")


def read_column(
    table: Table, column: int, rows: Iterable[int], read: Callable[[str], T]
) -> list[T]:
    """Each distinct cell is read once. The place is added to an error that `read` raises."""
    meanings: dict[str, T] = {}
    values = []
    for row in rows:
        if (cell := table.rows[row][column]) not in meanings:
            try:
                meanings[cell] = read(cell)
            except EmpathyKitError as error:
                raise EmpathyKitError(f"{table.place(row, column)}: {error}") from None
        values.append(meanings[cell])
    return values


def first_spelling(key: Callable[[str], str] = id_key) -> Callable[[str], str]:
    """A function that spells each name like the first one that it was given with the same key."""
    first: dict[str, str] = {}
    return lambda cell: first.setdefault(key(cell), unguarded(cell))


def read_ids(table: Table, column: int, rows: Sequence[int]) -> list[str]:
    """Every row needs one: rows with none would pass for one rater's, or one item's."""
    spell = first_spelling()

    def read(cell: str) -> str:
        if is_missing_name(cell):
            raise EmpathyKitError(lacks_id(cell))
        return spell(cell)

    return read_column(table, column, rows, read)


def only_name(table: Table, column: int | None) -> str:
    """The column's one name, if it has just one: people write theirs in the first row alone."""
    cells = [row[column] for row in table.rows if column is not None and row[column]]
    return cells[0] if len(set(map(id_key, cells))) == 1 else ""


def lacks_id(cell: str) -> str:
    return f"the cell {'holds no id' if cell else 'is empty'}. Fill it in, or remove the row."


def _name_key(cell: str) -> str:
    """A name that was pasted may have other spaces than one that was typed."""
    return " ".join(id_key(cell).split())


def read_names(
    table: Table, column: int, rows: Sequence[int], key: Callable[[str], str] = _name_key
) -> list[str | None]:
    spell = first_spelling(key)
    return read_column(table, column, rows, lambda c: None if is_missing(c) else spell(c))


def read_flags(table: Table, column: int, rows: Sequence[int]) -> list[bool | None]:
    def read(cell: str) -> bool | None:
        if (flag := truth(cell)) is None and not is_missing(cell):
            raise EmpathyKitError(f"write true or false, not '{cell}'.")
        return flag

    return read_column(table, column, rows, read)
