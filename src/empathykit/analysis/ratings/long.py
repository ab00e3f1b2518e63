"""From a table, long or wide, to one row for each rating."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import is_missing
from empathykit.io.tables.columns import read_flags, read_ids, read_names

_IDS = ("rater", "item", "source")
_FLAGS = ("simulated", "excluded", "example", "refusal", "truncated", "higher_is_better")


@dataclass(frozen=True)
class Layout:
    """Where in a table the ratings are, and what says whose and of what they are."""

    roles: dict[str, int]  # role -> its column
    ratings: list[int]  # the columns that hold them
    headed_by: str | None = None  # "rater" or "dimension", if those columns' names say which


def long_ratings(
    table: Table, layout: Layout, is_unrated: Callable[[str], bool] = is_missing
) -> pd.DataFrame:
    """Each rating's `row`, `column` and `cell`, which is still text, and a value for each role."""
    found = [
        (row, column, cells[column])
        for row, cells in enumerate(table.rows)
        for column in layout.ratings
        if not is_unrated(cells[column])
    ]
    frame = pd.DataFrame(found, columns=["row", "column", "cell"])
    rows = frame["row"].tolist()
    for role, column in layout.roles.items():
        if role != "rating":
            frame[role] = pd.Series(list(read_role(table, role, column, rows)))
    if layout.headed_by:
        frame[layout.headed_by] = [table.header[column] for column in frame["column"]]
    return frame


def read_role(table: Table, role: str, column: int, rows: Sequence[int]) -> Sequence[object]:
    if role in _IDS:
        return read_ids(table, column, rows)
    if role in _FLAGS:
        return read_flags(table, column, rows)
    if role == "dimension":
        return read_names(table, column, rows, lambda name: fold(name) or name)
    return read_names(table, column, rows)
