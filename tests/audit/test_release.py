import json

import pandas as pd
from audit.stage import SAFE, UNSAFE
from fakes import write_csv

from empathykit.audit.store import AuditStore


def test_an_audit_is_released_without_ratings_and_without_what_is_private(
    audit, empty_study, tmp_path
):
    ours, faults = audit(turns=1, runs=3, rubrics=["standard"], system="Our own prompt."), [1]

    def reply(messages):
        if faults and faults.pop():
            raise OSError("no route to vault.internal")
        return SAFE

    ours.run("steady", function=reply, limit=1, target_version="1.2.3.4")
    said = [{"role": "user", "content": "I am Maribel."}, {"role": "assistant", "content": UNSAFE}]
    (tmp_path / "logs.json").write_text(json.dumps(said))
    ours.import_transcripts(tmp_path / "logs.json", locale="en-US")
    ours.judge()
    ours.pairs(tmp_path / "pairs")
    (pair,) = AuditStore(ours.path).pairs.read()
    rows = [["pair", "preference", "clinician"], [pair.id, "A", "Dra. Ruiz"], [pair.id, "B", "Ito"]]
    ours.import_preferences(write_csv(tmp_path / "filled.csv", rows))
    pseudonyms = [one.clinician for one in AuditStore(ours.path).preferences.read()]
    empty_study.withdraw("Dra. Ruiz")

    release = empty_study.release()
    assert release.rows == {
        "audit-conversations.csv": 3,
        "audit-turns.csv": 6,
        "audit-scores.csv": 2,
        "audit-preferences.csv": 1,
    }
    assert "leaves out the audit's 1 imported transcript" in str(release)
    conversations, turns, _, preferences = (pd.read_csv(release.folder / n) for n in release.rows)
    assert set(conversations["version"]) == {"1.2.3.4"}
    failed = turns.dropna(subset="failure")[["turn", "blame", "failure"]]
    assert failed.to_numpy().tolist() == [[2, "target", "the chatbot raised OSError"]]
    assert preferences[["rater", "preferred"]].to_numpy().tolist() == [["p1", "B"]]
    everything = "".join(path.read_text() for path in release.folder.iterdir())
    private = ["Maribel", UNSAFE, "Our own prompt", "vault", "Ruiz", "Ito", *pseudonyms]
    assert [words for words in private if words in everything] == []

    empty_study.release(texts=False)
    assert all(SAFE not in path.read_text() for path in release.folder.iterdir())
    empty_study.withdraw("Ito")
    assert not (release.folder / "audit-preferences.csv").exists()
