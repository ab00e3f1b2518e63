"""The typical quadratic-weighted kappa of several pairs, so that like is compared with like.

A pairing holds, for each item, the means over its pairs of ratings (a, b) of 1, a, b, a² + b² and
(a - b)², and zeros where it has no pair. Kappa follows from their sums. Raters who each saw few
items make one pooled pairing, and those of a panel make one for each pair.
"""

from collections.abc import Sequence

import numpy as np

from empathykit.stats.agreement.coefficient import Coefficient, too_few
from empathykit.stats.agreement.resampling import Resampling, Statistic, estimated, ratio
from empathykit.stats.arrays import Floats, Mask

_MOMENTS = 5


def between(one: Floats, others: Floats) -> Floats:
    """One rater's ratings, paired with each in the same row of `others`."""
    size, mean, square = _means(others)
    moments = [np.ones(len(one)), one, mean, one**2 + square, one**2 + square - 2 * one * mean]
    return np.where(((size > 0) & ~np.isnan(one))[:, None], np.column_stack(moments), 0)


def among(ratings: Floats) -> Floats:
    """Every two ratings in a row, both ways round."""
    size, mean, square = _means(ratings)
    apart = 2 * (square - mean**2) * size / np.maximum(size - 1, 1)
    moments = [np.ones(len(size)), mean, mean, 2 * square, apart]
    return np.where((size > 1)[:, None], np.column_stack(moments), 0)


def median_kappa(
    pairings: Sequence[Floats], resampling: Resampling | None = None, less: Sequence[Floats] = ()
) -> Coefficient:
    """The pairings' median kappa. With `less`, minus that of others, on the same resamples."""
    if not pairings:
        return too_few(0)
    rows, split = np.hstack([*pairings, *less]), len(pairings) * _MOMENTS

    def prepare(distinct: Floats) -> Statistic:
        def statistic(counts: Floats) -> Floats:
            sums = counts @ distinct
            return _median(sums[:, :split]) - (_median(sums[:, split:]) if less else 0)

        return statistic

    kept: Mask = np.asarray(rows[:, ::_MOMENTS].any(axis=1))
    return estimated(rows, kept, prepare, resampling)


def _means(ratings: Floats) -> tuple[Floats, Floats, Floats]:
    size = (~np.isnan(ratings)).sum(axis=1)
    mean, square = (np.nansum(x, axis=1) / np.maximum(size, 1) for x in (ratings, ratings**2))
    return size, mean, square


def _median(sums: Floats) -> Floats:
    """Over the pairings whose kappa is defined."""
    n, a, b, squares, apart = sums.reshape(len(sums), -1, _MOMENTS).transpose(2, 0, 1)
    kappas = np.sort(1 - ratio(apart / n, squares / n - 2 * a * b / n**2), axis=1)  # NaN last
    defined, runs = np.isfinite(kappas).sum(axis=1), np.arange(len(kappas))
    return np.asarray((kappas[runs, (defined - 1) // 2] + kappas[runs, defined // 2]) / 2)
