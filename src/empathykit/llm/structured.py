"""Replies that are JSON: what is asked for, and how it is read."""

import json
import re
from collections.abc import Sequence
from typing import Any

Schema = dict[str, Any]

_FENCE = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL | re.IGNORECASE)
_OPENING = re.compile(r"^[ \t]*\{", re.MULTILINE)
_CLOSING = re.compile(r"\}\s*\n[^{}]*\Z")
_KEY = r'\s*["“](?P<key>[^"“”\n]+)["”]\s*:\s*'
# A text ends at the first quotation mark that a key or the object's end follows. It holds nothing
# that looks like a key or an end, since that may be a second answer.
_TEXT = r'["“](?P<text>(?:(?!["”]\s*[:}]).)*?)["”]'
_NUMBER = r"(?P<number>-?\d+(?:\.\d+)?)(?!\s*\Z)"  # one at the very end may have been cut short
_NEXT = r'\s*(?:,(?=\s*["“][^"“”\n]+["”]\s*:)|,?\s*\}\Z|\Z)'
_FIELD = re.compile(rf"{_KEY}(?:{_TEXT}|{_NUMBER}){_NEXT}", re.DOTALL)


def is_slider(labels: Sequence[str]) -> bool:
    """Whether the labels are more numbers than a rating scale has, and than are worth listing."""
    return len(labels) > 11 and all(re.fullmatch(r"-?\d+(\.\d+)?", x) for x in labels)


def label_schema(labels: Sequence[str], reasons: bool) -> Schema:
    """The reason comes first, so that the label can follow from it."""
    fields: Schema = {"reason": {"type": "string"}} if reasons else {}
    choice = {"type": "string", "enum": list(labels)}
    fields["label"] = {"type": "number"} if is_slider(labels) else choice
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def read_object(text: str | None) -> dict[str, Any] | None:
    """The reply as a JSON object, bare or in one code fence. A key given twice spoils it."""
    text = (text or "").strip()
    fenced = [] if text.startswith("{") else _FENCE.findall(text)
    try:
        found = json.loads(fenced[0] if len(fenced) == 1 else text, object_pairs_hook=_once_each)
        # JSON can carry half of a surrogate pair, and Python reads NaN; no record may hold either.
        storable = json.dumps(found, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (ValueError, RecursionError):
        return None
    return dict(json.loads(storable)) if isinstance(found, dict) else None


def split_object(text: str) -> tuple[str, str]:
    """The prose, and what is meant as a JSON object: in the one code fence, or on lines of its own.

    An object that starts within a line is a quotation, perhaps of the text that was rated.
    """
    text = text.strip()
    fenced = [] if text.startswith("{") else _FENCE.findall(text)
    if len(fenced) == 1 and fenced[0].startswith("{"):
        return _FENCE.sub("", text), fenced[0]
    if not (opening := _OPENING.search(text)):
        return text, ""
    closing = _CLOSING.search(text, opening.end())
    start, end = opening.end() - 1, closing.start() + 1 if closing else len(text)
    return text[:start] + text[end:], text[start:end]


def read_loosely(text: str) -> dict[str, Any] | None:
    """An object of texts and numbers may have curly or unescaped quotes, or no closing brace.

    Only punctuation is mended. Libraries that repair JSON also choose between values: json-repair
    reads `3 or 4` as 3, and keeps the last of two labels.
    """
    if (strict := read_object(text)) is not None or not text:
        return strict
    fields, position = [], len("{")
    while position < len(text):
        if not (field := _FIELD.match(text, position)):
            return None
        escaped = re.sub(r'\\.|["\n]', _escaped, field["text"] or "")
        value = field["number"] or f'"{escaped}"'
        fields.append(f'"{field["key"]}": {value}')
        position = field.end()
    return read_object("{" + ", ".join(fields) + "}")


def _escaped(found: re.Match[str]) -> str:
    return {'"': r"\"", "\n": r"\n"}.get(found[0], found[0])


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return fields
