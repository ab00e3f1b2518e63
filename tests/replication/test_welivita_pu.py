import csv
import hashlib
import json
import subprocess
import sys

import pytest
from fakes import completion, write_csv
from released.cases import lost_from

from empathykit import EmpathyKitError, Study
from empathykit.io.downloads import Download
from empathykit.replication import welivita_pu
from empathykit.study.store.journal import Journal

WITHOUT_TORCH = """
import sys
from empathykit.cli import main
try:
    main()
finally:
    assert not {"torch", "transformers"} & sys.modules.keys()
"""


def replicated(shared, tmp_path_factory, name):
    out = tmp_path_factory.mktemp("replicated")
    words = ["replicate", "welivita-pu", "--from", shared / "data/welivita-pu" / name, "--out", out]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *words], check=True)
    return Study(out), json.loads((out / "report/results.json").read_text())


@pytest.fixture(scope="module")
def five(shared, tmp_path_factory):
    return replicated(shared, tmp_path_factory, "dataset.csv")


@pytest.fixture(scope="module")
def three(shared, tmp_path_factory):
    return replicated(shared, tmp_path_factory, "dataset_and_ratings.csv")


def test_the_published_gains_are_recomputed(five):
    study, results = five
    assert lost_from("welivita-pu", study.path / "report") == []
    assert [
        (p["published"], round(p["recomputed"], 2), p["matches"]) for p in results["published"]
    ] == [
        (31, 31.34, True),
        (24, 23.63, True),
        (21, 20.89, True),
        (10, 9.63, True),
    ]
    assert results["counts"]["human"] == [342, 672, 986]
    assert results["counts"]["gpt-4"] == [142, 563, 1295]


@pytest.mark.parametrize(
    ("name", "file"), [("main", "ordinal"), ("linear", "linear"), ("valence", "ordinal_valence")]
)
def test_the_reports_models_equal_rs(five, shared, name, file):
    ours, theirs = (
        five[1]["models"][name],
        json.loads((shared / f"reference/{file}.json").read_text()),
    )
    assert ours["formula"] == theirs["formula"]
    assert ours["log_likelihood"] == pytest.approx(theirs["log_likelihood"], abs=0.01)
    rows = {row["term"]: row for row in ours["coefficients"] + ours["thresholds"]}
    for row in theirs["coefficients"] + theirs["thresholds"]:
        assert rows[row["term"]]["estimate"] == pytest.approx(row["estimate"], abs=0.002)
        assert rows[row["term"]]["std_error"] == pytest.approx(row["std_error"], rel=0.01)


def test_the_stock_refusal_the_long_replies_and_the_classical_tests_are_found(five):
    results = five[1]
    gpt4 = results["responses"][1]
    assert (gpt4["source"], gpt4["stock_count"]) == ("gpt-4", 64)
    assert [row["truncated"] > 100 for row in results["responses"]] == [0, 0, 1, 0, 1]
    summary = " ".join(results["summary"])
    assert "66 of the 2,000 responses from gpt-4 are refusals" in summary
    assert "Human responses average 24 words, and the LLMs' 44" in summary
    assert results["classical"]["chi_square"]["chi_square"] == pytest.approx(173.89, abs=0.01)
    assert len(results["pooled_emotions"]["contrasts"]) == 32 * 4
    assert results["moderation"]["raters"] == 1000


def test_the_page_credits_the_data_and_owns_the_models(five):
    page = (five[0].path / "report/index.html").read_text("utf-8")
    for words in ("Welivita", "No licence is stated", "CC BY-NC 4.0", "own design"):
        assert words in page


def test_no_participant_id_is_kept(five, shared):
    with (shared / "data/welivita-pu/dataset.csv").open(encoding="utf-8", newline="") as file:
        first = next(csv.DictReader(file))
    ids = [cell.encode() for column, cell in first.items() if column.startswith("annotator")]
    written = b"".join(path.read_bytes() for path in five[0].path.rglob("*") if path.is_file())
    assert not any(participant in written for participant in ids)
    assert five[0].table("ratings")["rater"].nunique() == 1000


def test_the_three_source_file_works_too(three, shared, run):
    study, results = three
    assert results["counts"] == {
        "human": [342, 672, 986],
        "gpt-4": [156, 576, 1268],
        "gpt-4-empathy": [142, 563, 1295],
    }
    assert [round(figure["recomputed"], 1) for figure in results["published"]] == [10.1, 5.8]
    preview = run("import", shared / "exports/long.csv", "--preview", "--study", study.path).stdout
    assert sorted(preview.split()) == sorted((shared / "exports/expected.csv").read_text().split())


@pytest.fixture
def made_up(tmp_path):
    """Model-written rows in the layout of the three-source file."""
    arms = ("human", "chatgpt", "chatgpt_empathy")
    parts = ("annotator", "response", "rating", "empathy_propensity", "empathy_arr")
    rows = [["dialog_id", "emotion", "situation", "speaker_uttr"]]
    rows[0] += [f"{part}_{arm}" for arm in arms for part in parts]
    for number in range(12):
        rows.append([f"d{number}", ("sad", "proud")[number % 2], "A day.", "It happened."])
        for arm in arms:
            rater = number // 3
            rows[-1] += [f"{arm}{rater}", f"Oh, {number}.", 1 + number % 3, 40 + rater, "[0, -2]"]
    return write_csv(tmp_path / "dataset.csv", rows)


def test_the_data_are_downloaded_and_a_model_and_judge_can_be_added(
    made_up, tmp_path, server, monkeypatch
):
    server.answer = lambda path: made_up.read_bytes()
    checksum = hashlib.sha256(made_up.read_bytes()).hexdigest()
    monkeypatch.setattr(welivita_pu, "DATASET", Download(f"{server.url}/dataset.csv", checksum))
    welivita_pu.replicate(tmp_path / "out", None)

    study = Study(tmp_path / "out")
    server.answer = lambda request: completion("Good")
    with pytest.raises(EmpathyKitError, match="has a source 'gpt-4' already"):
        study.generate("gpt-4", base_url=server.url)
    study.generate("new", base_url=server.url)
    study.judge("judge", base_url=server.url)
    assert study.status().ratings == {"human": 36, "judge": 48}
    results = json.loads(study.report().with_name("results.json").read_text())
    assert list(results["judges"]["judge"]["counts"]) == ["human", "gpt-4", "gpt-4-empathy", "new"]
    assert len(results["published"]) == 2


@pytest.mark.parametrize("writes", range(6))
def test_an_interrupted_replication_resumes(made_up, tmp_path, monkeypatch, writes):
    allowed = iter(range(writes))

    def crashing(journal, records, append_all=Journal.append_all):
        next(allowed)
        append_all(journal, records)

    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Journal, "append_all", crashing)
        welivita_pu.replicate(tmp_path / "out", made_up)
        next(allowed)  # with every write allowed, the second run finds a whole study
    welivita_pu.replicate(tmp_path / "out", made_up)
    study = Study(tmp_path / "out")
    assert study.status().responses == {"human": 12, "gpt-4": 12, "gpt-4-empathy": 12}
    assert study.table("ratings")["teq"].count() == 36


def test_another_study_or_another_file_is_refused(made_up, study, tmp_path):
    with pytest.raises(EmpathyKitError, match="already holds another study"):
        welivita_pu.replicate(study.path, made_up)
    with pytest.raises(EmpathyKitError, match=r"no 'dialog_id' column.*dataset\.csv"):
        welivita_pu.replicate(tmp_path / "out", study.path / "data/sample.csv")
    assert not (tmp_path / "out").exists()
