"""Reads the user's table of whole conversations: one to a cell, or one turn to a row."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.generation.table_roles import Roles
from empathykit.io.tables import Table, fold, whole_number
from empathykit.study.records import Turn
from empathykit.study.transcripts import speaker_called, turns_in, whole

SPEAKER_KEYS = ("speaker", "role", "from", "sender", "author")
TEXT_KEYS = ("text", "utterance", "message", "content", "value", "parts")
NAMES = {
    "id": ("id", "item", "item_id", "conversation_id", "conv_id", "dialog_id", "dialogue_id"),
    "conversation": ("conversation", "full_conversation", "transcript", "messages"),
    "speaker": ("speaker", "role"),
    "text": ("text", "utterance", "message", "content"),
    "turn": ("turn", "turn_number", "turn_index", "utterance_idx"),
    "source": ("source",),
}


def has_conversations(roles: Roles) -> bool:
    return _is_by_turn(roles) or bool(roles.named("conversation"))


def _is_by_turn(roles: Roles) -> bool:
    return bool(roles.named("speaker") and roles.named("text"))


def id_column(roles: Roles) -> int | None:
    if not _is_by_turn(roles):
        return roles.find("id")
    fix = "With a row for each turn, an 'id' column says which rows are one conversation."
    if not roles.named("id") and (named := roles.table.find(["conversation"])) is not None:
        return roles.take("id", named)
    return roles.require("id", fix)


def read_conversations(roles: Roles) -> Iterator[tuple[int, tuple[Turn, ...]]]:
    """Each conversation, with its first row."""
    for at, turns in as_written(roles, allows_empty=False):
        yield at, whole(turns, roles.table.place(at))


def as_written(roles: Roles, allows_empty: bool = True) -> Iterator[tuple[int, list[Turn]]]:
    """The same, with any turns that are empty, and even if one side never speaks."""
    return _from_rows(roles, allows_empty) if _is_by_turn(roles) else _from_cells(roles)


def _from_cells(roles: Roles) -> Iterator[tuple[int, list[Turn]]]:
    table, column = roles.table, roles.require("conversation")
    for at in range(len(table.rows)):
        cell, place = table.filled(at, column), table.place(at, column)
        yield at, (_of_messages if cell.startswith("[") else turns_in)(cell, place)


def _of_messages(cell: str, place: str) -> list[Turn]:
    """A chat API's list. Its system message was never said to the seeker."""
    try:
        said = [_message(each) for each in json.loads(cell)]
        "".join(text for _, text in said).encode()  # JSON can spell half a character
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise EmpathyKitError(
            f'{place}: this is not a JSON list of messages, each like {{"role": "user", '
            '"content": "text"}. A spreadsheet may have cut it short. Write it again.'
        ) from None
    return [(speaker_called(role, place), text) for role, text in said if not _is_system(role)]


def _message(message: dict[str, Any]) -> tuple[str, str]:
    speaker = field_of(message, SPEAKER_KEYS).strip()
    if _is_system(speaker):
        return speaker, ""
    if {"toolcalls", "functioncall", *TEXT_KEYS}.isdisjoint(map(fold, message)):
        raise KeyError("content")
    text = field_of(message, (*TEXT_KEYS, "refusal"))
    return speaker, "" if text is None else text_in(text).strip()


def field_of(record: object, names: Iterable[str]) -> Any:
    """The value under the first of these names that has one, however it is capitalised."""
    fields = {fold(key): v for key, v in record.items()} if isinstance(record, dict) else {}
    return next((value for name in names if (value := fields.get(fold(name))) is not None), None)


def text_in(content: Any) -> Any:
    """Some APIs give a message as a list of parts, with pictures and reasoning among them."""
    if not isinstance(content, list):
        return content
    parts = (p.get("text") if isinstance(p, dict) and not p.get("thought") else p for p in content)
    return "\n".join(part for part in parts if isinstance(part, str))


def _from_rows(roles: Roles, allows_empty: bool) -> Iterator[tuple[int, list[Turn]]]:
    table, who, text = roles.table, roles.require("speaker"), roles.require("text")
    keys = [c for c in (id_column(roles), roles.find("source")) if c is not None]
    order = roles.find("turn")
    rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at in range(len(table.rows)):
        if not _is_system(table.filled(at, who)):
            rows[tuple(table.filled(at, column).casefold() for column in keys)].append(at)
    for turns in rows.values():
        if order is not None:  # two rows may share a number, as a question and its answer do
            _require_one_run(table, turns, order, who)
            turns.sort(key=lambda at: _number(table, at, order))
        speakers = (speaker_called(table.rows[at][who], table.place(at, who)) for at in turns)
        texts = (table.rows[at][text] if allows_empty else table.filled(at, text) for at in turns)
        yield turns[0], list(zip(speakers, texts, strict=True))


def _require_one_run(table: Table, rows: list[int], order: int, who: int) -> None:
    """Sorting would shuffle two conversations that share an id into one."""
    seen = set()
    for turn, run in groupby(
        rows, lambda at: (_number(table, at, order), fold(table.rows[at][who]))
    ):
        if turn in seen:
            raise EmpathyKitError(
                f"{table.place(next(run), order)}: this conversation has had that speaker's turn "
                f"{turn[0]} already. If another begins here, give it its own id or source."
            )
        seen.add(turn)


def _number(table: Table, at: int, column: int) -> int:
    if (number := whole_number(table.filled(at, column))) is None:
        raise EmpathyKitError(f"{table.place(at, column)}: write the turn's number, such as 3.")
    return number


def _is_system(name: str) -> bool:
    return fold(name) in ("system", "developer", "tool", "function")
