"""Writes docs/api.md from the docstrings of the public names: `python docs/make_api.py`."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import empathykit
from empathykit import applicability, audit

PAGE = Path(__file__).with_name("api.md")
FIRST = ("Study", "analyse", "Findings", "compare", "fit", "Fit")

OPENING = """\
# Python reference

These are all the public names. Anything else in the package may change. The page is written from
the docstrings by `python docs/make_api.py`.
[The tutorial](tutorial.md#from-python) shows the main ones in use.\
"""


def page() -> str:
    parts, seen = [OPENING], set()
    for package in (empathykit, applicability, audit):
        parts.append(f"## `{package.__name__}`")
        first = [name for name in FIRST if package is empathykit]
        for name in dict.fromkeys([*first, *package.__all__]):
            value = getattr(package, name)
            if callable(value) and value not in seen:
                seen.add(value)
                parts += _class(name, value) if inspect.isclass(value) else _call(name, value, 3)
    return "\n\n".join(parts) + "\n"


def _class(name: str, kind: type) -> Iterator[str]:
    yield f"### `{name}`"
    yield _text(kind)
    if dataclasses.is_dataclass(kind):
        fields = [f"`{f.name}`" for f in dataclasses.fields(kind) if not f.name.startswith("_")]
        yield f"Fields: {', '.join(fields)}."
    members = {}
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith("empathykit"):
            members |= {key: None for key in vars(ancestor) if not key.startswith("_")}
    for key in members:
        member = getattr(kind, key)
        if inspect.isfunction(member) or inspect.ismethod(member):
            yield from _call(f"{name}.{key}", member, 4)
        elif hasattr(member, "__get__") and member.__doc__:
            yield f"#### `{name}.{key}`"
            yield _text(member)


def _call(name: str, function: Callable[..., Any], level: int) -> Iterator[str]:
    """The arguments with their defaults. Their types are in the code, for an editor to show."""
    signature = inspect.signature(function)
    arguments = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    yield f"{'#' * level} `{name}`"
    yield f"`{name}{inspect.Signature(arguments)}`"
    yield _text(function)


def _text(documented: object) -> str:
    """A docstring as Markdown, with its Args and Attributes as lists."""
    text = inspect.getdoc(documented) or ""
    text = re.sub(r"^(?:Args|Attributes):\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^ {8}", "  ", text, flags=re.MULTILINE)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
