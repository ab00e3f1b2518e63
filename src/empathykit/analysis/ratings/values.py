"""One dimension's ratings as numbers, and the scale that they are on."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from itertools import pairwise

import pandas as pd

from empathykit.analysis.ratings.long import Long
from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.scales import (
    HOW_TO_DECLARE,
    as_option,
    as_slider,
    in_usual_order,
    in_words,
    spanning,
)
from empathykit.analysis.ratings.table import MOST_LABELS
from empathykit.errors import listing
from empathykit.io.tables.cells import number
from empathykit.io.tables.headings import is_model
from empathykit.io.tables.missing_codes import codes_apart, suspected_codes
from empathykit.study.settings.rubric import Dimension

_RARE = 0.05  # of the ratings: so few that they may be slips
_PERCENT = 100
_LEAST_GAP = 5


def values_of(
    long: Long, part: pd.DataFrame, name: str, notes: list[str]
) -> tuple["pd.Series[float]", Dimension]:
    table, scales = long.table, long.scales
    declared = scales.of(name, table.place(part["row"].iloc[0]) if name else table.name)
    firsts = part.drop_duplicates("cell")[["cell", "row", "column"]].to_numpy()
    places = {cell: table.place(row, column) for cell, row, column in firsts}
    values: dict[str, float] = {}
    for cell, place in places.items():
        value = scales.value_of(cell, declared)
        if value is None and (declared or number(cell) is not None):
            raise _off_scale(places, [cell], declared)
        if value is None:
            raise _unreadable(place, cell, places)
        values[cell] = value
    ratings = part["cell"].map(values).astype(float)
    if declared:
        low, high = declared.bounds
        if beyond := [cell for cell, value in values.items() if not low <= value <= high]:
            raise _off_scale(places, beyond, declared)
        return ratings, declared

    least, most = min(values.values()), max(values.values())
    dimension, codes = spanning(name or "rating", least, most), _codes(ratings)
    if far := codes or _far_from_the_rest(ratings):
        place = next(places[cell] for cell in values if values[cell] == far[0])
        raise _far(place, far[0], codes, dimension)
    if dimension.slider and least >= 0 and 0.9 * _PERCENT <= most <= _PERCENT:
        dimension = spanning(dimension.name, 0, _PERCENT)
    counts = Counter(ratings.tolist())
    is_judge = part["rater_kind"].eq("llm") | part["rater"].map(cache(is_model))
    only_judges_give_zero = least == 0 and ratings[~is_judge].min() == 1
    of_name = f" of {name}" if name else ""
    for code in dict.fromkeys([*suspected_codes(counts), *([0] if only_judges_give_zero else [])]):
        notes.append(
            f"{code:g} counts as the lowest rating{of_name} "
            f"({counts[code]:,} of {len(ratings):,}). If it means no answer, add "
            f"--missing={code:g}; if not, declare the scale with --scale."
        )
    if counts[99] >= 5 and counts[99] > sum(counts[near] for near in range(94, 99)):
        notes.append(
            f"99 counts as a rating{of_name}, and is commoner than 94 to 98 together "
            f"({counts[99]:,} of {len(ratings):,}). If it means no answer, add --missing=99; if "
            "not, declare the scale with --scale."
        )
    return ratings, dimension


def to_model(long: Long, part: pd.DataFrame, dimension: Dimension) -> Dimension:
    """The dimension, as a slider if its ratings have decimals. A few are refused, as slips."""
    has_decimals = part["rating"] % 1 != 0
    if dimension.slider or not has_decimals.any():
        return dimension
    is_person = part["rater_kind"] == "human"
    deciding = has_decimals[is_person] if is_person.any() else has_decimals
    is_common = deciding.sum() > max(2, _RARE * len(deciding))
    if is_common and deciding.groupby(part["column"]).any().mean() > 0.5:
        return as_slider(dimension)
    row, column, cell = part.loc[has_decimals, ["row", "column", "cell"]].iloc[0]
    slider = f"--scale=slider:{as_option(dimension)}"
    choices = {"the scale is continuous, and needs a linear model": [slider]}
    if long.layout.headed:
        title = long.table.header[column]
        choices[f"'{title}' holds no ratings"] = ["--column", f"ignore={title}"]
    raise Unclear(
        f"{long.table.place(row, column)}: '{cell}' is not a whole number, although "
        f"{(~has_decimals).sum():,} of the {len(part):,} ratings are. Correct it.",
        choices,
    )


def _codes(ratings: "pd.Series[float]") -> list[float]:
    """The usual codes for no answer. On a long scale, -9 is one although it lies near 0."""
    values = set(ratings.tolist())
    below = sorted(value for value in values if value < 0)
    if max(values) >= MOST_LABELS and below and set(below) <= {-1, -7, -8, -9}:
        return sorted({*below, *codes_apart(values)})
    return codes_apart(values)


def _far_from_the_rest(ratings: "pd.Series[float]") -> list[float]:
    """Values that alone would turn a short scale into a long one, or take 0 to 100 beyond 100."""
    values, middle = sorted(set(ratings.tolist())), ratings.quantile(0.5, interpolation="lower")
    if values[-1] - values[0] < MOST_LABELS - 1:
        return []
    for below, above in pairwise(values):
        if below >= middle and above - below > max(below - values[0], _LEAST_GAP):
            return [value for value in values if value >= above]
        if above <= middle and above - below > max(values[-1] - above, _LEAST_GAP):
            return [value for value in values if value <= below]
    is_over = ratings > _PERCENT
    return sorted(set(ratings[is_over])) if is_over.mean() <= _RARE else []


def _far(place: str, odd: float, codes: list[float], dimension: Dimension) -> Unclear:
    low, high = dimension.bounds
    problem = f"{place}: {odd:g} is far from the other ratings; they run from {low:g} to {high:g}."
    choices = {}
    if codes:
        named = ",".join(f"{code:g}" for code in codes)
        choices[f"{named} means no answer"] = [f"--missing={named}"]
    else:
        problem += (
            " Correct it. Name codes for no answer with --missing, and columns that hold no "
            "ratings with --column ignore=NAME."
        )
    choices["it is a rating"] = [f"--scale={as_option(dimension)}"]
    return Unclear(problem, choices)


def _off_scale(places: Mapping[str, str], cells: list[str], dimension: Dimension | None) -> Unclear:
    scale = f"on the scale ({in_words(dimension)})" if dimension else "among --codes"
    choices = {f"{listing(cells)} means no answer": [f"--missing={','.join(cells)}"]}
    return Unclear(
        f"{places[cells[0]]}: '{cells[0]}' is not {scale}. Correct it, or leave the cell empty.",
        choices if len(cells) < 4 and not any("," in cell for cell in cells) else {},
    )


def _unreadable(place: str, cell: str, cells: Collection[str]) -> Unclear:
    labels = in_usual_order(cells)
    return Unclear(
        f"{place}: '{cell}' is not a number. Correct it. {HOW_TO_DECLARE} Name a mark for no "
        "answer with --missing.",
        {"these are the labels": ["--scale", ",".join(labels)]} if labels else {},
    )
