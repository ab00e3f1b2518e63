"""Asks a model for a list of records, and stores each as its answer arrives."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from empathykit.errors import listing
from empathykit.llm import open_model
from empathykit.llm.base import Model, Prompt, Reply
from empathykit.llm.money import Budget, Estimate, amount
from empathykit.llm.refusals import refusal_in
from empathykit.llm.spec import LOCAL_DEFAULTS, ModelSpec
from empathykit.progress import meter, say
from empathykit.study.records import Call, Outcome, digest, now
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal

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


@dataclass(frozen=True)
class Task(Generic[T]):
    prompt: Prompt
    blank: T  # the record, less what the model will say


@dataclass(frozen=True)
class Work(Generic[T]):
    """Calls of one kind. `fill` gets each blank with its `call` and `failure` set already."""

    tasks: Sequence[Task[T]]
    fill: Fill[T]
    reused: int = 0
    labels: Sequence[str] | None = None  # with these the model chooses; without, it writes
    schema: dict[str, Any] | None = None
    reasons: bool = False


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
    defaults = LOCAL_DEFAULTS if spec.local and work.labels is None else {}
    call = Call(
        requested_model=spec.model_name,
        settings={**defaults, **spec.request, **(added or {})},
        prompt_hash=prompt_hash(task.prompt),
    )
    return replace(task.blank, call=call)


def answered(asked: T, reply: Reply, fill: Fill[T]) -> T:
    assert asked.call is not None
    call = replace(
        asked.call,
        returned_model=reply.model,
        settings=asked.call.settings | (reply.added or {}),
        finish_reason=reply.finish_reason,
        usage=reply.usage,
        text=reply.raw,
        cost=reply.cost,
        attempts=reply.attempts if reply.attempts > 1 else None,
    )
    return fill(replace(asked, created=now(), failure=reply.failure, call=call), reply)


class Keeper(Generic[T]):
    """Stores one model's records, and counts them for its summary."""

    def __init__(
        self, store: Store, journal: Journal[T], name: str, served: Collection[str] = ()
    ) -> None:
        """`served` has the model names that earlier answers came under."""
        self._store, self._journal, self._name = store, journal, name
        self._served = list(served)
        self._failures: Counter[str] = Counter()
        self._new = self._truncated = self._refusals = 0
        self._cost: float | None = None

    def keep(self, records: Sequence[T]) -> None:
        with self._store.writing():
            self._journal.append(records)
        for record in records:
            if record.call and record.call.cost is not None:
                self._cost = (self._cost or 0) + record.call.cost
            if record.failure:
                self._failures[record.failure] += 1
                continue
            self._new += 1
            self._truncated += getattr(record, "truncated", False)
            self._refusals += bool(refusal_in(getattr(record, "text", None) or ""))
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

    def run(self, reused: int, waiting: int = 0) -> Run:
        failures = dict(self._failures.most_common())
        notes = [f"{self._refusals:,} of the new replies read as refusals."] * bool(self._refusals)
        counts = self._new, reused, self._truncated, failures, self._cost, waiting
        return Run(self._name, *counts, notes=tuple(notes))


def ask(
    store: Store,
    journal: Journal[T],
    spec: ModelSpec,
    works: Sequence[Work[T]],
    model: Model | None = None,
    budget: Budget | None = None,
) -> Run:
    """Make every call. Pass `model` to use one that is open already, with its own budget."""
    keeper = Keeper(store, journal, spec.name)
    reused = sum(work.reused for work in works)
    if any(work.tasks for work in works):
        ask_into(keeper, spec, works, model or open_model(spec, budget, proven=reused > 0))
    return keeper.run(reused)


def ask_into(keeper: Keeper[T], spec: ModelSpec, works: Sequence[Work[T]], model: Model) -> None:
    with meter(spec.name, sum(len(work.tasks) for work in works)) as advance:

        def deliver(work: Work[T], replies: Sequence[tuple[int, Reply]]) -> None:
            asked = ((as_asked(spec, work, work.tasks[at]), reply) for at, reply in replies)
            keeper.keep([answered(blank, reply, work.fill) for blank, reply in asked])
            advance(len(replies))

        for work in works:
            prompts = [task.prompt for task in work.tasks]
            if prompts and work.labels is None:
                model.write(prompts, partial(deliver, work), work.schema)
            elif prompts and work.labels is not None:
                model.choose(prompts, work.labels, partial(deliver, work), work.reasons)
