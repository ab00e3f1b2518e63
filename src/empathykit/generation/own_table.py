"""Reads the user's own table: prompts with or without human replies, or whole conversations."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from unicodedata import normalize

from empathykit.errors import EmpathyKitError
from empathykit.generation import conversations
from empathykit.generation.dialogues import Conversation, Dialogue, Pool
from empathykit.generation.table_roles import Roles, TableOptions
from empathykit.io.tables import Table, fold, parse_table
from empathykit.io.tables.cells import is_missing
from empathykit.io.tables.headings import is_model, is_person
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
_QUESTIONS = ("question", "query")  # taken where no column has a usual name
_LONGEST_VALUE = 80  # characters; a column with longer ones holds texts


def read_own_table(
    name: str, data: bytes, emotions: Collection[str], options: TableOptions | None = None
) -> Pool:
    options = options or TableOptions()
    expected = [n for names in (*_NAMES.values(), *conversations.NAMES.values()) for n in names]
    table = parse_table(data, name, [*expected, *options.columns.values()])
    roles = Roles(table, _NAMES | conversations.NAMES, options)
    if roles.named("reply") or not conversations.has_conversations(roles):
        roles = Roles(table, conversations.NAMES | _NAMES, options)  # the ids have other names
        dialogues = _replies(roles, _About(roles, emotions))
    else:
        dialogues = _conversations(roles, _About(roles, emotions))
    return Pool(dialogues, len(roles.table.rows), is_corpus=False)


class _About:
    """The optional columns."""

    def __init__(self, roles: Roles, emotions: Collection[str]) -> None:
        table = self._table = roles.table
        self._roles, self._emotions = roles, emotions
        self._situation, self._emotion, self._author = map(
            roles.find, ("situation", "emotion", "written_by")
        )
        if self._emotion is not None and not any(row[self._emotion] for row in table.rows):
            self._emotion = None

    def situation(self, at: int) -> str | None:
        return None if self._situation is None else self._table.rows[at][self._situation] or None

    def emotion(self, at: int) -> str | None:
        fix = f"Labels of your own go in {EMOTIONS}."
        column = self._emotion
        return None if column is None else self._one_of(self._emotions, at, column, fix)

    @cached_property
    def further(self) -> list[int]:
        """The columns of short values that have no role, once every role is given out."""
        table, taken = self._table, self._roles.taken.values()
        return [
            at
            for at, title in enumerate(table.header)
            if title and at not in taken and all(len(r[at]) <= _LONGEST_VALUE for r in table.rows)
        ]

    def columns(self, at: int) -> dict[str, str]:
        """What the plan may name as a moderator or covariate."""
        cells = {
            self._table.header[column]: self._table.rows[at][column] for column in self.further
        }
        return {title: cell for title, cell in cells.items() if not is_missing(cell)}

    def is_by_model(self, at: int) -> bool | None:
        if self._author is None or not self._table.rows[at][self._author]:
            return None
        return self._one_of(("person", "human", "model"), at, self._author) == "model"

    def _one_of(self, names: Collection[str], at: int, column: int, fix: str = "") -> str:
        cell, place = self._table.filled(at, column), self._table.place(at, column)
        return require_name(cell, names, f"{place}: '{cell}' is unknown.", fix)


def _utterances(roles: Roles) -> int:
    table, named = roles.table, roles.named("utterance")
    if len(named) > 1 and fold(table.header[named[0]]) != "utterance":
        raise roles.undecided("utterance", named)
    if not named and (question := table.find(_QUESTIONS)) is not None:
        return roles.take("utterance", question)
    fix = (
        "Name the column of prompts with --column utterance=NAME. A column of whole conversations "
        "is named 'conversation'."
    )
    unnamed = [at for at in roles.spare_texts() if roles.author(at) is None]
    return roles.require("utterance", fix, unnamed if _human_replies(roles) else ())


def _human_replies(roles: Roles) -> list[int]:
    """Those with a usual name, and those headed like `Human answer`."""
    if "reply" in roles.lacking:
        return []
    named = roles.named("reply")
    if "reply" in roles.declared or (named and fold(roles.table.header[named[0]]) == "reply"):
        return named[:1]
    by_people = [at for at in roles.spare_texts() if is_person(" ".join(roles.author(at) or ()))]
    return list(dict.fromkeys(named + by_people))


def _require_people(roles: Roles) -> None:
    """A table of models' responses has the same shape, but for a column that names them."""
    table = roles.table
    column = table.find(["source", "model"])
    if (
        column is None
        or "written_by" in roles.taken
        or "reply" in (*roles.declared, *roles.lacking)
    ):
        return
    writers = dict.fromkeys(row[column] for row in table.rows)
    if any(map(is_model, writers)):
        others = [writer for writer in writers if writer and not is_person(writer)]
        problem = (
            f"{table.name}: by the column '{table.header[column]}', not all of these replies are "
            "people's. A model's are stored with `generate --from`. To store them as the human "
            "replies all the same, name their column with --column reply=NAME."
        )
        if len(others) < len(writers):
            raise roles.leaving_out(problem, column, others)
        raise EmpathyKitError(problem)


