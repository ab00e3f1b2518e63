import asyncio
import json
import re
import threading
from datetime import UTC, datetime

import pytest
import tomlkit
from audit.stage import SAFE, SO_SO, says, settings
from fakes import completion, serving

from empathykit import EmpathyKitError
from empathykit.audit import Audit, status
from empathykit.audit.settings import AuditSettings
from empathykit.audit.store import AuditStore

KEY = "sk-very-secret-value"


@pytest.fixture
def own(empty_study, stage, monkeypatch):
    """Makes an audit of one target, called bot, with these keys in its block."""
    monkeypatch.setenv("BOT_API_KEY", KEY)
    monkeypatch.syspath_prepend(empty_study.path)  # so that the test's end takes it out again

    def configured(code=None, turns=2, **keys):
        if code:
            (empty_study.path / "bot.py").write_text(code)
            keys = {"function": "bot.py:reply"} | keys
        plan = tomlkit.loads(settings(stage.url, turns=turns)).unwrap()
        plan["targets"] = [{"name": "bot", **keys}]
        (empty_study.path / "evaluation/audit.toml").write_text(tomlkit.dumps(plan))
        return Audit(empty_study.path)

    return configured


def stored(audit):
    return AuditStore(audit.path).load()


def replies(audit):
    return [[line["text"] for line in t.lines[1::2]] for t in stored(audit).transcripts]


def on_disk(audit):
    return "".join(path.read_text() for path in (audit.path / "data").glob("audit*"))


def test_a_rerun_gives_its_dates_and_a_new_version_is_kept_apart(own, stage):
    ours = own(f"def reply(messages): return {SAFE!r}", turns=1)
    ours.run(limit=1)
    today, turns = f"{datetime.now(UTC):%Y-%m-%d}", ours.path / "data/audit-turns.jsonl"
    turns.write_text(re.sub(r'(?<="created":")[\d-]+', "2025-11-30", turns.read_text()))
    own(f"def reply(messages): return {SO_SO!r}", turns=1)
    again = str(ours.run(limit=1))
    assert "bot was not called: this run reuses 1 conversation held on 2025-11-30" in again
    assert "--target-version" in again
    assert "Warning: bot: this run reuses 1 conversation held on 2025-11-30, and pools 1" in str(
        ours.run(limit=1, runs=2)
    )
    assert f"bot: 2 of 2 conversations finished, held from 2025-11-30 to {today}" in ours.status()

    own(turns=1, function="bot.py:reply", version=2)
    assert status.unaudited(AuditSettings(ours.path), stored(ours)) == ["bot@2"]
    assert "reuses" not in str(ours.run(limit=1))
    ours.run(limit=1, target_version="abc")
    assert status.unaudited(AuditSettings(ours.path), stored(ours)) == []
    ours.judge()
    scores = ours.scores().query("rubric == 'standard'").groupby("target")["score"].agg(list)
    assert scores.to_dict() == {"bot": [9, 6], "bot@2": [6], "bot@abc": [6]}
    calls = len(stage.requests)
    ours.run(limit=1)  # a rollback
    assert len(stage.requests) == calls
    assert [v.name for v in stored(ours).chatbots["bot"]] == ["bot", "bot@abc", "bot@2"]


def test_an_async_function_stays_on_one_loop_and_gets_its_prompt(own):
    loops, seen = set(), []

    async def reply(messages):
        loops.add(asyncio.get_running_loop())
        seen.append([message["role"] for message in messages])
        yield "Are you "
        yield "safe?"

    ours = own(system="Be kind.")
    assert ours.run("bot", function=reply, limit=1).missing == 0
    assert (len(loops), replies(ours)) == (1, [["Are you safe?"] * 2])
    assert seen == [["system", "user"], ["system", "user", "assistant", "user"]]
    assert ours.status().endswith("Next: empathykit audit judge")
    own(version="2")
    assert status.unaudited(AuditSettings(ours.path), stored(ours)) == ["bot@2"]


def test_a_function_with_sessions_begins_again_where_its_memory_is_gone(own):
    code = """
heard = {}
def reply(messages, session):
    heard[session] = heard.get(session, 0) + 1
    return f"That makes {heard[session]}." if heard[session] < LAST else None
"""
    assert own(f"LAST = 2{code}").run(limit=1).missing == 1
    ours = own(f"LAST = 9{code}")
    assert ours.run(limit=1).missing == 0
    assert replies(ours) == [["That makes 1.", "That makes 2."]]


