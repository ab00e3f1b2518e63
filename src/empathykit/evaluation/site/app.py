"""The site's routes. Addresses are relative, so it works under any path behind a proxy."""

import asyncio
import hmac
import secrets
import sqlite3
from functools import lru_cache

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.site.guards import HEADERS, read_form
from empathykit.evaluation.site.pages import ASSETS, FormTarget, Pages
from empathykit.evaluation.site.participants import Participant
from empathykit.evaluation.site.progress import progress_of
from empathykit.evaluation.site.session import Refusal, Sessions, usable_id
from empathykit.progress import say

_STATUS = {"full": 200, "taken_part": 200, "busy": 429}
_COOKIE_SECONDS = 14 * 24 * 3600
_NOT_IN_A_PREVIEW = (
    "A preview has no progress to show. Run `empathykit serve`, and open the address of its "
    "progress page."
)


def make_app(sessions: Sessions, token: str | None) -> FastAPI:
    """`token` opens the progress page; a preview has none, and no progress."""
    routes = _Routes(sessions, token)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_route("/study", routes.study, ["GET", "POST"])
    app.add_route("/", routes.arrive)
    app.add_route("/consent", routes.consent, ["GET", "POST"])
    for name in ASSETS:
        app.add_route(f"/{name}", routes.asset)
    app.add_route("/progress", routes.progress, ["GET", "POST"])
    for kind in (HTTPException, sqlite3.Error, OSError, EmpathyKitError):
        app.add_exception_handler(kind, routes.problem)
    return app


class _Routes:
    def __init__(self, sessions: Sessions, token: str | None) -> None:
        self._sessions, self._pages, self._token = sessions, Pages(sessions), token or ""
        self._sign = lru_cache(8192)(sessions.pseudonyms.sign)
        # A browser sends a host's cookies to all of its ports, so each study has its own name.
        self._cookie = "preview" if sessions.is_preview else f"place-{self._sign('cookie')[:6]}"

    async def arrive(self, request: Request) -> Response:
        """Nothing is stored or set aside until consent, so a link checker takes no place."""
        sessions = self._sessions
        name = usable_id(request.query_params.get("PROLIFIC_PID", ""))
        if name is None and sessions.is_preview:
            name = f"preview-{secrets.token_hex(4)}"
        if name is None:
            return self._pages.notice("no_id", 400 if request.query_params else 200)
        await sessions.refresh()
        rater = sessions.pseudonyms.of(name)
        if sessions.find(rater):
            return await self._enter(request, name)
        if refusal := sessions.refusal(rater):
            return self._refuse(refusal)
        return self._pages.page("consent", title=sessions.materials.consent_title, participant=name)

    async def consent(self, request: Request) -> Response:
        if request.method != "POST":
            return _go("study")
        form = await read_form(request)
        if (name := usable_id(form.get("PROLIFIC_PID", ""))) is None:
            return self._pages.notice("no_id", 400)
        if form.get("consent") != "yes":
            outcome = await self._sessions.decline(self._sessions.pseudonyms.of(name))
            if outcome != "finished":  # whoever has finished is owed their code
                return self._pages.notice(outcome)
        await self._sessions.refresh()
        return await self._enter(request, name)

    async def study(self, request: Request) -> Response:
        form = await read_form(request) if request.method == "POST" else None
        cookie, place = request.cookies.get(self._cookie, ""), request.query_params.get("place", "")
        who, address = self._who(cookie), "study"
        if who is None:  # a browser that keeps no cookie has its session in the address
            who, address = self._who(place), f"study?place={place}"
        elif place and not _same(place, cookie):
            who = None
        elif place and form is None:
            return _go(address)
        if who is None:
            return self._lost(self._rater(place or cookie))
        who = await self._sessions.up_to_date(who)
        # Another's page in this browser, another site, or a page of a retired list has no such key.
        target = FormTarget(address, self._sign(f"form {who.rater} {who.list} {who.scale}"))
        if form is None:
            return self._pages.screen(who, target, {}, {})
        if not _same(form.get("key", ""), target.key):
            return self._pages.notice("no_session", 403)
        if blanks := await self._sessions.take(who.rater, form):
            return self._pages.screen(who, target, form, blanks)
        return _go(address)

    async def progress(self, request: Request) -> Response:
        if not self._token:
            return self._pages.page("no_progress", title="Progress", reason=_NOT_IN_A_PREVIEW)
        sessions, cookie = self._sessions, f"{self._cookie}-researcher"
        given = await read_form(request) if request.method == "POST" else request.query_params
        if _same(given.get("token", ""), self._token):  # out of the address bar, into a cookie
            return _with_cookie(_go("progress"), request, cookie, self._token)
        if not _same(request.cookies.get(cookie, ""), self._token):
            return self._pages.page("token", 403, title="Progress", is_wrong="token" in given)
        try:
            await sessions.refresh()
            people = await asyncio.to_thread(sessions.people)
        except EmpathyKitError as error:
            return self._pages.page("no_progress", 503, title="Progress", reason=str(error))
        about = {"study": people.settings.design.title, "code": sessions.completion_code}
        progress = progress_of(sessions, people)
        return self._pages.page("progress", 200, title="Progress", progress=progress, **about)

    async def asset(self, request: Request) -> Response:
        name = request.url.path.rpartition("/")[2]
        headers = HEADERS | {"Cache-Control": "max-age=3600"}
        return Response(self._pages.assets[name], 200, headers, ASSETS[name])

    async def problem(self, _: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return self._pages.notice("problem", error.status_code)
        say(f"A participant's step failed, and they were told so: {error}")
        return self._pages.notice("problem", 503)

    async def _enter(self, request: Request, name: str) -> Response:
        address = request.client.host if request.client else ""
        if refusal := await self._sessions.enter(name, address):
            return self._refuse(refusal)
        session = self._session(self._sessions.pseudonyms.of(name))
        return _with_cookie(_go(f"study?place={session}"), request, self._cookie, session)

    def _lost(self, rater: str | None) -> Response:
        if rater and self._sessions.has_withdrawn(rater):
            return self._refuse("withdrawn")
        is_erased = rater and self._sessions.is_erased(rater)
        return self._pages.notice("erased" if is_erased else "no_session", 403)

    def _refuse(self, refusal: Refusal) -> Response:
        if refusal == "withdrawn":
            return self._pages.code(refusal)
        return self._pages.notice(refusal, _STATUS[refusal])

    def _session(self, rater: str) -> str:
        """Signed with the study's key, so that it outlives a restart."""
        return f"{rater}.{self._sign(f'session {rater}')}{self._sign(f'session 2 {rater}')}"

    def _rater(self, session: str) -> str | None:
        rater = session.partition(".")[0][:32]
        return rater if _same(session, self._session(rater)) else None

    def _who(self, session: str) -> Participant | None:
        rater = self._rater(session)
        return self._sessions.find(rater) if rater else None


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def _go(address: str) -> Response:
    return RedirectResponse(address, 303, HEADERS)


def _with_cookie(response: Response, request: Request, name: str, value: str) -> Response:
    is_secure = request.url.scheme == "https"
    response.set_cookie(name, value, _COOKIE_SECONDS, httponly=True, secure=is_secure)
    return response
