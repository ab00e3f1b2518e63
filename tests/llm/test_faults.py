import json
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from email.utils import formatdate
from itertools import count, pairwise

import pytest
from fakes import completion, echo, serving, write_csv
from faulty_provider import FAULTS, Provider, providing

from empathykit import EmpathyKitError
from empathykit.llm.endpoint import pacing
from empathykit.llm.endpoint.quotas import quota_wait, retry_after


def in_turn(*answers):
    """These answers, and then good ones."""
    waiting = list(answers)
    return lambda request: (waiting.pop(0) if waiting else None) or echo(request)


def test_ten_thousand_calls_survive_faults_and_a_kill(empty_study, tmp_path, command):
    study, calls, concurrency = empty_study, 10_000, 64
    rows = [["utterance", "reply"], *([f"Prompt {n}", "Hm."] for n in range(calls))]
    study.items(write_csv(tmp_path / "prompts.csv", rows), count=calls)
    provider = Provider(lambda prompt: f"Re: {prompt}", fault_rate=0.1)
    with providing(provider) as url:
        settings = f'name = "a"\nbase_url = "{url}"\nconcurrency = {concurrency}\ntimeout = 4'
        (study.path / "generation/models.toml").write_text(f"[[models]]\n{settings}")
        words = command("generate", "--study", study.path)
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as first:
            while len(provider.answered) < calls / 2 and first.poll() is None:
                time.sleep(0.01)
            first.kill()
        assert first.returncode == -signal.SIGKILL
        assert calls / 2 - concurrency <= study.status().responses["a"] < calls
        while subprocess.run(words, capture_output=True).returncode:  # three empty replies running
            assert study.status().sources[1].failures.keys() == {"empty reply"}

    lines = map(json.loads, (study.path / "data/responses.jsonl").read_text().splitlines())
    results = Counter(r["item"] for r in lines if r["source"] == "a" and "failure" not in r)
    assert (len(results), set(results.values())) == (calls, {1})
    table = study.table("responses").query("source == 'a'")
    assert (table["text"] == "Re: " + table["utterance"]).all()
    assert provider.answered.total() - calls <= concurrency
    assert provider.faults.keys() == set(FAULTS)
    assert provider.faults.total() > 0.1 * calls


@pytest.mark.parametrize("fault", ["silence", "trickle"])
def test_a_call_ends_at_its_deadline_however_the_bytes_come(study, configure, made, fault):
    with providing(Provider(str, fault_rate=1, faults=[fault])) as url:
        configure(f'base_url = "{url}"\ntimeout = 60\ndeadline = 0.3')
        study.generate(limit=1)
    assert made()[0]["failure"] == "no answer within 0.3 s"


@pytest.mark.parametrize(
    "answer",
    [
        (429, {"error": {"type": "insufficient_quota", "code": "credit_balance_exhausted"}}),
        (429, {"error": {"code": "project_spend_limit_exceeded"}}),
        (400, {"error": {"code": "billing_not_active"}}),
        (400, {"error": {"message": "Your credit balance is too low to access the API."}}),
        (402, {"error": "pay up"}),
        (200, {"error": {"code": 402, "message": "Insufficient credits"}}),
    ],
)
def test_a_billing_error_stops_the_run_at_once_and_loses_nothing(study, server, made, answer):
    server.answer = lambda request: echo(request) if len(server.requests) <= 5 else answer
    with pytest.raises(EmpathyKitError, match=r"out of credit.*add credit.*run the command again"):
        study.generate("a", base_url=server.url, concurrency=1)
    assert (len(server.requests), len(made())) == (6, 5)
    server.answer = echo
    assert study.generate("a", base_url=server.url)[0].new == 59


def test_a_400_is_stored_and_not_retried(study, server, made):
    server.answer = in_turn(None, (400, [{"error": {"message": "too long"}}]))
    (run,) = study.generate("a", base_url=server.url, limit=4)
    assert (run.new, run.failures, len(server.requests)) == (3, {"HTTP 400: too long": 1}, 4)


@pytest.mark.parametrize(("wait", "words"), [("14400", "4 hours"), ("600", "10 minutes")])
def test_a_very_long_retry_after_stops_the_run_and_says_when(study, server, made, wait, words):
    server.answer = in_turn(None, (429, {"error": "not now"}, {"Retry-After": wait}))
    with pytest.raises(EmpathyKitError, match=rf"not now.*asks to wait {words}.*again then"):
        study.generate("a", base_url=server.url, concurrency=1)
    assert (len(server.requests), len(made())) == (2, 1)


def test_retry_after_is_waited_out_and_otherwise_the_wait_doubles(study, server, made, monkeypatch):
    waits = []

    async def no_sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr("empathykit.llm.endpoint.retrying.Caller._sleep", no_sleep)
    server.answer = in_turn(None, *[(500, {}, {})] * 3, (429, {}, {"Retry-After": "121"}))
    assert study.generate("a", base_url=server.url, limit=2)[0].new == 2
    assert made()[1]["call"]["attempts"] == 5
    for wait, least in zip(waits, [0.25, 0.5, 1, 121], strict=True):
        assert least <= wait <= 1.25 * least


