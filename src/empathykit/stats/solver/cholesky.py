"""A sparse Cholesky factorisation, its solves and its selected inverse, in vectorised NumPy.

A matrix is one flat vector: each stage's diagonal and links, each stack of blocks, the panel
between blocks and border, then the border. `Layout.position` says where an entry lives. The
selected inverse (Takahashi's recurrences) comes back in the same layout.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import lapack

from empathykit.stats.arrays import Floats, Ints, Pattern
from empathykit.stats.solver.ordering import Stage, Tail
from empathykit.stats.solver.pairs import Pairs


@dataclass
class _Step:
    """A stage in elimination order, with its places in the flat vector."""

    effects: slice
    diagonal: slice
    links: slice
    pattern: Pattern  # of the links, with a column for each later effect
    owners: Ints
    neighbours: Ints
    pairs: Pairs
    targets: Ints = field(init=False)  # where each pair of neighbours is stored


@dataclass(frozen=True)
class _Stack:
    rows: slice
    cells: slice
    shape: tuple[int, int, int]


class Layout:
    """Index maps for one sparsity pattern. Effect e is number `rank[e]` in elimination order."""

    def __init__(self, stages: list[Stage], tail: Tail) -> None:
        parts = [*(s.pivots for s in stages), *(s.ravel() for s in tail.stacks), tail.border]
        self.rank = np.argsort(np.concatenate(parts))
        self.size = size = len(self.rank)
        self.steps: list[_Step] = []
        effect = cell = 0
        keys = []
        for stage in stages:
            count, entries = len(stage.pivots), len(stage.neighbours)
            owners = np.repeat(np.arange(count), np.diff(stage.starts))
            # In this order, a link's updates all go to one row.
            neighbours = np.sort(owners * size + self.rank[stage.neighbours]) - owners * size
            keys += [
                (effect + np.arange(count)) * (size + 1),
                (effect + owners) * size + neighbours,
            ]
            spans = _span(effect, count), _span(cell, count), _span(cell + count, entries)
            pairs, later = Pairs(stage.starts), effect + count
            pattern = Pattern(neighbours - later, stage.starts, (count, size - later))
            self.steps.append(_Step(*spans, pattern, owners, neighbours, pairs))
            effect, cell = effect + count, cell + count + entries
        all_keys = np.concatenate([*keys, self.rank[:0]])
        self._places = np.argsort(all_keys, kind="stable")
        self._keys = all_keys[self._places]

        self.width = width = len(tail.border)
        self.inner = slice(effect, size - width)
        self.stacks: list[_Stack] = []
        # The entry of effects low <= high is at `_panel_base[low] + high` if high is in the
        # border (whose rows follow the panel's), and else at `_base[low] + high`.
        self._base = np.zeros(size, dtype=np.intp)
        for members in tail.stacks:
            count, side = members.shape
            local = np.arange(members.size)
            self._base[effect + local] = cell + local * side - (effect + local // side * side)
            rows = _span(effect - self.inner.start, members.size)
            self.stacks.append(_Stack(rows, _span(cell, members.size * side), (count, side, side)))
            effect, cell = effect + members.size, cell + members.size * side
        self.panel = _span(cell, (effect - self.inner.start) * width)
        self.border = _span(self.panel.stop, width * width)
        self._panel_base = cell + (np.arange(size) - self.inner.start) * width - effect
        self.length = self.border.stop

        for step in self.steps:
            step.targets = self._position(*step.pairs.ends(step.neighbours))

    def position(self, one: Ints, other: Ints) -> Ints:
        """Where entries of the pattern are stored. Dense parts keep their upper triangle."""
        return self._position(np.minimum(one, other), np.maximum(one, other))

    def _position(self, low: Ints, high: Ints) -> Ints:
        places: Ints = self._panel_base.take(low)
        in_block = np.flatnonzero(high < self.inner.stop)
        places[in_block] = self._base.take(low[in_block])
        places += high
        staged = np.flatnonzero(low < self.inner.start)
        found = np.searchsorted(self._keys, low[staged] * self.size + high[staged])
        places[staged] = self._places[found]
        return places


class Factor:
    """The factorisation of a positive definite matrix. It overwrites `values`.

    Raises `numpy.linalg.LinAlgError` if the matrix is not positive definite.
    """

    def __init__(self, layout: Layout, values: Floats) -> None:
        self._layout = layout
        self._stages: list[tuple[_Step, Floats, Any, Any]] = []
        roots = []
        for step in layout.steps:
            pivots, links = values[step.diagonal], values[step.links]
            if not pivots.min() > 0:
                raise np.linalg.LinAlgError("A pivot is not positive.")
            ratios = links / pivots.take(step.owners)
            update = ratios.take(step.pairs.first)
            update *= links.take(step.pairs.second)
            np.subtract.at(values, step.targets, update)
            matrices = step.pattern.matrix(ratios), step.pattern.transposed(ratios)
            self._stages.append((step, pivots, *matrices))
            roots.append(np.sqrt(pivots))

        inner, width = layout.inner.stop - layout.inner.start, layout.width
        self._whiteners = [_whitener(values[s.cells].reshape(s.shape)) for s in layout.stacks]
        roots += [1 / np.einsum("bii->bi", whitener).ravel() for whitener in self._whiteners]
        self._panel = self._whiten(values[layout.panel].reshape(inner, width))
        self._border = values[layout.border].reshape(width, width).T
        if width:
            if inner:
                self._border -= self._panel.T @ self._panel
            self._border, failed = lapack.dpotrf(self._border, lower=1, overwrite_a=1, clean=0)
            if failed:
                raise np.linalg.LinAlgError("The border is not positive definite.")
            roots.append(np.diagonal(self._border))
        self.log_determinant = 2 * sum(float(np.log(root).sum()) for root in roots)

    def solve(self, right: Floats) -> Floats:
        """The inverse times a vector or a matrix."""
        layout = self._layout
        x = np.array(right[:, None] if right.ndim == 1 else right, order="C")
        for step, pivots, _, transposed in self._stages:
            x[step.effects.stop :] -= transposed @ x[step.effects]
            x[step.effects] /= pivots[:, None]
        inner, border = self._whiten(x[layout.inner]), x[layout.inner.stop :]
        if border.size:
            border[:] = lapack.dpotrs(self._border, border - self._panel.T @ inner, lower=1)[0]
            inner -= self._panel @ border
        x[layout.inner] = self._whiten(inner, transpose=True)
        for step, _, matrix, _ in reversed(self._stages):
            x[step.effects] -= matrix @ x[step.effects.stop :]
        return x.reshape(right.shape)

    def selected_inverse(self) -> Floats:
        """The inverse's entries at every place of the layout."""
        layout, width = self._layout, self._layout.width
        out = np.empty(layout.length)
        border = out[layout.border].reshape(width, width).T
        if width:
            border[:] = self._border
            lapack.dpotri(border, lower=1, overwrite_c=1)
        if layout.stacks:
            ratios = self._whiten(self._panel, transpose=True)
            panel = out[layout.panel].reshape(ratios.shape)
            np.matmul(ratios, -(np.tril(border) + np.tril(border, -1).T), out=panel)
            for stack, whitener in zip(layout.stacks, self._whiteners, strict=True):
                shape = (*stack.shape[:2], width)
                blocks = whitener.mT @ whitener
                blocks -= panel[stack.rows].reshape(shape) @ ratios[stack.rows].reshape(shape).mT
                out[stack.cells] = blocks.ravel()
        for step, pivots, matrix, _ in reversed(self._stages):
            out[step.links] = links = -step.pairs.apply(out.take(step.targets), matrix.data)
            shared = np.bincount(step.owners, links * matrix.data, len(pivots))
            out[step.diagonal] = 1 / pivots - shared
        return out

    def _whiten(self, rows: Floats, transpose: bool = False) -> Floats:
        """Multiply by the inverse of the blocks' Cholesky factor, or by its transpose."""
        out = np.empty(rows.shape)
        for stack, whitener in zip(self._layout.stacks, self._whiteners, strict=True):
            shape = (*stack.shape[:2], rows.shape[1])
            np.matmul(
                whitener.mT if transpose else whitener,
                rows[stack.rows].reshape(shape),
                out=out[stack.rows].reshape(shape),
            )
        return out


def _span(start: int, length: int) -> slice:
    return slice(start, start + length)


def _whitener(blocks: Floats) -> Floats:
    """The inverse Cholesky factors of a stack of matrices given by their upper triangles."""
    lower = np.linalg.cholesky(blocks.mT)
    count, side, _ = lower.shape
    if count < 3 * side:
        return np.stack([lapack.dtrtri(block, lower=1)[0] for block in lower])
    # Many small blocks: forward substitution, one row of every block at a time.
    inverse = np.zeros(lower.shape)
    for i in range(side):
        inverse[:, i, i] = 1
        inverse[:, i, :i] = -np.einsum("bk,bkj->bj", lower[:, i, :i], inverse[:, :i, :i])
        inverse[:, i] /= lower[:, i, i, None]
    return inverse