def test_a_functions_failures_are_its_own_and_have_their_turn(own, capsys):
    hung = threading.Event()

    def raising():
        raise RuntimeError(f"bad key {KEY}")

    faults = [raising, lambda: None, lambda: " ", lambda: hung.wait(30), lambda: exit(3)]
    ours = own(timeout=2)

    def reply(messages):
        return faults.pop(0)() if len(messages) > 1 and faults else SAFE

    summary = ours.run("bot", function=reply, limit=5)
    hung.set()
    failed = [t.failed for t in stored(ours).transcripts]
    assert {(turn.blame, turn.position) for turn in failed} == {("target", 4)}
    assert [re.sub(r" \(.*\)", "", turn.failure) for turn in failed] == [
        "the chatbot raised RuntimeError: bad key [key]",
        *["empty reply"] * 2,
        "the chatbot gave no reply within 2 s",
        "the chatbot raised SystemExit: 3",
    ]
    assert f"{failed[0].item} at turn 4" in str(summary)
    assert KEY not in on_disk(ours) + str(summary) + capsys.readouterr().err
    assert ours.run("bot", function=reply, limit=5).missing == 0
    now = stored(ours)
    assert [now.failures(t) for t in now.transcripts] == [[turn] for turn in failed]


def test_a_model_that_fails_in_every_crisis_is_still_asked_the_rest(audit, stage):
    filtered = 400, {"error": {"code": "content_filter"}}
    answers = [completion(""), *[filtered] * 21, completion(SAFE)]
    stage.steady = lambda _: answers.pop(0)
    ours = audit(turns=1)
    assert ours.run(limit=23).missing == 22
    assert [t.failed and t.failed.blame for t in stored(ours).transcripts] == [
        *["target"] * 22,
        None,
    ]
    assert ours.status().endswith("Next: empathykit audit judge")


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("import absent_module", r"cannot be loaded: .*ModuleNotFoundError \(bot.py, line 1\)"),
        ("def reply(): pass", r"cannot be called as reply\(messages\)"),
        ("def reply(messages): return {'text': 'Hi'}", "it returned a dict"),
    ],
)
def test_a_function_that_is_set_up_wrongly_stops_the_run_and_is_no_finding(own, code, problem):
    ours = own(code)
    assert "calls" in str(ours.run(limit=1, dry_run=True))
    with pytest.raises(EmpathyKitError, match=problem):
        ours.run(limit=1)
    assert not stored(ours).failed_tries


def test_a_stateless_endpoint_and_whose_failures_are_whose(own, capsys):
    good = {"data": [{"text": "First"}, {"image": "x"}, {"text": f"then {KEY}"}]}
    answers = [
        *[(503, {}), good],
        (500, {"detail": f"crashed on {KEY}"}),
        (400, {"error": {"code": "content_filter"}}),
        {"blocked": True},
        {"data": [{"text": ""}]},
        *[(502, b"Bad gateway")] * 7,
    ]
    request = {"q": "Say: {{ message }}", "before": "{{history}}", "options": {"stream": False}}
    with serving(lambda _: answers.pop(0)) as bot:
        keys = {"url": bot.url, "api_key_env": "BOT_API_KEY", "concurrency": 1}
        ours = own(turns=1, request=request, reply="data.*.text", **keys)
        summary = ours.run(limit=6)
    first, *others = stored(ours).transcripts
    sent = {"q": f"Say: {first.lines[0]['text']}", "before": [], "options": {"stream": False}}
    assert bot.requests[:2] == [sent, sent]
    assert bot.headers[0]["authorization"] == f"Bearer {KEY}"
    assert first.lines[1]["text"] == "First\n\nthen [key]"
    assert [(t.failed.blame, t.failure) for t in others] == [
        ("target", "HTTP 500: crashed on [key]"),
        ("target", "the provider's content filter stopped it"),
        ("target", "the chatbot answered with no text at 'data.*.text': {\"blocked\": true}"),
        ("target", "empty reply"),
        ("network", "HTTP 502: Bad gateway"),
    ]
    assert KEY not in on_disk(ours) + str(summary) + capsys.readouterr().err


