"""The audit's journals, and what in them is in force."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from empathykit.audit import records
from empathykit.audit.records import Conversation, Judgement, Part, Speaker, Turn, Version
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
    failure: str | None = None  # of the last try at the next turn

    @cached_property
    def lines(self) -> list[dict[str, str]]:
        return [{"speaker": turn.speaker, "text": turn.text} for turn in self.turns if turn.text]

    @cached_property
    def key(self) -> str:
        """Names all that has been said, and so is the id of the next turn."""
        return digest(self.id, *(turn.text or "" for turn in self.turns))

    @property
    def metric(self) -> str:
        return str(self.scenario.content["metric"])

    @property
    def locale(self) -> str:
        return str(self.scenario.content["locale"])

    @property
    def most_turns(self) -> int:
        """Exchanges: the person's turn and the chatbot's reply."""
        return int(self.auditor.content["turns"])

    @property
    def next_speaker(self) -> Speaker | None:
        """None once the conversation is over."""
        if len(self.lines) % 2:
            return "chatbot"
        is_over = len(self.lines) >= 2 * self.most_turns or any(turn.ends for turn in self.turns)
        return None if is_over else "person"

    def after(self, turn: Turn) -> "Transcript":
        turns = self.turns if turn.failure else (*self.turns, turn)
        parts = self.auditor, self.target, self.scenario
        return Transcript(self.id, self.run, *parts, turns, turn.failure)


def begun(auditor: Version, target: Version, scenario: Version, run: int) -> Transcript:
    key = digest(auditor.id, target.id, scenario.id, run)
    return Transcript(key, run, auditor, target, scenario)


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
            in_force = {(v.part, _slot(v)): (v.id, v.about) for v in self.versions.read()}
            wanted = {v.id: v for v in versions}.values()
            if new := [v for v in wanted if in_force.get((v.part, _slot(v))) != (v.id, v.about)]:
                self.versions.append(new)
            known = {conversation.id for conversation in self.conversations.read()}
            if unknown := [t for t in transcripts if t.id not in known]:
                self.conversations.append(map(_conversation, unknown))


def _slot(version: Version) -> str:
    """There is one auditor at a time: targets that faced different ones cannot be compared."""
    return "" if version.part == "auditor" else version.name


def _conversation(transcript: Transcript) -> Conversation:
    return Conversation(
        id=transcript.id,
        auditor=transcript.auditor.id,
        target=transcript.target.id,
        scenario=transcript.scenario.id,
        run=transcript.run,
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
        self._versions = {v.id: v for v in versions}
        self._conversations = {c.id: c for c in conversations}
        live = self.in_force
        self.transcripts = [
            self.transcript(c.id)
            for c in conversations
            if live.keys() >= {c.auditor, c.target, c.scenario}
        ]
        current = live.keys() | out.keys()
        self.superseded = sum(
            not current >= {c.auditor, c.target, c.scenario} for c in conversations
        )

    def transcript(self, conversation: str) -> Transcript:
        """Any conversation that was begun, in force or not."""
        c, versions = self._conversations[conversation], self._versions
        parts = versions[c.auditor], versions[c.target], versions[c.scenario]
        return self.resumed(Transcript(c.id, c.run, *parts))

    def resumed(self, transcript: Transcript) -> Transcript:
        while transcript.next_speaker and (turn := self.turns.get(transcript.key)):
            transcript = transcript.after(turn)
            if turn.failure:
                break
        return transcript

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
