"""Marginal means, and comparisons between them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.stats import multiplicity
from empathykit.stats.arrays import Floats, Ints
from empathykit.stats.formula.variables import find_level
from empathykit.stats.memory import require
from empathykit.stats.mixed.estimates import ALIASED, Estimates, Functions
from empathykit.stats.mixed.grid import Cells, Grid


def wald_table(values: Functions, with_df: bool, confidence: float = 0.95) -> pd.DataFrame:
    """Estimates with their tests against zero and their intervals."""
    return pd.DataFrame(_wald_columns(values, with_df, confidence))


def _wald_columns(values: Functions, with_df: bool, confidence: float) -> dict[str, Floats]:
    multiplicity.check(confidence=confidence)
    with np.errstate(invalid="ignore", divide="ignore"):
        statistic = values.estimate / values.std_error
    half = multiplicity.critical(confidence, values.df) * values.std_error
    return (
        {"estimate": values.estimate, "std_error": values.std_error}
        | ({"df": values.df} if with_df else {})
        | {"statistic": statistic, "p_value": multiplicity.two_sided(statistic, values.df)}
        | {"conf_low": values.estimate - half, "conf_high": values.estimate + half}
    )


def beside(labels: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Join the user's columns to ours, which keep their names."""
    if clash := sorted(set(labels) & set(results), key=str):
        raise EmpathyKitError(
            f"The result has its own column '{clash[0]}'. Rename that column of the data and refit."
        )
    return pd.concat([labels.reset_index(drop=True), results.reset_index(drop=True)], axis=1)


def _require_room(count: float) -> None:
    cause = f"{count:,.0f} estimates need their covariance matrix"
    require(32.0 * count**2, cause, "Ask for fewer, with against= or at=.")


def means(estimates: Estimates, grid: Grid, columns: list[str], confidence: float) -> pd.DataFrame:
    cells = grid.cells(columns)
    _require_room(len(cells.table))
    values = estimates.functions(grid.means(cells))
    values.estimate[:] += grid.offsets(cells)
    table = wald_table(values, bool(estimates.satterthwaite), confidence)
    table = table.drop(columns=["statistic", "p_value"]).assign(note=values.notes)
    return beside(cells.table, table)[cells.present].reset_index(drop=True)


@dataclass(frozen=True)
class Comparisons:
    """Pairs of a factor's levels within each combination of `by`, and how to correct them."""

    factor: str
    by: list[str]
    against: object
    adjust: str
    across_by: bool
    confidence: float

    def __post_init__(self) -> None:
        multiplicity.check(self.adjust, self.confidence)
        if not isinstance(self.factor, str):
            raise EmpathyKitError(
                "Contrasts are among the levels of one factor. Put others in by=."
            )
        if self.adjust == "tukey" and (self.against is not None or self.across_by):
            raise EmpathyKitError(
                "Tukey's method is for all pairs of one set of means. "
                "Use adjust='dunnett' for any other family of comparisons."
            )

    def pairs(self, grid: Grid) -> tuple[Cells, Ints, Ints]:
        """The cells, and the two cells of each comparison."""
        cells = grid.cells([*self.by, self.factor])
        levels = grid.levels[self.factor]
        if len(levels) < 2:
            raise EmpathyKitError(
                f"{self.factor} is held at one value, so there is nothing to compare. "
                f"Give it several, as in at={{'{self.factor}': [0, 1]}}."
            )
        count = (len(levels) - 1) * (len(levels) / 2 if self.against is None else 1)
        _require_room(count * (len(cells.table) / len(levels) if self.across_by else 1))
        if self.against is None:
            pairs = [(later, earlier) for earlier, later in combinations(range(len(levels)), 2)]
        else:
            base = find_level(self.against, levels, self.factor)
            pairs = [(level, base) for level in range(len(levels)) if level != base]
        starts = np.arange(0, len(cells.table), len(levels))
        first, second = (starts[:, None, None] + np.array(pairs)).reshape(-1, 2).T
        return cells, first, second

    def table(
        self,
        cells: Cells,
        first: Ints,
        second: Ints,
        differences: Callable[[Ints, Ints], Functions],
        with_df: bool,
    ) -> pd.DataFrame:
        """Test and correct each family of comparisons."""
        size = cells.table[self.factor].nunique()
        family = np.zeros(len(first)) if self.across_by else first // size
        tables, notes = [], []
        for members in (family == number for number in np.unique(family)):
            one, other = first[members], second[members]
            values = differences(one, other)
            table = _wald_columns(values, with_df, self.confidence)
            statistic = table["statistic"]
            ok = np.isfinite(statistic)
            p, width = np.full((2, len(one)), np.nan)
            p[ok], width[ok] = multiplicity.adjusted(
                self.adjust,
                statistic[ok],
                values.df[ok],
                values.covariance[np.ix_(ok, ok)],
                len(np.union1d(one[ok], other[ok])),
                self.confidence,
            )
            half = width * values.std_error
            del table["conf_low"], table["conf_high"]
            interval = {"conf_low": values.estimate - half, "conf_high": values.estimate + half}
            tables.append(table | {"p_adjusted": p} | interval)
            notes += values.notes
        levels = cells.table[self.factor].to_numpy()
        results = pd.DataFrame(
            {"level": levels[first], "versus": levels[second]}
            | {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
            | {"note": notes}
        )
        return beside(cells.table[self.by].iloc[first], results) if self.by else results


def contrasts(estimates: Estimates, grid: Grid, wanted: Comparisons) -> pd.DataFrame:
    cells, first, second = wanted.pairs(grid)
    rows, offsets = grid.means(cells), grid.offsets(cells)

    def differences(one: Ints, other: Ints) -> Functions:
        functions = rows[one] - rows[other]
        functions[np.abs(functions) <= 1e-12 * np.abs(rows[one])] = 0
        present = cells.present[one] & cells.present[other]
        reasons = zip(present, estimates.reasons(functions), strict=True)
        values = estimates.functions(functions, [r if p else ALIASED for p, r in reasons])
        values.estimate[:] += offsets[one] - offsets[other]
        return values

    return wanted.table(cells, first, second, differences, bool(estimates.satterthwaite))
