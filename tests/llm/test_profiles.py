import pytest
from fakes import completion, echo

from empathykit import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.endpoint.form import Form
from empathykit.report.provenance import of_study
from empathykit.study.records import Call, Outcome
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.views.call_notes import settings_used

AZURE = 'base_url = "https://mine.openai.azure.com/openai/v1/"'
PROMPT = Prompt(None, "Hello")


@pytest.fixture
def spec(empty_study):
    """A model as the settings resolve it. No call is made."""

    def reading(settings):
        (empty_study.path / "generation/models.toml").write_text(
            f'[[models]]\nname = "a"\n{settings}'
        )
        return Settings.load(empty_study.path).models[0]

    return reading


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ('provider = "openai"', "OPENAI_API_KEY"),
        ('provider = "Gemini"', "GEMINI_API_KEY"),
        ('provider = "anthropic"', "ANTHROPIC_API_KEY"),
        ('provider = "openrouter"', "OPENROUTER_API_KEY"),
        ('base_url = "https://api.mistral.ai/v1"', "MISTRAL_API_KEY"),
        ('base_url = "https://api.together.xyz/v1"', "TOGETHER_API_KEY"),
        (f'provider = "azure"\n{AZURE}', "AZURE_OPENAI_API_KEY"),
        ('provider = "ollama"', None),
        ('provider = "vllm"', None),
        ('provider = "llama.cpp"', None),
        ('provider = "openai"\nbase_url = "https://proxy.example/v1"', None),
        ('base_url = "http://api.openai.com/v1"', None),
        ('base_url = "https://api.openai.com.example/v1"', None),
        ('base_url = "https://notopenai.azure.com/v1"', None),
        ('base_url = ["https://api.openai.com/v1", "https://other.example/v1"]', None),
    ],
)
def test_a_key_goes_to_its_own_providers_addresses_alone(spec, settings, key):
    assert spec(settings).api_key_env == key


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('provider = "gemini"\napi_key_env = "OPENAI_API_KEY"', "the key for openai, to gemini"),
        ('provider = "opnai"', r"providers.toml. Did you mean 'openai'"),
        ('provider = "azure"', "needs a base_url"),
        ("base_url = []", "an address in quotation marks, or a list"),
        ('provider = "openai"\ninput_price = 1', "both input_price and output_price"),
    ],
)
def test_settings_that_cannot_work_are_named(spec, settings, message):
    with pytest.raises(EmpathyKitError, match=f"models.toml.*{message}"):
        spec(settings)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ('provider = "openai"', {}),
        ('provider = "openai"\nmax_tokens = 9', {"max_completion_tokens": 9}),
        ('provider = "ollama"\nmax_completion_tokens = 9', {"max_tokens": 9}),
        ('provider = "mistral"\nseed = 0', {"random_seed": 0}),
        (
            'provider = "openrouter"\nextra_body = { provider = { only = ["x"] } }',
            {"provider": {"require_parameters": True, "only": ["x"]}},
        ),
    ],
)
def test_only_what_was_set_is_sent_under_the_providers_names(spec, settings, sent):
    body = Form.of(spec(settings)).body(PROMPT)
    assert body == {"model": "a", "messages": PROMPT.messages, **sent}


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ('provider = "openai"\nreasoning_effort = "none"', {"response_format", "top_logprobs"}),
        ('provider = "openai"\nreasoning_effort = "high"', {"response_format"}),
        ('provider = "openai"\nmax_tokens = 16', {"top_logprobs"}),
        ('provider = "gemini"', {"response_format"}),
        ('provider = "anthropic"', set()),
    ],
)
def test_a_judge_asks_only_for_what_its_provider_has(spec, settings, added):
    assert Form.of(spec(settings), ["Bad", "Good"]).added(PROMPT).keys() == added


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('provider = "anthropic"\nseed = 1', "anthropic drops seed without a word"),
        ('provider = "gemini"\nseed = 1', "gemini refuses seed"),
        ('provider = "openai"\nreasoning_effort = "low"\ntop_p = 1', "only at reasoning_effort"),
    ],
)
def test_a_setting_known_not_to_work_is_refused_before_any_call(
    study, server, configure, settings, message
):
    configure(settings)
    with pytest.raises(EmpathyKitError, match=f"{message}.*providers.toml"):
        study.generate()
    assert not server.requests


def test_profiles_can_be_edited_and_an_older_study_has_the_kits(study, server, configure):
    path = study.path / "generation/providers.toml"
    path.write_text('[[providers]]\nname = "mistral"\nrename = { seed = "dice" }')
    configure('provider = "mistral"\nseed = 4')
    study.generate(limit=1)
    path.unlink()
    assert study.generate(limit=2)[0].reused == 1
    assert (server.requests[0]["dice"], server.requests[1]["random_seed"]) == (4, 4)


def test_openais_own_headers_go_to_no_one_else(study, server, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret\nauthorization: Bearer secret")
    assert study.generate("a", base_url=server.url, limit=1)[0].new == 1
    assert "secret" not in str(server.headers)


def test_openai_gets_the_named_key_and_not_its_admin_key(study, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "named")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "admin")
    study.generate("a", base_url=f"{server.url}/", api_key_env="OPENAI_API_KEY", limit=1)
    assert server.headers[0]["authorization"] == "Bearer named"


def with_usage(**usage):
    return completion("Hello") | {"usage": {"prompt_tokens": 9, **usage}}


