"""A model's variables: expressions that have seen the data, and so know their type and levels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.stats.arrays import Floats, Ints
from empathykit.stats.formula.expressions import FACTORS, Expression


def label(level: object) -> str:
    """A level as R spells it."""
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, float | np.floating) and float(level).is_integer():
        return str(int(level))
    return str(level)


def find_level(wanted: object, levels: Sequence[object], name: str) -> int:
    """The position of a level, given as itself or as text."""
    labels = [label(level) for level in levels]
    for spellings in labels, [str(level) for level in levels]:
        if label(wanted) in spellings:
            return spellings.index(label(wanted))
    if wanted in levels:
        return levels.index(wanted)
    raise EmpathyKitError(f"{name} has no level '{wanted}'. {suggest(str(wanted), labels)}")


def is_numeric(values: "pd.Series[Any]") -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def sorted_levels(values: "pd.Series[Any]") -> tuple[Ints, list[Any]]:
    """Codes and the levels in use: in a Categorical's own order, and otherwise sorted."""
    try:
        codes, index = pd.factorize(values, sort=True)
    except TypeError:
        raise EmpathyKitError(
            f"The values of {values.name} cannot be sorted. Make them all text or all numbers."
        ) from None
    levels = list(index.tolist())
    if index.inferred_type != "string" and len({label(level) for level in levels}) < len(levels):
        raise EmpathyKitError(
            f"{values.name} holds the same value as a number and as text, as when two tables "
            "are joined. Make its values all text or all numbers."
        )
    return np.asarray(codes, dtype=np.intp), levels


class Variable:
    """A factor, which has `levels` (the baseline first), or else one or more numeric columns.

    `versus(first, second)` is a signed factor: one level's effect less another's. It has two codes
    for each row, all of the firsts and then all of the seconds.
    """

    def __init__(
        self,
        expression: Expression,
        frame: pd.DataFrame,
        reference: Mapping[str, object],
        factor: bool = False,
    ) -> None:
        self.expression, self.name = expression, expression.name
        self.columns = expression.columns
        self.is_signed = expression.function == "versus"
        self._frame = frame
        self.levels: list[Any] = []
        values = expression(frame)
        self._values: Any
        if isinstance(values, pd.Series) and values.dtype.kind in "mMc":
            if not (factor or expression.function in FACTORS):
                raise EmpathyKitError(
                    f"{self.name} holds {values.dtype} values. Convert it to numbers, "
                    f"or write factor({self.name})."
                )
            factor = True
        if isinstance(values, pd.Series) and (
            factor or expression.function in FACTORS or not is_numeric(values)
        ):
            self._values, self.levels = sorted_levels(values)
            for key in reference.keys() & {self.name, *self.columns[:1]}:
                first = find_level(reference[key], self.levels, key)
                self.levels.insert(0, self.levels.pop(first))
                self._values = np.where(
                    self._values == first, 0, self._values + (self._values < first)
                )
                break
        else:
            self._values = self._finite(values)
        self.width = len(self.levels) or self._values.shape[1]

    def suffixes(self) -> list[str]:
        """What follows the name in each column's name."""
        if self.levels:
            return [label(level) for level in self.levels]
        return [str(i + 1) for i in range(self.width)] if self.width > 1 else [""]

    def codes(self, frame: pd.DataFrame, allow_new: bool = False) -> Ints:
        """Each row's level. A level that the fit has not seen is -1, if allowed."""
        if frame is self._frame:
            return np.asarray(self._values)
        values = self.expression(frame)
        codes = pd.Index(self.levels, dtype=object).get_indexer(pd.Index(values, dtype=object))
        if (codes < 0).any():  # an id may be a number in one table and text in another
            spelt = pd.Index([label(level) for level in self.levels], dtype=object)
            codes[codes < 0] = spelt.get_indexer(
                pd.Index(map(label, values[codes < 0]), dtype=object)
            )
        if not allow_new and (codes < 0).any():
            raise EmpathyKitError(
                f"{self.name} has levels that the fit has not seen: "
                f"{listing(values[codes < 0].unique())}. It knows {listing(self.levels)}."
            )
        return np.asarray(codes, dtype=np.intp)

    def numbers(self, frame: pd.DataFrame) -> Floats:
        if frame is self._frame:
            return np.asarray(self._values)
        return self._finite(self.expression(frame))

    def _finite(self, values: Any) -> Floats:
        try:
            numbers = np.asarray(values, dtype=float).reshape(len(values), -1)
        except (TypeError, ValueError):
            raise EmpathyKitError(f"{self.name} must hold numbers.") from None
        if bad := int((~np.isfinite(numbers)).any(axis=1).sum()):
            raise EmpathyKitError(
                f"{self.name} is infinite or undefined in {bad:,} of {len(numbers):,} rows. "
                "Correct or remove those rows, or change the expression."
            )
        return numbers
