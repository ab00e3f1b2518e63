"""Expectation propagation against quadrature, R's and this file's, and against the truth."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from stats.simulated import ratings

from empathykit.errors import EmpathyKitError
from empathykit.stats import fit
from empathykit.stats.solver import propagation
from empathykit.stats.solver.mixture import NoisePlusNormal

pytestmark = pytest.mark.filterwarnings("error")

QUADRATURE = json.loads((Path(__file__).parent / "answers" / "quadrature.json").read_text())
HUMAN = {"source": "human"}
CROSSED = "y3 ~ source + x + (1|rater) + (1|item)"


def ep(formula, frame, family="ordinal", **options):
    return fit(formula, frame, family, method="ep", **options)


def test_the_mixture_is_as_close_to_the_logistic_as_stated():
    x = np.linspace(-13, 0, 1301)
    cdf = NoisePlusNormal("logit", np.zeros(len(x))).curves(x)[0]
    assert_allclose(cdf, special.expit(x), atol=0.00012, rtol=0)
    assert_allclose(cdf[x >= -10], special.expit(x[x >= -10]), rtol=0.015)
    assert_allclose(cdf, special.expit(x), rtol=0.04)


@pytest.mark.parametrize("name", QUADRATURE)
def test_two_rows_a_group_against_r(name):
    r = QUADRATURE[name]
    ours = ep(r["formula"], ratings("pairs"), r["family"], link=r["link"], reference=HUMAN)
    table = pd.concat([ours.thresholds, ours.coefficients])
    assert (ours.converged, ours.notes) == (True, [])
    assert_allclose((table["estimate"] - r["estimates"]) / r["std_errors"], 0, atol=0.05)
    assert_allclose(table["std_error"], r["std_errors"], rtol=0.01)
    assert ours.variances["sd"].item() == pytest.approx(r["sd"], rel=0.02)
    assert ours.log_likelihood == pytest.approx(r["log_likelihood"], abs=0.3)


class Quadrature:
    """`y3 ~ x + (1|rater)` or `(x|rater)`, with an optional scale, by Gauss-Hermite quadrature.

    The parameters are two thresholds, the slope, the late wave's log scale if any, and the lower
    triangle of the random effects' Cholesky factor. Every rater must have equally many rows.
    """

    def __init__(self, frame, link, slopes, scaled):
        def by_rater(column):
            return column.to_numpy().reshape(frame["rater"].nunique(), -1, 1)

        self.y, self.x = by_rater(frame["y3"]), by_rater(frame["x"])
        self.late = by_rater(frame["wave"] == "late")
        self.cdf = special.expit if link == "logit" else special.ndtr
        self.width, self.scaled = 1 + slopes, scaled
        nodes, weights = special.roots_hermitenorm(25)
        self.nodes = np.array(list(product(nodes, repeat=self.width))).T
        self.weights = np.prod(list(product(weights / weights.sum(), repeat=self.width)), axis=1)

    def root(self, parameters):
        root = np.zeros((self.width, self.width))
        root[np.tril_indices(self.width)] = parameters[3 + self.scaled :]
        return root

    def joint(self, parameters):
        """For each rater and node, the node's weight times the probability of the ratings."""
        effects = self.root(parameters) @ self.nodes
        slope = parameters[2] + (effects[1] if self.width == 2 else 0)
        mean = effects[0] + slope * self.x
        scale = np.exp(parameters[3] * self.late) if self.scaled else 1
        cuts = np.array([-np.inf, *parameters[:2], np.inf])
        upper, lower = (self.cdf((cuts[k] - mean) / scale) for k in (self.y, self.y - 1))
        return np.prod(upper - lower, axis=1) * self.weights

    def loss(self, parameters):
        return -np.log(self.joint(parameters).sum(axis=1)).sum()

    def maximise(self):
        start = [-0.5, 1, 0.3, *np.zeros(int(self.scaled))]
        start += list(0.5 * np.eye(self.width)[np.tril_indices(self.width)])
        bounds = [(-3, 0.2), (0.3, 3), *[(-3, 3)] * (len(start) - 2)]
        return optimize.minimize(self.loss, start, bounds=bounds).x

    def std_errors(self, parameters):
        def gradient(point):
            return optimize.approx_fprime(point, self.loss, 1e-4)

        return np.sqrt(np.diag(np.linalg.inv(optimize.approx_fprime(parameters, gradient, 1e-4))))


