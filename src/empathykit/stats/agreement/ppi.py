"""Prediction-powered means (PPI++; Angelopoulos, Duchi and Zrnic), clustered two ways.

People rated a random subset of the items and a judge rated them all. The estimate is people's mean
plus a weight times (the judge's mean on the rest less its mean on that subset), so the judge's
bias cancels. Its error is a sum of one term for each rating. Those of one cluster, and those of one
rater, may be correlated (Cameron, Gelbach and Miller).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from empathykit.stats.arrays import Floats, Ints

FEWEST_UNRATED = 10
_JUDGE = -1


@dataclass(frozen=True)
class Interval:
    std_error: float
    df: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A mean, or a difference of means. The arrays have an entry for each rating."""

    value: float
    clusters: Ints
    raters: Ints
    shares: Floats  # of people's mean
    errors: Floats
    rater_errors: Floats  # the same, corrected for few raters and not for few clusters

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            np.r_[self.clusters, other.clusters],
            np.r_[self.raters, other.raters],
            np.r_[self.shares, other.shares],
            np.r_[self.errors, -other.errors],
            np.r_[self.rater_errors, -other.rater_errors],
        )

    def spread(self, over_raters: bool) -> tuple[float, float]:
        """The standard error and its degrees of freedom. Raters may be held fixed."""
        people = self.raters != _JUDGE
        raters, clusters = self.raters[people], self.clusters[people]
        variance, cluster_df = _squares(self.clusters, self.errors), max(len(set(clusters)) - 1, 1)
        if not over_raters or variance == 0:
            return variance**0.5, cluster_df
        by_rater = _squares(raters, self.rater_errors[people])
        by_both = _squares(raters * (clusters.max() + 1) + clusters, self.errors[people])
        variance = max(variance + by_rater - by_both, variance / 2)  # the sum can be negative
        shares = self.shares[people]
        rater_df = max(shares.sum() ** 2 / _squares(raters, shares) - 1, 1)
        # Satterthwaite's rule, for the raters' part and the rest.
        part = min(by_rater / variance, 1)
        df = 1 / (part**2 / rater_df + (1 - part) ** 2 / cluster_df)
        return variance**0.5, float(min(df, cluster_df))

    def interval(self, over_raters: bool) -> Interval:
        error, df = self.spread(over_raters)
        margin = float(stdtrit(df, 0.975)) * error
        return Interval(error, df, self.value - margin, self.value + margin)


class PoweredMean:
    """`judge` and `clusters` have an entry for each item, and the others one for each rating.

    Items are numbered by their place in `judge`. Means that will be subtracted must number their
    clusters and raters alike, from 0.
    """

    def __init__(
        self, judge: Floats, clusters: Ints, items: Ints, raters: Ints, ratings: Floats
    ) -> None:
        times = np.bincount(items, minlength=len(judge))
        self._judge, self._clusters, self._seen = judge, clusters, times > 0
        self._items, self._raters, self._ratings = items, raters, ratings
        self.rated, self.unrated = int(self._seen.sum()), int((times == 0).sum())
        self._shares = 1 / (self.rated * times[items])
        self.weight = 0.0
        if self.unrated >= FEWEST_UNRATED and np.ptp(judge[self._seen]) > 0:
            means = np.bincount(items, ratings / times[items], len(judge))[self._seen]
            slope = np.cov(means, judge[self._seen])[0, 1] / judge.var(ddof=1)
            self.weight = float(np.clip(slope / (1 + self.rated / self.unrated), 0, 1))

    def estimate(self, with_judge: bool = True) -> Estimate:
        weight, shares = self.weight if with_judge else 0.0, self._shares
        left = self._ratings - weight * self._judge[self._items]
        value, clusters = float(shares @ left), self._clusters[self._items]
        # Residuals understate errors: a mean, and perhaps a weight, were fitted to them.
        errors = shares * (left - value) / np.sqrt(1 - bool(weight) / (self.rated - 1))
        by_cluster, by_rater = (
            errors / np.sqrt(np.maximum(1 - np.bincount(units, shares)[units], 1e-9))
            for units in (clusters, self._raters)
        )
        if not weight:
            return Estimate(value, clusters, self._raters, shares, by_cluster, by_rater)
        rest, none = weight * self._judge[~self._seen], np.zeros(self.unrated)
        return Estimate(
            value + float(rest.mean()),
            np.r_[clusters, self._clusters[~self._seen]],
            np.r_[self._raters, np.full(self.unrated, _JUDGE)],
            np.r_[shares, none],
            np.r_[by_cluster, (rest - rest.mean()) / self.unrated],
            np.r_[by_rater, none],
        )

    def chance_of_subset(self) -> float:
        """The p-value that the judge rates people's subset like the rest, as it should."""
        if self.unrated < FEWEST_UNRATED or np.ptp(self._judge) == 0:
            return 1
        shares = np.where(self._seen, 1 / self.rated, -1 / self.unrated)
        errors = shares * (self._judge - self._judge.mean())
        variance = float(self._judge.var(ddof=1) * (shares**2).sum())
        if len(set(self._clusters)) < len(self._clusters):
            variance = max(variance, _squares(self._clusters, errors))
        return float(2 * stdtr(self.rated - 1, -abs(errors.sum()) / variance**0.5))


def _squares(units: Ints, terms: Floats) -> float:
    """The sum of the squares of each unit's total."""
    return float((np.bincount(np.unique(units, return_inverse=True)[1], terms) ** 2).sum())
