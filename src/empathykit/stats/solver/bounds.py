"""The fixed part of an ordinal or binary model: the two bounds of each row's latent interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from empathykit.stats.arrays import Floats, Mask, Matrix, Sparse, dense, fastest_form, scale_rows
from empathykit.stats.solver.links import Interval, Symmetric


@dataclass(frozen=True)
class Bounds:
    """A bound is a threshold less the linear predictor: `design @ coefficients - offset`.

    An open bound is infinite, as the top category's upper one is.
    """

    upper: Sparse
    lower: Sparse
    upper_open: Mask
    lower_open: Mask
    offset: Floats

    @cached_property
    def designs(self) -> tuple[Matrix, Matrix]:
        """`upper` and `lower`, for arithmetic."""
        return fastest_form(self.upper), fastest_form(self.lower)

    def keep(self, columns: Mask) -> "Bounds":
        if columns.all():
            return self
        kept = np.flatnonzero(columns)
        designs = self.upper[:, kept], self.lower[:, kept]
        return Bounds(*designs, self.upper_open, self.lower_open, self.offset)

    def gram(self) -> Floats:
        """The cross-products of the design of the finite bounds."""
        upper, lower = self.designs
        gram = upper.T @ scale_rows(np.where(self.upper_open, 0.0, 1.0), upper)
        return dense(gram + lower.T @ scale_rows(np.where(self.lower_open, 0.0, 1.0), lower))

    def at(self, coefficients: Floats) -> tuple[Floats, Floats]:
        upper, lower = self.designs
        return upper @ coefficients - self.offset, lower @ coefficients - self.offset

    def interval(self, noise: Symmetric, upper: Floats, lower: Floats) -> Interval:
        upper = np.where(self.upper_open, noise.far, upper)
        return Interval(noise, upper, np.where(self.lower_open, -noise.far, lower))


def curvature(interval: Interval, upper: Matrix, lower: Matrix) -> tuple[Floats, Matrix]:
    """The loss's Hessian in parameters that move the bounds by the designs `upper` and `lower`.

    Also each row's mixed derivative in those parameters and a shift of both its bounds.
    """
    top, bottom = interval.upper, interval.lower
    both = -top.first * bottom.first
    by_upper = scale_rows(top.first**2 - top.second, upper) + scale_rows(both, lower)
    by_lower = scale_rows(bottom.first**2 + bottom.second, lower) + scale_rows(both, upper)
    return dense(upper.T @ by_upper + lower.T @ by_lower), by_upper + by_lower
