"""The Laplace approximation for ordinal and binary models, with its exact gradient.

The objective is loss(u) + |u|^2 / 2 + log det(I + A' W A) / 2 at the conditional mode u.
"""

import numpy as np

from empathykit.stats.arrays import Floats
from empathykit.stats.solver.cholesky import Factor
from empathykit.stats.solver.cumulative import Cumulative, Posterior
from empathykit.stats.solver.links import Edge, Interval
from empathykit.stats.solver.penalty import Penalty


class Laplace(Cumulative[Posterior]):
    """The negative log-likelihood, from the curvature at the mode of the random effects."""

    def evaluate(self, x: Floats, near: Posterior | None, exact: bool) -> Posterior | None:
        """Find the mode by Newton's method, reusing a factorisation while it serves well."""
        coefficients, log_scales, theta = self.split(x)
        penalty = self._penalty(theta, near)
        precision = np.exp(np.asarray(self.scales @ -log_scales))
        upper, lower = self.bounds.at(coefficients)

        def interval_at(u: Floats) -> Interval:
            shift = penalty.design @ u
            bounds = (upper - shift) * precision, (lower - shift) * precision
            return self.bounds.interval(self.link, *bounds)

        u = near.u if near else np.zeros(self.structure.size)
        interval = interval_at(u)
        if not np.isfinite(interval.loss):
            return None
        tolerance = 1e-16 if exact else 1e-7
        factor, expected = (near.factor if near else None), 1.0
        for _ in range(100):
            slope = penalty.transposed @ (interval.score * precision) + u
            fresh = factor is None
            factor = factor or penalty.factorise(interval.weight * precision**2)
            step = factor.solve(slope)
            decrement = float(slope @ step)
            if not fresh and not tolerance <= decrement < expected:
                factor, fresh = penalty.factorise(interval.weight * precision**2), True
                step = factor.solve(slope)
                decrement = float(slope @ step)
            if decrement < tolerance:
                return self._finish(x, u, slope, step, factor, penalty, interval, precision)
            # Half of the digits gained by a fresh factorisation should be gained by a stale one.
            expected = decrement / 100
            ceiling = (interval.loss + u @ u / 2) * (1 + 1e-12)
            for _ in range(30):
                trial = u - step
                interval = interval_at(trial)
                if interval.loss + trial @ trial / 2 <= ceiling:
                    break
                step, expected = step / 2, 0.0
            else:
                return None
            u = trial
        return None

    def _finish(
        self,
        x: Floats,
        u: Floats,
        slope: Floats,
        step: Floats,
        factor: Factor,
        penalty: Penalty,
        interval: Interval,
        precision: Floats,
    ) -> Posterior:
        """The value and gradient, both corrected for the Newton `step` that was not taken."""
        s = self.structure
        spread = penalty.times_inverse(factor)
        leverage = np.bincount(s.rows, spread * penalty.entries, s.n) * precision**2 / 2

        def changes(edge: Edge) -> tuple[Floats, Floats]:
            """Derivatives of the score and the weight in an upper bound; negate for a lower."""
            score = edge.second - interval.score * edge.first
            third = edge.first * self.link.bend(edge.x, edge.density)
            return score, 2 * interval.score * score - third + interval.bend * edge.first

        score_up, weight_up = changes(interval.upper)
        score_down, weight_down = changes(interval.lower)
        # The mode moves with the parameters, and the determinant with it: one adjoint solve.
        pull = penalty.transposed @ (leverage * (weight_down - weight_up) * precision)
        adjoint = factor.solve(pull) + step
        drift = (penalty.design @ adjoint) * precision
        by_upper = leverage * weight_up - drift * score_up - interval.upper.first
        by_lower = interval.lower.first - leverage * weight_down + drift * score_down

        by_scale = np.zeros(0)
        if self.scales.shape[1]:
            by_row = drift * interval.score - 2 * leverage * interval.weight
            by_row -= interval.upper.x * by_upper + interval.lower.x * by_lower
            by_scale = by_row @ self.scales
        by_upper, by_lower = by_upper * precision, by_lower * precision
        weights = interval.weight * precision**2
        by_entry = weights.take(s.rows) * spread
        by_entry -= (by_upper + by_lower).take(s.rows) * u.take(s.effects)
        by_entry -= (interval.score * precision).take(s.rows) * adjoint.take(s.effects)
        gradient = self._gradient(by_upper, by_lower, by_scale, by_entry)
        value = interval.loss + (u @ u + factor.log_determinant - slope @ step) / 2 - pull @ step
        return Posterior(
            x, float(value), gradient, u, factor, penalty, interval, precision, weights
        )
