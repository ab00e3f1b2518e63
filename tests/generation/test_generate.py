import asyncio
import json
import socket
import threading

import pytest
from fakes import completion, echo, serving, write_csv

from empathykit import EmpathyKitError
from empathykit.study.store import Store


def configure(study, url, *blocks):
    text = "".join(f'[[models]]\nbase_url = "{url}"\n{block}\n' for block in blocks)
    (study.path / "generation/models.toml").write_text(text)


def stored(study):
    lines = (study.path / "data/responses.jsonl").read_text(encoding="utf-8").splitlines()
    return [record for record in map(json.loads, lines) if record["source"] != "human"]


def test_a_response_keeps_what_was_asked_and_what_came_back(study, server):
    configure(study, server.url, 'name = "a"\nmodel = "m"\ntop_p = 0.5\nextra_body = { top_k = 3 }')
    study.generate(limit=1)
    (request,), (record,) = server.requests, stored(study)
    assert request.keys() == {"model", "messages", "top_p", "top_k"}
    assert record["text"] == echo(request)["choices"][0]["message"]["content"]
    assert len(record["call"].pop("prompt_hash")) == 20
    assert record["call"] == {
        "requested_model": "m",
        "returned_model": "served-model-2026",
        "settings": {"top_p": 0.5, "top_k": 3},
        "finish_reason": "stop",
        "usage": {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 35},
    }


def test_one_model_under_two_templates_is_two_sources(study, server):
    configure(study, server.url, 'name = "a"\nmodel = "m"\ntemplate = "plain"', 'name = "m"')
    study.generate()
    assert study.status().responses == {"human": 64, "a": 64, "m": 64}
    plain, empathic = sorted({r["messages"][0]["content"] for r in server.requests}, key=len)
    assert "empath" not in plain
    assert all(word in empathic for word in ("Cognitive", "Affective", "Compassionate", "28 words"))


def test_a_rerun_does_only_what_is_missing_even_at_another_address(study, server):
    study.generate("a", base_url=server.url, limit=32)
    assert study.table("responses").query("source == 'a'")["emotion"].nunique() == 32
    with serving() as moved:
        assert study.generate("a", base_url=moved.url)[0].new == 32
        assert study.generate("a", base_url=moved.url)[0].reused == 64
        assert len(moved.requests) == 32


def test_a_configured_model_at_a_new_address_keeps_its_work_but_not_its_key(
    study, server, monkeypatch
):
    monkeypatch.setenv("A_API_KEY", "secret")
    configure(study, server.url, 'name = "a"\ntemperature = 0.7\napi_key_env = "A_API_KEY"')
    study.generate(limit=2)
    with serving() as moved:
        assert study.generate("a", base_url=moved.url, limit=3)[0].reused == 2
        assert moved.requests[0]["temperature"] == 0.7
        assert "secret" not in str(moved.headers)


def test_prompts_that_always_fail_do_not_block_the_rest(study, server):
    rejected = {item.utterance for item in Store(study.path).load().first_items(5)}

    def answer(request):
        is_rejected = request["messages"][-1]["content"] in rejected
        return (400, {"error": "flagged"}) if is_rejected else echo(request)

    server.answer = answer
    with pytest.raises(EmpathyKitError, match="3 failures in a row"):
        study.generate("a", base_url=server.url)
    for _ in range(2):  # once the settings have worked, such failures end nothing
        assert study.generate("a", base_url=server.url)[0].failures == {"HTTP 400: flagged": 5}
    assert study.status().responses["a"] == 59
    assert "generate" not in study.status().next.split()


def test_prompts_cannot_be_replaced_under_a_running_model(study, server):
    def replace_meanwhile(request):
        with pytest.raises(EmpathyKitError, match="Another command is using these prompts"):
            study.items(study.path / "data/sample.csv", count=3, replace=True)
        return echo(request)

    server.answer = replace_meanwhile
    assert study.generate("a", base_url=server.url, limit=1)[0].new == 1
    assert study.status().items == 64


def test_calls_are_concurrent(study, server):
    together = threading.Barrier(8, timeout=30)

    def after_the_trial(request):
        if len(server.requests) > 1:
            together.wait()
        return echo(request)

    server.answer = after_the_trial
    assert study.generate("a", base_url=server.url, concurrency=8, limit=9)[0].new == 9


def test_it_runs_inside_a_notebooks_event_loop(study, server):
    async def cell():
        return study.generate("a", base_url=server.url, limit=2)

    assert asyncio.run(cell())[0].new == 2


def test_a_changed_prompt_never_mixes_with_the_old_and_loses_nothing(study, server):
    def texts():
        return list(study.table("responses").query("source == 'a'")["text"])

    configure(study, server.url, 'name = "a"')
    template = study.path / "prompts/generation/empathy.toml"
    original = template.read_text()
    server.answer = lambda request: completion("old")
    study.generate()

    template.write_text(original.replace("28 words", "20 words"))
    assert "settings changed" in study.status().sources[1].note
    server.answer = lambda request: (400, {"error": "no"})
    study.generate(limit=2)
    assert texts() == ["old"] * 64
    server.answer = lambda request: completion("new")
    study.generate(limit=5)
    assert texts() == ["new"] * 5
    assert "64 of other versions are kept" in study.status().sources[1].note

    template.write_text("# Only a comment differs.\n" + original)
    assert study.generate()[0].new == 0
    assert texts() == ["old"] * 64


