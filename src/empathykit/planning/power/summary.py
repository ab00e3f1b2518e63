"""What a trial's runs add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
from scipy import special

from empathykit.planning.power.trial import Outcome
from empathykit.render.words import ALPHA
from empathykit.stats.arrays import Floats

_ESTIMATE, _STD_ERROR, _P_VALUE, _P_ADJUSTED = range(4)  # the columns of an outcome's tests
_Z = 1.959963984540054


@dataclass(frozen=True)
class Share:
    """With its 95% Monte Carlo interval."""

    estimate: float
    conf_low: float
    conf_high: float


def share(hits: Floats) -> Share:
    """Wilson's interval. A run that holds a share of several tests counts for more than one."""
    mean, runs = float(hits.mean()), float(len(hits))
    if not np.isin(hits, (0, 1)).all() and hits.var() > 1e-12:
        runs *= max(
            mean * (1 - mean) / hits.var(ddof=1) * (_Z / special.stdtrit(runs - 1, 0.975)) ** 2, 1
        )
    pull = _Z**2 / runs
    middle, half = mean + pull / 2, sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    low, high = ((middle + sign * half) / (1 + pull) for sign in (-1, 1))
    return Share(mean, min(max(low, 0), mean), max(min(high, 1), mean))


@dataclass(frozen=True)
class Summary:
    """A run that failed counts as one that found nothing, since that study would have."""

    power: float
    conf_low: float
    conf_high: float
    effect: float
    runs: int
    failed: int
    failures: dict[str, int]  # by reason, commonest first
    uncorrected: Share
    corrected: Share
    wrong_sign: float
    std_error: float  # the median, in log odds; infinite if most runs failed
    critical: float  # about how many errors from zero an estimate must lie, to be significant
    chi_square: Share | None  # None unless sources are compared on labels
    chi_square_all_sources: Share | None


def summarise(outcomes: Sequence[Outcome], effect: float, unit: float, corrected: bool) -> Summary:
    """`unit` is what the test's estimate gains for each log odds."""
    runs = [np.array(outcome.get("tests", [[np.nan] * 4]), dtype=float) for outcome in outcomes]

    def significant(column: int) -> Share:
        return share(np.array([np.mean(tests[:, column] < ALPHA) for tests in runs]))

    used = _P_ADJUSTED if corrected else _P_VALUE
    power = significant(used)
    failures = Counter(outcome["failure"] for outcome in outcomes if "failure" in outcome)
    wrong = [(tests[:, used] < ALPHA) & (tests[:, _ESTIMATE] * effect < 0) for tests in runs]
    errors = [np.median(np.nan_to_num(tests[:, _STD_ERROR], nan=inf)) for tests in runs]
    of_pair = of_all = None
    if "chi_square" in outcomes[0]:
        p_values = np.array([outcome["chi_square"] for outcome in outcomes])
        of_pair, of_all = map(share, (p_values.T < ALPHA).astype(float))
    return Summary(
        power=power.estimate,
        conf_low=power.conf_low,
        conf_high=power.conf_high,
        effect=effect,
        runs=len(runs),
        failed=failures.total(),
        failures=dict(failures.most_common()),
        uncorrected=significant(_P_VALUE),
        corrected=significant(_P_ADJUSTED),
        wrong_sign=float(np.mean([hits.mean() for hits in wrong])),
        std_error=float(np.median(errors)) / unit,
        critical=_critical(np.concatenate(runs), used),
        chi_square=of_pair,
        chi_square_all_sources=of_all,
    )


def _critical(tests: Floats, column: int) -> float:
    """From the third of the tests that are nearest to 5%: their correction and their df."""
    estimate, error, plain, used = tests[:, [_ESTIMATE, _STD_ERROR, _P_VALUE, column]].T
    known = np.flatnonzero((plain > 0) & (used < 0.9))
    if not len(known):
        return _Z
    near = known[np.argsort(np.abs(np.log(used[known] / ALPHA)))[: len(known) // 3 + 1]]
    correction = np.median(used[near] / plain[near])
    t_over_z = np.median(np.abs(estimate[near] / error[near] / special.ndtri(plain[near] / 2)))
    return float(-special.ndtri(ALPHA / 2 / correction) * t_over_z)
