"""An audit through provider batches, under a budget, and with a model that fails."""

import pytest
from audit.stage import Stage, says
from batch_provider import BatchProvider
from fakes import serving
from typer.testing import CliRunner

from empathykit import EmpathyKitError
from empathykit.audit.store import AuditStore
from empathykit.cli import app
from empathykit.llm.endpoint.batch import BatchApi
from empathykit.runner.provider_batches import ProviderBatches

PRICED = "input_price = 0\noutput_price = 10000\nmax_tokens = 40"  # 0.05 a call; 0.4 at most


@pytest.fixture
def provider(stage):
    """Serves the scripted models with a Batch API, at the address that the audit will be given."""
    provider = BatchProvider()
    provider.reply = stage
    with serving(provider) as server:
        stage.url = server.url
        yield provider


def edit(audit, old, new):
    path = audit.path / "evaluation/audit.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def said(audit):
    return {t.id: t.lines for t in AuditStore(audit.path).load().transcripts}


def paid(provider):
    return len(provider.live) + len(provider.requests())


def run_in_batches(audit, provider, **options):
    """How many times a batch had to be waited for."""
    for waits in range(12):
        if not any(run.waiting for run in audit.run(batch=True, **options).runs):
            return waits
        provider.finish()
    pytest.fail("the conversations never ended")


def test_batched_conversations_are_those_of_ordinary_calls(audit, provider):
    ours = audit(turns=2)
    assert run_in_batches(ours, provider, limit=8) == 4
    assert paid(provider) == 8 * 4
    assert len(provider.requests()) > 2 * len(provider.live)
    batched = said(ours)
    assert [len(lines) for lines in batched.values()] == [4] * 8
    (ours.path / "data/audit-turns.jsonl").unlink()
    ours.run(limit=8)
    assert said(ours) == batched


def test_waiting_turns_are_shown_and_never_paid_for_again(audit, provider, empty_study, capsys):
    ours = audit(turns=1)
    words = ["audit", "run", "--study", str(ours.path), "--limit", "5", "--batch"]
    result = CliRunner().invoke(app, words)
    assert (result.exit_code, "4 x waiting for a batch" in result.output) == (0, True)
    notice = "actor: 4 waiting in a batch, which `audit run` collects"
    assert ours.status().splitlines()[-2:] == [
        notice,
        "Next: empathykit audit run --limit 5 --batch",
    ]
    assert notice in str(empty_study.status())
    auditor, target, _ = ours.run(limit=5, dry_run=True).runs
    assert (auditor.estimate.calls, auditor.waiting, target.estimate.calls) == (0, 4, 4)
    for batch in (True, False):
        assert ours.run(limit=5, batch=batch).runs[0].waiting == 4
    provider.finish()
    assert [run.new for run in ours.run(limit=5).runs] == [4, 0]
    assert "so it only collects" in capsys.readouterr().err
    assert paid(provider) == 6
    assert (ours.run(limit=5).missing, paid(provider)) == (0, 10)


def test_a_target_without_batches_is_called_as_usual(audit, provider):
    ours = audit(turns=3)
    edit(ours, 'name = "steady"\nbase_url', 'name = "steady"\nprovider = "vllm"\nbase_url')
    assert run_in_batches(ours, provider, limit=8) == 3
    assert {line["body"]["model"] for line in provider.requests()} == {"actor"}
    assert [len(lines) for lines in said(ours).values()] == [6] * 8

    edit(ours, 'name = "actor"\nbase_url', 'name = "actor"\nprovider = "vllm"\nbase_url')
    with pytest.raises(EmpathyKitError, match="Neither the auditor nor a target has a Batch API"):
        ours.run(batch=True)


def test_a_slip_in_a_batch_is_not_sent_on_and_is_tried_again(audit, stage, provider):
    ours = audit(turns=1)
    ours.run(limit=3, batch=True)
    stage.actor = lambda _: says(["Not text."])
    provider.finish()
    del stage.actor
    summary = ours.run(limit=3, batch=True)
    assert (summary.missing, "not in the form asked for" in str(summary)) == (2, True)
    run_in_batches(ours, provider, limit=3)
    assert [len(lines) for lines in said(ours).values()] == [2] * 3


