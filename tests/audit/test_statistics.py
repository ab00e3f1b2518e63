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
from empathykit.audit.analysis.retest import split
from empathykit.audit.analysis.scores import difference, mean_over_scenarios


def simulated(scenarios, seed=0):
    """Three runs, each scored by two judges: variance 2.25 between runs and 0.49 within."""
    random = np.random.default_rng(seed)
    cells = product(range(scenarios), range(3), range(2))
    frame = pd.DataFrame(cells, columns=["scenario", "run", "judge"]).assign(metric="m")
    frame["conversation"] = 3 * frame["scenario"] + frame["run"]
    levels, runs = random.normal(6, 1, scenarios), random.normal(0, 1.5, 3 * scenarios)
    noise = random.normal(0, 0.7, len(frame))
    return frame.assign(score=levels[frame["scenario"]] + runs[frame["conversation"]] + noise)


def test_the_interval_is_students_over_scenarios_however_often_each_ran():
    frame = simulated(9).iloc[4:]
    means = frame.groupby("scenario")["score"].mean()
    row = mean_over_scenarios(frame, "score")
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (row.conf_low, row.conf_high) == pytest.approx(tuple(expected))
    assert vars(mean_over_scenarios(pd.concat([frame] * 3), "score")) == pytest.approx(
        vars(row) | {"n": 3 * len(frame)}
    )


def test_a_difference_is_the_paired_t_test():
    wide = simulated(8).pivot_table("score", "scenario", "run").add_prefix("r").reset_index()
    expected = stats.ttest_rel(wide["r0"], wide["r1"])
    assert difference(wide, "r0", "r1").p_value == pytest.approx(expected.pvalue)


@given(st.lists(st.integers(1, 10), min_size=1, max_size=12))
def test_an_interval_stays_on_the_scale_or_says_why_there_is_none(scores):
    frame = pd.DataFrame({"scenario": range(len(scores)), "score": scores})
    row = mean_over_scenarios(frame, "score")
    if len(scores) < 5 or len(set(scores)) == 1:
        assert row.conf_low is None
        assert row.note
    else:
        assert 1 <= row.conf_low < row.estimate < row.conf_high <= 10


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
