import pytest
from fakes import completion, echo

from empathykit import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.llm.endpoint.form import Form
from empathykit.study.settings import Settings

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
