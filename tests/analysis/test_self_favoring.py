"""Small seeded versions of benchmarks/self_favoring.py, and every way a test is refused."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_studies import judged_study, study_with_tastes

from empathykit import EmpathyKitError, self_favoring

BEST = {"human": 0, "a": 1.0, "b": 0.3, "c": 0.1, "d": 0.2, "e": 0.5, "f": 0.4, "g": 0}


def one(table, test, **options):
    return self_favoring(table, tests=test, **options).iloc[0]


def test_a_decisive_judge_shows_an_interaction_but_no_favour():
    table = judged_study(1, {"steep": {"slope": 2.2}, "fan": {"bias": 0.5}})
    results = self_favoring(table)
    assert list(results)[:6] == ["judge", "test", "estimate", "std_error", "p_value", "note"]
    assert list(results["test"]) == ["interaction", "adjusted", "own_model"] * 2
    rows = results.set_index(["judge", "test"])
    assert rows["p_value"]["steep", "interaction"] < 0.01
    assert "more decisive" in rows["note"]["steep", "interaction"]
    assert rows["p_value"]["steep", "adjusted"] > 0.05
    # In each one's own SD: 2.2 * sqrt(0.3425 + 1.25) / sqrt(2.2 ** 2 * 0.3425 + 1).
    assert rows["sensitivity"]["steep", "adjusted"] == pytest.approx(1.70, abs=0.35)
    fan = rows.loc["fan", "adjusted"]
    assert 0 < fan["conf_low"] < 0.5 / np.sqrt(1.3425) < fan["conf_high"]
    gaps = rows.loc["fan", "interaction"]
    assert gaps["judge_gap"] > gaps["reference_gap"] > 0


@pytest.mark.parametrize(
    ("test", "design"),
    [
        ("adjusted", {"judges": {"j": {"slope": 2.2, "shift": 0.8}}, "dialogues": 300}),
        (
            "own_model",
            {"judges": {"a": {"slope": 2.2}, "z": {}}, "dialogues": 200, "quality": BEST},
        ),
    ],
)
def test_without_bias_the_estimates_scatter_as_their_errors_say(test, design):
    rows = pd.DataFrame(one(judged_study(seed, **design), test) for seed in range(40))
    z = rows["estimate"] / rows["std_error"]
    assert abs(z.mean()) < 0.45
    assert 0.7 < z.std() < 1.3
    assert (rows["p_value"] < 0.05).sum() <= 5


@pytest.mark.parametrize(
    ("traits", "design"),
    [({"mood": 12}, {}), ({}, {"human_sd": 1.6}), ({}, {"cuts": (0,)}), ({}, {"nested": False})],
)
def test_a_large_study_finds_no_favour_where_there_is_none(traits, design):
    table = judged_study(0, {"j": {"slope": 2.2} | traits}, dialogues=3000, **design)
    row = one(table, "adjusted")
    assert abs(row["estimate"]) < 2 * row["std_error"] < 0.17


def test_two_people_who_rate_everything_are_enough():
    table = judged_study(0, dialogues=3000, per_rater=10**6, nested=False)
    row = one(pd.concat([table, table.head(1).assign(rater="stray")]), "adjusted")
    assert row["conf_low"] < 0 < row["conf_high"] < 0.15
    assert "few raters" in row["note"]


def test_a_taste_for_length_goes_away_at_equal_length():
    table = judged_study(0, {"j": {"wordy": 1}}, dialogues=600)
    plain, equal = (self_favoring(table, length=on).iloc[:2] for on in (False, True))
    assert (plain["p_value"] < 0.001).all()
    assert (equal["p_value"] > 0.05).all()


def test_favour_within_one_emotion_is_found_there():
    fair, fan = (judged_study(0, {"j": {"bias": bias}}, emotions=4) for bias in (0, 1.2))
    results = self_favoring(fair.mask(fair["emotion"] == "e2", fan), by_emotion=True)
    flagged = results[results["p_adjusted"] < 0.01]
    assert flagged[["test", "emotion"]].to_numpy().tolist() == [
        ["interaction", "e2"],
        ["adjusted", "e2"],
    ]


def test_without_second_ratings_there_is_a_break_even_in_place_of_an_estimate():
    row = one(judged_study(0, {"j": {"slope": 2.2}}, dialogues=4000, twice=0), "adjusted")
    assert row[["estimate", "std_error", "p_value"]].isna().all()
    assert row["break_even"] == pytest.approx(1.70, abs=0.5)  # three standard errors
    assert "rated by two people" in row["note"]
    assert f"break-even is {row['break_even']:.2f}" in row["note"]
    assert row["beyond_range"] == 0

    reversed_ = one(judged_study(0, {"j": {"bias": -1}}, twice=0), "adjusted")
    assert np.isnan(reversed_["break_even"])
    assert "opposite directions" in reversed_["note"]
    assert reversed_["beyond_range"] == -1


def test_a_judge_whose_scale_is_reversed_is_pointed_out():
    assert "not reversed" in one(judged_study(0, {"j": {"slope": -1}}, 300), "adjusted")["note"]


def test_own_model_tells_favour_from_a_shared_taste_and_from_favour_toward_all_llms():
    style = {"a": 0.5}
    judges = {
        "a": {"likes": style, "bias": 0.6},
        "b": {"likes": style | {"b": 0.6}},
        "z": {"likes": style},
    }
    results = self_favoring(judged_study(0, judges), tests="own_model").set_index("judge")
    assert results["p_value"]["a"] > 0.05
    assert results["conf_low"]["b"] < 0.6 / np.sqrt(1.3425) < results["conf_high"]["b"]
    assert "under own_models or families" in results["note"]["z"]


def test_tastes_are_not_taken_for_favour_and_a_large_favour_is_still_found():
    judges = {"a": {"slope": 2.2}, "b": {"shift": 1.2}, "c": {}, "d": {"favour": 0.7}}
    studies = (study_with_tastes(seed, judges, 0.15, twice=0) for seed in range(25))
    rows = pd.concat(self_favoring(study, tests="own_model") for study in studies)
    flagged = (rows["p_value"] < 0.05).groupby(rows["judge"] == "d").mean()
    assert flagged[False] <= 0.08
    assert flagged[True] >= 0.7
    assert rows["df"].between(3, 17).all()
    assert rows["note"].str.contains("on 28 placebo pairs").mean() > 0.8


def test_an_outlying_taste_lowers_the_degrees_of_freedom():
    def tested(taste):
        judges = {"a": {}, "b": {}, "c": {}, "z": {"likes": {"f": taste}}}
        return one(judged_study(0, judges, 300, twice=0, quality=BEST), "own_model")

    plain, outlying = tested(0), tested(-1.5)
    assert outlying["df"] < 0.7 * plain["df"]
    assert outlying["std_error"] > 1.5 * plain["std_error"]


def test_a_judge_with_stronger_tastes_than_the_others_is_held_to_its_own():
    study = study_with_tastes(0, {"a": {}, "b": {}, "c": {"taste": 0.8}, "d": {}}, 0, twice=0)
    rows = self_favoring(study, tests="own_model").set_index("judge")
    assert "on 7 placebo pairs of this judge" in rows["note"]["c"]
    assert rows["std_error"]["c"] > 1.5 * rows["std_error"]["a"]


def test_with_too_few_placebos_taste_and_favour_cannot_be_told_apart():
    quality = {"human": 0, "a": 0.4, "b": 0.3, "c": 0.1}
    row = one(
        judged_study(0, {"a": {"likes": {"a": 1}}, "z": {}}, 300, quality=quality), "own_model"
    )
    assert row[["estimate", "p_value"]].isna().all()
    assert "Taste and favour cannot be told apart" in row["note"]
    assert f"{row['judge_gap'] - row['sensitivity'] * row['reference_gap']:+.2f} SD" in row["note"]


def test_a_copy_of_the_judge_gives_no_placebos():
    table = judged_study(0, {"a": {}}, 100, quality=BEST)
    row = one(pd.concat([table, table.query("rater == 'a'").assign(rater="z")]), "own_model")
    assert "and here there are none" in row["note"]


@pytest.mark.parametrize("test", ["adjusted", "own_model"])
def test_a_judge_that_hardly_follows_people_or_is_near_its_ceiling_is_pointed_out(test):
    judges = {"a": {"slope": 0}, "b": {"shift": 2.3}, "c": {}, "d": {}}
    notes = self_favoring(judged_study(0, judges, 600), tests=test)["note"]
    assert list(notes.str.contains("judge hardly follows people"))[::2] == [True, False]
    assert list(notes.str.contains("highest label in all but")) == [False, True, False, False]


def test_with_one_rating_a_second_judge_keeps_a_steeper_judge_from_being_flagged():
    judges = {"j": {"slope": 2.2}, "z": {}}
    rows = pd.DataFrame(
        one(judged_study(seed, judges, 300, twice=0), "adjusted") for seed in range(40)
    )
    assert 0.7 < (rows["estimate"] / rows["std_error"]).std() < 1.3
    assert (rows["p_value"] < 0.05).mean() <= 0.08
    assert rows["note"].str.contains("assumes that the judges share nothing but quality").all()
    assert rows["note"].str.contains("With one second judge, nothing checks").all()


def test_second_judges_that_disagree_widen_the_interval():
    def tested(shared):
        judges = {"j": {"bias": 0.6, "shared": 0.7}, "y": {}, "z": {"shared": shared}}
        return one(judged_study(0, judges, twice=0), "adjusted")

    agreed, split = tested(0), tested(0.7)
    assert 0 < agreed["conf_low"] < 0.6 / np.sqrt(1.3425 + 0.49) < agreed["conf_high"]
    assert re.search(r"is \+0\.\d\d through y, \+0\.\d\d through z\.", agreed["note"])
    assert "widens the interval" in split["note"]
    assert split["std_error"] > 2 * agreed["std_error"]
    assert split["df"] < 5


@pytest.mark.parametrize(
    ("second", "families", "reason"),
    [({}, {"f": ["j", "z"]}, "of another family"), ({"slope": 0}, {}, "z cannot serve")],
)
def test_a_relative_or_a_judge_that_ignores_quality_is_no_second_judge(second, families, reason):
    table = judged_study(0, {"j": {}, "z": second}, 300, twice=0)
    row = one(table, "adjusted", families=families)
    assert np.isnan(row["estimate"])
    assert reason in row["note"]
    assert "break-even" in row["note"]


def test_families_and_own_models_can_be_named():
    likes = {"likes": {"c": 0.7}}
    table = judged_study(0, {"mini": likes, "midi": likes, "z": {}}, quality=BEST)
    family = {"ours": ["MINI", "midi", "a", "c"]}
    results = self_favoring(table, tests="own_model", own_models={"mini": "a"}, families=family)
    own, rest = (row for _, row in results[results["judge"] == "mini"].iterrows())
    assert (own["target"], rest["target"]) == ("model", "family")
    assert own["p_value"] > 0.05
    assert rest["conf_low"] > 0.3
    assert rest["note"].startswith("Compared with z. The error allows for tastes")


def test_a_third_judge_stands_in_for_people():
    judges = {"a": {"slope": 2.2}, "b": {}, "z": {}}
    table = judged_study(0, judges, quality=BEST).query("rater_kind == 'llm'")
    row = one(table, "own_model")
    assert row["conf_low"] < 0 < row["conf_high"]
    assert "a third judge" in row["note"]


def small(**design):
    return judged_study(0, **{"dialogues": 100, "judges": {"a": {}, "z": {}}} | design)


def replaced(table, rows, rating):
    return table.assign(rating=table["rating"].mask(table.eval(rows), rating))


@pytest.mark.parametrize(
    ("table", "test", "options", "reason"),
    [
        (lambda: small(judges={"a": {}}), "own_model", {}, "no judge from another family"),
        (lambda: small().query("rater_kind == 'llm'"), "own_model", {}, "people or a third judge"),
        (lambda: small().query("rater_kind == 'llm'"), "adjusted", {}, "both people and the judge"),
        (lambda: small().query("source != 'human'"), "interaction", {}, "human-written and LLM"),
        (lambda: replaced(small(), "rater == 'a'", 3), "adjusted", {}, "At that ceiling"),
        (lambda: replaced(small(), "rater == 'a'", 3), "own_model", {}, "At that ceiling"),
        (lambda: replaced(small(), "rater == 'z' and source == 'a'", 1), "own_model", {}, "floor"),
        (lambda: small(quality={"human": 0, "a": 0}), "own_model", {}, "No third model"),
        (lambda: small(careless=1), "adjusted", {}, "do not clearly agree"),
        (lambda: small().drop(columns="words"), "adjusted", {"length": True}, "'words' column"),
        (lambda: small().assign(words=9), "interaction", {"length": True}, "of one length"),
        (lambda: small(emotions=1), "adjusted", {"by_emotion": True}, "several emotions"),
        (lambda: small(emotions=32), "own_model", {"by_emotion": True}, "at least 10 rated"),
    ],
)
def test_what_the_design_cannot_support_has_a_reason_and_no_estimate(table, test, options, reason):
    row = one(table(), test, **options)
    assert row[["estimate", "p_value"]].isna().all()
    assert reason in row["note"]


def test_a_source_that_always_gets_the_top_label_is_left_out_by_name():
    row = one(replaced(small(dialogues=300), "rater == 'a' and source == 'b'", 3), "adjusted")
    assert np.isfinite(row["estimate"])
    assert "highest label: b." in row["note"]


def test_order_types_and_a_trip_through_a_file_change_nothing(tmp_path):
    table = small()
    expected = self_favoring(table)
    table.to_csv(tmp_path / "ratings.csv", sep=";")
    shuffled = table.sample(frac=1, random_state=0).astype({"source": "category", "rating": float})
    for same in (tmp_path / "ratings.csv", shuffled, table.assign(rating=table["rating"] * 2 - 7)):
        pd.testing.assert_frame_equal(self_favoring(same), expected)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="item"), {}, "no 'item' column"),
        (lambda t: t.assign(rating=["?!", *t["rating"][1:]]), {}, "row 1, column 'rating'"),
        (lambda t: t.assign(words=-1), {}, "row 1, column 'words': '-1' is not a count"),
        (lambda t: t.query("rater_kind == 'human'"), {}, "no judge's ratings"),
        (lambda t: t, {"tests": ["adjustd"]}, "Did you mean 'adjusted'"),
        (lambda t: t, {"families": {"f": ["a", "humna"]}}, "Did you mean 'human'"),
        (lambda t: t, {"families": {"f": ["a"], "g": ["a"]}}, "one family"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        self_favoring(change(small()), **options)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(0, 1000),
    st.sampled_from([2, 12, 60]),
    st.sampled_from([0.05, 0.5, 1]),
    st.sampled_from([(0,), (-3, 3), (-1, 0, 1)]),
    st.sampled_from([0, 1, 30]),
    st.booleans(),
    st.booleans(),
)
def test_any_small_study_gets_an_estimate_or_a_reason(seed, n, kept, cuts, slope, length, emotion):
    judges = {name: {"slope": slope} for name in "abz"}
    table = judged_study(seed, judges, n, seed % 2, cuts=cuts, emotions=2, per_rater=4)
    table = pd.concat([table.iloc[:-1].sample(frac=kept, random_state=seed), table.tail(1)])
    results = self_favoring(table, length=length, by_emotion=emotion)
    assert set(results["test"]) == {"interaction", "adjusted", "own_model"}
    estimated = results["estimate"].notna()
    assert (results.loc[~estimated, "note"] != "").all()
    assert (results.loc[estimated, "std_error"] > 0).all()
    assert results.loc[estimated, "p_value"].between(0, 1).all()