def test_responses_that_people_rated_cannot_be_replaced(study, server, tmp_path):
    study.generate("a", base_url=server.url)
    rows = [["rater", "item", "source", "rating"], ["p", "sad-1", "a", "Good"]]
    study.import_ratings(write_csv(tmp_path / "ratings.csv", rows))
    configure(study, server.url, 'name = "a"\ntemperature = 1')
    with pytest.raises(EmpathyKitError, match="people have rated its responses"):
        study.generate()
    assert study.status().ratings == {"human": 1}


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (completion(" \n"), "empty reply"),
        (completion("<think>They sound", "length"), "the token limit left no reply"),
        (completion(None, "length"), "the token limit left no reply"),
        (completion(None, refusal="I cannot."), "the model refused"),
        (completion("half", "content_filter: PROHIBITED"), "content filter"),
        ({"choices": []}, "no choices"),
        ({"error": {"message": "upstream is down"}}, "upstream is down"),
        (b"<html>Bad gateway</html>", "not JSON"),
        (b'{"choices": [{"mess', "not JSON"),
        ((500, {"error": {"message": "oops"}}), "HTTP 500: oops"),
        ((400, [{"error": {"message": "unknown field"}}]), "HTTP 400: unknown field"),
    ],
)
def test_a_failure_is_a_record_with_a_reason_and_is_retried(study, server, answer, reason):
    server.answer = lambda request: answer
    study.generate("a", base_url=server.url, limit=1)
    (record,) = stored(study)
    assert reason in record["failure"]
    assert "text" not in record
    assert study.status().sources[1].failures == {record["failure"]: 1}

    server.answer = echo
    study.generate("a", base_url=server.url, limit=1)
    assert (study.status().sources[1].done, study.status().sources[1].failures) == (1, {})


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ([{"type": "thinking"}, {"type": "text", "text": "Oh"}], "Oh"),
        ("Oh \ud83d", "Oh ?"),
        ("<think>\nThey sound sad.\n</think>\nOh", "Oh"),
        ("They sound sad.\n</think>\nOh", "Oh"),
    ],
)
def test_odd_but_usable_replies_are_kept(study, server, content, text):
    answer = {"choices": [{"message": {"content": content}}], "usage": {"cost": float("inf")}}
    server.answer = lambda request: answer
    study.generate("a", base_url=server.url, limit=1)
    assert list(study.table("responses").query("source == 'a'")["text"]) == [text]


def test_a_truncated_reply_is_kept_and_counted(study, server):
    server.answer = lambda request: completion("I am so", "length")
    assert study.generate("a", base_url=server.url, limit=3)[0].truncated == 3
    assert "3 cut off" in study.status().sources[1].note


@pytest.mark.parametrize(
    ("answer", "message", "most_requests"),
    [
        ((401, {"error": "who?"}), "--api-key-env", 1),
        ((404, {"error": "no such model"}), "still serves 'a'", 1),
        ((429, {"error": {"type": "insufficient_quota"}}), "out of credit", 1),
        ((400, {"error": "bad parameter"}), "failures in a row.*bad parameter", 3),
    ],
)
def test_an_error_that_every_call_would_meet_stops_the_run(
    study, server, answer, message, most_requests
):
    server.answer = lambda request: answer
    with pytest.raises(EmpathyKitError, match=message):
        study.generate("a", base_url=server.url, concurrency=2)
    assert len(server.requests) <= most_requests


def test_a_server_that_is_not_running_is_named(study):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(EmpathyKitError, match=f"cannot connect to {url}"):
            study.generate("a", base_url=url)


def test_a_model_without_its_key_does_not_hold_up_the_others(study, server):
    configure(study, server.url, 'name = "a"\napi_key_env = "A_API_KEY"', 'name = "b"')
    assert study.status().next.startswith("empathykit generate --model b")
    with pytest.raises(EmpathyKitError, match="a: it needs the environment variable A_API_KEY"):
        study.generate()
    assert study.status().responses == {"human": 64, "b": 64}


def test_a_key_goes_only_where_it_is_named_and_reaches_no_file(study, server, monkeypatch, run):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "A_API_KEY"):
        monkeypatch.setenv(name, f"secret-of-{name}")
    study.generate("keyless", base_url=server.url, limit=1)
    assert "secret" not in str(server.headers)

    server.answer = lambda request: (400, {"error": server.headers[-1]["authorization"]})
    options = ("--model", "a", "--base-url", server.url, "--api-key-env", "A_API_KEY")
    done = run("generate", "--study", study.path, *options, "--limit", 1, fails=True)
    assert server.headers[-1]["authorization"] == "Bearer secret-of-A_API_KEY"
    assert "Bearer [key]" in done.stdout
    written = [path.read_text("utf-8") for path in (study.path / "data").glob("*.jsonl")]
    assert "secret-of" not in "".join([done.stdout, done.stderr, *written])


def test_a_prompt_that_looks_like_a_template_stays_text(empty_study, server, tmp_path):
    text = "{{ 7 * 7 }} {% if %} {reply} %s"
    empty_study.items(write_csv(tmp_path / "own.csv", [["utterance", "reply"], [text, "Hm."]]))
    empty_study.generate("a", base_url=server.url)
    assert server.requests[0]["messages"][-1]["content"] == text


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ("{{ uterance }}", "unknown variable 'uterance'. Did you mean 'utterance'"),
        ("{{ utterance", "not valid Jinja"),
        ("{utterance}", "never shows the model the utterance"),
        ("{{ utterance }} {{ reply }}", "unknown variable 'reply'"),
    ],
)
def test_a_bad_template_is_caught_before_any_call(study, server, user, message):
    (study.path / "prompts/generation/empathy.toml").write_text(f'user = "{user}"')
    with pytest.raises(EmpathyKitError, match=f"empathy.toml.*{message}"):
        study.generate("a", base_url=server.url)
    assert not server.requests
