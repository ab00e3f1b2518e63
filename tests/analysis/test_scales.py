"""Totals, their reliability, and guesses at the author."""

import numpy as np
import pytest
from field_designs import questionnaire
from hypothesis import given, settings
from hypothesis import strategies as st
from r_answers import ANSWERS, assert_equals_r

from empathykit import EmpathyKitError, compare
from empathykit.analysis.comparison import comparison_of
from empathykit.analysis.plans import under_plan
from empathykit.analysis.ratings import Reading, dimensions_in
from empathykit.analysis.scales.guesses import by_guess, guesses_in
from empathykit.analysis.scales.reliability import alpha, omega
from empathykit.study.settings.plan import Plan

TABLE = questionnaire(0)
WARMTH = {
    "name": "warmth",
    "of": ["understood", "cared", "heard", "dismissed"],
    "reverse": ["dismissed"],
}


def totalled(table=TABLE, columns=(), **changes):
    plan = Plan(totals=[WARMTH | changes], covariates=list(columns))
    read = under_plan(table, Reading(), plan, "plan.toml")
    return read.parts[0], read.totals[0]


def guessed(table):
    return guesses_in(dimensions_in(table))


def test_a_total_and_its_reliability_equal_rs():
    ratings, score = totalled()
    (found,), expected = score.reliability, ANSWERS["total"]
    assert found.alpha.value == pytest.approx(expected["alpha"])
    assert found.omega.value == pytest.approx(expected["omega"], abs=1e-4)
    assert [part.loading for part in found.parts] == pytest.approx(expected["loadings"], abs=1e-3)
    assert found.alpha.low < found.alpha.value < found.alpha.high
    assert found.alpha_within_raters < found.alpha.value
    comparison = comparison_of(ratings.in_order(), ratings.sources, Plan(), "gaussian")[0]
    assert_equals_r(comparison.against_baseline(comparison.main()), expected["contrast"])
    assert_equals_r([by_guess(comparison).contrast], ANSWERS["by_guess"])


@settings(max_examples=20)
@given(st.lists(st.floats(0.3, 0.9), min_size=3, max_size=8))
def test_omega_is_the_true_reliability_and_alpha_a_lower_bound(loadings):
    covariance = np.outer(loadings, loadings)
    np.fill_diagonal(covariance, 1)
    truth = sum(loadings) ** 2 / covariance.sum()
    assert omega(covariance) == pytest.approx(truth, abs=2e-3)
    assert alpha(covariance) <= truth + 1e-9


def test_a_sum_needs_every_part_and_keeps_the_plans_columns():
    table = TABLE.assign(trial=TABLE["item"].str[1:].astype(int)).iloc[1:]
    ratings, score = totalled(table, ["trial"], combine="sum")
    assert (score.bounds, score.complete, score.incomplete) == ((4, 28), 287, 1)
    answers = TABLE.query("rater == 'r3' and item == 'i5'")["rating"].to_numpy()
    (row,) = ratings.in_order().query("rater == 'r3' and item == 'i5'").itertuples()
    assert (row.rating, row.trial) == (answers[:3].sum() + 8 - answers[3], 5)


def test_a_fault_is_reversed_once():
    marked = TABLE.assign(higher_is_better=TABLE["dimension"] != "dismissed")
    expected = totalled()[0].frame["rating"]
    assert totalled(marked)[0].frame["rating"].equals(expected)
    assert totalled(marked, reverse=[])[0].frame["rating"].equals(expected)


def test_a_total_of_faults_says_that_it_is_reversed():
    ratings, score = totalled(TABLE.assign(higher_is_better=False), reverse=[])
    assert score.reversed == score.of
    assert "A higher warmth is better" in " ".join(ratings.notes)


def test_parts_need_one_scale():
    table = TABLE.query("dimension != 'heard' or rating < 7")
    with pytest.raises(EmpathyKitError, match=r"add scale = \[1, 7\]"):
        totalled(table)
    assert totalled(table, scale=[1, 7])[1].bounds == (1, 7)
    with pytest.raises(EmpathyKitError, match="Did you mean 'heard'"):
        totalled(of=["cared", "herd", "dismissed"])


def test_sensitivity_and_criterion_equal_clmms():
    found, expected = guessed(TABLE), ANSWERS["guesses"]
    assert found.n == len(TABLE) / 4
    indices = found.d_prime, found.criterion
    assert [index.estimate for index in indices] == pytest.approx(
        [expected["d_prime"], expected["criterion"]], abs=2e-3
    )
    for index, error, truth in zip(indices, expected["std_errors"], (1, 0.4), strict=True):
        assert error < index.std_error < 1.1 * error  # widened for the twelve prompts
        assert index.conf_low < truth < index.conf_high
    is_right = (TABLE["guess"] == TABLE["source"]).groupby(TABLE["source"]).mean()
    assert found.right == pytest.approx(is_right.to_dict())


def test_guesses_that_give_no_sensitivity_say_why():
    table = TABLE.query("dimension == 'cared'")
    assert "is the same" in guessed(table.assign(guess="human")).note
    assert "both human-written and" in guessed(table.query("source == 'llm'")).note
    few = guessed(table.query("rater in ['r0', 'r1']"))
    assert "by 5 raters" in few.note
    assert few.shares[0].conf_low is None
    assert guessed(table.drop(columns="guess")) is None


def test_a_published_studys_guess_rates(shared):
    reading = Reading(where={"experiment": "1"})
    found = guesses_in(dimensions_in(shared / "data/shekar/ratings.csv.gz", reading))
    expected = {"doctor": 0.502, "ai-high": 0.531, "ai-low": 0.497}
    assert found.right == pytest.approx(expected, abs=5e-4)
    assert found.d_prime.conf_low < 0 < found.d_prime.conf_high


@pytest.mark.parametrize("stretch", [lambda r: r * 0.7 + 0.15, lambda r: r * 15 - 10])
def test_decimals_and_long_scales_get_a_linear_model(stretch):
    table = TABLE.query("dimension == 'cared'")
    table = table.assign(rating=stretch(table["rating"]).round(2))
    row = compare(table).iloc[0]
    assert row["unit"] == "points"
    assert row["estimate"] == pytest.approx(table.groupby("source")["rating"].mean().diff().iloc[1])
