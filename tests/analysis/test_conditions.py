"""A second factor beside the source, on every kind of scale."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from field_designs import Factorial
from r_answers import ANSWERS, assert_equals_r

from empathykit import EmpathyKitError, compare, self_favoring
from empathykit.analysis.classical import classical
from empathykit.analysis.comparison import comparison_of
from empathykit.analysis.conditions.effects import effects
from empathykit.analysis.design import Unsupported
from empathykit.study.settings.plan import Plan

MIXED = Factorial("within", "between", 24, 12, taste=0.2, slider=True, effects=(1, -2, 3))
TABLE = MIXED.ratings(0)


def analysed(frame, family="gaussian"):
    frame = frame.assign(emotion=None)
    comparison, notes = comparison_of(frame, sorted(set(frame["source"])), Plan(), family)
    return comparison, notes, lambda: effects(comparison, frame)


def cell_means(frame):
    return frame.groupby(["source", "condition"])["rating"].mean()


@pytest.mark.parametrize(("source", "condition"), list(product(["between", "within"], repeat=2)))
def test_balanced_effects_are_those_of_the_cell_means(source, condition):
    table = Factorial(source, condition, 16, 8, slider=True, effects=(1, -2, 3)).ratings(0)
    rows, means = compare(table).set_index("term"), cell_means(table).unstack()
    gaps = means.loc["llm1"] - means.loc["human"]
    expected = {
        "source": gaps.mean(),
        "source_kind": gaps.mean(),
        "condition": (means["c1"] - means["c0"]).mean(),
        "source:condition": gaps["c1"] - gaps["c0"],
    }
    assert rows["estimate"].to_dict() == pytest.approx(expected)
    assert set(rows["unit"]) == {"points"}
    assert rows.loc["source:condition", "level"] == "llm1 - human under c1"
    formula = rows.loc["condition", "formula"]
    assert ("(1|rater:source)" in formula) == (source == "within")
    assert ("(1|rater:condition)" in formula) == (condition == "within")


def test_three_conditions_with_unequal_cells_equal_emmeans():
    table = Factorial("within", "between", 24, 12, 3, slider=True).ratings(0).iloc[20:]
    found, expected = analysed(table)[2](), dict(ANSWERS["conditions"])
    tests = [test.p_value for test in found.tests.values()]
    assert tests == pytest.approx(expected.pop("tests"), rel=0.01)
    for name, columns in expected.items():
        assert_equals_r(getattr(found, name), columns)


def test_conditions_that_are_numbers_keep_their_order():
    found = analysed(TABLE.assign(condition=TABLE["condition"].map({"c0": "5", "c1": "10"})))[2]()
    assert (found.contrasts[0].level, found.contrasts[0].versus) == ("10", "5")


def test_the_labels_effect_in_a_published_study_equals_lme4s(shared):
    """From emmeans, with Satterthwaite's degrees of freedom, on the same formula."""
    where = {"experiment": "3", "dimension": "trust"}
    rows = compare(shared / "data/shekar/ratings.csv.gz", where=where)
    row = rows.query("level == 'label-doctor' and versus == 'label-ai'").iloc[0]
    assert row[["estimate", "std_error"]].tolist() == pytest.approx([0.3125, 0.1399], abs=1e-4)
    assert row["df"] == pytest.approx(98.2, abs=0.1)


@pytest.mark.parametrize("family", ["ordinal", "binomial"])
def test_labels_give_log_odds_and_means_on_the_scale(family):
    table = Factorial("between", "between", 16, 12, effects=(0, 2, 0)).ratings(1)
    if family == "binomial":
        table["rating"] = (table["rating"] == 3).astype(int)
    found = analysed(table, family)[2]()
    (effect,) = found.contrasts
    assert effect.conf_low < 2 < effect.conf_high
    assert 11 <= effect.df < 18  # the raters leave 12 degrees of freedom, and the prompts 11
    assert found.tests["condition"].p_value == pytest.approx(effect.p_value)
    assert found.tests["source:condition"].p_value == pytest.approx(found.interactions[0].p_value)
    for cell in found.means:
        assert table["rating"].min() < cell.conf_low < cell.observed < cell.conf_high
        assert cell.conf_high < table["rating"].max()
        assert cell.estimate == pytest.approx(cell.observed, abs=0.08)


