"""Category probabilities over the reference grid, with intervals by the delta method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from empathykit.errors import EmpathyKitError
from empathykit.stats import multiplicity
from empathykit.stats.arrays import Floats, Ints, Mask, scale_rows
from empathykit.stats.formula.variables import find_level
from empathykit.stats.mixed import prediction
from empathykit.stats.mixed.estimates import ALIASED, Estimates, Functions
from empathykit.stats.mixed.grid import Cells, Grid
from empathykit.stats.mixed.marginal import Comparisons, beside
from empathykit.stats.mixed.model import Model
from empathykit.stats.solver.links import LINKS

_AT_LIMIT = "No interval: separation puts a probability behind it at exactly 0 or 1."


@dataclass(frozen=True)
class _Shares:
    """By cell and category: the probability, its gradient in all parameters, and separation."""

    values: Floats
    gradients: Floats
    separated: Mask


def probabilities(
    model: Model, estimates: Estimates, grid: Grid, columns: list[str], random: str, level: float
) -> pd.DataFrame:
    multiplicity.check(confidence=level)
    cells = grid.cells(columns)
    shares = _shares(model, estimates, grid, cells, random)
    p = shares.values.ravel()
    gradients = shares.gradients.reshape(len(p), -1)
    errors = np.sqrt(np.abs(np.sum(gradients @ estimates.covariance * gradients, axis=1)))
    errors[shares.separated.ravel() | np.isnan(p)] = np.nan
    # On the logit scale, so that the interval stays between 0 and 1.
    inside = p.clip(1e-300, 1 - 1e-16)
    half = special.ndtri((1 + level) / 2) * errors / (inside * (1 - inside))
    count = len(model.outcome.categories)
    results = pd.DataFrame(
        {
            "category": model.outcome.categories * len(cells.table),
            "estimate": p,
            "std_error": errors,
            "conf_low": special.expit(special.logit(inside) - half),
            "conf_high": special.expit(special.logit(inside) + half),
            "random": random,
            "note": _notes(p, shares.separated.ravel()),
        }
    )
    table = beside(cells.table.iloc[np.repeat(np.arange(len(cells.table)), count)], results)
    return table[np.repeat(cells.present, count)].reset_index(drop=True)


def contrasts(
    model: Model,
    estimates: Estimates,
    grid: Grid,
    wanted: Comparisons,
    category: object,
    random: str,
) -> pd.DataFrame:
    cells, first, second = wanted.pairs(grid)
    shares = _shares(model, estimates, grid, cells, random)
    labels = model.outcome.categories
    k = -1 if category is None else find_level(category, labels, model.outcome.name)

    def differences(one: Ints, other: Ints) -> Functions:
        estimate = shares.values[one, k] - shares.values[other, k]
        separated = shares.separated[one, k] | shares.separated[other, k]
        gradients = shares.gradients[one, k] - shares.gradients[other, k]
        gradients[separated | np.isnan(estimate)] = np.nan
        covariance = gradients @ estimates.covariance @ gradients.T
        return Functions(
            estimate, covariance, np.full(len(one), np.inf), _notes(estimate, separated)
        )

    table = wanted.table(cells, first, second, differences, with_df=False)
    extra = pd.DataFrame({"category": [labels[k]] * len(table), "random": random})
    return beside(table.drop(columns="note"), extra).assign(note=table["note"])


def _notes(values: Floats, separated: Mask) -> list[str]:
    pairs = zip(np.isnan(values), separated, strict=True)
    return [ALIASED if unknown else _AT_LIMIT if limit else "" for unknown, limit in pairs]


def _shares(model: Model, estimates: Estimates, grid: Grid, cells: Cells, random: str) -> _Shares:
    if model.options.family == "gaussian":
        raise EmpathyKitError("A gaussian model has no categories. Use marginal_means.")
    prediction.check_random(random, ("average", "zero"))
    link, frame, average = LINKS[model.options.link], grid.frame, cells.average
    rows = prediction.fixed_part(model, estimates, frame)
    sd, sd_gradient = np.zeros(len(frame)), np.zeros((len(frame), len(estimates.theta)))
    if random == "average":
        sd, sd_gradient = _spread(model, estimates.theta, frame)

    below, by_bound, by_scale, by_sd = np.zeros((4, *rows.values.shape))
    scale = rows.scale[:, None]
    for z, weight in prediction.nodes(float(np.max(sd / rows.scale))):
        x = (rows.values - z * sd[:, None]) / scale
        cdf = link.cdf(x)
        density = weight * link.density(x, cdf)
        below += weight * cdf
        by_bound += density / scale
        by_scale -= density * x
        by_sd -= density * z / scale
    gradients = [
        np.hstack(
            [
                (average @ scale_rows(by_bound[:, j], design)).toarray(),
                (average @ scale_rows(by_scale[:, j], model.scales(frame))).toarray(),
                average @ (by_sd[:, j, None] * sd_gradient),
            ]
        )
        for j, design in enumerate(rows.designs)
    ]
    values = prediction.categories(average @ below)
    values[~cells.present] = np.nan
    separated = np.pad(average @ rows.separated.astype(float) > 0, ((0, 0), (1, 1)))
    changes = np.diff(np.stack(gradients, axis=1), prepend=0, append=0, axis=1)
    return _Shares(values, changes, separated[:, 1:] | separated[:, :-1])


def _spread(model: Model, theta: Floats, frame: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each row's random-effect SD, and its gradient in theta."""
    sd = prediction.spread(model, theta, frame)
    parts = [np.zeros((len(frame), 0))]
    for term, loading in zip(model.random, prediction.loadings(model, theta, frame), strict=True):
        row, column = np.tril_indices(loading.shape[1])
        parts.append(term.values(frame)[:, row] * loading[:, column])
    return sd, np.hstack(parts) / np.where(sd > 0, sd, 1)[:, None]
