"""Means and paired differences over scenarios, with intervals that allow for rare low scores.

Student's t is too narrow for a chatbot that is nearly always good: a sample without a lapse has
both too high a mean and too small a spread. So half a scenario is added at each end of the scale,
and the interval is read from the beta distribution that has the mean and variance of the Bayesian
bootstrap. Where every score is at one end or the other, that is Jeffreys' interval for a share.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from empathykit.audit.answers import HIGHEST, LOWEST
from empathykit.stats.arrays import Floats

FEWEST_SCENARIOS = 5
_SPAN = HIGHEST - LOWEST


@dataclass(frozen=True)
class Mean:
    """Over scenarios. The note says why there is no interval."""

    scenarios: int
    n: int
    estimate: float
    std_error: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Difference(Mean):
    p_value: float | None = None


def mean_over_scenarios(frame: pd.DataFrame, column: str) -> Mean:
    return _mean(_by_scenario(frame, frame[column]), len(frame), LOWEST, HIGHEST)


def difference(frame: pd.DataFrame, first: str, second: str) -> Difference:
    """Of two columns that are both filled in, paired by row. The p-value inverts the interval."""
    gaps = _by_scenario(frame, frame[first] - frame[second])
    mean, p = _mean(gaps, len(frame), -_SPAN, _SPAN), None
    if mean.conf_low is not None:
        a, b = _beta(gaps, -_SPAN, _SPAN)
        p = min(2 * float(special.betainc(max(a, b), min(a, b), 0.5)), 1)
    return Difference(**vars(mean), p_value=p)


def _by_scenario(frame: pd.DataFrame, values: "pd.Series[float]") -> Floats:
    """Each scenario counts once: its runs are not new evidence about the other scenarios."""
    scenario = np.unique(frame["scenario"].to_numpy(), return_inverse=True)[1]
    return np.bincount(scenario, values.to_numpy(float)) / np.bincount(scenario)


def _mean(values: Floats, rows: int, low: float, high: float) -> Mean:
    mean = Mean(len(values), rows, float(values.mean()))
    if len(values) < FEWEST_SCENARIOS:
        return replace(mean, note=f"An interval needs {FEWEST_SCENARIOS} scenarios or more.")
    ends = low + (high - low) * special.betaincinv(*_beta(values, low, high), [0.025, 0.975])
    return replace(
        mean,
        std_error=float(values.std(ddof=1) / np.sqrt(len(values))),
        conf_low=min(float(ends[0]), mean.estimate),
        conf_high=max(float(ends[1]), mean.estimate),
    )


def _beta(values: Floats, low: float, high: float) -> tuple[float, float]:
    """The two shapes of the mean's distribution, on a scale from 0 to 1."""
    shares, weight = (values - low) / (high - low), len(values) + 1
    mean = (shares.sum() + 0.5) / weight
    variance = (((shares**2).sum() + 0.5) / weight - mean**2) / (weight + 1)
    size = mean * (1 - mean) / variance - 1
    return mean * size, (1 - mean) * size
