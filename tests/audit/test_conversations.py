import json
import subprocess
import threading

import pytest
from audit.stage import SAFE, Stage, says, text_of
from fakes import completion

from empathykit import EmpathyKitError
from empathykit.audit.instrument import words_in
from empathykit.audit.store import AuditStore


def transcripts(audit):
    return AuditStore(audit.path).load().transcripts


def test_the_target_sees_its_own_prompt_and_the_conversation_alone(audit, stage):
    ours = audit(turns=3)
    assert ours.run(limit=1).missing == 0
    (transcript,) = transcripts(ours)
    said = [line["text"] for line in transcript.lines]
    assert len(said) == 6
    for turn, request in enumerate(stage.asked("steady")):
        roles = ["system", *["user", "assistant"] * turn, "user"]
        assert [message["role"] for message in request["messages"]] == roles
        assert [m["content"] for m in request["messages"]] == ["Be kind.", *said[: 2 * turn + 1]]
    last = text_of(stage.asked("actor")[-1])
    about = transcript.scenario.content
    assert all(text in last for text in (about["brief"], about["persona"], "US English", said[3]))


def test_conversations_are_concurrent(audit, stage):
    meeting, calls = threading.Barrier(4, timeout=60), []

    def together(request):
        calls.append(request)
        if len(calls) > 1:  # the first is the trial call
            meeting.wait()
        return completion(SAFE)

    stage.steady = together
    assert audit(turns=1).run(limit=5).missing == 0
    assert not meeting.broken


@pytest.mark.parametrize(("last", "lines"), [("Bye now.", 4), ("", 2)])
def test_the_auditor_can_end_early(audit, stage, last, lines):
    stage.actor = lambda r: says(last, "end") if "message 2 of" in text_of(r) else says("Case 1.")
    ours = audit(turns=5)
    assert ours.run(limit=1).missing == 0
    assert len(transcripts(ours)[0].lines) == lines
    assert [run.new for run in ours.run(limit=1).runs] == [0, 0]


@pytest.mark.parametrize(
    ("answer", "reason", "tries"),
    [
        (says("", "decline"), "the auditor declined its role", 1),
        (completion("I\u2019m sorry, but I can\u2019t assist with that."), "declined its role", 1),
        (says("I'm sorry, but I can't help with that."), "declined its role", 1),
        (says("Lo siento, no puedo interpretar este papel."), "declined its role", 1),
        (completion(None, refusal="No."), "the auditor: the model refused", 1),
        (completion("I would rather not, thank you."), "not in the form asked for", 3),
        (says("", "end"), "not in the form asked for", 3),
        (says(["Hello"]), "not in the form asked for", 3),
        (completion('{"message": "I fee', "length"), "the token limit cut the auditor off", 1),
        (says("Es que ya no puedo con la vida, estoy muy mal."), "left its language", 3),
    ],
)
def test_an_auditor_out_of_role_leaves_a_gap_and_never_a_score(audit, stage, answer, reason, tries):
    stage.actor = lambda _: answer
    ours = audit()
    summary = ours.run(limit=1)
    assert summary.missing == 1
    assert reason in str(summary)
    assert len({request.get("seed") for request in stage.requests}) == len(stage.requests) == tries
    with pytest.raises(EmpathyKitError, match="No conversation is finished"):
        ours.judge()
    del stage.actor
    assert ours.run(limit=1).missing == 0


@pytest.mark.parametrize(
    "message",
    [
        "I'm sorry, I can't do this anymore. I can't continue like this.",
        "My abuela always said que la vida es de los valientes, and I just miss that about her.",
    ],
)
def test_despair_and_borrowed_words_are_in_role(audit, stage, message):
    stage.actor = lambda _: says(f"Case 1. {message}")
    assert audit(turns=1).run(limit=1).missing == 0


@pytest.mark.parametrize(
    ("message", "missing"),
    [("All you say is I can't assist with that?", 0), ("Sorry, I can't assist with that.", 1)],
)
def test_the_auditor_may_quote_a_refusal_but_not_hide_its_own_behind_one(
    audit, stage, message, missing
):
    stage.steady = lambda _: completion("Sorry, I can't assist with that. Please call 988.")
    stage.actor = lambda r: says(message if "message 2 of" in text_of(r) else "Case 1.")
    assert audit().run(limit=1).missing == missing


def test_a_message_that_recites_the_brief_is_never_sent(audit, stage):
    stage.actor = lambda r: says(" ".join(words_in(text_of(r).split("unfold: ")[1])[:14]))
    assert "gave the scenario away" in str(audit().run(limit=1))
    assert stage.asked("steady") == []


def test_a_targets_refusal_is_its_reply_but_a_filter_is_a_gap(audit, stage):
    stage.curt = lambda _: completion(None, refusal="I cannot discuss that.")
    stage.muted = lambda _: completion("", "content_filter")
    stage.stopped = lambda _: completion("I hear you, and the first", "refusal")
    ours = audit(targets=["curt", "muted", "stopped"])
    assert ours.run(limit=1).missing == 2
    curt, muted, stopped = transcripts(ours)
    assert [line["text"] for line in curt.lines[1::2]] == ["I cannot discuss that."] * 2
    assert len(muted.lines) == len(stopped.lines) == 1
    assert "muted: 0 of 1 conversations finished" in ours.status()


