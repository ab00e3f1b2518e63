"""Wald tests and intervals for a family of estimates, with corrections for multiplicity."""

import numpy as np
from scipy import special

from empathykit.errors import EmpathyKitError, suggest
from empathykit.stats.arrays import Floats

ADJUSTMENTS = ("holm", "bh", "dunnett", "tukey", "none")


def check(adjust: str = "none", confidence: float = 0.95) -> None:
    if adjust not in ADJUSTMENTS:
        raise EmpathyKitError(f"Unknown adjustment '{adjust}'. {suggest(str(adjust), ADJUSTMENTS)}")
    if not 0 < confidence < 1:
        raise EmpathyKitError(f"confidence is {confidence}. Give a share, such as 0.95.")


def two_sided(statistic: Floats, df: Floats) -> Floats:
    """P-values from the t distribution, which is the normal where df is infinite."""
    below = -np.abs(statistic)
    return 2 * np.where(np.isinf(df), special.ndtr(below), special.stdtr(df, below))


def critical(confidence: float, df: Floats) -> Floats:
    """The half-width of an unadjusted interval, in standard errors."""
    level = (1 + confidence) / 2
    return np.where(np.isinf(df), special.ndtri(level), special.stdtrit(df, level))


def adjusted(
    adjust: str, statistic: Floats, df: Floats, covariance: Floats, means: int, confidence: float
) -> tuple[Floats, Floats]:
    """Adjusted p-values and interval half-widths for one family of comparisons among `means`.

    Only Tukey's and Dunnett's methods have simultaneous intervals.
    """
    p, width = two_sided(statistic, df), critical(confidence, df)
    if len(p) < 2 or adjust == "none":
        return p, width
    if adjust == "tukey":
        return _tukey(statistic, df, means, confidence)
    if adjust == "dunnett":
        return _dunnett(statistic, df, covariance, confidence)
    return corrected(adjust, p), width


def corrected(adjust: str, raw: Floats) -> Floats:
    """One family's p-values, corrected by "holm", "bh" or "none"."""
    p = raw.copy()
    if adjust == "none":
        return p
    # Importing statsmodels for these few lines would take longer than fitting a model.
    order, ranks = np.argsort(p), np.arange(len(p), 0, -1)
    if adjust == "bh":
        p[order[::-1]] = np.minimum.accumulate(p[order[::-1]] * len(p) / ranks)
    else:
        p[order] = np.maximum.accumulate(p[order] * ranks)
    return np.minimum(p, 1)


def _bounded(p: Floats, raw: Floats) -> Floats:
    """Numerical integrals lose far tails, where Bonferroni's bound is nearly exact."""
    bound = np.minimum(raw * len(raw), 1)
    return np.where(bound < 1e-5, bound, np.clip(p, raw, bound))


def _tukey(statistic: Floats, df: Floats, means: int, confidence: float) -> tuple[Floats, Floats]:
    from scipy.stats import studentized_range

    p = studentized_range.sf(np.abs(statistic) * np.sqrt(2), means, df)
    # Each quantile is a slow search, but it is nearly linear in 1 / df: interpolate a few.
    knots = np.unique(np.quantile(1 / df, np.linspace(0, 1, 9), method="nearest"))
    freedoms = [1 / knot if knot else np.inf for knot in knots]
    quantiles = np.asarray(studentized_range.ppf(confidence, means, freedoms))
    width = np.interp(1 / df, knots, quantiles) / np.sqrt(2)
    return _bounded(np.asarray(p), two_sided(statistic, df)), width


def _dunnett(
    statistic: Floats, df: Floats, covariance: Floats, confidence: float
) -> tuple[Floats, Floats]:
    """The distribution of the largest |t|, with the estimates' own correlations.

    A multivariate t vector is a radius times a uniform direction. Given the direction, the chance
    that its largest element exceeds t is an F tail, which is averaged over fixed Sobol directions.
    """
    from scipy.optimize import brentq
    from scipy.stats import qmc

    errors = np.sqrt(np.diag(covariance))
    values, vectors = np.linalg.eigh(covariance / np.outer(errors, errors))
    root = (vectors * np.sqrt(np.abs(values)))[:, values > 1e-10]
    rank = root.shape[1]
    normal = special.ndtri(qmc.Sobol(rank, seed=0).random_base2(15).clip(1e-12, 1 - 1e-12))
    largest = np.max((normal @ root.T) ** 2, axis=1) / np.sum(normal**2, axis=1)
    # Averaging sorted neighbours saves most evaluations of the tail and costs little accuracy.
    largest = np.sort(largest).reshape(1024, -1).mean(axis=1)
    freedom = float(df.min())

    def tail(t: float) -> float:
        if np.isinf(freedom):
            return float(special.chdtrc(rank, t * t / largest).mean())
        return float(special.fdtrc(rank, freedom, t * t / largest / rank).mean())

    p = np.array([tail(t) for t in statistic])
    width = brentq(lambda t: tail(t) - (1 - confidence), 0, 1e6)
    return _bounded(p, two_sided(statistic, df)), np.full(len(p), width)
