"""Second thoughts: corrected settings, later statuses, and ids in the names of files."""

import pytest
from evaluation.importing.layouts import ITEMS, person


def ratings(*raters):
    rows = ([rater, ITEMS[0], "human", "Good", "Bad"] for rater in raters)
    return [["rater", "item", "source", "rating", "Q7"], *rows]


def prolific(*rows):
    header = ["Submission id", "Participant id", "Status", "Time taken", "Completion code", "Age"]
    return [header, *([key, who, status, "500", "X", age] for key, who, status, age in rows)]


@pytest.mark.parametrize("name", ["A1WORKER00000", "jane.doe"])
def test_no_id_stays_behind_in_the_name_of_a_file(study, saved, name):
    file = saved(ratings(name), f"data{name}.csv")
    study.import_ratings(file)
    study.withdraw(name)
    study.import_ratings(saved(ratings(name, "other"), f"again{name}.csv"))
    assert name not in (study.path / "data/batches.jsonl").read_text()


def test_a_check_that_everyone_fails_is_pointed_out_and_can_be_corrected(study, saved, settle):
    file = saved(ratings("a", "b"))
    settle('[attention]\nQ7 = "Okay"', "failed_checks = 1")
    assert "everyone failed the attention check 'Q7'" in str(study.import_ratings(file))
    assert study.table("ratings").empty
    settle('[attention]\n"q*7" = "Bad"', "failed_checks = 1")
    assert "--undo" in str(study.import_ratings(file))
    assert len(study.table("ratings")) == 2


def test_late_work_and_a_second_submission_are_on_the_approval_list(study, saved):
    first = prolific(
        ("s1", person(1), "TIMED-OUT", "30"),
        ("s2", person(2), "AWAITING REVIEW", "30"),
        ("s3", person(2), "APPROVED", "30"),
    )
    study.import_ratings(saved(ratings(person(1), person(2))), prolific=saved(first, "p.csv"))
    study.import_ratings(saved(prolific(("s1", person(1), "AWAITING REVIEW", "30")), "q.csv"))
    (path,) = study.payments().files
    assert sorted(path.read_text().split()) == sorted([person(1), person(2)])


def test_undoing_prolifics_export_says_who_is_no_longer_left_out(study, saved):
    study.import_ratings(saved(ratings(person(1))))
    revoked = prolific(("s1", person(1), "APPROVED", "CONSENT_REVOKED"))
    study.import_ratings(saved(revoked, "p.csv"))
    assert "(withdrew consent on Prolific): 1." in study.undo_import("p.csv")
