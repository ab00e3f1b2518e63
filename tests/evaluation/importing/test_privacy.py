import json
import subprocess

import pytest
from evaluation.importing.layouts import (
    EXPECTED,
    SAMPLES,
    embedded,
    hit,
    label_studio,
    long,
    mturk,
    person,
    prolific,
    qualtrics,
    sitting,
)

from empathykit import EmpathyKitError, Study
from empathykit.io.tables import read_table
from empathykit.study.store import Store

ANN, BO = sitting(1), sitting(2, "gpt-4")
TEQ = {f"teq_{k}": "Often" for k in range(1, 17)}


def holding(study, text):
    found = (p for p in study.path.rglob("*") if p.is_file() and text.encode() in p.read_bytes())
    return sorted(path.relative_to(study.path).as_posix() for path in found)


def test_addresses_locations_and_emails_are_never_stored(study, saved):
    study.import_ratings(saved(qualtrics([embedded(ANN)]), f"{ANN.rater}.csv"))
    study.import_ratings(SAMPLES / "prolific_demographics.csv")
    tasks = label_studio([BO], who=lambda _: {"id": 3, "email": "bo@example.org"})
    study.import_ratings(saved(json.dumps(tasks).encode(), "bo@example.org.json"))
    study.import_ratings(saved(long([ANN._replace(rater="198.51.100.7")])))
    for text in ("192.0.2.", "198.51.100", "46.5191", "example.org", "Ireland", "R_000"):
        assert holding(study, text) == []
    assert holding(study, ANN.rater) == ["data/private/raters.json"]
    assert study.withdraw("Bo@Example.org").ratings == 3


def test_git_ignores_the_private_folder_and_others_cannot_read_it(study, saved):
    study.import_ratings(saved(mturk([hit(ANN)])))
    study.payments()
    (study.path / "data/.gitignore").unlink()
    subprocess.run(["git", "init", "-q"], cwd=study.path, check=True)
    listed = subprocess.check_output(["git", "status", "-suall"], cwd=study.path, text=True)
    assert "ratings.jsonl" in listed
    assert "private" not in listed
    assert not (study.path / "data/private").stat().st_mode & 0o077


def test_withdrawing_erases_one_participant_everywhere(study, saved, run):
    path = saved(mturk([hit(ANN) | {f"Answer.{k}": v for k, v in TEQ.items()}, hit(BO)]))
    study.import_ratings(saved(long([sitting(1, first=5)]), "undone.csv"))
    study.undo_import("undone.csv")
    study.import_ratings(path, prolific=saved(prolific((1, "AWAITING REVIEW")), "prolific.csv"))
    pseudonym = study.table("ratings")["rater"][0]
    study.payments(bonus=1)
    study.release()
    study.release(path.parent / "elsewhere")
    (study.path / "report").mkdir()
    for name in ("report/ratings.csv", "data/ratings.torn", "mine.csv"):
        (study.path / name).write_text(f"{pseudonym},3")
    others = [r for r in Store(study.path).ratings.read() if r.rater != pseudonym]

    printed = run("withdraw", f" {ANN.rater.upper()}", "--yes", "--study", study.path).stdout
    assert "Erased 6 ratings" in printed
    assert f"still name them: {study.path / 'mine.csv'}" in printed
    assert f"releases again: {path.parent / 'elsewhere'}" in printed
    assert holding(study, ANN.rater) == holding(study, "3ASSIGNMENT0") == []
    assert holding(study, pseudonym) == ["mine.csv"]
    assert not list((study.path / "release").iterdir())
    assert Store(study.path).ratings.read() == others

    assert study.import_ratings(path).dropped["the participant asked to be erased"] == 1
    assert holding(study, ANN.rater) == []
    assert study.withdraw(pseudonym).ratings == 0
    assert "Asked to be erased 1 3" in " ".join(study.participants().split())


def test_a_mistyped_id_erases_nothing(study, saved):
    study.import_ratings(saved(long([ANN])))
    with pytest.raises(EmpathyKitError, match=f"nothing was erased. Did you mean '{ANN.rater}'"):
        study.withdraw(ANN.rater[:-1])
    assert study.status().ratings == {"human": 3}


def test_a_release_is_complete_documented_and_anonymous(study, saved, run):
    study.import_ratings(SAMPLES / "qualtrics_text.csv")
    work = [embedded(ANN) | TEQ | {"Duration (in seconds)": 9}, embedded(BO)]
    study.import_ratings(saved(qualtrics(work)), prolific=saved(prolific((2, "RETURNED")), "p.csv"))
    printed = run("release", "--study", study.path).stdout
    assert "CC BY-NC 4.0" in printed

    folder = study.path / "release"
    everything = "".join(path.read_text() for path in folder.iterdir())
    for name in (*json.loads((study.path / "data/private/raters.json").read_text()).items(),):
        assert not any(text in everything for text in name)
    ratings = read_table(folder / "ratings.csv")
    marked = [row[ratings.require(["excluded"])] for row in ratings.rows]
    assert (marked.count("False"), marked.count("True")) == (len(EXPECTED), 3)
    people = read_table(folder / "participants.csv")
    assert {row[0] for row in people.rows} == {row[0] for row in ratings.rows}
    codebook = (folder / "README.md").read_text()
    assert "1 = Bad, 2 = Okay, 3 = Good" in codebook
    for resource in json.loads((folder / "datapackage.json").read_text())["resources"]:
        header = read_table(folder / resource["path"]).header
        assert [field["name"] for field in resource["schema"]["fields"]] == header
        assert all(f"`{column}`" in codebook for column in header)

    study.release(texts=False)
    assert "I lost my keys" not in (folder / "responses.csv").read_text()


def test_the_scan_clears_texts_and_refuses_what_it_cannot_clear(tmp_path, saved):
    study = Study.init(tmp_path / "own")
    said = f"=I am {person(9)}, or worker-0042, at jo@example.org and 192.0.2.1. "
    said += "See 1.2.3 at 1:30:00."
    study.items(saved([["id", "utterance", "reply"], [person(7), said, "Oh."]]))
    study.import_ratings(saved([["rater", "item", "rating"], ["worker-0042", person(7), "Bad"]]))
    assert sum(study.release().redacted.values()) == 4
    (row,) = read_table(study.path / "release/responses.csv").rows
    assert row[0] == person(7)
    assert row[5].replace("[removed]", "X") == "'=I am X, or X, at X and X. See 1.2.3 at 1:30:00."

    (study.path / "study/design.toml").write_text('title = "The case of Worker-0042"')
    with pytest.raises(
        EmpathyKitError, match=r"README\.md would hold a participant's id on line 1"
    ):
        study.release(tmp_path / "second")
    assert not (tmp_path / "second").exists()


def test_a_release_overwrites_nothing_of_the_users(study, saved):
    study.import_ratings(saved(long([ANN])))
    with pytest.raises(EmpathyKitError, match="holds other files"):
        study.release(study.path / "study")
