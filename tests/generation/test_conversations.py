import csv
import io
import json

import pytest
from fakes import write_csv
from hypothesis import given, settings
from hypothesis import strategies as st
from rubric_studies import ITEMS, SOURCES, bare_study, conversation

from empathykit import EmpathyKitError
from empathykit.generation.own_table import read_own_table
from empathykit.study.records import transcript
from empathykit.study.store import Store

WORDS = st.text('ab é,";:{}\n', min_size=1, max_size=12).map(str.strip).filter(bool)
TURNS = st.lists(st.tuples(st.sampled_from(["seeker", "supporter"]), WORDS), max_size=4)
ROLES = {"seeker": "user", "supporter": "assistant"}


@pytest.fixture
def study(rubric_study):
    return rubric_study


def read(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return read_own_table("talks.csv", text.getvalue().encode(), ["sad"]).dialogues


@settings(max_examples=40)
@given(TURNS)
def test_every_layout_gives_the_same_conversation(more):
    turns = (("supporter", "Hello"), ("seeker", "I am low"), *more)
    messages = [{"role": ROLES[speaker], "content": text} for speaker, text in turns]
    by_turn = [["7", at, speaker.title(), text] for at, (speaker, text) in enumerate(turns)]
    for rows in (
        [["conversation_id", "Full Conversation"], ["7", transcript(turns)]],
        [["id", "messages"], ["7", json.dumps([{"role": "system", "content": "x"}, *messages])]],
        [["conversation", "turn", "speaker", "text"], *reversed(by_turn)],
    ):
        (dialogue,) = read(rows)
        assert (dialogue.id, dialogue.utterance) == ("7", "I am low")
        assert [(c.source, c.turns) for c in dialogue.conversations] == [("human", turns)]


def test_a_name_inside_a_turn_starts_no_other():
    text = "User: Who can help?\nAssistant: Try these.\nTherapist: weekly\nNote: it costs"
    (dialogue,) = read([["conversation"], [text]])
    assert dialogue.reply == "Try these.\nTherapist: weekly\nNote: it costs"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["id", "conversation"], ["a", "Ann: hi\nBo: hello"]], "line 2.*does not say who speaks"),
        ([["id", "conversation"], ["a", "Seeker: hi Supporter: oh"]], "supporter never speaks"),
        ([["id", "conversation"], ["a", '[{"role": "user", "con']], "line 2.*not a JSON list"),
        ([["id", "conversation"], ["a", "User: a\nBot: " + "b" * 10**5]], "limit of 100,000"),
        ([["id", "speaker", "text"], ["a", "coach", "hi"]], "speaker 'coach' is unknown"),
        ([["model", "conversation"], ["gpt", "User: a\nBot: b"]], "would count as human"),
        (
            [["id", "turn", "role", "text"], *[["a", 1, "user", "x"], ["a", 2, "bot", "y"]] * 2],
            "line 4.*turn 1 already",
        ),
        (
            [["source", "written_by", "conversation"]]
            + [["peer", by, f"User: a\nBot: b {by}"] for by in ("", "person")],
            "earlier row makes 'peer' a model",
        ),
        ([["speaker", "text"], ["user", "hi"]], "no 'id' column"),
        (
            [["id", "conversation"], ["a", "User: a\nBot: b"], ["A", "User: a\nBot: c"]],
            "line 4: the same id 'A' and source as on line 2",
        ),
    ],
)
def test_a_faulty_table_is_explained(rows, message):
    with pytest.raises(EmpathyKitError, match=f"talks.csv.*{message}"):
        read(rows)


def test_conversations_are_stored_once_and_another_source_can_join(study, tmp_path):
    table = study.table("responses").set_index(["item", "source"])
    assert table.loc[("talk-2", "zeta-model"), "conversation"] == conversation("talk-2", SOURCES[1])
    assert table.loc[("talk-2", "human"), "text"] == "Which one? <10>\nThat is hard."
    assert table["source_kind"].value_counts().to_dict() == {"human": 6, "llm": 6}

    rows = [[item, source, conversation(item, source)] for item in ITEMS for source in SOURCES]
    rows = [["id", "source", "conversation"], ["talk-1", "new", "User: Hi\nBot: Hello"], *rows]
    for _ in range(2):
        assert study.items(write_csv(tmp_path / "more.csv", rows)).new == 0
    assert study.status().responses == {"human": 6, "zeta-model": 6, "new": 1}
    assert len(Store(study.path).responses.read()) == 13

    with pytest.raises(EmpathyKitError, match="Add --replace"):
        study.items(write_csv(tmp_path / "fewer.csv", rows[:3]))
    study.items(tmp_path / "fewer.csv", replace=True)
    assert study.status().responses == {"human": 1, "new": 1}


def test_lists_need_conversations_that_share_their_prompts(tmp_path):
    study = bare_study(tmp_path / "study")
    rows = [[item, SOURCES[at % 2], "User: a\nBot: b"] for at, item in enumerate(ITEMS)]
    study.items(write_csv(tmp_path / "talks.csv", [["id", "source", "conversation"], *rows]))
    with pytest.raises(EmpathyKitError, match="No prompt has a conversation from each of"):
        study.assign()
