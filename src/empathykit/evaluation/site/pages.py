"""Fills in the site's templates. They are given texts only, never a list or its source."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

import jinja2
from fastapi.responses import HTMLResponse

from empathykit.evaluation.materials import filled
from empathykit.evaluation.site.guards import HEADERS
from empathykit.evaluation.site.participants import Participant
from empathykit.evaluation.site.session import Sessions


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
        self.style = loader.get_source(self._templates, "style.css")[0]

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
        problems: Mapping[str, str],
    ) -> HTMLResponse:
        """Their present step. With `problems`, it is shown again with the answers in `form`."""
        sessions, site = self._sessions, self._sessions.materials.site
        step = sessions.step_of(who)
        values: dict[str, object] = {"step": step, "target": target}
        values |= {"form": form, "problems": problems}
        if step.kind == "tutorial":
            values["title"] = site.words.tutorial
        elif step.kind == "scale":
            scale = next(each for each in sessions.materials.scales if each.name == step.name)
            values |= {"title": scale.title, "introduction": scale.introduction}
        elif step.kind == "rating":
            tasks = sessions.offers.tasks(who.list, who.rater)
            values |= {
                "title": filled(site.words.exchange, number=step.name, total=len(tasks)),
                "shown": sessions.offers.exchanges.of(tasks[who.answered]),
                "done": who.answered,
                "total": len(tasks),
            }
        else:
            code = sessions.completion_code
            url = filled(site.return_url, code=quote(code, safe=""))
            wait = site.return_after_seconds if url and not sessions.is_preview else 0
            values |= {"title": site.notices.finished.title, "code": code, "url": url, "wait": wait}
        is_malformed = problems and not all(field.chosen(form) for field in step.fields)
        return self.page(step.kind, 422 if is_malformed else 200, **values)
