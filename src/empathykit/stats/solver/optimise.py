"""Minimise an objective, then prove that the result is a minimum.

The search is quasi-Newton, started from the objective's approximate information. The proof uses
the true Hessian, which the standard errors need anyway. It matters because an SD of zero is always
a stationary point: only the curvature tells a variance that belongs there from one stuck there.
"""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from empathykit.stats.arrays import Floats

_MAX_STEPS = 200
# Squared distances from the optimum, in standard errors: to aim for, and to accept.
_AIM = 1e-9
_ACCEPT = 1e-6
# In standard errors: the step of the finite differences.
_NUDGE = 1e-4
# Curvature below this share of the approximate information counts as none.
_FLAT = 2e-3
# The update divides by the square of the curvature along a step, which underflows below this.
_LEAST_BEND = 1e-150


class Point(Protocol):
    @property
    def x(self) -> Floats: ...
    @property
    def value(self) -> float: ...
    @property
    def gradient(self) -> Floats: ...


P = TypeVar("P", bound=Point)


class Objective(Protocol[P]):
    def evaluate(self, x: Floats, near: P | None, exact: bool) -> P | None:
        """The value and gradient at x, or None where they do not exist."""

    def information(self, at: P) -> Floats:
        """An approximation to the Hessian, which is positive definite once `bend` is added."""

    def bend(self, at: P) -> Floats:
        """The curvature in each parameter that `information` lacks where an SD is near zero."""

    def reach(self, x: Floats) -> Floats:
        """The largest sensible step in each parameter."""


@dataclass(frozen=True)
class Optimum(Generic[P]):
    """`covariance` inverts the Hessian, less its `flat` directions (columns)."""

    point: P
    converged: bool
    covariance: Floats
    flat: Floats
    distance: float

    @property
    def condition(self) -> float:
        """The Hessian's condition number, with each parameter measured in standard errors."""
        if self.flat.size or not np.isfinite(self.covariance).all():
            return np.inf
        errors = np.sqrt(np.diag(self.covariance))
        return (
            float(np.linalg.cond(self.covariance / np.outer(errors, errors)))
            if len(errors)
            else 1.0
        )


def attempt(objective: Objective[P], x: Floats, near: P | None, exact: bool = False) -> P | None:
    """Evaluate the objective, treating a numerical breakdown as a point outside its domain."""
    try:
        with np.errstate(all="ignore"):
            point = objective.evaluate(x, near, exact)
    except np.linalg.LinAlgError:
        return None
    return point if point and np.isfinite([point.value, *point.gradient]).all() else None


def minimise(objective: Objective[P], point: P) -> Optimum[P]:
    size = len(point.x)
    if not size:
        return Optimum(point, True, np.zeros((0, 0)), np.zeros((0, 0)), 0.0)
    inverse: Floats | None = None
    for _ in range(8):
        point = descend(objective, point, inverse)
        point = attempt(objective, point.x, point, exact=True) or point
        basis = _whitening(objective, point)
        basis /= np.max(np.abs(basis) / objective.reach(point.x)[:, None], axis=0).clip(1)
        hessian = _hessian(objective, point, basis)
        if hessian is None:
            return Optimum(point, False, np.full((size, size), np.nan), basis[:, :0], np.nan)
        curvatures, vectors = np.linalg.eigh(hessian)
        directions = basis @ vectors
        floored = np.maximum(np.abs(curvatures), _FLAT)
        distance = float(np.sum((point.gradient @ directions) ** 2 / floored))
        curved = curvatures > _FLAT
        covariance = (directions[:, curved] / curvatures[curved]) @ directions[:, curved].T
        lower = _escape(objective, point, directions[:, 0]) if curvatures[0] < -_FLAT else None
        converged = lower is None and distance < _ACCEPT
        optimum = Optimum(point, converged, covariance, directions[:, ~curved], distance**0.5)
        if converged:
            break
        point, inverse = (lower, None) if lower else (point, (directions / floored) @ directions.T)
    return optimum


def descend(objective: Objective[P], point: P, inverse: Floats | None) -> P:
    """Scoring steps while the optimum is far, then BFGS updates of the last information."""
    exact = inverse is not None
    for _ in range(_MAX_STEPS):
        scoring = inverse is None
        if inverse is None:
            basis = _whitening(objective, point)
            inverse = basis @ basis.T
        step = -inverse @ point.gradient
        decrement = -float(step @ point.gradient)
        if decrement < _AIM:
            break
        step /= max(1.0, float(np.max(np.abs(step) / objective.reach(point.x))))
        lower = _line_search(objective, point, step, exact or decrement < 1e-6)
        if lower is None:
            if scoring:
                break
            inverse, exact = None, True
            continue
        moved, change = lower.x - point.x, lower.gradient - point.gradient
        bend = float(moved @ change)
        if point.value - lower.value > 5 or bend <= _LEAST_BEND:
            inverse = None
        else:
            image = inverse @ change
            inverse = inverse + np.outer(moved, moved) * (bend + change @ image) / bend**2
            inverse -= (np.outer(image, moved) + np.outer(moved, image)) / bend
        point = lower
    return point


def _line_search(objective: Objective[P], point: P, step: Floats, exact: bool) -> P | None:
    noise = 1e-13 * abs(point.value)
    for _ in range(12):
        slope = float(step @ point.gradient)
        trial = attempt(objective, point.x + step, point, exact)
        if trial is None:
            step = step / 4
        elif trial.value <= point.value + 1e-4 * slope + noise:
            return trial
        else:
            step = step * max(0.1, -slope / (2 * (trial.value - point.value - slope)))
    return None


def _escape(objective: Objective[P], point: P, direction: Floats) -> P | None:
    """A lower point along a direction of negative curvature, if there is one."""
    direction = direction / np.max(np.abs(direction) / objective.reach(point.x)).clip(1e-3)
    direction *= -1 if direction @ point.gradient > 0 else 1
    for length in 0.5 ** np.arange(12):
        trial = attempt(objective, point.x + length * direction, point, exact=True)
        if trial and trial.value < point.value - 1e-7:
            return trial
    return None


def _whitening(objective: Objective[P], point: P) -> Floats:
    """Directions (columns) about one standard error long and nearly uncorrelated."""
    information = objective.information(point) + np.diag(objective.bend(point))
    norms = np.sqrt(np.abs(np.diag(information)) + 1e-200)
    values, vectors = np.linalg.eigh(information / np.outer(norms, norms))
    return np.asarray(vectors / np.sqrt(np.maximum(np.abs(values), 1e-14)) / norms[:, None])


def _hessian(objective: Objective[P], point: P, basis: Floats) -> Floats | None:
    """The Hessian in the coordinates of `basis`, from differences of the exact gradient."""
    rows = []
    for direction in basis.T:
        nudged = attempt(objective, point.x + _NUDGE * direction, point, exact=True)
        if nudged is None:
            return None
        rows.append((nudged.gradient - point.gradient) @ basis / _NUDGE)
    hessian = np.array(rows)
    return (hessian + hessian.T) / 2
