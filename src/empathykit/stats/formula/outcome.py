"""Turn the outcome column into numbers or ordered categories, refusing to guess an order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError, listing
from empathykit.stats.arrays import Floats
from empathykit.stats.formula.variables import find_level, label, sorted_levels

_MOST_CATEGORIES = 101


@dataclass(frozen=True)
class Outcome:
    """`y` holds the values (gaussian) or each row's position in `categories`, lowest first."""

    name: str
    y: Floats
    categories: list[Any]
    notes: list[str]


def read_outcome(
    name: str, values: "pd.Series[Any]", family: str, order: Sequence[object] | None
) -> Outcome:
    if not isinstance(values, pd.Series):
        raise EmpathyKitError(f"The outcome {name} must be a single column.")
    if order is None and isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        order = values.cat.categories.tolist()
    codes, levels = sorted_levels(values)
    if (codes < 0).any() or any(isinstance(v, float) and np.isinf(v) for v in levels):
        raise EmpathyKitError(f"{name} is infinite or undefined in some rows. Remove those rows.")
    if len(levels) == 1:
        raise EmpathyKitError(
            f"The outcome is constant: {name} is {label(levels[0])} in all {len(values):,} rows, "
            "so there is nothing to model. Check the column, or add data."
        )
    numbers = _as_numbers(levels)
    notes = []
    if order is not None:
        scale = _check_order(order)
        positions = np.array([_position(level, scale, name) for level in levels])
    elif numbers is None:
        raise _needs_order(name, levels)
    else:
        positions = numbers
    if family == "gaussian":
        if numbers is None:
            notes.append(f"{name} was scored 1 to {len(scale)} in the order {listing(scale)}.")
        elif np.any(np.diff(positions[np.argsort(numbers)]) < 0):
            raise EmpathyKitError(
                f"A linear model uses the values of {name}, and the declared order runs against "
                "them. Recode the column so that higher means more, and leave the order out."
            )
        return Outcome(name, (positions + 1.0 if numbers is None else numbers)[codes], [], notes)

    distinct, first, rank = np.unique(positions, return_index=True, return_inverse=True)
    categories = [levels[i] for i in first]
    if family == "binomial":
        if len(categories) != 2:
            raise EmpathyKitError(
                f"A binomial outcome has two values, but {name} has {len(categories):,}: "
                f"{listing(map(label, categories))}. Use the ordinal family, or compare in the "
                f"formula, as in '{name} == {categories[-1]!r} ~ ...'."
            )
        if categories != [0, 1]:
            notes.append(f"The model is for the probability that {name} is {label(categories[1])}.")
    elif len(categories) > _MOST_CATEGORIES:
        raise EmpathyKitError(
            f"{name} has {len(categories):,} distinct values, too many for categories. "
            "Use the gaussian family, or round it."
        )
    else:
        if order is not None:
            unused = [label(level) for i, level in enumerate(scale) if i not in distinct]
        else:
            unused = _gaps(distinct)
        if unused:
            notes.append(
                f"Unused category: no row has {name} = {listing(unused)}. The model has thresholds "
                "only between the categories that occur."
            )
    return Outcome(name, rank[codes].astype(float), categories, notes)


def _as_numbers(levels: list[Any]) -> Floats | None:
    try:
        numbers = np.array([float(level) for level in levels])
    except (TypeError, ValueError):
        return None
    return numbers if np.isfinite(numbers).all() else None


def _check_order(order: Sequence[object]) -> list[object]:
    ordered = isinstance(order, Iterable) and not isinstance(order, str | set | frozenset)
    scale = list(order) if ordered else []
    if not ordered or len(set(map(label, scale))) < len(scale):
        raise EmpathyKitError(
            "The order must list each label once, lowest first, as in ['Bad', 'Okay', 'Good']."
        )
    return scale


def _position(level: object, scale: list[object], name: str) -> int:
    try:
        return find_level(level, scale, name)
    except EmpathyKitError:
        raise EmpathyKitError(
            f"{name} has the value '{label(level)}', which is not in the declared order "
            f"({listing(scale)}). Add it to the order, or correct those rows."
        ) from None


def _needs_order(name: str, levels: list[Any]) -> EmpathyKitError:
    words = [level for level in levels if _as_numbers([level]) is None]
    if len(words) < len(levels):
        return EmpathyKitError(
            f"{name} mixes numbers with text ({listing(map(repr, words), 5)}). Correct those "
            "values or leave them empty, or else declare the order of all its labels."
        )
    return EmpathyKitError(
        f"{name} holds text labels ({listing(levels)}), whose order cannot be guessed. Declare it, "
        "lowest first: order=['Bad', 'Okay', 'Good'] in Python, or --order Bad,Okay,Good."
    )


def _gaps(distinct: Floats) -> list[str]:
    """Whole numbers skipped by a scale that otherwise moves in equal whole steps."""
    if np.any(distinct % 1) or np.abs(distinct).max() > 1e6:
        return []
    whole = distinct.astype(int)
    steps = np.arange(whole[0], whole[-1], np.gcd.reduce(np.diff(whole)))
    return [str(value) for value in np.setdiff1d(steps, whole)]
