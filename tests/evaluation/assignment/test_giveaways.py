import pytest
from evaluation.visitors import Visitor, add_source, declare, running
from fakes import completion
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.study.plain_text import plain_text

PLAIN = '[sources]\nplain_text = true\nretired = ["zeta-model", "omega-model"]\n'
BOLD = "**I'm so sorry.** That sounds hard."


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (BOLD, "I'm so sorry. That sounds hard."),
        (
            "## Steps\n\n1. **Rest**, *really*\n2) Eat\n\n---\n- `Call`",
            "Steps\n\nRest, really\nEat\n\nCall",
        ),
        ("> __Bold and *leaning* words__ ~~gone~~", "Bold and leaning words gone"),
        ("See [this line](https://example.org/a).", "See this line (https://example.org/a)."),
        ("这是**很难。**的事", "这是很难。的事"),
        ("**أنا آسف** جدا", "أنا آسف جدا"),
    ],
)
def test_markdown_is_taken_out_and_the_words_stay(reply, shown):
    assert plain_text(reply) == shown


@pytest.mark.parametrize(
    "reply",
    [
        "f**k this sh**",
        ">:( grr",
        "18. That was my age",
        "2 * 3 * 4",
        "#blessed",
        "a_b_c",
        "***",
        "-_-",
        "Yay ^_^ but also -_-",
    ],
)
def test_what_people_type_is_left_alone(reply):
    assert plain_text(reply) == reply


@given(st.text("ab *_#-`>\n~", max_size=30))
def test_no_letter_is_ever_lost(reply):
    letters = [list(filter(str.isalpha, text)) for text in (reply, plain_text(reply))]
    assert letters[0] == letters[1]


@pytest.mark.parametrize(
    ("text", "sign", "example"),
    [
        (BOLD, "Markdown", "“**I'm so sorry.**"),
        ("Well, as an AI I have no feelings.", 'Speaks "as an AI"', "“as an AI I have"),
        ("Sure! Here\u2019s a kind response: oh no.", "A preamble", "“Sure! Here"),
        ("That is a lot to carry. " * 30, "Far greater length", "“That is a lot"),
    ],
)
def test_assign_counts_what_gives_a_source_away_with_an_example(fresh, text, sign, example):
    add_source(fresh, "telling", text)
    lines = str(declare(fresh, PLAIN.replace("true", "false")).assign(dry_run=True)).splitlines()
    [line] = [line for line in lines if line.startswith(f"  {sign}:")]
    assert "telling 16 of 16" in line
    assert example in line


def test_sources_that_look_alike_get_no_warning(fresh):
    add_source(fresh, "alike", "That sounds like a lot to deal with, and I hope it gets better.")
    assert "tell the sources apart" not in str(declare(fresh, PLAIN).assign())


def test_plain_text_reaches_people_packs_and_judges_and_is_in_the_methods(fresh, server, undrawn):
    add_source(fresh, "bold", BOLD)
    server.answer = lambda request: completion(["Bad", "Okay", "Good"][len(server.requests) % 3])
    judges = fresh.path / "evaluation/judges.toml"
    judges.write_text(f'[[judges]]\nname = "referee"\nbase_url = "{server.url}"\n')
    declare(fresh, PLAIN.replace("true", "false")).assign()
    fresh.judge()
    paid = len(server.requests)

    assert "Markdown" not in str(declare(fresh, PLAIN).assign())
    fresh.judge()
    again = [str(request) for request in server.requests[paid:]]
    assert sum("m so sorry. That" in request for request in again) == 16
    assert len(again) <= 17  # the human replies did not change; one call can be a trial
    fresh.pack("mturk")
    packed = "".join(path.read_text("utf-8") for path in fresh.path.glob("**/mturk/*.csv"))
    with running(fresh) as site:
        seen = "".join(
            "".join(Visitor(site, n).start().rate(rating=n % 3 + 1).seen) for n in range(4)
        )
    for shown in (packed, seen):
        assert "so sorry. That" in shown
        assert "**" not in shown
    fresh.report()
    page = (fresh.path / "report/index.html").read_text("utf-8")
    assert "shown to participants and referee as plain text" in page

    with pytest.raises(EmpathyKitError, match=r"rated this study with sources\.plain_text = true"):
        declare(fresh, PLAIN.replace("true", "false")).assign()