@pytest.mark.parametrize(
    ("settings", "answer", "message"),
    [
        ("", (400, {"error": {"code": "model_not_found"}}), "still serves 'a'"),
        ("top_p = 1", (400, {"error": "top_p is deprecated"}), "remove its top_p setting"),
        (
            "max_completion_tokens = 20",
            with_usage(completion_tokens=90),
            "ignores max_completion_tokens.*Try max_tokens",
        ),
        (
            'reasoning_effort = "none"',
            with_usage(completion_tokens_details={"reasoning_tokens": 70}),
            "ignores reasoning_effort",
        ),
    ],
)
def test_one_trial_call_catches_a_setting_that_does_not_work(
    study, server, configure, settings, answer, message
):
    configure(settings)
    server.answer = lambda request: answer
    with pytest.raises(EmpathyKitError, match=message):
        study.generate()
    assert (len(server.requests), study.status().responses) == (1, {"human": 64})


def test_a_model_that_changes_its_name_is_warned_of_once(study, server, capsys):
    study.generate("a", base_url=server.url, limit=3)
    server.answer = lambda request: echo(request) | {"model": "its-successor"}
    (run,) = study.generate("a", base_url=server.url, limit=5)
    assert capsys.readouterr().err.count("served-model-2026, and now by its-successor") == 1
    for text in (str(run), str(study.status())):
        assert "2 model names: served-model-2026 (3), its-successor (2)" in text


@pytest.mark.parametrize(
    ("settings", "used"),
    [
        ('provider = "gemini"\nmodel = "gemini-3.8-flash"', {}),
        ('provider = "gemini"\nmodel = "gemini-3.5-flash-lite"', {}),
        ('provider = "openrouter"\nmodel = "google/gemini-4-pro"', {}),
        ('provider = "gemini"\nmodel = "gemini-3.5-flash"', {"temperature": 1.5}),
        ('provider = "anthropic"', {"temperature": 1}),
        ('provider = "deepseek"\ntop_p = 0.5', {}),
        (
            'provider = "deepseek"\nextra_body.thinking.type = "disabled"',
            {"temperature": 1.5, "thinking": {"type": "disabled"}},
        ),
    ],
)
def test_a_setting_that_has_no_effect_is_warned_of(spec, settings, used):
    model = spec(f"{settings}\ntemperature = 1.5")
    assert model.used_request() == used
    assert bool(model.unused_settings(writes=True)) == (used.get("temperature") != 1.5)
    assert model.request["temperature"] == 1.5  # so that stored work keeps its ids


def test_a_local_model_claims_only_the_settings_that_it_uses(spec):
    model = spec("local = true\ntop_p = 0.5\nseed = 1\nmax_tokens = 9")
    assert model.used_request(writes=True) == {"max_tokens": 9, "temperature": 0}
    assert model.used_request(writes=False) == {}
    assert [len(model.unused_settings(writes)) for writes in (True, False)] == [2, 3]


def test_an_ignored_setting_is_neither_sent_nor_recorded(study, server, configure, made, capsys):
    configure('model = "gemini-3.8-flash"\ntemperature = 0\nmax_tokens = 9')
    assert "ignores temperature" in str(study.generate(dry_run=True)[0])
    study.generate(limit=1)
    assert "ignores temperature" in capsys.readouterr().err
    assert "temperature" not in server.requests[0]
    assert made()[0]["call"]["settings"] == {"max_tokens": 9}
    reported = of_study(Settings.load(study.path), Store(study.path).load(), simulated=False)
    assert reported.sources["a"].called.settings == {"max_tokens": 9}


def test_a_report_gives_the_settings_that_the_calls_record():
    def outcome(**settings):
        call = Call(requested_model="a", settings=settings, prompt_hash="")
        return Outcome(id="", item="", source="a", call=call)

    outcomes = [outcome(seed=7, num_beams=2, day="1"), outcome(seed=8, num_beams=2, day="2")]
    asked = {"temperature": 0, "seed": 7}
    assert settings_used(asked, outcomes, local=False) == {"seed": 7}
    added = {"num_beams": 2, "day": ["1", "2"]}
    assert settings_used(asked, outcomes, local=True) == {"seed": 7} | added


def test_a_model_that_thinks_anyway_is_not_recorded_as_thoughtless(study, server, configure, made):
    answers = [
        completion("<think>\n</think>Oh dear."),
        completion("<think>She is very sad.</think>Oh dear."),
        completion("Oh dear.", reasoning="Sad."),
    ]
    server.answer = lambda request: answers.pop(0)
    configure('reasoning_effort = "none"\nconcurrency = 1')
    assert "thought before 2 of the new replies" in str(study.generate(limit=3)[0])
    assert [len(record["call"]["settings"]) for record in made()] == [1, 0, 0]


def test_a_profiles_headers_are_sent_and_its_secrets_stay_secret(
    study, server, configure, monkeypatch
):
    def profile(text):
        text = f'[[providers]]\nname = "mine"\nbase_url = "{server.url}"\n{text}'
        (study.path / "generation/providers.toml").write_text(text)

    profile('headers = { X-Title = "Study" }\nheaders_env = { X-Gate-Auth = "GATE" }')
    configure('provider = "mine"')
    with pytest.raises(EmpathyKitError, match="environment variable GATE"):
        study.generate()
    monkeypatch.setenv("GATE", "Bearer s3cret")
    server.answer = lambda request: (400, {"error": "s3cret is wrong"})
    assert study.generate(limit=1)[0].failures == {"HTTP 400: [key] is wrong": 1}
    assert server.headers[0].items() >= {"x-title": "Study", "x-gate-auth": "Bearer s3cret"}.items()

    configure('provider = "mine"\nbase_url = "http://127.0.0.1:1/v1"')
    with pytest.raises(EmpathyKitError, match="would send the secret headers"):
        study.generate(dry_run=True)
    profile('headers = { X-Api-Key = "s3cret" }')
    with pytest.raises(EmpathyKitError, match="headers_env") as refusal:
        study.generate(dry_run=True)
    assert "s3cret" not in str(refusal.value)
