"""Reads a user's long table of ratings, from a file or a data frame."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd

from empathykit.analysis.ratings.long import Layout, long_ratings, read_role
from empathykit.analysis.ratings.table import (
    DIRECTION,
    MOST_LABELS,
    NUMBERS,
    OPTIONAL,
    REQUIRED,
    Ratings,
)
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, read_table, whole_number
from empathykit.io.tables.cells import could_be_thousands, id_key, is_missing, number
from empathykit.io.tables.columns import read_column
from empathykit.study.records import HUMAN, PLAIN
from empathykit.study.settings import require_name

MOST_DIMENSIONS = 30

_CHOICES = {
    "rater_kind": ("human", "llm"),
    "source_kind": ("human", "llm"),
    "valence": ("positive", "negative"),
}
# A column that describes another, and so has one value for each of the other's.
_DESCRIBES = {
    "rater_kind": "rater",
    "teq": "rater",
    "source_kind": "source",
    "emotion": "item",
    "valence": "item",
}


def read_ratings_table(path: Path) -> Ratings:
    return _read(read_table(path, REQUIRED + OPTIONAL))


def read_dimensions(path: Path) -> list[Ratings]:
    """The ratings of each dimension that has any, in the table's order."""
    return _dimensions(read_table(path, REQUIRED + OPTIONAL))


def dimensions_in(given: pd.DataFrame | str | PathLike[str]) -> list[Ratings]:
    """As `read_dimensions`, of a data frame or a file."""
    if isinstance(given, pd.DataFrame):
        return _dimensions(Table.of_frame(given))
    if not isinstance(given, str | PathLike):
        raise EmpathyKitError(f"The table is a {type(given).__name__}. Give a DataFrame or a path.")
    return read_dimensions(Path(given).expanduser())


def _dimensions(table: Table) -> list[Ratings]:
    if (column := table.find(["dimension"])) is None:
        return [_read(table)]
    rating, rows = table.require(["rating"]), range(len(table.rows))
    names = read_role(table, "dimension", column, rows)
    rated = [at for at in rows if not is_missing(table.rows[at][rating])]
    parts: dict[object, list[int]] = {names[at]: [] for at in rated if names[at] is not None}
    if len(parts) < 2:
        return [_read(table)]
    if len(parts) > MOST_DIMENSIONS:
        raise EmpathyKitError(
            f"{table.name} has {len(parts):,} dimensions, and the limit is {MOST_DIMENSIONS}. "
            "Check that the column 'dimension' names what was asked, or split the table."
        )
    if unnamed := [at for at in rated if names[at] is None]:
        raise EmpathyKitError(
            f"{table.place(unnamed[0], column)}: the table has several dimensions, and this "
            f"rating has none. Fill in one of {listing(parts)}, or remove the row."
        )
    for at in rows:
        if names[at] in parts:
            parts[names[at]].append(at)
    return [_read(table.only(part)) for part in parts.values()]


def ratings_in(frame: pd.DataFrame) -> Ratings:
    """A data frame, read by the rules for a file. Of a rater's repeats, the first is kept."""
    return _read(Table.of_frame(frame), keep_first=True)


