"""Submits calls as provider batches, and collects them, so that no crash pays for one twice."""

import dataclasses
from collections.abc import Sequence
from datetime import datetime
from typing import Generic

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError
from empathykit.llm import money
from empathykit.llm.base import Model, Reply
from empathykit.llm.endpoint.batch import BatchApi, Declined, Progress, request_line, split
from empathykit.llm.endpoint.client import Endpoint
from empathykit.llm.endpoint.form import Form
from empathykit.llm.endpoint.trial import MOST_TRIALS
from empathykit.progress import say
from empathykit.runner.calls import Recorder, T, Task, Work, Workload, answered, as_asked
from empathykit.runner.provider_batches import ProviderBatch, ProviderBatches
from empathykit.runner.screening import Screen
from empathykit.study.records import Rating, digest
from empathykit.study.store.journal import Journal


class Batching(Generic[T]):
    def __init__(
        self, workload: Workload[T], batches: ProviderBatches, recorder: Recorder[T], screen: Screen
    ) -> None:
        self._workload, self._spec, self._journal = workload, workload.spec, workload.journal
        self._batches, self._recorder, self._screen = batches, recorder, screen
        self._api = BatchApi(workload.spec)

    def collect(self) -> set[str]:
        """Store what is finished. Returns the ids of all that were in a batch, finished or not."""
        batched: set[str] = set()
        for stored in self._batches.of(self._workload.stage, self._spec.name):
            try:
                if (noted := self._confirmed(stored)) is None:
                    continue
                blanks = Journal(self._batches.blanks(noted), self._journal.kind).read()
                batched.update(blank.id for blank in blanks)
                progress = self._api.progress(noted.batch or "")
                if progress.is_final:
                    self._store(noted, progress, blanks)
                else:
                    state = f"{progress.status}, with {progress.done:,} of {noted.count:,} done"
                    say(f"{self._spec.name}: {noted.batch} is {state.replace('_', ' ')}.")
            except Declined as error:
                path = self._batches.path(stored)
                raise EmpathyKitError(f"{error} To give that batch up, delete {path}.") from None
        return batched

    def _confirmed(self, noted: ProviderBatch) -> ProviderBatch | None:
        """A command may have ended between submitting a batch and noting its name."""
        if noted.base_url not in self._spec.urls[:1]:
            raise Declined(f"a batch of its calls waits at {noted.base_url}. Use that address.")
        if noted.batch is None:
            since = datetime.fromisoformat(noted.created).timestamp()
            noted = replace(noted, batch=self._api.find(noted.file, since))
            if noted.batch is None:
                self._batches.remove(noted)
                return None
            self._batches.write(noted)
        return noted

    def _store(self, noted: ProviderBatch, progress: Progress, blanks: list[T]) -> None:
        dimensions = {blank.id: blank.dimension for blank in blanks if isinstance(blank, Rating)}
        replies = self._api.replies(progress, noted.labels, dimensions)
        self._screen.learn(replies.values())
        before = self._journal.read()  # some are there already, if a crash cut this short
        have = {r.id for r in before if r.call and r.call.provider_batch == noted.batch}
        records = []
        for blank in blanks:
            if blank.id not in have and blank.call:
                reply = replies.get(blank.id) or Reply(failure=progress.unanswered)
                reply = self._screen.checked(reply)
                if noted.prices and (used := money.tokens_used(reply.usage)):
                    read = used[0] + money.cache_surcharge(reply.usage, self._spec.profile)
                    cost = (read * noted.prices[0] + used[1] * noted.prices[1]) / 1e6
                    reply = dataclasses.replace(reply, cost=round(cost, 10))
                asked = replace(blank, call=replace(blank.call, provider_batch=noted.batch))
                records.append(answered(asked, reply, self._workload.fill))
        self._recorder.store(records)
        self._batches.remove(noted)

    def submit(self, work: Work[T], endpoint: Model, budget: money.Budget) -> None:
        """After one ordinary call as a trial: a batch would take hours to show a wrong setting."""
        assert isinstance(endpoint, Endpoint)
        spec, tasks = self._spec, list(work.tasks)
        if budget.limit is not None and not spec.token_limit:
            raise EmpathyKitError(
                "a batch cannot be stopped part-way, so a budget for one needs a limit on the "
                "length of a reply. Give it max_tokens in the settings, or leave out --batch."
            )
        form = self._try_out(work, tasks, endpoint)
        costs = []
        for task in tasks:
            full = money.price(spec, *endpoint.expected_tokens(task.prompt)) or 0
            if not budget.allows(cost := full * spec.profile.batch_price):
                break
            budget.spent += cost
            costs.append(cost)
        covered = tasks[: len(costs)]

        lines = [request_line(task.blank.id, form.body(task.prompt)) for task in covered]
        for part in split(lines):
            file = self._api.upload(lines[part])
            self._submit(work, form, covered[part], file, sum(costs[part]))
        if len(covered) < len(tasks):
            raise budget.exhausted()

    def _try_out(self, work: Work[T], tasks: list[Task[T]], endpoint: Endpoint) -> Form:
        """Takes calls off `tasks` until one has given a result."""
        wanted = Form.of(self._spec, work.labels, work.reasons, work.schema)
        tried: list[T] = []

        def deliver(replies: Sequence[tuple[int, Reply]]) -> None:
            asked = as_asked(self._spec, work, tasks.pop(0))
            reply = self._screen.checked(replies[0][1])
            tried.append(answered(asked, reply, self._workload.fill))
            self._recorder.store(tried[-1:])

        while tasks and not (tried and tried[-1].failure is None):
            if len(tried) >= MOST_TRIALS:
                raise EmpathyKitError(
                    f"nothing was submitted, since {len(tried)} trial calls failed, the last "
                    f"with: {tried[-1].failure}. Check its settings, or leave out --batch."
                )
            endpoint.ask(wanted, [tasks[0].prompt], deliver)
        return endpoint.accepted(wanted) or wanted

    def _submit(
        self, work: Work[T], form: Form, tasks: Sequence[Task[T]], file: str, cost: float
    ) -> None:
        spec, share = self._spec, self._spec.profile.batch_price
        prices = None
        if spec.input_price is not None and spec.output_price is not None:
            prices = spec.input_price * share, spec.output_price * share
        noted = ProviderBatch(
            id=digest(spec.urls[0], file, tasks[0].blank.id),
            stage=self._workload.stage,
            name=spec.name,
            base_url=spec.urls[0],
            count=len(tasks),
            labels=tuple(work.labels) if work.labels else None,
            prices=prices,
            reserved=cost or None,
            file=file,
        )
        blanks = (as_asked(spec, work, task, form.added(task.prompt)) for task in tasks)
        self._batches.remove(noted)
        Journal(self._batches.blanks(noted), self._journal.kind).append_all(blanks)
        self._batches.write(noted)
        try:
            name = self._api.create(file)
        except Declined:
            self._batches.remove(noted)
            raise
        self._batches.write(replace(noted, batch=name))
        say(f"{spec.name}: submitted {len(tasks):,} calls as {name}.")
