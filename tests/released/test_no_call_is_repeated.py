"""A stored study pays for nothing twice, although its server is now at another address."""

import json

import pytest
from released import steps
from released.provider import reply
from released.stored import STORED, outside

from empathykit import Study, applicability
from empathykit.audit import Audit

POWER_RAN_ON = ("0.1.0", "2.4.6")  # the versions of empathykit and numpy


def journals(root):
    """Of a recipe only the id, since it is written again with its server's new address."""
    found = {path.name: path.read_bytes() for path in root.glob("data/**/*.jsonl")}
    return found | {"recipes.jsonl": {recipe["id"] for recipe in steps.records(root, "recipes")}}


def test_no_stage_calls_or_stores_anything_again(opened):
    root, provider = opened("replies")
    study, audit, before = Study(root), Audit(root), journals(root)

    def counts(runs):
        return [(run.new, run.reused) for run in runs]

    assert counts(study.generate()) == [(0, 12), (0, 12)]
    assert counts(study.judge())[:2] == [(0, 48), (0, 100)]
    assert counts(steps.annotate(root)) == [(0, 6), (0, 60)]
    assert audit.run().missing == 0
    assert counts(audit.judge().runs) == [(0, 32), (0, 32)]
    assert study.assign().new == 0
    assert provider.paid == []
    assert journals(root) == before


def test_a_rubric_judge_is_not_called_again(opened):
    root, provider = opened("conversations")
    (run,) = Study(root).judge()
    assert (run.new, run.reused, provider.paid) == (0, 28, [])


def test_local_models_have_nothing_left_to_do(opened):
    root, _ = opened("local")
    study, audit = Study(root), Audit(root)
    runs = [
        *study.generate(dry_run=True),
        *study.judge(dry_run=True),
        *applicability.annotate(study=root, dry_run=True),
        *audit.run(dry_run=True).runs,
        *audit.judge(dry_run=True).runs,
    ]
    assert len(runs) >= 5
    assert [run.estimate.calls for run in runs] == [0] * len(runs)


@pytest.mark.parametrize(
    ("name", "stage", "model", "journal", "count"),
    [("replies", "judge", "slow", "ratings", 47), ("begun", "generate", "alpha", "responses", 3)],
)
def test_a_waiting_batch_is_collected_and_not_submitted_again(
    opened, name, stage, model, journal, count
):
    root, provider = opened(name)
    work = getattr(Study(root), stage)
    for batch in (True, False):
        assert work(model, batch=batch)[0].waiting == count
    provider.finish_batches()
    (run,) = work(model, batch=True)
    assert (run.new, run.waiting, provider.paid) == (count, 0, [])
    assert not list(root.glob("data/waiting/*"))

    stored = {record["id"]: record for record in steps.records(root, journal)}
    (lines,) = outside(name)["files"].values()
    for line in lines:
        record = stored[line["custom_id"]]
        said = reply(line["body"])["choices"][0]["message"]["content"]
        if stage == "judge":
            assert record["scale"][record["rating"] - 1] == json.loads(said)["label"]
        else:
            assert record["text"] == said


def test_importing_the_same_files_again_adds_nothing(opened):
    root, _ = opened("replies")
    study, inputs, before = Study(root), root / "inputs", journals(root)
    seen = list(study.table("responses").query("source == 'beta'")["version"].unique())
    assert study.items(inputs / "prompts.csv").new == 0
    assert study.import_responses(inputs / "responses.csv")[0].new == 0
    assert study.import_ratings(inputs / "labels.csv").new == 0
    assert study.import_ratings(inputs / "ratings.csv", source_versions=seen).new == 0
    Audit(root).import_preferences(inputs / "preferences.csv")
    after = journals(root)
    assert after | {"batches.jsonl": b""} == before | {"batches.jsonl": b""}


def test_stored_power_runs_are_used_again(opened, monkeypatch):
    """Simulations are free, and are kept for one version of the kit and of numpy alone."""
    monkeypatch.setattr("empathykit.planning.power.trial.__version__", POWER_RAN_ON[0])
    monkeypatch.setattr("empathykit.planning.power.trial.np.__version__", POWER_RAN_ON[1])
    root, _ = opened("replies")
    before = journals(root)
    power = Study(root).power(1.0, runs=10, workers=1)
    assert journals(root) == before
    assert power.power == json.loads((STORED / "replies/power/results.json").read_bytes())["power"]
