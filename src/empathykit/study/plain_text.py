"""A reply without its Markdown.

A Markdown parser would also rewrite what people type, such as "f**k this sh**", "-_-" or a reply
that starts with "18.", so only marks that stand clear of the words are taken out.
"""

import re

_LINES = re.compile(r"^[ \t]*(?:```\w*|([-*_])(?: ?\1){2,})[ \t]*(?:\n|\Z)", re.MULTILINE)
_LINE_STARTS = re.compile(r"^[ \t]*(?:(?:#{1,6}|[-*+•>])[ \t]+)+(?=\S)", re.MULTILINE)
_NUMBERS = re.compile(r"^[ \t]*\d{1,2}[.)][ \t]+(?=\S)", re.MULTILINE)
_EMPHASIS = re.compile(
    r"(?<![A-Za-z0-9*_\\])(\*{1,3}|_{1,3}(?=[\w\"“])|~~|`)(?![\s*_])"
    r"(.{1,2000}?)(?<=\S)\1(?![A-Za-z0-9*_])"
)
_LINKS = re.compile(r"\[([^\[\]\n]{1,300})\]\(((?:https?|tel|mailto):[^\s()]{1,2000})\)")


def plain_text(reply: str) -> str:
    text = _LINE_STARTS.sub("", _LINES.sub("", reply))
    for _ in range(2):  # italics can stand inside bold
        text = _EMPHASIS.sub(r"\2", text)
    if len(_NUMBERS.findall(text)) > 1:
        text = _NUMBERS.sub("", text)
    return _LINKS.sub(r"\1 (\2)", text) if text.strip() else reply
