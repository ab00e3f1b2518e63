"""A model's notes are never its reply, and a loop is no reply either."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from empathykit.llm.loops import is_looping
from empathykit.llm.thinking import (
    LEADING_MARKS,
    THINKING_MARKS,
    dividing_mark,
    has_markup,
    without_thinking,
)

ANALYSIS = "<|channel|>analysis<|message|>Sad.<|end|><|start|>assistant"


NAMES = ("thinking", "seed:think", "longcat_think", "scratchpad", "inner_monologue", "|thought|")
TAGS = [(f"<{name}>", f"</{name}>") for name in (*NAMES, "think", "reasoning", "reason")]
TAGS += [
    ("[THINK]", "[/THINK]"),
    ("[REASONING]", "[/REASONING]"),
    ('<think time="3">', "</think>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|reasoning_start|>", "<|reasoning_end|>"),
    ("<\uff5cbegin▁of▁thinking\uff5c>", "<\uff5cend▁of▁thinking\uff5c>"),
]
K3 = "<|open|>response<|sep|>Oh no.<|close|>response<|sep|><|close|>message<|sep|>"


@pytest.mark.parametrize(("opening", "closing"), [*THINKING_MARKS, *TAGS])
def test_notes_are_dropped_whether_they_are_closed_or_cut_off(opening, closing):
    assert without_thinking(f"\n{opening}\nThey are sad.\n{closing}\n\nOh no.") == "Oh no."
    assert without_thinking(f"{opening}They are sad, so") is None
    assert without_thinking(f"Oh no.\n{opening}Was that") == "Oh no."


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("They are sad.[/THINK]Oh no.", "Oh no."),
        ("<Think>a</Think><think>b</think>Oh no.<think>c</think>", "Oh no."),
        ("<think>a</think>\n<answer>\nOh no.\n</answer>", "Oh no."),
        ("<|think|>a<|end|><|begin|>assistant<|content|>Oh no.<|end|>", "Oh no."),
        (f"{ANALYSIS}<|channel|>final<|message|>Oh no.<|return|>", "Oh no."),
        (f"{ANALYSIS}<|channel|>final <|constrain|>json<|message|>{{}}", "{}"),
        (f"They are sad.<|close|>think<|sep|>{K3}", "Oh no."),
        ("<Thought>a</Thought>\n<Output>\nOh no.\n</Output>", "Oh no."),
        (ANALYSIS, None),
        ("analysisThey are sad.assistantfinalOh no.", "Oh no."),
        ("analysisThey are sad, so", None),
    ],
)
def test_other_ways_of_marking_them(text, reply):
    assert without_thinking(text) == reply


@pytest.mark.parametrize(
    "text",
    [
        "I think so <3",
        "You can type <think> to see it.",
        "analysis can wait.",
        "Oh no.<|end|>",
        "<thoughtful> That is hard.",
        "[thinking] That is hard.",
        "## Thinking of you\n\nThat is hard.",
        "Here is my response: Oh no.",
        '{"reason": "It ends in </think>.", "label": "Bad"}',
    ],
)
def test_a_reply_without_notes_is_left_alone(text):
    assert without_thinking(text) == text


@pytest.mark.parametrize(("opening", "closing"), LEADING_MARKS)
def test_marks_that_a_reply_could_hold_count_only_at_its_start(opening, closing):
    assert without_thinking(f"{opening} They are sad.\n{closing}\nOh no.") == "Oh no."
    assert without_thinking(f"{opening} They are sad, so") is None


def test_a_reply_that_explains_itself_is_whole():
    text = "That is hard.\nHere is my thought process: you did all you could."
    assert without_thinking(text) == text


@pytest.mark.parametrize(
    ("text", "divider", "is_marked"),
    [
        ("<|mull|>Sad.<|mulled|>Oh no.", "<|mull|>", True),
        ("thought\nThey are sad.Oh no.", "thought", False),
        ("Oh no.<|end|><|eos|>", None, True),
        ("<plan>Comfort them.</plan> Oh no.", None, True),
        ("*Thinking...*\n\n> Sad.\n\nOh no.", None, True),
        ("Sure. <think>They are", None, True),
        ('{"reason": "It has <|x|> in it."}', None, True),
        ("Thinking of you <3 [hugs]", None, False),
    ],
)
def test_marks_of_an_unknown_kind_are_noticed(text, divider, is_marked):
    assert (dividing_mark(text), has_markup(text)) == (divider, is_marked)


@given(st.text("ab .", min_size=1, max_size=80).filter(str.strip), st.integers(0, 80))
def test_a_loop_is_found_wherever_it_is_cut(unit, cut):
    assert is_looping("I am sorry. " + unit * 130 + unit[:cut])


def test_ordinary_repetition_is_no_loop():
    assert not is_looping("Oh no, no, no, no, no, no")
    assert not is_looping("I am so sorry that this happened to you. " * 2)
