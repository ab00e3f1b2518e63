"""Keeps a text as text in Markdown."""

import re

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# Markup anywhere, the start of a bare link, and what would begin a list or a rule.
_MARKUP = re.compile(r"[\\`*_\[\]|#$~^@{}<>&]|:(?=//)|(?<=www)\.|^[-+=]")


def escaped(text: str) -> str:
    line = re.sub(r"[ \t\r\n\f\v]+", " ", text).strip()
    line = _MARKUP.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), line)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)


def as_code(name: str) -> str:
    """A name, in backticks if it cannot break out of them or of a table's cell."""
    return f"`{name}`" if re.fullmatch(r"[\w .-]+", name) else escaped(name)
