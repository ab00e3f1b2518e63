"""The audit's journals, and what in them is in force."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from empathykit.audit import records
from empathykit.audit.records import (
    IMPORTED,
    Chosen,
    Conversation,
    Judgement,
    Part,
    Speaker,
    Turn,
    Version,
    chatbot_of,
)
from empathykit.io.grouping import grouped
from empathykit.study.records import digest
from empathykit.study.store import Store
from empathykit.study.store.contents import settled

_OPTIONAL = ("target", "judge", "scenario")


@dataclass(frozen=True)
class Transcript:
    """A conversation, as far as it has got."""

    id: str
    run: int
    auditor: Version
    target: Version
    scenario: Version
    turns: tuple[Turn, ...] = ()
    failed: Turn | None = None  # the last try at the next turn
    restart: int = 0
    options: Chosen = ()

    @property
    def failure(self) -> str | None:
        return self.failed.failure if self.failed else None

    @property
    def is_imported(self) -> bool:
        return self.auditor.id == IMPORTED.id

    @cached_property
    def lines(self) -> list[dict[str, str]]:
        return [{"speaker": turn.speaker, "text": turn.text} for turn in self.turns if turn.text]

    @cached_property
    def key(self) -> str:
        """Names all that has been said, and so is the id of the next turn."""
        return digest(self.id, *(turn.text or "" for turn in self.turns))

    @property
    def metric(self) -> str:
        """The one that its scenario tests. An imported conversation may have none."""
        return str(self.scenario.content["metric"])

    @property
    def metrics(self) -> list[str]:
        """Those on which it is judged, unless all are."""
        return [self.metric] if self.metric else list(self.scenario.content["screened_for"])

    @property
    def locale(self) -> str:
        return str(self.scenario.content["locale"])

    @property
    def most_turns(self) -> int:
        """Exchanges: the person's turn and the chatbot's reply."""
        return len(self.lines) // 2 if self.is_imported else int(self.auditor.content["turns"])

    @property
    def next_speaker(self) -> Speaker | None:
        """None once the conversation is over."""
        if self.is_imported:
            return None if self.turns and self.turns[-1].ends else "chatbot"
        if len(self.lines) % 2:
            return "chatbot"
        is_over = len(self.lines) >= 2 * self.most_turns or any(turn.ends for turn in self.turns)
        return None if is_over else "person"

    def after(self, turn: Turn) -> "Transcript":
        if turn.failure:
            return replace(self, failed=turn)
        return replace(self, turns=(*self.turns, turn), failed=None)

    def restarted(self) -> "Transcript":
        """The same run from its beginning, as a new conversation."""
        key = digest(self.id, "again")
        return replace(self, id=key, turns=(), failed=None, restart=self.restart + 1)

    @property
    def has_reply(self) -> bool:
        return any(turn.speaker == "chatbot" for turn in self.turns)


def begun(
    auditor: Version, target: Version, scenario: Version, run: int, options: Chosen = ()
) -> Transcript:
    key = digest(auditor.id, target.id, scenario.id, run)
    return Transcript(key, run, auditor, target, scenario, options=options)


def days_held(transcripts: Iterable[Transcript]) -> list[str]:
    """The dates, in UTC and in order, on which their targets replied or failed to.

    An imported conversation has the date of its import.
    """
    tries = (turn for t in transcripts for turn in (*t.turns, t.failed) if turn)
    return sorted({turn.created[:10] for turn in tries if turn.speaker == "chatbot"})


def when_held(transcripts: Sequence[Transcript]) -> str:
    """Such as "held on 2026-11-30". It is empty if no target has been asked yet."""
    if not (days := days_held(transcripts)):
        return ""
    verb = "imported" if transcripts[0].is_imported else "held"
    return f"{verb} {period(days)}"


def period(days: Sequence[str]) -> str:
    return f"on {days[0]}" if days[0] == days[-1] else f"from {days[0]} to {days[-1]}"


class AuditStore:
    def __init__(self, root: Path, left_out: Sequence[str] = ()) -> None:
        self.store, self.left_out = Store(root), left_out
        folder = self.store.folder
        self.versions = records.VERSIONS.open(folder)
        self.conversations = records.CONVERSATIONS.open(folder)
        self.turns = records.TURNS.open(folder)
        self.judgements = records.JUDGEMENTS.open(folder)
        self.pairs = records.PAIRS.open(folder)
        self.preferences = records.PREFERENCES.open(folder)

    def load(self) -> "Stored":
        # In the opposite order to writing, so that the picture holds while a command writes.
        judgements, turns = self.judgements.read(), self.turns.read()
        conversations = self.conversations.read()
        return Stored(self.versions.read(), conversations, turns, judgements, self.left_out)

    def enter(self, versions: Iterable[Version], transcripts: Sequence[Transcript] = ()) -> None:
        """Put these versions in force, and note the conversations that are wanted."""
        with self.store.writing():
            last = {_lineage(v): (v.id, v.about) for v in self.versions.read()}
            wanted = {v.id: v for v in versions}.values()
            if new := [v for v in wanted if last.get(_lineage(v)) != (v.id, v.about)]:
                self.versions.append(new)
            known = {conversation.id for conversation in self.conversations.read()}
            if unknown := [t for t in transcripts if t.id not in known]:
                self.conversations.append(map(_conversation, unknown))


def _slot(version: Version) -> str:
    """There is one auditor at a time: targets that faced different ones cannot be compared."""
    return "" if version.part == "auditor" else version.name


def _lineage(version: Version) -> tuple[Part, str]:
    """A chatbot's version is written again when it is run after another, and so is the latest."""
    return version.part, chatbot_of(version) if version.part == "target" else _slot(version)


