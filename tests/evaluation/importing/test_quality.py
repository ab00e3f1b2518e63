"""Design checks, exclusion rules, the questionnaire and payments."""

import json
from dataclasses import astuple

import numpy as np
import pytest
from evaluation.importing.layouts import (
    ITEMS,
    embedded,
    hit,
    long,
    mturk,
    person,
    prolific,
    qualtrics,
    sitting,
)
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.evaluation import questionnaire
from empathykit.io.tables import read_table
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import participant_flow
from empathykit.study.views.tables import ratings_table

TEN = "BOGBOGBOGB"


def left_out(study):
    return sorted(study.table("participants")["left_out"].dropna())


def test_design_checks_name_the_raters_and_the_cells_to_recruit(study, saved):
    work = [sitting(1, labels=TEN), sitting(2, labels=TEN, first=10), sitting(2, "gpt-4", "G")]
    study.import_ratings(saved(long([*work, sitting(3, "gpt-4", first=5)])))
    text = study.participants()
    assert f"saw more than one source (1): {person(2)}." in text
    assert f"rated fewer than 10 (1): {person(3)}." in text
    assert "gpt-4: 16 responses, so 2 more raters" in text
    assert study.table("unrated")["source"].value_counts().to_dict() == {
        "gpt-4-empathy": 20,
        "gpt-4": 16,
    }


def test_rules_exclude_without_deleting_and_the_flow_adds_up(study, saved, settle):
    answers = [embedded(sitting(number, labels=TEN)) | {"check": "Blue"} for number in range(1, 5)]
    answers[0]["check"] = "Red"
    answers[0]["Duration (in seconds)"] = answers[1]["Duration (in seconds)"] = 100
    answers.append(embedded(sitting(5, labels="G" * 10)) | {"check": "blue"})
    answers.append(embedded(sitting(6)))
    settle('[attention]\ncheck = "Blue"')
    study.import_ratings(saved(qualtrics(answers)))
    assert left_out(study) == ["failed an attention check"]

    settle(exclusions="faster_than = 0.25\nstraight_lining = true\nincomplete = true")
    settings, contents = Settings.load(study.path), Store(study.path).load()
    assert [astuple(step) for step in participant_flow(People(settings, contents))] == [
        ("Imported", 6, 53),
        ("Failed an attention check", 1, 10),
        ("Took under 25% of the median time", 1, 10),
        ("Gave every response the same rating", 1, 10),
        ("Rated fewer than 10 responses", 1, 3),
        ("Analysed", 2, 20),
    ]
    assert (len(study.table("ratings")), study.status().ratings["human"]) == (20, 53)
    assert "rules exclude 33 of the ratings" in str(study.status())
    marked = ratings_table(settings, contents, with_excluded=True)["excluded"]
    assert (len(marked), marked.sum()) == (53, 33)
    settle(exclusions="failed_checks = 2")
    assert len(study.table("ratings")) == 53


def test_ten_goods_count_by_default(study, saved):
    assert "every response one rating" in str(
        study.import_ratings(saved(long([sitting(1, labels="G" * 10)])))
    )
    assert left_out(study) == []


def test_time_is_per_rating_and_prolific_supplies_it_where_the_file_has_none(study, saved):
    work = [*(sitting(number, labels=TEN) for number in (1, 2, 3)), sitting(4, labels="B")]
    times = prolific(*((n, "APPROVED", t) for n, t in ((1, "600.0"), (2, 640), (3, 90), (4, 90))))
    result = study.import_ratings(saved(long(work)), prolific=saved(times, "prolific.csv"))
    assert f"Left out, took under 25% of the median time (1): {person(3)}." in str(result)


def test_a_check_can_be_an_item_and_can_be_declared_after_the_import(study, saved, settle):
    path = saved(qualtrics(embedded(sitting(n)) | {"Q7": v} for n, v in ((1, "Good"), (2, "Bad"))))
    assert "although they hold labels: 'Q7'" in str(study.import_ratings(path))
    settle('[attention]\nQ7 = "Good"\ngold = ["Bad", "Okay"]')
    assert (study.import_ratings(path).new, len(left_out(study))) == (0, 1)

    rows = [
        *long([sitting(3), sitting(4)]),
        [person(3), "gold", "", "Okay"],
        [person(4), "GOLD", "", "3"],
    ]
    result = study.import_ratings(saved(rows), codes={"3": "Good"})
    assert (result.dropped, len(left_out(study))) == ({"an attention check": 2}, 2)


def test_a_numeric_answer_to_a_check_is_not_failed_by_guesswork(study, saved, settle):
    settle('[attention]\ncheck = "Blue"')
    path = saved(qualtrics([embedded(sitting(1)) | {"check": 4}]))
    with pytest.raises(EmpathyKitError, match=r"column 'check'.*never guessed"):
        study.import_ratings(path)
    settle("[attention]\ncheck = 4")
    assert (study.import_ratings(path).new, left_out(study)) == (3, [])