@pytest.mark.parametrize(
    ("link", "slopes", "scaled"),
    [
        ("logit", False, True),
        ("probit", False, True),
        ("logit", True, False),
        ("probit", True, True),
    ],
)
def test_slopes_and_scales_against_quadrature(link, slopes, scaled):
    frame = ratings("slopes").groupby("rater").head(5) if slopes else ratings("pairs")
    formula = f"y3 ~ x + ({'x' if slopes else 1}|rater)"
    ours = ep(formula, frame, link=link, scale_by="wave" if scaled else None)
    exact = Quadrature(frame, link, slopes, scaled)
    best = exact.maximise()
    table = pd.concat([ours.thresholds, ours.coefficients, ours.log_scales])
    errors = exact.std_errors(best)[: len(table)]
    assert ours.converged
    assert_allclose((table["estimate"] - best[: len(table)]) / errors, 0, atol=0.1)
    assert_allclose(table["std_error"], errors, rtol=0.03)
    assert ours.log_likelihood == pytest.approx(-exact.loss(best), abs=0.3)
    root = exact.root(best)
    sds = np.linalg.norm(root, axis=1)
    assert_allclose(ours.variances["sd"], sds, rtol=0.03)
    if slopes:
        correlation = root[0] @ root[1] / sds.prod()
        assert ours.correlations["correlation"].item() == pytest.approx(correlation, abs=0.03)

    posterior = exact.joint(best) / exact.joint(best).sum(axis=1, keepdims=True)
    intercepts = (root @ exact.nodes)[0]
    means = posterior @ intercepts
    modes = ours.modes.query("term == '(Intercept)'")
    assert_allclose(modes["estimate"], means, atol=0.05)
    assert_allclose(modes["std_error"], np.sqrt(posterior @ intercepts**2 - means**2), rtol=0.05)


@pytest.mark.parametrize(("outcome", "family"), [("good", "binomial"), ("y3", "ordinal")])
def test_separated_rows_tell_nothing_about_the_rest(outcome, family):
    frame = ratings()
    cell = (frame["source"] == "beta") & (frame["mood"] == "upset")
    frame.loc[cell, outcome] = frame[outcome].max()
    formula = f"{outcome} ~ source * mood + (1|rater) + (1|item)"
    ours, without = (ep(formula, rows, family) for rows in (frame, frame[~cell]))
    assert ours.converged
    assert f"Separation: {cell.sum()} rows" in ours.notes[0]
    assert ours.log_likelihood == pytest.approx(without.log_likelihood, abs=1e-5)
    mine, expected = (f.contrasts("source", by="mood") for f in (ours, without))
    pd.testing.assert_frame_equal(mine.iloc[:, :-1], expected.iloc[:, :-1], atol=1e-3)


def test_two_ratings_a_response_recover_the_truth():
    """One study so large that an error of 5% is over twice the standard error."""
    generator = np.random.default_rng(0)
    response = np.repeat(np.arange(25_000), 2)
    llm = response % 2
    latent = llm + generator.normal(size=25_000)[response] + generator.logistic(size=len(llm))
    frame = pd.DataFrame({"response": response, "llm": llm, "y": np.digitize(latent, [-0.5, 1.5])})
    ours, laplace = (
        fit("y ~ llm + (1|response)", frame, "ordinal", method=m) for m in ("ep", "laplace")
    )
    effect = ours.coefficients.iloc[0]
    assert ours.variances["sd"].item() == pytest.approx(1, abs=0.05)
    assert effect["estimate"] == pytest.approx(1, abs=0.05)
    assert effect["conf_low"] < 1 < effect["conf_high"]
    assert laplace.variances["sd"].item() < 0.85


def test_a_fit_says_which_method_made_it():
    ours, default = ep(CROSSED, ratings()), fit(CROSSED, ratings(), "ordinal")
    assert (ours.method, default.method) == ("ep", "laplace")
    assert ours.summary().startswith("Ordinal mixed model (logit link, expectation propagation)")
    assert ours.to_dict()["method"] == "ep"
    assert set(ours.to_dict()) - set(default.to_dict()) == {"method"}
    assert "by EP" in repr(ours)


