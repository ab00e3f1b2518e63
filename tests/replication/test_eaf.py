"""`replicate eaf`, on the authors' data."""

import hashlib
import json

import pytest
from released.cases import lost_from

from empathykit import EmpathyKitError
from empathykit.replication import eaf, eaf_data


def test_the_published_figures_are_recomputed(shared, tmp_path, undrawn):
    eaf.replicate(tmp_path, shared / "data/eaf")
    results = json.loads((tmp_path / "report/results.json").read_text())
    assert lost_from("eaf", tmp_path / "report") == []
    rows = results["published"]
    for row in rows:
        is_tie_bound = row["origin"] == "trained here" and "macro-F1" in row["name"]
        assert row["matches"] or is_tie_bound or "Random" in row["name"], row
    kappas = [row["recomputed"] for row in rows if "kappa" in row["name"]]
    assert kappas == pytest.approx([0.5209, 0.6138, 0.4044, 0.6591], abs=5e-5)
    for row in rows:
        assert ("released predictions" in row["name"]) == (row["origin"] == "released predictions")
        if row["origin"] == "trained here":
            assert row["lowest"] < row["published"] < row["highest"]
    for own in results["agreement"].values():
        assert [row["unknown_cues"] for row in own["annotators"]] == [0, 0, 0]
    contrary = [own["annotators"][2]["contrary_cues"] for own in results["agreement"].values()]
    assert contrary == [8, 43]
    for board in results["classifiers"].values():
        on_gpt = [row for row in board["scores"] if "of 8,000 queries" in row["about"]]
        assert len(on_gpt) == 2
        assert all(row["macro_f1"] > 0.6 for row in on_gpt)


def test_a_download_is_checked_and_a_missing_file_named(server, tmp_path, monkeypatch):
    server.answer = lambda _: b"query\n"
    monkeypatch.setattr(eaf_data, "_ADDRESS", server.url)
    with pytest.raises(EmpathyKitError, match="checksum"):
        eaf.replicate(tmp_path / "out", None)
    with pytest.raises(EmpathyKitError, match="has no GPT_annotations_benchmark"):
        eaf.replicate(tmp_path / "out", tmp_path)
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr(eaf_data, "_SHA256", {"EA_test": hashlib.sha256(b"query\n").hexdigest()})
    eaf_data.gather(None, tmp_path / "out")
    assert server.requests[-1] == "/v1/classifier_experiments/EA_test.csv"
    assert (tmp_path / "out/EA_test.csv").read_text() == "query\n"
