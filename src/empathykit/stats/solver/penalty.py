"""The random-effects design A = Z L(theta), and the penalised Hessian I + A' W A.

Random effects are b = L u with u standard normal, as in lme4. L has one lower-triangular block
per term, whose entries are theta. Their signs are free, so the optimiser needs no bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from empathykit.stats.arrays import SIGNS, Floats, Ints, Mask, Pattern, Sparse
from empathykit.stats.memory import require
from empathykit.stats.solver.cholesky import Factor, Layout
from empathykit.stats.solver.ordering import bytes_needed, plan
from empathykit.stats.solver.pairs import Pairs


@dataclass(frozen=True)
class Block:
    """One random term: each row's level and its values of the term's correlated columns.

    In a signed term, `codes` has two rows, and the second level's effect is subtracted.
    """

    codes: Ints
    levels: int
    columns: Floats

    @property
    def width(self) -> int:
        return int(self.columns.shape[1])

    @property
    def sides(self) -> Ints:
        return np.atleast_2d(self.codes)

    @property
    def counts(self) -> Ints:
        """The number of rows that each level has an effect on."""
        return np.bincount(self.sides[:, self.columns.any(axis=1)].ravel(), minlength=self.levels)


class Structure:
    """Everything about the random effects that does not depend on the parameters."""

    def __init__(self, blocks: Sequence[Block], n: int) -> None:
        self.n = n
        self.blocks = list(blocks)
        self._offsets = np.cumsum([0, *(block.levels * block.width for block in blocks)])
        places = [(b, r, c) for b, block in enumerate(blocks) for r, c in _triangle(block.width)]
        self.owner, row, column = np.array(places, dtype=np.intp).reshape(-1, 3).T
        self.on_diagonal = row == column
        # A row has a slot for each of a block's columns, on each of its sides.
        slots = np.cumsum([0, *(block.width * len(block.sides) for block in blocks)])

        # Column c of a block of A mixes columns c and later of Z.
        used = np.zeros((n, slots[-1]), dtype=bool)
        effects = np.zeros((n, slots[-1]), dtype=np.intp)
        for block, slot, offset in zip(blocks, slots, self._offsets, strict=False):
            for c in range(block.width):
                sides = slot + c + block.width * np.arange(len(block.sides))
                used[:, sides] = block.columns[:, c:].any(axis=1, keepdims=True)
                effects[:, sides] = offset + block.sides.T * block.width + c
        counts = used.sum(axis=1)
        require(
            50.0 * float(counts @ (counts + 1)),
            f"each row has up to {counts.max()} random effects",
            "Use fewer random slopes.",
        )
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.rows = np.repeat(np.arange(n), counts)
        seen = np.bincount(effects[used], minlength=self._offsets[-1]) > 0
        compact = (np.cumsum(seen) - 1)[effects[used]]
        self.size = int(seen.sum())

        terms = np.repeat(np.arange(len(blocks)), np.diff(self._offsets))[seen]
        pattern = csr_array((np.ones(len(compact)), compact, self.starts), shape=(n, self.size))
        stages, tail = plan(pattern, terms)
        joined = len(tail.border) + max((stack.shape[1] for stack in tail.stacks), default=0)
        require(
            bytes_needed(stages, tail),
            f"its crossed groups tie {joined:,} random effects into one dense matrix",
            "Drop a random term, or fit a subset of the data. Designs in batches need far less.",
        )
        self.layout = Layout(stages, tail)
        self.effects = self.layout.rank[compact]
        self._rank = np.full(len(seen), -1)
        self._rank[seen] = self.layout.rank
        self.pairs = Pairs(self.starts)
        self.places = self.layout.position(*self.pairs.ends(self.effects))
        self.pattern = Pattern(self.effects, self.starts, (n, self.size))
        self.assembly = Pattern(
            self.places, self.pairs.starts[self.starts], (n, self.layout.length)
        )
        self.diagonal = self.layout.position(np.arange(self.size), np.arange(self.size))

        # The entries of A are linear in theta: `basis @ theta`. Transposes are kept, here and
        # elsewhere, because making one costs as much as a product with it.
        entry = (np.cumsum(used) - 1).reshape(used.shape)
        self.derivatives: list[Sparse] = []
        where, data = [self.rows[:0]], [np.zeros(0)]
        for b, r, c in places:
            values, signs = blocks[b].columns[:, r], SIGNS[: len(blocks[b].sides)]
            present = values != 0
            where.append(entry[:, slots[b] + c : slots[b + 1] : blocks[b].width][present].ravel())
            data.append(np.outer(values[present], signs).ravel())
            ends = np.cumsum(present) * len(signs)
            parts = data[-1], self.effects[where[-1]], np.concatenate([[0], ends])
            self.derivatives.append(csr_array(parts, shape=(n, self.size)))
        self.transposed_derivatives = [change.T for change in self.derivatives]
        self.by_theta = csr_array(
            (np.concatenate(data), np.concatenate(where), np.cumsum([len(w) for w in where])),
            shape=(len(places), len(self.rows)),
        )
        self.basis = self.by_theta.T

    @property
    def is_sd(self) -> Mask:
        """Which parameters are the SD of a term that has no other."""
        return np.asarray(np.bincount(self.owner)[self.owner] == 1)

    def start(self, sd: float) -> Floats:
        """Independent effects of equal size."""
        return np.where(self.on_diagonal, sd, 0.0)

    def reach(self, theta: Floats) -> Floats:
        """For each parameter, the size of a large change in it."""
        return np.asarray(np.sqrt(0.25 + np.bincount(self.owner, theta**2)[self.owner]))

    def roots(self, theta: Floats) -> list[Floats]:
        """Each block of L."""
        roots = [np.zeros((block.width, block.width)) for block in self.blocks]
        for b, root in enumerate(roots):
            root[np.tril_indices(len(root))] = theta[self.owner == b]
        return roots

    def conditional(self, u: Floats, factor: Factor) -> list[tuple[Floats, Floats]]:
        """For each block, every level's modes of u and their covariance matrix."""
        inverse = factor.selected_inverse()
        out = []
        for block, offset in zip(self.blocks, self._offsets, strict=False):
            width = block.width
            rank = self._rank[offset : offset + block.levels * width].reshape(-1, width)
            one, other = np.broadcast_arrays(rank[:, :, None], rank[:, None, :])
            seen = (one >= 0) & (other >= 0)
            covariance = np.tile(np.eye(width), (block.levels, 1, 1))
            covariance[seen] = inverse[self.layout.position(one[seen], other[seen])]
            out.append((np.where(rank >= 0, u[rank], 0.0), covariance))
        return out


