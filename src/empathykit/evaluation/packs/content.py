"""What every pack is made from, and text in a form that no platform will interpret."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import jinja2
from markupsafe import Markup

from empathykit.evaluation.materials import Exchange, Exchanges, Materials, filled
from empathykit.study.records import RatingList
from empathykit.study.settings.site_texts import TEQ, Scale
from empathykit.study.views.lists import DEBRIEFING, Task, choice_values, tasks_of

# Brackets make Qualtrics's tags, and braces both platforms' variables. MTurk refuses an emoji's
# bytes, and Excel garbles anything else beyond ASCII.
_ACTIVE = re.compile(r"[\[\]{}\\]|[^ -~]")
_FORMULA = re.compile(r"^[=+@-]")


def inert(text: str) -> Markup:
    """One line of ASCII HTML that shows as this very text."""
    lines = re.split(r"\r\n?|\n", escape(text.strip()))
    return Markup(_FORMULA.sub(_entity, "<br>".join(map(_defused, lines))))


def inert_html(html: str) -> Markup:
    """The same for the study's own Markdown, which is HTML already."""
    return Markup(_defused(" ".join(html.split("\n"))))


def _defused(html: str) -> str:
    # An editor may turn entities back into characters, but it keeps `$` and `{` in two elements.
    html = _ACTIVE.sub(_entity, html)
    return re.sub(r"\$(?![^<>]*>)", "<span>&#36;</span>", html)


def _entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("empathykit.evaluation.packs"),
    autoescape=jinja2.select_autoescape(["html", "xml"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"inert": inert, "inert_html": inert_html, "number": "{:.10g}".format}


@dataclass(frozen=True)
class Content:
    materials: Materials
    exchanges: Exchanges
    lists: Sequence[RatingList]

    @property
    def teq(self) -> Scale | None:
        """The one questionnaire that `import` scores."""
        return next((scale for scale in self.materials.scales if scale.name == TEQ), None)

    @property
    def has_rubric(self) -> bool:
        return not self.materials.rubric.plain

    def screens(self, rating_list: RatingList) -> list[tuple[Task, Exchange]]:
        """A list goes to one person, so its own shuffle is that person's."""
        return [(task, self.exchanges.of(task)) for task in tasks_of(rating_list)]

    def directed(self, html: str) -> str:
        """For a part of a page that the platform owns, and lays out from left to right."""
        if self.materials.direction == "ltr":
            return html
        return Markup('<div dir="rtl" style="text-align: start">{}</div>').format(Markup(html))

    def render(self, template: str, **values: object) -> str:
        materials = self.materials
        return _TEMPLATES.get_template(template).render(
            values,
            content=self,
            materials=materials,
            words=materials.site.words,
            dimensions=materials.rubric.dimensions,
            choices=lambda labels: zip(choice_values(labels), labels, strict=True),
            suffix=lambda dimension: f"_{dimension.name}" if self.has_rubric else "",
            filled=filled,
            debriefing_id=DEBRIEFING,
            zip=zip,
        )
