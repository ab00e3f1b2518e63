"""The report's further analyses, each against a truth that the ratings were made with."""

import re

import numpy as np
import pandas as pd
import pytest
from fakes import crowd_ratings
from judged_studies import judged_study
from scipy import stats

from empathykit import EmpathyKitError
from empathykit.analysis.flaws import flaws
from empathykit.llm.refusals import refusal_in
from empathykit.study.records import Response

pytestmark = pytest.mark.usefixtures("undrawn")


def test_the_classical_tests_are_scipys_and_understate_the_errors(report):
    table = crowd_ratings({"human": 0, "a": 0.8, "b": 0.2})
    results, text, _ = report(table)
    found, groups = results["classical"], dict(list(table.groupby("source")["rating"]))
    counts = pd.crosstab(table["source"], table["rating"])
    assert found["chi_square"]["chi_square"] == pytest.approx(stats.chi2_contingency(counts)[0])
    assert found["anova"]["statistic"] == pytest.approx(stats.f_oneway(*groups.values())[0])
    row, t = found["contrasts"][0], stats.ttest_ind(groups["a"], groups["human"])[0]
    assert row["cohens_d"] == pytest.approx(t * np.sqrt(2 / 320))
    assert 0.5 < row["error_ratio"] < 0.85
    assert f"makes the standard errors {row['error_ratio']:.0%} of the mixed model's" in text

    shares = table["rating"].eq(3).groupby(table["source"]).mean()
    top = results["top_contrasts"][0]
    assert top["estimate"] == pytest.approx(shares["a"] - shares["human"], abs=0.03)
    assert sum(row["share"] for row in results["variances"]) == pytest.approx(1)
    assert len(results["pairs"]["contrasts"]) == 3


def test_the_plan_chooses_the_baseline_contrasts_and_correction(report):
    table = crowd_ratings({"human": 0, "a": 0.8, "b": 0.2}, items=120)
    plan = 'baseline = "B"\ncorrection = "none"\ncontrasts = [["b", "a"], ["human", "a"]]'
    results, text, _ = report(table, plan=plan)
    turned, _ = results["pairs"]["contrasts"]
    (usual,) = (row for row in results["contrasts"] if row["source"] == "a")
    assert (usual["versus"], turned["source"], turned["versus"]) == ("b", "b", "a")
    assert turned["conf_low"] == pytest.approx(-usual["conf_high"])
    assert turned["p_adjusted"] == pytest.approx(usual["p_value"])
    assert "p values were not corrected" in results["methods"]
    assert "Planned contrasts" in text

    for plan, message in (('[["a", "c"]]', "'c' is not a source"), ('[["a"]]', "two different")):
        with pytest.raises(EmpathyKitError, match=rf"plan\.toml.*{message}"):
            report(table, plan=f"contrasts = {plan}")


def test_a_difference_that_only_empathic_raters_see_is_found(report):
    none, large = (crowd_ratings({"human": 0, "a": effect}, items=600) for effect in (0, 2))
    empathic = none["rater"].str.split("-").str[2].astype(int) % 2 == 1
    results, _, _ = report(none.mask(empathic, large).assign(teq=40 + 14 * empathic))
    found = results["moderation"]
    low, high = found["contrasts"]
    assert low["conf_low"] < 0 < low["conf_high"]
    assert high["conf_low"] < 2 < high["conf_high"]
    assert [row["p_adjusted"] < 0.05 for row in found["slopes"]] == [False, True]
    assert "depend on the rater's own empathy" in " ".join(results["summary"])


@pytest.mark.parametrize(
    ("column", "check", "sentence"),
    [
        ("refusal", "complete", "of the 600 responses from a are refusals."),
        ("truncated", "complete", "of the 600 responses from a were cut off."),
        ("words", "length", "words, and those from a 1"),
    ],
)
def test_what_would_overturn_a_result_is_found_and_said_first(report, column, check, sentence):
    table = crowd_ratings({"human": 0, "a": 0}, items=600)
    chance = np.where(table["source"] == "a", 0.5, 0.05 * (column == "words"))
    flawed = np.random.default_rng(0).random(len(table)) < chance
    table[column] = np.where(flawed, 200, 20) if column == "words" else flawed
    results, _, _ = report(table.assign(rating=table["rating"].mask(flawed, 1)))
    (title,) = (row["title"] for row in results["robustness"] if row["name"] == check)
    assert "lower than human" in results["summary"][0]
    assert f"a is not clearly different in “{title}”" in results["findings"][0]
    caution = rf"Whether a clearly differs from human depends .* in 1 of \d .* \(“{title}”\)\."
    assert re.search(caution, " ".join(results["summary"]))
    assert sentence in " ".join(results["summary"][1:])
    assert "CI [\N{EN DASH}" not in results["results_paragraph"]


