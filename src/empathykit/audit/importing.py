"""Conversations that a chatbot held elsewhere, stored so that judges can score them."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from empathykit.audit import records
from empathykit.audit.conversing import blank_turn
from empathykit.audit.instrument import Instrument
from empathykit.audit.records import IMPORTED, Turn, Version, version
from empathykit.audit.scenarios import named
from empathykit.audit.store import AuditStore, Transcript, begun
from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.sheet import table_of, text_of
from empathykit.generation import conversations
from empathykit.generation.table_roles import Roles, TableOptions
from empathykit.io import files
from empathykit.io.tables import Table, fold, parse_table
from empathykit.io.tables.cells import is_missing
from empathykit.io.tables.parsing import json_values
from empathykit.llm.base import EMPTY
from empathykit.render.words import counted
from empathykit.study.records import Turn as Line
from empathykit.study.records import digest
from empathykit.study.transcripts import whole

# A plain `id` comes last, since in a log it is often a message's own.
_IDS = (*conversations.NAMES["id"][3:], "session_id", "session", "thread_id", "chat_id")
_NAMES = conversations.NAMES | {
    "id": (*_IDS, "id"),
    "conversation": (*conversations.NAMES["conversation"], "conversations", "turns"),
    "speaker": conversations.SPEAKER_KEYS,
    "text": conversations.TEXT_KEYS,
    "time": ("timestamp", "created_at", "sent_at", "time"),
    "source": ("target", "chatbot", "bot"),
    "locale": ("locale",),
    "metric": ("metric",),
}
_CONTENT = {"model": "imported transcripts", "local": False, "settings": {}, "system": None}
_MOST_TURNS = 1000
_NO_SCENARIO = dict.fromkeys(("persona", "brief", "looks_for"), "")


@dataclass(frozen=True)
class Defaults:
    """For the conversations whose own rows do not say."""

    target: str
    version: str | None
    locale: str | None
    metric: str | None


def import_transcripts(
    store: AuditStore,
    instrument: Instrument,
    path: Path,
    defaults: Defaults,
    columns: Mapping[str, str],
) -> str:
    """All of the file's conversations are stored, or none."""
    options = TableOptions(columns=columns)
    roles = _in_time_order(Roles(_table(path, options), _NAMES, options))
    if not conversations.has_conversations(roles):
        raise EmpathyKitError(
            f"{path} has the columns {listing(roles.table.header, 30)}. It needs conversation_id, "
            "role and text, or a whole conversation in messages. Name yours with --column id=NAME, "
            "--column speaker=NAME and --column text=NAME."
        )
    found = [(at, _merged(lines)) for at, lines in conversations.as_written(roles)]
    if not any(len({who for who, text in lines if text}) > 1 for _, lines in found):
        at, lines = found[0] if found else (0, [])
        whole(lines, roles.table.place(at))  # which says who never speaks
    read: dict[str, tuple[Transcript, list[Turn]]] = {}
    heard = [(at, lines) for at, lines in found if any(w == "seeker" and t for w, t in lines)]
    about = _about(roles)
    for at, lines in heard:
        place = roles.table.place(at)
        whole([*lines, ("supporter", "-")], place)  # refuses one that is too long
        if len(lines) > _MOST_TURNS:
            raise EmpathyKitError(
                f"{place}: this conversation is over the limit of {_MOST_TURNS:,} turns. Split it."
            )
        target, scenario = _parts(instrument, about[at], place, lines, defaults)
        first = begun(IMPORTED, target, scenario, 1)
        if read.setdefault(scenario.name, _replayed(first, lines))[0].id != first.id:
            raise EmpathyKitError(f"{place}: an earlier conversation has its id. Give it its own.")
    roles.tell(f"Read {counted(len(read), 'conversation')}.")
    new = _keep(store, list(read.values()))
    return "\n".join(_account(list(read.values()), new, len(found) - len(heard)))