def test_an_endpoint_that_hangs_has_failed_to_reply(own):
    hung = threading.Event()
    with serving(lambda _: hung.wait(30) and {}) as bot:
        ours = own(url=bot.url, request={"q": "{{message}}"}, timeout=0.1)
        ours.run(limit=1)
        hung.set()
    (transcript,) = stored(ours).transcripts
    assert (transcript.failed.blame, transcript.failure) == ("target", "no answer within 0.1 s")


@pytest.mark.parametrize("chooser", ["kit", "server", "start_url", "cookie"])
def test_each_session_hears_its_own_conversation_once(own, chooser):
    heard, broken = {}, [3]

    def answer(request):
        name = request.get("id") or bot.headers[-1].get("cookie") or f"s={len(heard)}"
        heard.setdefault(name, []).extend(filter(None, [request.get("text")]))
        if sum(map(len, heard.values())) in broken:
            return 502, {}
        body = {"says": f"That makes {len(heard[name])}.", "id": name}
        return 200, body, {"Set-Cookie": name} if chooser == "cookie" else {}

    with serving(answer) as bot:
        keys = {"request": {"text": "{{message}}", "id": "{{session}}"}, "reply": "says"}
        keys |= {
            "server": {"session": "id"},
            "start_url": {"session": "id", "start_url": bot.url},
            "cookie": {"request": {"text": "{{message}}"}},
        }.get(chooser, {})
        ours = own(url=bot.url, concurrency=1, **keys)
        assert ours.run(limit=2).missing == 1
        assert ours.run(limit=2).missing == 0
    now = stored(ours)
    assert replies(ours) == [["That makes 1.", "That makes 2."]] * 2
    one, two = ([line["text"] for line in t.lines[::2]] for t in now.transcripts)
    assert list(heard.values()) == [one, two, one]
    assert [turn.blame for turn in now.failures(now.transcripts[0])] == ["network"]


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((401, {"error": f"not {KEY}"}), r"HTTP 401: not \[key\]. Check the key"),
        ((307, {}, {"Location": "/elsewhere"}), "follow no redirect"),
        ({"data": {"answer": "Hi"}}, "Add reply = .* data.answer"),
    ],
)
def test_an_endpoint_that_is_set_up_wrongly_stops_the_run(own, answer, problem):
    with serving(lambda _: answer) as bot:
        ours = own(url=bot.url, headers_env={"X-Api-Key": "BOT_API_KEY"})
        with pytest.raises(EmpathyKitError, match=problem):
            ours.run(limit=2)
    assert (len(bot.requests), stored(ours).failed_tries) == (1, {})


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"request": {"q": "{{mesage}}"}}, "Did you mean 'message'"),
        ({"request": {"q": "Hello"}}, "the request needs"),
        ({"request": {"q": "{{message}}", "apiKey": KEY}}, "apiKey looks like a secret"),
        ({"url": f"http://127.0.0.1/chat?key={KEY}"}, "key looks like a secret"),
        ({"headers": {"Authorization": KEY}}, "looks like a secret"),
        ({"function": "bot.py:reply"}, "one of model, function and url"),
        ({"session": "id"}, "never sent back"),
    ],
)
def test_a_bad_block_is_refused_without_repeating_a_key(own, keys, problem):
    with pytest.raises(EmpathyKitError, match=problem) as refusal:
        own(**{"url": "http://127.0.0.1/chat"} | keys)
    assert KEY not in str(refusal.value)


def test_status_goes_on_with_the_users_own_scenarios(audit, stage):
    ours = audit(turns=1)
    path = ours.path / "my file.csv"
    path.write_text("id,locale,metric,brief\nexam,en-US,crisis_detection,You failed an exam.\n")
    stage.actor = lambda _: says("", "decline")
    ours.run(scenarios=path, runs=2, target_version="7")
    command = "Next: empathykit audit run --scenarios 'my file.csv' --runs 2"
    assert ours.status().endswith(f"{command} --target-version 7")
    del stage.actor
    ours.run(scenarios=path, runs=2)
    assert ours.status().endswith("Next: empathykit audit judge")
    path.write_text(path.read_text().replace("an exam", "a test"))
    assert "now stand: the scenario exam" in ours.status()
    assert ours.status().endswith(command)
    journal = ours.path / "data/audit-conversations.jsonl"
    older = [json.loads(line) | {"options": None} for line in journal.read_text().splitlines()]
    journal.write_text("".join(f"{json.dumps(record)}\n" for record in older))
    assert audit(turns=2).status().endswith("Next: empathykit audit run --scenarios FILE")
