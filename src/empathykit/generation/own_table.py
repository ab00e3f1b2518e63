"""Reads the user's own table: prompts with their human replies, or whole conversations."""

from collections.abc import Collection
from dataclasses import replace
from unicodedata import normalize

from empathykit.errors import EmpathyKitError
from empathykit.generation import conversations
from empathykit.generation.dialogues import Conversation, Dialogue, Pool
from empathykit.io.tables import Table, parse_table
from empathykit.progress import say
from empathykit.study.records import HUMAN, digest, said_by
from empathykit.study.settings import EMOTIONS, require_name
from empathykit.study.transcripts import opening

_NAMES = {
    "utterance": ("utterance", "speaker_uttr", "prompt", "message"),
    "reply": ("reply", "human_reply", "human_response", "response_human", "response"),
    "id": ("id", "item", "item_id", "dialog_id", "dialogue_id", "conv_id"),
    "situation": ("situation",),
    "emotion": ("emotion",),
    "written_by": ("written_by",),
}


def read_own_table(name: str, data: bytes, emotions: Collection[str]) -> Pool:
    expected = [n for names in (*_NAMES.values(), *conversations.NAMES.values()) for n in names]
    table = parse_table(data, name, expected)
    has_replies = any(table.find([name]) is not None for name in _NAMES["reply"])
    is_whole = not has_replies and conversations.has_conversations(table)
    dialogues = (_conversations if is_whole else _replies)(table, _About(table, emotions))
    return Pool(dialogues, len(table.rows), is_corpus=False)


class _About:
    """The optional columns."""

    def __init__(self, table: Table, emotions: Collection[str]) -> None:
        self._table, self._emotions = table, emotions
        self._situation, self._emotion, self._author = (
            table.find(_NAMES[role]) for role in ("situation", "emotion", "written_by")
        )
        if self._emotion is not None and not any(row[self._emotion] for row in table.rows):
            self._emotion = None

    def situation(self, at: int) -> str | None:
        return None if self._situation is None else self._table.rows[at][self._situation] or None

    def emotion(self, at: int) -> str | None:
        fix = f"Labels of your own go in {EMOTIONS}."
        column = self._emotion
        return None if column is None else self._one_of(self._emotions, at, column, fix)

    def is_by_model(self, at: int) -> bool | None:
        if self._author is None or not self._table.rows[at][self._author]:
            return None
        return self._one_of(("person", "human", "model"), at, self._author) == "model"

    def _one_of(self, names: Collection[str], at: int, column: int, fix: str = "") -> str:
        cell, place = self._table.filled(at, column), self._table.place(at, column)
        return require_name(cell, names, f"{place}: '{cell}' is unknown.", fix)


def _replies(table: Table, about: _About) -> list[Dialogue]:
    for role in ("utterance", "reply"):
        present = [name for name in _NAMES[role] if table.find([name]) is not None]
        if len(present) > 1 and role not in present:
            raise EmpathyKitError(
                f"{table.name} has the columns {' and '.join(present)}, and either could be the "
                f"{role}. Name the right one '{role}'."
            )
    whole = "A column of whole conversations is named 'conversation'."
    utterance = table.require(
        _NAMES["utterance"], f"Name the column of prompts 'utterance'. {whole}"
    )
    reply = table.require(_NAMES["reply"], "Name the column of human replies 'reply'.")
    given_id = table.find(_NAMES["id"])
    dialogues = []
    first_line: dict[str, int] = {}
    for at in range(len(table.rows)):
        texts = table.filled(at, utterance), table.filled(at, reply)
        # Without ids, the content names the item, so that reordering the rows changes nothing.
        item = "item-" + digest(*texts)[:10] if given_id is None else table.filled(at, given_id)
        if (line := first_line.setdefault(item.casefold(), table.lines[at])) != table.lines[at]:
            what = "prompt and reply" if given_id is None else f"id '{item}'"
            raise _repeated(table, at, what, line)
        stand_in = bool(about.is_by_model(at))
        dialogues.append(Dialogue(item, *texts, about.situation(at), about.emotion(at), stand_in))
    say(
        f"Prompts are from '{table.header[utterance]}', human replies from '{table.header[reply]}'."
    )
    return dialogues


def _conversations(table: Table, about: _About) -> list[Dialogue]:
    """Conversations with one id are different sources' attempts at one prompt."""
    given_id, given_source = conversations.id_column(table), table.find(["source"])
    model = table.find(["model"]) if given_source is None else None
    if model is not None and any(row[model] for row in table.rows):
        raise EmpathyKitError(
            f"{table.name} has a column '{table.header[model]}' but no 'source', so every "
            "supporter would count as human. Rename it to 'source', or add that column."
        )
    dialogues: dict[str, Dialogue] = {}
    first_line: dict[tuple[str, str], int] = {}
    sources = {HUMAN: (HUMAN, True)}  # as first spelt, and whether people wrote it
    for at, turns in conversations.read_conversations(table):
        item = "item-" + digest(turns)[:10] if given_id is None else table.filled(at, given_id)
        name = HUMAN if given_source is None else " ".join(table.filled(at, given_source).split())
        spelt = normalize("NFKC", name).casefold().rstrip(".")
        by_model = about.is_by_model(at)
        source, is_human = sources.setdefault(spelt, (name, by_model is False))
        if by_model is False and not is_human:
            raise EmpathyKitError(
                f"{table.place(at)}: a person wrote this, but an earlier row makes '{source}' a "
                "model. Say `person` under written_by in all its rows, or use two sources."
            )
        key, line = item.casefold(), table.lines[at]
        if (earlier := first_line.setdefault((key, source), line)) != line:
            what = "conversation" if given_id is None else f"id '{item}' and source"
            raise _repeated(table, at, what, earlier)
        new = Dialogue(item, opening(turns), said_by(turns), about.situation(at), about.emotion(at))
        old = dialogues.setdefault(key, new)
        if (old.situation, old.emotion) != (new.situation, new.emotion):
            raise EmpathyKitError(
                f"{table.place(at)}: '{item}' has another situation or emotion here than in an "
                "earlier row. Give every source the same ones."
            )
        conversation = Conversation(source, turns, is_human, stand_in=is_human and bool(by_model))
        shown = new if source == HUMAN else old
        dialogues[key] = replace(shown, id=old.id, conversations=(*old.conversations, conversation))
    say(f"The table holds whole conversations: {len(first_line):,}.")
    return list(dialogues.values())


def _repeated(table: Table, at: int, what: str, line: int) -> EmpathyKitError:
    return EmpathyKitError(
        f"{table.place(at)}: the same {what} as on line {line}. Change or remove one."
    )
