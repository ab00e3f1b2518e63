"""Holds the conversations. All advance together, a turn a round, and each is stored at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from msgspec import structs

from empathykit.audit.auditor import SLIPS, Auditor, model_content
from empathykit.audit.records import Turn, Version, version
from empathykit.audit.scenarios import Scenario
from empathykit.audit.settings import Target
from empathykit.audit.store import AuditStore, Stored, Transcript, begun
from empathykit.errors import EmpathyKitError
from empathykit.llm import open_model
from empathykit.llm.base import REFUSED, Model, Prompt, Reply
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Keeper, Run, Task, Work, ask_into

_TRIES = 3  # at one of the auditor's turns, in one command
SAMPLES_APART = 1000  # a retry's seed must not be that of another run


def wanted(
    auditor: Auditor, targets: Sequence[Target], scenarios: Sequence[Scenario], runs: int
) -> list[Transcript]:
    briefs = [auditor.briefed(scenario) for scenario in scenarios]
    bots = [target_version(target) for target in targets]
    return [
        begun(auditor.version, bot, brief, run)
        for run in range(1, runs + 1)
        for brief in briefs
        for bot in bots
    ]


def target_version(target: Target) -> Version:
    content = model_content(target.spec) | {"system": target.system}
    return version("target", target.spec.name, content)


def target_prompt(transcript: Transcript) -> Prompt:
    """The target's own system prompt and what has been said: nothing of the scenario."""
    *earlier, last = (line["text"] for line in transcript.lines)
    history = tuple(zip(earlier[::2], earlier[1::2], strict=True))
    return Prompt(transcript.target.content["system"], last, history)


def _target_fill(_: Transcript, turn: Turn, reply: Reply) -> Turn:
    """A target that refuses in words has replied, and is judged on it.

    With "refusal" as the finish reason, a provider's filter stopped it, and the text is a stump.
    """
    if turn.failure == REFUSED and reply.raw and reply.finish_reason != "refusal":
        return structs.replace(turn, failure=None, text=reply.raw)
    return turn if turn.failure else structs.replace(turn, text=reply.text)


@contextmanager
def speaking_of(name: str) -> Iterator[None]:
    try:
        yield
    except EmpathyKitError as error:
        raise EmpathyKitError(f"{name}: {error}") from None


class _Side:
    """The auditor or one target, over all the rounds of a command."""

    def __init__(self, ledger: AuditStore, spec: ModelSpec, role: str, earlier: list[Turn]) -> None:
        self.spec, self.title, self.reused = spec, f"{spec.name} ({role})", len(earlier)
        served = {t.call.returned_model for t in earlier if t.call and t.call.returned_model}
        self.keeper = Keeper(ledger.store, ledger.turns, self.title, served)
        self.model: Model | None = None

    def open(self, budget: Budget) -> None:
        with speaking_of(self.title):
            self.model = open_model(self.spec, budget, proven=self.reused > 0)


class Rounds:
    def __init__(
        self, ledger: AuditStore, stored: Stored, transcripts: Sequence[Transcript]
    ) -> None:
        self._ledger, self._tries = ledger, stored.failed_tries.copy()
        self.transcripts = {t.id: stored.resumed(t) for t in transcripts}
        self._stalled: set[str] = set()

    def hold(self, auditor: Auditor, targets: Sequence[Target], budget: Budget) -> list[Run]:
        everything = list(self.transcripts.values())
        asked = [turn for t in everything for turn in t.turns if turn.speaker == "person"]
        person = _Side(self._ledger, auditor.spec, "auditor", asked)
        bots = []
        for target in targets:
            own = (turn for t in everything for turn in t.turns if turn.source == target.spec.name)
            replies = [turn for turn in own if turn.speaker == "chatbot"]
            bots.append(_Side(self._ledger, target.spec, "target", replies))
        # A missing key or model shows now, before anything is paid for or put in force.
        if unfinished := {t.target.name for t in everything if t.next_speaker}:
            for side in (person, *(bot for bot in bots if bot.spec.name in unfinished)):
                side.open(budget)
        parts = (part for t in everything for part in (t.auditor, t.target, t.scenario))
        self._ledger.enter(parts, everything)

        while live := self._waiting("person") + self._waiting("chatbot"):
            turn = min(len(t.lines) for t in live) // 2 + 1
            say(f"Turn {turn} of {live[0].most_turns}, with {len(live):,} conversations open")
            waiting = self._waiting("person")
            for _ in range(_TRIES):
                done = self._ask(person, waiting, auditor.prompt, auditor.fill, auditor.schema)
                waiting = [t for t in done if t.failure in SLIPS]
            for bot in bots:
                waiting = [t for t in self._waiting("chatbot") if t.target.name == bot.spec.name]
                self._ask(bot, waiting, target_prompt, _target_fill)
        return [side.keeper.run(side.reused) for side in (person, *bots)]

    def _waiting(self, speaker: str) -> list[Transcript]:
        """Those that failed in an earlier command go last, so that they never block the rest."""
        found = [t for t in self.transcripts.values() if t.id not in self._stalled]
        return sorted(
            (t for t in found if t.next_speaker == speaker), key=lambda t: bool(t.failure)
        )

    def _ask(
        self,
        side: _Side,
        waiting: Sequence[Transcript],
        prompt: Callable[[Transcript], Prompt],
        fill: Callable[[Transcript, Turn, Reply], Turn],
        schema: dict[str, object] | None = None,
    ) -> list[Transcript]:
        def filled(blank: Turn, reply: Reply) -> Turn:
            before = self.transcripts[blank.conversation]
            turn = fill(before, blank, reply)
            self.transcripts[before.id] = before.after(turn)
            self._tries[turn.id] += bool(turn.failure)
            (self._stalled.add if turn.failure else self._stalled.discard)(before.id)
            return turn

        tasks = [
            Task(
                replace(prompt(t), sample=t.run - 1 + SAMPLES_APART * self._tries[t.key]), _blank(t)
            )
            for t in waiting
        ]
        if tasks and side.model:
            with speaking_of(side.title):
                ask_into(side.keeper, side.spec, [Work(tasks, filled, schema=schema)], side.model)
        return [self.transcripts[t.id] for t in waiting]


def _blank(transcript: Transcript) -> Turn:
    return Turn(
        id=transcript.key,
        item=transcript.scenario.name,
        source=transcript.target.name,
        conversation=transcript.id,
        position=len(transcript.turns) + 1,
        speaker=transcript.next_speaker or "person",
    )


def imagined(transcript: Transcript, tokens: dict[str, int]) -> Iterator[Transcript]:
    """Each state from here to the last turn, with filler of these lengths for what is unsaid."""
    yield transcript
    while speaker := transcript.next_speaker:
        filler = structs.replace(_blank(transcript), text="abc " * tokens[speaker])
        yield (transcript := transcript.after(filler))
