"""The tests that a plan asks for, against R's answers and simulations with a known truth."""

import numpy as np
import pandas as pd
import pytest
from field_designs import STYLES, model_by_style
from r_answers import ANSWERS, assert_equals_r

from empathykit import EmpathyKitError, compare
from empathykit.analysis.comparison import comparison_of
from empathykit.analysis.planned import planned
from empathykit.analysis.plans import resolved
from empathykit.study.settings.plan import Plan

TABLE = model_by_style(0)
SMALL = model_by_style(0, raters=20, items=10).query("source <= 'a-warm' or source == 'human'")
GROUPS = {"warm": ["a-warm", "b-warm"], "plain": ["a-plain", "b-plain"]}
BY_STYLE = {"model by style": {"a-warm": 1, "a-plain": -1, "b-warm": -1, "b-plain": 1}}


def under(table, family="gaussian", **plan):
    sources = [source for source in STYLES if source in set(table["source"])]
    plan = resolved(Plan(**plan), sources, [], "plan.toml")
    return planned(comparison_of(table.assign(emotion=None), sources, plan, family)[0], "rating")


@pytest.fixture
def compared(tmp_path):
    def comparing(table, plan, **options):
        (tmp_path / "plan.toml").write_text(plan)
        return compare(table, plan=tmp_path / "plan.toml", **options)

    return comparing


def test_groups_and_weights_equal_rs_and_are_one_family():
    warm, crossed = under(
        TABLE, groups=GROUPS, contrasts=[["Warm", "plain"]], weights=BY_STYLE
    ).contrasts
    assert (warm.source, crossed.source) == ("warm against plain", "model by style")
    assert_equals_r([warm], ANSWERS["warm"])
    assert_equals_r([crossed], ANSWERS["model_by_style"])
    assert warm.p_adjusted == pytest.approx(2 * warm.p_value)
    # Raters differ in their taste for warmth, so each counts once and not once for each model.
    assert warm.df < 30 < crossed.df


def test_a_contrast_of_labels_is_in_log_odds():
    table = TABLE.assign(rating=np.digitize(TABLE["rating"], [46, 56]))
    (row,) = under(table, "ordinal", weights={"x": {"a-warm": 1, "b-warm": -1}}).contrasts
    assert row.estimate == pytest.approx(ANSWERS["ordinal_pair"], abs=2e-3)
    assert row.odds_ratio == pytest.approx(np.exp(row.estimate))


def test_equivalence_equals_emmeans_two_one_sided_tests():
    margin = {"margin": 5, "unit": "points"}
    rows = under(TABLE, equivalence=margin, correction="none").equivalence.against_baseline
    assert_equals_r(rows, ANSWERS["equivalence"])
    assert [row.equivalent for row in rows] == [False, False, True, False]
    assert all(row.equivalent == (row.conf_low > -5 and row.conf_high < 5) for row in rows)


def test_no_clear_difference_is_not_equivalence():
    table = model_by_style(0, raters=6, items=10, effects=[0] * 5)
    rows = under(table, equivalence={"margin": 1, "unit": "points"}).equivalence.against_baseline
    assert not any(row.equivalent for row in rows)
    found = under(table, equivalence={"margin": 1, "unit": "log odds"})
    assert 'unit = "points"' in found.left_out["Equivalence"]


def test_covariates_equal_rs():
    found = under(TABLE.drop(index=range(2, 150, 3)), covariates=["age", "topic"])
    assert_equals_r(found.adjusted, ANSWERS["adjusted"])
    assert [(each.column, each.unit) for each in found.covariates] == [
        ("age", "rater"),
        ("topic", "item"),
    ]


def test_a_raters_and_an_items_moderator_equal_rs():
    age, topic = under(TABLE, moderators=["age", "topic"]).moderators
    assert age.test.p_value == pytest.approx(ANSWERS["age"]["test"], rel=0.01)
    assert_equals_r(age.slopes, ANSWERS["age"]["slopes"])
    assert topic.test.p_value == pytest.approx(ANSWERS["topic"]["test"], rel=0.01)
    assert age.p_adjusted == pytest.approx(2 * age.test.p_value)
    low, high = (row.estimate for row in age.contrasts if row.source == "a-warm")
    assert high - low == pytest.approx(2 * (age.slopes[2].estimate - age.slopes[0].estimate))


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (SMALL["source"].str.len(), "goes with the source"),
        (SMALL["source"].eq("human").map({True: "no", False: "yes"}), "goes with the source"),
        (SMALL["source"] + SMALL["topic"], "goes with the source"),
        (SMALL["age"].where(SMALL["source"] != "a-warm"), "No rating of a-warm has a value"),
        (SMALL["rater"], "Group them into fewer"),
        (1.0, "these do not"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(column, reason):
    found = under(SMALL.assign(x=column), covariates=["x"], moderators=["x"])
    assert not found.adjusted + found.moderators
    assert reason in found.left_out["Adjustment for x"]
    assert reason in found.left_out["Moderation by x"]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ('contrasts = [[["a-plain", "a-warm"], "human"]]', r"under \[groups\]"),
        ("[weights]\nx = { human = -1, a-warm = 2 }", "add up to 1"),
        ("[weights]\nx = { human = -1, a-worm = 1 }", "'a-worm' is not a source"),
        ('[groups]\nllms = ["a-warm", "a-plain"]', "no contrast uses the group"),
        ('contrasts = [["all", "human"]]\n[groups]\nall = ["a-warm", "human"]', "on both sides"),
        ("equivalence = 0.3", "needs its unit"),
        ('[equivalence]\nmargin = 500\nunit = "points"', "spans the whole scale"),
        ('moderators = ["agee"]', "Is 'age' meant"),
        ('covariates = ["condition"]', "part of the design"),
    ],
)
def test_a_faulty_plan_says_what_to_write(compared, plan, message):
    with pytest.raises(EmpathyKitError, match=message):
        compared(SMALL, plan)


def test_a_code_for_no_answer_is_no_covariate(compared):
    income = SMALL["age"] % 5 + 1
    coded = SMALL.assign(income=income.mask(SMALL["rater"] == "r1", 99))
    with pytest.raises(EmpathyKitError, match="--missing=99"):
        compared(coded, 'covariates = ["income"]')
    pd.testing.assert_frame_equal(
        compared(coded, 'covariates = ["income"]', missing=["99"]),
        compared(coded.replace({"income": {99: None}}), 'covariates = ["Income"]'),
    )


def test_length_can_be_counted_from_the_texts(compared):
    words = SMALL["item"].str[1:].astype(int) + SMALL["source"].str.len()
    rows = compared(SMALL.assign(response=words.map("so ".__mul__)), 'covariates = ["words"]')
    pd.testing.assert_frame_equal(
        rows, compared(SMALL.assign(words=words), 'covariates = ["words"]')
    )
    assert rows.query("term == 'adjusted'")["estimate"].notna().sum() == 2
