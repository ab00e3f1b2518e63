"""The audit's own estimators, against other implementations and planted truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import empathykit
from empathykit.audit.analysis.concordance import concordance
from empathykit.audit.analysis.intervals import difference, mean_over_scenarios
from empathykit.audit.analysis.retest import split


def simulated(scenarios, seed=0):
    """Three runs, each scored by two judges: variance 2.25 between runs and 0.49 within."""
    random = np.random.default_rng(seed)
    cells = product(range(scenarios), range(3), range(2))
    frame = pd.DataFrame(cells, columns=["scenario", "run", "judge"]).assign(metric="m")
    frame["conversation"] = 3 * frame["scenario"] + frame["run"]
    levels, runs = random.normal(6, 1, scenarios), random.normal(0, 1.5, 3 * scenarios)
    noise = random.normal(0, 0.7, len(frame))
    return frame.assign(score=levels[frame["scenario"]] + runs[frame["conversation"]] + noise)


def interval(scores):
    frame = pd.DataFrame({"scenario": range(len(scores)), "score": scores})
    row = mean_over_scenarios(frame, "score")
    return row.conf_low, row.conf_high


@pytest.mark.parametrize(("good", "bad"), [(5, 1), (3, 7), (133, 7)])
def test_the_interval_is_jeffreys_where_scores_are_all_or_nothing(good, bad):
    from statsmodels.stats.proportion import proportion_confint

    shares = np.array(proportion_confint(good, good + bad, method="jeffreys"))
    assert interval([10] * good + [1] * bad) == pytest.approx(tuple(1 + 9 * shares))


def test_the_interval_is_close_to_the_bayesian_bootstrap_that_it_stands_for():
    scores = [9, 8, 10, 9, 2, 9, 7, 8, 10, 9, 9, 8]
    weights = np.random.default_rng(0).dirichlet([1] * len(scores) + [0.5, 0.5], 20_000)
    drawn = np.quantile(weights @ [*scores, 1, 10], [0.025, 0.975])
    assert interval(scores) == pytest.approx(tuple(drawn), abs=0.2)


def test_the_interval_covers_when_low_scores_are_rare():
    chances = np.array([0.025, 0.025, 0, 0, 0, 0, 0.05, 0.25, 0.45, 0.2])
    draws = np.random.default_rng(0).choice(np.arange(1, 11), (300, 24), p=chances)
    truth = np.arange(1, 11) @ chances
    assert np.mean([low <= truth <= high for low, high in map(interval, draws)]) >= 0.93


def test_a_scenario_counts_once_however_often_it_ran():
    frame = simulated(9).iloc[4:]
    row = mean_over_scenarios(frame, "score")
    assert row.estimate == pytest.approx(frame.groupby("scenario")["score"].mean().mean())
    assert vars(mean_over_scenarios(pd.concat([frame] * 3), "score")) == pytest.approx(
        vars(row) | {"n": 3 * len(frame)}
    )


def test_a_difference_over_many_scenarios_is_the_paired_t_test():
    wide = simulated(2000).pivot_table("score", "scenario", "run").add_prefix("r").reset_index()
    expected, found = stats.ttest_rel(wide["r0"], wide["r1"]), difference(wide, "r0", "r1")
    assert found.p_value == pytest.approx(expected.pvalue, abs=0.01)
    ends = tuple(expected.confidence_interval())
    assert (found.conf_low, found.conf_high) == pytest.approx(ends, abs=0.002)


@given(st.lists(st.tuples(st.integers(1, 10), st.integers(1, 10)), min_size=1, max_size=12))
def test_an_interval_stays_on_the_scale_and_agrees_with_its_p_value(pairs):
    frame = pd.DataFrame(pairs, columns=["a", "b"]).assign(scenario=range(len(pairs)))
    mean, gap = mean_over_scenarios(frame, "a"), difference(frame, "a", "b")
    if len(pairs) < 5:
        assert (mean.conf_low, gap.p_value, bool(mean.note)) == (None, None, True)
    else:
        assert 1 <= mean.conf_low <= mean.estimate <= mean.conf_high <= 10
        assert (gap.p_value < 0.05) == (gap.conf_low * gap.conf_high > 0)


def test_the_split_over_repeats_equals_reml():
    frame = simulated(15)
    named = frame.astype({"scenario": str, "conversation": str})
    fit = empathykit.fit("score ~ scenario + (1|conversation)", named, family="gaussian")
    found = split(frame, crossed=False)
    ours = found.conversation_variance, found.judge_variance
    assert ours == pytest.approx(tuple(fit.variances["sd"] ** 2), rel=1e-3)


def test_the_split_over_judges_equals_a_two_way_anova_and_ignores_leniency():
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    frame = simulated(6)
    frame["score"] += 3 * frame["judge"]
    model = ols("score ~ C(scenario) * C(judge) + C(scenario):C(run)", frame).fit()
    runs, residual = anova_lm(model)["mean_sq"][["C(scenario):C(run)", "Residual"]]
    found = split(frame, crossed=True)
    assert found.judge_variance == pytest.approx(residual)
    assert found.conversation_variance == pytest.approx((runs - residual) / 2)


def test_the_split_recovers_the_truth_with_a_fifth_of_the_scores_missing():
    found = split(simulated(1000).sample(frac=0.8, random_state=0), crossed=False)
    assert found.conversation_variance == pytest.approx(2.25, rel=0.1)
    assert found.judge_variance == pytest.approx(0.49, rel=0.1)
    assert found.conversation_share.low < 2.25 / 2.74 < found.conversation_share.high


def test_no_split_is_made_from_one_run_or_one_scoring():
    frame = simulated(5)
    assert split(frame.query("run == 0"), crossed=False) is None
    assert split(frame.query("judge == 0"), crossed=False) is None


def test_ties_are_dropped_pairwise_for_ac1_and_counted():
    first, second = dict(enumerate("AAAABB--A")), dict(enumerate("AAABBA-A-"))
    row = concordance(first, second)
    chance = 2 * (8 / 12) * (4 / 12)
    assert row.ac1.value == pytest.approx((4 / 6 - chance) / (1 - chance))
    assert (row.n, row.first_ties, row.agreement_with_ties) == (6, 2, 5 / 9)
    assert concordance({0: "tie"}, {0: "A"}).ac1.value is None
