"""What stands between the network and the pages: limits, and the headers of every reply."""

import asyncio
import ipaddress
from collections import Counter, deque
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_BODY = 16 * 1024
_BODY_SECONDS = 30
_MAX_UNFINISHED_HEAD = 32 * 1024
_MAX_DISCARDED = 16 * 2**20  # of a body that was refused, so that its sender gets to read why

HEADERS = {
    "Cache-Control": "no-store",  # so the back button asks again, and gets the present screen
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
# For a page with a slider: the site's own script file, and still nothing inline.
WITH_SCRIPT = {
    "Content-Security-Policy": HEADERS["Content-Security-Policy"] + "; script-src 'self'"
}


class BoundedProtocol(HttpToolsProtocol):
    """Uvicorn's fast parser, which by itself would collect an address or a header without end."""

    _allowance = _MAX_UNFINISHED_HEAD

    def data_received(self, data: bytes) -> None:
        self._allowance -= len(data)
        super().data_received(data)
        if self._allowance < 0 and not self.transport.is_closing():
            self.send_400_response("The request is too large.")

    def on_headers_complete(self) -> None:
        self._allowance = _MAX_DISCARDED
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._allowance = _MAX_UNFINISHED_HEAD
        super().on_message_complete()


async def read_form(request: Request) -> dict[str, str]:
    """Reads no more than the limit, whatever length the request claims."""
    body = bytearray()
    try:
        if int(request.headers.get("content-length", 0)) > MAX_BODY:
            raise HTTPException(413)
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY:
                    raise HTTPException(413)
        return dict(parse_qsl(body.decode(errors="replace"), max_num_fields=400))
    except (ValueError, TimeoutError, ClientDisconnect):
        raise HTTPException(400) from None


class _Window:
    """Counts what happened in the last so many seconds."""

    def __init__(self, seconds: float, most: int) -> None:
        self._seconds, self._most = seconds, most
        self._events: deque[tuple[float, str]] = deque()
        self._counts: Counter[str] = Counter()

    def has_room(self, key: str, at: float) -> bool:
        while self._events and self._events[0][0] <= at - self._seconds:
            _, old = self._events.popleft()
            self._counts[old] -= 1
            if not self._counts[old]:
                del self._counts[old]
        return self._counts[key] < self._most

    def add(self, key: str, at: float) -> None:
        self._events.append((at, key))
        self._counts[key] += 1


class EntryLimit:
    """Keeps a script from taking every list. Addresses are held in memory only, for an hour."""

    def __init__(self, per_address: int, per_minute: int) -> None:
        self._each, self._all = _Window(3600, per_address), _Window(60, per_minute)

    def admit(self, address: str, at: float) -> bool:
        network = _network(address)
        windows = [(self._all, ""), *([(self._each, network)] if network else [])]
        if not all(window.has_room(key, at) for window, key in windows):
            return False
        for window, key in windows:
            window.add(key, at)
        return True


def _network(address: str) -> str | None:
    """None for this machine: behind a proxy that passes no address on, that is everyone."""
    try:
        found = ipaddress.ip_address(address)
    except ValueError:
        return address
    found = getattr(found, "ipv4_mapped", None) or found
    if found.is_loopback:
        return None
    return str(found) if found.version == 4 else found.packed[:8].hex()  # one home has a /64
