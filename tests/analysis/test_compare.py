"""`compare`, and quick seeded versions of benchmarks/false_alarms_by_design.py."""

import numpy as np
import pandas as pd
import pytest
from field_designs import Study
from scipy import stats

import empathykit
from empathykit import EmpathyKitError, compare
from empathykit.analysis.small_sample import Allowance
from empathykit.stats import JointTest

COLUMNS = [
    *("evaluator", "dimension", "term", "level", "versus", "estimate", "std_error"),
    *("conf_low", "conf_high", "p_value", "p_adjusted", "unit", "formula"),
]
THREE = Study("within", 24, 24, sources=3, preference=0.5, effect=1)


@pytest.mark.parametrize(
    "study",
    [
        Study("within", 24, 24, preference=1),
        Study("within", 24, 40, nested=True, preference=0.5),
        Study("panel", 3, 30, preference=1),
    ],
    ids=["within", "nested", "panel"],
)
def test_peoples_preferences_do_not_pass_for_an_effect(study):
    """At 5%, more than 6 of 40 has a chance of 0.3%."""
    p = [compare(study.ratings(seed))["p_value"].iloc[0] for seed in range(40)]
    assert np.isfinite(p).all()
    assert sum(value < 0.05 for value in p) <= 6


def test_a_placebo_on_real_ratings_within_subjects(shared):
    """Swapping the sources for a random half of the raters leaves preferences, and no effect."""
    table = pd.read_csv(shared / "data/shekar/ratings.csv.gz")
    table = table.query("experiment == 2 and dimension == 'trust' and source != 'ai-low'")
    table = table[["rater", "item", "source"]].assign(rating=table["rating"].round().astype(int))
    raters, random = table["rater"].unique(), np.random.default_rng(0)
    flagged = 0
    for _ in range(40):
        is_swapped = table["rater"].isin(raters[random.random(len(raters)) < 0.5])
        placebo = np.where(table["source"].eq("doctor") == is_swapped, "human", "llm")
        flagged += compare(table.assign(source=placebo))["p_value"].iloc[0] < 0.05
    assert flagged <= 6
    assert compare(table, baseline="doctor")["p_value"].iloc[0] < 0.05


def test_it_gives_the_reports_numbers_from_a_file_or_a_frame(report, undrawn, tmp_path):
    table = THREE.ratings(0, judge=True)
    results, text, _ = report(table)
    found = compare(table)
    pd.testing.assert_frame_equal(found, compare(tmp_path / "ratings.csv"))
    assert list(found)[: len(COLUMNS)] == COLUMNS
    for evaluator, reported in (("people", results), ("judge", results["judges"]["judge"])):
        rows = found[found["evaluator"] == evaluator]
        assert list(rows["term"]) == ["source", "source", "source_kind"]
        assert list(rows["level"]) == ["llm1", "llm2", "llm"]
        expected = pd.DataFrame([*reported["contrasts"], reported["llms_against_people"]])
        numbers = ["estimate", "std_error", "conf_low", "conf_high", "p_value", "p_adjusted"]
        assert rows[numbers].to_numpy() == pytest.approx(expected[numbers].to_numpy())
    assert results["design"] == {"raters": "within", "items": "crossed"}
    assert "(1|rater:source)" in results["models"]["main"]["formula"]
    assert "(1|rater:source_kind)" in found["formula"].iloc[2]
    assert "Raters rated several sources (within subjects)" in text
    assert "rater, prompt, rater by source and response" in text
    assert "People rated the LLMs' responses, pooled, higher" in results["findings"][0]
    assert {"kinds", "ep"} <= {check["name"] for check in results["robustness"]}


