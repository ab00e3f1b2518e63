"""Limits that stop a run, limits that pass, and hosts that cannot do all that a judge asks."""

import time
from itertools import count

import pytest
from fakes import completion, echo

from empathykit import EmpathyKitError
from empathykit.llm.endpoint import faults, quotas, retrying
from empathykit.llm.spec import ModelSpec
from empathykit.study.settings.models import with_profiles


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """That of a bare address, which could be any provider's."""
    spec = ModelSpec(name="a", base_url="http://127.0.0.1/v1")
    return with_profiles(tmp_path_factory.mktemp("study"), [spec])[0].profile


def gemini(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "44s"}]
    return [{"error": {"message": "You exceeded your current quota.", "details": details}}]


MONTHLY_CAP = {
    "message": "Over the threshold. You will regain access on 2027-01-01 at 00:00 UTC.",
    "details": {"error_code": "enforced_spend_limit_reached"},
}


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (429, {"error": MONTHLY_CAP}, "returns on 2027-01-01 at 00:00 UTC"),
        (400, "You have reached your specified workspace API usage limits.", "spending limit"),
        (429, gemini("GenerateRequestsPerDayPerProject"), "midnight Pacific time"),
        (429, "Limit on tokens per day (TPD). Please try again in 9m38.5s.", "in 10 minutes"),
        (429, "Rate limit exceeded: free-models-per-day", "does not say when"),
        (429, "A trial key is limited to 1000 API calls / month.", "used up"),
        (429, "you (x) have reached your session usage limit", "used up"),
        (429, "Usage limit reached. Your limit will reset at 2027-01-02 19:06:13", "01-02 19:06"),
        (429, {"error": {"type": "exceeded_current_quota_error"}}, "out of credit"),
        (403, "Your team has used all available credits.", "out of credit"),
        (403, "Out of call volume quota. Quota will be replenished in 06:12:33.", "used up"),
        (403, {"error": {"code": "AllocationQuota.FreeTierOnly"}}, "out of credit"),
        (403, {"error": "Your new team doesn't have any credits yet."}, "out of credit"),
        (429, "You have exceeded today's quota for this model.", "used up"),
        (429, "Daily quota exceeded. You have 20 requests per minute and 50 a day.", "used up"),
        (400, {"error": {"type": "budget_exceeded"}}, "out of credit"),
    ],
)
def test_a_spent_quota_is_known_in_each_wording_with_its_return(profile, status, body, said):
    assert said in quotas.spent(status, faults.details(body), {}, profile)


@pytest.mark.parametrize(
    ("status", "body", "wait"),
    [
        (429, gemini("GenerateRequestsPerMinutePerProject"), 44),
        (429, "Limit on tokens per min. Try again in 820ms, or buy a higher daily limit.", 0.82),
        (429, "Rate limit exceeded. Please retry after 6 seconds.", 6),
        (429, "Rate limit exceeded: 20 RPM. Your plan has 1000 requests per day.", None),
        (429, "Too many requests. Subscribe for $9/month to get higher limits.", None),
        (429, "Service tier capacity exceeded for this model.", None),
        (422, {"message": "Bad field", "input": "My card said insufficient funds."}, None),
    ],
)
def test_other_errors_are_no_spent_quota(profile, status, body, wait):
    error = faults.details(body)
    assert quotas.spent(status, error, {}, profile) is None
    assert quotas.asked_wait(error, {}) == pytest.approx(wait)


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (402, {"message": "This would exceed your credits given your in-flight requests."}),
        (429, {"message": "See /error-code#token-limit", "code": "insufficient_quota"}),
        (429, {"message": "The model is busy.", "param": "model"}),
        (403, {"message": "Too many calls. Try again in 1 ms."}),
    ],
)
def test_a_rate_limit_that_reads_like_worse_is_waited_out(study, server, hasty, status, error):
    server.answer = lambda r: (status, {"error": error}) if len(server.requests) == 1 else echo(r)
    assert study.generate("a", base_url=server.url, limit=1)[0].new == 1


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((403, {"message": "Token quota is exceeded. Try again in 5 hours."}, {}), "wait 5 hours"),
        ({"choices": None, "base_resp": {"status_msg": "insufficient balance"}}, "out of credit"),
    ],
)
def test_a_spent_quota_stops_at_once_under_any_status(study, server, answer, said):
    server.answer = lambda request: answer
    with pytest.raises(EmpathyKitError, match=said):
        study.generate("a", base_url=server.url)
    assert len(server.requests) == 1


def test_a_spent_quota_stops_at_once_in_a_study_with_older_profiles(study, server, configure, made):
    (study.path / "generation/providers.toml").write_text('[[providers]]\nname = "gemini"')
    configure('provider = "gemini"\nconcurrency = 1')
    server.answer = lambda r: echo(r) if len(server.requests) < 3 else (429, gemini("xPerDay"))
    with pytest.raises(EmpathyKitError, match="midnight Pacific time"):
        study.generate()
    assert (len(server.requests), len(made())) == (3, 2)


def test_a_wording_can_be_added_to_a_profile(study, server, configure):
    own = '[[providers]]\nname = "mine"\nspent_quota = { "cupo agotado" = "on Monday" }'
    (study.path / "generation/providers.toml").write_text(own)
    configure('provider = "mine"')
    server.answer = lambda request: (429, {"error": "Cupo agotado"})
    with pytest.raises(EmpathyKitError, match="It returns on Monday"):
        study.generate()
    assert len(server.requests) == 1


def test_a_limit_in_unknown_words_is_given_up_after_a_minute(study, server, monkeypatch):
    waited = count(step=10)

    class Clock:
        ahead = 0
        monotonic = classmethod(lambda cls: time.monotonic() + cls.ahead)

    async def skip(self, seconds):
        Clock.ahead = next(waited)

    monkeypatch.setattr(retrying, "time", Clock)
    monkeypatch.setattr(retrying.Caller, "_sleep", skip)
    server.answer = lambda r: echo(r) if len(server.requests) == 1 else (429, {"error": "No."})
    with pytest.raises(EmpathyKitError, match="Every call has been turned away"):
        study.generate("a", base_url=server.url, concurrency=1)
    assert len(server.requests) == 10


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (404, "No endpoints found that can handle the requested parameters."),
        (503, "There is no available model provider that meets your routing requirements"),
        (500, "json_schema is not implemented"),
        (500, "JSON mode is not enabled for this model"),
        (501, "Not here"),
        (422, "Extra inputs are not permitted"),
    ],
)
def test_a_judge_does_without_a_schema_where_there_is_none(study, server, capsys, status, message):
    refusal = status, {"error": {"message": message}}
    server.answer = lambda request: refusal if "response_format" in request else completion("Good")
    assert study.judge("a", base_url=server.url, limit=3)[0].new == 3
    assert "refuses structured output" in capsys.readouterr().err
    assert len(server.requests) == 5


def test_a_wrong_name_still_stops_a_judge(study, server):
    server.answer = lambda request: (404, {"error": {"message": "Not found"}})
    with pytest.raises(EmpathyKitError, match="still serves 'a'"):
        study.judge("a", base_url=server.url)
