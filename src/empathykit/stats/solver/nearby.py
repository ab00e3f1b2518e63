"""Minimise an objective quickly, given the optimum of one that is much like it.

Simulated outcomes of one design have nearly the same optimum, and nearly the same gap between the
Hessian and the objective's approximate information. With that gap known, a few Newton steps and one
check of the curvature replace the search and the proof in `optimise`.

The steps are in variances, not SDs. The likelihood is nearly quadratic in a variance right down to
zero, where it is flat in the SD.
"""

from dataclasses import dataclass
from typing import Generic

import numpy as np

from empathykit.stats.arrays import Floats, Mask
from empathykit.stats.solver.optimise import Objective, Optimum, P, attempt

_MAX_STEPS = 15
_CLOSE_ENOUGH = 4e-4  # the squared distance from the optimum, in standard errors
# Steps of the finite differences, in standard errors, between rough and between exact evaluations.
_ROUGH_NUDGE, _NUDGE = 0.02, 1e-4
_LEAST_VARIANCE = 1e-8  # stands for zero, where the gradient in the SD would say nothing


@dataclass(frozen=True)
class Guide:
    """An optimum, and the Hessian less the information there. Both are in variances."""

    x: Floats
    gap: Floats


@dataclass(frozen=True)
class InVariances(Generic[P]):
    """An objective in which the parameters marked `squared`, which are SDs, become variances."""

    objective: Objective[P]
    squared: Mask

    def guide(self, optimum: Floats) -> Guide | None:
        """From a known optimum, in SDs. None if the Hessian there cannot be measured."""
        point = self._evaluate(self._clip(np.where(self.squared, optimum**2, optimum)), None)
        if point is None:
            return None
        information = self._information(point)
        hessian = self._hessian(point, information)
        if hessian is None:
            return None
        # Along a variance that is held at zero, the Hessian may be negative, and is no guide.
        gap = hessian - information if _is_positive(hessian) else np.zeros_like(hessian)
        return Guide(self._position(point), gap)

    def approach(self, start: P) -> P:
        """A point near the optimum, from which to search, or else `start` again."""
        try:
            return self._descend(start, np.zeros((len(start.x),) * 2)) or start
        except np.linalg.LinAlgError:  # too few rows to tell two variances apart
            return start

    def minimise(self, guide: Guide, checked: Mask, tolerance: float) -> Optimum[P] | None:
        """None if anything is unexpected, and so needs the full search.

        The curvature is measured along the `checked` parameters together, and the Hessian is
        scaled to match. If that would change it by the share `tolerance`, all of it is measured.
        """
        point = self._descend(self._evaluate(guide.x, None), guide.gap)
        if point is None:
            return None
        information = self._information(point)
        hessian = information + guide.gap
        ratio = self._curvature_ratio(point, hessian, checked)
        if abs(ratio - 1) < tolerance:
            hessian *= ratio
        elif (measured := self._hessian(point, information)) is not None:
            hessian = measured
        else:
            return None
        # Back in SDs, a variance at zero is curved by its gradient alone.
        slopes, gradient = self._slopes(point), self._gradient(point)
        in_sds = hessian * np.outer(slopes, slopes) + np.diag(2 * gradient * self.squared)
        if not _is_positive(in_sds):
            return None
        covariance = np.asarray(np.linalg.inv(in_sds), dtype=float)
        distance = float(point.gradient @ covariance @ point.gradient)
        if distance > 10 * _CLOSE_ENOUGH:
            return None
        return Optimum(point, True, covariance, covariance[:, :0], distance**0.5)

    def _descend(self, point: P | None, gap: Floats) -> P | None:
        hessian = None
        for _ in range(_MAX_STEPS):
            if point is None:
                return None
            x, gradient = self._position(point), self._gradient(point)
            if hessian is None:
                information = self._information(point)
                hessian = information + gap
                hessian = hessian if _is_positive(hessian) else information
            step = self._step(x, gradient, hessian)
            if step @ hessian @ step < _CLOSE_ENOUGH:
                return point
            lower = self._evaluate(x + step, point)
            for _ in range(4):
                if lower is not None and lower.value < point.value + 1e-6:
                    break
                step = step / 3
                lower = self._evaluate(x + step, point)
            if lower is None or lower.value > point.value + 1e-6:
                return None
            change = self._gradient(lower) - gradient
            is_near = point.value - lower.value < 1 and step @ change > 0
            hessian = _bfgs_update(hessian, step, change) if is_near else None
            point = lower
        return None

    def _step(self, x: Floats, gradient: Floats, hessian: Floats) -> Floats:
        """Newton's step, in which a variance that would turn negative stops at zero."""
        held = self.squared & (x < 2 * _LEAST_VARIANCE) & (gradient > 0)
        while True:
            step, free = np.where(held, _LEAST_VARIANCE - x, 0.0), ~held
            pull = (gradient + hessian @ step)[free]
            step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], pull)
            negative = free & self.squared & (x + step < _LEAST_VARIANCE)
            if not negative.any():
                return step
            held = held | negative

    def _curvature_ratio(self, point: P, hessian: Floats, checked: Mask) -> float:
        """The true curvature over `hessian`'s, along a sum of the `checked` parameters."""
        if not checked.any() or not _is_positive(hessian):
            return np.nan
        direction = checked / np.sqrt(np.diag(hessian))
        # The other parameters follow, apart from the variances, which might turn negative.
        free = np.flatnonzero(~self.squared)
        covariance = np.linalg.inv(hessian[np.ix_(free, free)])
        direction[free] = covariance @ (checked[free] / np.sqrt(np.diag(covariance)))
        direction /= np.sqrt(direction @ hessian @ direction)
        nudged = self._evaluate(self._position(point) + _ROUGH_NUDGE * direction, point)
        if nudged is None:
            return np.nan
        return float((self._gradient(nudged) - self._gradient(point)) @ direction / _ROUGH_NUDGE)

    def _hessian(self, point: P, information: Floats) -> Floats | None:
        """From differences of the gradient. Variances are nudged upwards."""
        x, rows = self._position(point), []
        centre = self._evaluate(x, point, exact=True)
        if centre is None:
            return None
        for step in np.diag(_NUDGE / np.sqrt(np.diag(information))):
            nudged = self._evaluate(x + step, centre, exact=True)
            if nudged is None:
                return None
            rows.append((self._gradient(nudged) - self._gradient(centre)) / step.sum())
        hessian = np.array(rows)
        return np.asarray((hessian + hessian.T) / 2)

    def _clip(self, x: Floats) -> Floats:
        return np.where(self.squared, np.maximum(x, _LEAST_VARIANCE), x)

    def _evaluate(self, x: Floats, near: P | None, exact: bool = False) -> P | None:
        in_sds = np.where(self.squared, np.sqrt(np.abs(x)), x)
        return attempt(self.objective, in_sds, near, exact)

    def _position(self, point: P) -> Floats:
        return np.where(self.squared, point.x**2, point.x)

    def _slopes(self, point: P) -> Floats:
        """Of each of these parameters in the objective's own."""
        return np.where(self.squared, 2 * point.x, 1.0)

    def _gradient(self, point: P) -> Floats:
        return point.gradient / self._slopes(point)

    def _information(self, point: P) -> Floats:
        bend = np.where(self.squared, 0.0, self.objective.bend(point))
        slopes = self._slopes(point)
        information = self.objective.information(point) + np.diag(bend)
        return np.asarray(information / np.outer(slopes, slopes))


def _bfgs_update(hessian: Floats, step: Floats, change: Floats) -> Floats:
    image = hessian @ step
    gained, lost = (
        np.outer(change, change) / (step @ change),
        np.outer(image, image) / (step @ image),
    )
    return np.asarray(hessian + gained - lost)


def _is_positive(matrix: Floats) -> bool:
    """Whether it is positive definite, with no direction that is nearly flat."""
    diagonal = np.diag(matrix)
    if not (np.isfinite(matrix).all() and np.all(diagonal > 0)):
        return False
    return bool(np.linalg.eigvalsh(matrix / np.sqrt(np.outer(diagonal, diagonal)))[0] > 1e-5)
