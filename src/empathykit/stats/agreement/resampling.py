"""The bootstrap over items.

Items that were rated alike are interchangeable, so a coefficient is a function of how often each
pattern of ratings occurs. A resample is then a row of counts, and hundreds are computed at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from empathykit.errors import EmpathyKitError
from empathykit.stats.agreement.coding import Values
from empathykit.stats.agreement.coefficient import NO_VARIATION, Coefficient, too_few
from empathykit.stats.arrays import Floats, Ints, Mask

FEWEST_RESAMPLED = 10
_NO_SPREAD = "no interval: too little variation"
_MOST_UNDEFINED = 0.1
_CELLS_AT_ONCE = 1_000_000

Statistic = Callable[[Floats], Floats]  # resamples by patterns -> a value for each resample


@dataclass(frozen=True)
class Resampling:
    """Items with the same entry in `clusters`, such as a dialogue's replies, are drawn together."""

    runs: int = 2000
    seed: int = 0
    clusters: Values | None = None

    def units(self, kept: Mask) -> Ints:
        """What is drawn, numbered from 0, for each item that is kept."""
        if self.clusters is None:
            return np.arange(kept.sum())
        if len(self.clusters) != len(kept):
            raise EmpathyKitError(
                f"There are {len(kept):,} items but {len(self.clusters):,} entries in `clusters`. "
                "Give one for each item."
            )
        return pd.factorize(np.asarray(self.clusters)[kept], sort=True, use_na_sentinel=False)[0]

    def counts(self, patterns: Ints, units: Ints) -> Iterator[Floats]:
        """How often each pattern occurs in each resample, some resamples at a time."""
        random = np.random.default_rng(self.seed)
        n, width = int(units.max()) + 1, int(patterns.max()) + 1
        alone = n == len(units)
        members = csr_array((np.ones(len(units)), (units, patterns)))
        step = max(1, _CELLS_AT_ONCE // (width if alone else max(n, width)))
        for start in range(0, self.runs, step):
            runs = min(step, self.runs - start)
            if alone:
                yield random.multinomial(n, np.bincount(patterns) / n, runs).astype(float)
            else:
                drawn = random.integers(n, size=(runs, n)) + n * np.arange(runs)[:, None]
                times = np.bincount(drawn.ravel(), minlength=runs * n).reshape(runs, n)
                yield times.astype(float) @ members


def estimated(
    rows: Floats,
    kept: Mask,
    prepare: Callable[[Floats], Statistic],
    resampling: Resampling | None,
    reason: str = NO_VARIATION,
    fewest: int = 2,
) -> Coefficient:
    """`prepare` takes the distinct rows among those kept. `reason` is why a value may be NaN."""
    n = int(kept.sum())
    if n < fewest:
        return too_few(n)
    distinct, patterns = _distinct(rows[kept])
    statistic = prepare(distinct)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(np.bincount(patterns)[None].astype(float))[0])
        if not np.isfinite(value):
            return Coefficient(None, n, reason=reason)
        if resampling is None:
            return Coefficient(value, n)
        units = resampling.units(kept)
        if units.max() + 1 < FEWEST_RESAMPLED:
            drawn = "items" if n < FEWEST_RESAMPLED else "independent items"
            return Coefficient(value, n, reason=f"no interval: under {FEWEST_RESAMPLED} {drawn}")
        draws = np.concatenate([statistic(c) for c in resampling.counts(patterns, units)])
    return _with_interval(value, n, draws)


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    """As `np.unique(rows, axis=0, return_inverse=True)`, which is many times slower."""
    order = np.lexsort(rows.T[::-1])
    ranked = rows[order]
    is_new = np.concatenate([[True], (ranked[1:] != ranked[:-1]).any(axis=1)])
    return ranked[is_new], (np.cumsum(is_new) - 1)[np.argsort(order)]


def _with_interval(value: float, n: int, draws: Floats) -> Coefficient:
    defined = draws[np.isfinite(draws)]
    if len(defined) < (1 - _MOST_UNDEFINED) * len(draws):
        return Coefficient(value, n, reason=_NO_SPREAD)
    low, high = np.quantile(defined, [0.025, 0.975])
    return Coefficient(value, n, float(low), float(high))


def without_empty_interval(found: Coefficient) -> Coefficient:
    """Where every resample is alike, as when raters never differ, the bootstrap shows nothing."""
    if found.low is not None and found.high is not None and found.high - found.low < 1e-9:
        return replace(found, low=None, high=None, reason=_NO_SPREAD)
    return found


def bootstrap(
    statistic: Callable[[Ints], float | None], n: int, resampling: Resampling | None = None
) -> Coefficient:
    """A percentile interval for any statistic of n items.

    `statistic` takes the row numbers of a resample, and gives None or NaN where it is undefined.
    """
    rows = np.arange(n)

    def of_counts(counts: Floats) -> Floats:
        return np.array([statistic(np.repeat(rows, c.astype(int))) for c in counts], dtype=float)

    everything, how = np.ones(n, dtype=bool), resampling or Resampling()
    return estimated(rows[:, None].astype(float), everything, lambda _: of_counts, how, fewest=1)


def mean(values: Floats, resampling: Resampling | None = None) -> Coefficient:
    """The mean of the items' values, less the missing ones."""

    def prepare(rows: Floats) -> Statistic:
        return lambda counts: counts @ rows[:, 0] / counts.sum(axis=1)

    return estimated(values[:, None], ~np.isnan(values), prepare, resampling, fewest=1)


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where `below` is zero but for rounding."""
    return above / np.where(below > 1e-10, below, np.nan)
