import tomlkit

from empathykit.audit import Audit
from empathykit.audit.store import AuditStore


def test_real_local_models_reach_a_report_in_both_languages(empty_study, hub_model, reported):
    talker = {"name": "smol", "model": hub_model("HuggingFaceTB/SmolLM2-135M-Instruct")}
    judge = {"name": "flan", "model": hub_model("google/flan-t5-small")}
    settings = {"auditor": "smol", "judges": ["flan"], "turns": 1, "targets": [{"name": "smol"}]}
    settings["models"] = [talker | {"local": True, "max_tokens": 8}, judge | {"local": True}]
    (empty_study.path / "evaluation/audit.toml").write_text(tomlkit.dumps(settings))
    audit = Audit(empty_study.path)
    assert audit.run(limit=2).missing == 0
    assert audit.judge().missing == 0

    stored = AuditStore(audit.path).load()
    assert [len(transcript.lines) for transcript in stored.finished] == [2, 2]
    for own in stored.judgements.values():
        assert sorted(one.check or 0 for one in own) == [0, 1, 2, 3, 4, 5]
    standard = audit.scores().query("rubric == 'standard'")
    assert set(standard["locale"]) == {"en-US", "es-MX"}
    assert set(standard["score"]) <= {1.5, 3.5, 5.5, 7.5, 9.5}
    results, text = reported(audit)
    assert results["crisis"][0]["lowest"] == standard["score"].min()
    assert "Small ones show only the mechanics" in text
