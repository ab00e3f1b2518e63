"""One evaluator's labels as a normal variable cut at thresholds: an ordered probit model."""

import numpy as np
from scipy import sparse, special

from empathykit.stats.arrays import Floats, Ints, Sparse, indicators, scale_rows
from empathykit.stats.latent.estimate import Estimate

# Two groups' spreads can be told apart only through three labels that each has used this often.
_LEAST_FOR_SPREAD = 50
_MOST_STEPS = 100


class NotEstimable(Exception):
    def __str__(self) -> str:
        return "The ratings are too few, or vary too little, to give an estimate."


def density(z: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi))


class Margin:
    """A mean for each cell, slopes on `covariates`, and a spread for each of two `sides`.

    `rows` are these ratings' places in a table of `size` rows, which all estimates share. The
    unit is the geometric mean of the two sides' standard deviations.

    Rows with the same cell, side and covariates form one of the `groups`, for which `z`, `below`
    and `sd` have one entry.
    """

    def __init__(
        self,
        labels: Ints,
        cells: Ints,
        sides: Ints,
        weights: Floats,
        covariates: list[Floats],
        rows: Ints,
        size: int,
    ) -> None:
        self.rows, self.size, self._weights = rows, size, weights
        self.y = np.unique(labels, return_inverse=True)[1]
        self._cuts = cuts = int(self.y.max())
        self.cells, codes = np.unique(cells, return_inverse=True)
        self.groups = 2 * codes + sides
        for values in covariates:
            levels = np.unique(values, return_inverse=True)[1]
            self.groups = np.unique(self.groups * len(rows) + levels, return_inverse=True)[1]
        _, firsts, self.groups = np.unique(self.groups, return_index=True, return_inverse=True)
        self._counts = np.zeros((len(firsts), cuts + 1))
        np.add.at(self._counts, (self.groups, self.y), weights)
        columns = [indicators(codes[firsts] - 1, len(self.cells) - 1)]
        columns += [sparse.csr_array((x[firsts] - x.mean())[:, None]) for x in covariates]
        self._centres = np.array([x.mean() for x in covariates])
        self._design = sparse.hstack(columns, format="csr")
        self.has_spreads = all(
            np.sum(np.bincount(self.y[sides == side]) >= _LEAST_FOR_SPREAD) > 2 for side in (0, 1)
        )
        self._signs = (sides[firsts] - 0.5) * self.has_spreads
        # How the distance from a group's mean to each threshold depends on the parameters.
        self._linear = sparse.hstack(
            [
                indicators(np.tile(np.arange(cuts), len(firsts)), cuts),
                -self._design[np.repeat(np.arange(len(firsts)), cuts)],
            ],
            format="csr",
        )
        self._ridge = 0.0
        thresholds = special.ndtri(np.bincount(self.y).cumsum()[:-1] / len(self.y))
        self._fit(np.pad(thresholds, (0, self._design.shape[1] + self.has_spreads)))

    def mean(self, weights: dict[int, float]) -> Estimate:
        """A weighted sum of cells' means, from the middle of the scale and at covariates of 0."""
        gradient, total = np.zeros(len(self._theta)), sum(weights.values())
        gradient[: self._cuts] = -total / self._cuts
        slopes = self._cuts + len(self.cells) - 1
        gradient[slopes : slopes + len(self._centres)] = -total * self._centres
        for cell, weight in weights.items():
            if at := int(np.searchsorted(self.cells, cell)):
                gradient[self._cuts + at - 1] = weight
        return Estimate(float(gradient @ self._theta), self._influence(gradient))

    def log_spread_ratio(self) -> Estimate:
        """The second side's over the first's, if it `has_spreads`."""
        return Estimate(float(self._theta[-1]), self._influence(np.eye(len(self._theta))[-1]))

    def shrink_spreads(self, keep: float) -> None:
        """Refit with a ridge penalty that keeps about this share of the log spread ratio."""
        start = self._theta
        if keep > 0:
            self._ridge = (1 / keep - 1) / self._inverse[-1, -1]
        else:
            self.has_spreads, self._signs, start = False, 0 * self._signs, start[:-1]
        self._fit(start)

    def influence(self, by_z: Floats, by_log_sd: Floats) -> Floats:
        """Each row's influence, through this fit, on a function of `z` and of log `sd`."""
        gradient = np.asarray(self._jacobian.T @ by_z.ravel())
        if self.has_spreads:
            gradient[-1] += by_log_sd @ self._signs
        return self._influence(gradient)

    def _influence(self, gradient: Floats) -> Floats:
        moves = np.asarray(self._jacobian @ (self._inverse @ gradient)).reshape(self.z.shape)
        edges = np.zeros((len(moves), self._cuts + 2))
        edges[:, 1:-1] = moves * density(self.z)
        by_label = np.diff(edges, axis=1) / self._shares
        influence = np.zeros((2, self.size))
        influence[0, self.rows] = self._weights * by_label[self.groups, self.y]
        influence[1] = influence[0]
        return influence

    def _fit(self, start: Floats) -> None:
        """Fisher scoring, with each step halved until it gains."""
        likelihood = self._move_to(start)
        for _ in range(_MOST_STEPS):
            self._differentiate()
            gradient = self._jacobian.T @ self._scores.ravel()
            gradient[-1] -= self._ridge * self._theta[-1]
            start, step = self._theta, self._inverse @ gradient
            if gradient @ step < 1e-7:
                return
            for halving in range(30):
                if (reached := self._move_to(start + step / 2**halving)) >= likelihood:
                    break
            likelihood = reached
        raise NotEstimable

    def _move_to(self, theta: Floats) -> float:
        self._theta, self.sd = theta, np.exp(self._signs * theta[-1])
        distances = np.asarray(self._linear @ theta[: self._linear.shape[1]])
        self.z: Floats = distances.reshape(-1, self._cuts) / self.sd[:, None]
        self.below: Floats = special.ndtr(self.z)
        self._shares = np.diff(self.below, prepend=0, append=1, axis=1).clip(1e-15)
        return float(np.sum(self._counts * np.log(self._shares)) - self._ridge * theta[-1] ** 2 / 2)

    def _differentiate(self) -> None:
        blocks = [scale_rows(np.repeat(1 / self.sd, self._cuts), self._linear)]
        if self.has_spreads:
            blocks.append(sparse.csr_array((-self.z * self._signs[:, None]).reshape(-1, 1)))
        self._jacobian: Sparse = sparse.hstack(blocks, format="csr")
        height = density(self.z)
        per_share = self._counts.sum(axis=1, keepdims=True) / self._shares
        self._scores = height * -np.diff(self._counts / self._shares, axis=1)
        diagonal = height**2 * (per_share[:, :-1] + per_share[:, 1:])
        beside = np.pad(-height[:, :-1] * height[:, 1:] * per_share[:, 1:-1], ((0, 0), (0, 1)))
        bands = beside.ravel()[:-1], diagonal.ravel(), beside.ravel()[:-1]
        by_z = sparse.diags_array(bands, offsets=(-1, 0, 1), format="csr")
        information = (self._jacobian.T @ (by_z @ self._jacobian)).toarray()
        if not np.isfinite(information).all() or np.linalg.cond(information) > 1e10:
            raise NotEstimable
        information[-1, -1] += self._ridge
        self._inverse = np.linalg.inv(information)
