import hashlib
import json
from dataclasses import replace

import pytest

from empathykit import EmpathyKitError
from empathykit.replication import empath

CLINICIANS = b"clinician,entry_id,preferred_system\n" + b"".join(
    b"Clinician_1,e%d,System_%s\n" % (at, b"A" if at % 2 else b"B") for at in range(50)
)


def judge_file(pairs):
    rows = b"".join(b"e%d,System_A\n" % at for at in range(pairs))
    return b"entry_id,judge_preferred_system\n" + rows


def test_the_three_published_coefficients_reproduce(shared, tmp_path):
    said = empath.replicate(tmp_path, shared / "data/empath")
    results = json.loads((tmp_path / "report/results.json").read_text())
    assert [round(row["recomputed"], 4) for row in results["published"]] == [
        0.2035,
        0.6118,
        -0.0444,
    ]
    assert all(row["matches"] for row in results["published"])
    tables = [[[5, 6], [0, 4]], [[13, 2], [3, 3]], [[3, 1], [8, 5]]]
    assert [row["table"] for row in results["concordance"]] == tables
    assert "Chacón Sartori" in said


def test_downloads_are_checked_and_other_data_does_not_match(server, monkeypatch, tmp_path):
    served = {"/v1/people.csv": CLINICIANS, "/v1/judge.csv": judge_file(49)}
    server.answer = lambda path: served.get(path) or (404, b"")
    people = empath.Download(f"{server.url}/people.csv", hashlib.sha256(CLINICIANS).hexdigest())
    monkeypatch.setattr(empath, "CLINICIANS", people)
    monkeypatch.setattr(empath, "JUDGE", replace(empath.JUDGE, url=f"{server.url}/judge.csv"))
    with pytest.raises(EmpathyKitError, match="has 49 pairs, and not 50"):
        empath.replicate(tmp_path, None)
    del served["/v1/judge.csv"]
    with pytest.raises(EmpathyKitError, match=r"could not be downloaded.*--from"):
        empath.replicate(tmp_path, None)
    assert not (tmp_path / "report").exists()
    served["/v1/judge.csv"] = judge_file(50)
    said = empath.replicate(tmp_path, None)
    assert "published 0.2035, recomputed 0.2000, which does not match" in said
    assert "unverified" in said


def test_a_clinician_with_two_preferences_on_one_pair_is_refused(tmp_path):
    (tmp_path / "judge_preferences.csv").write_bytes(judge_file(50))
    (tmp_path / "clinician_ratings.csv").write_bytes(CLINICIANS + b"Clinician_1,e0,none\n")
    with pytest.raises(EmpathyKitError, match=r"line 52, .*another preference"):
        empath.replicate(tmp_path, tmp_path)