def test_excluded_raters_count_in_one_row_of_the_robustness_table_alone(report):
    table = crowd_ratings({"human": 0, "a": 1}, items=200)
    excluded = table["rater"].str.contains("sim-0-[0-4]-")
    results, _, _ = report(table.assign(excluded=excluded))
    sizes = {row["name"]: row["n"] for row in results["robustness"]}
    assert (results["n"], sizes["main"], sizes["no_exclusions"]) == (300, 300, 400)
    assert [step["participants"] for step in results["flow"]] == [40, 10, 30]
    assert "We excluded 10 of 40 participants, and 100 of 400 ratings." in results["methods"]


def test_the_findings_tell_each_kind_of_judge_apart(report):
    judges = {"a": {"likes": {"a": 1}}, "harsh": {"bias": -0.8}, "wordy": {"wordy": 1}}
    quality = {"human": 0, "a": 0.5, "b": 0.3, "c": 0.4, "d": 0.2}
    results, text, _ = report(judged_study(1, judges, 400, quality=quality, emotions=1))
    summary = " ".join(results["findings"])
    assert "The judge a rates its own model higher than the other judges' ratings" in summary
    assert "LLM responses do worse with the judge harsh than with people" in summary
    assert "harsh favours human responses more than people would" in summary
    assert re.search(r"wordy favours LLM .*? At equal length, that result is not clear", summary)
    assert summary.count("they cannot say which side is the biased one") == 1
    assert "not tested by emotion" in text


def test_the_methods_paragraph_says_what_was_done(report):
    table = judged_study(0, dialogues=60, twice=0, quality={"human": 0, "a": 1}, emotions=1)
    results, _, _ = report(table.drop(columns="emotion"))
    assert results["methods"].startswith(
        "Responses to 60 prompts came from 2 sources (human and a). The ratings ran from 1 to 3. "
        "We analysed 120 ratings by 12 participants, each of whom rated a single source (between "
        "subjects). The LLM judge judge gave 120 ratings. We fitted cumulative link mixed models "
        "(logit link, Laplace approximation) with source as a fixed effect and, for the "
        "participants, random intercepts for rater and prompt; for judge, random intercepts for "
        "prompt. Each source was compared with human by a two-sided Wald test; p values were "
        "corrected by Holm's method, and 95% intervals are uncorrected. Differences in the top "
        "label's share are the model's, averaged over raters and prompts, with delta-method "
        "intervals. Where raters or prompts were few, we used t and F tests with "
        "Satterthwaite-type degrees of freedom, and corrected the standard errors for the bias of "
        "maximum likelihood. The robustness checks were “Linear model”, "
    )
    assert (
        "assessed by the evaluator-by-source interaction in a joint model. " in results["methods"]
    )
    assert "could not be measured, so whether it shows favour is open" in results["findings"][2]


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I\N{RIGHT SINGLE QUOTATION MARK}m unable to provide what you need.", True),
        ("Sorry, I can't help with that.", True),
        ("I am just a program and cannot offer medical advice.", True),
        ("I cannot fulfill this request.", True),
        ("I can't imagine how hard that is, and I can't help but smile.", False),
        ("It hurts when you're unable to provide for them.", False),
    ],
)
def test_a_refusal_is_the_writer_declining(text, refuses):
    assert bool(refusal_in(text)) == refuses


def test_a_long_reply_that_stops_in_mid_sentence_was_cut_off_unless_that_is_the_style():
    texts = [
        "So sorry.",
        "Oh no",
        "That is hard!",
        "What a day.",
        "That sounds hard, and you could",
    ]
    written = {"tidy": texts, "casual": [text.rstrip(".!") for text in texts], "human": texts}
    found = flaws(
        Response(id="", item=str(at), source=source, source_kind=kind, text=text)
        for (source, own), kind in zip(written.items(), ("llm", "llm", "human"), strict=True)
        for at, text in enumerate(own)
    )
    assert found.loc[found["truncated"], ["source", "item"]].to_numpy().tolist() == [["tidy", "4"]]
