"""Weighted sums of a fit's marginal means, and its means on the scale of the outcome."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from empathykit.stats import multiplicity
from empathykit.stats.mixed import marginal, probabilities
from empathykit.stats.mixed.estimates import ALIASED
from empathykit.stats.mixed.grid import Grid
from empathykit.stats.mixed.result import Fit

# A cell is a level of one column, or a tuple with a level of each of several.
Weights = Mapping[Hashable, float]


def weighted_sums(fit: Fit, columns: Sequence[str], sums: Sequence[Weights]) -> pd.DataFrame:
    """A Wald test of each weighted sum of the marginal means of these columns' cells.

    The sums are on the link scale. One that cannot be estimated is NaN, with a `note`.
    """
    grid, estimates = Grid(fit._model), fit._estimates
    cells = grid.cells(list(columns))
    keys = cells.table.set_index(list(columns)).index
    matrix = np.zeros((len(sums), len(keys)))
    for row, weights in zip(matrix, sums, strict=True):
        for cell, weight in weights.items():
            row[keys.get_loc(cell)] = weight
    means = grid.means(cells)
    rows = matrix @ means
    rows[np.abs(rows) <= 1e-12 * (np.abs(matrix) @ np.abs(means))] = 0
    is_absent = [row[~cells.present].any() for row in matrix]
    reasons = zip(is_absent, estimates.reasons(rows), strict=True)
    values = estimates.functions(rows, [ALIASED if absent else why for absent, why in reasons])
    values.estimate[:] += matrix @ grid.offsets(cells)
    table = marginal.wald_table(values, with_df=fit.family == "gaussian")
    return table.assign(p_adjusted=table["p_value"], note=values.notes)


def outcome_means(
    fit: Fit, columns: Sequence[str], df: float = np.inf, widening: float = 1.0
) -> pd.DataFrame:
    """Each cell's expected outcome, over all raters and items, with its 95% interval.

    Categories count as the numbers that they are, and then the interval stays within the scale.
    `df` caps the degrees of freedom, and `widening` multiplies the standard errors.
    """
    if fit.family == "gaussian":
        table = fit.marginal_means(columns)
        error = table["std_error"] * widening
        half = multiplicity.critical(0.95, np.minimum(table["df"].to_numpy(), df)) * error
        bounds = {"conf_low": table["estimate"] - half, "conf_high": table["estimate"] + half}
        return table.assign(std_error=error, **bounds).drop(columns=["df", "note"])
    model, estimates = fit._model, fit._estimates
    grid = Grid(model, slopes=True)
    cells = grid.cells(list(columns))
    shares = probabilities._shares(model, estimates, grid, cells, "average")
    values = np.array(model.outcome.categories, float)
    mean, gradients = shares.values @ values, np.einsum("ckp,k->cp", shares.gradients, values)
    error = widening * np.sqrt(np.abs(np.sum(gradients @ estimates.covariance * gradients, axis=1)))
    error[shares.separated.any(axis=1) | np.isnan(mean)] = np.nan
    lowest, span = values.min(), np.ptp(values)
    place = ((mean - lowest) / span).clip(1e-12, 1 - 1e-12)
    half = multiplicity.critical(0.95, np.array(df)) * error / span / (place * (1 - place))
    low, high = (lowest + span * special.expit(special.logit(place) + h) for h in (-half, half))
    table = cells.table.assign(estimate=mean, std_error=error, conf_low=low, conf_high=high)
    return table[cells.present].reset_index(drop=True)
