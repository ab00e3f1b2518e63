"""Reads a user's table of ratings for a comparison of sources, from a file or a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from empathykit.analysis.ratings.absent import absent_in, blanks_of
from empathykit.analysis.ratings.further import further_columns
from empathykit.analysis.ratings.kinds import humans_among, judges_among
from empathykit.analysis.ratings.layouts import Needs
from empathykit.analysis.ratings.long import Given, Long, read_long, read_role
from empathykit.analysis.ratings.options import AS_FOUND, Reading, names_in
from empathykit.analysis.ratings.scales import in_words
from empathykit.analysis.ratings.table import (
    DIRECTION,
    MOST_SOURCES,
    NUMBERS,
    OPTIONAL,
    REQUIRED,
    Ratings,
    labels_of,
)
from empathykit.analysis.ratings.texts import response_texts, with_words
from empathykit.analysis.ratings.trials import TRIAL, conditions_of, guesses_of
from empathykit.analysis.ratings.values import to_model, values_of
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table
from empathykit.io.tables.cells import could_be_thousands, id_key, is_missing, number
from empathykit.io.tables.columns import read_column
from empathykit.study.records import HUMAN, PLAIN
from empathykit.study.settings import require_name

NEEDS = Needs(OPTIONAL, compares_sources=True)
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


def dimensions_in(given: Given, reading: Reading = AS_FOUND) -> list[Ratings]:
    """The ratings of each dimension that has any, in the table's order."""
    return dimensions_of(read_long(given, reading, NEEDS), reading)


def ratings_in(given: Given, reading: Reading = AS_FOUND) -> Ratings:
    """Those of a table with one dimension. Of a rater's repeats in a frame, the first is kept."""
    long = read_long(given, reading, NEEDS)
    if "dimension" in long.frame and len(names := long.frame["dimension"].dropna().unique()) > 1:
        raise EmpathyKitError(
            f"{long.table.name} has several dimensions ({listing(names)}), which must not be "
            "pooled. Give the rows of one at a time."
        )
    return dimensions_of(long, reading, keep_first=long.table.is_frame)[0]


def dimensions_of(long: Long, reading: Reading, keep_first: bool = False) -> list[Ratings]:
    """Each frame is indexed by the rows of the table that its ratings are from."""
    table, notes = long.table, list(long.notes)
    frame = _with_kinds(_typed(long), reading, notes)
    frame = frame.reindex(columns=["row", "column", "cell", *REQUIRED, *OPTIONAL])
    frame["condition"] = conditions_of(long, frame, notes)
    frame["guess"] = guesses_of(long, frame, notes)
    texts = response_texts(long, frame)
    frame = with_words(frame, texts)
    frames = by_dimension(table, long.layout.roles, frame)
    blanks = blanks_of(long, frame)
    read = [_read(long, part, blanks, list(notes), keep_first) for part in frames]
    further = further_columns(long, frame, reading)
    parts = [_with_columns(replace(part, texts=texts), further) for part, _ in read]
    kept = pd.concat([part.frame for part in parts])
    long.tell(kept, [scale for _, scale in read], [note for part in parts for note in part.notes])
    return parts


def by_dimension(
    table: Table,
    roles: Mapping[str, int],
    frame: pd.DataFrame,
    sources: Sequence[str] = ("source",),
) -> list[pd.DataFrame]:
    """`frame` is indexed by the table's rows. `sources` are the roles that name a source."""
    for role, most in (
        dict.fromkeys(sources, MOST_SOURCES) | {"dimension": MOST_DIMENSIONS}
    ).items():
        if (count := frame[role].nunique()) > most:
            noun = "source" if role in sources else role
            raise EmpathyKitError(
                f"{table.name} has {count:,} {noun}s ({listing(frame[role].unique(), 3)}), and the "
                f"limit is {most}. Name the right column with --column {role}=NAME, or read a "
                "part of the table with --where."
            )
    names = frame["dimension"].dropna().unique()
    if len(names) > 1 and len(unnamed := frame.index[frame["dimension"].isna()]):
        raise EmpathyKitError(
            f"{table.place(unnamed[0], roles['dimension'])}: the table has several "
            f"dimensions, and this rating has none. Fill in one of {listing(names)}, or remove "
            "the row."
        )
    return [frame[frame["dimension"] == name] for name in names] if len(names) > 1 else [frame]


def _with_columns(part: Ratings, further: pd.DataFrame) -> Ratings:
    columns = {str(name): further[name].loc[part.frame.index].to_numpy() for name in further}
    return replace(part, frame=part.frame.assign(**columns), columns=tuple(columns))


