import pytest
from batch_provider import BatchProvider
from fakes import completion

from empathykit import EmpathyKitError
from empathykit.llm.endpoint import batch
from empathykit.runner.provider_batches import ProviderBatches


@pytest.fixture
def provider(server, configure):
    configure("input_price = 1000\noutput_price = 10000")
    server.answer = BatchProvider()
    return server.answer


def test_split_submit_leave_and_collect(study, provider, monkeypatch):
    monkeypatch.setattr(batch, "MOST_REQUESTS", 25)
    (run,) = study.generate(batch=True)
    assert (run.new, run.waiting, len(provider.batches)) == (1, 63, 3)
    assert {(x["method"], x["url"]) for x in provider.requests()} == {
        ("POST", "/v1/chat/completions")
    }
    assert "63 waiting in a batch" in study.status().sources[1].note
    assert "--batch" in study.status().next
    assert study.generate(dry_run=True)[0].estimate.calls == 0

    for again in (True, False):  # neither way pays for what is waiting
        assert study.generate(batch=again)[0].waiting == 63
    provider.finish()
    (run,) = study.generate(batch=True)
    assert (run.new, run.waiting, run.cost) == (63, 0, pytest.approx(63 * 0.04))
    table = study.table("responses").query("source == 'a'")
    assert list(table["text"]) == list("I hear you: " + table["utterance"])
    assert (len(table), len(provider.live), len(provider.requests())) == (64, 1, 63)
    assert not list((study.path / "data/waiting").iterdir())


def test_files_are_split_by_size_too(monkeypatch):
    monkeypatch.setattr(batch, "MOST_BYTES", 10)
    lines = [b"1234", b"123456", b"1", b"123456789012", b"1"]
    assert [len(lines[part]) for part in batch.split(lines)] == [2, 1, 1, 1]


def test_failed_and_expired_lines_are_failures_that_the_next_run_submits(study, provider):
    study.generate(batch=True, limit=10)
    troubles = [
        {"error": {"code": "batch_expired", "message": "Too late."}},
        {"response": {"status_code": 500, "body": {"error": {"message": "oops"}}}},
        {"response": {"status_code": 200, "body": {"choices": []}}},
        None,
    ]
    provider.finish("expired", troubles)
    (run,) = study.generate(batch=True, limit=10)
    assert (run.new, run.waiting, len(provider.batches)) == (5, 0, 1)
    assert run.failures == {
        "the batch expired": 2,
        "HTTP 500: oops": 1,
        "the endpoint answered without a reply: no choices": 1,
    }
    study.generate(batch=True, limit=10)
    provider.finish()
    study.generate(limit=10)
    assert (study.status().responses["a"], study.status().sources[1].failures) == (10, {})


def test_a_rejected_file_is_explained(study, provider):
    study.generate(batch=True, limit=3)
    errors = {"data": [{"code": "token_limit_exceeded", "message": "Queue is full."}]}
    provider.batches["batch_0"] |= {"status": "failed", "errors": errors}
    ((reason, count),) = study.generate(limit=3)[0].failures.items()
    assert (count, "Queue is full" in reason, "--limit" in reason) == (2, True, True)


def test_a_batch_whose_receipt_was_lost_is_found_and_not_sent_again(study, provider):
    provider.after_create = (502, b"<html>")
    with pytest.raises(EmpathyKitError, match="could not submit"):
        study.generate(batch=True)
    provider.finish()
    assert study.generate(batch=True)[0].new == 63
    assert len(provider.batches) == 1


def test_a_batch_that_never_arrived_is_sent_again(study, provider):
    provider.after_create = (502, b"<html>")
    with pytest.raises(EmpathyKitError):
        study.generate(batch=True)
    provider.after_create, provider.batches = None, {}
    assert study.generate(batch=True)[0].waiting == 62


def test_a_crash_while_collecting_stores_nothing_twice(study, provider, made, monkeypatch):
    study.generate(batch=True)
    provider.finish()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ProviderBatches, "remove", lambda *_: 1 / 0)
        study.generate()
    assert study.generate()[0].waiting == 0
    assert len(made()) == 64


def test_what_was_paid_for_is_kept_though_the_template_changed_meanwhile(study, provider):
    study.generate(batch=True)
    provider.finish()
    template = study.path / "prompts/generation/empathy.toml"
    original = template.read_text()
    template.write_text('user = "{{ utterance }}"')
    assert [study.generate(limit=1)[0].new for _ in range(2)] == [63, 1]
    assert study.status().responses["a"] == 1
    template.write_text(original)
    assert study.generate()[0].reused == 64


def test_a_batch_that_the_provider_has_lost_names_the_way_out(study, provider):
    study.generate(batch=True)
    provider.batches.clear()
    with pytest.raises(EmpathyKitError, match=r"To give that batch up, delete .*waiting"):
        study.generate()


def test_a_budget_limits_what_is_submitted_and_looking_in_adds_nothing(study, provider, configure):
    with pytest.raises(EmpathyKitError, match="Give it max_tokens"):
        study.generate(batch=True, budget=3)
    configure("input_price = 0\noutput_price = 10000\nmax_tokens = 20")
    with pytest.raises(EmpathyKitError, match="budget of 3"):
        study.generate(batch=True, budget=3)
    assert "34 other calls are left" in str(study.generate()[0])
    assert (len(provider.live), len(provider.requests())) == (1, 29)


def test_nothing_is_submitted_until_a_trial_gives_a_result(study, provider):
    provider.reply = lambda request: completion(None, "length")
    with pytest.raises(EmpathyKitError, match=r"nothing was submitted.*token limit"):
        study.generate(batch=True)
    assert (len(provider.live), provider.batches) == (3, {})


@pytest.mark.parametrize("bad", [b"", {"error": {"message": "oops"}}])
@pytest.mark.parametrize("route", ["/content", "/batches?", "/batches/"])
def test_a_bad_answer_while_collecting_gives_nothing_up(study, server, provider, route, bad):
    provider.after_create = (502, {})
    with pytest.raises(EmpathyKitError):
        study.generate(batch=True, limit=4)
    provider.finish()
    server.answer = lambda request: bad if route in str(request) else provider(request)
    with pytest.raises(EmpathyKitError, match=r"[Rr]un the command again"):
        study.generate(batch=True, limit=4)
    server.answer = provider
    assert (study.generate(limit=4)[0].new, len(provider.requests())) == (3, 3)


def test_a_judge_goes_through_a_batch_with_its_labels_in_either_order(study, provider, configure):
    configure("order_check = 4", "judges")
    provider.reply = lambda request: completion('{"label": "Good"}')
    assert study.judge(batch=True)[0].waiting == 66  # each order has its trial
    assert all("response_format" in line["body"] for line in provider.requests())
    provider.finish()
    assert "4 of 4 ratings stay the same" in str(study.judge()[0])
    assert list(study.table("ratings")["rating"]) == [3] * 64


def test_a_provider_without_batches_is_refused(study, server, configure):
    configure('provider = "together"')
    with pytest.raises(EmpathyKitError, match="together has no Batch API"):
        study.generate(batch=True)
    assert not server.requests
