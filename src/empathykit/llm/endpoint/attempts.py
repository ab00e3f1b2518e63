"""One request to one of a model's addresses, and what came of it."""

import asyncio
import json
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import httpx2
import openai

from empathykit.llm.base import FILTERED, Prompt, Reply
from empathykit.llm.endpoint import faults, quotas
from empathykit.llm.endpoint.access import Access
from empathykit.llm.endpoint.completions import error_message
from empathykit.llm.endpoint.faults import Fault
from empathykit.llm.endpoint.form import Form, read_answer
from empathykit.llm.endpoint.shortening import SHORTENED, is_shortened
from empathykit.llm.providers import Profile
from empathykit.llm.spec import ModelSpec

# The SDK looks through all of its connections for every call, so several small pools are faster.
_CALLS_PER_CLIENT = 8
_REST = 10.0  # seconds for which an address that does not answer is passed over


@dataclass(frozen=True)
class Attempt:
    reply: Reply
    fault: Fault | None = None  # None: the model answered, if only to refuse
    headers: Mapping[str, str] = field(default_factory=dict)
    may_be_billed: bool = True
    status: int | None = None  # of an error
    asked_wait: float | None = None  # seconds
    fatal: str | None = None  # why the run has to stop


class Address(ABC):
    """Somewhere to send a prompt, and how busy it is."""

    in_flight = 0
    last_used = rests_until = 0.0

    async def attempt(self, form: Form, prompt: Prompt, seconds: float) -> Attempt:
        self.in_flight += 1
        self.last_used = time.monotonic()
        try:
            return await self._send(form, prompt, seconds)
        finally:
            self.in_flight -= 1

    @abstractmethod
    async def _send(self, form: Form, prompt: Prompt, seconds: float) -> Attempt: ...

    async def close(self) -> None:  # noqa: B027
        """Called after each set of prompts."""


class Server(Address):
    def __init__(self, url: str, spec: ModelSpec, access: Access) -> None:
        self.url, self._spec, self._access = url, spec, access
        self._route = f"{url.rstrip('/')}/chat/completions"
        self._certificates = httpx2.create_ssl_context()  # slow to read, so the clients share it
        self._clients: list[openai.AsyncOpenAI] = []
        self._free: list[openai.AsyncOpenAI] = []  # each once for every call that it has room for

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def _client(self) -> openai.AsyncOpenAI:
        if not self._free:
            transport = openai.DefaultAsyncHttpxClient(
                follow_redirects=False, verify=self._certificates
            )
            client = openai.AsyncOpenAI(**self._access.options(self.url), http_client=transport)
            self._clients.append(client)
            self._free += [client] * _CALLS_PER_CLIENT
        return self._free.pop()

    async def _send(self, form: Form, prompt: Prompt, seconds: float) -> Attempt:
        client = self._client()
        try:
            # The SDK's own timeout applies to each read, so an answer that trickles never ends.
            async with asyncio.timeout(seconds):
                # Untyped, since the kit checks the answer itself and the types cost a tenth more.
                body = form.body(prompt)
                answer = await client.post(self._route, body=body, cast_to=httpx2.Response)
        except (TimeoutError, openai.APITimeoutError):
            self.rests_until = time.monotonic() + _REST
            return Attempt(Reply(failure=f"no answer within {seconds:.3g} s"), Fault.TIMEOUT)
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ != "ConnectError":
                return Attempt(Reply(failure="the connection broke"), Fault.PASSING)
            self.rests_until = time.monotonic() + _REST
            failure = f"cannot connect to {self.url}"
            return Attempt(Reply(failure=failure), Fault.UNREACHED, may_be_billed=False)
        except openai.APIStatusError as error:
            return self._failed(form, error.status_code, error.body, error.response.headers)
        finally:
            self._free.append(client)

        profile = self._spec.profile
        reply = read_answer(answer.content, form.labels, prompt.dimension, profile.finish_reasons)
        if not reply.is_broken:
            if is_shortened(prompt, reply, profile):
                reply = reply.failed(SHORTENED)
            return Attempt(reply, None, answer.headers)
        if problem := _error_in(answer.content, profile):
            code = faults.details(problem).get("code")  # OpenRouter's is the real status
            status = code if isinstance(code, int) and 400 <= code < 600 else 200
            return self._failed(form, status, problem, answer.headers)
        reply = replace(reply, failure=self._access.safe(reply.failure or ""))
        wait = quotas.retry_after(answer.headers)
        return Attempt(reply, Fault.PASSING, answer.headers, asked_wait=wait)

    def _failed(self, form: Form, status: int, body: object, headers: Mapping[str, str]) -> Attempt:
        error = faults.details(body)
        if faults.is_filter(status, error):
            filtered = Reply(failure=FILTERED, finish_reason="content_filter")
            return Attempt(filtered, None, headers, may_be_billed=False)
        reason = self._access.safe(f"HTTP {status}: {error_message(body)}")
        if quotas.is_rate_limit(status, error, headers, self._spec.profile):
            status = 429
        failed = Attempt(Reply(failure=reason), Fault.REJECTED, headers, False, status)
        is_unsupported = faults.cannot_do(status, error, self._spec)
        if form.can_do_with_less and (is_unsupported or faults.is_bare_not_found(status, error)):
            return failed
        if fix := faults.fatal_fix(status, error, headers, self._spec, self.url):
            return replace(failed, fatal=f"{reason.rstrip('.')}. {fix} {faults.RESUME}")
        if headers.get("x-should-retry") == "false":
            return failed
        wait = quotas.asked_wait(error, headers)
        return replace(failed, fault=faults.fault_of(status), asked_wait=wait)


def _error_in(content: bytes, profile: Profile) -> object:
    """Under status 200. Some providers have no `error` field, and only their words show it."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        return None
    first = body[0] if body and isinstance(body, list) else body
    if not isinstance(first, dict):
        return None
    is_spent = not first.get("choices") and quotas.is_said(profile.out_of_credit, first)
    return first if first.get("error") or is_spent else None
