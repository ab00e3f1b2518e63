"""A local model's thinking is neither its reply nor its rating."""

import pytest
from checkpoints import CHAT, LABELS, local, replies, saved, scripted_model, tokenizer

from empathykit import EmpathyKitError
from empathykit.llm.base import NO_MASS, Prompt

PROMPTS = [Prompt("Be kind.", "My dog died.")]
SWITCH = "{% if enable_thinking is false %}<think></think>{% endif %}"


def thinker(folder, opening, script, special=(), **more):
    """A model that writes `script` after its template has written `opening`."""
    plain = [token for token in script if token not in special and len(token) > 1]
    words = tokenizer(CHAT + opening, special, plain, **more)
    return saved(folder, scripted_model(words, ["\n", *script]), words)


@pytest.mark.parametrize(
    ("opening", "script", "special"),
    [
        ("", ["<think>", "Notes", "</think>"], []),
        ("<think>\n", ["Notes", "</think>"], []),
        ("[THINK]\n", ["Notes", "[/THINK]"], ["[THINK]", "[/THINK]"]),
        ("<ponder>\n", ["Notes", "</ponder>"], ["<ponder>", "</ponder>"]),
        ("", ["<|reason_on|>", "Notes", "<|reason_end|>"], ["<|reason_on|>", "<|reason_end|>"]),
        ("", ["<|channel>", "thought", "Notes", "<channel|>"], ["<|channel>", "<channel|>"]),
        ("", ["<|channel|>analysis<|message|>", "Notes", "<|channel|>final<|message|>"], []),
    ],
)
def test_thinking_is_no_reply_whether_whole_or_cut_off(tmp_path, opening, script, special):
    folder = thinker(tmp_path, opening, [*script, "Sorry."], special)
    (whole,) = replies(local(folder).write, PROMPTS)
    assert (whole.text, whole.failure, whole.raw) == ("Sorry.", None, "".join(script) + "Sorry.")
    (cut,) = replies(local(folder, max_tokens=len(script) - 1).write, PROMPTS)
    assert cut.text is None
    assert "raise max_tokens" in cut.failure


def test_a_checkpoints_own_response_template_is_used(tmp_path):
    fields = {"thinking": {"open": "((", "close": "))"}, "content": {"close": "<|stop|>"}}
    template = {"start_anchor": "<|start|>assistant\n", "fields": fields}
    folder = thinker(tmp_path, "((\n", ["Notes", "))", "Sorry."], response_template=template)
    assert replies(local(folder).write, PROMPTS)[0].text == "Sorry."
    assert replies(local(folder, max_tokens=1).write, PROMPTS)[0].text is None


@pytest.mark.parametrize("special", [["<|x|>"], []])
def test_text_that_an_unknown_control_token_divides_is_a_failure(tmp_path, special):
    folder = thinker(tmp_path, "", ["Notes", "<|x|>", "Sorry."], special)
    (reply,) = replies(local(folder).write, PROMPTS)
    assert reply.text is None
    assert "control token <|x|>" in reply.failure


def test_a_reply_that_opens_with_an_unknown_block_is_a_failure(tmp_path):
    folder = thinker(tmp_path, "", ["<plan>", "Notes", "</plan>", "Sorry."])
    (reply,) = replies(local(folder).write, PROMPTS)
    assert reply.text is None
    assert "control token <plan>" in reply.failure


def test_thinking_is_turned_off_for_a_judge_and_on_request(tmp_path):
    folder = thinker(tmp_path, SWITCH, ["<think>", "Notes", "</think>", "G"])
    (rating,) = replies(local(folder).choose, PROMPTS, LABELS)
    assert (rating.choice, rating.added) == (2, {"enable_thinking": False})
    assert rating.label_mass > 0.99
    (reply,) = replies(local(folder, reasoning_effort="none").write, PROMPTS)
    assert (reply.raw, reply.added) == ("G", {"enable_thinking": False})
    with pytest.raises(EmpathyKitError, match='no switch for reasoning_effort = "low"'):
        local(folder, reasoning_effort="low").write(PROMPTS, print)


def test_a_judge_whose_thinking_opens_with_a_label_is_refused(tmp_path):
    folder = thinker(tmp_path, "<think>\n", ["O", "</think>", "G"])
    with pytest.raises(EmpathyKitError, match="begins by thinking"):
        local(folder).choose(PROMPTS, LABELS, print)


def test_a_judge_that_would_rather_think_gives_no_rating(tmp_path):
    words = tokenizer(plain=["<think>", "</think>"])
    model = scripted_model(words, ["\n", "<think>"])
    weights = model.lm_head.weight.data
    weights[words.encode("G")] = 0.9 * weights[words.encode("<think>")]
    (reply,) = replies(local(saved(tmp_path, model, words)).choose, PROMPTS, LABELS)
    assert reply.label_mass > 0.05
    assert (reply.choice, reply.failure) == (None, "the model began to think, and gave no label")


def test_a_negligible_label_mass_is_stored_as_a_failure(study, made, tmp_path):
    folder = thinker(tmp_path / "model", "", ["Well"])
    (run,) = study.judge(str(folder), local=True, limit=2)
    assert run.failures == {NO_MASS: 2}
    assert [(r.get("rating"), r["call"]["text"]) for r in made("ratings")] == [(None, "Well")] * 2