def test_a_variance_of_zero_does_not_make_the_interaction_certain():
    table = Factorial("within", "within").ratings(602)
    comparison, _, conditions = analysed(table, "ordinal")
    test, sds = conditions().tests["source:condition"], comparison.main().variances
    assert (sds.loc[sds["group"].str.endswith("source:condition"), "sd"] == 0).all()
    assert test.denominator_df == 11  # those of the twelve prompts


def test_unequal_cells_do_not_pass_for_an_effect_of_source():
    """Most LLM replies have the better condition, and the sources are alike."""
    table = Factorial("within", "within", 24, 24, taste=0, slider=True, effects=(0, 4, 0)).ratings(
        0
    )
    is_usual = table["source"].eq("llm1") == table["condition"].eq("c1")
    table = table[is_usual | (np.random.default_rng(0).random(len(table)) < 0.3)]
    assert table.groupby("source")["rating"].mean().diff().iloc[1] > 8
    comparison = analysed(table)[0]
    assert abs(comparison.against_baseline(comparison.main())[0].estimate) < 2.5
    plain = classical(comparison)
    assert plain.contrasts[0].difference == pytest.approx(
        cell_means(table).groupby("source").mean().diff().iloc[1]
    )
    assert plain.anova.p_value == pytest.approx(plain.contrasts[0].test.p_value)
    assert plain.anova.denominator_df == len(table) - 4
    labelled = table.assign(rating=np.digitize(table["rating"], [42, 58]))
    plain = classical(analysed(labelled, "ordinal")[0])
    assert plain.chi_square.p_value > 0.01
    assert abs(plain.contrasts[0].cohens_d) < 0.25


def test_with_an_empty_cell_only_what_is_left_is_compared(report, undrawn):
    table = TABLE.query("source == 'llm1' or condition == 'c0'")
    assert "averaged over the conditions" not in report(table)[0]["summary"][0]
    rows = compare(table).set_index("term")
    alone = compare(table.query("condition == 'c0'")).iloc[0]
    assert rows.loc["source", "estimate"] == pytest.approx(alone["estimate"])
    assert "without the ratings under c1" in rows.loc["source", "note"]
    assert rows.loc["condition", "conf_low"] < -2.5 < rows.loc["condition", "conf_high"]
    assert "for llm1 only" in rows.loc["condition", "note"]
    assert np.isnan(rows.loc["source:condition", "estimate"])
    assert "human was not rated under c1" in rows.loc["source:condition", "note"]


def test_a_condition_that_goes_with_the_source_is_refused():
    _, notes, conditions = analysed(TABLE.assign(condition="by " + TABLE["source"]))
    assert "may be an effect of their conditions" in notes[0]
    with pytest.raises(Unsupported, match="Rate each source under each condition"):
        conditions()


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (TABLE.query("rater in ['r0', 'r2']"), "Only one person had each of c0"),
        (Factorial("between", "between", 4, slider=True).ratings(0), "one person for each"),
        (TABLE.query("item in ['i0', 'i1']").assign(condition=lambda t: t["item"]), "one prompt"),
    ],
)
def test_a_condition_that_is_one_person_or_prompt_is_refused(table, reason):
    rows = compare(table).set_index("term")
    assert np.isnan(rows.loc["condition", "estimate"])
    assert reason in rows.loc["condition", "note"]
    assert "condition" not in rows.loc["source", "formula"]


def test_ratings_with_no_condition_have_one_of_their_own():
    found = analysed(TABLE.assign(condition=TABLE["condition"].replace("c0", None)))[2]()
    assert found.levels == ["(none)", "c1"]
    assert found.contrasts[0].estimate == pytest.approx(analysed(TABLE)[2]().contrasts[0].estimate)
    assert "144 ratings have no condition" in found.cautions[0]


def test_one_source_is_enough_to_compare_conditions(report, undrawn):
    table = TABLE.query("source == 'human'")
    results, text, _ = report(table)
    (row,) = results["conditions"]["contrasts"]
    assert row["estimate"] == pytest.approx(cell_means(table).diff().iloc[1])
    assert "lower under c1 than under c0" in results["summary"][0]
    assert "figures/answer.png" in results["files"]
    assert "did not support" not in results["results_paragraph"] + results["methods"]
    assert "interaction" not in text.casefold()
    assert f"varied {results['conditions']['design']['raters']} subjects" in results["methods"]
    with pytest.raises(EmpathyKitError, match="Only one source"):
        compare(table.query("condition == 'c0'"))


