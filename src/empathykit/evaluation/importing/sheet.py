"""The one shape that every platform's export is brought into."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table, fold, limits, tidy
from empathykit.io.tables.cells import DECIMAL_MARKS, FALSE, number
from empathykit.study.store.submissions import UNFINISHED, VOID

WITHDREW = "withdrew"  # such work is never stored
# The statuses of work whose ratings do not count.
SET_ASIDE = VOID | UNFINISHED | {WITHDREW: "withdrew at the debriefing"}
SEVERAL = " + "  # between the answers to a question that should have had one


class Work(NamedTuple):
    """What the platform says of one row."""

    key: str = ""  # the platform's id for the submission
    status: str = "submitted"
    seconds: float | None = None
    dropped: str | None = None  # why the row's ratings are not taken
    ids: Mapping[str, str] | None = None  # what it takes to pay for it


_SUBMITTED = Work()


@dataclass(frozen=True)
class Sheet:
    platform: str
    table: Table
    work: Sequence[Work] | None = None  # one a row
    texts: Mapping[int, str] = field(default_factory=dict)  # column -> its question
    hidden: frozenset[int] = frozenset()  # the platform's own bookkeeping
    inputs: frozenset[int] = frozenset()  # shown to the rater, so never an answer
    rater: int | None = None  # where the platform itself says who worked
    is_survey: bool = False  # a row is one person's whole session, with or without their id
    has_other_trials: bool = False  # rows for instructions and the like stand between ratings
    notes: Sequence[str] = ()

    def work_in(self, row: int) -> Work:
        return self.work[row] if self.work else _SUBMITTED


def positions(table: Table, names: Iterable[str]) -> frozenset[int]:
    wanted = set(map(fold, names))
    return frozenset(at for at, title in enumerate(table.header) if fold(title) in wanted)


def first_of(table: Table, *names: str) -> int | None:
    """The platform's own column comes before any question that was given the same name."""
    folded = [fold(title) for title in table.header]
    return next((folded.index(fold(name)) for name in names if fold(name) in folded), None)


def cells_of(table: Table, *names: str) -> list[str]:
    """The column's cells, or empty ones where the file lacks it."""
    column = first_of(table, *names)
    return [""] * len(table.rows) if column is None else [row[column] for row in table.rows]


def rows_of(table: Table, *names: str) -> Iterator[tuple[str, ...]]:
    """Each row's cells in these columns."""
    return zip(*(cells_of(table, name) for name in names), strict=True)


def seconds_in(cell: str, per_second: int = 1) -> float | None:
    """A duration however a spreadsheet wrote it: 1234.5, 1234,5, 1,234.50 or 1.2345E+03."""
    readings = (number(cell, mark) for mark in (None, *DECIMAL_MARKS))
    return next((n / per_second for n in readings if n is not None and 0 <= n < 1e12), None)


def text_of(value: object) -> str:
    """A JSON value as the cell that a CSV export would hold."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tidy(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def json_in(cell: str) -> object:
    """The object or list in a cell, if that is what it holds."""
    try:
        return json.loads(cell) if cell.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def table_of(name: str, records: Sequence[Mapping[str, str]], places: list[str]) -> Table:
    if not records:
        raise EmpathyKitError(f"{name} holds no records. Check that it was exported whole.")
    bare = Table(name, [], [[] for _ in records], [], None, places)
    return widened(bare, records).checked()


def widened(table: Table, added: Sequence[Mapping[str, str]], without: Iterable[int] = ()) -> Table:
    """The table with further columns, given row by row, and less some of its own."""
    names = list(dict.fromkeys(name for cells in added for name in cells))
    kept = sorted(set(range(len(table.header))) - set(without))
    limits.check_shape(table.name, len(added), len(kept) + len(names))
    return replace(
        table,
        header=[table.header[at] for at in kept] + names,
        rows=[
            [row[at] for at in kept] + [cells.get(name, "") for name in names]
            for row, cells in zip(table.rows, added, strict=True)
        ],
    )


def collapsed(table: Table, options: Mapping[int, tuple[str, str]]) -> Table:
    """Turns columns that each stand for a question and one of its values into one a question."""
    added = []
    for row in table.rows:
        chosen: dict[str, list[str]] = {question: [] for question, _ in options.values()}
        for column, (question, value) in options.items():
            cell = row[column].casefold()
            if cell and (cell not in FALSE or cell == value.casefold()):
                chosen[question].append(value)
        added.append({question: SEVERAL.join(values) for question, values in chosen.items()})
    return widened(table, added, without=options) if options else table


def unknown_status(table: Table, row: int, name: str, known: Iterable[str]) -> EmpathyKitError:
    column = first_of(table, name)
    cell = "" if column is None else table.rows[row][column]
    return EmpathyKitError(
        f"{table.place(row, column)}: '{cell}' is not a status that the kit knows, so it cannot "
        f"tell whether the row counts. Make it one of: {', '.join(known)}."
    )
