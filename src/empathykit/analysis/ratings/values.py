"""One dimension's ratings as numbers, and the scale that they are on."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

import pandas as pd

from empathykit.analysis.ratings.long import Long
from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.scales import (
    HOW_TO_DECLARE,
    in_usual_order,
    in_words,
    observed,
)
from empathykit.analysis.ratings.table import MOST_LABELS
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables.cells import number
from empathykit.io.tables.headings import is_model
from empathykit.io.tables.missing_codes import codes_apart, suspected_codes
from empathykit.study.settings.rubric import Dimension


def values_of(
    long: Long, part: pd.DataFrame, name: str, notes: list[str], whole: bool = False
) -> tuple["pd.Series[float]", Dimension]:
    """`whole` refuses a rating between two points, and a scale too long to model."""
    table, scales = long.table, long.scales
    declared = scales.of(name, table.place(part["row"].iloc[0]) if name else table.name)
    firsts = part.drop_duplicates("cell")[["cell", "row", "column"]].to_numpy()
    places = {cell: table.place(row, column) for cell, row, column in firsts}
    values: dict[str, float] = {}
    for cell, place in places.items():
        value = scales.value_of(cell, declared)
        if value is None and (declared or number(cell) is not None):
            raise _off_scale(places, [cell], declared)
        if value is None or (whole and value != int(value)):
            raise _unreadable(place, cell, places, whole)
        values[cell] = value
    ratings = part["cell"].map(values).astype(float)
    if declared:
        low, high = declared.lowest, declared.points[-1]
        if beyond := [cell for cell, value in values.items() if not low <= value <= high]:
            raise _off_scale(places, beyond, declared)
        if whole and len(declared.points) > MOST_LABELS:
            raise EmpathyKitError(f"--scale: a scale may have at most {MOST_LABELS} points here.")
        return ratings, declared

    least, most = min(values.values()), max(values.values())
    dimension, apart = observed(name, least, most), codes_apart(set(values.values()))
    if dimension is None or apart:
        odd = apart[0] if apart else max(least, most, key=lambda end: abs(end - ratings.median()))
        place = next(places[cell] for cell in values if values[cell] == odd)
        problem = (
            f"{place}: {odd:g} is far from the other ratings; they run from {least:g} to {most:g}."
        )
        choices = {}
        if apart:
            codes = ",".join(f"{code:g}" for code in apart)
            choices[f"{codes} means no answer"] = [f"--missing={codes}"]
        if dimension:
            choices["it is a rating"] = [f"--scale={dimension.lowest}..{dimension.points[-1]}"]
        elif not apart:
            fix = f"group the values into at most {MOST_LABELS} points"
            problem += (
                " Name codes for no answer with --missing, and columns that hold no ratings with "
                f"--column ignore=NAME, or {fix if whole else 'give --scale, as in 0-100'}."
            )
        raise Unclear(problem, choices)
    counts = Counter(ratings.tolist())
    is_judge = part["rater_kind"].eq("llm") | part["rater"].map(cache(is_model))
    only_judges_give_zero = least == 0 and ratings[~is_judge].min() == 1
    for code in dict.fromkeys([*suspected_codes(counts), *([0] if only_judges_give_zero else [])]):
        notes.append(
            f"{code:g} counts as the lowest rating{f' of {name}' if name else ''} "
            f"({counts[code]:,} of {len(ratings):,}). If it means no answer, add "
            f"--missing={code:g}; if not, declare the scale with --scale."
        )
    return ratings, dimension


def _off_scale(places: Mapping[str, str], cells: list[str], dimension: Dimension | None) -> Unclear:
    scale = f"on the scale ({in_words(dimension)})" if dimension else "among --codes"
    choices = {f"{listing(cells)} means no answer": [f"--missing={','.join(cells)}"]}
    return Unclear(
        f"{places[cells[0]]}: '{cells[0]}' is not {scale}. Correct it, or leave the cell empty.",
        choices if len(cells) < 4 and not any("," in cell for cell in cells) else {},
    )


def _unreadable(place: str, cell: str, cells: Collection[str], whole: bool) -> Unclear:
    problem = f"{place}: '{cell}' is not a {'whole ' if whole else ''}number. Correct it."
    if number(cell) is not None:
        return Unclear(f"{problem} The model needs each rater's own rating, not a mean.", {})
    labels = in_usual_order(cells)
    choices = {"these are the labels": ["--scale", ",".join(labels)]} if labels else {}
    return Unclear(f"{problem} {HOW_TO_DECLARE} Name a mark for no answer with --missing.", choices)
