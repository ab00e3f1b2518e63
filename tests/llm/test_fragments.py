"""An endpoint's reply counts only if it is whole, and answers the whole prompt."""

import json

import pytest
from fakes import completion, echo

from empathykit import EmpathyKitError
from empathykit.llm.base import NO_MASS, NOTHING_LEFT, Prompt, Reply
from empathykit.llm.endpoint.form import read_answer
from empathykit.llm.endpoint.shortening import SHORTENED, is_shortened
from empathykit.llm.providers import Profile, unknown_provider


def test_a_reply_is_whole_only_under_a_finish_reason_that_says_so(study, server, made, hasty):
    def ended(reason, native=None, text="I am so"):
        answer = completion(text, reason)
        answer["choices"][0]["native_finish_reason"] = native
        return answer

    loop = "I am so sorry. " * 9
    answers = [
        *(ended(reason, text="Whole.") for reason in ("stop", "eos", "end_turn", "STOP")),
        *(ended(reason) for reason in ("repetition", "RECITATION", "tool_calls", "new", None)),
        ended("stop", "SAFETY"),
        ended("length", text=loop),
        ended("stop", "MAX_TOKENS", "Cut"),
        ended("abort"),
        ended("stop", text="Asked again."),
    ]
    server.answer = lambda request: answers.pop(0)
    (run,) = study.generate("a", base_url=server.url, concurrency=1, limit=13)
    kept = [record["text"] for record in made() if "failure" not in record]
    assert kept == [*["Whole."] * 4, loop.strip(), "Cut", "Asked again."]
    assert run.truncated == 2
    assert "1 of the new replies repeat" in str(run)
    assert all("text" not in r and r["call"]["text"] for r in made() if "failure" in r)
    assert any("ended with 'new'" in why and "finish_reasons" in why for why in run.failures)


def test_notes_that_the_template_opened_are_no_reply_when_cut_off(study, server, made):
    cut = completion("Sie ist traurig, also", "length")
    answers = [cut, completion("Traurig.</think>Das tut mir leid."), cut]
    server.answer = lambda request: answers.pop(0)
    (run,) = study.generate("a", base_url=server.url, concurrency=1, limit=3)
    assert run.failures == {NOTHING_LEFT: 2}
    assert [record.get("text") for record in made()] == [None, "Das tut mir leid.", None]


def test_thinking_that_was_stored_before_it_could_be_known_is_pointed_out(study, server):
    server.answer = lambda request: completion("Sie ist traurig, also", "length")
    assert not study.generate("a", base_url=server.url, limit=2)[0].notes
    server.answer = lambda request: completion("Traurig.</think>Das tut mir leid.")
    (run,) = study.generate("a", base_url=server.url, limit=3)
    assert "probably the model's thinking: 2" in str(run)
    assert "probably the model's thinking: 2" in str(study.status())


def test_a_run_stops_paying_for_replies_that_are_all_fragments(study, server):
    study.generate("a", base_url=server.url, limit=1)
    server.answer = lambda request: completion("I am so", None)
    with pytest.raises(EmpathyKitError, match="20 replies that could not be used"):
        study.generate("a", base_url=server.url, concurrency=1)
    assert len(server.requests) == 21


def test_a_first_reply_without_a_finish_reason_is_judged_by_the_next(study, server, made):
    answers = [completion("I am so", None), completion("Whole.")]
    server.answer = lambda request: answers.pop(0)
    study.generate("a", base_url=server.url, limit=2)
    assert [record.get("text") for record in made()] == [None, "Whole."]


@pytest.mark.parametrize(
    "choice", [{"finish_reason": {"type": "abort"}}, {"finish_reason": 7}, {"error": {"code": 502}}]
)
def test_an_ending_of_another_form_is_suspect(choice):
    answer = completion("I am so", None)
    answer["choices"][0] |= choice
    assert read_answer(json.dumps(answer).encode(), None).failure


def test_unknown_marks_fail_or_are_warned_of_and_so_is_a_loop_that_ends(study, server, made):
    texts = ["<|x|>Sad.<|y|>Oh no.", "<plan>Be kind.</plan> Oh no.", "I am so sorry. " * 9]
    server.answer = lambda request: completion(texts.pop(0))
    (run,) = study.generate("a", base_url=server.url, concurrency=1, limit=3)
    assert "control token <|x|>" in made()[0]["failure"]
    assert "1 of the new replies hold tags" in str(run)
    assert "1 of the new replies repeat" in str(run)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (completion("Okay, the user is sad, so", "length"), None),
        (completion("She is sad. Sorry.", reasoning_content="She is sad."), "Sorry."),
        (completion([{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Oh."}]), "Oh."),
        (completion("Okay, that sounds", "length"), "Okay, that sounds"),
    ],
)
def test_notes_without_marks(answer, text):
    assert read_answer(json.dumps(answer).encode(), None).text == text


def test_a_label_that_a_schema_forced_on_a_thinking_model_is_no_rating():
    answer = completion("Good")
    top = [{"token": "<think>", "logprob": -1e-6}, {"token": "Good", "logprob": -14}]
    answer["choices"][0]["logprobs"] = {"content": [top[1] | {"top_logprobs": top}]}
    reply = read_answer(json.dumps(answer).encode(), ["Bad", "Okay", "Good"])
    assert (reply.failure, reply.choice) == (NO_MASS, None)


ENGLISH, RUSSIAN, CHINESE = "Weigh how well it fits. ", "Оцените сочувствие. ", "请评价同理心。"


@pytest.mark.parametrize(
    ("text", "read", "is_cut"),
    [
        (ENGLISH * 700, 2050, True),  # half of the context, and the first tokens
        (RUSSIAN * 650, 2051, True),
        (CHINESE * 800, 2050, True),
        (ENGLISH * 700, 4096, True),  # all of the context
        (ENGLISH * 700, 3000, True),  # some of the messages
        (ENGLISH * 700, 4200, False),
        (ENGLISH * 400, 2050, False),
        (RUSSIAN * 650, 3000, False),
        (ENGLISH * 700, 30, False),  # a placeholder
    ],
    ids=lambda value: str(value)[:4],
)
def test_a_shortened_prompt_shows_in_the_usage(text, read, is_cut):
    reply = Reply(usage={"prompt_tokens": read})
    assert is_shortened(Prompt(None, text), reply, unknown_provider()) == is_cut


def test_tokens_that_came_from_a_cache_were_read_too():
    reply = Reply(usage={"prompt_tokens": 1100, "cache_read_input_tokens": 3000})
    assert not is_shortened(Prompt(None, ENGLISH * 700), reply, Profile(name="x"))


def test_the_reply_to_a_shortened_prompt_is_a_failure(study, server, configure, capsys):
    template = f'user = "{ENGLISH * 700} {{{{ utterance }}}}"'
    (study.path / "prompts/generation/long.toml").write_text(template)
    configure('provider = "ollama"\ntemplate = "long"')
    server.answer = lambda request: echo(request) | {"usage": {"prompt_tokens": 2050}}
    assert study.generate(limit=2)[0].failures == {SHORTENED: 2}
    assert capsys.readouterr().err.count("OLLAMA_CONTEXT_LENGTH") == 1