def steady_judge(noise, shift):
    """It rates each of 120 responses under two conditions, and finds the LLM's better."""
    random, (item, source, condition) = (
        np.random.default_rng(0),
        np.indices((60, 2, 2)).reshape(3, -1),
    )
    latent = random.normal(0, 1, (60, 2))[item, source] + source + shift * condition
    rating = np.digitize(latent + random.normal(0, noise, len(item)), [-0.5, 0.7]) + 1
    names = {
        "source": np.array(["human", "llm"])[source],
        "condition": np.array(["a", "b"])[condition],
    }
    return pd.DataFrame(
        {"rater": "judge", "rater_kind": "llm", "item": item, "rating": rating} | names
    )


@pytest.mark.parametrize(("noise", "shift"), [(0.1, 0.4), (0, 0)])
def test_a_judge_that_repeats_itself_still_gets_its_answers(noise, shift):
    table = steady_judge(noise, shift)
    rows = compare(table).set_index("term")
    assert rows.loc["source", "unit"] == "log odds"
    assert rows.loc["source", "conf_low"] < 1.7 < rows.loc["source", "conf_high"]  # 1 SD
    assert rows.loc["condition", "unit"] == "points"
    change = table.groupby("condition")["rating"].mean().diff().iloc[1]
    assert rows.loc["condition", "estimate"] == pytest.approx(change)
    assert (
        rows.loc["condition", "p_value"] < 0.001
        if shift
        else "no error" in rows.loc["condition", "note"]
    )


def judged(seed, label=0.0, bias=0.0, conditions=("c0", "c1")):
    """People are swayed by the label, and mostly saw the true one. Everyone follows quality."""
    random = np.random.default_rng(seed)
    quality = random.normal(0, 1, (120, 2))
    rater, turn = np.indices((48, 10)).reshape(2, -1)
    item = (rater // 4 * 10 + turn) % 120
    source = (rater + turn) % 2
    condition = np.where(random.random(len(item)) < 0.75, source, 1 - source)
    people = {"rater": rater.astype(str), "rater_kind": "human", "item": item, "at": source}
    people |= {"condition": np.array(["c0", "c1"])[condition], "shift": -2.0 * condition}
    parts = [pd.DataFrame(people)]
    item, source = np.indices(quality.shape).reshape(2, -1)
    for name in conditions:
        judge = {"rater": "judge", "rater_kind": "llm", "item": item, "at": source}
        shift = bias * source + label * (name == "c1")
        parts.append(pd.DataFrame(judge | {"condition": name, "shift": shift}))
    table = pd.concat(parts, ignore_index=True)
    latent = (
        quality[table["item"], table["at"]] + table["shift"] + random.normal(0, 0.7, len(table))
    )
    table["source"] = np.array(["human", "llm"])[table["at"]]
    return table.assign(rating=(50 + 8 * latent).round(1)).drop(columns=["at", "shift"])


@pytest.mark.parametrize("conditions", [("c0", "c1"), (None,)], ids=["labelled", "blind"])
def test_peoples_reaction_to_labels_is_not_a_judges_favour(conditions):
    tests = ["interaction", "adjusted"]
    fair = self_favoring(judged(0, conditions=conditions), tests=tests)
    assert (fair["p_value"] > 0.05).all()
    assert fair["note"].str.contains("same conditions").all() == (conditions == (None,))
    biased = self_favoring(judged(0, bias=1, conditions=conditions), tests=tests)
    assert (biased["p_value"] < 0.001).all()
    assert biased["estimate"].iloc[0] == pytest.approx(8, abs=2)


def test_the_report_says_whether_a_judge_follows_the_text_or_the_label(report, undrawn):
    results, text, _ = report(judged(0, label=1))
    assert "depend on the condition, and not clearly on the true source" in text
    assert "People rated responses lower under c1 than under c0" in " ".join(results["summary"])
    (effect,) = results["judges"]["judge"]["conditions"]["contrasts"]
    assert effect["conf_low"] < 8 < effect["conf_high"]
    assert len(results["conditions"]["means"]) == 4
    assert not {"linear", "ep", "conditions"} & set(results["models"])
