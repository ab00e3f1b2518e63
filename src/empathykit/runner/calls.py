"""The calls that a model is to make, and the records that are stored as it answers."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from empathykit.errors import listing
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.loops import is_looping
from empathykit.llm.money import Estimate, amount
from empathykit.llm.refusals import refusal_in
from empathykit.llm.spec import ModelSpec
from empathykit.llm.thinking import has_markup
from empathykit.progress import say
from empathykit.runner.provider_batches import PaidStage
from empathykit.study.records import Call, Outcome, digest, now
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal
from empathykit.study.views.call_notes import served_models

T = TypeVar("T", bound=Outcome)

Fill = Callable[[T, Reply], T]


@dataclass(frozen=True)
class Run:
    """What one source or judge did in one command or, after a dry run, would do."""

    name: str
    new: int
    reused: int
    truncated: int
    failures: dict[str, int]  # reason -> count
    cost: float | None = None  # where the settings have prices
    waiting: int = 0  # calls in a provider's batch that is not finished
    estimate: Estimate | None = None  # after a dry run
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = [str(self.estimate or f"{self.new:,} new"), f"{self.reused:,} already stored"]
        if self.waiting:
            parts.append(f"{self.waiting:,} waiting in a batch")
        if self.truncated:
            parts.append(f"{self.truncated:,} cut off at the token limit")
        if self.failures:
            reasons = (f"{count:,} x {reason}" for reason, count in self.failures.items())
            parts.append(f"{sum(self.failures.values()):,} failed ({listing(reasons, 3)})")
        if self.cost:
            parts.append(f"cost {amount(self.cost)}")
        notes = (f"  {line}".rstrip() for note in self.notes for line in note.splitlines())
        return "\n".join([f"{self.name}: {', '.join(parts)}", *notes])


def describe(runs: Sequence[Run]) -> str:
    """Each run, with the total of a dry run and what to do about a batch."""
    lines = [str(run) for run in runs]
    estimates = [run.estimate for run in runs if run.estimate]
    if len(estimates) > 1:
        lines.append(f"In all: {sum(estimates, Estimate())}")
    if any(run.waiting for run in runs):
        lines.append("A batch can take a day. Run the command again to collect it.")
    return "\n".join(lines)


def failed_calls(runs: Sequence[Run]) -> int:
    return sum(sum(run.failures.values()) for run in runs)


@dataclass(frozen=True)
class Task(Generic[T]):
    prompt: Prompt
    blank: T  # the record, less what the model will say


@dataclass(frozen=True)
class Work(Generic[T]):
    """Calls of one kind."""

    tasks: Sequence[Task[T]]
    reply_tokens: float  # a guess for a dry run, until stored calls show better
    reused: int = 0
    labels: Sequence[str] | None = None  # with these the model chooses; without, it writes
    schema: dict[str, Any] | None = None
    reasons: bool = False


@dataclass(frozen=True)
class Workload(Generic[T]):
    """What one model has done and has left to do: all that the runner needs from a stage."""

    stage: PaidStage
    spec: ModelSpec
    journal: Journal[T]
    works: Sequence[Work[T]]
    # Gets each blank with its `call` and `failure` set. One from a provider batch may have been
    # asked for under other options or settings than this command's.
    fill: Fill[T]
    earlier: Sequence[Outcome]  # what this version of the model has stored
    register: Callable[[], None] = lambda: None  # stores that version, before its first call
    review: Callable[[], Sequence[str]] = tuple  # what to say afterwards of all that it has made
    notes: Sequence[str] = ()  # what to say in a dry run too
    role: str | None = None

    @property
    def title(self) -> str:
        return f"{self.spec.name} ({self.role})" if self.role else self.spec.name


def still_to_do(keys: Iterable[str], tried: Mapping[str, Outcome]) -> list[str]:
    """New work first, then failures, oldest first: ones that always fail never block the rest."""
    wanted = dict.fromkeys(keys)
    failed = [key for key, outcome in tried.items() if outcome.failure and key in wanted]
    return [key for key in wanted if key not in tried] + failed


def prompt_hash(prompt: Prompt) -> str:
    return digest(prompt.system, prompt.user, *prompt.history)


def as_asked(
    spec: ModelSpec, work: Work[T], task: Task[T], added: Mapping[str, Any] | None = None
) -> T:
    """The blank, with all that is known of its call before the answer."""
    call = Call(
        requested_model=spec.model_name,
        settings={**spec.used_request(writes=work.labels is None), **(added or {})},
        prompt_hash=prompt_hash(task.prompt),
    )
    return replace(task.blank, call=call)


def answered(asked: T, reply: Reply, fill: Fill[T]) -> T:
    assert asked.call is not None
    settings = asked.call.settings | (reply.added or {})
    if reply.has_thought and settings.get("reasoning_effort") == "none":
        del settings["reasoning_effort"]
    call = replace(
        asked.call,
        returned_model=reply.model,
        settings=settings,
        finish_reason=reply.finish_reason,
        usage=reply.usage,
        text=reply.raw,
        cost=reply.cost,
        attempts=reply.attempts if reply.attempts > 1 else None,
    )
    return fill(replace(asked, created=now(), failure=reply.failure, call=call), reply)


class Recorder(Generic[T]):
    """Stores one model's records, and counts them for its summary."""

    def __init__(self, store: Store, workload: Workload[T]) -> None:
        self._store, self._journal, self._name = store, workload.journal, workload.title
        self._reused = sum(work.reused for work in workload.works)
        self._served = list(served_models(workload.earlier))
        self._failures: Counter[str] = Counter()
        self._new = self._truncated = self._looped = self._refusals = self._thought = 0
        self._marked = 0
        self._forbids_thinking = workload.spec.reasoning_effort == "none"
        self._cost: float | None = None

    def store(self, records: Sequence[T]) -> None:
        with self._store.writing():
            self._journal.append(records)
        for record in records:
            if record.call and record.call.cost is not None:
                self._cost = (self._cost or 0) + record.call.cost
            if record.failure:
                self._failures[record.failure] += 1
                continue
            self._new += 1
            text = getattr(record, "text", None) or ""
            self._truncated += getattr(record, "truncated", False)
            self._looped += is_looping(text)
            self._marked += has_markup(text)
            self._refusals += bool(refusal_in(text))
            if self._forbids_thinking and record.call:
                self._thought += "reasoning_effort" not in record.call.settings
            self._watch(record.call.returned_model if record.call else None)

    def _watch(self, served: str | None) -> None:
        if served and served not in self._served:
            if self._served:
                say(
                    f"Warning: {self._name} was answered by {listing(self._served, 3)}, and now "
                    f"by {served}. If that is another model, press Ctrl-C and set `model` to a "
                    "dated name."
                )
            self._served.append(served)

    def summary(self) -> Run:
        failures = dict(self._failures.most_common())
        run = Run(self._name, self._new, self._reused, self._truncated, failures, self._cost)
        notes = []
        if self._refusals:
            notes.append(f"{self._refusals:,} of the new replies read as refusals.")
        if self._looped:
            notes.append(
                f"Warning: {self._looped:,} of the new replies repeat themselves in a loop. "
                "They are kept, as the model's own work. A temperature makes loops rarer."
            )
        if self._marked:
            notes.append(
                f"Warning: {self._marked:,} of the new replies hold tags or headings that may mark "
                "the model's thinking. Read them before anyone rates them."
            )
        if self._thought:
            notes.append(
                f"Warning: the model thought before {self._thought:,} of the new replies, though "
                "its reasoning_effort is 'none'. Their records leave that setting out."
            )
        return dataclasses.replace(run, notes=tuple(notes))
