"""Conditions, planned tests, totals and guesses, as the reader of a report meets them."""

import numpy as np
import pytest
from field_designs import model_by_style, questionnaire

from empathykit.analysis.findings import analyse
from empathykit.report.inputs import of_study

pytestmark = pytest.mark.usefixtures("undrawn")

TOTAL = """
[[totals]]
name = "warmth"
of = ["understood", "dismissed"]
reverse = ["dismissed"]
"""
RUBRIC = """
labels = ["a", "b", "c", "d", "e", "f", "g"]
dimensions = [
    { name = "understood", question = "Understood?" },
    { name = "dismissed", question = "Dismissed?", higher_is_better = false },
]
totals = [{ name = "warmth", of = ["understood", "dismissed"], combine = "sum" }]
"""


def test_the_first_screen_and_the_paper_have_the_plans_tests(report):
    plan = """
    contrasts = [["warm", "human"]]
    moderators = ["age"]
    [groups]
    warm = ["a-warm", "b-warm"]
    [equivalence]
    margin = 1
    unit = "points"
    """
    table = model_by_style(0, 20, 15, slope=8).query("not source.str.endswith('plain')")
    results, text, _ = report(table, plan=plan)
    summary = " ".join(results["summary"])
    assert "The planned contrast “warm against human” is clear" in summary
    assert "is shown for none of 3 contrasts" in summary
    assert "The differences between sources depend on age" in summary
    assert "“warm against human” gave b = " in results["results_paragraph"]
    assert "The group warm is the mean of a-warm, b-warm." in results["methods"]
    assert "need not be the cause" in text


def test_an_overview_has_the_conditions_the_total_and_the_guesses(report):
    table = questionnaire(0, 16, 8).query("dimension in ['understood', 'dismissed']")
    rater, item = (table[name].str[1:].astype(int) // 2 for name in ("rater", "item"))
    is_told = (rater + item) % 2 == 0
    table = table.assign(condition=np.where(is_told, "told AI", "told person"))
    table["rating"] += 0.5 + 3 * (~is_told & table["dimension"].eq("understood"))
    table.iloc[0, table.columns.get_loc("condition")] = "told\N{NO-BREAK SPACE}AI"
    plan = f'{TOTAL}scale = [1, 11]\n[equivalence]\nmargin = 3\nunit = "points"\n'
    results, text, _ = report(table.iloc[::-1], plan=plan + 'dimensions = ["warmth"]')
    summary = " ".join(results["summary"])
    assert "higher under told person than under told AI on warmth and understood" in summary
    assert "On warmth: Equivalence within ±3 points is shown" in summary
    assert "The parts of warmth" in summary
    assert "d\N{PRIME}" in summary
    rows = {row["dimension"]: row for row in results["conditions"]}
    means = table.query("dimension == 'understood'").groupby(is_told)["rating"].mean()
    assert rows["understood"]["estimate"] == pytest.approx(means[False] - means[True])
    assert rows["dismissed"]["p_adjusted"] > 0.05
    assert results["guesses"]["n"] == 16 * 8
    assert results["totals"]["warmth"]["reversed"] == ["dismissed"]
    assert "Guesses at the author" in text


def test_a_study_totals_its_rubric_and_adjusts_for_its_prompts_column(empty_study, tmp_path):
    study, table = empty_study, questionnaire(0, 12, 8).drop(columns="guess")
    table = table.query("dimension in ['understood', 'dismissed']").astype({"rating": int})
    (study.path / "study/design.toml").write_text('[scale]\nrubric = "own"')
    (study.path / "analysis/plan.toml").write_text('covariates = ["Topic"]')
    (study.path / "prompts/rubrics/own.toml").write_text(RUBRIC)
    talks = table[["item", "source"]].drop_duplicates().rename(columns={"item": "id"})
    talks["conversation"] = "Seeker: " + talks["id"] + "\nSupporter: I am " + talks["source"]
    talks["topic"] = np.where(talks["id"] < "i4", "work", "family")
    talks.to_csv(tmp_path / "talks.csv", index=False)
    table.to_csv(tmp_path / "ratings.csv", index=False)
    study.items(tmp_path / "talks.csv")
    study.import_ratings(tmp_path / "ratings.csv")
    inputs = of_study(study._settings(), study._store.load())
    results = analyse(inputs.parts[0], inputs.plan).people
    means = table.groupby(["dimension", "source"])["rating"].mean()
    gap = (means["understood"] - means["dismissed"]).diff().iloc[1]
    assert (inputs.parts[0].dimension, inputs.totals[0].bounds) == ("warmth", (2, 14))
    assert results.planned.covariates[0].unit == "item"
    assert results.planned.adjusted[0].estimate == pytest.approx(gap)
