"""A fitted model, and everything that can be asked of it."""

from collections.abc import Callable
from functools import cached_property, partial
from math import log
from typing import Any

import numpy as np
import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.io.results import plain
from empathykit.parallel.workers import Workers
from empathykit.stats.mixed import (
    comparison,
    components,
    diagnostics,
    hypotheses,
    marginal,
    prediction,
    probabilities,
)
from empathykit.stats.mixed.bootstrap import Bootstrap, Values, bootstrap
from empathykit.stats.mixed.estimates import Estimates, Functions
from empathykit.stats.mixed.grid import At, Columns, Grid, as_list
from empathykit.stats.mixed.hypotheses import JointTest
from empathykit.stats.mixed.model import Model
from empathykit.stats.mixed.summary import summary


class Fit:
    """The result of `fit`. Check `converged` and read `notes` before using the estimates.

    Attributes:
        method: "laplace" or "ep", or "exact" for a linear model or one without random effects.
        n: The number of rows used.
        log_likelihood: The restricted log-likelihood, if `reml`.
        converged: Whether the gradient vanishes and the Hessian shows a maximum.
        singular: Whether a variance is zero or a correlation perfect.
        distance_to_optimum: The length of one more Newton step, in standard errors.
        hessian_condition: The condition number of the Hessian, scaled to be free of units.
        notes: Every diagnostic, in plain words.
    """

    def __init__(self, model: Model, estimates: Estimates) -> None:
        self._model, self._estimates = model, estimates
        self.formula: str = model.options.formula
        self.family: str = model.options.family
        self.link: str = model.options.link
        self.method: str = model.method
        self.reml: bool = model.options.reml
        self.n: int = model.n
        self.log_likelihood: float = estimates.log_likelihood
        self.aic: float = 2 * (estimates.parameters - self.log_likelihood)
        self.bic: float = log(self.n) * estimates.parameters - 2 * self.log_likelihood
        self.converged: bool = estimates.converged
        self.singular: bool = bool(np.any(estimates.theta[model.structure.on_diagonal] == 0))
        self.distance_to_optimum: float = estimates.distance
        self.hessian_condition: float = estimates.condition
        self.notes: list[str] = diagnostics.notes(model, estimates)

    def __repr__(self) -> str:
        state = "" if self.converged else ", not converged"
        method = " by EP" if self.method == "ep" else ""
        return f"<Fit {self.family}{method}: {self.formula}, {self.n:,} rows{state}>"

    @property
    def coefficients(self) -> pd.DataFrame:
        """The fixed effects, with Wald tests and 95% intervals. Separated ones are NaN."""
        return self._parameters(thresholds=False)

    @property
    def thresholds(self) -> pd.DataFrame:
        """An ordinal model's thresholds: P(y <= j) = F(threshold j - linear predictor)."""
        return self._parameters(thresholds=True)

    @property
    def log_scales(self) -> pd.DataFrame:
        """The log of each `scale_by` level's latent scale, relative to the baseline level's."""
        estimates, by = self._estimates, self._model.scale_by
        names = [by.name + level for level in by.suffixes()[1:]] if by else []
        span = slice(len(estimates.linear), len(estimates.linear) + len(names))
        df = np.full(len(names), np.inf)
        values = Functions(estimates.log_scales, estimates.covariance[span, span], df, [])
        return marginal.beside(pd.DataFrame({"term": names}), marginal.wald_table(values, False))

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance matrix of the thresholds and coefficients."""
        shown = self._estimates.aliasing.kept | self._estimates.tied
        matrix = self._estimates.coefficients().covariance[np.ix_(shown, shown)]
        names = pd.Index(self._model.names)[shown]
        return pd.DataFrame(matrix, index=names, columns=names)

    @property
    def variances(self) -> pd.DataFrame:
        """Variance components: group, term, levels, sd, variance. Last the residual, if any."""
        return self._variances.copy()

    @property
    def correlations(self) -> pd.DataFrame:
        """Correlations between random effects: group, term, other, correlation."""
        return components.correlations(self._model, self._estimates)

    @property
    def modes(self) -> pd.DataFrame:
        """Conditional modes and their conditional SDs: group, level, term, estimate, std_error.

        Expectation propagation gives conditional means in place of the modes.
        """
        return components.modes(self._model, self._estimates)

    def summary(self) -> str:
        """The fit as readable text."""
        return summary(self)

    def to_dict(self) -> dict[str, Any]:
        """The estimates in a form that JSON can hold, with None for what is missing.

        Log scales, if any, follow the coefficients as "log scale ..." terms. Only a fit by
        expectation propagation has the key "method".
        """
        gaussian = self.family == "gaussian"
        keys = ["term", "estimate", "std_error", *(["df"] if gaussian else [])]
        scales = self.log_scales[keys].to_dict("records") if self._model.scale_by else []
        scales = [row | {"term": f"log scale {row['term']}"} for row in scales]
        out = {
            "family": f"{self.family}-probit" if self.link == "probit" else self.family,
            "formula": self.formula,
            "n": self.n,
            "log_likelihood": self.log_likelihood,
            "coefficients": self.coefficients[keys].to_dict("records") + scales,
            "thresholds": self.thresholds[keys].to_dict("records"),
            "random": components.as_dict(self._model, self._estimates),
        }
        if gaussian:
            out["residual_sd"] = self._estimates.sigma
        if self.method == "ep":
            out["method"] = self.method
        return {key: plain(value) for key, value in out.items()}

    def marginal_means(
        self, factor: Columns = None, *, by: Columns = None, at: At = None, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Means on the link scale, averaged with equal weights over the other factors.

        Covariates are held at their means, or at the value or values that `at` gives them. One
        with only two values is averaged like a factor, as in emmeans.
        """
        grid, columns = Grid(self._model, at), as_list(by) + as_list(factor)
        return marginal.means(self._estimates, grid, columns, confidence)

    def contrasts(
        self,
        factor: str,
        *,
        by: Columns = None,
        against: object = None,
        adjust: str = "holm",
        across_by: bool = False,
        at: At = None,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Differences between marginal means (`level` minus `versus`), on the link scale.

        Args:
            factor: The column whose levels are compared.
            by: Compare within each level of this column or these columns.
            against: Compare each level with this one. By default all pairs are compared.
            adjust: "holm", "bh", "dunnett", "tukey" or "none". Intervals are simultaneous for
                Dunnett and Tukey, and otherwise unadjusted.
            across_by: Correct all rows as one family. By default, as in emmeans, each level of
                `by` is a family of its own.
            at: Values at which to hold predictors, as in `marginal_means`.
            confidence: The level of the intervals.

        A difference that cannot be estimated is NaN, with the reason in `note`.
        """
        wanted = marginal.Comparisons(factor, as_list(by), against, adjust, across_by, confidence)
        return marginal.contrasts(self._estimates, Grid(self._model, at), wanted)

    def joint_test(self, term: str) -> JointTest:
        """The Wald test (type III) that a fixed term, such as "source:valence", has no effect."""
        return hypotheses.joint_test(self._model, self._estimates, term)

    def likelihood_ratio_test(self, other: "Fit") -> JointTest:
        """Compare two nested fits of the same rows, in either order. REML fits are refitted."""
        if not isinstance(other, Fit):
            raise EmpathyKitError("A likelihood-ratio test takes another fit, not a formula.")
        fits = (self._model, self._estimates), (other._model, other._estimates)
        return comparison.likelihood_ratio(*fits)

    def proportional_odds_test(self) -> pd.DataFrame:
        """For each main effect, a likelihood-ratio test that it is the same at every threshold."""
        return comparison.proportional_odds(self._model, self._estimates)

    def probabilities(
        self,
        factor: Columns = None,
        *,
        by: Columns = None,
        random: str = "average",
        at: At = None,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Each category's probability with its interval, averaged like `marginal_means`.

        `random="average"` averages over the population of raters, items and other groups, and so
        resembles the observed shares. `random="zero"` is conditional on a typical rater and item,
        and lies further from the middle. The `random` column records which was used.
        """
        grid, columns = Grid(self._model, at, random == "average"), as_list(by) + as_list(factor)
        model, estimates = self._model, self._estimates
        return probabilities.probabilities(model, estimates, grid, columns, random, confidence)

    def probability_contrasts(
        self,
        factor: str,
        *,
        category: object = None,
        random: str = "average",
        by: Columns = None,
        against: object = None,
        adjust: str = "holm",
        across_by: bool = False,
        at: At = None,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Like `contrasts`, for differences in a category's probability (the top by default)."""
        wanted = marginal.Comparisons(factor, as_list(by), against, adjust, across_by, confidence)
        grid = Grid(self._model, at, random == "average")
        return probabilities.contrasts(self._model, self._estimates, grid, wanted, category, random)

    def predict(self, frame: pd.DataFrame | None = None, *, random: str = "fitted") -> pd.DataFrame:
        """For each row, a column of probabilities per category, or the `mean` if gaussian.

        `random` is "fitted" (each group's conditional mode, and zero for a new group), or "zero"
        or "average" as in `probabilities`. Without `frame`, the fitted rows are used.
        """
        return prediction.predict(self._model, self._estimates, self._model.rows(frame), random)

    def simulate(self, frame: pd.DataFrame | None = None, *, seed: int) -> pd.Series:
        """Draw an outcome for each row, with new effects for every rater, item or other group."""
        rows, outcome = self._model.rows(frame), self._model.outcome
        simulator = prediction.Simulator(self._model, self._estimates, rows)
        y = simulator.draw(np.random.default_rng(seed))
        values = pd.Index(outcome.categories).take(y.astype(int)) if outcome.categories else y
        return pd.Series(values, index=rows.index, name=outcome.name)

    def bootstrap(
        self,
        statistic: "Callable[[Fit], Values] | None" = None,
        *,
        runs: int = 500,
        seed: int = 0,
        confidence: float = 0.95,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Bootstrap:
        """Simulate and refit `runs` times, for percentile intervals.

        `statistic` maps a fit to a number, or to a dict or Series of them. By default it gives
        the coefficients, thresholds, log scales, SDs and correlations.

        Long work is shared among `workers` processes (by default, one for each core), or sent to
        the Dask cluster at `scheduler`. The result depends on `seed` alone, and a call that was
        interrupted resumes when it is made again.
        """
        measure = partial(_measure, statistic or _all_parameters)
        with Workers(workers, scheduler) as pool:
            return bootstrap(self._model, self._estimates, measure, runs, seed, confidence, pool)

    @cached_property
    def _variances(self) -> pd.DataFrame:
        return components.variances(self._model, self._estimates)

    def _parameters(self, thresholds: bool) -> pd.DataFrame:
        estimates = self._estimates
        table = marginal.wald_table(estimates.coefficients(), self.family == "gaussian")
        table.insert(0, "term", pd.Series(self._model.names, dtype=str))
        wanted = (np.arange(len(table)) < self._model.threshold_count) == thresholds
        shown = np.flatnonzero(wanted & (estimates.aliasing.kept | estimates.tied))
        return table.take(shown).reset_index(drop=True)


def _measure(statistic: Callable[[Fit], Values], model: Model, estimates: Estimates) -> Values:
    return statistic(Fit(model, estimates))


def _all_parameters(fit: Fit) -> dict[str, float]:
    values: dict[str, float] = {}
    for prefix, table in (
        ("", fit.coefficients),
        ("", fit.thresholds),
        ("log scale ", fit.log_scales),
    ):
        values |= zip(prefix + table["term"].astype(str), table["estimate"], strict=True)
    for group, term, _, sd, _ in fit.variances.itertuples(index=False):
        values[f"sd {group} {term}".strip()] = sd
    for group, term, other, correlation in fit.correlations.itertuples(index=False):
        values[f"correlation {group} {term} {other}"] = correlation
    return values
