"""One sheet that holds the prompts and several sources' answers."""

import pytest
from proposals import proposed, run

from empathykit import EmpathyKitError, Study

ROWS = [
    (f"Worry {n} again.", f"Try rest {n}.", f"So draining {n}.", f"I hear {n}.") for n in range(3)
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(Study.init(tmp_path / "study").path)


def sheet(header):
    rows = [",".join(row[: header.count(",") + 1]) for row in ROWS]
    (Study(".").path / "in.csv").write_text("\n".join([header, *rows]))
    return "in.csv"


def first_words():
    table = Study(".").table("responses")
    return set(zip(table["source"], table["text"].str.split().str[0], strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "prompt,reply,GPT answer",
        "prompt,response,gpt-4o",
        "Question,Human answer,GPT answer,Claude answer",
        "message,Physician response,response_gpt_4o,Notes",
        "prompt,reply,output",
    ],
)
def test_each_source_gets_its_own_column(header):
    run("items", "--from", sheet(header))
    done = run("generate", "--from", "in.csv", "--model", "gpt-4o")
    assert first_words() == {("human", "Try"), ("gpt-4o", "So")}
    assert "0 new" in run("generate", "--from", "in.csv", "--model", "gpt-4o").stdout
    assert f"text = {header.split(',')[2]}" in done.stderr
    assert f"Columns not used: '{header.split(',')[1]}'" in done.stderr


def test_a_heading_that_is_not_the_models_name_asks():
    run("items", "--from", sheet("prompt,reply,Bot A"))
    message, (command,) = proposed("generate", "--from", "in.csv", "--model", "replika")
    assert "are the study's responses from human" in message
    run(*command)
    assert first_words() == {("human", "Try"), ("replika", "So")}
    with pytest.raises(EmpathyKitError, match="responses from replika"):
        run("generate", "--from", "in.csv", "--model", "other", "--column", "text=Bot A")


def test_another_persons_reply_is_not_taken_for_the_models():
    run("items", "--from", sheet("prompt,x,y,reply"))
    _, commands = proposed("generate", "--from", sheet("prompt,reply,GPT answer"), "--model", "m")
    assert [command[-1] for command in commands] == ["text=reply", "text=GPT answer"]


def test_items_asks_between_two_replies():
    _, commands = proposed("items", "--from", sheet("prompt,Human answer,response"), "--count", 2)
    run(*commands[1])
    assert first_words() == {("human", "Try")}
    assert len(Study(".").table("responses")) == 2


def test_a_long_table_gives_people_to_items_and_models_to_generate():
    rows = [f"{prompt},human,{one}\n{prompt},gpt-4o,{other}" for prompt, one, other, _ in ROWS]
    (Study(".").path / "in.csv").write_text("\n".join(["prompt,source,response", *rows]))
    run(*proposed("items", "--from", "in.csv")[1][0])
    run(*proposed("generate", "--from", "in.csv")[1][0])
    assert first_words() == {("human", "Try"), ("gpt-4o", "So")}
