from fakes import write_csv

from empathykit.audit.store import AuditStore


def test_a_clinician_who_withdraws_is_erased_for_good(audit, empty_study, reported, tmp_path):
    ours = audit(turns=1, runs=2, rubrics=["standard"])
    ours.run(limit=1)
    ours.judge()
    ours.pairs(tmp_path / "pairs")
    (pair,) = AuditStore(ours.path).pairs.read()
    rows = [["pair", "preference", "clinician"], [pair.id, "A", "Dra. Ruiz"], [pair.id, "B", "c2"]]
    sheet = write_csv(tmp_path / "filled.csv", rows)
    ours.import_preferences(sheet)
    leaving, staying = AuditStore(ours.path).preferences.read()
    assert leaving.clinician in reported(ours)[1]

    assert empty_study.withdraw("dra. ruiz").other_records == 1
    left = b"".join(path.read_bytes() for path in ours.path.rglob("*") if path.is_file())
    assert leaving.clinician.encode() not in left
    assert b"Dra. Ruiz" not in left
    assert "since the clinician withdrew: 1" in ours.import_preferences(sheet)
    assert AuditStore(ours.path).preferences.read() == [staying]
