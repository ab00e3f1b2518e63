import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from statsmodels.regression.linear_model import OLS

from empathykit import fit
from empathykit.stats.latent.covariance import Residuals, covariance
from empathykit.stats.latent.estimate import Clusters, Estimate
from empathykit.stats.latent.margin import Margin

CUTS = (-0.9, 0.1, 0.8)


def margin(labels, cells=None, sides=None, covariates=(), start=0, size=None):
    zeros, rows = np.zeros(len(labels), int), start + np.arange(len(labels))
    cells, sides = (zeros if given is None else given for given in (cells, sides))
    return Margin(labels, cells, sides, np.ones(len(labels)), covariates, rows, size or len(labels))


def paired_labels(correlation, n, seed=0):
    latent = np.random.default_rng(seed).multivariate_normal(
        [0, 0.5], [[1, correlation], [correlation, 1]], n
    )
    return np.searchsorted(CUTS, latent[:, 0]), np.searchsorted(CUTS[:2], latent[:, 1])


def polychoric(first, second, **design):
    n = len(first)
    both = [
        Residuals(margin(labels, start=start, size=2 * n, **design), np.ones(n))
        for labels, start in ((first, 0), (second, n))
    ]
    return covariance(*both, [(1, np.tile(np.arange(n), 2))])


def test_a_margin_is_the_ordered_probit_model_with_a_scale_for_each_side():
    random = np.random.default_rng(0)
    cells, x = random.integers(3, size=3000), random.normal(size=3000)
    sides = (cells > 0).astype(int)
    labels = np.searchsorted(CUTS, 0.3 * cells + 0.2 * x + random.normal(0, 1 + 0.5 * sides))
    ours = margin(labels, cells, sides, [x])
    frame = pd.DataFrame(
        {"y": labels, "cell": cells.astype(str), "side": sides.astype(str), "x": x}
    )
    theirs = fit("y ~ cell + x", frame, "ordinal", link="probit", scale_by="side")

    log_ratio = theirs.log_scales["estimate"][0]
    assert ours.log_spread_ratio().value == pytest.approx(log_ratio, abs=1e-4)
    gap = theirs.coefficients.set_index("term")["estimate"]["cell2"] / np.exp(log_ratio / 2)
    assert ours.mean({2: 1, 0: -1}).value == pytest.approx(gap, abs=1e-4)
    ours.shrink_spreads(0.5)
    assert ours.log_spread_ratio().value == pytest.approx(log_ratio / 2, abs=0.01)


@pytest.mark.parametrize("correlation", [-0.4, 0.2, 0.55, 0.9])
def test_a_covariance_is_close_to_the_maximum_likelihood_polychoric(correlation):
    first, second = paired_labels(correlation, 20_000)
    counts = pd.crosstab(first, second).to_numpy()
    edges = [
        np.clip(stats.norm.ppf(np.append(0, total.cumsum() / total.sum())), -8, 8)
        for total in (counts.sum(axis=1), counts.sum(axis=0))
    ]
    nodes, weights = np.polynomial.legendre.leggauss(60)
    half = np.diff(edges[0])[:, None] / 2
    x = edges[0][:-1, None] + half * (nodes + 1)

    def deviance(r):
        given_x = np.diff(stats.norm.cdf((edges[1] - r * x[..., None]) / np.sqrt(1 - r * r)))
        cells = np.einsum("ix,ixj->ij", half * weights * stats.norm.pdf(x), given_x)
        return -np.sum(counts * np.log(cells.clip(1e-12)))

    best = optimize.minimize_scalar(deviance, bounds=(-0.98, 0.98)).x
    assert polychoric(first, second).value == pytest.approx(best, abs=0.004)


@pytest.mark.parametrize("correlation", [0.3, 0.8])
def test_a_pairs_influence_is_what_leaving_it_out_changes(correlation):
    first, second = paired_labels(correlation, 4000)
    design = {"cells": np.arange(4000) % 2, "sides": np.arange(4000) % 2}
    whole = polychoric(first, second, **design)
    for at in range(6):
        rest = {name: np.delete(values, at) for name, values in design.items()}
        without = polychoric(np.delete(first, at), np.delete(second, at), **rest)
        predicted = whole.influence[0, [at, 4000 + at]].sum()
        assert whole.value - without.value == pytest.approx(predicted, rel=0.1, abs=1e-5)


def test_a_covariance_on_the_wider_side_may_exceed_the_narrower_sides_variance():
    random, n = np.random.default_rng(0), 8000
    sides = np.arange(n) % 2
    latent = random.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], n).T * np.where(
        sides, 1.5, 1 / 1.5
    )
    both = [
        Residuals(margin(np.searchsorted(CUTS, z), sides, sides, start=at, size=2 * n), np.ones(n))
        for z, at in zip(latent, (0, n), strict=True)
    ]
    wider = np.tile(np.where(sides, np.arange(n), -1), 2)
    assert covariance(*both, [(1, wider)]).value == pytest.approx(0.7 * 1.5**2, abs=0.15)


def test_errors_equal_statsmodels_two_way_clustered_ones():
    random = np.random.default_rng(0)
    items, raters = random.integers(300, size=(2, 4000))
    y = random.normal(size=300)[items] + random.normal(size=300)[raters] + random.normal(size=4000)
    groups = {"groups": np.column_stack([items, raters]), "use_correction": False}
    theirs = OLS(y, np.ones(4000)).fit(cov_type="cluster", cov_kwds=groups).bse[0]
    mean = Estimate(y.mean(), np.tile((y - y.mean()) / 4000, (2, 1)))
    assert Clusters(items, raters).error(mean, 10**9, 10**9)[0] == pytest.approx(theirs)
