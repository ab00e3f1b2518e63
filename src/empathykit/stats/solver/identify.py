"""Find what the data cannot determine: aliased columns, and estimates that run to infinity."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from empathykit.stats.arrays import Floats, Mask
from empathykit.stats.solver.bounds import Bounds, curvature
from empathykit.stats.solver.links import LOGIT

# A column is aliased if earlier ones leave less than this share of its sum of squares.
_ALIASED = 1e-12
# On the logit scale: a bound this far out has a tail probability of about 1e-7.
_RUNAWAY = 16.0


@dataclass(frozen=True)
class Rank:
    """The columns to keep, and a direction for each other column along which nothing changes."""

    kept: Mask
    null: Floats
    norms: Floats

    def leak(self, functions: Floats) -> Floats:
        """How far each linear function moves along each flat direction, free of units."""
        null = self.null * self.norms[:, None]
        scaled = functions / self.norms
        lengths = np.linalg.norm(scaled, axis=1, keepdims=True)
        unit = scaled / np.where(lengths > 0, lengths, 1)
        return np.asarray(unit @ (null / np.linalg.norm(null, axis=0)))

    def estimable(self, functions: Floats) -> Mask:
        return np.asarray(np.all(np.abs(self.leak(functions)) < 1e-7, axis=1))


def rank(gram: Floats) -> Rank:
    """Keep each column that is independent of the earlier ones, as R does."""
    size = len(gram)
    norms = np.sqrt(np.diag(gram))
    norms = np.where(norms > 0, norms, 1)
    scaled = gram / np.outer(norms, norms)
    root = np.zeros((size, size))
    kept = np.zeros(size, dtype=bool)
    for j in range(size):
        rest = scaled[j, j:] - root[:j, j] @ root[:j, j:]
        if rest[0] > _ALIASED * max(1, j / 10):
            kept[j] = True
            root[j, j:] = rest / np.sqrt(rest[0])
    null = np.eye(size)[:, ~kept]
    if kept.any() and not kept.all():
        null[kept] = -solve_triangular(root[np.ix_(kept, kept)], root[np.ix_(kept, ~kept)])
        null[np.abs(null) < 1e-9] = 0
    return Rank(kept, null / norms[:, None] * norms[~kept], norms)


@dataclass(frozen=True)
class Limit:
    """A model at the limit that separation drives it to: the separated bounds are open.

    `start` is the logit fit without random effects, and adding `escape` to the coefficients
    carries them far towards the limit.
    """

    bounds: Bounds
    rank: Rank
    start: Floats
    escape: Floats
    separated: Mask


def separate(bounds: Bounds, aliasing: Rank, start: Floats) -> Limit:
    """Detect separation, which depends on the fixed part alone.

    Newton's method pushes a separated bound out by about one logit a step. If the bounds that
    stay behind no longer determine the coefficients, the maximum is at infinity.
    """
    fitted = np.zeros(len(start))
    fitted[aliasing.kept] = _fit_fixed(bounds.keep(aliasing.kept), start[aliasing.kept])
    upper, lower = bounds.at(fitted)
    far_up, far_down = upper > _RUNAWAY, lower < -_RUNAWAY
    none = Limit(bounds, aliasing, fitted, np.zeros(len(start)), np.zeros(len(upper), dtype=bool))
    if not (far_up & ~bounds.upper_open).any() and not (far_down & ~bounds.lower_open).any():
        return none
    near = replace(
        bounds, upper_open=bounds.upper_open | far_up, lower_open=bounds.lower_open | far_down
    )
    reduced = rank(near.gram())
    if reduced.kept.sum() >= aliasing.kept.sum():
        return none
    escape = reduced.null @ fitted[~reduced.kept]
    far_up &= ~bounds.upper_open & (np.abs(np.asarray(bounds.upper @ escape)) > 1e-6)
    far_down &= ~bounds.lower_open & (np.abs(np.asarray(bounds.lower @ escape)) > 1e-6)
    limit = replace(
        bounds, upper_open=bounds.upper_open | far_up, lower_open=bounds.lower_open | far_down
    )
    return Limit(limit, reduced, fitted - escape, 2 * escape, far_up | far_down)


def _fit_fixed(bounds: Bounds, coefficients: Floats) -> Floats:
    interval = bounds.interval(LOGIT, *bounds.at(coefficients))
    for _ in range(100 if len(coefficients) else 0):
        upper, lower = bounds.designs
        gradient = lower.T @ interval.lower.first - upper.T @ interval.upper.first
        hessian, _ = curvature(interval, upper, lower)
        norms = np.sqrt(np.diag(hessian) + 1e-200)
        scaled = hessian / np.outer(norms, norms) + 1e-14 * np.eye(len(norms))
        step = -np.linalg.solve(scaled, gradient / norms) / norms
        for _ in range(40):
            trial = bounds.interval(LOGIT, *bounds.at(coefficients + step))
            if trial.loss <= interval.loss + 1e-9:
                break
            step /= 2
        else:
            break
        moved = max(
            np.abs(trial.upper.x - interval.upper.x).max(),
            np.abs(trial.lower.x - interval.lower.x).max(),
        )
        gain = interval.loss - trial.loss
        coefficients, interval = coefficients + step, trial
        if gain < 1e-9 or (moved < 0.05 and gain < 1):
            break
    return coefficients
