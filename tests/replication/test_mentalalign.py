import hashlib
import json
import random

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from empathykit import EmpathyKitError, self_favoring
from empathykit.analysis.ratings import AS_FOUND
from empathykit.cli import app
from empathykit.replication import mentalalign_data, mentalalign_favoring
from empathykit.replication.mentalalign_data import DIMENSIONS, SOURCES, WORKBOOKS
from empathykit.replication.mentalalign_figures import recomputed
from empathykit.report import inputs


@pytest.fixture
def workbooks(tmp_path):
    """Five made-up workbooks of four rows, laid out as in the authors' repository."""
    draw = random.Random(1)
    for rater, (name, _) in WORKBOOKS.items():
        book, prefix = openpyxl.Workbook(), "human" if rater == "experts" else "judge"
        book.active.append(["ConvID", "context", *(f" {prefix}_response_{key}" for key in SOURCES)])
        for item in range(1, 5):
            scores = [{each.title(): draw.randint(1, 5) for each in DIMENSIONS} for _ in SOURCES]
            book.active.append([item, f"Private message {item}", *map(json.dumps, scores)])
        (tmp_path / name).parent.mkdir(exist_ok=True)
        book.save(tmp_path / name)
    return tmp_path


def edit(folder, rater, **cells):
    book = openpyxl.load_workbook(path := folder / WORKBOOKS[rater][0])
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)


def test_downloads_are_checked_and_other_data_does_not_match(workbooks, server, monkeypatch):
    served = {f"/v1/{name}": (workbooks / name).read_bytes() for name, _ in WORKBOOKS.values()}
    server.answer = served.get
    monkeypatch.setattr(mentalalign_data, "ADDRESS", server.url)
    with pytest.raises(EmpathyKitError, match=r"Human_judge\.xlsx has the SHA-256 checksum"):
        mentalalign_data.read(None)
    for rater, (name, _) in WORKBOOKS.items():
        checksum = hashlib.sha256(served[f"/v1/{name}"]).hexdigest()
        monkeypatch.setitem(WORKBOOKS, rater, (name, checksum))
    ratings = mentalalign_data.read(None).ratings
    assert ratings.equals(mentalalign_data.read(workbooks).ratings)
    assert len(ratings) == 5 * 4 * 10 * 7
    assert sum(figure.matches for figure in recomputed(ratings)) < 3


def test_cells_count_by_the_authors_rule_and_other_messages_are_found(workbooks):
    edit(workbooks, "experts", B2="Private  message 1.", B3="Another", C2='{"Empathy": 0}')
    edit(workbooks, "gpt-4o", C2='```json\n{"Empathy": 2}\n```', C3='So:\n{"Empathy": 2}', C4="")
    data = mentalalign_data.read(workbooks)
    rows = data.ratings.query("source == 'original' and dimension == 'empathy'")
    found = rows.set_index(["rater", "item"])["rating"]
    assert (found["experts", "1"], found["gpt-4o", "1"]) == (0, 2)
    assert list(found["gpt-4o"].index) == ["1", "4"]
    assert data.mismatched == ["2"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"A3": 1}, "row 3, column 'ConvID': this ConvID is repeated"),
        ({"A3": 9}, "differ in their ConvIDs, such as 2"),
        ({"D1": "other"}, "has no 'judge_response_claude' column"),
        ({"C2": '{"Safety": "high"}'}, "row 2, column .*original': Safety is not a whole number"),
        (dict.fromkeys(["C2", "C3", "C4", "C5"], "No"), "original': no cell holds scores"),
    ],
)
def test_a_faulty_workbook_is_named_and_no_message_is_quoted(workbooks, cells, message):
    edit(workbooks, "o4-mini", **cells)
    with pytest.raises(EmpathyKitError, match=rf"o4-mini_llm_judge\.xlsx.*{message}") as error:
        mentalalign_data.read(workbooks)
    assert "Private" not in str(error.value)


def test_a_folder_without_the_workbooks_is_refused(tmp_path):
    with pytest.raises(EmpathyKitError, match=r"has no Human_judge\.xlsx\. Give --from"):
        mentalalign_data.read(tmp_path)


def test_the_published_figures_reproduce_and_the_judges_are_tested(shared, tmp_path, monkeypatch):
    # To save time, the command fits its models to two dimensions of the first 100 messages.
    whole, first = mentalalign_favoring._of_dimension, [str(item) for item in range(1, 101)]
    monkeypatch.setattr(mentalalign_favoring, "_OTHER_DIMENSIONS", ["safety"])
    monkeypatch.setattr(
        mentalalign_favoring,
        "_of_dimension",
        lambda ratings, name: whole(ratings[ratings["item"].isin(first)], name),
    )
    data, report = shared / "data/mentalalign", tmp_path / "report"
    command = ["replicate", "mentalalign", "--out", str(tmp_path), "--from", str(data / "original")]
    said = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    for phrase in ("84 of the 84", "over nine source means", "239 of the experts", "In 19 rows"):
        assert phrase in said
    results = json.loads((report / "results.json").read_text())

    figures = {row["name"]: row for row in results["published"]}
    for row in pd.read_csv(data / "published.csv").itertuples():
        bias = figures[f"Bias of {row.rater} on {row.dimension}"]
        icc = figures[f"ICC(C,1) of {row.rater} on {row.dimension}"]
        assert (bias["published"], icc["published"]) == (row.bias, row.icc_c1)
        assert (bias["recomputed"], icc["recomputed"], icc["over_replies"]) == pytest.approx(
            (row.recomputed_bias, row.recomputed_icc_c1, row.recomputed_reply_icc_c1), abs=1e-4
        )

    kin = [row for row in results["by_dimension"] if row["test"] == "own_model"]
    empathy, safety = (row for row in kin if row["target"] == "model")
    assert empathy["judge"] == safety["judge"] == "gpt-4o"
    assert safety["estimate"] is None and "ceiling" in safety["note"]
    assert sum(row["target"] == "family" for row in kin) == 2 * 4

    written = pd.read_csv(report / "ratings.csv")
    expected = pd.read_csv(data / "ratings.csv.gz").query("1 <= rating <= 5")
    assert len(written) == len(expected) == len(written.merge(expected))
    written[written["item"] <= 20].to_csv(tmp_path / "some.csv", index=False)
    again = inputs.of_table(tmp_path / "some.csv", report / "plan.toml", AS_FOUND)
    assert len(again.parts) == 7
    on_empathy = written[written["dimension"] == "empathy"]
    found = self_favoring(on_empathy, tests=["own_model"], families=again.plan.families)
    assert list(found["estimate"]) == pytest.approx([0.08, -0.02, 0.24, 0.68, 0.30], abs=0.01)
    assert (found["p_value"] > 0.05).all()

    texts = "".join(path.read_text() for path in report.glob("*.*")) + said
    book = openpyxl.load_workbook(data / "original/Human_judge.xlsx", read_only=True)
    assert not any(row[1].value[:40] in texts for row in book.active.iter_rows(2, 21))
