"""Each test gets the degrees of freedom of the units that it rests on."""

import numpy as np
import pandas as pd
import pytest
from field_designs import Study

from empathykit import compare
from empathykit.analysis.comparison import Comparison
from empathykit.analysis.emotions import by_valence
from empathykit.analysis.moderation import by_empathy
from empathykit.study.settings.plan import Plan


def comparison(table):
    return Comparison(table, ["human", "llm1"], "human", Plan())


@pytest.mark.parametrize("seed", range(3))
def test_one_stray_rating_leaves_a_between_subjects_study_its_few_raters(seed):
    table = Study("between", 8, 30, response=0).ratings(seed)
    stray = table.iloc[:1].assign(source="llm1", source_kind="llm")
    clean, mixed = compare(table).iloc[0], compare(pd.concat([table, stray])).iloc[0]
    assert mixed["df"] == pytest.approx(clean["df"], rel=0.25)
    assert mixed["std_error"] == pytest.approx(clean["std_error"], rel=0.1)


def test_valence_is_tested_against_its_few_emotions_however_much_raters_differ():
    """Two emotions of each valence leave 2 degrees of freedom, and raters' leniency cancels."""
    random, table = np.random.default_rng(0), Study("between", 30, 24).ratings(0)
    emotion, rater = table["item"].str[1:].astype(int) % 4, table["rater"].str[1:].astype(int)
    gaps = np.array([1.0, -1.0, 1.0, -1.0])[emotion] * np.where(table["source"] == "human", -1, 1)
    latent = random.normal(0, 2, 30)[rater] + gaps + random.logistic(size=len(table))
    table = table.assign(
        emotion=emotion.map("e{}".format),
        valence=np.where(emotion < 2, "positive", "negative"),
        rating=np.digitize(latent, [-1, 1]) + 1,
    )
    assert by_valence(comparison(table)).test.denominator_df == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize(("layout", "raters", "df"), [("panel", 10, 8), ("between", 20, 16)])
def test_a_slope_on_empathy_has_the_degrees_of_freedom_of_a_regression(layout, raters, df):
    table = Study(layout, raters, 20).ratings(0)
    scores = np.random.default_rng(0).normal(45, 6, raters)
    table = table.assign(teq=scores[table["rater"].str[1:].astype(int)], emotion=None)
    assert [slope.df for slope in by_empathy(comparison(table)).slopes] == [df, df]
