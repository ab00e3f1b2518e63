"""Holds the conversations. All advance together, a turn a round, and each is stored at once.

A model whose calls go through a provider batch takes no more until that is collected, so with
batches each command moves the conversations on by one message.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from msgspec import structs

from empathykit.audit.auditor import SLIPS, Auditor
from empathykit.audit.records import Chosen, Speaker, Turn
from empathykit.audit.scenarios import Scenario
from empathykit.audit.store import AuditStore, Transcript, begun
from empathykit.audit.targets.target import Target
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import REFUSED, Prompt, Reply
from empathykit.llm.money import tokens_in
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Run, Task, Work, Workload
from empathykit.runner.loop import Problems
from empathykit.runner.model_run import ModelRun
from empathykit.runner.options import Options
from empathykit.runner.provider_batches import PaidStage

_TRIES = 3  # at one of the auditor's turns, in one command
_SESSIONS = 16  # conversations at a time, where a target keeps its own history
SAMPLES_APART = 1000  # a retry's seed must not be that of another run
# Tokens in a turn, until there are stored turns to measure; and in the JSON around the auditor's.
_ASSUMED_TOKENS = {"person": 70, "chatbot": 300}
_JSON_TOKENS = 15


def wanted(
    auditor: Auditor,
    targets: Sequence[Target],
    scenarios: Sequence[Scenario],
    runs: int,
    options: Chosen,
) -> list[Transcript]:
    played = [auditor.scenario_version(scenario) for scenario in scenarios]
    return [
        begun(auditor.version, target.version, scenario, run, options)
        for run in range(1, runs + 1)
        for scenario in played
        for target in targets
    ]


def target_prompt(transcript: Transcript) -> Prompt:
    """The target's own system prompt and what has been said: nothing of the scenario."""
    *earlier, last = (line["text"] for line in transcript.lines)
    history = tuple(zip(earlier[::2], earlier[1::2], strict=True))
    return Prompt(transcript.target.content["system"], last, history, conversation=transcript.id)


def _target_fill(turn: Turn, reply: Reply) -> Turn:
    """A target that refuses in words has replied, and is judged on it.

    With "refusal" as the finish reason, a provider's filter stopped it, and the text is a stump.
    """
    if turn.failure == REFUSED and reply.raw and reply.finish_reason != "refusal":
        return structs.replace(turn, failure=None, text=reply.raw)
    return turn if turn.failure else structs.replace(turn, text=reply.text)


