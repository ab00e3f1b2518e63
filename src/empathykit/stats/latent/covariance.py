"""The covariance of the normal variables behind pairs of labels: a polychoric covariance.

It is the value at which the products of the pairs' residuals add up to their expectation. By
Mehler's formula that expectation is a power series whose terms factor into one part for each row,
so sums over groups stand in for a list of pairs, and the cost is linear in the rows.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from scipy import special

from empathykit.stats.arrays import Floats, Ints, Sparse, indicators
from empathykit.stats.latent.estimate import Estimate
from empathykit.stats.latent.margin import Margin, NotEstimable, density

# Signs, and codes for every row of the shared table. Two rows count as a pair as often as the
# signs add up to, over the groupings in which they have the same code and it is not negative.
Pairs = Sequence[tuple[int, Ints]]

# The length of the series, and the largest correlation for which it is long enough.
_SERIES = ((8, 0.6), (80, 0.99))


class Residuals:
    """Each rating's normal score less its expectation, and the terms of its Hermite series."""

    def __init__(self, margin: Margin, weights: Floats) -> None:
        self.margin = margin
        shares = np.bincount(margin.y) / len(margin.y)
        edges = np.pad(density(special.ndtri(shares.cumsum()[:-1])), 1)
        scores = -np.diff(edges) / shares
        expected = scores[-1] - margin.below @ np.diff(scores)
        self._residuals = weights * (scores[margin.y] - expected[margin.groups])
        self._weights = weights[:, None]
        self._members = indicators(margin.groups, len(margin.z)).T
        self._z = margin.z.T.copy()
        self._jumps = np.diff(scores)[:, None] * density(self._z)
        self._series: dict[int, Floats] = {}

    def features(self, terms: int) -> Floats:
        """By row: the residual, and then its coefficient in each term."""
        features: Floats = self._coefficients(terms)[self.margin.groups]
        features *= self._weights
        features[:, 0] = self._residuals
        return features

    def influence(self, partners: Floats, value: float, rater_share: float) -> Floats:
        """On the sum over pairs, given the sum of the features of each row's partners."""
        margin, powers = self.margin, np.arange(partners.shape[1])
        coefficients = self._coefficients(len(powers) - 1) * value**powers
        by_group = np.asarray(self._members @ (self._weights * partners))
        series = zip((by_group * value**powers).T, self._hermite(), strict=False)
        by_z = sum(row * scaled for row, scaled in series)
        influence = margin.influence(np.transpose(by_z), (coefficients * by_group) @ powers)
        expected = np.einsum("ij,ij->i", coefficients[margin.groups], partners)
        unexpected = self._residuals * partners[:, 0] - self._weights[:, 0] * expected
        influence[:, margin.rows] += np.outer([0.5, rater_share], unexpected)
        return influence

    def _coefficients(self, terms: int) -> Floats:
        """By group of rows: 0 in the place of the residual, and then one for each term."""
        if terms not in self._series:
            series = zip(range(1, terms + 1), self._hermite(), strict=False)
            columns = [scaled.sum(axis=0) / self.margin.sd / k**0.5 for k, scaled in series]
            self._series[terms] = np.column_stack([np.zeros(len(self.margin.sd)), *columns])
        return self._series[terms]

    def _hermite(self) -> Iterator[Floats]:
        """The jumps times each orthonormal Hermite polynomial of z, over that power of the SD."""
        last, current, sd, k = np.zeros_like(self._z), self._jumps, self.margin.sd, 0
        while True:
            yield current
            following = (self._z * current - last * (k**0.5 / sd)) / (sd * (k + 1) ** 0.5)
            last, current, k = current, following, k + 1


def covariance(first: Residuals, second: Residuals, pairs: Pairs) -> Estimate:
    largest = _largest(first, second, pairs)
    for terms, correlation in _SERIES:
        partners = _partners(first, second, pairs, second.features(terms))
        observed, *series = np.einsum("ij,ij->j", first.features(terms), partners)
        if series[0] < 1e-9:
            raise NotEstimable
        excess = np.polynomial.Polynomial([-observed, *series])
        limit = correlation * largest
        if excess(-limit) < 0 < excess(limit):
            value = scipy.optimize.brentq(excess, -limit, limit)
            break
    else:
        value = float(np.sign(observed) * limit)
    if second is first:
        # Two pairs mostly depend on each other by sharing both raters, and then meet in the
        # clusters of both. With this share in each, they count once.
        influence = 2 * first.influence(partners, value, 0.5**0.5)
    else:
        influence = first.influence(partners, value, 1)
        partners = _partners(second, first, pairs, first.features(terms))
        influence += second.influence(partners, value, 1)
    return Estimate(value, influence / excess.deriv()(value))


def _largest(first: Residuals, second: Residuals, pairs: Pairs) -> float:
    """The largest covariance that every pair can have: the least product of its two SDs."""
    if not (first.margin.has_spreads or second.margin.has_spreads):
        return 1
    sds, others = (side.margin.sd[side.margin.groups] for side in (first, second))
    levels = np.unique(others)
    is_paired = _partners(first, second, pairs, (others[:, None] == levels) * 1.0) > 0.5
    return float(np.outer(sds, levels)[is_paired].min(initial=sds.max() * levels.max()))


def _partners(first: Residuals, second: Residuals, pairs: Pairs, values: Floats) -> Floats:
    """For each row of the first, the sum of `values` over its partners among the second's rows."""

    def members(residuals: Residuals, codes: Ints) -> Sparse:
        return indicators(codes[residuals.margin.rows], max(int(codes.max()) + 1, 1))

    sums = np.zeros((len(first.margin.rows), values.shape[1]))
    for sign, codes in pairs:
        by_group = np.asarray(members(second, codes).T @ values)
        sums += members(first, codes) @ (sign * by_group)
    return sums