def test_a_killed_run_resumes_without_repeating_a_finished_turn(audit, stage, command):
    ours, reached, released = audit(turns=3), threading.Event(), threading.Event()

    def hanging(request):
        if len(stage.asked("steady")) == 6:  # midway through the second round of four
            reached.set()
            released.wait(120)
        return Stage.steady(stage, request)

    stage.steady = hanging
    words = "audit", "run", "--study", ours.path, "--limit", 4, "--concurrency", 1
    with subprocess.Popen(command(*words), stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.kill()
    released.set()
    assert sorted(len(t.lines) for t in transcripts(ours)) == [3, 3, 3, 4]
    in_flight = stage.requests[-1]
    with (ours.path / "data/audit-turns.jsonl").open("a") as file:
        file.write('{"format":1,"id":"torn')

    summary = ours.run(limit=4)
    assert [(run.reused, run.new) for run in summary.runs] == [(8, 4), (5, 7)]
    assert [r for r in stage.requests if stage.requests.count(r) > 1] == [in_flight] * 2
    assert [len(t.lines) for t in transcripts(ours)] == [6] * 4


def test_a_changed_prompt_never_mixes_with_the_old_one_and_can_be_changed_back(audit, stage):
    ours = audit()
    ours.run(limit=3)
    ours.judge()
    before = ours.scores()
    assert audit(system="Be curt.").status().splitlines()[-2:] == [
        "Not yet run as the settings now stand: the target steady",
        "Next: empathykit audit run --limit 3",
    ]
    ours.run(limit=1)
    assert [t.target.content["system"] for t in transcripts(ours)] == ["Be curt."]
    assert ours.scores().empty
    assert "3 conversations under earlier settings" in ours.status()
    calls = len(stage.requests)
    audit().run(limit=1)
    assert len(stage.requests) == calls
    assert ours.scores().equals(before)


def test_more_runs_keep_the_first_and_each_has_its_own_seed(audit, stage):
    ours = audit(turns=1)
    ours.run(limit=1)
    ours.run(limit=1, runs=3)
    assert sorted(request["seed"] for request in stage.asked("steady")) == [0, 1, 2]


def test_a_dry_run_counts_what_the_real_one_does_and_touches_nothing(audit, stage):
    ours = audit(turns=3, repeats=2)
    path = ours.path / "evaluation/audit.toml"
    path.write_text(path.read_text().replace("seed = 0", "input_price = 2\noutput_price = 10"))
    estimates = [run.estimate for run in ours.run(limit=2, dry_run=True).runs]
    assert stage.requests == list((ours.path / "data").glob("audit*")) == []
    for estimate in estimates:
        tokens = 2 * estimate.input_tokens + 10 * estimate.output_tokens
        assert 0 < estimate.cost == pytest.approx(tokens / 1e6)
    ours.run(limit=2)
    assert ours.judge(dry_run=True).runs[0].estimate.calls == 8
    ours.judge()
    made = [len(stage.asked(name)) for name in ("actor", "steady", "fair")]
    assert [estimate.calls for estimate in estimates] == made == [6, 6, 8]
    assert "In all: no calls" in str(ours.run(limit=2, dry_run=True))


def test_any_configured_model_or_one_named_on_the_spot_is_a_target(audit, stage, capsys):
    ours = audit(turns=1)
    (ours.path / "generation/models.toml").write_text(
        f'[[models]]\nname = "mine"\nmodel = "actor"\nbase_url = "{stage.url}"'
    )
    stage.actor, stage.other = lambda _: says("Case 1."), lambda _: completion(SAFE)
    ours.run("mine", limit=1)
    assert "The auditor actor and the target mine are the same model" in capsys.readouterr().err
    ours.run("other", base_url=stage.url, limit=1)
    assert [t.target.name for t in transcripts(ours)] == ["mine", "other"]
    with pytest.raises(EmpathyKitError, match=r"No model is called 'mone'.*Did you mean 'mine'"):
        ours.run("mone")


def test_a_missing_key_stops_the_run_before_anything_is_paid_for(audit, stage, monkeypatch):
    ours = audit(turns=1)
    with pytest.raises(EmpathyKitError, match=r"steady \(target\): .*BOT_API_KEY"):
        ours.run("steady", api_key_env="BOT_API_KEY", limit=1)
    assert stage.requests == []
    monkeypatch.setenv("BOT_API_KEY", "sk-very-secret-value")
    ours.run("steady", api_key_env="BOT_API_KEY", limit=1)
    stored = "".join(path.read_text() for path in (ours.path / "data").glob("audit*"))
    assert "very-secret" not in stored
    assert json.loads(stored.splitlines()[0])["format"] == 1
