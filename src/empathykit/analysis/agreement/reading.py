"""Reads a user's table of raters in groups."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from empathykit.analysis.agreement.groups import groups_in, summaries
from empathykit.analysis.agreement.layouts import (
    FLAGS,
    HEADINGS,
    Layout,
    is_missing,
    is_summary,
    layout_of,
)
from empathykit.analysis.agreement.panel import COLUMNS, JUDGES, Panel
from empathykit.analysis.agreement.scales import (
    HOW_TO_DECLARE,
    Scales,
    missing_code,
    observed,
    value_of,
)
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold, read_table, unguarded
from empathykit.study.records import HUMAN
from empathykit.study.settings.rubric import Dimension

_TRUTH = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


def read_panel(
    source: Path | pd.DataFrame,
    experts: Sequence[str] = (),
    judges: Sequence[str] = (),
    scale: str | None = None,
) -> Panel:
    scales = Scales(scale)
    table = read_table(source, HEADINGS) if isinstance(source, Path) else _as_table(source)
    layout = layout_of(table, scales)
    frame, notes = _cells(table, layout), []
    if layout.ignored:
        notes.append(f"These columns were not read as ratings: {listing(layout.ignored)}.")
        if layout.headed_by != "rater" and "source" not in layout.roles:
            notes[-1] += " If one says whose response was rated, name it 'source'."
    for role in ("item", "rater"):
        if sums := [name for name in frame[role].unique() if is_summary(name)]:
            frame = frame[~frame[role].isin(sums)]
            notes.append(f"These rows were not read as {role}s: {listing(sums)}.")
    if (count := frame["excluded"].sum()) and len(frame := frame[~frame["excluded"]]):
        notes.append(f"Ratings marked as excluded are left out: {count:,}.")
    if examples := set(frame.loc[frame["example"], "item"]):
        frame = frame[~frame["item"].isin(examples)]
        notes.append(f"Items marked as a judge's examples are left out: {len(examples):,}.")
    if frame.empty:
        raise EmpathyKitError(f"{table.name} has no ratings that count. Check its columns.")

    groups = groups_in(table, frame, experts, judges, notes)
    frame["group"] = frame["rater"].map(groups)
    if derived := summaries(groups):
        frame = frame[~frame["rater"].isin(derived)]
        notes.append(
            f"These seem to sum up several people, so they are not counted as one more of their "
            f"group: {listing(derived)}. If one is a person, rename it."
        )
    read = [_read(table, own, scales) for _, own in frame.groupby("dimension", sort=False)]
    frame = pd.concat([own for own, _ in read])
    for row in frame.loc[frame.duplicated(["rater", "item", "source", "dimension"]), "row"][:1]:
        raise EmpathyKitError(
            f"{table.place(row)}: an earlier row has this rater's rating of this item too. Keep "
            "one, or tell them apart with a 'source' or 'dimension' column."
        )
    simulated = bool(frame["simulated"].any())
    if simulated and not frame.loc[frame["group"] != JUDGES, "simulated"].all():
        raise EmpathyKitError(f"{table.name} mixes simulated and real people's ratings. Keep one.")
    if not scales.is_declared:
        spans = dict.fromkeys(f"{own.lowest} to {own.points[-1]}" for _, own in read)
        notes.append(
            f"No scale was declared, so the range of the ratings is used: {listing(spans)}. Gwet's "
            "coefficients depend on that; --scale declares one."
        )
    baseline = next((name for name in set(frame["source"]) if name.casefold() == HUMAN), None)
    return Panel(frame[COLUMNS], [dimension for _, dimension in read], notes, simulated, baseline)


def _as_table(frame: pd.DataFrame) -> Table:
    frame = frame.reset_index() if any(frame.index.names) else frame
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [[str(cell).strip() for cell in row] for row in cells]
    return Table("The table", list(map(str, frame.columns)), rows, [*range(1, len(rows) + 1)], None)


def _cells(table: Table, layout: Layout) -> pd.DataFrame:
    """A row for each rating, still as text, with its place in the table."""
    frame = pd.DataFrame(layout.cells(table), columns=["row", "column"])
    rows = frame["row"].tolist()
    frame["cell"] = [table.rows[at][c] for at, c in zip(rows, frame["column"], strict=True)]
    for role in ("rater", "item", "source", "dimension", "group", "rater_kind"):
        if role == layout.headed_by:
            frame[role] = [table.header[column] for column in frame["column"]]
        elif (column := layout.roles.get(role)) is None:
            frame[role] = [f"row {at + 1:06}" for at in rows] if role == "item" else ""
        elif role == "dimension" and all(is_missing(table.rows[at][column]) for at in rows):
            frame[role] = ""
        else:
            same = fold if role == "dimension" else _as_id
            frame[role] = _unified([table.filled(at, column) for at in rows], same)
    for role, usual in FLAGS.items():
        column = layout.roles.get(role)
        frame[role] = usual if column is None else [_flag(table, at, column, usual) for at in rows]
    return frame


def _as_id(name: str) -> str:
    """A column of numbers that once had a gap is saved as 1.0, 2.0."""
    return re.sub(r"^(\d+)\.0$", r"\1", name.casefold())


def _unified(names: list[str], same: Callable[[str], str]) -> list[str]:
    """Names that differ only in case or form take the first one's."""
    first: dict[str, str] = {}
    spelt = {
        name: first.setdefault(same(normalize("NFKC", name)), unguarded(name))
        for name in dict.fromkeys(names)
    }
    return [spelt[name] for name in names]


def _flag(table: Table, row: int, column: int, usual: bool) -> bool:
    if is_missing(cell := table.rows[row][column]):
        return usual
    if (flag := _TRUTH.get(cell.casefold().removesuffix(".0"))) is None:
        raise EmpathyKitError(f"{table.place(row, column)}: write true or false, not '{cell}'.")
    return flag


def _read(table: Table, own: pd.DataFrame, scales: Scales) -> tuple[pd.DataFrame, Dimension]:
    """One dimension's ratings as numbers, and its scale."""
    name, firsts = own["dimension"].iloc[0], own.drop_duplicates("cell")
    where = table.place(own["row"].iloc[0]) if name else table.name
    dimension, values, places = scales.of(name, where), {}, {}
    for cell, row, column in firsts[["cell", "row", "column"]].to_numpy():
        value, place = value_of(cell, dimension), table.place(row, column)
        if dimension and (value is None or not dimension.lowest <= value <= dimension.points[-1]):
            ends = f"{dimension.lowest} to {dimension.points[-1]}"
            words = "" if dimension.labels[-1] in ends else f": {listing(dimension.labels)}"
            raise EmpathyKitError(
                f"{place}: '{cell}' is not on the scale ({ends}{words}). Correct it, or leave the "
                "cell empty if the rating is missing."
            )
        if value is None:
            raise EmpathyKitError(
                f"{place}: '{cell}' is not a number. Correct it. {HOW_TO_DECLARE}"
            )
        values[cell], places[value] = value, place
    ratings = own["cell"].map(values).astype(float)
    code = None if dimension else missing_code(places)
    if (dimension := dimension or observed(name, min(places), max(places))) is None or code:
        odd = code or max(places, key=lambda value: abs(value - ratings.median()))
        raise EmpathyKitError(
            f"{places[odd]}: {odd:g} is far from the other ratings. Remove codes for missing "
            "answers and columns that are not ratings, or declare the scale, as in --scale 0-100."
        )
    if not own["higher_is_better"].all():
        dimension = replace(dimension, higher_is_better=False)
    return own.assign(rating=ratings, dimension=dimension.name), dimension
