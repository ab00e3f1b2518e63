"""Whom the payment lists name when a person has several submissions, and how they are sent."""

import shlex

import pytest
from evaluation.importing.layouts import hit, long, mturk, person, prolific, sitting


def submissions(*statuses):
    header, *rows = prolific(*((1, status) for status in statuses))
    return [header, *([f"{at:024}", *row[1:]] for at, row in enumerate(rows))]


@pytest.mark.parametrize("status", ["RESERVED", "UNKNOWN"])
def test_a_submission_without_an_outcome_waits_for_one_and_undoes_none(study, saved, status):
    study.import_ratings(saved(long([sitting(1), sitting(2)])))
    study.import_ratings(saved(prolific((1, status), (2, "REJECTED")), "first.csv"))
    assert study.payments().data_without_pay[person(1)] == f"{status.lower()} on Prolific"
    study.import_ratings(saved(prolific((1, "AWAITING REVIEW"), (2, status)), "second.csv"))
    result = study.payments()
    assert [path.read_text() for path in result.files] == [f"{person(1)}\n"]
    assert result.data_without_pay == {person(2): "rejected on Prolific"}


@pytest.mark.parametrize(
    ("statuses", "is_paid"),
    [
        (("APPROVED", "RESERVED", "ACTIVE", "REJECTED"), True),
        (("RETURNED", "UNKNOWN", "RESERVED"), False),
    ],
)
def test_of_several_submissions_the_one_with_an_outcome_decides(study, saved, statuses, is_paid):
    study.import_ratings(saved(long([sitting(1)])), prolific=saved(submissions(*statuses), "p.csv"))
    assert bool(study.payments(bonus=1).files) == is_paid
    assert study.table("ratings").empty != is_paid


@pytest.mark.parametrize("order", [1, -1])
def test_a_worker_with_one_rejected_assignment_is_paid_for_the_rest(study, saved, order):
    ann = sitting(1)._replace(rater="A1ANN000000000")
    hits = [hit(ann), hit(ann._replace(source="gpt-4")) | {"AssignmentStatus": "Rejected"}]
    study.import_ratings(saved(mturk(hits[::order])))
    result = study.payments(bonus=1)
    assert result.data_without_pay == {}
    assert list(result.files.values()) == [1, 1]


def test_prolifics_commands_are_shown_and_a_bonus_comes_with_a_warning(study, saved):
    study.import_ratings(saved(long([sitting(1)])))
    assert "twice" not in str(study.payments())
    result = study.payments(bonus=1)
    approvals, bonuses = (shlex.quote(str(path)) for path in result.files)
    assert f"prolific submission bulk-approve --study STUDY_ID --file {approvals}" in str(result)
    assert f"prolific bonus create STUDY_ID --file {bonuses}" in str(result)
    assert "sent twice is paid twice" in str(result)
