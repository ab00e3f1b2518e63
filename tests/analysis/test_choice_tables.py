"""Reading a table of choices, and agreement in it."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from choice_designs import Judge, Study
from hypothesis import given, settings
from hypothesis import strategies as st

import empathykit
from empathykit import EmpathyKitError
from empathykit.analysis.choices.reading import choices_in, has_choices
from empathykit.analysis.ratings import Reading
from empathykit.analysis.ratings.long import table_of
from empathykit.stats.agreement.votes import agreeing, agreeing_beyond

TABLE = Study(raters=6, items=12, tie=0.5, length=1).table(0, {"gpt-4o": Judge()})
ASKED = ["rater", "rater_kind", "item", "first", "second", "choice", "words_first", "words_second"]


def read(table, **options):
    reading = Reading(**options)
    cells = table_of(table, reading)
    assert has_choices(cells, reading)
    return choices_in(cells, reading)


def test_other_headings_and_spellings_give_the_same_choices(tmp_path):
    arena = TABLE.drop(columns="rater_kind").replace(
        {"choice": {"first": "model_a", "second": "model_b", "tie": "tie (bothbad)"}}
    )
    names = {"rater": "judge", "item": "question_id", "first": "model_a", "second": "model_b"}
    arena = arena.rename(columns=names | {"choice": "winner", "words_first": "Words A"})
    arena["response_b"] = [" ".join(["so"] * int(n)) for n in arena.pop("words_second")]
    (tmp_path / "votes.csv").write_text("Our votes\n" + arena.to_csv(sep=";", index=False))
    (found,), (expected,) = read(tmp_path / "votes.csv"), read(TABLE)
    pd.testing.assert_frame_equal(found.counted[ASKED], expected.counted[ASKED])
    assert (found.judges, found.humans) == (["gpt-4o"], {"human"})


def test_the_options_for_a_bare_table_take_effect():
    coded = TABLE.replace({"choice": {"first": "x", "second": "y", "tie": "-9"}})
    (found,) = read(
        coded.rename(columns={"rater": "who", "first": "top"}),
        columns={"rater": "who", "first": "top", "ignore": "valence"},
        codes={"x": "first", "y": "second"},
        missing="-9",
        where={"item !=": "i0"},
        judges="p0",
        humans="a",
    )
    assert len(found.counted) == (TABLE["choice"].ne("tie") & TABLE["item"].ne("i0")).sum()
    assert (found.judges, found.sources) == (["p0"], ["a", "human", "b"])
    assert found.counted["valence"].isna().all()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"scale": "1-5"}, "--scale is for ratings"),
        (TABLE, {"headings": "source"}, "--headings is for ratings"),
        (TABLE, {"columns": {"rating": "choice"}}, "--column rating is for ratings"),
        (TABLE.assign(words_first="many"), {}, "row 1, column 'words_first'.*not a count"),
        (TABLE.assign(valence=["positive", "negative"] * 48), {}, "has another valence"),
        (TABLE.assign(first_kind="llm", second_kind="human"), {}, "has another source_kind"),
        (TABLE.assign(excluded=True), {}, "every choice as excluded"),
        (pd.concat([TABLE.assign(turn=1), TABLE.assign(turn=2)]), {}, "--column dimension=turn"),
    ],
)
def test_what_cannot_be_honoured_is_refused(table, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        read(table, **options)


def test_a_plan_that_needs_ratings_is_refused(tmp_path):
    (tmp_path / "plan.toml").write_text('moderators = ["teq"]')
    with pytest.raises(EmpathyKitError, match="not analysed with moderators"):
        empathykit.analyse(TABLE, plan=tmp_path / "plan.toml")


def test_a_filter_that_loses_a_judge_says_how_to_keep_it():
    table = TABLE.assign(team=TABLE["rater"].map({"p0": "pilot", "p1": "main", "p2": "main"}))
    (lost,), (kept,) = read(table, where={"team": "main"}), read(table, where={"team !=": "pilot"})
    assert (lost.judges, kept.judges) == ([], ["gpt-4o"])
    assert any("leaves out gpt-4o" in note and "'team!=VALUE'" in note for note in lost.notes)


def test_agreement_ignores_the_order_and_flips_count_it():
    rows = [
        *(("ann", "a", "b", "first"), ("bo", "b", "a", "second"), ("cy", "a", "b", "tie")),
        *(("gpt-4", "a", "b", "first"), ("gpt-4", "b", "a", "first")),
    ]
    table = pd.DataFrame(rows, columns=["rater", "first", "second", "choice"]).assign(item="i")
    found = empathykit.agreement(table)
    numbers = found["agreement"][["without_ties", "without_ties_n", "with_ties", "with_ties_n"]]
    assert numbers.to_numpy().tolist() == [[1 / 2, 4, 1 / 3, 6], [1, 1, 1 / 3, 3]]
    assert found["flips"][["pairs", "flipped", "first_both_times"]].to_numpy().tolist() == [[1] * 3]
    groups = empathykit.agreement(table, experts="ann,bo")["agreement"].fillna({"judge": ""})
    assert groups.set_index(["judge", "group"]).loc[("", "experts"), "with_ties"] == 1
    with pytest.raises(EmpathyKitError, match="epsilon is for ratings"):
        empathykit.agreement(table, epsilon=0.1)


VOTES = st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=12)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(VOTES, VOTES)
def test_every_pair_of_votes_is_counted(ours, theirs):
    one, other = (
        pd.DataFrame(votes, columns=["unit", "rater", "vote"]).assign(prompt=0)
        for votes in (ours, theirs)
    )
    within = [(a, b) for a, b in combinations(ours, 2) if a[1] != b[1]]
    for found, pairs in (agreeing(one), within), (agreeing(one, other), product(ours, theirs)):
        alike = [a[2] == b[2] for a, b in pairs if a[0] == b[0]]
        assert (found.n, found.value) == (len(alike), np.mean(alike) if alike else None)


def test_an_interval_allows_for_shared_prompts_and_raters():
    def width(found):
        return found.high - found.low

    votes = pd.DataFrame(product(range(40), range(10)), columns=["unit", "rater"])
    votes = votes.assign(prompt=votes["unit"], vote=np.random.default_rng(0).random(400) < 0.8)
    judge = votes.drop_duplicates("unit").assign(vote=True)
    scattered = width(agreeing(votes, judge))
    for shared in "prompt", "rater":
        alike = votes.assign(vote=votes[shared] % 5 > 0)
        assert width(agreeing(alike, judge)) > 2 * scattered
    beyond = agreeing_beyond(votes, judge)
    assert beyond.low < 0.8 - (0.8**2 + 0.2**2) < beyond.high


def test_wide_tables_give_the_same_choices(tmp_path):
    long = TABLE.loc[TABLE["rater_kind"] == "human", ["rater", "item", "first", "second", "choice"]]
    numbered = long.set_index(["rater", long.groupby("rater").cumcount()]).unstack()
    numbered.columns = [f"{name}_{number + 1}" for name, number in numbered.columns]
    numbered.to_csv(tmp_path / "pairs.csv")  # whose rows say "first" and "second" as a header does
    by_rater = long.set_index(["item", "first", "second", "rater"])["choice"].unstack()
    for wide in (tmp_path / "pairs.csv", by_rater):
        pd.testing.assert_frame_equal(read(wide)[0].counted, read(long)[0].counted)
    by_rater.iloc[0, 0] = "frist"
    with pytest.raises(EmpathyKitError, match=r"row 1.*'frist' is not a choice"):
        read(by_rater)


def test_human_and_ai_are_answers():
    def found(table, **options):
        rows = read(pd.DataFrame(table), **options)[0].counted
        return rows[["first", "second", "choice"]].agg(" ".join, axis=1).tolist()

    answers = {"item": ["q1", "q2", "q3"], "preferred": ["AI", "Human", "Same"]}
    unordered = ["Human AI second", "Human AI first", "Human AI tie"]
    assert found(answers) == unordered
    wide = {"participant": ["p"], "q1": ["AI"], "q2": ["Human"], "q3": ["Same"]}
    assert found(wide, columns={"choice": "q*"}) == unordered
    assert found(answers | {"Shown first": "AI"})[:2] == ["AI Human first", "AI Human second"]
    named = answers | {"left": "gpt-4", "right": "nurse"}
    assert found(named)[:2] == ["gpt-4 nurse first", "gpt-4 nurse second"]
    guesses = pd.DataFrame(answers | {"score": [1, 2, 3]})
    assert not has_choices(table_of(guesses, Reading()), Reading())
