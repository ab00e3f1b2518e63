"""The `serve` stage: checks the study, takes the port, and runs the site until interrupted."""

import errno
import ipaddress
import secrets
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

import uvicorn

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.site.app import make_app
from empathykit.evaluation.site.guards import BoundedProtocol
from empathykit.evaluation.site.session import Sessions
from empathykit.progress import say
from empathykit.study.companion import Companion
from empathykit.study.settings import SITE_TEXTS, Settings
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import Pseudonyms

_TOKEN = "progress-token"
_BACKLOG = 2048


def serve(
    settings: Settings,
    store: Store,
    host: str,
    port: int,
    is_preview: bool,
    companions: Sequence[Companion],
) -> None:
    with closing(_bind(host, port)) as listener:
        sessions = Sessions(settings, store, is_preview, companions)
        with closing(sessions.database):
            token = None if is_preview else _token(sessions.pseudonyms)
            config = uvicorn.Config(
                make_app(sessions, token),
                http=BoundedProtocol,
                ws="none",
                lifespan="off",
                access_log=False,  # addresses hold participants' ids
                log_level="error",
                server_header=False,
                timeout_keep_alive=75,  # longer than proxies keep theirs
                timeout_graceful_shutdown=5,
            )
            address, port = listener.getsockname()[:2]
            url = f"http://{f'[{address}]' if ':' in address else address}:{port}/"
            for warning in _warnings(sessions, address):
                say(f"Warning: {warning}")
            print("\n".join(_directions(sessions, url, token)), flush=True)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise EmpathyKitError(f"--port {port}: a port is a number from 0 to 65535.")
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )[0]
    except (OSError, UnicodeError):
        raise EmpathyKitError(f"--host {host}: this is no address. Try 127.0.0.1.") from None
    # With its protocol named, asyncio turns off the delay that would add 40 ms to every page.
    listener = socket.socket(family, kind, protocol)
    try:
        if sys.platform != "win32":  # a restart need not wait for the old connections to expire
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)  # until this, another server that is starting can take the port
    except OSError as error:
        listener.close()
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise EmpathyKitError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another {option}."
        ) from None
    return listener


def _token(pseudonyms: Pseudonyms) -> str:
    path = pseudonyms.folder / _TOKEN
    token = path.read_text("utf-8", "replace").strip() if path.exists() else ""
    if len(token) < 16 or not token.isascii():
        token = secrets.token_urlsafe(24)
        pseudonyms.write(_TOKEN, f"{token}\n")
    return token


def _warnings(sessions: Sessions, address: str) -> Iterator[str]:
    yield from sessions.materials.warnings
    if not ipaddress.ip_address(address).is_loopback:
        yield "other machines can reach this address over plain HTTP. Put it behind HTTPS."


def _directions(sessions: Sessions, url: str, token: str | None) -> Iterator[str]:
    if token is None:
        yield f"Preview: {url} (each visit is a new participant, and nothing is stored)"
    else:
        yield f"Participants enter at {url}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        is_own = bool(sessions.materials.site.completion_code)
        how = "" if is_own else f" (give it to Prolific, or put Prolific's in {SITE_TEXTS})"
        if sys.stdout.isatty():
            yield f"Completion code: {sessions.completion_code}{how}"
            yield f"Progress: {url}progress?token={token}"
        else:  # this is a log
            yield f"Completion code: on the progress page{how}"
            yield f"Progress: {url}progress (the token is in {sessions.pseudonyms.folder / _TOKEN})"
    yield "Press Ctrl-C to stop."
