"""Reads a user's table of raters in groups."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.groups import groups_in, summaries
from empathykit.analysis.agreement.layouts import FLAGS, HEADINGS, is_summary, layout_of, unread
from empathykit.analysis.agreement.panel import COLUMNS, JUDGES, Panel
from empathykit.analysis.agreement.scales import (
    HOW_TO_DECLARE,
    Scales,
    missing_code,
    observed,
    value_of,
)
from empathykit.analysis.ratings.long import Layout, long_ratings
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, read_table
from empathykit.io.tables.cells import id_key
from empathykit.study.records import HUMAN
from empathykit.study.settings.rubric import Dimension


def read_panel(
    source: Path | pd.DataFrame,
    experts: Sequence[str] = (),
    judges: Sequence[str] = (),
    scale: str | None = None,
) -> Panel:
    scales = Scales(scale)
    table = read_table(source, HEADINGS) if isinstance(source, Path) else Table.of_frame(source)
    layout = layout_of(table, scales)
    frame, notes = _cells(table, layout, scales), []
    if ignored := unread(table, layout):
        notes.append(f"These columns were not read as ratings: {listing(ignored)}.")
        if layout.headed_by != "rater" and "source" not in layout.roles:
            notes[-1] += " If one says whose response was rated, name it 'source'."
    for role in ("item", "rater"):
        if sums := [name for name in frame[role].unique() if is_summary(name)]:
            frame = frame[~frame[role].isin(sums)]
            notes.append(f"These rows were not read as {role}s: {listing(sums)}.")
    if count := frame["excluded"].sum():
        frame = frame[~frame["excluded"]]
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
    read = [_read(table, part, scales) for _, part in frame.groupby("dimension", sort=False)]
    frame = pd.concat([part for part, _ in read])
    dimensions = [dimension for _, dimension in read]
    if len(repeats := frame.loc[frame.duplicated(["rater", "item", "source", "dimension"]), "row"]):
        raise EmpathyKitError(
            f"{table.place(repeats.iloc[0])}: an earlier row has this rater's rating of this item "
            "too. Keep one, or tell them apart with a 'source' or 'dimension' column."
        )
    simulated = bool(frame["simulated"].any())
    if simulated and not frame.loc[frame["group"] != JUDGES, "simulated"].all():
        raise EmpathyKitError(f"{table.name} mixes simulated and real people's ratings. Keep one.")
    if not scales.is_declared:
        spans = dict.fromkeys(f"{d.lowest} to {d.points[-1]}" for d in dimensions)
        notes.append(
            f"No scale was declared, so the range of the ratings is used: {listing(spans)}. Gwet's "
            "coefficients depend on that; --scale declares one."
        )
    baseline = next((name for name in set(frame["source"]) if id_key(name) == HUMAN), None)
    return Panel(frame[COLUMNS], dimensions, notes, simulated, baseline)


def _cells(table: Table, layout: Layout, scales: Scales) -> pd.DataFrame:
    """A row for each rating, with the usual value in each role that the table lacks."""
    frame = long_ratings(table, layout, scales.is_unrated)
    if "item" not in frame:
        frame["item"] = [f"row {at + 1:06}" for at in frame["row"]]
    for role in ("source", "dimension", "group", "rater_kind"):
        if role not in frame or frame[role].isna().all():
            frame[role] = ""
        elif len(gaps := frame.loc[frame[role].isna(), "row"]):
            place = table.place(gaps.iloc[0], layout.roles[role])
            raise EmpathyKitError(f"{place}: the {role} is missing. Fill it in, or remove the row.")
    for role, usual in FLAGS.items():
        frame[role] = frame[role].fillna(usual).astype(bool) if role in frame else usual
    return frame


def _read(table: Table, part: pd.DataFrame, scales: Scales) -> tuple[pd.DataFrame, Dimension]:
    """One dimension's ratings as numbers, and its scale."""
    name, firsts = part["dimension"].iloc[0], part.drop_duplicates("cell")
    where = table.place(part["row"].iloc[0]) if name else table.name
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
    ratings = part["cell"].map(values).astype(float)
    code = None if dimension else missing_code(places)
    if (dimension := dimension or observed(name, min(places), max(places))) is None or code:
        odd = code or max(places, key=lambda value: abs(value - ratings.median()))
        raise EmpathyKitError(
            f"{places[odd]}: {odd:g} is far from the other ratings. Remove codes for missing "
            "answers and columns that are not ratings, or declare the scale, as in --scale 0-100."
        )
    if not part["higher_is_better"].all():
        dimension = replace(dimension, higher_is_better=False)
    return part.assign(rating=ratings, dimension=dimension.name), dimension