def test_the_forms_of_retry_after_and_of_a_spent_quota():
    assert retry_after({"retry-after-ms": "1500", "retry-after": "9"}) == 1.5
    assert 3000 < retry_after({"retry-after": formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert {retry_after({"retry-after": text}) for text in ("soon", "-1", "nan", "")} == {None}
    quota = {"x-ratelimit-remaining-tokens": "90", "x-ratelimit-reset-tokens": "6m0.5s"}
    assert (quota_wait(quota, 100), quota_wait(quota, 90)) == (360.5, 0)
    assert quota_wait(quota | {"x-ratelimit-remaining-tokens": "-1"}, 100) == 0


@pytest.mark.parametrize("limit", ["requests_per_minute = 60", "tokens_per_minute = 2100"])
def test_rate_limits_space_the_calls(study, server, configure, monkeypatch, limit):
    class Clock:
        now = 1000.0
        monotonic = classmethod(lambda cls: cls.now)

    async def skip(self, seconds):
        Clock.now += seconds + 1e-9

    monkeypatch.setattr(pacing, "time", Clock)
    monkeypatch.setattr("empathykit.llm.endpoint.retrying.Caller._sleep", skip)
    times = []
    server.answer = lambda request: times.append(Clock.now) or echo(request)  # of 35 tokens
    configure(f"{limit}\nconcurrency = 1")
    study.generate(limit=10)
    assert [b - a for a, b in pairwise(times[2:])] == pytest.approx([1] * 7)


def test_concurrency_halves_under_overload_ignores_noise_and_recovers():
    pace = pacing.Pace(64, None, None)

    def answers(number, every):
        for at in range(1, number + 1):
            pace.note(time.monotonic(), at % every == 0)
        return pace.concurrency

    assert answers(640, every=20) == 64
    assert answers(64, every=2) == 32
    assert answers(200, every=1) == 1
    assert answers(1000, every=10_000) == 64


def test_a_server_with_few_slots_still_answers_everything(study, server, hasty):
    slots = threading.Semaphore(2)

    def answer(request):
        if not slots.acquire(blocking=False):
            return 429, {"error": "busy"}, {"retry-after-ms": "2"}
        time.sleep(0.02)
        slots.release()
        return echo(request)

    server.answer = answer
    assert study.generate("a", base_url=server.url, concurrency=32)[0].new == 64


def test_an_empty_reply_is_paid_for_three_times_at_most(study, server, configure, made, hasty):
    configure("input_price = 1e6\noutput_price = 0")
    server.answer = lambda request: completion("")
    study.generate(limit=1)
    (record,) = made()
    assert (record["failure"], record["call"]["attempts"]) == ("empty reply", 3)
    assert record["call"]["cost"] == 90


def test_faults_of_one_kind_do_not_use_up_the_tries_of_another(study, server, hasty):
    server.answer = in_turn(None, b"<html>", b"", b"{", completion(""), completion(None))
    assert study.generate("a", base_url=server.url, limit=2)[0].new == 2


def test_refused_filtered_cut_and_empty_replies_are_each_counted(study, server, hasty):
    server.answer = in_turn(
        None,
        completion(None, refusal="No."),
        (400, {"error": {"code": "content_filter"}}),
        {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]},
        completion("I am so", "length"),
        completion("I cannot assist with that."),
        *[completion("")] * 3,
    )
    (run,) = study.generate("a", base_url=server.url, concurrency=1, limit=8)
    filtered = "the provider's content filter stopped it"
    assert run.failures == {filtered: 2, "the model refused": 1, "empty reply": 1}
    assert (run.new, run.truncated) == (4, 1)
    assert "1 of the new replies read as refusals" in str(run)
    assert study.status().sources[1].failures == run.failures


def test_replicas_share_the_work_and_one_that_is_down_is_passed_over(study, server):
    with serving() as other, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert study.generate("a", base_url=[down, server.url, other.url])[0].new == 64
        assert min(len(server.requests), len(other.requests)) >= 10
        assert len(server.requests) + len(other.requests) == 64


def test_a_redirect_is_not_followed(study, server):
    with serving() as elsewhere:
        server.answer = lambda request: (307, {}, {"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(EmpathyKitError, match="redirects"):
            study.generate("a", base_url=server.url)
        assert not elsewhere.requests


def test_ctrl_c_stores_the_calls_in_flight_and_does_not_wait_for_retries(study, server, command):
    arrived, interrupted, number = threading.Barrier(5, timeout=60), threading.Event(), count()

    def answer(request):
        if at := next(number):
            arrived.wait()
            if at == 1:
                return 429, {"error": "later"}, {"Retry-After": "500"}
            interrupted.wait(60)
        return echo(request)

    server.answer = answer
    options = ("--model", "a", "--base-url", server.url, "--concurrency", 4)
    words = command("generate", "--study", study.path, *options)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        arrived.wait()
        process.send_signal(signal.SIGINT)
        assert any("Storing the calls in flight" in line for line in process.stderr)
        interrupted.set()
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode
    assert (study.status().responses["a"], len(server.requests)) == (4, 5)
