"""Continuous scales, conditions and guesses in a bare table."""

import numpy as np
import pandas as pd
import pytest

from empathykit import EmpathyKitError
from empathykit.analysis.ratings import Reading, dimensions_in
from empathykit.io.tables.headings import kind_guessed
from empathykit.report.first_screen.cautions import limits

ROWS = 120


def table(**columns):
    at = np.arange(ROWS)
    usual = {
        "rater": [f"p{n}" for n in at // 12],
        "item": at % 6,
        "source": np.where(at // 6 % 2, "gpt", "human"),
        "rating": at * 7 % 5 + 1.0,
    }
    return pd.DataFrame(usual | columns)


def changed(frame, **cells):
    frame = frame.astype(object)
    for column, value in cells.items():
        frame.loc[3, column] = value
    return frame


SLIDER = np.random.default_rng(0).integers(10, 51, ROWS) / 10
PERCENT = np.random.default_rng(0).permutation(ROWS) % 101


@pytest.mark.parametrize(
    ("ratings", "scale", "bounds"),
    [
        (SLIDER, None, (1, 5)),
        (SLIDER, "0-10", (0, 10)),
        (PERCENT, None, (0, 100)),
        (PERCENT // 25 * 25, None, (0, 100)),
        (PERCENT % 5 + 1, "slider:1-5", (1, 5)),
    ],
)
def test_decimals_and_long_scales_are_continuous(ratings, scale, bounds):
    (read,) = dimensions_in(table(rating=ratings), Reading(scale=scale))
    assert (read.continuous, read.bounds) == (True, bounds)
    assert read.frame["rating"].tolist() == ratings.tolist()


def test_each_dimension_has_its_own_kind_of_scale():
    parts = [table(rating=SLIDER, dimension="trust"), table(rating=PERCENT % 2, dimension="valid")]
    read = dimensions_in(pd.concat(parts))
    assert [(part.continuous, part.bounds) for part in read] == [(True, (1, 5)), (False, (0, 1))]


@pytest.mark.parametrize(
    ("ratings", "slip", "message"),
    [
        (PERCENT % 5 + 1, 2.5, "(?s)'2.5' is not a whole number, although 119.*slider:1..5"),
        (PERCENT % 5 + 1, 33, "33 is far from the other"),
        (SLIDER, 45, "45 is far from the other"),
        (PERCENT, 150, "150 is far from the other"),
        (PERCENT, 999, "--missing=999"),
        (PERCENT, -9, "--missing=-9"),
        (PERCENT, -1, "--missing=-1"),
    ],
)
def test_a_slip_does_not_change_the_model(ratings, slip, message):
    with pytest.raises(EmpathyKitError, match=message):
        dimensions_in(changed(table(rating=ratings), rating=slip))


def test_a_heap_at_99_is_pointed_out():
    (read,) = dimensions_in(table(rating=np.where(np.arange(ROWS) < 9, 99, PERCENT)))
    assert "add --missing=99" in " ".join(read.notes)


def test_a_mean_of_raters_is_no_rater():
    people = table()
    means = people.groupby(["item", "source"], as_index=False)["rating"].mean().assign(rater="Mean")
    (read,) = dimensions_in(pd.concat([people, means.assign(rating=means["rating"] + 0.1)]))
    assert (read.continuous, len(read.frame)) == (False, ROWS)


def test_a_response_may_be_rated_under_each_condition_and_by_a_judge_under_none():
    judge = table()[:12].assign(rater="gpt-4o")
    (read,) = dimensions_in(pd.concat([table(condition="a"), table(condition="b"), judge]))
    assert read.in_order()["condition"].value_counts().to_dict() == {"a": ROWS, "b": ROWS}
    with pytest.raises(EmpathyKitError, match="this rating has no condition"):
        dimensions_in(changed(table(condition=["a", "b"] * 60), condition=None))


def test_a_condition_that_only_repeats_the_source_is_no_factor():
    frame = table()
    (read,) = dimensions_in(frame.assign(condition=frame["source"].str.upper()))
    assert read.in_order()["condition"].isna().all()
    assert "'condition' goes with the source" in " ".join(read.notes)
    assert not limits(read.notes, [])


def test_labels_that_are_all_true_limit_the_answer_on_the_first_screen():
    frame = table()
    (read,) = dimensions_in(frame.assign(condition=frame["source"].replace("gpt", "AI")))
    assert "a difference between sources may be its effect" in limits(read.notes, [])[0].text


def test_a_guess_is_a_kind_and_holds_for_the_whole_trial():
    guesses = ["AI", "Doctor", "gpt", "not sure", None, "human"] * 20
    parts = [table(dimension="a", guess=guesses), table(dimension="b", guess=None)]
    for part in dimensions_in(pd.concat(parts)):
        assert part.frame["guess"].fillna("")[:6].tolist() == [
            "llm",
            "human",
            "llm",
            "",
            "",
            "human",
        ]
    with pytest.raises(EmpathyKitError, match="the guess 'humn' is unknown"):
        dimensions_in(changed(table(guess=guesses), guess="humn"))
    with pytest.raises(EmpathyKitError, match="another guess"):
        dimensions_in(pd.concat([parts[0], table(dimension="b", guess="human")]))


@pytest.mark.parametrize(
    ("answer", "kind"),
    [("Another person", "human"), ("Not a person", None), ("It isn't an AI", None)],
)
def test_only_a_whole_word_negates_a_guess(answer, kind):
    assert kind_guessed(answer) == kind


def test_guesses_in_codes_are_neither_a_dimension_nor_a_factor():
    wide = table(guess=[1, 2, 2] * 40, warmth=SLIDER, trust=PERCENT).drop(columns="rating")
    read = dimensions_in(wide)
    assert [part.dimension for part in read] == ["warmth", "trust"]
    assert "Write each guess as human or llm" in " ".join(read[0].notes)


def test_a_second_human_arm_is_known_by_its_whole_name():
    sources = np.repeat(["Clinicians", "human", "doctor-style", "gpt"] * 5, 6)
    (read,) = dimensions_in(table(source=sources))
    humans = read.frame.loc[read.frame["source_kind"] == "human", "source"]
    assert (set(humans), read.sources[0]) == ({"human", "Clinicians"}, "human")


LABELS = np.repeat(["AI", "Human"], ROWS // 2)


def test_a_label_is_not_taken_for_the_source_beside_the_true_author():
    frame = table(condition=LABELS).rename(columns={"source": "author"})
    with pytest.raises(EmpathyKitError, match="If 'author' does, add --column source=author"):
        dimensions_in(frame)
    (read,) = dimensions_in(frame, Reading(columns={"source": "author"}))
    assert (read.sources, set(read.frame["condition"])) == (["human", "gpt"], {"AI", "Human"})


def test_a_condition_is_the_source_where_no_other_column_could_be():
    frame = table().rename(columns={"source": "condition"})
    frame = frame.assign(kind=frame["condition"].replace("gpt", "AI"), perceived_author=LABELS)
    assert dimensions_in(frame)[0].sources == ["human", "gpt"]
    wide = frame.drop(columns="rating").assign(human_likeness=SLIDER, trust=PERCENT)
    assert dimensions_in(wide)[0].sources == ["human", "gpt"]


@pytest.mark.parametrize(("names", "headings"), [(["human", "gpt"], None), (["a", "b"], "source")])
def test_a_label_is_not_taken_for_the_source_beside_a_column_for_each(names, headings):
    keys = ["rater", "item", "condition"]
    wide = table(condition=LABELS).pivot(index=keys, columns="source", values="rating")
    (read,) = dimensions_in(wide.set_axis(names, axis=1).reset_index(), Reading(headings=headings))
    assert (read.sources, set(read.frame["condition"])) == (names, {"AI", "Human"})
