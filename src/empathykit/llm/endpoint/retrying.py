"""One call: as many attempts as it takes, within the deadline, the rate limits and the budget."""

import asyncio
import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from empathykit.errors import EmpathyKitError
from empathykit.llm import money
from empathykit.llm.base import EMPTY, Prompt
from empathykit.llm.endpoint.attempts import Address, Attempt
from empathykit.llm.endpoint.faults import RESUME, Fault
from empathykit.llm.endpoint.form import Form
from empathykit.llm.endpoint.pacing import Pace
from empathykit.llm.endpoint.quotas import quota_wait, spoken
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say

FIRST_WAIT = 0.25  # seconds; it doubles, so nine attempts outlast a minute's quota
_DOUBLINGS = 7
_MOST_TRIES = {Fault.OVERLOAD: 9, Fault.UNREACHED: 7, Fault.PASSING: 7, Fault.TIMEOUT: 4}
_FEW_TRIES = 3  # in a trial
_WORTH_SAYING = 10  # seconds of waiting
_UNSEEN_REPLY = 200  # tokens expected until a reply has shown better
_LONGEST_PASSING_LIMIT = 60  # seconds
_NAP = 0.05


class Stopped(Exception):
    """The run is ending, and this call has cost nothing."""


class Caller:
    def __init__(self, spec: ModelSpec, budget: money.Budget, tries_if_empty: int) -> None:
        self._spec, self._budget, self._tries_if_empty = spec, budget, tries_if_empty
        self.pace = Pace(spec.concurrency, spec.requests_per_minute, spec.tokens_per_minute)
        self.servers: Sequence[Address] = ()
        self.stop = threading.Event()
        self._longest_reply = self._answers = 0
        self._tokens_per_estimate = 1.0
        self._said_until = self._answered_at = 0.0

    async def call(self, form: Form, prompt: Prompt) -> Attempt:
        """The last attempt, with the cost of them all. A trial is quick to give up."""
        await self._turn(prompt)
        started = time.monotonic()
        deadline = started + self._spec.deadline
        server, costs, answers_before = None, [], self._answers
        tries: Counter[Fault | None] = Counter()
        for number in count(1):
            server = self._server(besides=server)
            attempt = await self._attempt(server, form, prompt, deadline)
            if attempt.may_be_billed:
                costs.append(attempt.reply.cost)
            # Being turned away while others are served is no sign that the call cannot work.
            if attempt.fault is Fault.OVERLOAD and answers_before != self._answers:
                tries[Fault.OVERLOAD] = 0
            answers_before = self._answers
            tries[attempt.fault] += 1
            if tries[attempt.fault] >= self._most_tries(attempt, form.is_trial):
                break
            if fatal := self._too_long_a_wait(attempt, deadline):
                attempt = replace(attempt, fatal=fatal)
                break
            if not await self._pause(attempt, number, deadline, prompt):
                break
        if not attempt.fatal and not self.stop.is_set():
            attempt = replace(attempt, fatal=self._hopeless(attempt, started))
        known = [cost for cost in costs if cost is not None]
        reply = replace(
            attempt.reply,
            cost=round(sum(known), 10) if known else None,
            attempts=number,
            added=form.added(prompt),
        )
        return replace(attempt, reply=reply)

    def _too_long_a_wait(self, attempt: Attempt, deadline: float) -> str | None:
        if attempt.asked_wait is None or time.monotonic() + attempt.asked_wait < deadline:
            return None
        return (
            f"{(attempt.reply.failure or '').rstrip('.')}. The provider asks to wait "
            f"{spoken(attempt.asked_wait)}, which would pass this model's deadline of "
            f"{self._spec.deadline:g} s. What is stored is safe; run the command again then."
        )

    def _hopeless(self, attempt: Attempt, started: float) -> str | None:
        """Why other calls would fare no better than this one, which has used up its attempts."""
        failure = (attempt.reply.failure or "").rstrip(".")
        if attempt.fault is Fault.UNREACHED:
            return f"{failure}. Check the address, and that the server is running. {RESUME}"
        waited = time.monotonic() - max(started, self._answered_at)
        if attempt.status == 429 and waited > _LONGEST_PASSING_LIMIT:
            return (
                f"{failure}. Every call has been turned away for {spoken(waited)}, so a quota for "
                f"the day or month may be used up. Check it with the provider. {RESUME}"
            )
        return None

    def _most_tries(self, attempt: Attempt, is_trial: bool) -> int:
        fault = attempt.fault
        if fault is None:
            return self._tries_if_empty if attempt.reply.failure == EMPTY else 1
        if is_trial and fault is Fault.UNREACHED:
            return len(self.servers)
        most = _MOST_TRIES.get(fault, 1)
        return min(most, _FEW_TRIES) if is_trial and fault is not Fault.OVERLOAD else most

    async def _pause(self, attempt: Attempt, number: int, deadline: float, prompt: Prompt) -> bool:
        """Wait for the next attempt, or say that there is to be none."""
        asked = attempt.asked_wait
        wait = FIRST_WAIT * 2 ** min(number - 1, _DOUBLINGS) * random.uniform(1, 1.25)
        if asked is not None:
            wait = asked * random.uniform(1, 1.1)  # so that those told alike do not return alike
        elif attempt.fault is Fault.UNREACHED and number < len(self.servers):
            wait = 0
        if time.monotonic() + wait >= deadline:
            return False
        is_slow = wait > _WORTH_SAYING or attempt.fault is Fault.TIMEOUT
        if is_slow and time.monotonic() > self._said_until:
            say(f"{self._spec.name}: {attempt.reply.failure} (trying again in {spoken(wait)})")
            self._said_until = time.monotonic() + max(wait, _WORTH_SAYING)
        try:
            await self._sleep(wait)
            await self._turn(prompt)
        except (Stopped, EmpathyKitError):  # the failure and its cost are still to be stored
            return False
        return time.monotonic() < deadline

    async def _attempt(self, server: Address, form: Form, prompt: Prompt, until: float) -> Attempt:
        """Follows `_turn` with no await between, so that no other call takes the same room."""
        started = time.monotonic()
        expected = self.expected_tokens(prompt)
        held = money.price(self._spec, *expected) or 0.0
        self.pace.requests.take(1)
        self.pace.tokens.take(sum(expected))
        self._budget.held.append(held)
        try:
            attempt = await server.attempt(form, prompt, min(self._spec.timeout, until - started))
        finally:
            self._budget.held.remove(held)
        if attempt.fault is None:
            self._answers += 1
            self._answered_at = time.monotonic()
        self.pace.note(started, attempt.fault in (Fault.OVERLOAD, Fault.TIMEOUT))
        self.pace.hold(quota_wait(attempt.headers, sum(expected)))
        if not attempt.may_be_billed:
            return attempt

        reply, guess = attempt.reply, money.prompt_tokens(prompt)
        # An answer that was lost on the way may still have been written, and billed, in full.
        unreported = expected if attempt.fault else (guess, money.tokens_in(reply.raw))
        used = money.tokens_used(reply.usage) or unreported
        billed = used[0] + money.cache_surcharge(reply.usage, self._spec.profile)
        if not attempt.fault:
            self._longest_reply = max(self._longest_reply, used[1])
            self._tokens_per_estimate = max(self._tokens_per_estimate, billed / max(guess, 1))
        self.pace.tokens.take(sum(used) - sum(expected))
        cost = money.price(self._spec, billed, used[1])
        self._budget.spent += cost or 0
        return replace(attempt, reply=replace(reply, cost=cost))

    def expected_tokens(self, prompt: Prompt) -> tuple[int, int]:
        """Tokens in and out, on the high side."""
        read = round(money.prompt_tokens(prompt) * self._tokens_per_estimate)
        return read, self._spec.token_limit or self._longest_reply or _UNSEEN_REPLY

    async def _turn(self, prompt: Prompt) -> None:
        """Wait until the rate limits, the concurrency and the budget allow an attempt."""
        while not self.stop.is_set():
            is_covered = self._budget.limit is None or self._budget.allows(
                money.price(self._spec, *self.expected_tokens(prompt)) or 0
            )
            if not is_covered and not self._budget.held:
                raise self._budget.exhausted()
            wait = self.pace.wait()
            has_room = sum(server.in_flight for server in self.servers) < self.pace.concurrency
            if is_covered and has_room and wait <= 0:
                return
            await self._sleep(wait if wait > 0 else _NAP)
        raise Stopped

    async def _sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0 and not self.stop.is_set():
            await asyncio.sleep(min(left, _NAP))

    def _server(self, besides: Address | None) -> Address:
        """The least busy address that is up, and for a retry another than the last."""
        now = time.monotonic()
        return min(
            self.servers,
            key=lambda s: (s.rests_until > now, s is besides, s.in_flight, s.last_used),
        )
