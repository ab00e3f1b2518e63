"""How well the parts of a total hang together: Cronbach's alpha and McDonald's omega."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.results import Measure
from empathykit.io.results import PREFIXED, finite
from empathykit.stats.arrays import Floats

RUNS = 500
_FEWEST_TRIALS = 10
_FEWEST_CLUSTERS = 10
_LEAST_UNIQUENESS = 0.005  # as in R's factanal
_MOST_STEPS = 2000
_TOO_FEW = f"Reliability needs {_FEWEST_TRIALS} scores, and parts that all vary."
_NO_INTERVAL = f"An interval needs {_FEWEST_CLUSTERS} raters or {_FEWEST_CLUSTERS} prompts."


@dataclass(frozen=True)
class Part:
    dimension: str
    with_the_rest: float | None  # its correlation with the sum of the others
    loading: float | None  # standardised
    alpha_without: float | None


@dataclass(frozen=True)
class Reliability:
    """Over all of one evaluator's trials. The intervals resample `resampled`, raters or items."""

    judge: str | None
    n: int
    alpha: Measure = field(metadata=PREFIXED)
    omega: Measure = field(metadata=PREFIXED)
    alpha_within_raters: float | None = None  # which raters' leniency does not raise
    resampled: str | None = None
    parts: list[Part] = field(default_factory=list)


def reliability(answers: pd.DataFrame, trials: pd.DataFrame) -> Reliability:
    """`answers` has a column for each part, already reversed, and `trials` says whose they are."""
    judge = trials["rater"].iloc[0] if trials["rater_kind"].iloc[0] == "llm" else None
    if len(answers) < _FEWEST_TRIALS or (answers.nunique() < 2).any():
        nothing = Measure(None, note=_TOO_FEW)
        return Reliability(judge, len(answers), nothing, nothing)
    covariance = answers.cov().to_numpy()
    unit = "rater" if trials["rater"].nunique() >= _FEWEST_CLUSTERS else "item"
    drawn = _resampled(answers.to_numpy(), trials[unit])
    found = Measure(None, note="Omega needs three parts.")
    if has_factor := len(covariance) > 2:
        found = _with_interval(omega(covariance), omega(drawn))
    within = answers - answers.groupby(trials["rater"]).transform("mean")
    loadings = one_factor(covariance)[0] / np.sqrt(np.diag(covariance))
    parts = []
    for at, name in enumerate(answers):
        rest = answers.drop(columns=name)
        varies = rest.sum(axis=1).nunique() > 1
        parts.append(
            Part(
                str(name),
                finite(answers[name].corr(rest.sum(axis=1))) if varies else None,
                finite(loadings[at]) if has_factor else None,
                finite(float(alpha(rest.cov().to_numpy()))) if has_factor else None,
            )
        )
    return Reliability(
        judge,
        len(answers),
        _with_interval(alpha(covariance), alpha(drawn)),
        found,
        finite(float(alpha(within.cov().to_numpy()))) if trials["rater"].nunique() > 1 else None,
        f"{unit}s",
        parts,
    )


def alpha(covariances: Floats) -> Floats:
    """Of one covariance matrix, or of each in a stack."""
    count, variances = covariances.shape[-1], np.trace(covariances, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(count / (count - 1) * (1 - variances / covariances.sum(axis=(-2, -1))))


def omega(covariances: Floats) -> Floats:
    """The share of the sum's variance that one common factor explains, in the fitted model."""
    loadings, unique = one_factor(covariances)
    common = loadings.sum(axis=-1) ** 2
    return np.asarray(common / (common + unique.sum(axis=-1)))


def one_factor(covariances: Floats) -> tuple[Floats, Floats]:
    """Loadings and unique variances by maximum likelihood (EM: Rubin and Thayer, 1982)."""
    sds = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1))
    correlations = covariances / (sds[..., :, None] * sds[..., None, :])
    values, vectors = np.linalg.eigh(correlations)
    loadings = 0.9 * vectors[..., -1] * np.sqrt(values[..., -1:])
    unique = 1 - loadings**2
    for _ in range(_MOST_STEPS):
        ratio = loadings / unique
        doubt = 1 / (1 + (loadings * ratio).sum(axis=-1, keepdims=True))
        weights = ratio * doubt
        shared = np.einsum("...ij,...j->...i", correlations, weights)
        updated = shared / (doubt + (weights * shared).sum(axis=-1, keepdims=True))
        change, loadings = np.abs(updated - loadings).max(initial=0), updated
        unique = np.maximum(1 - loadings * shared, _LEAST_UNIQUENESS)
        if change < 1e-7:
            break
    sign = np.where(loadings.sum(axis=-1, keepdims=True) < 0, -1, 1)
    return sign * loadings * sds, unique * sds**2


def _resampled(answers: Floats, clusters: "pd.Series[str]") -> Floats:
    """Covariance matrices of bootstrap samples of whole clusters, in which every part varies."""
    codes, names = pd.factorize(clusters, sort=True)
    count = answers.shape[1]
    if len(names) < _FEWEST_CLUSTERS:
        return np.empty((0, count, count))
    draws = np.random.default_rng(0).multinomial(len(names), [1 / len(names)] * len(names), RUNS)
    drawn = np.array([np.cov(answers.T, fweights=times[codes]) for times in draws])
    return np.asarray(drawn[(np.diagonal(drawn, axis1=1, axis2=2) > 1e-12).all(axis=1)])


def _with_interval(value: Floats, drawn: Floats) -> Measure:
    if np.isfinite(drawn).sum() < RUNS / 2:
        return Measure(finite(float(value)), note=_NO_INTERVAL)
    low, high = np.quantile(drawn[np.isfinite(drawn)], [0.025, 0.975])
    return Measure(finite(float(value)), finite(low), finite(high))
