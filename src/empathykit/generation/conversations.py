"""Reads the user's table of whole conversations: one to a cell, or one turn to a row."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from empathykit.errors import EmpathyKitError
from empathykit.generation.table_roles import Roles
from empathykit.io.tables import Table, fold, whole_number
from empathykit.study.records import Turn
from empathykit.study.transcripts import speaker_called, turns_in, whole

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
    found = _from_rows(roles) if _is_by_turn(roles) else _from_cells(roles)
    for at, turns in found:
        yield at, whole(turns, roles.table.place(at))


def _from_cells(roles: Roles) -> Iterator[tuple[int, list[Turn]]]:
    table, column = roles.table, roles.require("conversation")
    for at in range(len(table.rows)):
        cell, place = table.filled(at, column), table.place(at, column)
        yield at, (_of_messages if cell.startswith("[") else turns_in)(cell, place)


def _of_messages(cell: str, place: str) -> list[Turn]:
    """A chat API's list. Its system message was never said to the seeker."""
    try:
        said = [(each["role"].strip(), each["content"].strip()) for each in json.loads(cell)]
        "".join(text for _, text in said).encode()  # JSON can spell half a character
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        raise EmpathyKitError(
            f'{place}: this is not a JSON list of messages, each like {{"role": "user", '
            '"content": "text"}. A spreadsheet may have cut it short. Write it again.'
        ) from None
    return [(speaker_called(role, place), text) for role, text in said if not _is_system(role)]


def _from_rows(roles: Roles) -> Iterator[tuple[int, list[Turn]]]:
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
        yield turns[0], list(zip(speakers, (table.filled(at, text) for at in turns), strict=True))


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
    return fold(name) in ("system", "developer")
