"""The linear mixed model's likelihood in theta, with coefficients and sigma profiled out."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array, hstack

from empathykit.stats.arrays import Floats, Sparse, dense, fastest_form
from empathykit.stats.solver.cholesky import Factor
from empathykit.stats.solver.penalty import Penalty, Structure


@dataclass(frozen=True)
class Profile:
    """The penalised least squares solution at one theta. V = I + A A', and H = I + A' A."""

    x: Floats
    value: float
    gradient: Floats
    u: Floats
    factor: Factor
    penalty: Penalty
    coefficients: Floats
    unscaled: Floats  # (X' V^-1 X)^-1
    absorbed: Floats  # H^-1 A' X
    residuals: Floats
    variance: float


@dataclass(frozen=True)
class Satterthwaite:
    """How the coefficients' covariance varies with theta, and how uncertain theta is."""

    slopes: Floats
    theta_covariance: Floats
    residual_df: int

    def df(self, functions: Floats, variances: Floats) -> Floats:
        """The degrees of freedom of linear functions whose variances are given."""
        gradient = np.sum((functions @ self.slopes) * functions, axis=2) / variances
        spread = np.sum(gradient * (self.theta_covariance @ gradient), axis=0)
        return np.asarray(2 / (spread + 2 / self.residual_df))


class Gaussian:
    """The negative log-likelihood, or half the REML criterion."""

    def __init__(self, design: Sparse, y: Floats, structure: Structure, reml: bool) -> None:
        self.design, self.structure, self.reml = design, structure, reml
        self.df = len(y) - reml * design.shape[1]
        self._gram = (design.T @ design).toarray()
        # Working with least squares residuals keeps precision when the mean dwarfs the spread.
        root = cho_factor(self._gram)
        self._base = cho_solve(root, np.asarray(y @ design))
        self._base += cho_solve(root, np.asarray(design.T @ (y - design @ self._base)))
        self.y = y - design @ self._base
        # A' [X y] is linear in theta, and these are its derivatives.
        both = fastest_form(csr_array(hstack([design, csr_array(self.y[:, None])], format="csr")))
        self._crossed = [back @ both for back in structure.transposed_derivatives]
        self._along = np.asarray(self.y @ design)

    def reach(self, x: Floats) -> Floats:
        return self.structure.reach(x)

    def evaluate(self, x: Floats, near: Profile | None, exact: bool) -> Profile | None:
        if near and np.array_equal(near.x, x):
            return near
        s, design = self.structure, self.design
        penalty = Penalty(s, x)
        factor = penalty.factorise(np.ones(s.n))
        parts = [part * entry for part, entry in zip(self._crossed, x, strict=True)]
        crossed = dense(sum(parts)) if parts else np.zeros((0, design.shape[1] + 1))
        solved = factor.solve(crossed)
        absorbed, explained = solved[:, :-1], crossed.T @ solved
        root = cho_factor(self._gram - explained[:-1, :-1])
        unscaled = cho_solve(root, np.eye(design.shape[1]))
        shift = cho_solve(root, self._along - explained[-1, :-1])
        u = solved @ np.append(-shift, 1)
        residuals = self.y - design @ shift - penalty.design @ u
        variance = float(residuals @ residuals + u @ u) / self.df
        value = (factor.log_determinant + self.df * (1 + np.log(2 * np.pi * variance))) / 2
        by_entry = penalty.times_inverse(factor)
        by_entry -= residuals.take(s.rows) * (u / variance).take(s.effects)
        gradient = s.by_theta @ by_entry
        if self.reml:
            value += np.log(np.diag(root[0])).sum()
            weighted = absorbed @ unscaled
            gradient -= [np.vdot(part, weighted) for part in self._leftovers(penalty, absorbed)]
        solution = self._base + shift, unscaled, absorbed, residuals, variance
        return Profile(x, float(value), gradient, u, factor, penalty, *solution)

    def information(self, at: Profile) -> Floats:
        sigma = np.sqrt(at.variance)
        weights, u, residuals = np.ones(len(self.y)), at.u / sigma, at.residuals / sigma
        full = at.penalty.information(at.factor, weights, u, residuals)
        shared = self._log_variance_slopes(at)
        return full - np.outer(shared, shared) * self.df / 2

    def bend(self, at: Profile) -> Floats:
        return at.penalty.bend(at.gradient)

    def satterthwaite(self, at: Profile, theta_covariance: Floats) -> Satterthwaite:
        """Sigma is measured from its profile, which makes it independent of theta."""
        slopes = self._log_variance_slopes(at)[:, None, None] * at.unscaled
        for slope, part in zip(slopes, self._leftovers(at.penalty, at.absorbed), strict=True):
            half = part.T @ at.absorbed
            slope += at.unscaled @ (half + half.T) @ at.unscaled
        return Satterthwaite(slopes * at.variance, theta_covariance, self.df)

    def _leftovers(self, penalty: Penalty, absorbed: Floats) -> list[Floats]:
        """(dA/dtheta)' V^-1 X for each theta."""
        fitted = penalty.design @ absorbed
        pairs = zip(self._crossed, self.structure.transposed_derivatives, strict=True)
        return [dense(part)[:, :-1] - back @ fitted for part, back in pairs]

    def _log_variance_slopes(self, at: Profile) -> Floats:
        moves = [at.residuals @ (change @ at.u) for change in self.structure.derivatives]
        return np.asarray(-2 * np.array(moves) / (at.variance * self.df))