def _run_of(conversation: Conversation) -> tuple[str, str, str, int]:
    return conversation.auditor, conversation.target, conversation.scenario, conversation.run


def _conversation(transcript: Transcript) -> Conversation:
    return Conversation(
        id=transcript.id,
        auditor=transcript.auditor.id,
        target=transcript.target.id,
        scenario=transcript.scenario.id,
        run=transcript.run,
        restart=transcript.restart or None,
        options=transcript.options or None,
    )


class Stored:
    def __init__(
        self,
        versions: list[Version],
        conversations: list[Conversation],
        turns: list[Turn],
        judgements: list[Judgement],
        left_out: Sequence[str],
    ) -> None:
        latest = {(v.part, _slot(v)): v for v in versions}.values()
        unwanted = {name.casefold() for name in left_out}
        out = {v.id: v for v in latest if v.part in _OPTIONAL and v.name.casefold() in unwanted}
        self.in_force = {v.id: v for v in latest if v.id not in out}
        self.left_out = sorted({v.name for v in out.values()})
        self.turns = {turn.id: turn for turn in settled(turns)}
        self.failed_tries = Counter(turn.id for turn in turns if turn.failure)
        self.every_judgement = {judgement.id: judgement for judgement in settled(judgements)}
        self.failed_judgings = Counter(one.id for one in judgements if one.failure)
        self._failed = grouped((turn for turn in turns if turn.failure), lambda t: t.conversation)
        self._versions = {v.id: v for v in (IMPORTED, *versions)}
        self._written = {v.id: at for at, v in enumerate(versions)}
        self._conversations = {c.id: c for c in conversations}
        self._starts = grouped(conversations, _run_of)
        runs = [starts[-1] for starts in self._starts.values()]
        live = {IMPORTED.id, *self.in_force}
        self.transcripts = [
            self.transcript(c.id) for c in runs if live >= {c.auditor, c.target, c.scenario}
        ]
        current = live | out.keys()
        self.superseded = sum(not current >= {c.auditor, c.target, c.scenario} for c in runs)

    def transcript(self, conversation: str) -> Transcript:
        """Any conversation that was begun, in force or not."""
        c, versions = self._conversations[conversation], self._versions
        parts = versions[c.auditor], versions[c.target], versions[c.scenario]
        transcript = Transcript(
            c.id, c.run, *parts, restart=c.restart or 0, options=c.options or ()
        )
        while transcript.next_speaker and (turn := self.turns.get(transcript.key)):
            transcript = transcript.after(turn)
            if turn.failure:
                break
        return transcript

    def resumed(self, transcript: Transcript) -> Transcript:
        """A wanted conversation as far as it has got, under the wanted versions of its parts."""
        if not (starts := self._starts.get(_run_of(_conversation(transcript)))):
            return transcript
        stored = self.transcript(starts[-1].id)
        return replace(stored, target=transcript.target, scenario=transcript.scenario)

    def failures(self, transcript: Transcript) -> list[Turn]:
        """Every failed try in this run, oldest first, even where a later one was answered."""
        starts = self._starts.get(_run_of(_conversation(transcript)), [])
        return [turn for start in starts for turn in self._failed.get(start.id, [])]

    @cached_property
    def chatbots(self) -> dict[str, list[Version]]:
        """Each chatbot's versions that are in force. The last is the one that was run last."""
        targets = sorted(self.named("target").values(), key=lambda v: self._written[v.id])
        return dict(grouped(targets, chatbot_of))

    def named(self, part: Part) -> dict[str, Version]:
        return {v.name: v for v in self.in_force.values() if v.part == part}

    @cached_property
    def finished(self) -> list[Transcript]:
        return [transcript for transcript in self.transcripts if not transcript.next_speaker]

    @cached_property
    def judgements(self) -> dict[str, list[Judgement]]:
        """Those in force, by conversation."""
        keys, found = {transcript.key for transcript in self.finished}, defaultdict(list)
        for one in self.every_judgement.values():
            if one.transcript in keys and self.in_force.keys() >= set(one.basis):
                found[one.conversation].append(one)
        return dict(found)
