"""Fills in the site's templates. They are given texts only, never a list or its source."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

import jinja2
from fastapi.responses import HTMLResponse

from empathykit.evaluation.materials import filled
from empathykit.evaluation.site import participants, steps
from empathykit.evaluation.site.guards import HEADERS, WITH_SCRIPT
from empathykit.evaluation.site.participants import Participant
from empathykit.evaluation.site.session import Sessions

ASSETS = {"style.css": "text/css", "slider.js": "text/javascript"}


class FormTarget(NamedTuple):
    """What ties a form to its participant."""

    address: str
    key: str


class Pages:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        loader = jinja2.PackageLoader("empathykit.evaluation.site")
        self._templates = jinja2.Environment(
            loader=loader,
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        materials = sessions.materials
        self._templates.globals |= {
            "materials": materials,
            "words": materials.site.words,
            "is_preview": sessions.is_preview,
            "filled": filled,
            "problems": {},
        }
        self._templates.filters["plain"] = "{:.10g}".format
        self.assets = {name: loader.get_source(self._templates, name)[0] for name in ASSETS}

    def page(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        text = self._templates.get_template(f"{template}.html").render(values)
        return HTMLResponse(text, status, HEADERS)

    def notice(self, name: str, status: int = 200) -> HTMLResponse:
        notice = getattr(self._sessions.materials.site.notices, name)
        asks_id = name in ("no_id", "no_session")
        return self.page("notice", status, title=notice.title, text=notice.text, asks_id=asks_id)

    def screen(
        self,
        who: Participant,
        target: FormTarget,
        form: Mapping[str, str],
        blanks: Mapping[str, str],
    ) -> HTMLResponse:
        """Their present step. With `blanks`, it is shown again with the answers in `form`."""
        sessions, site = self._sessions, self._sessions.materials.site
        step = sessions.step_of(who)
        values: dict[str, object] = {"step": step, "target": target}
        values |= {"form": form, "problems": blanks}
        if step.kind == "tutorial":
            values["title"] = (
                site.words.pair_tutorial if sessions.materials.in_pairs else site.words.tutorial
            )
            if not blanks:  # the hints come with a page that is safe to reload
                tried = participants.wrong_try(sessions.database.reader, who.rater)
                values |= {"form": tried, "problems": steps.hints(step, sessions.materials, tried)}
        elif step.kind == "scale":
            scale = next(each for each in sessions.materials.scales if each.name == step.name)
            values |= {"title": scale.title, "introduction": scale.introduction}
        elif step.task:
            title = site.words.exchange if step.kind == "rating" else site.words.guess_title
            is_last_round = step.kind == "guess" or not sessions.materials.asks_guess
            values |= {
                "title": filled(title, number=step.name, total=step.total),
                "shown": sessions.offers.exchanges.of(step.task),
                "done": int(step.name) - 1,
                "is_last": is_last_round and int(step.name) == step.total,
            }
        elif step.kind == "debriefing":
            values["title"] = site.notices.debriefing.title
        else:
            return self.code("withdrawn" if who.withdraws else "finished")
        page = self.page(step.kind, 422 if blanks else 200, **values)
        if any(field.slider for field in step.fields):
            page.headers.update(WITH_SCRIPT)
        return page

    def code(self, name: str) -> HTMLResponse:
        """The last page, with one of the notices and the completion code."""
        sessions, site = self._sessions, self._sessions.materials.site
        notice, code = getattr(site.notices, name), sessions.completion_code
        url = filled(site.return_url, code=quote(code, safe=""))
        wait = site.return_after_seconds if url else 0
        if url and sessions.is_preview:  # the address may have the real code written into it
            url, wait = "#", 0
        return self.page(
            "finished", title=notice.title, text=notice.text, code=code, url=url, wait=wait
        )