def _read(
    long: Long, frame: pd.DataFrame, blanks: pd.DataFrame, notes: list[str], keep_first: bool
) -> tuple[Ratings, str]:
    """One dimension's ratings, and its scale in words."""
    name = next(iter(frame["dimension"].dropna()), "")
    values, dimension = values_of(long, frame, name, notes)
    dimension = to_model(long, frame.assign(rating=values), dimension)
    continuous = dimension.slider is not None
    frame = frame.assign(rating=values if continuous else values.astype(int))
    _check_consistent(long.table, frame)
    absent = absent_in(frame, blanks, notes)
    frame = frame.drop(columns=["row", "column", "cell"])
    frame = _without_repeats(long, frame, notes, keep_first)
    simulated = is_simulated(long.table, frame)
    kinds = dict(zip(frame["source"], frame["source_kind"], strict=True))
    order = sorted(kinds, key=lambda source: (kinds[source], id_key(source) != HUMAN, source))
    is_merit = dimension.higher_is_better and not frame[DIRECTION].isin([False]).any()
    ratings = Ratings(frame, labels_of(dimension), order, simulated, notes)
    ratings = replace(ratings, higher_is_better=is_merit, continuous=continuous, absent=absent)
    if name not in ("", PLAIN) or not is_merit:
        ratings = replace(ratings, dimension=name or PLAIN, question=dimension.question)
    return ratings, in_words(dimension)


def is_simulated(table: Table, frame: pd.DataFrame) -> bool:
    simulated = frame["simulated"].isin([True])
    if simulated.any() and (frame["rater_kind"].eq("human") & ~simulated).any():
        raise EmpathyKitError(
            f"{table.name} mixes simulated ratings with real people's. Keep one kind."
        )
    return bool(simulated.any())


def _with_kinds(frame: pd.DataFrame, reading: Reading, notes: list[str]) -> pd.DataFrame:
    """An option counts above a column, and a column above a name."""
    if (named := names_in(reading.judges)) or "rater_kind" not in frame:
        judges = judges_among(frame, named, notes)
        frame["rater_kind"] = ["llm" if name in judges else "human" for name in frame["rater"]]
    if (named := names_in(reading.humans)) or "source_kind" not in frame:
        humans = humans_among(list(frame["source"].unique()), named, notes)
        frame["source_kind"] = ["human" if name in humans else "llm" for name in frame["source"]]
    return frame


def _without_repeats(
    long: Long, frame: pd.DataFrame, notes: list[str], keep_first: bool
) -> pd.DataFrame:
    repeats, is_person = frame.duplicated(TRIAL), frame["rater_kind"] == "human"
    people = frame.loc[is_person, "rater"].unique()
    if (
        len(people) == 1
        and "rater" in long.layout.roles
        and (pooled := (repeats & is_person).sum())
    ):
        notes.append(
            f"All people's ratings are under one id, '{people[0]}', so further ratings of a "
            f"response are taken to be other people's: {pooled:,}."
        )
        repeats &= ~is_person
    if repeats.any() and not keep_first:
        raise long.repeated(
            frame.index[repeats][0],
            "this rater has rated this item and source in an earlier row too. Keep one of the two, "
            "since a repeat would count as new evidence.",
        )
    if repeats.any():
        notes.append(f"Repeats by one rater of one response are left out: {repeats.sum():,}.")
    return frame[~repeats]


def _typed(long: Long) -> pd.DataFrame:
    """The ratings, indexed by their rows in the table."""
    table, frame = long.table, long.frame.copy()
    rows = frame["row"].tolist()
    for name, column in long.layout.roles.items():
        if name in (*_CHOICES, *NUMBERS):
            frame[name] = pd.Series(list(read_typed(table, name, column, rows)))
    return frame.set_axis(rows)


def read_typed(table: Table, role: str, column: int, rows: Sequence[int]) -> Sequence[object]:
    """As `read_role`, with kinds, valences and numbers checked."""
    if role in _CHOICES:
        return read_column(table, column, rows, partial(_choice, role))
    if role in NUMBERS:
        return read_column(table, column, rows, partial(_number, table, role))
    return read_role(table, role, column, rows)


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
    marked = frame[DIRECTION].dropna()
    if marked.nunique() > 1:
        raise EmpathyKitError(
            f"{table.place(marked.drop_duplicates().index[1])}: {DIRECTION} differs from an "
            "earlier row's on this dimension. Make it the same in all of them."
        )
    check_described(table, frame)


def check_described(table: Table, frame: pd.DataFrame) -> None:
    for column, owner in _DESCRIBES.items():
        pairs = frame.reindex(columns=[owner, column]).drop_duplicates()
        pairs = pairs.dropna() if column == "teq" else pairs
        if len(twice := pairs.loc[pairs.duplicated(owner), owner]):
            raise EmpathyKitError(
                f"{table.place(twice.index[0])}: the {owner} '{twice.iloc[0]}' has another "
                f"{column} here than in an earlier row. Give each {owner} one {column}."
            )
