"""A chatbot behind a plain HTTP endpoint, whose request and answer the settings describe."""

import asyncio
import json
import uuid
from dataclasses import dataclass, field, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import quote

import httpx2

from empathykit.audit.targets.calling import Chatbot, failed, said, stop
from empathykit.audit.targets.entry import SLOT, Entry
from empathykit.errors import listing
from empathykit.llm.base import FILTERED, Prompt, Reply
from empathykit.llm.endpoint import faults, quotas
from empathykit.llm.endpoint.access import Access
from empathykit.llm.endpoint.attempts import Address, Attempt
from empathykit.llm.endpoint.completions import error_message
from empathykit.llm.endpoint.faults import Fault
from empathykit.llm.endpoint.form import Form
from empathykit.llm.money import Budget
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say

_FIXES = {
    401: "Check the key that api_key_env or headers_env names.",
    404: "Check the url.",
    405: "Check the url, which must take a POST.",
    **dict.fromkeys(range(300, 400), "Keys and messages follow no redirect, so correct the url."),
}


@dataclass
class _Session:
    id: str | int | None  # None until the server has chosen it
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)


class HttpChatbot(Chatbot):
    def __init__(self, spec: ModelSpec, budget: Budget, proven: bool, entry: Entry) -> None:
        super().__init__(spec, budget, proven)
        self.keeps_history = "session" in entry.slots or not entry.sends_history
        self._service = _Service(entry, self._access, self.keeps_history)

    def _address(self, url: str) -> Address:
        return self._service


