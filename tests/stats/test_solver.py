"""The sparse algebra against dense algebra, and the gradients against differences."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from stats.simulated import ratings

from empathykit.stats import fit
from empathykit.stats.mixed import estimation
from empathykit.stats.solver import optimise, ordering
from empathykit.stats.solver.penalty import Block, Penalty, Structure


def assert_equals_dense(structure, generator):
    penalty = Penalty(structure, generator.normal(size=len(structure.owner)))
    weights = generator.uniform(0, 2, structure.n)
    design = penalty.design.toarray()
    matrix = np.eye(structure.size) + design.T @ (design * weights[:, None])
    inverse = np.linalg.inv(matrix)
    factor = penalty.factorise(weights)
    right = generator.normal(size=(structure.size, 3))
    assert factor.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])
    assert_allclose(factor.solve(right), inverse @ right, atol=1e-9)
    assert_allclose(factor.solve(right[:, 0]), inverse @ right[:, 0], atol=1e-9)
    expected = (design @ inverse)[structure.rows, structure.effects]
    assert_allclose(penalty.times_inverse(factor), expected, atol=1e-9)


def intercepts(*groups):
    return [Block(codes, codes.max() + 1, np.ones((len(codes), 1))) for codes in groups]


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    terms=st.lists(st.tuples(st.integers(1, 12), st.integers(1, 3), st.booleans()), max_size=4),
    batches=st.integers(1, 20),
    pair_cost=st.sampled_from([0.01, 2, 1e6]),
    seed=st.integers(0, 1000),
)
def test_any_plan_gives_the_dense_answer(terms, batches, pair_cost, seed):
    generator = np.random.default_rng(seed)
    n = 12 * batches
    batch = generator.integers(batches, size=n)
    blocks = []
    for levels, width, batched in terms:
        codes = generator.integers(levels, size=n) + batched * batch * levels
        columns = generator.normal(size=(n, width)) * (generator.random((n, width)) < 0.8)
        blocks.append(Block(codes, levels * batches, columns))
    with pytest.MonkeyPatch.context() as patch:  # Small designs would otherwise all be dense.
        for name, cost in ("_PER_STEP", 0), ("_PER_BLOCK", 0), ("_PER_PAIR", pair_cost):
            patch.setattr(ordering, name, cost)
        structure = Structure(blocks, n)
    assert_equals_dense(structure, generator)


def test_a_batch_design_leaves_only_the_hubs_dense():
    rows = np.arange(3000)
    rater, item = rows // 10, rows // 50 * 10 + rows % 10
    generator = np.random.default_rng(0)
    structure = Structure(intercepts(item, rater, generator.integers(32, size=600)[item]), 3000)
    assert structure.layout.width == 32
    assert_equals_dense(structure, generator)


def test_overlapping_batches_stay_sparse():
    rows = np.arange(100_000)
    rater = rows // 10
    structure = Structure(intercepts(rater * 2 + rows % 10, rater), len(rows))
    assert structure.layout.length < 1e6


def test_a_rater_who_rates_everything_does_not_join_the_batches():
    rows = np.arange(20_000)
    rater = np.append(rows // 10, np.full(4000, 2000))
    item = np.append(rows // 50 * 10 + rows % 10, np.arange(4000))
    assert Structure(intercepts(item, rater), len(item)).layout.length < 1e5


@pytest.mark.parametrize(
    ("means", "singular"), [((3.0, -3.0, 0.0), True), ((4.0, -4.0, 0.0), False)]
)
def test_the_higher_of_two_peaks_is_found(means, singular):
    """Two large groups that agree favour no variance, and single rows far apart favour a lot."""
    group = np.array([0] * 40 + [1] * 40 + [2, 3, 4])
    y = np.array([*np.linspace(-1.7, 1.7, 40)] * 2 + [*means])

    def profile(theta):
        covariance = np.eye(len(y)) + theta**2 * (group[:, None] == group)
        inverse = np.linalg.inv(covariance)
        residuals = y - inverse.sum(axis=0) @ y / inverse.sum()
        spread = np.log(2 * np.pi * residuals @ inverse @ residuals / len(y))
        return -(np.linalg.slogdet(covariance)[1] + len(y) * (1 + spread)) / 2

    curve = np.array([profile(theta) for theta in np.linspace(0, 5, 251)])
    assert curve[0] > curve[1]
    assert (np.diff(curve) > 0).any()
    ours = fit("y ~ 1 + (1|group)", pd.DataFrame({"y": y, "group": group}), reml=False)
    assert ours.log_likelihood == pytest.approx(curve.max(), abs=1e-3)
    assert ours.singular == singular


@pytest.fixture
def objective_of(monkeypatch):
    """The objective and start that `fit` hands to the optimiser."""
    seen = []

    def spy(objective, point, *_):
        seen.append((objective, point.x))
        return optimise.minimise(objective, point)

    monkeypatch.setattr(estimation, "best_optimum", spy)
    return lambda *args, **options: (fit(*args, **options), *seen[-1])


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("score", {}),
        ("score", {"reml": False}),
        ("good", {"family": "binomial", "link": "probit"}),
        ("y5", {"family": "ordinal", "scale_by": "wave", "thresholds_by": "mood"}),
        ("y5", {"family": "ordinal", "scale_by": "source", "link": "probit"}),
        ("good", {"family": "binomial", "link": "probit", "method": "ep"}),
        ("y5", {"family": "ordinal", "scale_by": "wave", "thresholds_by": "mood", "method": "ep"}),
    ],
)
def test_gradient_is_exact(objective_of, outcome, options):
    formula = f"{outcome} ~ source + x + (x|rater) + (1|item) + (0 + wave||topic)"
    _, objective, x = objective_of(formula, ratings(), **options)
    x = x + np.random.default_rng(0).normal(0, 0.05, len(x))

    def value(point):
        return objective.evaluate(point, None, exact=True).value

    differences = [(value(x + step) - value(x - step)) / 2e-5 for step in 1e-5 * np.eye(len(x))]
    assert_allclose(objective.evaluate(x, None, exact=True).gradient, differences, atol=1e-5)


@pytest.mark.parametrize(("outcome", "family"), [("score", "gaussian"), ("y3", "ordinal")])
@pytest.mark.parametrize("theta", [0.0, 1e-6, 8.0])
def test_the_search_escapes_a_bad_start(objective_of, outcome, family, theta):
    """Zero is a stationary point, at which a check of the gradient alone would stop."""
    best, objective, x = objective_of(
        f"{outcome} ~ x + (x|rater) + (1|item)", ratings("slopes"), family
    )
    x = np.append(x[:-4], np.full(4, theta))
    optimum = optimise.minimise(objective, objective.evaluate(x, None, exact=True))
    assert optimum.converged
    assert -optimum.point.value == pytest.approx(best.log_likelihood, abs=1e-5)
