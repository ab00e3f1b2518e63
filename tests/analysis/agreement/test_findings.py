"""What the agreement report says, of good designs and of poor ones."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from judged_studies import judged_study
from sklearn.metrics import cohen_kappa_score, f1_score

from empathykit.errors import EmpathyKitError
from empathykit.report.agreement import agreement

EXPERTS = ["expert1", "expert2", "expert3"]


def kappa(a, b):
    return cohen_kappa_score(a, b, labels=range(1, 6), weights="quadratic")


def test_each_judge_stands_beside_the_experts_ceiling(wide, reported):
    table = wide()
    results, text = reported(table, scale="1-5")
    good, guess, crowd = results["raters"]
    own, median = table["gpt-good"], table[EXPERTS].median(axis=1)
    ceiling = np.median([kappa(table[a], table[b]) for a, b in combinations(EXPERTS, 2)])
    single = np.median([kappa(own, table[expert]) for expert in EXPERTS])
    assert [good[key] for key in ("kappa", "kappa_single", "ceiling", "difference")] == (
        pytest.approx([kappa(own, median), single, ceiling, single - ceiling])
    )
    assert guess["difference_high"] < 0 < good["difference_high"]
    assert crowd["inflation"] == pytest.approx((table["crowd"] - median).mean())
    assert crowd["inflation_low"] > 0
    assert [row["verdict"] for row in results["verdicts"]] == ["passes", "fails"]
    f1 = [row["f1"] for row in results["thresholds"] if row["rater"] == "gpt-good"]
    assert f1 == pytest.approx([f1_score(median >= at, own >= at) for at in range(2, 6)])
    pairs = {(row["first"], row["second"]): row["kappa"] for row in results["pairs"]}
    assert len(pairs) == 15 + 3
    assert pairs["expert1", "gpt-good"] == pytest.approx(kappa(table["expert1"], own))
    assert results["groups"][0]["icc_form"] == "A"
    assert "clearly below the ceiling" in text
    assert "above chance" not in text


def test_matching_people_who_agree_only_by_chance_is_no_praise(reported):
    guesses = np.random.default_rng(0).integers(1, 4, (40, 3))
    _, text = reported(pd.DataFrame(guesses, columns=["ann", "bob", "llm"]))
    assert "It is not clearly above chance, so to match it shows little." in text


def test_the_order_of_rows_and_columns_changes_nothing(wide):
    table = wide(items=35)
    first, second = agreement(table), agreement(table.iloc[::-1, ::-1])
    for name, found in first.items():
        pd.testing.assert_frame_equal(found, second[name])


def test_the_ceiling_is_of_the_items_that_the_judge_rated(wide):
    table = wide()[["item", "expert1", "expert2", "gpt-good"]]
    table = table.assign(**{"gpt-good": table["gpt-good"][:20]})
    (row,) = agreement(table)["raters"].to_dict("records")
    assert row["ceiling"] == pytest.approx(kappa(table["expert1"][:20], table["expert2"][:20]))


def test_a_ceiling_from_a_few_items_supports_no_comparison(wide, reported):
    table = wide()[["item", "expert1", "llm-guess"]].assign(expert2=wide()["expert2"][:8])
    results, text = reported(table)
    (row,) = results["raters"]
    assert row["difference"] == pytest.approx(row["kappa_single"] - row["ceiling"])
    assert (row["difference_low"], row["difference_note"]) == (None, "no interval: under 10 items")
    assert "below the ceiling" not in text


def test_perfect_agreement_on_a_few_items_claims_no_certainty(reported):
    results, text = reported(pd.DataFrame(dict.fromkeys(("ann", "bob"), [1, 2, 3] * 4)))
    (row,) = results["groups"]
    assert (row["kappa"], row["kappa_low"], row["exact_low"]) == (1, None, None)
    assert "No interval: too little variation" in text


def test_many_responses_to_a_few_prompts_get_no_interval(wide):
    table = wide(items=30).assign(item=list("abcde") * 6, source=np.repeat(range(6), 5))
    assert agreement(table)["groups"]["kappa_note"][0].endswith("under 10 independent items")


def test_a_crowd_s_pairs_are_pooled_whoever_gave_them():
    ratings = judged_study(0, dialogues=60, twice=0.5)
    people = ratings[ratings["rater_kind"] == "human"]
    both = people.merge(people, on=["item", "source"]).query("rater_x != rater_y")
    found = agreement(ratings)
    (crowd,) = found["groups"].to_dict("records")
    assert crowd["kappa"] == pytest.approx(kappa(both["rating_x"], both["rating_y"]))
    assert (crowd["n"], crowd["pooled"], crowd["icc_form"]) == (150, True, "1")
    assert "The most that anyone has is 10" in found["verdicts"]["note"][0]


def test_a_judge_follows_the_experts_across_dimensions(reported):
    random, parts = np.random.default_rng(0), []
    for noise in (0.2, 0.5, 0.9, 1.5, 3):
        values = random.normal(3, 1, (80, 1)) + random.normal(0, noise, (80, 3))
        part = pd.DataFrame(values.round().clip(1, 5), columns=["expert1", "expert2", "llm"])
        parts.append(part.assign(item=range(80), dimension=f"noise {noise}"))
    results, text = reported(pd.concat(parts))
    (row,) = results["tracking"]
    assert row["dimensions"] == 5
    assert row["pearson"] > 0.9
    assert "advises three people" in text


def test_a_judge_may_share_no_item_with_people_on_one_dimension(wide, reported):
    apart = pd.DataFrame({"item": ["a", "b"], "expert1": [1, None], "gpt-good": [None, 2]})
    table = wide(items=30)[list(apart)].assign(**{"gpt-good": 5})
    results, text = reported(pd.concat([apart.assign(dimension="x"), table.assign(dimension="y")]))
    assert results["raters"][0]["kappa_note"] == "undefined: no item has two ratings"
    assert "clearly higher on 1 of 2 dimensions" in text
    assert "medians over the dimensions" in text


def test_one_label_throughout_is_explained_beside_the_raw_agreement(reported):
    table = pd.DataFrame({"ann": "Good", "bob": "Good", "llm": "Good"}, index=range(40))
    results, text = reported(table, scale="Bad,Okay,Good")
    (judge,) = results["raters"]
    assert (judge["kappa"], judge["exact"], judge["ac1"]) == (None, 1, 1)
    assert "(undefined: no variation). Their exact agreement is 100%" in text
    assert results["verdicts"][0]["verdict"] == "uninformative"


def test_a_judge_that_always_says_good_is_named_as_such(wide, reported):
    results, text = reported(wide()[["item", *EXPERTS]].assign(llm=5))
    assert results["raters"][0]["kappa"] == pytest.approx(0)
    assert "gives every item the same rating" in text
    assert "Rank correlation. Undefined: no variation in one rater's ratings (llm)" in text


def test_one_disagreement_gives_alpha_zero_beside_agreement_and_shares(reported):
    table = pd.DataFrame({"ann": ["Good"] * 50, "bob": ["Good"] * 49 + ["Okay"]})
    results, text = reported(table, scale="Bad,Okay,Good")
    (group,) = results["groups"]
    assert (group["alpha"], group["exact"]) == pytest.approx((0, 0.98))
    assert "is no error" in text
    assert "Bad Okay Good crowd 100 2.99 0% 1% 99%" in text


def test_one_rater_for_each_response_cannot_measure_agreement(reported, tmp_path):
    with pytest.raises(EmpathyKitError, match=r"cannot measure agreement.*overlap"):
        reported(judged_study(0, judges={}, dialogues=20, twice=0))
    assert not (tmp_path / "report").exists()
    results, text = reported(judged_study(0, dialogues=20, twice=0))
    assert results["groups"][0]["icc_note"] == "undefined: no item has two ratings"
    assert "this design cannot measure their agreement" in text
    assert "raters, such as" in text
    assert results["raters"][0]["kappa"] is not None


def test_simulated_ratings_are_marked_and_can_be_read_again(wide, reported, tmp_path):
    results, text = reported(wide(items=12).assign(simulated=True))
    assert "The crowd is simulated." in text
    again, _ = reported(pd.read_csv(tmp_path / "report/agreement/ratings.csv"))
    assert (again["simulated"], again["raters"]) == (True, results["raters"])


def test_names_stay_text(wide, reported, tmp_path):
    name = "=<script>$x^2 & \\bad_%"
    _, text = reported(wide(items=12).rename(columns={"gpt-good": name}), judges=[name])
    folder = tmp_path / "report/agreement"
    assert name in text
    assert "<script>" not in (folder / "index.html").read_text("utf-8")
    assert f"'{name}" in (folder / "tables/ceiling.csv").read_text("utf-8")
    assert "\\bad" not in (folder / "tables/ceiling.tex").read_text("utf-8")


RATERS = st.sampled_from(["expert1", "expert2", "ann", "bob", "llm1", "llm2"])
CELLS = st.tuples(RATERS, st.sampled_from("abc"), st.sampled_from(["tact", "care"]))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(CELLS, st.sampled_from([1, 1, 2, 2.5, 3]), min_size=4, max_size=25))
def test_any_small_table_is_reported_without_a_nan_or_refused(reported, cells):
    rows = [(*key, rating) for key, rating in cells.items()]
    table = pd.DataFrame(rows, columns=["rater", "item", "dimension", "rating"])
    if not table.duplicated(["item", "dimension"]).any():
        with pytest.raises(EmpathyKitError, match="rated twice"):
            reported(table)
        return
    results, _ = reported(table)
    for row in (*results["raters"], *results["groups"], *results["pairs"]):
        for key in (name.removesuffix("_note") for name in row if name.endswith("_note")):
            assert row[key] is not None or row[f"{key}_note"].startswith("undefined: ")
