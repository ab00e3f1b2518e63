"""Reads a user's table of raters in groups."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from empathykit.analysis.agreement.groups import groups_in, summaries
from empathykit.analysis.agreement.panel import COLUMNS, JUDGES, UNDER_CONDITIONS, Panel
from empathykit.analysis.ratings.absent import absent_in, blanks_of
from empathykit.analysis.ratings.layouts import Needs
from empathykit.analysis.ratings.long import Given, Long, read_long
from empathykit.analysis.ratings.options import AS_FOUND, Reading, names_in
from empathykit.analysis.ratings.scales import as_slider, in_words
from empathykit.analysis.ratings.trials import TRIAL, conditions_of
from empathykit.analysis.ratings.values import values_of
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables.cells import id_key
from empathykit.study.records import HUMAN

_FLAGS = {"simulated": False, "excluded": False, "example": False, "higher_is_better": True}
ROLES = ("dimension", "group", "rater_kind", "condition", *_FLAGS)
_MOST_MEANS = 11  # distinct values, as in means of two ratings from 0 to 5


def read_panel(given: Given, experts: Sequence[str] = (), reading: Reading = AS_FOUND) -> Panel:
    long = read_long(given, reading, Needs(ROLES, compares_sources=False, raters=experts))
    table, frame, notes = long.table, _filled(long), list(long.notes)
    if count := frame["excluded"].sum():
        frame = frame[~frame["excluded"]]
        notes.append(f"Ratings marked as excluded are left out: {count:,}.")
    if examples := set(frame.loc[frame["example"], "item"]):
        frame = frame[~frame["item"].isin(examples)]
        notes.append(f"Items marked as a judge's examples are left out: {len(examples):,}.")
    if frame.empty:
        raise EmpathyKitError(f"{table.name} has no ratings that count. Check its columns.")

    groups = groups_in(table, frame, experts, names_in(reading.judges), notes)
    frame["group"] = frame["rater"].map(groups)
    if derived := summaries(groups):
        frame = frame[~frame["rater"].isin(derived)]
        notes.append(
            f"These seem to sum up several people, so they are not counted as one more of their "
            f"group: {listing(derived)}. If one is a person, rename it."
        )
    kinds = frame["group"].eq(JUDGES).map({True: "llm", False: "human"})
    frame = frame.assign(rater_kind=kinds)
    frame["condition"] = conditions_of(long, frame, notes)
    if has_conditions := frame["condition"].nunique() > 1:
        notes.append(UNDER_CONDITIONS)
    parts, dimensions, lost, blanks = [], [], {}, blanks_of(long, frame)
    for name, part in frame.groupby("dimension", sort=False):
        ratings, dimension = values_of(long, part, str(name), notes)
        with_decimals = (ratings % 1 != 0).groupby(part["rater"]).any()
        if with_decimals.mean() > 0.5 and ratings.nunique() > _MOST_MEANS:
            dimension = as_slider(dimension)
        parts.append(part.assign(rating=ratings, dimension=dimension.name))
        if absent := absent_in(part.assign(rating=ratings), blanks, notes):
            lost[dimension.name] = absent.ratings
        is_merit = dimension.higher_is_better and bool(part["higher_is_better"].all())
        dimensions.append(replace(dimension, higher_is_better=is_merit))
    frame = pd.concat(parts)
    if len(repeats := frame.loc[frame.duplicated([*TRIAL, "dimension"]), "row"]):
        raise long.repeated(
            repeats.iloc[0],
            "an earlier row has this rater's rating of this item too. Keep one, or tell them apart "
            "with a 'source' or 'dimension' column.",
        )
    simulated = bool(frame["simulated"].any())
    if simulated and not frame.loc[frame["group"] != JUDGES, "simulated"].all():
        raise EmpathyKitError(f"{table.name} mixes simulated and real people's ratings. Keep one.")
    long.tell(frame, list(map(in_words, dimensions)), notes)
    if not long.scales.is_declared:
        spans = dict.fromkeys("{:g} to {:g}".format(*d.bounds) for d in dimensions)
        notes.append(
            f"No scale was declared, so the range of the ratings is used: {listing(spans)}. Gwet's "
            "coefficients depend on that; --scale declares one."
        )
    baseline = next((name for name in set(frame["source"]) if id_key(name) == HUMAN), None)
    columns = [*COLUMNS, "condition"] if has_conditions else COLUMNS
    return Panel(frame[columns], dimensions, notes, simulated, baseline, lost)


def _filled(long: Long) -> pd.DataFrame:
    """The ratings, with the usual value in each role that the table lacks."""
    frame = long.frame.copy()
    for role in ("source", "dimension", "group", "rater_kind"):
        if role not in frame or frame[role].isna().all():
            frame[role] = ""
        elif len(gaps := frame.loc[frame[role].isna(), "row"]):
            place = long.table.place(gaps.iloc[0], long.layout.roles[role])
            raise EmpathyKitError(f"{place}: the {role} is missing. Fill it in, or remove the row.")
    for role, usual in _FLAGS.items():
        frame[role] = frame[role].fillna(usual).astype(bool) if role in frame else usual
    return frame
