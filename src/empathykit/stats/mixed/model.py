"""A model before it is fitted: its options, the usable rows and every design matrix."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError, listing
from empathykit.stats.arrays import Floats, Ints, Sparse, indicators
from empathykit.stats.formula.expressions import Expression, require_columns
from empathykit.stats.formula.groups import random_terms
from empathykit.stats.formula.matrices import Design
from empathykit.stats.formula.outcome import read_outcome
from empathykit.stats.formula.syntax import hide, parse
from empathykit.stats.formula.variables import Variable, label
from empathykit.stats.memory import require
from empathykit.stats.mixed.options import Options
from empathykit.stats.solver.penalty import Structure

_MOST_NUMERIC_LEVELS = 30


class Model:
    """The linear parameters are the thresholds, level by level, then the fixed coefficients."""

    def __init__(self, options: Options, data: pd.DataFrame) -> None:
        self.options = options
        formula = parse(options.formula)
        slopes = [key for bar in formula.bars for term in bar.terms for key in term]
        predictors = [*(key for term in formula.fixed for key in term), *slopes, *formula.offsets]
        groups = [key for bar in formula.bars for key in bar.group]
        extras = [hide(f"`{c}`") for c in (options.thresholds_by, options.scale_by) if c]
        expressions = {k: Expression(k) for k in (formula.outcome, *predictors, *groups, *extras)}
        columns = list(dict.fromkeys(c for e in expressions.values() for c in e.columns))
        self.frame, self.notes = _complete_rows(data, columns)
        self.n = len(self.frame)
        frame, reference = self.frame, options.reference

        response = expressions[formula.outcome]
        if formula.outcome in predictors:
            raise EmpathyKitError(f"{response.name} is on both sides of the formula. Remove one.")
        self.outcome = read_outcome(response.name, response(frame), options.family, options.order)
        variables = {
            k: Variable(expressions[k], frame, reference) for k in dict.fromkeys(predictors)
        }
        factors = {
            key: Variable(expressions[key], frame, reference, factor=True)
            for key in dict.fromkeys([*groups, *extras])
        }
        _check_reference(reference, [*variables.values(), *factors.values()], data)
        self.thresholds_by = factors.get(hide(f"`{options.thresholds_by}`"))
        self.scale_by = factors.get(hide(f"`{options.scale_by}`"))
        self.offsets = [variables[key] for key in formula.offsets]
        if any(offset.levels or offset.width > 1 for offset in self.offsets):
            raise EmpathyKitError("An offset must be one column of numbers.")

        ordinal = options.family == "ordinal"
        self.is_signed = any(v.is_signed for v in [*variables.values(), *factors.values()])
        # Between two sides, having no intercept means favouring neither.
        self.is_symmetric = ordinal and () not in formula.fixed and self.is_signed
        if self.is_symmetric and self.thresholds_by:
            raise EmpathyKitError("With versus() and thresholds_by, keep the intercept.")
        if ordinal and () not in formula.fixed and not self.is_symmetric:
            self.notes.append("The thresholds are an ordinal model's intercept, so it was kept.")
        fixed = [(), *(term for term in formula.fixed if term)] if ordinal else formula.fixed
        self.fixed = Design(fixed, variables, self.n)
        self.cuts = len(self.outcome.categories) - 1 if ordinal else 0
        self.threshold_count = self.cuts * (self.thresholds_by.width if self.thresholds_by else 1)
        require(
            8.0 * self.threshold_count * (12 * self.threshold_count + 3 * self.n),
            f"it has {self.threshold_count:,} thresholds",
            "Use fewer categories, or a thresholds_by with fewer levels.",
        )
        self.names = self._threshold_names() + self.fixed.names[ordinal:]
        self.design = self.matrix(frame)
        self.random, notes = random_terms(formula.bars, variables, factors, frame)
        self.notes += self.outcome.notes + notes + _numbers_as_text(self.fixed)
        self.notes += _misspelt_levels([*variables.values(), *factors.values()])
        self.structure = Structure([term.block(frame) for term in self.random], self.n)

    @property
    def method(self) -> str:
        """How the random effects are integrated out: "laplace", "ep" or "exact"."""
        needs_approximation = self.random and self.options.family != "gaussian"
        return self.options.method if needs_approximation else "exact"

    def with_outcome(self, y: Floats) -> "Model":
        """The same model for another outcome. It shares all the designs."""
        other = copy(self)
        other.outcome = replace(self.outcome, y=y)
        return other

    def without_reml(self) -> "Model":
        other = copy(self)
        other.options = replace(self.options, reml=False)
        return other

    def rows(self, frame: pd.DataFrame | None) -> pd.DataFrame:
        """The fitted rows, or else new ones once they are checked."""
        if frame is None:
            return self.frame
        if not isinstance(frame, pd.DataFrame) or frame.empty:
            raise EmpathyKitError("New data must be a pandas DataFrame with at least one row.")
        return frame.infer_objects()

    def matrix(self, frame: pd.DataFrame, fixed: Mapping[str, Floats] | None = None) -> Sparse:
        """The fixed design, less the intercept if thresholds take its place."""
        matrix = self.fixed.matrix(frame, fixed)
        return matrix[:, 1:] if self.cuts else matrix

    def offset(self, frame: pd.DataFrame) -> Floats:
        return sum((v.numbers(frame)[:, 0] for v in self.offsets), np.zeros(len(frame)))

    def threshold_sets(self, frame: pd.DataFrame) -> Ints:
        """Which set of thresholds each row uses."""
        by = self.thresholds_by
        return by.codes(frame) if by else np.zeros(len(frame), dtype=np.intp)

    def scales(self, frame: pd.DataFrame) -> Sparse:
        """The design of the log scale, which is zero at the baseline level."""
        if self.scale_by is None:
            return indicators(np.full(len(frame), -1), 0)
        return indicators(self.scale_by.codes(frame) - 1, self.scale_by.width - 1)

    def _threshold_names(self) -> list[str]:
        labels = [label(category) for category in self.outcome.categories]
        names = [f"{labels[j]}|{labels[j + 1]}" for j in range(self.cuts)]
        if by := self.thresholds_by:
            return [f"{name}:{by.name}{level}" for level in by.suffixes() for name in names]
        return names


def _complete_rows(data: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    if not isinstance(data, pd.DataFrame):
        raise EmpathyKitError(
            f"The data must be a pandas DataFrame, not {type(data).__name__}. "
            "Read a file with pandas.read_csv first."
        )
    require_columns(data, columns)
    if data.empty:
        raise EmpathyKitError("The data have no rows.")
    frame = data[columns]
    missing = frame.isna()
    incomplete = missing.any(axis=1)
    if not incomplete.any():
        return frame.infer_objects().copy(), []
    counts = listing(f"{column} ({count:,})" for column, count in missing.sum().items() if count)
    if incomplete.all():
        raise EmpathyKitError(
            f"No row is complete: values are missing in {counts}. "
            "Fill them in, or take the empty column out of the formula."
        )
    note = f"Dropped {incomplete.sum():,} of {len(frame):,} rows with missing values in {counts}."
    return frame.dropna().infer_objects().copy(), [note]


def _check_reference(
    reference: Mapping[str, object], variables: list[Variable], data: pd.DataFrame
) -> None:
    """A baseline may name a column that this formula does not use, so that one serves many."""
    factors = {key for v in variables if v.levels for key in (v.name, *v.columns)}
    for key in reference.keys() - factors:
        if any(key in variable.columns for variable in variables):
            raise EmpathyKitError(
                f"{key} holds numbers, so it has no baseline level. "
                f"Write factor({key}) in the formula to treat them as labels."
            )
        require_columns(data, [key])


def _numbers_as_text(design: Design) -> list[str]:
    """Point out text that was probably meant as numbers."""
    notes = []
    for variable in design.variables:
        texts = [level for level in variable.levels if isinstance(level, str)]
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").notna().sum()
        if numbers > max(5, len(texts) / 2) and variable.expression.function is None:
            if numbers > _MOST_NUMERIC_LEVELS:
                raise EmpathyKitError(
                    f"{variable.name} holds {numbers:,} different numbers stored as text. Convert "
                    f"it to numbers, or write factor({variable.name}) if they are labels."
                )
            notes.append(
                f"{variable.name} holds numbers stored as text, so it was fitted as a factor with "
                f"{len(texts):,} levels. Convert it to numbers if it is a covariate."
            )
    return notes


def _misspelt_levels(variables: list[Variable]) -> list[str]:
    notes = {}
    for variable in variables:
        spellings: dict[str, list[str]] = {}
        for level in variable.levels:
            if isinstance(level, str):
                folded = normalize("NFKC", level).casefold().strip().rstrip(".")
                spellings.setdefault(folded, []).append(level)
        if alike := next((group for group in spellings.values() if len(group) > 1), None):
            notes[variable.name] = (
                f"{variable.name} has levels that look alike ({listing(map(repr, alike))}). They "
                "were fitted as different levels: if they are one, spell them the same."
            )
    return list(notes.values())
