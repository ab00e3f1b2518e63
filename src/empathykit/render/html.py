"""One page, which loads nothing from anywhere else."""

import base64

import jinja2

from empathykit.render.apa import italics
from empathykit.render.document import Block

Figures = dict[str, dict[str, bytes]]  # by name, then by format


def page(title: str, blocks: list[Block], figures: Figures) -> str:
    return _template("page.html").render(title=title, blocks=blocks, figures=figures)


def fragment(title: str, blocks: list[Block], figures: Figures) -> str:
    """For a notebook, whose own styles it leaves alone."""
    return _template("fragment.html").render(title=title, blocks=blocks, figures=figures)


def _template(name: str) -> jinja2.Template:
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader("empathykit.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters["base64"] = lambda data: base64.b64encode(data).decode()
    jinja.filters["italics"] = italics
    jinja.filters["kind"] = lambda block: type(block).__name__
    return jinja.get_template(name)
