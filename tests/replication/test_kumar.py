"""`replicate kumar`, on the authors' files and on made-up ones in their layout."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from released.cases import lost_from

from empathykit.errors import EmpathyKitError
from empathykit.replication import kumar, kumar_data
from empathykit.replication.kumar_figures import Figures
from empathykit.study.settings import layout
from empathykit.study.settings.rubric import load_rubric


def test_the_published_figures(shared, tmp_path, undrawn, page_of, short_bootstrap):
    printed = kumar.replicate(tmp_path, shared / "data/kumar")
    results, text = page_of(tmp_path / "report/index.html")
    assert lost_from("kumar", tmp_path / "report") == []
    kappas = [row for row in results["published"] if row["name"].startswith("Kappa")]
    assert [round(row["recomputed"], 2) == row["published"] for row in kappas] == [True] * 126
    assert all(row["matches"] for row in kappas)
    medians = results["published"][:3]
    assert [round(row["recomputed"], 3) for row in medians] == [0.576, 0.597, 0.330]
    assert [round(row["declared_scale"], 3) for row in medians] == [0.576, 0.597, 0.345]
    apart = [row for row in results["published"] if not row["matches"]]
    assert [(r["published"], round(r["recomputed"], 2)) for r in apart] == [(0.67, 0.56), (18, 19)]
    for words in (printed, text):
        assert "Gemini's alone: GPT-4o has 0.40, and Claude 0.47" in words
        assert words.count("Does not reproduce.") == 2
    assert len(results["verdicts"]) == 21 * 3


def test_the_checksums_and_addresses_are_the_published_ones(shared):
    sources = pd.read_csv(shared / "data/sources.csv")
    ours = {(f"{kumar_data.ADDRESS}/{name}", sha) for name, sha in kumar_data.checksums().items()}
    assert len(ours & set(zip(sources["url"], sources["sha256_at_url"], strict=True))) == 29


@pytest.fixture
def made_up(tmp_path):
    """Everyone gives the same ratings, in files whose rows and columns are in different orders."""
    random, root = np.random.default_rng(0), tmp_path / "annotations"
    for name, (rubric, key) in kumar_data.FRAMEWORKS.items():
        (root / name).mkdir(parents=True)
        dimensions = load_rubric(layout.reference(), rubric, "").dimensions
        table = pd.DataFrame({f"m_{d.name}": random.choice(d.points, 12) for d in dimensions})
        table[key] = [f"202410311451037383{number:02}" for number in range(12)]
        for rater in kumar_data.RATERS:
            mixed = table.sample(frac=1, random_state=random).iloc[:, ::-1]
            mixed.to_csv(root / name / f"{rater}_ratings.csv")
    (root / kumar_data.TABLE).write_text(
        "Dimension,Annotator Pair,Weighted Cohen's Kappa\n"
        "m_caredfor,\"('experts', 'llm')\",1.00\nempathy,\"('expert1', 'expert2')\",0.51\n"
    )
    return root


def test_files_are_joined_by_id_and_a_wrong_kappa_does_not_match(made_up):
    rows = list(Figures(kumar_data.read(made_up.parent)).kappas())
    assert [(row.recomputed, row.matches) for row in rows] == [(1, True), (1, False)]


def test_downloads_are_checked(made_up, monkeypatch, server):
    files = {name: (made_up / name).read_bytes() for name in kumar_data.checksums()}
    server.answer = lambda path: files[path.removeprefix("/v1/")]
    monkeypatch.setattr(kumar_data, "ADDRESS", server.url)
    with pytest.raises(EmpathyKitError, match="checksum"):
        kumar_data.read(None)
    known = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    monkeypatch.setattr(kumar_data, "checksums", lambda: known)
    assert len(kumar_data.read(None).panel.frame) == 21 * 12 * 7


def test_a_damaged_copy_is_refused_and_nothing_is_written(made_up, tmp_path):
    with pytest.raises(EmpathyKitError, match="has no annotations/table_kappa"):
        kumar.replicate(tmp_path / "out", made_up / "epitome")
    path = made_up / "lend_an_ear/gpt_ratings.csv"
    path.write_text(path.read_text().replace("20241031145103738305", "2.0241E+19"))
    with pytest.raises(EmpathyKitError, match=r"gpt_ratings\.csv.*rounded the ids"):
        kumar.replicate(tmp_path / "out", made_up)
    assert not (tmp_path / "out").exists()
