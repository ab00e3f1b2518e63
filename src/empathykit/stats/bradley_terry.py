"""Log odds and win rates from a fitted Bradley-Terry model, with errors that allow for few groups.

The model's sides are the columns `first` and `second`, and each random term has one variance.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd
from scipy import special

from empathykit.stats import multiplicity
from empathykit.stats.arrays import Floats, dense, scale_rows
from empathykit.stats.latent.estimate import Clusters, Estimate
from empathykit.stats.mixed import estimation, prediction
from empathykit.stats.mixed.hypotheses import JointTest
from empathykit.stats.mixed.result import Fit
from empathykit.stats.solver.links import LOGIT
from empathykit.stats.solver.penalty import Penalty

_FEW_ITEMS = 20
_SLIGHT = 0.05  # a term with less than this share of another's bearing on an estimate has none
_MANY_DF = 200  # beyond this, the t distribution is the normal one for every purpose


@dataclass(frozen=True)
class Wald:
    estimate: float
    std_error: float
    df: float

    @property
    def is_measured(self) -> bool:
        """Clusters that all agree give an error of nothing but rounding."""
        return self.std_error > 1e-5

    @property
    def p_value(self) -> float:
        statistic = np.array(self.estimate / self.std_error)
        return float(multiplicity.two_sided(statistic, np.array(self.df)))

    @property
    def interval(self) -> tuple[float, float]:
        half = float(multiplicity.critical(0.95, np.array(self.df))) * self.std_error
        return self.estimate - half, self.estimate + half


@dataclass(frozen=True)
class Meetings:
    """Some pairs, each in both orders. A row is a linear function of the parameters.

    `ahead` has the log odds of the named side's passing each threshold when it comes first, and
    `behind` when it comes second. `exposure` is what each row gets of each term's variance.
    """

    ahead: Floats
    behind: Floats
    exposure: Floats

    @property
    def advantage(self) -> Floats:
        return np.asarray(np.mean(self.ahead + self.behind, axis=0) / 2)

    @property
    def position(self) -> Floats:
        return np.asarray(np.mean(self.ahead - self.behind, axis=0) / 2)


@dataclass(frozen=True)
class _Linearised:
    """The linear mixed model that a fit is like, near the modes of its random effects."""

    shift: Floats  # each row's random part
    weights: Floats
    design: Floats
    absorbed: Floats  # the part of the design that the random effects would take up

    @property
    def projected(self) -> Floats:
        """V⁻¹ X."""
        return self.weights[:, None] * (self.design - self.absorbed)


class BradleyTerry:
    """If raters, or raters and items, have no random effects, their `clusters` give the errors."""

    def __init__(self, fit: Fit, clusters: Clusters, items: int, raters: int) -> None:
        self.fit, self._model, self._estimates = fit, fit._model, fit._estimates
        self._clusters, self._items, self._raters = clusters, items, raters
        self._of_raters = np.array([t.grouping.name.startswith("rater") for t in fit._model.random])
        self._size = len(self._estimates.linear)
        self._covariance = self._estimates.covariance[: self._size, : self._size]

    def meetings(self, pairs: pd.DataFrame, reversed_pairs: pd.DataFrame) -> Meetings:
        """From the model's columns for each pair, and for the same pairs the other way round."""
        model, terms = self._model, len(self._estimates.theta)
        ahead, behind = (
            np.vstack([dense(design) for design in prediction.bound_designs(model, frame)])
            for frame in (pairs, reversed_pairs)
        )
        exposure = np.zeros((len(pairs), terms))
        for k, (term, block) in enumerate(zip(model.random, model.structure.blocks, strict=True)):
            exposure[:, k] = len(block.sides) * term.values(pairs)[:, 0] ** 2
        return Meetings(-ahead, behind, np.tile(exposure, (len(ahead) // len(pairs), 1)))

    def coefficient(self, name: str) -> Floats:
        return np.asarray(np.array(self._model.names) == name, dtype=float)

    def is_estimable(self, row: Floats) -> bool:
        return not self._estimates.reasons(row[None])[0]

    def test(self, row: Floats, added: float = 0) -> Wald:
        """Of a linear function, whose estimate has the variance `added` from elsewhere too."""
        parts = [self._mixed(row)] if self._model.random else []
        if not parts or (self._raters > 1 and not self._of_raters.any()):
            parts.append(self._clustered(row))
        variance, spread = sum(part for part, _ in parts), sum(part**2 / df for part, df in parts)
        df = variance**2 / spread if spread else inf
        estimate = float(row @ self._estimates.linear)
        return Wald(estimate, (variance + added) ** 0.5, df if df < _MANY_DF else inf)

    def joint_test(self, rows: Floats) -> JointTest:
        """That all these functions are zero."""
        untested = JointTest(np.nan, 0, np.nan, note="No difference can be estimated.")
        if not len(rows):
            return untested
        variances, vectors = np.linalg.eigh(rows @ self._covariance @ rows.T)
        parts = [self.test(row) for row in vectors[:, variances > 1e-9 * variances.max()].T @ rows]
        if not all(part.is_measured for part in parts):
            return untested
        chi_square, count = sum((p.estimate / p.std_error) ** 2 for p in parts), len(parts)
        if not (inverse := float(np.mean([1 / part.df for part in parts]))):
            return JointTest(chi_square, count, float(special.chdtrc(count, chi_square)))
        ratio, df = chi_square / count, 1 / inverse
        return JointTest(ratio, count, float(special.fdtrc(count, df, ratio)), df)

    def win_rate(self, meetings: Meetings, advantage: Wald, unexplained: float = 0) -> Wald:
        """The log odds of the mean score, where a tie scores a half, over all random effects.

        `unexplained` is the variance of a part of the predictor that is averaged over as they are.
        """
        estimates = self._estimates
        rows = np.vstack([meetings.ahead, meetings.behind])
        exposure = np.tile(meetings.exposure, (2, 1))
        sd = np.sqrt(exposure @ estimates.theta**2 + unexplained)
        z, weights = np.array(prediction.nodes(sd.max())).T
        chance = special.expit(
            (rows @ (estimates.linear + estimates.escape))[:, None] + sd[:, None] * z
        )
        slope = chance * (1 - chance) * weights / len(rows)
        by_theta = (slope @ z / np.maximum(sd, 1e-9)) @ exposure * estimates.theta
        gradient = np.concatenate([slope.sum(axis=1) @ rows, by_theta])
        # The error grows by as much as the advantage's does beyond the fit's own.
        known = meetings.advantage @ self._covariance @ meetings.advantage
        error = advantage.std_error * (gradient @ estimates.covariance @ gradient / known) ** 0.5
        rate = float(np.clip(np.mean(chance @ weights), 1e-12, 1 - 1e-12))
        return Wald(float(special.logit(rate)), float(error) / (rate * (1 - rate)), advantage.df)

    def _mixed(self, row: Floats) -> tuple[float, float]:
        """Satterthwaite's df, and the variance raised as REML would raise it, to first order."""
        theta, variance = self._estimates.theta, float(row @ self._covariance @ row)
        between, covariance = np.hsplit(self._estimates.covariance[self._size :], [self._size])
        given_theta = self._covariance - between.T @ np.linalg.pinv(covariance) @ between
        solved = given_theta @ row
        # The derivatives of the variance, first in each term's variance and then in its SD.
        exposure = self._couplings @ solved @ solved
        slopes = 2 * theta * exposure
        spent = theta * np.einsum("kij,ij->k", self._couplings, given_theta)
        raised = 1 / max(1 - float(slopes @ covariance @ spent) / variance, 0.5)
        df = 2 * variance**2 / max(float(slopes @ covariance @ slopes), 1e-300) / raised
        exposure *= self._of_raters
        if exposure.any() and not theta[exposure > _SLIGHT * exposure.max()].any():
            # A few raters can seem alike by chance. Trusting that would double the false alarms.
            df = min(df, 2 * (self._raters - 1))
        fewest = min(count for count in (self._items, self._raters) if count > 1)
        return variance * raised, max(df, fewest - 1)

    def _clustered(self, row: Floats) -> tuple[float, float]:
        """The variance and df that come of the items and raters which have no random effects."""
        influence = self._scores @ (self._covariance @ row)
        of_items = 0 * influence if self._model.random else influence
        estimate = Estimate(0, np.array([of_items, influence]))
        error, df = self._clusters.error(estimate, self._items, self._raters)
        if self._items < _FEW_ITEMS and not self._model.random:  # they may agree by chance
            error = max(error, float(row @ self._covariance @ row) ** 0.5)
        return error**2, min(df, self._raters - 1) if self._raters > 1 else df

    @cached_property
    def _linearised(self) -> _Linearised:
        model, estimates = self._model, self._estimates
        shift = np.zeros(model.n)
        for block, term, root, (u, _) in zip(
            model.structure.blocks, model.random, estimates.theta, estimates.modes, strict=True
        ):
            shift += root * (block.columns * term.grouping.of_rows(u, block.codes))[:, 0]
        designs = prediction.bound_designs(model, model.frame)
        bounds = np.column_stack(
            [dense(d @ (estimates.linear + estimates.escape)) for d in designs]
        )
        shares = prediction.categories(special.expit(bounds - shift[:, None]))
        weights = (1 - np.sum(shares**3, axis=1)) / 3  # a row's information (Whitehead, 1993)
        design = -dense(sum(designs[1:], designs[0])) / len(designs)
        if not model.random:
            return _Linearised(shift, weights, design, 0 * design)
        penalty = Penalty(model.structure, estimates.theta)
        modes = penalty.factorise(weights).solve(penalty.transposed @ (weights[:, None] * design))
        return _Linearised(shift, weights, design, np.asarray(penalty.design @ modes))

    @cached_property
    def _couplings(self) -> Floats:
        """For each term, X' V⁻¹ Z Z' V⁻¹ X."""
        projected, changes = (
            self._linearised.projected,
            self._model.structure.transposed_derivatives,
        )
        return np.array([part.T @ part for part in (change @ projected for change in changes)])

    @cached_property
    def _scores(self) -> Floats:
        """Each row's part of the gradient of the log-likelihood."""
        model, estimates, linear = self._model, self._estimates, self._linearised
        sets = model.threshold_sets(model.frame)
        bounds = estimation.thresholds(model, model.outcome.y, sets).bounds
        upper, lower = bounds.at(estimates.linear + estimates.escape)
        at = bounds.interval(LOGIT, upper - linear.shift, lower - linear.shift)
        given_modes = scale_rows(at.upper.first, bounds.upper) - scale_rows(
            at.lower.first, bounds.lower
        )
        residuals = at.lower.first - at.upper.first
        return (
            dense(given_modes)
            - residuals[:, None] * linear.absorbed
            + linear.shift[:, None] * linear.projected
        )