class Penalty:
    """The design A at one value of theta."""

    def __init__(self, structure: Structure, theta: Floats) -> None:
        self.structure = s = structure
        self.theta = theta
        self.entries: Floats = s.basis @ theta
        self.design = s.pattern.matrix(self.entries)
        self.transposed = s.pattern.transposed(self.entries)
        self._assembly = s.assembly.transposed(np.multiply(*s.pairs.ends(self.entries)))

    def factorise(self, weights: Floats) -> Factor:
        """Factorise H = I + A' W A."""
        values = np.asarray(self._assembly @ weights)
        values[self.structure.diagonal] += 1
        return Factor(self.structure.layout, values)

    def times_inverse(self, factor: Factor) -> Floats:
        """The entries of A H^-1 at the places where A has entries."""
        s = self.structure
        return s.pairs.apply(factor.selected_inverse().take(s.places), self.entries)

    def information(self, factor: Factor, weights: Floats, u: Floats, residuals: Floats) -> Floats:
        """The average information, which is a cheap stand-in for the Hessian in theta."""
        s = self.structure
        if not len(self.theta):
            return np.zeros((0, 0))
        changes = zip(s.derivatives, s.transposed_derivatives, strict=True)
        columns = [change @ u + self.design @ (back @ residuals) for change, back in changes]
        variates = np.array(columns).T
        weighted = variates * weights[:, None]
        projected = np.asarray(self.transposed @ weighted)
        return np.asarray((variates.T @ weighted - projected.T @ factor.solve(projected)) / 2)

    def bend(self, gradient: Floats) -> Floats:
        """The curvature that comes of a variance being a square, which is all there is at zero."""
        s, theta = self.structure, self.theta
        bend = np.divide(gradient, theta, out=np.zeros(len(theta)), where=theta != 0)
        return np.where(s.on_diagonal, np.abs(bend), 0) + 0.05 / s.reach(theta) ** 2


def _triangle(width: int) -> list[tuple[int, int]]:
    return [(row, column) for row in range(width) for column in range(row + 1)]
