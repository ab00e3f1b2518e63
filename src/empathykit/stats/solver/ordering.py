"""Choose the order in which random effects are eliminated.

Two effects are neighbours if a row involves both. The plan has three parts:

1. Stages: sets of effects with few neighbours, none of them in the same set (responses, then
   items). A stage is a diagonal block, so it is eliminated in one vectorised step.
2. Blocks: what remains falls into connected components (the raters of one batch), which are
   factorised as stacks of small dense matrices.
3. The border: hubs that would join the components into one (emotions), factorised last as one
   dense matrix. In a design without batches, everything left after the stages is border.

A rough cost model picks the number of stages and the border. It affects speed, never results.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from empathykit.stats.arrays import Ints, Mask, Sparse
from empathykit.stats.memory import available

# Nanoseconds per evaluation of the likelihood.
_PER_PAIR = 20.0
_PER_STEP = 2e5
_PER_BLOCK = 4e3
_PER_CELL = 10.0
_PER_FLOP = 0.05
_BYTES_PER_PAIR = 80


@dataclass(frozen=True)
class Stage:
    """Effects eliminated together. Pivot i has `neighbours[starts[i]:starts[i + 1]]`."""

    pivots: Ints
    starts: Ints
    neighbours: Ints


@dataclass(frozen=True)
class Tail:
    """What the stages leave. Each of `stacks` has a row of effects per block of one size."""

    stacks: list[Ints]
    border: Ints
    cost: float


def plan(design: Sparse, terms: Ints) -> tuple[list[Stage], Tail]:
    """Plan the factorisation of I + design' W design. `terms` gives each column's random term."""
    graph = _pattern(design.T @ design)
    effects = np.arange(len(terms))
    stages: list[Stage] = []
    tail = _best_tail(graph, effects, terms)
    while len(effects) and tail.cost > 2 * _PER_STEP:
        for chosen, cost in _candidates(graph, terms, tail):
            rest = np.flatnonzero(~chosen)
            links = graph[np.flatnonzero(chosen)][:, rest]
            filled = _pattern(graph[rest][:, rest] + links.T @ links)
            shorter = _best_tail(filled, effects[rest], terms[rest])
            if cost + shorter.cost < 0.98 * tail.cost:
                break
        else:
            break
        starts = links.indptr.astype(np.intp)
        stages.append(Stage(effects[chosen], starts, effects[rest][links.indices]))
        graph, effects, terms, tail = filled, effects[rest], terms[rest], shorter
    return stages, tail


def bytes_needed(stages: list[Stage], tail: Tail) -> float:
    """An estimate of the peak memory of fitting with this plan."""
    pairs = sum(_pair_count(np.diff(stage.starts)) for stage in stages)
    border = len(tail.border)
    cells = border**2 + sum(stack.size * (stack.shape[1] + border) for stack in tail.stacks)
    return _BYTES_PER_PAIR * pairs + 5 * 8.0 * cells


def _pair_count(degrees: Ints) -> float:
    return float(np.sum(degrees * (degrees + 1.0) / 2))


def _pattern(matrix: Any) -> Sparse:
    """Ones at the entries of a symmetric matrix, which may be stored by row or by column."""
    return csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)


def _candidates(graph: Sparse, terms: Ints, tail: Tail) -> list[tuple[Mask, float]]:
    """Sets that could be the next stage, with their costs. The most promising comes first."""
    degree = np.diff(graph.indptr)
    sets = [_independent_set(graph)]
    # Low degrees alone would mix two crossed terms, and leave more than the smaller one behind.
    largest = (terms == np.bincount(terms).argmax()) & ~_hubs(degree, terms)
    if np.all((graph @ largest.astype(float))[largest] == 1) and np.any(largest & ~sets[0]):
        sets.append(largest)
    found = []
    for chosen in sets:
        pairs = _pair_count(degree[chosen] - 1)
        cost = _PER_STEP + _PER_PAIR * pairs
        if cost < tail.cost and (pairs < 1e6 or pairs * _BYTES_PER_PAIR < available() / 4):
            found.append((chosen, cost))
    return sorted(found, key=lambda pair: pair[1] + tail.cost * np.mean(~pair[0]) ** 3)


def _hubs(degree: Ints, terms: Ints) -> Mask:
    """The effects with far more neighbours than is usual in their term."""
    hubs = np.zeros(len(terms), dtype=bool)
    for term in np.unique(terms):
        hubs |= (terms == term) & (degree > 10 * np.median(degree[terms == term]))
    return hubs


def _independent_set(graph: Sparse) -> Mask:
    """Effects of low degree, no two of them neighbours. The graph includes its diagonal."""
    degree = np.diff(graph.indptr)
    size = len(degree)
    # Ties are broken by a scrambled index: in index order a chain would yield one pivot a stage.
    rank = degree + (np.arange(size) * 0.6180339887498949) % 1
    free = degree <= 2 * np.quantile(degree, 0.3) + 2
    chosen = np.zeros(size, dtype=bool)
    for _ in range(4):
        ranks = np.where(free, rank, np.inf)
        chosen |= free & (ranks == np.minimum.reduceat(ranks[graph.indices], graph.indptr[:-1]))
        free &= graph @ chosen.astype(float) == 0
        if not free.any():
            break
    return chosen


def _best_tail(graph: Sparse, effects: Ints, terms: Ints) -> Tail:
    """Try as the border: unusually connected effects, plus ever more terms, smallest first."""
    best = Tail([], effects, _dense_cost(len(effects)))
    present, sizes = np.unique(terms, return_counts=True)
    border = _hubs(np.diff(graph.indptr), terms)
    for term in present[np.argsort(sizes, kind="stable")]:
        if _dense_cost(int(border.sum())) + _PER_STEP >= best.cost:
            break
        tail = _split(graph, effects, border)
        best = tail if tail.cost < best.cost else best
        border |= terms == term
    return best


def _split(graph: Sparse, effects: Ints, border: Mask) -> Tail:
    inner = np.flatnonzero(~border)
    within = graph[inner][:, inner] if border.any() else graph
    # On a symmetric graph strong components are the components, and need no transpose.
    _, labels = connected_components(within, connection="strong")
    sizes = np.bincount(labels)[labels]
    order = np.lexsort((labels, sizes))
    members, sizes = effects[inner][order], sizes[order]
    stacks = [members[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    width = int(border.sum())
    cost = _dense_cost(width)
    for stack in stacks:
        count, size = stack.shape
        cost += _PER_STEP + count * (_PER_BLOCK * (size > 1) + 2 * _dense_cost(size))
        cost += stack.size * width * (2 * _PER_CELL + 6 * _PER_FLOP * (size + width))
    return Tail(stacks, effects[border], cost)


def _dense_cost(size: int) -> float:
    return _PER_CELL * size**2 + _PER_FLOP * size**3