@pytest.mark.parametrize(
    ("formula", "family"), [("score ~ x + (1|rater)", "gaussian"), ("y3 ~ x", "ordinal")]
)
def test_an_exact_likelihood_is_left_alone(formula, family):
    ours, default = ep(formula, ratings(), family), fit(formula, ratings(), family)
    assert ours.method == default.method == "exact"
    assert ours.to_dict() == default.to_dict()
    assert "not needed" in ours.notes[0]


def test_with_many_rows_a_group_everything_derived_is_close_to_laplace():
    ours, default = ep(CROSSED, ratings()), fit(CROSSED, ratings(), "ordinal")
    for derive in (
        lambda f: f.marginal_means("source"),
        lambda f: f.probabilities("source"),
        lambda f: f.probability_contrasts("source")[["estimate", "std_error"]],
        lambda f: f.predict(),
        lambda f: f.proportional_odds_test()[["df", "p_value"]],
    ):
        pd.testing.assert_frame_equal(derive(ours), derive(default), atol=0.03)
    assert ours.joint_test("x").statistic == pytest.approx(
        default.joint_test("x").statistic, rel=0.02
    )


def test_likelihoods_are_compared_only_within_a_method():
    smaller = CROSSED.replace(" + x", "")
    full, reduced = ep(CROSSED, ratings()), ep(smaller, ratings())
    test = full.likelihood_ratio_test(reduced)
    assert test.statistic == pytest.approx(2 * (full.log_likelihood - reduced.log_likelihood))
    assert full.likelihood_ratio_test(fit("y3 ~ source + x", ratings(), "ordinal")).df == 2
    with pytest.raises(EmpathyKitError, match="same method"):
        full.likelihood_ratio_test(fit(smaller, ratings(), "ordinal"))


def test_the_bootstrap_refits_by_the_same_method():
    ours = ep("y3 ~ x + (1|rater)", ratings("pairs"))
    drawn = ours.bootstrap(lambda f: float(f.method == "ep"), runs=3, workers=1)
    assert list(drawn.draws["statistic"]) == [1, 1, 1]


def test_a_variance_of_zero_is_found():
    ours = ep("y3 ~ source + (1|rater) + (1|item)", ratings("singular"))
    assert ours.converged
    assert ours.singular


def unanimous(each, mixed):
    """Ten raters who give one answer throughout, and `mixed` raters who give both."""
    answers = [[rater % 2] * each for rater in range(10)] + [[0, 1] * (each // 2)] * mixed
    return pd.DataFrame({"rater": np.repeat(np.arange(10 + mixed), each), "y": np.ravel(answers)})


def test_sites_that_overshoot_are_damped():
    ours = ep("y ~ 1 + (1|rater)", unanimous(30, mixed=2), "binomial", link="probit")
    assert ours.converged
    assert "Expectation propagation is poor here" in ours.notes[0]


def test_an_infinite_variance_is_not_called_converged():
    ours = ep("y ~ 1 + (1|rater)", unanimous(2, mixed=0), "binomial")
    assert not ours.converged
    assert "variance of rater is extreme" in ours.notes[-1]


def test_sites_that_do_not_settle_are_reported(monkeypatch):
    monkeypatch.setattr(propagation, "_MAX_SWEEPS", 8)
    ours = ep("y ~ 1 + (1|rater)", unanimous(30, mixed=2), "binomial")
    assert not ours.converged
    assert "did not settle" in ours.notes[0]
    monkeypatch.setattr(propagation, "_MAX_SWEEPS", 1)
    with pytest.raises(EmpathyKitError, match="did not settle at the starting values"):
        ep(CROSSED, ratings())


def test_a_row_beyond_the_mixture_is_reported():
    frame = ratings("large")
    frame.loc[0, ["x", "y3"]] = 70, 1
    assert "1 of the rows all but impossible" in ep("y3 ~ x + (1|rater)", frame).notes[0]
    assert ep("y3 ~ x + (1|rater)", frame[1:]).notes == []
