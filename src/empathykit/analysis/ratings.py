"""The ratings table that every analysis starts from, and how a user's own one is read."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, read_table, whole_number
from empathykit.study.records import HUMAN, PLAIN
from empathykit.study.settings import require_name

MOST_LABELS = 21
MOST_DIMENSIONS = 30

_REQUIRED = ("rater", "item", "source", "rating")
FLAGS = ("refusal", "truncated", "excluded")
_NUMBERS = ("words", "teq")
_MAY_BE_EMPTY = ("emotion", "valence", "dimension", "simulated", *_NUMBERS, *FLAGS)
_DIRECTION = "higher_is_better"
_OPTIONAL = ("rater_kind", "source_kind", *_MAY_BE_EMPTY, _DIRECTION)
_MISSING = ("", "na", "n/a", "nan", "null")
_CHOICES = {
    "rater_kind": ("human", "llm"),
    "source_kind": ("human", "llm"),
    "valence": ("positive", "negative"),
} | dict.fromkeys(("simulated", _DIRECTION, *FLAGS), ("true", "false"))
_SPELLINGS = {"1": "true", "yes": "true", "0": "false", "no": "false"}
# A column that describes another, and so has one value for each of the other's.
_DESCRIBES = {
    "rater_kind": "rater",
    "teq": "rater",
    "source_kind": "source",
    "emotion": "item",
    "valence": "item",
}


@dataclass(frozen=True)
class Ratings:
    """`frame` has the columns of the ratings table, of which the optional ones may be absent."""

    frame: pd.DataFrame
    labels: dict[int, str]  # lowest first
    sources: list[str]  # in the order in which to show them
    simulated: bool
    notes: list[str]
    texts: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and source
    prompts: dict[str, str] = field(default_factory=dict)  # by item
    dimension: str | None = None  # unless it is the plain question of a study with no rubric
    question: str = ""
    higher_is_better: bool = True
    example_items: frozenset[str] = frozenset()  # agreement is measured without these

    def as_merit(self, frame: pd.DataFrame) -> pd.DataFrame:
        """These rows, on a scale that is turned round if a high rating marks a fault."""
        if self.higher_is_better:
            return frame
        return frame.assign(rating=min(self.labels) + max(self.labels) - frame["rating"])

    @property
    def knows_refusals(self) -> bool:
        return bool(self.frame.reindex(columns=["refusal", "truncated"]).notna().any(axis=None))

    @property
    def judges(self) -> list[str]:
        return sorted(self.frame.loc[self.frame["rater_kind"] == "llm", "rater"].unique())

    def in_order(self, with_excluded: bool = False) -> pd.DataFrame:
        """Every column, in an order of rows that does not depend on when each rating arrived."""
        frame = self.frame.reindex(columns=[*_REQUIRED, *_OPTIONAL])
        frame = frame.astype(dict.fromkeys(_NUMBERS, float))
        frame = frame.assign(**{flag: frame[flag].isin([True, "true"]) for flag in FLAGS})
        frame[_DIRECTION] = None if self.higher_is_better else False
        # What one row says of a response holds for everyone's rating of it.
        known = frame.groupby(["item", "source"])[["words", "refusal", "truncated"]].transform(
            "max"
        )
        frame = frame.assign(**{name: known[name] for name in known.columns})
        frame = frame if with_excluded else frame[~frame["excluded"]]
        return frame.sort_values(["source", "item", "rating", "rater"], ignore_index=True)


def read_ratings_table(path: Path) -> Ratings:
    return _read(read_table(path, _REQUIRED + _OPTIONAL))


def read_dimensions(path: Path) -> list[Ratings]:
    """The ratings of each dimension that has any, in the table's order."""
    table = read_table(path, _REQUIRED + _OPTIONAL)
    column, rating = table.find(["dimension"]), table.require(["rating"])
    rows = list(range(len(table.rows)))
    names = [None] * len(rows) if column is None else _column(table, rows, "dimension", column)
    rated = [at for at in rows if not _is_missing(table.rows[at][rating])]
    parts: dict[object, list[int]] = {names[at]: [] for at in rated if names[at] is not None}
    if len(parts) < 2:
        return [_read(table)]
    if len(parts) > MOST_DIMENSIONS:
        raise EmpathyKitError(
            f"{path} has {len(parts):,} dimensions, and the limit is {MOST_DIMENSIONS}. Check that "
            "the column 'dimension' names what was asked, or split the table."
        )
    for at in (at for at in rated if names[at] is None):
        raise EmpathyKitError(
            f"{table.place(at, column)}: the table has several dimensions, and this rating has "
            f"none. Fill in one of {listing(parts)}, or remove the row."
        )
    for at in rows:
        parts.get(names[at], []).append(at)
    return [
        _read(
            replace(table, rows=[table.rows[a] for a in own], lines=[table.lines[a] for a in own])
        )
        for own in parts.values()
    ]