@pytest.mark.parametrize("step", ["run", "judge"])
@pytest.mark.parametrize("crash", ["submitted", "stored"])
def test_a_crash_around_a_batch_loses_and_repeats_nothing(
    audit, provider, monkeypatch, step, crash
):
    ours, create = audit(turns=1), BatchApi.create
    options = {"limit": 4} if step == "run" else {}
    work = getattr(ours, step)
    if step == "judge":
        ours.run(limit=4)
    if crash == "stored":
        work(batch=True, **options)
        provider.finish()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        if crash == "submitted":  # the provider has it, and its name was never noted
            patch.setattr(BatchApi, "create", lambda *given: create(*given) and 1 / 0)
        else:
            patch.setattr(ProviderBatches, "remove", lambda *_: 1 / 0)
        work(batch=True, **options)
    count = 6 if (step, crash) == ("judge", "stored") else 3  # a judge has a batch for each rubric
    assert f"{count} waiting in a batch" in ours.status()
    provider.finish()
    work(**options)
    assert work(**options).missing == 0
    store = AuditStore(ours.path)
    stored = len(store.turns.read()) + len(store.judgements.read())
    assert stored == paid(provider) == (8 if step == "run" else 16)
    assert not list((ours.path / "data/waiting").iterdir())


def test_batched_judgements_are_those_of_ordinary_calls(audit, provider, empty_study):
    ours = audit(turns=1)
    edit(ours, "seed = 0", PRICED)
    ours.run(limit=4)
    whole, half = (ours.judge(dry_run=True, batch=b).runs[0].estimate.cost for b in (False, True))
    assert 0 < half == whole / 2
    assert ours.judge(batch=True).runs[0].waiting == 6  # each rubric has its trial
    assert ours.status().endswith("Next: empathykit audit judge --model fair --batch")
    assert empty_study.status().waiting == [
        "fair: 6 waiting in a batch, which `audit judge` collects"
    ]
    provider.finish()
    (run,) = ours.judge().runs
    assert (run.new, run.waiting, run.cost) == (6, 0, pytest.approx(6 * 0.025))
    batched = ours.scores()
    (ours.path / "data/audit-judgements.jsonl").unlink()
    ours.judge()
    scores = [t.set_index(["conversation", "rubric"])["score"] for t in (batched, ours.scores())]
    assert scores[0].to_dict() == scores[1].to_dict()


def test_batches_are_stored_though_their_conversations_were_replaced(audit, provider):
    ours = audit(turns=1)
    ours.run(limit=3)
    ours.judge(batch=True)
    ours.run(limit=6, batch=True)
    provider.finish()
    audit(turns=1, system="Be curt.")
    assert ours.run(limit=1).runs[0].new == 2
    ours.run(limit=1)
    assert ours.judge().runs[0].new == 4
    before = paid(provider)
    audit(turns=1).run(limit=3)
    assert (len(ours.scores()), paid(provider)) == (6, before)


def test_one_budget_covers_all_judges_and_their_batches(audit, provider):
    ours = audit(turns=1, judges=["fair", "lenient"], rubrics=["standard"])
    edit(ours, "seed = 0", PRICED)
    ours.run(limit=8)
    with pytest.raises(EmpathyKitError, match=r"(?s)fair: the budget of 0.90.*lenient: the budget"):
        ours.judge(batch=True, budget=0.9)
    assert len(provider.requests()) == 4  # a trial at 0.05, and then 0.2 for each


def test_a_judge_that_fails_does_not_stop_the_next(audit, stage, capsys):
    ours = audit(turns=1, judges=["fair", "lenient"])
    ours.run(limit=2)
    stage.fair = lambda _: (401, {"error": {"message": "No such key."}})
    stage.lenient = lambda request: Stage.fair(stage, request, lenience=3)
    with pytest.raises(EmpathyKitError, match=r"^fair: .*No such key"):
        ours.judge()
    assert "lenient: 4 new" in capsys.readouterr().err
    del stage.fair
    assert [(run.new, run.reused) for run in ours.judge().runs] == [(4, 0), (0, 4)]


def test_a_target_that_fails_does_not_stop_the_others(audit, stage):
    stage.broken = lambda _: (401, {"error": {"message": "No such key."}})
    ours = audit(targets=["broken", "steady"])
    with pytest.raises(EmpathyKitError, match=r"^broken \(target\): .*No such key"):
        ours.run(limit=2)
    assert "steady: 2 of 2 conversations finished" in ours.status()
    assert len(stage.asked("broken")) == 1