def test_the_pooled_contrast_is_the_mean_of_llms_less_the_mean_of_people():
    table = Study("panel", 1, 150, sources=4, effect=1).ratings(3)
    table.loc[table["source"] == "llm1", "source_kind"] = "human"
    pooled = compare(table).iloc[-1]
    fit = empathykit.fit("rating ~ source + (1|item)", table, family="ordinal")
    weights = np.array([-0.5, 0.5, 0.5])
    covariance = fit.covariance.to_numpy()[-3:, -3:]
    assert pooled["estimate"] == pytest.approx(weights @ fit.coefficients["estimate"], abs=1e-4)
    assert pooled["std_error"] == pytest.approx((weights @ covariance @ weights) ** 0.5, abs=1e-4)
    other = compare(table, baseline="llm2").iloc[-1]
    assert other["estimate"] == pytest.approx(pooled["estimate"], abs=1e-4)


def test_a_panel_of_three_gets_the_degrees_of_freedom_of_a_paired_t_test(report, undrawn):
    table = Study("panel", 3, 60, preference=1.5, response=0, effect=1).ratings(2)
    row = compare(table).iloc[0]
    assert row["df"] == pytest.approx(2, abs=0.2)
    assert row["p_value"] == pytest.approx(
        2 * stats.t.sf(abs(row["estimate"]) / row["std_error"], row["df"])
    )
    results, text, _ = report(table)
    assert "degrees of freedom" in text
    checks = {check["name"]: check["contrasts"] for check in results["robustness"]}
    assert checks["these_raters"][0]["std_error"] < row["std_error"] / 2
    assert checks["linear"][0]["df"] <= 2


def test_a_pooled_rater_id_has_no_rater_terms_and_a_caution(report, undrawn):
    results, _, _ = report(Study("panel", 1, 40).ratings(0))
    assert results["models"]["main"]["formula"] == "rating ~ source + (1|item)"
    assert "same rater id" in " ".join(results["cautions"])


def test_a_joint_test_of_one_contrast_is_its_t_test():
    few = Allowance(df=4, widening=1.25)
    test = few.of_test(JointTest(statistic=9.0, df=1, p_value=0.0027))
    assert test.denominator_df == 4
    assert test.p_value == pytest.approx(2 * stats.t.sf(3 / 1.25, 4))


def test_the_plan_can_make_expectation_propagation_the_main_method(report, undrawn):
    table = Study("panel", 2, 150, response=1.5, effect=1).ratings(0)
    usual, _, _ = report(table)
    results, _, _ = report(table, plan='method = "ep"')
    by_ep = next(check for check in usual["robustness"] if check["name"] == "ep")
    assert results["contrasts"] == by_ep["contrasts"]
    assert "expectation propagation" in results["methods"]
    assert "laplace" in {check["name"] for check in results["robustness"]}
    response = next(row for row in usual["variances"] if row["group"] == "item:source")
    assert response["sd"] < response["sd_ep"] == pytest.approx(1.5, abs=0.35)


def test_each_dimension_has_its_rows():
    parts = [THREE.ratings(at).assign(dimension=name) for at, name in enumerate(["warm", "safe"])]
    found = compare(pd.concat(parts))
    assert list(found["dimension"]) == ["warm"] * 3 + ["safe"] * 3
    assert list(found["estimate"][3:]) == pytest.approx(list(compare(parts[1])["estimate"]))


def test_what_cannot_be_compared_says_why():
    table = THREE.ratings(0, judge=True)
    table.loc[table["rater"] == "judge", "rating"] = 3
    judged = compare(table).query("evaluator == 'judge'")
    assert judged["estimate"].isna().all()
    assert judged["note"].str.contains("same label").all()
    llms = compare(table.query("source != 'human' and rater != 'judge'"))
    assert "both human-written and LLM-written" in llms["note"].iloc[-1]
    with pytest.raises(EmpathyKitError, match="Only one source"):
        compare(table.query("source == 'human'"))
    with pytest.raises(EmpathyKitError, match="'nobody' is not a source"):
        compare(table, baseline="nobody")
    with pytest.raises(EmpathyKitError, match="Give a DataFrame or a path"):
        compare([1, 2])
