"""Any OpenAI-compatible endpoint: one trial call, and then the rest concurrently."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import FILTERED, REFUSED, Deliver, Prompt, Reply
from empathykit.llm.endpoint import shortening, trial
from empathykit.llm.endpoint.access import Access
from empathykit.llm.endpoint.attempts import Address, Attempt, Server
from empathykit.llm.endpoint.background import run_to_the_end
from empathykit.llm.endpoint.faults import RESUME, Fault
from empathykit.llm.endpoint.form import Extras, Form
from empathykit.llm.endpoint.retrying import Caller, Stopped
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.llm.structured import Schema
from empathykit.progress import say

MOST_FAILURES_IN_A_ROW = 20

Queue = deque[tuple[int, Prompt]]


class Endpoint:
    tries_if_empty = 3  # few, since an empty reply is billed each time

    def __init__(self, spec: ModelSpec, budget: Budget, proven: bool) -> None:
        """`proven` says that these settings have given results before."""
        self._access = Access(spec)
        trial.refuse_known_faults(spec)
        self._spec, self._proven = spec, proven
        self._caller = Caller(spec, budget, self.tries_if_empty)
        self.expected_tokens = self._caller.expected_tokens
        self._accepted: dict[Extras, Extras] = {}
        self._arrived: list[tuple[int, Reply]] = []
        self._in_a_row, self._has_worked, self._has_shortened = 0, False, False

    def write(
        self, prompts: Sequence[Prompt], deliver: Deliver, schema: Schema | None = None
    ) -> None:
        self.ask(Form.of(self._spec, schema=schema), prompts, deliver)

    def choose(
        self,
        prompts: Sequence[Prompt],
        labels: Sequence[str],
        deliver: Deliver,
        reasons: bool = False,
    ) -> None:
        self.ask(Form.of(self._spec, labels, reasons), prompts, deliver)

    def ask(self, form: Form, prompts: Sequence[Prompt], deliver: Deliver) -> None:
        self._caller.stop.clear()
        run_to_the_end(self._ask_all(form, deque(enumerate(prompts)), deliver), self._caller.stop)

    def accepted(self, form: Form) -> Form | None:
        """The form less what the endpoint refuses, once a trial has been answered."""
        extras = self._accepted.get(form.extras)
        return None if extras is None else replace(form, extras=extras)

    def _address(self, url: str) -> Address:
        return Server(url, self._spec, self._access)

    async def _ask_all(self, form: Form, queue: Queue, deliver: Deliver) -> None:
        async with AsyncExitStack() as clients:
            servers = [self._address(url) for url in self._spec.urls]
            for server in servers:
                clients.push_async_callback(server.close)
            self._caller.servers = servers
            with suppress(Stopped):
                while queue and not self.accepted(form):
                    await self._try_out(form, *queue.popleft(), deliver)
            workers = range(min(self._spec.concurrency, len(queue)))
            form = self.accepted(form) or form
            # After a fatal error, calls that are in flight still finish and are delivered.
            ends = await asyncio.gather(
                *(self._work(at, form, queue, deliver) for at in workers), return_exceptions=True
            )
        if fatal := next(filter(None, ends), None):
            raise fatal

    async def _try_out(self, wanted: Form, position: int, prompt: Prompt, deliver: Deliver) -> None:
        """The trial is a real call and its answer is kept, so it costs nothing extra."""
        for form in wanted.plainer():
            attempt = await self._caller.call(form, prompt)
            self._stop_if_fatal(position, attempt, deliver)
            if attempt.fault is not Fault.REJECTED:
                break
        reply = attempt.reply
        if attempt.fault is None and (reply.text or reply.truncated):
            try:
                trial.refuse_ignored_settings(self._spec, reply)
            except EmpathyKitError:  # paid for, so kept, but it is not what the settings describe
                deliver([(position, reply.failed("the endpoint ignored a setting"))])
                raise
            for shortcoming in trial.shortcomings(wanted, form, reply):
                say(f"{self._spec.name}: the endpoint {shortcoming}.")
            self._accepted[wanted.extras] = form.extras
        deliver([(position, reply)])
        self._count(attempt)
        if attempt.fault and not self._proven:
            trial.give_up_if_hopeless(self._spec, attempt, self._in_a_row)

    async def _work(self, number: int, form: Form, queue: Queue, deliver: Deliver) -> None:
        caller = self._caller
        try:
            while queue and not caller.stop.is_set():
                if number >= caller.pace.concurrency:
                    await asyncio.sleep(0.05)
                    continue
                position, prompt = queue.popleft()
                attempt = await caller.call(form, prompt)
                self._stop_if_fatal(position, attempt, deliver)
                # Replies that arrive together share one write to the disk. No worker goes on
                # until its own is there, so a crash loses only calls in flight.
                self._arrived.append((position, attempt.reply))
                await asyncio.sleep(0)
                if arrived := self._arrived:
                    self._arrived = []
                    deliver(arrived)
                self._count(attempt)
        except Stopped:
            pass
        except Exception:
            caller.stop.set()
            raise

    def _stop_if_fatal(self, position: int, attempt: Attempt, deliver: Deliver) -> None:
        """The call is stored only if its earlier attempts cost something."""
        if attempt.fatal:
            if attempt.reply.cost:
                deliver([(position, attempt.reply)])
            raise EmpathyKitError(attempt.fatal)

    def _count(self, attempt: Attempt) -> None:
        """Until one call has worked, any failure may mean that none ever will."""
        if attempt.reply.failure == shortening.SHORTENED and not self._has_shortened:
            self._has_shortened = True
            say(f"Warning: {self._spec.name}: {shortening.ADVICE}")
        self._has_worked = self._has_worked or not attempt.reply.failure
        is_prompts_own = self._proven and attempt.reply.failure in (FILTERED, REFUSED)
        is_suspect = attempt.fault or not (self._has_worked or is_prompts_own)
        self._in_a_row = self._in_a_row + 1 if is_suspect else 0
        if self._in_a_row >= MOST_FAILURES_IN_A_ROW:
            raise EmpathyKitError(
                f"stopped after {self._in_a_row} failures in a row, the last being: "
                f"{attempt.reply.failure}. Check the endpoint and the settings. {RESUME}"
            )
