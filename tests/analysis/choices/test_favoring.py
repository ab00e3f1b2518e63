from dataclasses import replace

import numpy as np
import pytest
from choice_designs import Judge, Study, choices_of

from empathykit import self_favoring
from empathykit.analysis.choices.favoring import ChoiceJudges
from empathykit.analysis.favoring.table import Variant
from empathykit.study.settings.plan import Plan

STUDY = Study(60, 600, (0, 1, 1), response=1.2, taste=0.4, tie=0.3)
MODELS = Study(40, 200, (0, 1, 0, 0.5, 0, 0.3, 0), response=1.2)


def rows_of(table, **options):
    return self_favoring(table, **options).set_index(["judge", "test"])


def test_a_decisive_judge_with_a_place_bias_is_cleared_and_a_partial_one_is_not():
    judges = {"sharp": Judge(3, position=1.5), "partial": Judge(favours={"a": 1, "b": 1})}
    found = rows_of(STUDY.table(0, judges))
    assert found.loc[("sharp", "interaction"), "p_value"] < 0.001
    assert found.loc[("sharp", "adjusted"), "p_value"] > 0.05
    assert found.loc[("sharp", "adjusted"), "sensitivity"] > 1.2
    assert found.loc[("partial", "adjusted"), "conf_low"] > 0


def test_the_adjusted_tests_errors_match_its_scatter():
    study, plan, scores = replace(STUDY, raters=20, items=150), Plan(own_models={"j": []}), []
    for seed in range(25):
        judges = ChoiceJudges(choices_of(study.table(seed, {"j": Judge(2, position=1)})), plan)
        row = judges.test(Variant(), ["adjusted"]).iloc[0]
        scores.append(row["estimate"] / row["std_error"])
    assert abs(np.mean(scores)) < 0.6
    assert 0.65 < np.std(scores) < 1.35


@pytest.mark.parametrize("peers", [{}, {"b": Judge(position=-1)}])
def test_favour_to_its_own_model_is_told_from_that_models_quality(peers):
    fair, partial = (
        rows_of(MODELS.table(0, {"a": Judge(2, 1, {"a": bias}), **peers})).loc["a", "own_model"]
        for bias in (0, 4)
    )
    assert fair["p_value"] > 0.05 > partial["p_value"]
    assert ("Compared with b" if peers else "Compared with people") in fair["note"]


def test_without_anyone_impartial_favour_and_quality_are_confounded():
    table = replace(MODELS, raters=0, items=20, all_pairs=True).table(
        0, {"a": Judge(), "b": Judge()}
    )
    own = table["first"].eq(table["rater"]) | table["second"].eq(table["rater"])
    found = rows_of(table[own])
    assert found["estimate"].isna().all()
    assert found["note"].str.contains("quality are confounded").all()


def test_one_choice_for_each_pair_leaves_the_sensitivity_unknown():
    row = rows_of(replace(STUDY, times=1).table(0, {"j": Judge(2)})).loc["j", "adjusted"]
    assert np.isnan(row["estimate"])
    assert row["break_even"] > 1
    assert "pairs judged by two people" in row["note"]


def test_favour_that_is_only_a_liking_for_length_goes_at_equal_length():
    table = replace(STUDY, length=1e-9, longer=0.5).table(0, {"j": Judge()})
    is_judge = table["rater"] == "j"
    table[is_judge] = replace(STUDY, length=5, longer=0.5).table(0, {"j": Judge()})[is_judge]
    plain, equal = (rows_of(table, length=on).loc["j", "adjusted"] for on in (False, True))
    assert plain["p_value"] < 0.05 < equal["p_value"]
    by_emotion = self_favoring(table.assign(emotion=table["valence"]), by_emotion=True)
    assert by_emotion.dropna(subset="estimate")["emotion"].tolist() == ["negative", "positive"] * 2
