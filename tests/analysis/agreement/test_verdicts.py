"""The alternative annotator test, and prediction-powered estimates."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from rated_subsets import Design
from scipy.stats import false_discovery_control, ttest_1samp

from empathykit.analysis.agreement.reading import read_panel
from empathykit.analysis.agreement.verdicts import verdict
from empathykit.errors import EmpathyKitError
from empathykit.report.agreement import agreement
from empathykit.stats.agreement.alt_test import AlternativeTest
from empathykit.stats.agreement.ppi import PoweredMean

PUBLISHED = {
    "gemini_flash": (0.31, 0.67),
    "gemini_pro": (0.08, 0.63),
    "gpt-4o": (0.69, 0.76),
    "llama-31": (0.15, 0.67),
    "gpt-4o-mini": (0.92, 0.80),
    "mistral-v03": (0.15, 0.67),
}


def test_the_six_published_results(shared):
    (sheet,) = read_panel(shared / "data/alt-test/10k_prompts.csv").sheets()
    rows = {judge: verdict(sheet, judge, 0.15) for judge in PUBLISHED}
    found = {j: (round(r.winning_rate, 2), round(r.advantage, 2)) for j, r in rows.items()}
    assert found == PUBLISHED
    # On these ratings, answering 4 to everything passes too.
    assert (rows["gpt-4o"].verdict, rows["gpt-4o"].constant) == ("uninformative", 4)


@pytest.mark.parametrize("seed", range(6))
def test_the_test_equals_its_definition(seed):
    random = np.random.default_rng(seed)
    judge, *people = (random.normal(3, 1, 60) + random.normal(0, 0.7, (7, 60))).round()
    p_values, advantages = [], []
    for at, person in enumerate(people):
        rest = np.delete(people, at, axis=0)
        ours, theirs = (-np.sqrt(((rest - own) ** 2).mean(axis=0)) for own in (judge, person))
        lead = (theirs >= ours).astype(int) - (ours >= theirs)
        p_values.append(ttest_1samp(lead, 0.2, alternative="less").pvalue)
        advantages.append((ours >= theirs).mean())
    rows = pd.DataFrame(people).melt(var_name="item", value_name="rating", ignore_index=False)
    rows = rows.rename_axis("rater").reset_index().assign(cluster=lambda own: own["item"])
    found = AlternativeTest(rows).run(pd.Series(judge), 0.2)
    assert found.winning_rate == (false_discovery_control(p_values, method="by") <= 0.05).mean()
    assert found.advantage == pytest.approx(np.mean(advantages))

    copies = pd.concat([rows.assign(item=rows["item"] + 60 * at) for at in range(4)])
    again = AlternativeTest(copies).run(pd.Series(np.tile(judge, 4)), 0.2)
    assert again.winning_rate == found.winning_rate  # copies within a dialogue add no evidence


def test_too_few_items_say_what_is_needed_and_epsilon_is_checked(wide):
    row = agreement(wide(items=29))["verdicts"].iloc[0]
    assert row["verdict"] == "untested"
    assert "each rated 30 responses" in row["note"]
    assert "The most that anyone has is 29" in row["note"]
    with pytest.raises(EmpathyKitError, match="epsilon is 15"):
        agreement(wide(), epsilon=15)


def test_intervals_cover_the_truth_although_the_judge_is_biased():
    design = Design(dialogues=400, rated=100, raters=10)
    truth, runs = design.truth(), [design.estimates(seed) for seed in range(1000)]

    def coverage(name, over_raters):
        ends = [run[name].interval(over_raters) for run in runs]
        return np.mean([end.low <= truth[name] <= end.high for end in ends])

    for name in truth:
        assert 0.93 <= coverage(name, over_raters=True) <= 0.97
    assert coverage("gap", over_raters=False) < 0.9


def test_without_clusters_it_is_the_published_estimator():
    _, judge, clusters, items, _, ratings = next(Design().draw(0))
    seen, rest = judge[items], np.delete(judge, items)
    weight = np.cov(ratings, seen)[0, 1] / ((1 + len(seen) / len(rest)) * judge.var(ddof=1))
    left = ratings - weight * seen
    error = np.sqrt(left.var() / len(seen) + weight**2 * rest.var() / len(rest))
    found = PoweredMean(judge, clusters, items, np.arange(len(items)), ratings).estimate()
    assert found.value == pytest.approx(left.mean() + weight * rest.mean())
    assert found.spread(over_raters=True)[0] == pytest.approx(error, rel=0.01)


def test_without_the_judge_the_error_is_statsmodels_two_way_clustered_one():
    _, judge, clusters, items, raters, ratings = next(Design(times=2).draw(0))
    fit = sm.OLS(ratings, np.ones(len(ratings))).fit(
        cov_type="cluster", cov_kwds={"groups": np.c_[items, raters]}
    )
    found = PoweredMean(judge, clusters, items, raters, ratings).estimate(with_judge=False)
    assert found.spread(over_raters=True)[0] == pytest.approx(fit.bse[0], rel=0.01)


def test_the_report_removes_the_judge_s_bias_and_counts_the_ratings_saved(reported):
    design = Design()
    results, text = reported(design.table(0))
    human, _, gap = results["estimates"]
    assert gap["conf_low"] < design.truth()["gap"] < gap["conf_high"] < gap["judge_alone"]
    assert gap["estimate"] == pytest.approx(design.estimates(0)["gap"].value)
    narrower = (human["conf_high"] - human["conf_low"]) / (
        human["people_high"] - human["people_low"]
    )
    assert human["ratings_saved"] == pytest.approx(200 * (narrower**-2 - 1), rel=0.25)
    assert "allow for dialogues and raters" in text
    assert "drawn at random" in results["summary"][-1]


def test_a_judge_that_fails_on_the_worst_responses_does_not_raise_the_means():
    design = Design()
    table = design.table(0).query("not (rater == 'judge' and rating < 3)")
    human, _, gap = agreement(table)["estimates"].to_dict("records")
    people = table.query("rater != 'judge' and source == 'human'")["rating"]
    assert (human["ratings"], human["people_alone"]) == (200, pytest.approx(people.mean()))
    for name, row in (("human", human), ("gap", gap)):
        assert row["conf_low"] < design.truth()[name] < row["conf_high"]


def notes(table):
    return agreement(table)["estimates"]["note"].tolist()


def test_estimates_that_the_design_cannot_support_are_refused():
    table = Design(dialogues=300, rated=150).table(0)
    judge = table[table["rater"] == "judge"]
    liked = table.merge(judge.query("rating > 3")[["item", "source"]]).query("rater != 'judge'")
    assert "not look like a random subset" in notes(pd.concat([judge, liked]))[0]
    assert "needs 20 responses" in notes(Design(dialogues=100, rated=19).table(0))[0]
    assert "their leniency" in notes(Design(dialogues=100, rated=40, raters=2).table(0))[2]
    alike = table.assign(rating=table["rating"].where(table["rater"] == "judge", 3))
    assert "every response alike" in notes(alike)[0]
    assert agreement(Design(dialogues=40, rated=40).table(0))["estimates"].empty


def test_one_person_s_subset_gives_estimates_of_that_person_only(reported):
    results, text = reported(Design(dialogues=100, rated=40, raters=1, crossed=True).table(0))
    assert [row["over_raters"] for row in results["estimates"]] == [False] * 3
    assert "describe those people only" in text
