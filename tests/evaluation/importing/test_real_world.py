"""Layouts that real surveys have, and that could be misread without a word."""

import json

import pytest
from evaluation.importing.layouts import ITEMS, LABELS, person

from empathykit.errors import EmpathyKitError

CODES = {"1": "Bad", "2": "Okay", "3": "Good"}
STAMP = "2024/05/14 5:38:22 PM GMT+2"


@pytest.fixture
def read(blank, saved):
    return lambda rows, **options: blank.import_ratings(saved(rows), preview=True, **options)


def form(questions, *answers):
    return [["Timestamp", "Your Prolific ID", *questions], *([STAMP, *row] for row in answers)]


def wide(questions, *answers):
    """Each person rates the same two items."""
    header = ["PROLIFIC_PID", "source", "item_1", "item_2", *questions]
    return [header, *([person(n), "human", *ITEMS[:2], *row] for n, row in enumerate(answers))]


def long(*raters):
    rows = ([rater, item, "human", "Good"] for rater, item in zip(raters, ITEMS, strict=False))
    return [["rater", "item", "source", "rating"], *rows]


@pytest.mark.parametrize("speaker", ["Human: ", "Human:\n", "Human\n"])
def test_a_speaker_in_a_quoted_dialogue_is_not_the_source(read, speaker):
    question = f"{speaker}I lost my keys.\nAI: Oh no.\nRate it (gpt-4) [{ITEMS[0]}]"
    assert read(form([question], [person(1), "Bad"])).ratings[0][2] == "gpt-4"


def test_a_speaker_alone_leaves_the_source_to_be_named(read):
    rows = form([f"Human: I lost my keys.\nAI: Oh no. [{ITEMS[0]}]"], [person(1), "Bad"])
    with pytest.raises(EmpathyKitError, match="--source NAME"):
        read(rows)
    assert read(rows, source="gpt-4").ratings[0][2] == "gpt-4"


@pytest.mark.parametrize(("other", "answer"), [("How fluent?", "Good"), ("Why?", "No idea")])
def test_the_question_beside_a_skipped_rating_does_not_take_its_place(read, other, answer):
    questions = [f"{q} (human) [{item}]" for item in ITEMS[:2] for q in ("How empathetic?", other)]
    result = read(form(questions, [person(1), "Bad", answer, "", answer]))
    assert result.ratings == [(person(1), ITEMS[0], "human", "Bad")]


@pytest.mark.parametrize(
    ("first", "second"), [(["Bad", "Good"], ["Poor", "Great"]), (["1", "3"], ["4", "6"])]
)
def test_an_arm_with_other_labels_or_codes_is_not_dropped(read, first, second):
    rows = wide(["Q2_1", "Q2_2", "Q3_1", "Q3_2"], [*first, "", ""], ["", "", *second])
    with pytest.raises(EmpathyKitError, match=f"line 3, column 'Q3_1': '{second[0]}' is not"):
        read(rows, codes=CODES)


def test_another_coded_question_is_pointed_out(read):
    rows = wide(["empathy_1", "empathy_2", "sure_1", "sure_2"], "1233")
    assert "hold the codes: 'sure_1', 'sure_2'" in str(read(rows, codes=CODES))


def test_another_arms_questions_are_not_counted_as_skipped(read):
    rows = wide(["Q2_1", "Q2_2", "Q3_1", "Q3_2"], ["Bad", "", "", ""], ["", "", "Okay", "Good"])
    assert read(rows).skipped == {"shown but not rated": 1}


def test_declared_columns_that_all_pair_with_one_item_are_refused(read):
    rows = wide(["Q1_1", "Q2_1"], ["Bad", "Good"])
    with pytest.raises(EmpathyKitError, match="both ratings of the item in 'item_1'"):
        read(rows, columns={"rating": "Q*_1"})
    assert read(rows, columns={"rating": "Q1_1,Q2_1", "item": "item_1,item_2"}).new == 2


def test_a_continue_button_is_not_a_rating(read):
    rows = [["trial_type", "trial_index", "subject", "item", "source", "task", "response"]]
    for item in ITEMS[:3]:
        for task, button in (("read", 0), ("rate", 2)):
            rows.append(["html-button-response", len(rows), "s1", item, "human", task, button])
    codes = dict(zip("012", LABELS, strict=True))
    with pytest.raises(EmpathyKitError, match=r"column 'task'.*'read', 'rate'.*--where"):
        read(rows, codes=codes)
    assert {r[3] for r in read(rows, codes=codes, where={"task": "rate"}).ratings} == {"Good"}


def test_a_question_called_subject_does_not_merge_people(read):
    answers = [[person(n), "Psychology", "Bad"] for n in (1, 2)]
    result = read(form(["Subject", f"Rate it (human) [{ITEMS[0]}]"], *answers))
    assert [rating[0] for rating in result.ratings] == [person(1), person(2)]


def test_the_prolific_id_comes_before_the_surveys_own(read):
    rows = wide(["rating_1", "rating_2", "participant_id"], ["Bad", "", "17"], ["Bad", "", "18"])
    rows[2][0] = ""
    assert [rating[0] for rating in read(rows).ratings] == [person(0), "18"]


def test_an_id_typed_with_something_else_is_the_same_person(study, saved):
    typed = (f"ID: {person(1)}", f"{person(1)}.", f"{person(1)}@gmail.com", f"{person(1)}-2")
    study.import_ratings(saved(long(*typed)))
    assert study.withdraw(person(1)).ratings == 3


@pytest.mark.parametrize(
    ("cell", "problem"), [("NA", "holds no id"), ("#N/A", "holds no id"), ("6E+23", "rounded")]
)
def test_a_lost_id_is_not_a_rater(read, cell, problem):
    with pytest.raises(EmpathyKitError, match=f"line 3, column 'rater'.*{problem}"):
        read(long("r1", cell))


def test_mturk_buttons_with_their_own_names_and_values(read):
    answers = {f"{x.lower()}_{k}": {x: x == LABELS[k]} for x in LABELS for k in (1, 2)}
    row = {
        **{"HITId": "H", "AssignmentId": "A", "WorkerId": "W", "AssignmentStatus": "Approved"},
        **{"Input.source": "human", "Input.item_1": ITEMS[0], "Input.item_2": ITEMS[1]},
        "Answer.taskAnswers": json.dumps([answers]),
    }
    assert [rating[3] for rating in read([row.keys(), row.values()]).ratings] == ["Okay", "Good"]


def test_two_columns_that_name_different_sources_are_not_settled_by_their_names(read):
    header = ["rater", "item", "condition", "model", "rating"]
    assert read([header, ["a", ITEMS[0], "GPT-4", "gpt-4", "Good"]]).ratings[0][2] == "gpt-4"
    with pytest.raises(EmpathyKitError, match="--column source=NAME"):
        read([header, ["a", ITEMS[0], "human", "gpt-4", "Good"]])


def test_junk_among_mturks_true_and_false_stops_the_import(read):
    header = ["HITId", "AssignmentId", "WorkerId", "AssignmentStatus", "Input.item", "Input.source"]
    rows = [
        [f"H{n}", f"S{n}", "A1WORKER00000", "Approved", ITEMS[n], "human", bad, "false", good]
        for n, (bad, good) in enumerate([("true", "false"), ("false", "x")])
    ]
    with pytest.raises(EmpathyKitError, match=r"line 3, column 'Answer\.q\.Good': 'x'"):
        read([[*header, *(f"Answer.q.{label}" for label in LABELS)], *rows])
