"""The reference grid behind marginal means: every combination of levels, equally weighted.

As in emmeans, a covariate is held at its mean unless it has just two values, and a factor nested
in another (sources in kinds of source) appears only in the combinations that occur.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from empathykit.errors import EmpathyKitError, suggest
from empathykit.stats.arrays import Floats, Ints, Mask, Sparse
from empathykit.stats.formula.variables import Variable, find_level, is_numeric, sorted_levels
from empathykit.stats.memory import require
from empathykit.stats.mixed.model import Model

Columns = str | Sequence[str] | None
At = Mapping[str, object] | None


def as_list(columns: Columns) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns or [])


@dataclass(frozen=True)
class Cells:
    """Combinations of some columns' levels, the last varying fastest, and their mean operator."""

    table: pd.DataFrame
    average: Sparse
    present: Mask


class Grid:
    """`slopes` adds the columns that only random slopes use."""

    def __init__(self, model: Model, at: At = None, slopes: bool = False) -> None:
        if any(variable.is_signed for variable in model.fixed.variables):
            raise EmpathyKitError(
                "A model with versus() has no marginal means. Its coefficients compare each level "
                "with the baseline, and predict() gives the chances for any pair."
            )
        self._model = model
        variables = [*model.fixed.variables, *model.offsets]
        variables += [v for v in (model.thresholds_by, model.scale_by) if v]
        if slopes:
            variables += [v for term in model.random for v in term.design.variables]
        self.levels: dict[str, list[Any]] = {}
        observed: dict[str, Ints] = {}
        for variable in sorted(variables, key=lambda v: not v.levels):
            for column in variable.columns:
                if column not in self.levels:
                    self.levels[column], codes = _levels(model.frame, column, variable)
                    observed |= {} if codes is None else {column: codes}
        for column, wanted in (at or {}).items():
            self.check(column)
            values: list[Any] = [wanted]
            if isinstance(wanted, Iterable) and not isinstance(wanted, str):
                values = list(wanted)
            known = self.levels[column]
            if column in observed and not is_numeric(model.frame[column]):
                picks = [find_level(value, known, column) for value in values]
                self.levels[column] = [known[i] for i in picks]
                observed[column] = pd.Index(picks).get_indexer(pd.Index(observed[column]))
            else:
                self.levels[column] = values
                observed.pop(column, None)

        shape = [len(levels) for levels in self.levels.values()]
        require(
            prod(shape) * 40.0 * (len(shape) + len(model.fixed.terms) + model.cuts),
            f"its factors have {prod(shape):,} combinations to average over",
            "Hold some at one level with at=, or make the largest a random term.",
        )
        combinations = np.indices(shape).reshape(len(shape), prod(shape))
        codes_of = dict(zip(self.levels, combinations, strict=True))
        weights = _nesting_weights(codes_of, observed, self.levels, prod(shape))
        self._codes = {column: codes[weights > 0] for column, codes in codes_of.items()}
        self._weights = weights[weights > 0]
        if not len(self._weights):
            raise EmpathyKitError("The levels in at= never occur together. Choose others.")
        columns = {c: pd.Index(self.levels[c]).take(codes) for c, codes in self._codes.items()}
        self.frame = pd.DataFrame(columns, index=range(len(self._weights)))

    def check(self, column: str) -> None:
        if column not in self.levels:
            raise EmpathyKitError(
                f"'{column}' is not among the model's fixed predictors. "
                f"{suggest(str(column), self.levels)}"
            )

    def cells(self, columns: list[str]) -> Cells:
        cell = np.zeros(len(self.frame), dtype=np.intp)
        for column in columns:
            self.check(column)
            cell = cell * len(self.levels[column]) + self._codes[column]
        if len(set(columns)) < len(columns):
            raise EmpathyKitError("A column cannot be both the factor and in by=.")
        shape = [len(self.levels[column]) for column in columns]
        places = zip(columns, np.indices(shape).reshape(len(shape), prod(shape)), strict=True)
        labels = {column: pd.Index(self.levels[column]).take(at) for column, at in places}
        table = pd.DataFrame(labels, index=range(prod(shape)))
        totals = np.bincount(cell, self._weights, len(table))
        entries = self._weights / totals[cell], (cell, np.arange(len(cell)))
        return Cells(table, csr_array(entries, shape=(len(table), len(cell))), totals > 0)

    def means(self, cells: Cells, fixed: Mapping[str, Floats] | None = None) -> Floats:
        """Each cell's mean on the link scale, as a function of the linear parameters.

        An ordinal model's latent mean is measured from the mean of its thresholds.
        """
        model = self._model
        rows = (cells.average @ model.matrix(self.frame, fixed)).toarray()
        if not model.cuts:
            return np.asarray(rows)
        sets = np.eye(model.threshold_count // model.cuts)[model.threshold_sets(self.frame)]
        shares = np.asarray(cells.average @ sets) / model.cuts
        return np.hstack([-np.repeat(shares, model.cuts, axis=1), rows])

    def offsets(self, cells: Cells) -> Floats:
        return np.asarray(cells.average @ self._model.offset(self.frame))


def _levels(frame: pd.DataFrame, column: str, variable: Variable) -> tuple[list[Any], Ints | None]:
    """A column's values in the grid and, if it is discrete, each row's position among them."""
    if variable.levels and (variable.name == column or variable.expression.relabels):
        return list(variable.levels), variable.codes(frame)
    codes, levels = sorted_levels(frame[column])
    if len(levels) > 2 and is_numeric(frame[column]):
        return [float(frame[column].mean())], None
    return levels, codes


def _nesting_weights(
    grid: dict[str, Ints], observed: dict[str, Ints], levels: dict[str, list[Any]], size: int
) -> Floats:
    """Zero for impossible rows. A nested factor's levels share their parent's weight."""
    parents: dict[str, dict[str, Ints]] = {column: {} for column in observed}
    for child, parent in permutations(observed, 2):
        rows = observed[child] >= 0
        below, above = observed[child][rows], observed[parent][rows]
        owner = np.zeros(len(levels[child]), dtype=np.intp)
        owner[below] = above
        if np.array_equal(owner[below], above):
            parents[child][parent] = owner
    weights = np.ones(size)
    for child, owners in parents.items():
        for parent, owner in owners.items():
            weights *= owner[grid[child]] == grid[parent]
        if owners:
            families = np.column_stack(list(owners.values()))
            _, family, counts = np.unique(families, axis=0, return_inverse=True, return_counts=True)
            weights /= counts[family.ravel()][grid[child]]
    return weights
