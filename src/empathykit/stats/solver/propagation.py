"""Expectation propagation for ordinal and binary models, with its exact gradient.

Each row's likelihood is replaced by a site, exp(nu f - tau f^2 / 2), in the row's random part
f = (A u)_i. The row's cavity is the normal distribution of f that all the other sites imply. A site
is right when the cavity times the site has the mean and variance of the cavity times the row's true
likelihood. All sites are updated at once, until none changes.
"""

from dataclasses import dataclass

import numpy as np

from empathykit.stats.arrays import Floats, Matrix, dense, scale_rows
from empathykit.stats.solver.bounds import curvature
from empathykit.stats.solver.cumulative import Cumulative, Posterior
from empathykit.stats.solver.links import Interval
from empathykit.stats.solver.mixture import MIXTURES, NoisePlusNormal

_MAX_SWEEPS = 300
# When every group gives one answer throughout, the likelihood rises for ever with their SD.
_LARGEST_SD = 200


@dataclass(frozen=True)
class Cavity:
    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class FixedPoint(Posterior):
    """`u` is the posterior mean, `weights` are the sites' tau, and `interval` is the cavity's."""

    cavity: Cavity


class ExpectationPropagation(Cumulative[FixedPoint]):
    """The negative log-likelihood, from the sites at their fixed point."""

    unsettled = False
    """Whether the sites failed to settle at any point that was tried."""

    def evaluate(self, x: Floats, near: FixedPoint | None, exact: bool) -> FixedPoint | None:
        s = self.structure
        coefficients, log_scales, theta = self.split(x)
        if np.abs(theta).max() > _LARGEST_SD:
            return None
        penalty = self._penalty(theta, near)
        precision = np.exp(np.asarray(self.scales @ -log_scales))
        upper, lower = self.bounds.at(coefficients)

        def interval_at(cavity: Cavity) -> Interval:
            noise = NoisePlusNormal(self.link.name, cavity.variance * precision**2)
            bounds = (upper - cavity.mean) * precision, (lower - cavity.mean) * precision
            return self.bounds.interval(noise, *bounds)

        cavity = near.cavity if near else Cavity(np.zeros(s.n), np.zeros(s.n))
        interval = interval_at(cavity)
        if not np.isfinite(interval.loss):
            return None
        tau, nu = _sites(cavity, interval, precision)
        tolerance = 1e-15 if exact else 1e-7
        damping, last_move = 1.0, np.zeros(2 * s.n)
        for _ in range(_MAX_SWEEPS):
            factor = penalty.factorise(tau)
            u = factor.solve(penalty.transposed @ nu)
            spread = penalty.times_inverse(factor)
            mean, variance = penalty.design @ u, np.bincount(s.rows, spread * penalty.entries, s.n)
            # The share of each row's posterior precision that does not come from its site.
            others = 1 - tau * variance
            cavity = Cavity((mean - variance * nu) / others, variance / others)
            interval = interval_at(cavity)
            if not np.isfinite(interval.loss):
                return None
            new_tau, new_nu = _sites(cavity, interval, precision)
            tau_step, nu_step = new_tau - tau, new_nu - nu
            # How far the steps would move each row's posterior mean, in SDs, and log variance.
            move = np.append(np.sqrt(variance) * (nu_step - mean * tau_step), variance * tau_step)
            if move @ move < tolerance:
                break
            # Rows that say the same, as when a rater gives one answer throughout, overshoot.
            if move @ last_move < -(last_move @ last_move) / 2:
                damping = max(damping / 2, 1 / 64)
            tau, nu, last_move = tau + damping * tau_step, nu + damping * nu_step, move
        else:
            self.unsettled = True
            return None

        # The value is stationary in the sites, so they are held while it is differentiated.
        by_upper, by_lower = -interval.upper.first, interval.lower.first
        by_row = -interval.upper.x * by_upper - interval.lower.x * by_lower
        by_row += interval.bend * cavity.variance * precision**2
        by_entry = tau[s.rows] * spread - (nu - tau * mean)[s.rows] * u[s.effects]
        by_scale = np.asarray(by_row @ self.scales)
        gradient = self._gradient(by_upper * precision, by_lower * precision, by_scale, by_entry)
        # Each site is scaled to give its cavity the row's probability.
        scaling = np.log(others).sum() + cavity.mean @ (nu - tau * mean)
        value = interval.loss + (factor.log_determinant + scaling) / 2
        return FixedPoint(
            x, float(value), gradient, u, factor, penalty, interval, precision, tau, cavity
        )

    def outliers(self, at: FixedPoint) -> int:
        """The number of rows that lie further out than the link's mixture is accurate."""
        distance = np.maximum(-at.interval.upper.x, at.interval.lower.x)
        # Far out in a logistic tail, the cavity accounts for as much as its variance.
        noise = distance - at.cavity.variance * at.precision**2
        return int(np.sum(noise > MIXTURES[self.link.name].accurate_within))

    def _curvature(self, at: FixedPoint, upper: Matrix, lower: Matrix) -> tuple[Floats, Matrix]:
        """Undo the averaging over the cavity, as `_sites` does for a shift of both bounds."""
        fixed, mixed = curvature(at.interval, upper, lower)
        variance = at.cavity.variance
        unaveraged = scale_rows(1 + at.weights * variance, mixed)
        fixed += dense(mixed.T @ scale_rows(variance * at.precision**2, unaveraged))
        return fixed, unaveraged


def _sites(cavity: Cavity, interval: Interval, precision: Floats) -> tuple[Floats, Floats]:
    """The tau and nu that match each row's mean and variance."""
    alpha = -interval.score * precision
    beta = (interval.score**2 - interval.bend) * precision**2
    remaining = 1 - beta * cavity.variance
    return beta / remaining, (alpha + beta * cavity.mean) / remaining
