"""Studies in which the reason for the gap is known."""

import numpy as np
import pandas as pd
import pytest

from empathykit.analysis.comparison import comparison_of
from empathykit.analysis.design import Unsupported, family_of
from empathykit.analysis.ratings import ratings_in
from empathykit.analysis.text.gaps import length_and_features
from empathykit.study.settings.plan import Plan


def study(length=0.0, question=0.0, source=0.0, longer=1.0, slider=False, items=500):
    """The LLM writes `longer` doublings more words, asks more questions and always uses bold."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"item": f"i{at}", "source": name, "rater": f"{name}{at % 50}"}
        for at in range(items)
        for name in ("human", "gpt")
    )
    is_llm = table["source"].eq("gpt").to_numpy()
    words = np.round(2 ** random.normal(4 + longer * is_llm, 0.7)).astype(int) + 1
    asks = random.random(len(table)) < np.where(is_llm, 0.7, 0.1)
    table["text"] = [
        f"**w{at}**" * llm + f"w{at}" + " word" * (count - 1) + "?" * ask
        for at, (count, ask, llm) in enumerate(np.column_stack([words, asks, is_llm]).tolist())
    ]
    latent = length * (np.log2(1 + words) - 4.5) + question * asks + source * is_llm
    latent += random.logistic(size=len(table))
    table["rating"] = np.round(50 + latent, 1) if slider else np.digitize(latent, [-1, 0.7]) + 1
    return table


def gaps(table):
    ratings = ratings_in(table)
    comparison, _ = comparison_of(ratings.in_order(), ratings.sources, Plan(), family_of(ratings))
    return length_and_features(comparison, ratings)


def is_clear(gap):
    return gap.llms_against_people.conf_low > 0


@pytest.mark.parametrize(
    ("cause", "remains"),
    [
        ("length", [True, False, False]),
        ("question", [True, True, False]),
        ("source", [True, True, True]),
    ],
)
def test_the_gap_goes_once_its_cause_is_allowed_for(cause, remains):
    found = gaps(study(**{cause: 1.5}))
    every = (found.as_rated, found.at_equal_length, found.with_features)
    assert [is_clear(gap) for gap in every] == remains
    assert found.with_features.allowing_for == ["length", "question"]  # bold is the source itself


def test_features_that_do_not_matter_leave_the_gap_in_points_as_it_was():
    table = study(source=1.5, longer=0)
    found = gaps(table)
    good = table["rating"].eq(3).groupby(table["source"]).mean()
    for gap in (found.as_rated, found.at_equal_length, found.with_features):
        assert gap.contrasts[0].estimate == pytest.approx(good["gpt"] - good["human"], abs=0.04)


def test_on_a_slider_the_gap_at_equal_length_is_the_planted_one():
    gap = gaps(study(length=2, source=1, slider=True)).at_equal_length.contrasts[0]
    assert gap.conf_low < 1 < gap.conf_high < 2


def test_lengths_that_hardly_overlap_are_called_an_extrapolation(report, undrawn):
    _, text, _ = report(study(source=1, longer=4, items=200))
    assert "so the gap at equal length is an extrapolation" in text
    assert "Commonest opening" in text


def test_without_texts_there_are_no_features_and_without_lengths_no_gaps():
    table = study(items=100)
    found = gaps(table.assign(words=table.pop("text").str.split().str.len()))
    assert (found.with_features, found.features) == (None, [])
    assert "needs the text" in found.note
    with pytest.raises(Unsupported, match="length of each response"):
        gaps(table)
