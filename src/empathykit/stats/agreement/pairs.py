"""Agreement between two raters, over the items that both rated."""

from functools import partial

import numpy as np

from empathykit.stats.agreement.coding import (
    Categories,
    Values,
    Weights,
    distance,
    midranks,
    paired,
)
from empathykit.stats.agreement.coefficient import Coefficient
from empathykit.stats.agreement.resampling import Resampling, Statistic, estimated, mean, ratio
from empathykit.stats.arrays import Floats, Mask, indicators


def cohen_kappa(
    first: Values,
    second: Values,
    weights: Weights = "none",
    categories: Categories = None,
    resampling: Resampling | None = None,
) -> Coefficient:
    """Weights go by value, so an unused point keeps its width and a mean needs no rounding.

    Weighted labels need `categories`, lowest first.
    """
    both = paired(first, second, categories, ordered=weights != "none")
    return estimated(both, _complete(both), partial(_kappa, weights), resampling)


def spearman(
    first: Values,
    second: Values,
    categories: Categories = None,
    resampling: Resampling | None = None,
) -> Coefficient:
    both = paired(first, second, categories, ordered=True)
    reason = "undefined: no variation in one rater's ratings"
    return estimated(both, _complete(both), _spearman, resampling, reason)


def share_agreeing(
    first: Values,
    second: Values,
    within: float = 0,
    categories: Categories = None,
    resampling: Resampling | None = None,
) -> Coefficient:
    """The share of items on which the two are at most `within` apart."""
    both = paired(first, second, categories, ordered=within > 0)
    close = np.abs(both[:, 0] - both[:, 1]) <= within + 1e-9
    return mean(np.where(_complete(both), close, np.nan), resampling)


def _complete(both: Floats) -> Mask:
    return ~np.isnan(both[:, 0] + both[:, 1])


def _margin(ratings: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """One rater's distinct values, their shares, and the rank of each pattern's value."""
    values, codes = np.unique(ratings, return_inverse=True)
    margin = np.asarray(shares @ indicators(codes, len(values)))
    return values, margin, midranks(margin)[:, codes]


def _kappa(weights: Weights, rows: Floats) -> Statistic:
    first, second = (rows - rows[0, 0]).T

    def statistic(counts: Floats) -> Floats:
        shares = counts / counts.sum(axis=1, keepdims=True)
        if weights == "quadratic":  # by moments, since means can take very many values
            chance = shares @ (first**2 + second**2) - 2 * (shares @ first) * (shares @ second)
        else:
            (a, of_a, _), (b, of_b, _) = _margin(first, shares), _margin(second, shares)
            chance = (of_a @ distance(a[:, None] - b, weights) * of_b).sum(axis=1)
        return 1 - ratio(shares @ distance(first - second, weights), chance)

    return statistic


def _spearman(rows: Floats) -> Statistic:
    def statistic(counts: Floats) -> Floats:
        shares = counts / counts.sum(axis=1, keepdims=True)
        a, b = (_margin(rater, shares)[2] - 0.5 for rater in rows.T)
        spread = np.sqrt((shares * a * a).sum(axis=1) * (shares * b * b).sum(axis=1))
        return ratio((shares * a * b).sum(axis=1), spread)

    return statistic