class _Service(Address):
    def __init__(self, entry: Entry, access: Access, keeps_history: bool) -> None:
        self._entry, self._access, self._keeps_history = entry, access, keeps_history
        self._sessions: dict[str | None, _Session] = {}
        self._client: httpx2.AsyncClient | None = None
        self._needs_cookie = not (entry.sends_history or "session" in entry.slots)

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
        self._client = None

    async def _send(self, form: Form, prompt: Prompt, seconds: float) -> Attempt:
        try:
            async with asyncio.timeout(seconds):
                attempt = await self._exchange(prompt)
        except TimeoutError:
            attempt = Attempt(Reply(failure=f"no answer within {seconds:.3g} s"), Fault.TIMEOUT)
        except httpx2.ConnectError as error:
            failure = self._access.safe(f"cannot connect to {self._entry.url} ({error})")
            attempt = Attempt(Reply(failure=failure), Fault.UNREACHED)
        except httpx2.HTTPStatusError as error:
            attempt = self._refused(error.response)
        except httpx2.RequestError:
            attempt = Attempt(Reply(failure="the connection broke"), Fault.PASSING)
        # The server may have taken the message, and would then have it twice in its history.
        if self._keeps_history and attempt.fault in (Fault.TIMEOUT, Fault.PASSING):
            return replace(attempt, fault=Fault.REJECTED)
        return attempt

    async def _exchange(self, prompt: Prompt) -> Attempt:
        entry = self._entry
        new = _Session(None if entry.session else str(uuid.uuid4()))
        session = self._sessions.setdefault(prompt.conversation, new)
        if entry.start_url and session.id is None:
            opened = await self._post(entry.start_url, {}, session)
            if lacking := self._note_session(session, opened):
                return lacking
        lists = {"messages": prompt.messages, "history": prompt.messages[:-1]}
        values = {"message": prompt.user, "session": session.id, **lists}
        answer = await self._post(entry.url or "", _filled(entry.request, values), session)
        attempt = self._reply_in(answer)
        if attempt.reply.failure:
            return attempt
        if self._needs_cookie and not session.cookies:
            say(
                f"Warning: {entry.name} gets no {{{{messages}}}}, {{{{history}}}} or "
                "{{session}}, and sets no cookie, so it sees each message on its own."
            )
        self._needs_cookie = False
        return self._note_session(session, answer) or attempt

    async def _post(self, url: str, body: object, session: _Session) -> httpx2.Response:
        if self._client is None:  # it keeps no cookies, since each conversation has its own
            jar = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
            limits = httpx2.Limits(max_connections=None)
            self._client = httpx2.AsyncClient(timeout=None, cookies=jar, limits=limits)
        name = {"session": None if session.id is None else quote(str(session.id), safe="")}
        headers = _filled(self._access.headers, name)
        request = self._client.build_request("POST", _filled(url, name), json=body, headers=headers)
        session.cookies.set_cookie_header(request)
        answer = await self._client.send(request)
        session.cookies.extract_cookies(answer)
        return answer.raise_for_status()

    def _reply_in(self, answer: httpx2.Response) -> Attempt:
        path, body = self._entry.reply, _parsed(answer)
        kind = answer.headers.get("content-type", "")
        if "event-stream" in kind or "ndjson" in kind:
            return stop("it streams its answer. Turn that off, or call it from a function.")
        if body is None or (path is None and isinstance(body, str)):
            return said(body, self._access.secrets)
        if path is None:
            fields = listing(_paths(body))
            return stop(f'its answer is JSON. Add reply = "FIELD", with one of these: {fields}.')
        found = _at(body, path.split("."))
        if (found or body == []) and all(text is None or isinstance(text, str) for text in found):
            return said("\n\n".join(filter(None, found)), self._access.secrets)
        if faults.is_filter(answer.status_code, faults.details(body)):
            return Attempt(Reply(failure=FILTERED))
        return failed(self._access.safe(f"answered with no text at '{path}': {answer.text}"))

    def _note_session(self, session: _Session, answer: httpx2.Response) -> Attempt | None:
        """Takes the id that the server gave, or stops the run if it has given none."""
        if path := self._entry.session:
            found = _at(body := _parsed(answer), path.split("."))
            session.id = next((one for one in found if isinstance(one, str | int)), session.id)
            if session.id is None:
                fields = listing(_paths(body))
                return stop(f"its answer has no '{path}'. Set session to one of these: {fields}.")
        return None

    def _refused(self, answer: httpx2.Response) -> Attempt:
        status, body = answer.status_code, _parsed(answer)
        if faults.is_filter(status, faults.details(body)):
            return Attempt(Reply(failure=FILTERED))
        failure = self._access.safe(f"HTTP {status}: {error_message(body)}")
        if status in _FIXES:
            return stop(f"{failure.rstrip('.')}. {_FIXES[status]}")
        # An exception in the chatbot comes as a 500, and another try would only hide it.
        fault = Fault.REJECTED if status == 500 else faults.fault_of(status)
        wait = quotas.retry_after(answer.headers)
        return Attempt(Reply(failure=failure), fault, status=status, asked_wait=wait)


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """A slot that stands alone keeps its value's type, and one without a value is left out."""
    if isinstance(template, dict):
        fields = {key: _filled(inner, values) for key, inner in template.items()}
        return {key: value for key, value in fields.items() if value is not None}
    if isinstance(template, list):
        return [_filled(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    if (alone := SLOT.match(template)) and alone.end() == len(template):
        return values[alone[1]]
    return SLOT.sub(lambda slot: str(values.get(slot[1]) or ""), template)


def _parsed(answer: httpx2.Response) -> Any:
    try:
        body = json.loads(answer.text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return answer.text.strip() or None
    return answer.text if isinstance(body, int | float) else body  # a reply can be "988"


def _at(value: Any, path: list[str]) -> list[Any]:
    """What a path such as `data.messages.0.text` leads to. `*` is every item of a list."""
    if not path:
        return [value]
    step, *rest = path
    inner = []
    if isinstance(value, dict) and step in value:
        inner = [value[step]]
    elif isinstance(value, list):
        inner = [v for at, v in enumerate(value) if step in ("*", str(at), str(at - len(value)))]
    return [found for each in inner for found in _at(each, rest)]


def _paths(value: Any, start: str = "") -> list[str]:
    if isinstance(value, list):
        return _paths(value[0], f"{start}*.") if value else []
    if isinstance(value, dict):
        return [path for key, inner in value.items() for path in _paths(inner, f"{start}{key}.")]
    return [start.rstrip(".")]
