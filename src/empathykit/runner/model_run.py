"""One model's part in a command: its calls are priced, made, or sent as a provider batch."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Generic

from empathykit.llm import money, open_model
from empathykit.llm.base import Model, Reply
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.progress import meter, say
from empathykit.runner.calls import Recorder, Run, T, Task, Work, Workload, answered, as_asked
from empathykit.runner.options import Options
from empathykit.runner.provider_batches import ProviderBatches
from empathykit.runner.screening import HeldReplies, Replies, Screen
from empathykit.runner.spending import budget_line, within_budget
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal

if TYPE_CHECKING:
    from empathykit.runner.batching import Batching


class ModelRun(Generic[T]):
    def __init__(self, store: Store, workload: Workload[T], options: Options) -> None:
        self.workload, self.spec, self._budget = workload, workload.spec, options.budget
        self.is_batched = options.batch and self.spec.has_batches
        self._store, self._recorder = store, Recorder(store, workload)
        self._batches = ProviderBatches(store.folder)
        self._held = HeldReplies(store.folder)
        self._screen = Screen(workload.earlier, self._held)
        self._model: Model | None = None

    def waiting(self) -> int:
        """How many of its calls a provider is holding."""
        return self._batches.calls(self.workload.stage, self.spec.name)

    def collect(self) -> set[str]:
        """Store its finished batches. Returns the ids of all calls in a batch, finished or not."""
        return self._batching().collect() if self.waiting() else set()

    def open(self, opener: Callable[[ModelSpec, Budget, bool], Model] | None = None) -> Model:
        """Shows a missing key or model before anything is paid for."""
        is_proven = any(not outcome.failure for outcome in self.workload.earlier)
        self._model = (opener or open_model)(self.spec, self._budget, is_proven)
        if self._budget.limit is not None or self._store.design.calls.budget is not None:
            money.require_prices(self.spec)
        for warning in self._unused_settings():
            say(warning)
        return self._model

    def _unused_settings(self) -> list[str]:
        writes = all(work.labels is None for work in self.workload.works)
        return self.spec.unused_settings(writes)

    def send(self, works: Sequence[Work[T]]) -> None:
        assert self._model is not None
        with within_budget(self._store, self._budget, is_paid=not self.spec.is_free):
            if self.is_batched:
                unpaid = without(works, self._held.read())
                if held := without(works, _ids(unpaid)):
                    self._call(self._model, held)
                for work in unpaid:
                    self._batching().submit(work, self._model, self._budget)
            else:
                self._call(self._model, works)

    def summary(self) -> Run:
        return replace(self._recorder.summary(), waiting=self.waiting())

    def unsent(self) -> list[Work[T]]:
        """Its work, less the calls that wait in a batch."""
        batches = self._batches.of(self.workload.stage, self.spec.name)
        blanks = (Journal(self._batches.blanks(b), self.workload.journal.kind) for b in batches)
        return without(self.workload.works, {r.id for journal in blanks for r in journal.read()})

    def estimate(self) -> Run:
        """What is left to send and its cost, found without a call, a key or a change."""
        spec, calls = self.spec, (outcome.call for outcome in self.workload.earlier)
        lengths = [used[1] for call in calls if call and (used := money.tokens_used(call.usage))]
        total = money.Estimate()
        for work in self.unsent():
            written = fmean(lengths) if lengths else work.reply_tokens
            total += money.estimate(spec, [task.prompt for task in work.tasks], written)
        if self.is_batched and total.cost:
            total = replace(total, cost=total.cost * spec.profile.batch_price)

        notes = self._unused_settings()
        if not spec.is_free and (line := budget_line(self._store)):
            notes.append(line)
        if lengths:
            notes.append(f"The length of a reply is the mean of {len(lengths):,} that are stored.")
        elif not spec.local:
            notes.append(
                "The length of a reply is a guess, and leaves out hidden reasoning. After a small "
                "run it is measured."
            )
        if lacking := spec.lacks():
            notes.append(f"To run, it needs {lacking}.")
        if objection := spec.profile.objection(spec.request):
            notes.append(f"It would not run: {objection}.")
        return replace(self.summary(), estimate=total, notes=tuple(notes) if total.calls else ())

    def _call(self, model: Model, works: Sequence[Work[T]]) -> None:
        """New calls of every kind go before any that failed in an earlier command."""
        fresh = without(works, {outcome.id for outcome in self.workload.earlier if outcome.failure})
        retries = without(works, _ids(fresh))
        with meter(self.spec.name, sum(len(work.tasks) for work in works)) as advance:

            def record(work: Work[T], tasks: Mapping[str, Task[T]], replies: Replies) -> None:
                asked = ((as_asked(self.spec, work, tasks[name]), r) for name, r in replies)
                self._recorder.store([answered(*pair, self.workload.fill) for pair in asked])

            for work in (*fresh, *retries):
                tasks = {task.blank.id: task for task in work.tasks}
                self._ask(model, work, partial(record, work, tasks), advance)

    def _ask(
        self,
        model: Model,
        work: Work[T],
        record: Callable[[Replies], None],
        advance: Callable[[int], object],
    ) -> None:
        held = self._screen.resume(task.blank.id for task in work.tasks)
        tasks = [task for task in work.tasks if task.blank.id not in held]
        prompts = [task.prompt for task in tasks]

        def deliver(replies: Sequence[tuple[int, Reply]]) -> None:
            named = [(tasks[at].blank.id, reply) for at, reply in replies]
            if self.spec.local:  # it reads its own template, and so knows where its notes begin
                record(named)
            else:
                self._screen.pass_on(record, named)
            advance(len(replies))

        try:
            if held:
                advance(len(held))
            if work.labels is None:
                model.write(prompts, deliver, work.schema)
            else:
                model.choose(prompts, work.labels, deliver, work.reasons)
        finally:
            self._screen.release(record)

    def _batching(self) -> "Batching[T]":
        from empathykit.runner.batching import Batching  # which imports openai

        return Batching(self.workload, self._batches, self._recorder, self._screen)


def _ids(works: Sequence[Work[T]]) -> set[str]:
    return {task.blank.id for work in works for task in work.tasks}


def without(works: Sequence[Work[T]], ids: Collection[str]) -> list[Work[T]]:
    """The works that have a task left once these records are taken out."""
    rest = (replace(w, tasks=[t for t in w.tasks if t.blank.id not in ids]) for w in works)
    return [work for work in rest if work.tasks]