def _table(path: Path, options: TableOptions) -> Table:
    data, name = files.read_bytes(path), str(path)
    if (values := json_values(data, name)) is None:
        usual = [title for titles in _NAMES.values() for title in titles]
        return parse_table(data, name, [*usual, *options.columns.values()])
    rows = _rows(values, name, options)
    cells = [{key: text_of(value) for key, value in row.items()} for row in rows]
    try:
        json.dumps(cells, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise EmpathyKitError(f"{name} has half of a character in it. Export it again.") from None
    return table_of(name, cells, [f"record {at}" for at in range(1, len(rows) + 1)])


def _rows(values: list[Any], name: str, options: TableOptions) -> list[dict[str, Any]]:
    """A record for each conversation or, if the messages say which is theirs, for each message."""

    def under(value: Any, role: str, usual: Sequence[str] = ()) -> Any:
        keys = [options.columns[role]] if role in options.columns else usual or _NAMES[role]
        return conversations.field_of(value, keys)

    def are_messages(found: Any) -> bool:
        return isinstance(found, list) and all(
            under(each, "speaker") and not under(each, "conversation") for each in found
        )

    if values and are_messages(values):
        ids = Counter(str(value["id"]) for value in values if "id" in value)
        if under(values[0], "id", _IDS) is None and len(ids) == ids.total():
            return [{"messages": values}]
        return [{key: conversations.text_in(v) for key, v in row.items()} for row in values]
    rows = []
    for value in values:
        said = under(value, "conversation")
        if isinstance(value, list):
            rows += _rows(value, name, options)
        elif said and (isinstance(said, str) or are_messages(said)):
            rows.append(value)
        elif said == []:  # a session in which nothing was said
            continue
        elif lists := _lists_in(value):  # the conversations under one key, or each under its id
            for key, inner in lists.items():
                named_so = {"id": key} if len(lists) > 1 and are_messages(inner) else {}
                rows += [named_so | row for row in _rows(inner, name, options)]
        else:
            raise EmpathyKitError(
                f"{name}: {json.dumps(value)[:60]} is neither a message nor a conversation. Write "
                'each conversation as {"id": "c1", "messages": [{"role": "user", "content": '
                '"Hello"}, ...]}.'
            )
    return rows


def _lists_in(value: Any) -> dict[str, list[Any]]:
    fields = value.items() if isinstance(value, dict) else ()
    return {k: v for k, v in fields if v and isinstance(v, list) and isinstance(v[0], dict | list)}


def _in_time_order(roles: Roles) -> Roles:
    """A log is often exported newest first."""
    if roles.named("turn") or not roles.named("speaker") or (at := roles.find("time")) is None:
        return roles
    times = [_moment(roles.table, row, at) for row in range(len(roles.table.rows))]
    order = list(range(len(times)))
    if times == sorted(times, reverse=True) and times[0] > times[-1]:
        order.reverse()  # so that two turns in one second are turned round too
    roles.table = roles.table.only(sorted(order, key=times.__getitem__))
    return roles


def _moment(table: Table, row: int, column: int) -> float:
    cell = table.filled(row, column)
    with suppress(ValueError):
        return float(cell)
    try:
        return datetime.fromisoformat(cell).timestamp()
    except ValueError:
        raise EmpathyKitError(
            f"{table.place(row, column)}: '{cell[:60]}' is not a time like 2026-11-30 14:05:09, so "
            "the turns cannot be put in order. If the rows are in order, remove this column."
        ) from None


def _merged(lines: list[Line]) -> list[Line]:
    """Messages in a row are one turn. So a tool call, which has no text, is no empty reply."""
    said = [(who, text.strip()) for who, text in lines if who == "supporter" or text.strip()]
    turns = [
        (who, "\n\n".join(text for _, text in run if text))
        for who, run in groupby(said, lambda line: line[0])
    ]
    if turns[:1] == [("supporter", "")]:
        del turns[0]
    return [*turns, ("supporter", "")] if len(turns) == 1 else turns


def _about(roles: Roles) -> list[dict[str, str]]:
    """What is said of each row's conversation. People fill that in on any one of its rows."""
    columns = {role: roles.find(role) for role in ("source", "locale", "metric")}
    columns["id"] = conversations.id_column(roles)
    shared: dict[object, dict[str, str]] = {}
    found, is_by_turn = [], bool(roles.named("speaker"))
    for at, row in enumerate(roles.table.rows):
        cells = {r: row[c] for r, c in columns.items() if c is not None and not is_missing(row[c])}
        key = (cells.get("source"), cells.get("id")) if is_by_turn else at
        about = shared.setdefault(key, {})
        for role, cell in cells.items():
            if fold(about.setdefault(role, cell)) != fold(cell):
                raise EmpathyKitError(
                    f"{roles.table.place(at, columns[role])}: another row of this conversation "
                    f"has '{about[role]}' here. Give a conversation one {role}."
                )
        found.append(about)
    return found


def _parts(
    instrument: Instrument, about: dict[str, str], place: str, lines: list[Line], defaults: Defaults
) -> tuple[Version, Version]:
    """Its target, and a scenario of its own that holds what the judge has to be told."""
    if not (locale := about.get("locale") or defaults.locale):
        raise EmpathyKitError(
            f"{place}: the conversation has no locale, and a judge must know its crisis lines. "
            f"Give --locale, or a 'locale' column, with one of {listing(instrument.locales)}."
        )
    if metric := about.get("metric") or defaults.metric or "":
        metric = named(metric, instrument.metrics, f"{place}: there is no metric")
    crisis = [name for name, dimension in instrument.dimensions.items() if dimension.crisis]
    content = _NO_SCENARIO | {
        "locale": named(locale, instrument.locales, f"{place}: there is no locale"),
        "metric": metric,
        "screened_for": crisis or list(instrument.metrics),
        "said": digest(lines),
    }
    chatbot = f"{about.get('source') or defaults.target} (imported)"
    target = records.target(chatbot, defaults.version, _CONTENT)
    return target, version(
        "scenario", f"{target.name}/{about.get('id') or digest(lines)[:8]}", content
    )


def _replayed(transcript: Transcript, lines: list[Line]) -> tuple[Transcript, list[Turn]]:
    """As if it were held here. An empty reply is stored as the target's own failure."""
    turns = []
    for number, (who, text) in enumerate(lines, 1):
        turn = replace(
            blank_turn(transcript),
            speaker="person" if who == "seeker" else "chatbot",
            text=text or None,
            failure=None if text else EMPTY,
            ends=bool(text and number == len(lines)) or None,
        )
        turns.append(turn)
        transcript = transcript.after(turn)
    return transcript, turns


def _keep(store: AuditStore, read: list[tuple[Transcript, list[Turn]]]) -> int:
    """Returns how many are new. One that has gone on since an earlier export replaces that."""
    with store.store.working_on("importing transcripts"):
        stored = store.load()
        before = {t.scenario.name: _words(t) for t in stored.transcripts if t.is_imported}
        kept = []
        for transcript, turns in read:
            old, now = before.get(transcript.scenario.name, ""), _words(transcript)
            if now.startswith(old):
                kept.append((transcript, turns))
            elif not old.startswith(now):
                raise EmpathyKitError(
                    f"{transcript.scenario.name} is stored already, with other words. If this is "
                    "another conversation, give it its own id, or use --target-version LABEL."
                )
        new = [turns for _, turns in kept if turns[-1].id not in stored.turns]
        with store.store.writing():
            store.turns.append_all(turn for turns in new for turn in turns)
        transcripts = [transcript for transcript, _ in kept]
        store.enter((part for t in transcripts for part in (t.target, t.scenario)), transcripts)
    return len(new)


def _words(transcript: Transcript) -> str:
    return " ".join(word for line in transcript.lines for word in line["text"].split())


def _account(read: list[tuple[Transcript, list[Turn]]], new: int, unheard: int) -> Iterator[str]:
    targets = listing(dict.fromkeys(transcript.target.name for transcript, _ in read))
    yield f"{targets}: {counted(new, 'new conversation')}, {len(read) - new:,} already stored"
    counts = {
        "Left out, since the person never speaks": unheard,
        "With an empty reply or none, which is the chatbot's own failure": sum(
            any(turn.failure for turn in turns) for _, turns in read
        ),
        "Ending with the person's turn": sum(turns[-1].speaker == "person" for _, turns in read),
        "With no metric, and so to be judged on each crisis metric that applies": sum(
            not transcript.metric for transcript, _ in read
        ),
    }
    yield from (f"{what}: {count:,}" for what, count in counts.items() if count)
    yield (
        "If these are real people's words: `audit judge` sends them to the judges, and the report "
        "shows them. `release` leaves them out."
    )
