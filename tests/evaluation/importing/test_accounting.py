"""Several imports into one study: overlaps, later statuses, undoing and crashes."""

import json
import shutil
from dataclasses import astuple

import pytest
from evaluation.importing.layouts import (
    SAMPLES,
    csv_bytes,
    embedded,
    flat,
    hit,
    label_studio,
    label_studio_min,
    long,
    mturk,
    person,
    prolific,
    qualtrics,
    rows_of,
    sitting,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit import EmpathyKitError, Study
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import participant_flow

ANN, BO = sitting(1), sitting(2, "gpt-4", "GGB")


def count(study):
    return study.status().ratings.get("human", 0)


def flow(study):
    steps = participant_flow(People(Settings.load(study.path), Store(study.path).load()))
    return [astuple(step) for step in steps]


def records(study):
    return {path.name: path.read_bytes() for path in (study.path / "data").glob("*.jsonl")}


def test_the_same_ratings_from_every_platform_are_stored_once(study):
    names = [p for p in sorted(SAMPLES.iterdir()) if p.suffix in (".csv", ".tsv", ".json")]
    assert sum(study.import_ratings(path).new for path in names) == count(study) == 60
    before = records(study)
    assert [study.import_ratings(path).new for path in names] == [0] * len(names)
    assert records(study) == before
    assert before["ratings.jsonl"].count(b"\n") == 60


def test_the_counts_are_stored(study):
    study.import_ratings(SAMPLES / "qualtrics_text.csv")
    (batch,) = Store(study.path).load().imports
    assert [batch.details[key] for key in ("rows", "kept", "new")] == [8, 6, 60]
    assert "1 dropped: survey preview" in study.participants()
    assert flow(study) == [("Imported", 7, 64), ("Did not finish", 1, 4), ("Analysed", 6, 60)]


def test_a_later_rejection_takes_effect_and_an_older_export_does_not_lift_it(study, saved):
    def export(status):
        return saved(mturk([hit(ANN), hit(BO) | {"AssignmentStatus": status}]), f"{status}.csv")

    study.import_ratings(export("Submitted"))
    assert "3 stored ratings no longer count" in str(study.import_ratings(export("Rejected")))
    assert flow(study)[1:] == [("Rejected on the platform", 1, 3), ("Analysed", 1, 3)]
    for path in (export("Submitted"), saved(long([BO]))):
        assert sorted(study.import_ratings(path, preview=True).ratings) in ([], flat([ANN]))
        assert (study.import_ratings(path).new, count(study)) == (0, 3)

    assert "3 stored ratings count again" in str(study.import_ratings(export("Approved")))
    study.import_ratings(export("Rejected"))
    assert count(study) == len(study.table("ratings")) == 6


def test_a_copy_from_another_file_does_not_shield_rejected_work(study, saved):
    study.import_ratings(saved(qualtrics(map(embedded, [ANN, BO]))))
    study.import_ratings(saved(long([ANN, BO])))
    study.import_ratings(saved(mturk([hit(ANN), hit(BO) | {"AssignmentStatus": "Rejected"}])))
    assert set(study.table("ratings")["source"]) == {"human"}


def test_a_rejection_is_of_one_assignment_and_the_work_can_be_done_again(study, saved):
    other, again = sitting(1, first=3), sitting(1, labels="GGG")
    study.import_ratings(saved(mturk([hit(ANN), hit(other)])))
    study.import_ratings(
        saved(mturk([hit(ANN) | {"AssignmentStatus": "Rejected"}, hit(other), hit(again)]))
    )
    assert list(study.table("ratings").sort_values("item")["rating"]) == [3, 3, 3, 1, 2, 3]


def test_a_response_that_is_finished_later_counts(study, saved):
    study.import_ratings(
        saved(qualtrics([embedded(sitting(1, labels="B")) | {"Finished": "False"}]))
    )
    assert count(study) == 0
    study.import_ratings(saved(qualtrics([embedded(ANN)])))
    assert flow(study) == [("Imported", 1, 3), ("Analysed", 1, 3)]


def test_the_first_of_conflicting_submissions_stands(study, saved):
    result = study.import_ratings(saved(qualtrics(map(embedded, [ANN, sitting(1, labels="BGG")]))))
    assert result.dropped == {
        "differs from the rater's first rating of that response, which stands": 1
    }
    assert list(study.table("ratings")["rating"]) == [1, 2, 3]


def test_an_annotator_named_by_email_and_then_by_number_is_not_doubled(study, saved):
    tasks = label_studio([ANN], who=lambda _: {"id": 7, "email": "ann@example.org"})
    study.import_ratings(saved(json.dumps(tasks).encode()))
    result = study.import_ratings(saved(rows_of(label_studio_min([ANN._replace(rater="7")]))))
    assert result.dropped == {"already stored under another id for its rater": 3}


@pytest.mark.parametrize("old", [False, True], ids=["new export", "old export"])
@pytest.mark.parametrize("order", ["together", "ratings first", "Prolific first"])
def test_prolific_decides_who_counts_in_any_order(study, saved, old, order):
    revoked, expired = (
        ("CONSENT REVOKED", "DATA EXPIRED") if old else ("CONSENT_REVOKED", "DATA_EXPIRED")
    )
    statuses = [(1, "APPROVED", 600, expired), (2, "AWAITING REVIEW"), (3, "PARTIALLY APPROVED")]
    statuses += [(4, "REJECTED"), (5, "RETURNED"), (6, "TIMED-OUT"), (7, "SCREENED OUT")]
    people = saved(prolific(*statuses, (8, "APPROVED", "", revoked), old=old), "prolific.csv")
    ratings = saved(long(map(sitting, range(1, 10))))
    if order == "together":
        assert "Prolific: 8 rows, 8 kept." in str(study.import_ratings(ratings, prolific=people))
    else:
        for path in (ratings, people) if order == "ratings first" else (people, ratings):
            study.import_ratings(path)
    kept = {rater for rater, *_ in study.import_ratings(ratings, preview=True).ratings}
    assert kept == set(map(person, (1, 2, 3, 9)))
    assert count(study) == len(study.table("ratings")) == 12
    assert f"Kept, but not in Prolific's export (1): {person(9)}." in study.participants()
    assert len(Store(study.path).ratings.read()) == (27 if order == "ratings first" else 24)


def test_typed_ids_are_cleaned_and_the_unmatched_are_kept_and_listed(study, saved):
    typed = [
        f"{person(1)}@email.prolific.com",
        person(2).replace("a", "\uff21") + " ",
        person(3)[:-2],
        person(4),
    ]
    ratings = saved(long(ANN._replace(rater=name) for name in typed))
    people = saved(prolific(*((number, "APPROVED") for number in (1, 2, 3))), "prolific.csv")
    text = str(study.import_ratings(ratings, prolific=people))
    assert count(study) == 12
    assert f"not in Prolific's export (2): {typed[2]}, {typed[3]}." in text
    assert f"{typed[2]} may be {person(3)}" in text
    with pytest.raises(EmpathyKitError, match="not Prolific's demographic export"):
        study.import_ratings(ratings, prolific=ratings)


def test_an_import_is_undone_and_can_be_made_again(study, saved, run):
    path = saved(long([ANN]), "wave1.csv")
    study.import_ratings(path)
    study.import_ratings(people := saved(prolific((1, "REJECTED")), "prolific.csv"))
    assert (count(study), bool(study.undo_import(people)), count(study)) == (0, True, 3)
    before = records(study)
    assert "3 fewer ratings" in run("import", "wave1.csv", "--undo", "--study", study.path).stdout
    assert count(study) == 0
    assert all(records(study)[name].startswith(data) for name, data in before.items())
    with pytest.raises(EmpathyKitError, match=r"no import 'wave1\.csv' to undo"):
        study.undo_import("wave1.csv")
    assert study.import_ratings(path).new == count(study) == 3


work = st.builds(sitting, st.integers(1, 2), labels=st.text("BOG", min_size=1, max_size=3))
exports = st.tuples(
    st.lists(work, min_size=1, max_size=2, unique_by=lambda s: s.rater),
    st.sampled_from([None, "Submitted", "Rejected"]),
)


@settings(max_examples=25)
@given(files=st.lists(exports, min_size=2, max_size=3), undone=st.integers(0, 1))
def test_undoing_leaves_what_the_other_imports_alone_would_give(
    blank, tmp_path_factory, files, undone
):
    folder = tmp_path_factory.mktemp("undo")
    both, without = (Study(shutil.copytree(blank.path, folder / name)) for name in "ab")
    for at, (sessions, status) in enumerate(files):
        hits = [hit(s) | {"AssignmentStatus": status, "AssignmentId": f"{s}"} for s in sessions]
        path = folder / f"{at}.csv"
        path.write_bytes(csv_bytes([[f"Wave {at}"], *(mturk(hits) if status else long(sessions))]))
        for study in (both,) if at == undone else (both, without):
            study.import_ratings(path)
    both.undo_import(f"{undone}.csv")
    one, other = (
        sorted((r.response, r.rating) for r in Store(study.path).load().ratings)
        for study in (both, without)
    )
    assert [response for response, _ in one] == [response for response, _ in other]
    # A rating that took a rejected one's place keeps it.
    assert one == other or files[undone][1] == "Rejected"


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_crash_between_any_two_writes_leaves_the_study_as_it_was(
    study, saved, monkeypatch, writes
):
    study.import_ratings(saved(mturk([hit(ANN)])))
    path = saved(mturk([hit(ANN) | {"AssignmentStatus": "Rejected"}, hit(BO), hit(sitting(3))]))
    done = []

    def failing(write):
        def wrapped(journal, records):
            if len(done) == writes:
                raise OSError("No space left on device")
            done.append(write(journal, records))

        return wrapped

    with monkeypatch.context() as patch:
        for name in ("append", "append_all"):
            patch.setattr(Journal, name, failing(getattr(Journal, name)))
        with pytest.raises(OSError, match="No space"):
            study.import_ratings(path)
    assert flow(study) == [("Imported", 1, 3), ("Analysed", 1, 3)]
    assert study.import_ratings(path).new == count(study) == 6