def test_scoring_matches_every_released_total(shared):
    table = read_table(shared / "data/welivita-pu/dataset.csv")
    people = {}
    for arm in ("human", "chatgpt_empathy", "llama_empathy", "gemini_empathy", "mixtral_empathy"):
        names = ("annotator", "empathy_arr", "empathy_propensity")
        rater, answers, total = (table.require([f"{name}_{arm}"]) for name in names)
        people |= {row[rater]: (json.loads(row[answers]), int(row[total])) for row in table.rows}
    assert len(people) == 1000
    for answers, total in people.values():
        assert questionnaire.total([answer + 2 for answer in answers]) == total


@given(st.lists(st.integers(0, 4), min_size=16, max_size=16))
def test_opposite_answers_give_opposite_totals(answers):
    assert questionnaire.total(answers) + questionnaire.total([4 - a for a in answers]) == 64


def test_the_questionnaire_is_scored_with_its_alpha(study, saved):
    answers = np.random.default_rng(1).integers(0, 5, (8, 16))
    rows = mturk(
        hit(sitting(n))
        | {f"Answer.TEQ_{k}": questionnaire.ANSWERS[a] for k, a in enumerate(own, 1)}
        for n, own in enumerate(answers)
    )
    rows[-1][rows[0].index("Answer.TEQ_3")] = ""
    assert "left items out: 1" in str(study.import_ratings(saved(rows)))
    turned = [k - 1 for k in (2, 4, 7, 10, 11, 12, 14, 15)]
    scores = answers[:-1].copy()
    scores[:, turned] = 4 - scores[:, turned]
    assert list(study.table("participants")["teq"].dropna()) == list(scores.sum(1))
    assert set(study.table("ratings")["teq"].dropna()) == set(scores.sum(1))
    alpha = 16 / 15 * (1 - scores.var(0).sum() / scores.sum(1).var())
    assert f"Cronbach's alpha {alpha:.2f} " in study.participants()


def test_the_questionnaires_numbers_are_not_guessed_either(study, saved, settle):
    path = saved(qualtrics([embedded(sitting(1)) | {f"teq{k}": 5 for k in range(1, 17)}]))
    assert "was not scored" in str(study.import_ratings(path))
    settle('[teq_codes]\n5 = "Always"')
    study.import_ratings(path)
    assert list(study.table("participants")["teq"]) == [32]
    assert "undefined" in study.participants()
    with pytest.raises(EmpathyKitError, match="16 items, but the teq columns are 8"):
        study.import_ratings(path, columns={"teq": "teq1*"})


def test_prolifics_lists_ignore_exclusions_and_name_the_mismatches(study, saved, settle):
    settle(exclusions="straight_lining = true")
    work = [sitting(1, labels="G" * 10), sitting(2), sitting(3), sitting(6)]
    study.import_ratings(saved(long(work)))
    statuses = [(1, "AWAITING REVIEW"), (2, "APPROVED"), (3, "TIMED-OUT"), (4, "APPROVED")]
    study.import_ratings(saved(prolific(*statuses, (5, "AWAITING REVIEW"))))
    result = study.payments(bonus=0.5)
    assert {path.name: path.read_text() for path in result.files} == {
        "prolific-approve.txt": f"{person(1)}\n",
        "prolific-bonus.csv": f"{person(1)},0.50\n{person(2)},0.50\n",
    }
    assert (result.paid_without_data, result.waiting_without_data) == ([person(4)], [person(5)])
    assert result.data_without_pay == {
        person(3): "timed out on Prolific",
        person(6): "not in Prolific's export",
    }
    study.import_ratings(saved(prolific((1, "APPROVED"))))
    assert study.payments().files == {}
    assert not any(path.exists() for path in result.files)
    settle(exclusions="keep_timed_out = true")
    assert left_out(study) == []


def test_mturks_lists_approve_each_assignment_and_reject_none(study, saved, run):
    ann, bo = (sitting(1)._replace(rater=name) for name in ("A1ANN000000000", "A2BO0000000000"))
    idle = {"WorkerId": "A3CY0000000000", "Input.item_1": ITEMS[0], "AssignmentStatus": "Approved"}
    hits = [hit(ann), hit(ann._replace(source="gpt-4")), hit(bo) | {"AssignmentStatus": "Rejected"}]
    study.import_ratings(saved(mturk([*hits, idle])))
    printed = run("payments", "--bonus", "1", "--study", study.path).stdout
    assert "no ratings of theirs: 1: A3CY" in printed
    assert f"{bo.rater} (rejected on MTurk)" in printed
    folder = study.path / "data/private/payments"
    assert read_table(folder / "mturk-review.csv").rows == [
        [f"3HIT{at}", f"3ASSIGNMENT{at}", ann.rater, "x", ""] for at in (0, 1)
    ]
    assert [row[:3] for row in read_table(folder / "mturk-bonus.csv").rows] == [
        [ann.rater, "3ASSIGNMENT0", "1.00"]
    ]


@pytest.mark.parametrize("bonus", ["-1", "0", "0,50", "0.505", "nan", "5000", ""])
def test_a_bonus_is_a_plain_amount(study, bonus):
    with pytest.raises(EmpathyKitError, match=r"such as 0\.50"):
        study.payments(bonus)