def ratings_in(frame: pd.DataFrame) -> Ratings:
    """A data frame, read by the rules for a file. Of a rater's repeats, the first is kept."""
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [[str(cell).strip() for cell in row] for row in cells]
    header, lines = list(map(str, frame.columns)), list(range(1, len(rows) + 1))
    return _read(Table("The table", header, rows, lines, None), keep_first=True)


def _read(table: Table, keep_first: bool = False) -> Ratings:
    path = table.name
    columns = {name: table.require([name]) for name in _REQUIRED}
    columns |= {name: at for name in _OPTIONAL if (at := table.find([name])) is not None}
    rated = [at for at, row in enumerate(table.rows) if not _is_missing(row[columns["rating"]])]
    if not rated:
        raise EmpathyKitError(f"{path} has no ratings: its 'rating' column is empty.")
    frame = pd.DataFrame(
        {name: _column(table, rated, name, column) for name, column in columns.items()}, index=rated
    )
    notes = []
    if unrated := len(table.rows) - len(rated):
        notes.append(f"Rows of the table with no rating are left out: {unrated:,}.")
    if "rater_kind" not in frame:
        frame["rater_kind"] = "human"
        notes.append("The table has no rater_kind column, so every rater is taken to be a person.")
    if "source_kind" not in frame:
        frame["source_kind"] = [
            "human" if s.casefold() == HUMAN else "llm" for s in frame["source"]
        ]
        notes.append("The table has no source_kind column, so only 'human' is taken to be human.")
    frame = frame.reindex(columns=[*_REQUIRED, *_OPTIONAL])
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
    simulated = frame["simulated"].eq("true")
    if simulated.any() and (frame["rater_kind"].eq("human") & ~simulated).any():
        raise EmpathyKitError(f"{path} mixes simulated ratings with real people's. Keep one kind.")
    kinds = dict(zip(frame["source"], frame["source_kind"], strict=True))
    order = sorted(kinds, key=lambda source: (kinds[source], source.casefold() != HUMAN, source))
    labels = {value: str(value) for value in values}
    name = next(iter(frame["dimension"].dropna()), PLAIN)
    is_merit = not frame[_DIRECTION].eq("false").any()
    ratings = Ratings(frame, labels, order, bool(simulated.any()), notes, higher_is_better=is_merit)
    return ratings if name == PLAIN and is_merit else replace(ratings, dimension=name)


def _is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def _column(table: Table, rows: list[int], name: str, column: int) -> list[object]:
    """Each distinct cell is read once. Names that differ in case or form take the first one."""
    read: dict[str, object] = {}
    keys = [normalize("NFKC", table.rows[at][column]).casefold() for at in rows]
    for at, key in zip(rows, keys, strict=True):
        if key not in read:
            read[key] = _cell(table, at, name, column)
    return [read[key] for key in keys]


def _cell(table: Table, at: int, name: str, column: int) -> object:
    if name in (*_MAY_BE_EMPTY, _DIRECTION) and _is_missing(table.rows[at][column]):
        return None
    cell, place = table.filled(at, column), table.place(at, column)
    if name in _CHOICES:
        spelt = _SPELLINGS.get(cell.casefold().removesuffix(".0"), cell)
        return require_name(spelt, _CHOICES[name], f"{place}: '{cell}' is unknown.")
    if name in _NUMBERS:
        return _number(cell, place, least=0 if name == "words" else -inf)
    if name != "rating":
        return cell
    if (rating := whole_number(cell)) is not None:
        return rating
    raise EmpathyKitError(
        f"{place}: '{cell}' is not a whole number. Write ratings as numbers, higher being better."
    )


def _number(cell: str, place: str, least: float) -> float:
    with suppress(ValueError):
        if least <= (number := float(cell.replace(",", "."))) < inf:
            return number
    kind = "a count" if least == 0 else "a number"
    raise EmpathyKitError(f"{place}: '{cell}' is not {kind}. Correct it, or leave the cell empty.")


def _check_consistent(table: Table, frame: pd.DataFrame) -> None:
    if len(dimensions := frame["dimension"].dropna().unique()) > 1:
        raise EmpathyKitError(
            f"{table.name} has several dimensions ({listing(dimensions)}), which must not be "
            "pooled. Give the rows of one at a time."
        )
    marked = frame[_DIRECTION].dropna()
    for at in marked.index[~marked.duplicated()][1:]:
        raise EmpathyKitError(
            f"{table.place(at)}: {_DIRECTION} differs from an earlier row's on this dimension. "
            "Make it the same in all of them."
        )
    for column, owner in _DESCRIBES.items():
        pairs = frame[[owner, column]].drop_duplicates()
        pairs = pairs.dropna() if column == "teq" else pairs
        for at, row in pairs[pairs.duplicated(owner)].head(1).iterrows():
            raise EmpathyKitError(
                f"{table.place(int(str(at)))}: the {owner} '{row[owner]}' has another {column} "
                f"here than in an earlier row. Give each {owner} one {column}."
            )
    for at in frame.index[frame.duplicated(["rater", "item", "source"])][:1]:
        raise EmpathyKitError(
            f"{table.place(at)}: this rater has rated this item and source in an earlier row "
            "too. Keep one of the two, since a repeat would count as new evidence."
        )