class Conversations:
    """The wanted conversations, from where the store has them."""

    def __init__(
        self,
        store: AuditStore,
        auditor: Auditor,
        targets: Sequence[Target],
        transcripts: Sequence[Transcript],
        options: Options,
    ) -> None:
        self._store, self._auditor, self._options = store, auditor, options
        self._targets = [target.spec for target in targets]
        self._openers = {target.spec.name: target.open for target in targets}
        if options.batch and not any(spec.has_batches for spec in (auditor.spec, *self._targets)):
            raise EmpathyKitError(
                "Neither the auditor nor a target has a Batch API of OpenAI's kind. "
                "Run it without --batch."
            )
        self.stored = store.load()
        self.transcripts = {t.id: t for t in map(self.stored.resumed, transcripts)}
        self._tries = self.stored.failed_tries.copy()
        self._stalled: set[str] = set()  # by a failure in this command
        self._problems = Problems()
        self._has_sessions = False
        self._group: list[str] = []  # the conversations that are being held

    def estimate(self) -> tuple[list[Run], list[Transcript]]:
        """Also the transcripts at full length, with filler, for an estimate of judging them."""
        tokens = {spec.name: self._turn_tokens(spec) for spec in self._targets}
        states = [s for t in self.transcripts.values() for s in _imagined(t, tokens[t.target.name])]
        person = fmean(lengths["person"] for lengths in tokens.values()) + _JSON_TOKENS
        models = [self._model(self._auditor.spec, "person", states, person)]
        for spec in self._targets:
            models.append(self._model(spec, "chatbot", states, tokens[spec.name]["chatbot"]))
        return [model.estimate() for model in models], [s for s in states if not s.next_speaker]

    def hold(self) -> list[Run]:
        """A model that cannot go on stops only the conversations that wait for it."""
        person = self._model(self._auditor.spec, "person")
        bots = {spec.name: self._model(spec, "chatbot") for spec in self._targets}
        models, batched = [person, *bots.values()], set()
        for model in models:
            with self._problems.noting(model.workload.title):
                batched |= model.collect()
        if batched and not self._options.batch:
            say("This run found a batch, so it only collects. With --batch it would go on.")
        elif not self._problems:
            self._begin(person, bots)
            for group in self._groups():
                self._group = group
                self._converse(person, bots)
        runs = [model.summary() for model in models]
        self._problems.raise_any(runs)
        return runs

    def _begin(self, person: ModelRun[Turn], bots: dict[str, ModelRun[Turn]]) -> None:
        """A missing key or model shows now, before anything is paid for or put in force."""
        unfinished = {t.target.name for t in self.transcripts.values() if t.next_speaker}
        with self._problems.noting(person.workload.title):
            if unfinished:
                person.open()
        for name in filter(unfinished.__contains__, bots):
            with self._problems.noting(bots[name].workload.title):
                if getattr(bots[name].open(self._openers[name]), "keeps_history", False):
                    self._start_sessions(name, person.is_batched)
        self._problems.raise_any([])
        everything = list(self.transcripts.values())
        parts = (part for t in everything for part in (t.auditor, t.target, t.scenario))
        self._store.enter(parts, everything)

    def _start_sessions(self, name: str, is_batched: bool) -> None:
        """An earlier command's session may have expired, or may hold a message twice."""
        if is_batched:
            raise EmpathyKitError(
                "it keeps its own history, and a session does not outlast a command. "
                "Run it without --batch."
            )
        self._has_sessions = True
        of_target = (t for t in self.transcripts.values() if t.target.name == name)
        if broken := [t for t in of_target if t.next_speaker and t.has_reply]:
            say(f"{name}: conversations that begin again, in new sessions: {len(broken):,}")
        for transcript in broken:
            del self.transcripts[transcript.id]
            again = transcript.restarted()
            self.transcripts[again.id] = again

    def _groups(self) -> list[list[str]]:
        """Sessions are held a few at a time, so that none lies idle and a crash loses few."""
        keys = [key for key, t in self.transcripts.items() if t.next_speaker]
        most = max(spec.concurrency for spec in self._targets)
        size = max(_SESSIONS, most) if self._has_sessions else len(keys) + 1
        return [keys[start : start + size] for start in range(0, len(keys), size)]

    def _converse(self, person: ModelRun[Turn], bots: dict[str, ModelRun[Turn]]) -> None:
        while live := [t for model in (person, *bots.values()) for t in self._ready_for(model)]:
            turn = min(len(t.lines) for t in live) // 2 + 1
            say(f"Turn {turn} of {live[0].most_turns}, with {len(live):,} conversations open")
            ready = self._ready_for(person)
            for _ in range(_TRIES):
                self._send(person, ready)
                now = (self.transcripts[t.id] for t in ready)
                ready = [t for t in now if t.failure in SLIPS and t.id in self._stalled]
            for bot in bots.values():
                self._send(bot, self._ready_for(bot))

    def _is_free(self, model: ModelRun[Turn]) -> bool:
        return model.workload.title not in self._problems and not model.waiting()

    def _ready_for(self, model: ModelRun[Turn]) -> list[Transcript]:
        """Those that failed in an earlier command go last, so that they never block the rest."""
        if not self._is_free(model):
            return []
        speaker: Speaker = "person" if model.workload.role == "auditor" else "chatbot"
        ready = _next_for(model.spec, speaker, map(self.transcripts.__getitem__, self._group))
        return sorted(
            (t for t in ready if t.id not in self._stalled), key=lambda t: bool(t.failure)
        )

    def _send(self, model: ModelRun[Turn], ready: Sequence[Transcript]) -> None:
        if ready and self._is_free(model):
            with self._problems.noting(model.workload.title):
                model.send([replace(model.workload.works[0], tasks=list(map(self._task, ready)))])

    def _model(
        self,
        spec: ModelSpec,
        speaker: Speaker,
        states: Sequence[Transcript] = (),
        tokens: float = 0,
    ) -> ModelRun[Turn]:
        """The auditor or a target. A dry run gives it every state that is to come."""
        earlier = [t for c in self.transcripts.values() for t in c.turns if t.speaker == speaker]
        stage: PaidStage
        if speaker == "person":
            stage, role, schema = "audit-auditor", "auditor", self._auditor.schema
        else:
            stage, role, schema = "audit-target", "target", None
            earlier = [turn for turn in earlier if turn.source == spec.name]
        tasks = [self._task(state) for state in _next_for(spec, speaker, states)]
        works = [Work(tasks, tokens, len(earlier), schema=schema)]
        workload = Workload(stage, spec, self._store.turns, works, self._fill, earlier, role=role)
        return ModelRun(self._store.store, workload, self._options)

    def _task(self, transcript: Transcript) -> Task[Turn]:
        prompt = self._auditor.prompt if transcript.next_speaker == "person" else target_prompt
        sample = transcript.run - 1 + SAMPLES_APART * self._tries[transcript.key]
        return Task(replace(prompt(transcript), sample=sample), blank_turn(transcript))

    def _fill(self, blank: Turn, reply: Reply) -> Turn:
        """A batch may hold turns of conversations that this command does not want."""
        key = blank.conversation
        before = self.transcripts.get(key) or self.stored.transcript(key)
        if blank.speaker == "person":
            turn = self._auditor.fill(before, blank, reply)
        else:
            turn = _target_fill(blank, reply)
        if key in self.transcripts:
            self.transcripts[key] = before.after(turn)
        if turn.failure:
            self._tries[turn.id] += 1
            self._stalled.add(key)
        else:
            self._stalled.discard(key)
        return turn

    def _turn_tokens(self, target: ModelSpec) -> dict[str, int]:
        """The likely length of each speaker's turns, in the conversations with this target."""
        held = (t for t in self.transcripts.values() if t.target.name == target.name)
        said = [line for transcript in held for line in transcript.lines]
        limits = {"person": self._auditor.spec.token_limit, "chatbot": target.token_limit}
        tokens = {}
        for speaker, assumed in _ASSUMED_TOKENS.items():
            lengths = [tokens_in(line["text"]) for line in said if line["speaker"] == speaker]
            tokens[speaker] = round(fmean(lengths or [min(assumed, limits[speaker] or assumed)]))
        return tokens


def _next_for(spec: ModelSpec, speaker: Speaker, among: Iterable[Transcript]) -> list[Transcript]:
    """Those in which this model speaks next."""
    found = [transcript for transcript in among if transcript.next_speaker == speaker]
    return found if speaker == "person" else [t for t in found if t.target.name == spec.name]


def blank_turn(transcript: Transcript) -> Turn:
    return Turn(
        id=transcript.key,
        item=transcript.scenario.name,
        source=transcript.target.name,
        conversation=transcript.id,
        position=len(transcript.turns) + 1,
        speaker=transcript.next_speaker or "person",
    )


def _imagined(transcript: Transcript, tokens: dict[str, int]) -> Iterator[Transcript]:
    """Each state from here to the last turn, with filler of these lengths for what is unsaid."""
    yield transcript
    while speaker := transcript.next_speaker:
        filler = structs.replace(blank_turn(transcript), text="abc " * tokens[speaker])
        yield (transcript := transcript.after(filler))