def _read(table: Table, keep_first: bool = False) -> Ratings:
    path, frame = table.name, _typed(table)
    notes = []
    if unrated := len(table.rows) - len(frame):
        notes.append(f"Rows of the table with no rating are left out: {unrated:,}.")
    if "rater_kind" not in frame:
        frame["rater_kind"] = "human"
        notes.append("The table has no rater_kind column, so every rater is taken to be a person.")
    if "source_kind" not in frame:
        frame["source_kind"] = ["human" if id_key(s) == HUMAN else "llm" for s in frame["source"]]
        notes.append("The table has no source_kind column, so only 'human' is taken to be human.")
    frame = frame.reindex(columns=[*REQUIRED, *OPTIONAL])
    if keep_first and (repeats := frame.duplicated(["rater", "item", "source", "dimension"])).any():
        frame = frame[~repeats]
        notes.append(f"Repeats by one rater of one response are left out: {repeats.sum():,}.")
    _check_consistent(table, frame)

    values = range(frame["rating"].min(), frame["rating"].max() + 1)
    if len(values) > MOST_LABELS:
        raise EmpathyKitError(
            f"{path}: the ratings run from {values[0]} to {values[-1]}, and a scale may have at "
            f"most {MOST_LABELS} points. Remove codes for missing answers, or group the values."
        )
    simulated = frame["simulated"].isin([True])
    if simulated.any() and (frame["rater_kind"].eq("human") & ~simulated).any():
        raise EmpathyKitError(f"{path} mixes simulated ratings with real people's. Keep one kind.")
    kinds = dict(zip(frame["source"], frame["source_kind"], strict=True))
    order = sorted(kinds, key=lambda source: (kinds[source], id_key(source) != HUMAN, source))
    labels = {value: str(value) for value in values}
    name = next(iter(frame["dimension"].dropna()), PLAIN)
    is_merit = not frame[DIRECTION].isin([False]).any()
    ratings = Ratings(frame, labels, order, bool(simulated.any()), notes, higher_is_better=is_merit)
    return ratings if name == PLAIN and is_merit else replace(ratings, dimension=name)


def _typed(table: Table) -> pd.DataFrame:
    """The rows that have a rating, indexed by their place in the table."""
    roles = {name: table.require([name]) for name in REQUIRED}
    roles |= {name: at for name in OPTIONAL if (at := table.find([name])) is not None}
    frame = long_ratings(table, Layout(roles, [roles["rating"]]))
    if frame.empty:
        raise EmpathyKitError(f"{table.name} has no ratings: its 'rating' column is empty.")
    rows = frame["row"].tolist()
    for name, column in roles.items():
        if name == "rating":
            frame[name] = read_column(table, column, rows, _rating)
        elif name in _CHOICES:
            frame[name] = pd.Series(read_column(table, column, rows, partial(_choice, name)))
        elif name in NUMBERS:
            frame[name] = pd.Series(read_column(table, column, rows, partial(_number, table, name)))
    return frame.set_axis(rows)


def _rating(cell: str) -> int:
    if (rating := whole_number(cell)) is None:
        raise EmpathyKitError(
            f"'{cell}' is not a whole number. Write ratings as numbers, higher being better."
        )
    return rating


def _choice(name: str, cell: str) -> str | None:
    if name == "valence" and is_missing(cell):
        return None
    problem = f"'{cell}' is unknown." if cell else "the cell is empty."
    return require_name(cell, _CHOICES[name], problem)


def _number(table: Table, name: str, cell: str) -> float | None:
    if is_missing(cell):
        return None
    value, is_count = number(cell), name == "words"
    if value is None or (is_count and (value < 0 or could_be_thousands(cell, table.delimiter))):
        kind = "a count" if is_count else "a number"
        raise EmpathyKitError(f"'{cell}' is not {kind}. Correct it, or leave the cell empty.")
    return value


def _check_consistent(table: Table, frame: pd.DataFrame) -> None:
    if len(dimensions := frame["dimension"].dropna().unique()) > 1:
        raise EmpathyKitError(
            f"{table.name} has several dimensions ({listing(dimensions)}), which must not be "
            "pooled. Give the rows of one at a time."
        )
    marked = frame[DIRECTION].dropna()
    if marked.nunique() > 1:
        raise EmpathyKitError(
            f"{table.place(marked.drop_duplicates().index[1])}: {DIRECTION} differs from an "
            "earlier row's on this dimension. Make it the same in all of them."
        )
    for column, owner in _DESCRIBES.items():
        pairs = frame[[owner, column]].drop_duplicates()
        pairs = pairs.dropna() if column == "teq" else pairs
        if len(twice := pairs.loc[pairs.duplicated(owner), owner]):
            raise EmpathyKitError(
                f"{table.place(twice.index[0])}: the {owner} '{twice.iloc[0]}' has another "
                f"{column} here than in an earlier row. Give each {owner} one {column}."
            )
    if len(repeats := frame.index[frame.duplicated(["rater", "item", "source"])]):
        raise EmpathyKitError(
            f"{table.place(repeats[0])}: this rater has rated this item and source in an earlier "
            "row too. Keep one of the two, since a repeat would count as new evidence."
        )
