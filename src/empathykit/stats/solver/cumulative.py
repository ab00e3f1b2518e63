"""What the two objectives for ordinal and binary models share.

Both replace the posterior of the random effects u by a normal distribution whose precision is
I + A' W A. Their parameters are the thresholds and coefficients, then the log scales, then theta.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from scipy.sparse import csr_array, hstack

from empathykit.stats.arrays import Floats, Matrix, Sparse, dense, scale_rows
from empathykit.stats.solver.bounds import Bounds, curvature
from empathykit.stats.solver.cholesky import Factor
from empathykit.stats.solver.links import Edge, Interval, Link
from empathykit.stats.solver.penalty import Penalty, Structure


@dataclass(frozen=True)
class Posterior:
    """The objective at one point, with the normal distribution of u that goes with it."""

    x: Floats
    value: float
    gradient: Floats
    u: Floats
    factor: Factor
    penalty: Penalty
    interval: Interval
    precision: Floats  # One over each row's latent scale.
    weights: Floats  # The diagonal of W.


P = TypeVar("P", bound=Posterior)


class Cumulative(ABC, Generic[P]):
    """The negative log-likelihood. A row's latent scale is exp(scales @ log_scales)."""

    def __init__(self, bounds: Bounds, scales: Sparse, link: Link, structure: Structure) -> None:
        self.bounds, self.scales, self.link, self.structure = bounds, scales, link, structure
        self._by_upper, self._by_lower = (design.T for design in bounds.designs)
        self._cuts = np.cumsum([bounds.upper.shape[1], scales.shape[1]])

    @abstractmethod
    def evaluate(self, x: Floats, near: P | None, exact: bool) -> P | None:
        """The value and gradient at x, or None where they cannot be found."""

    def split(self, x: Floats) -> list[Floats]:
        """Coefficients, log scales and theta."""
        first, second = self._cuts
        return [x[:first], x[first:second], x[second:]]

    def reach(self, x: Floats) -> Floats:
        coefficients, log_scales, theta = self.split(x)
        free = np.full(len(coefficients), np.inf)
        return np.concatenate([free, np.ones(len(log_scales)), self.structure.reach(theta)])

    def information(self, at: P) -> Floats:
        """Nearly the Hessian: it leaves out how the weights in the determinant change."""
        upper, lower = self.bounds.designs
        if self.scales.shape[1]:
            upper = self._with_scales(at, self.bounds.upper, at.interval.upper)
            lower = self._with_scales(at, self.bounds.lower, at.interval.lower)
        fixed, mixed = self._curvature(at, upper, lower)
        coupling = dense(at.penalty.transposed @ scale_rows(at.precision, mixed))
        fixed -= coupling.T @ at.factor.solve(coupling)
        information, size = np.zeros((len(at.x), len(at.x))), len(fixed)
        information[:size, :size], information[size:, size:] = fixed, self.theta_information(at)
        return information

    def theta_information(self, at: P) -> Floats:
        residuals = -at.interval.score * at.precision
        return at.penalty.information(at.factor, at.weights, at.u, residuals)

    def bend(self, at: P) -> Floats:
        fixed = self._cuts[1]
        return np.concatenate([np.zeros(fixed), at.penalty.bend(at.gradient[fixed:])])

    def _with_scales(self, at: P, design: Sparse, edge: Edge) -> Sparse:
        """How a bound, in its row's own scale, moves with the coefficients and the log scales."""
        parts = [scale_rows(at.precision, design), scale_rows(-edge.x, self.scales)]
        return csr_array(hstack(parts, format="csr"))

    def _curvature(self, at: P, upper: Matrix, lower: Matrix) -> tuple[Floats, Matrix]:
        """The rows' second derivatives while the random effects are held: see `curvature`."""
        return curvature(at.interval, upper, lower)

    def _penalty(self, theta: Floats, near: P | None) -> Penalty:
        if near and np.array_equal(near.penalty.theta, theta):
            return near.penalty
        return Penalty(self.structure, theta)

    def _gradient(
        self, by_upper: Floats, by_lower: Floats, by_scale: Floats, by_entry: Floats
    ) -> Floats:
        """From the derivatives in each row's bounds, each log scale and each entry of A."""
        by_coefficient = self._by_upper @ by_upper + self._by_lower @ by_lower
        return np.concatenate([by_coefficient, by_scale, self.structure.by_theta @ by_entry])