def _replies(roles: Roles, about: _About) -> list[Dialogue]:
    _require_people(roles)
    table, given_id, utterance = roles.table, roles.find("id"), _utterances(roles)
    if len(replies := _human_replies(roles)) > 1:
        raise roles.undecided("reply", replies)
    reply = roles.take("reply", replies[0]) if replies else None
    others = [at for at in roles.spare_texts() if not is_model(table.header[at])]
    if others and not replies and "reply" not in roles.lacking:
        fix = (
            "Name the column of human replies with --column reply=NAME or, if there are none, add "
            "--column reply=none."
        )
        roles.require("reply", fix, others)
    dialogues = []
    first_line: dict[str, int] = {}
    for at in range(len(table.rows)):
        said = "" if reply is None or table.rows[at][reply] == "NA" else table.rows[at][reply]
        texts = table.filled(at, utterance), said
        # Without ids, the content names the item, so that reordering the rows changes nothing.
        item = "item-" + digest(*texts)[:10] if given_id is None else table.filled(at, given_id)
        if (line := first_line.setdefault(item.casefold(), table.lines[at])) != table.lines[at]:
            what = "prompt and reply" if given_id is None else f"id '{item}'"
            raise _repeated(table, at, what, line)
        stand_in = bool(about.is_by_model(at))
        known = about.situation(at), about.emotion(at)
        dialogues.append(Dialogue(item, *texts, *known, stand_in, columns=about.columns(at)))
    found = f"Prompts, each with a human reply: {len(dialogues):,}."
    if count := sum(not dialogue.reply for dialogue in dialogues):
        found = f"Prompts: {len(dialogues):,}, of which {count:,} have no human reply."
    roles.tell(found)
    return dialogues


def _conversations(roles: Roles, about: _About) -> list[Dialogue]:
    """Conversations with one id are different sources' attempts at one prompt."""
    table, given_id = roles.table, conversations.id_column(roles)
    given_source = roles.find("source")
    model = table.find(["model"]) if given_source is None else None
    if model is not None and any(row[model] for row in table.rows):
        raise roles.refusal(
            f"{table.name} has a column '{table.header[model]}' but no 'source', so every "
            "supporter would count as human. Rename it to 'source', or add that column.",
            "source",
            [model],
        )
    dialogues: dict[str, Dialogue] = {}
    first_line: dict[tuple[str, str], int] = {}
    varying: set[str] = set()  # columns that describe a conversation, and not its prompt
    sources = {HUMAN: (HUMAN, True)}  # as first spelt, and whether people wrote it
    for at, turns in conversations.read_conversations(roles):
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
        old = dialogues.setdefault(key, replace(new, columns=about.columns(at)))
        varying.update(title for title, _ in old.columns.items() ^ about.columns(at).items())
        if (old.situation, old.emotion) != (new.situation, new.emotion):
            raise EmpathyKitError(
                f"{table.place(at)}: '{item}' has another situation or emotion here than in an "
                "earlier row. Give every source the same ones."
            )
        conversation = Conversation(source, turns, is_human, stand_in=is_human and bool(by_model))
        shown = new if source == HUMAN else old
        every = (*old.conversations, conversation)
        dialogues[key] = replace(shown, id=old.id, conversations=every, columns=old.columns)
    roles.tell(f"The table holds whole conversations: {len(first_line):,}.")
    return [
        replace(each, columns={t: cell for t, cell in each.columns.items() if t not in varying})
        for each in dialogues.values()
    ]


def _repeated(table: Table, at: int, what: str, line: int) -> EmpathyKitError:
    return EmpathyKitError(
        f"{table.place(at)}: the same {what} as on line {line}. Change or remove one."
    )
