"""Ratings as numbers, and the distances between them."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.stats.arrays import Floats

Weights = Literal["none", "linear", "quadratic"]
Categories = Sequence[Hashable] | None
Values = Sequence[Any] | NDArray[Any] | pd.Series | pd.DataFrame

_POWERS = {"none": 0, "linear": 1, "quadratic": 2}


def coded(ratings: Values, categories: Categories, ordered: bool) -> tuple[Floats, Floats]:
    """Items by raters, NaN where missing, and the scale's points.

    A number keeps its value, and a label takes its place in `categories`.
    """
    cells = np.asarray(ratings)
    if cells.dtype.kind not in "biuf":
        cells = np.asarray(ratings, dtype=object)
    cells = cells.reshape(0, 2) if cells.shape == (0,) else cells
    if cells.ndim != 2:
        raise EmpathyKitError("Give the ratings as a table: a row an item, a column a rater.")
    present = ~pd.isna(cells)
    seen = pd.unique(cells[present]).tolist()
    points = sorted(seen, key=str) if categories is None else list(categories)
    values = np.full(cells.shape, np.nan)
    if not any(isinstance(value, str) for value in [*seen, *points]):
        values[present] = cells[present].astype(float)
        return values, np.unique(np.array(points, dtype=float))
    if ordered and categories is None:
        raise EmpathyKitError(
            f"The labels {listing(points)} have no known order. Give them as `categories`, "
            "lowest first."
        )
    places = {label: at for at, label in enumerate(points)}
    for label in seen:
        if label not in places:
            choices = suggest(str(label), map(str, points))
            raise EmpathyKitError(f"The rating '{label}' is not among the categories. {choices}")
    values[present] = [places[label] for label in cells[present]]
    return values, np.arange(len(points), dtype=float)


def paired(first: Values, second: Values, categories: Categories, ordered: bool) -> Floats:
    if len(first) != len(second):
        raise EmpathyKitError(
            f"One rater has {len(first):,} ratings and the other {len(second):,}. Give both one "
            "for each item, with None where it is missing."
        )
    pair = [np.asarray(side) for side in (first, second)]
    if any(side.dtype.kind not in "biuf" for side in pair):
        pair = [np.asarray(side, dtype=object) for side in (first, second)]
    return coded(np.column_stack(pair), categories, ordered)[0]


def distance(gaps: Floats, weights: Weights) -> Floats:
    if weights not in _POWERS:
        raise EmpathyKitError(f"Unknown weights '{weights}'. {suggest(str(weights), _POWERS)}")
    return np.where(gaps == 0, 0.0, np.abs(gaps) ** _POWERS[weights])


def midranks(counts: Floats) -> Floats:
    """The ranks of sorted values that occur so many times, less a half."""
    return np.cumsum(counts, axis=-1) - counts / 2
