"""What a person may have meant by a line that is not TOML, or not the TOML that is needed."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from empathykit.io.tables.cells import number, truth

_STRING = r""""(?:\\.|[^"\\\n])*"|(?<!\w)'[^'\n]*'"""
_TEXT_OR_COMMENT = re.compile(rf"(?s:\"\"\".*?\"\"\"|'''.*?''')|{_STRING}|(?<!\S)#.*")
_WORDS = r"[^\s\[\]{},=][^\[\]{},=]*?"
_SIGN = r'=|: |(?<="):'
# An entry of a list; or, in braces, a value or a key with its sign.
_PIECE = re.compile(rf"({_STRING}|{_WORDS})(?:\s*({_SIGN})\s*|(?=\s*(?:[\]}},]|$)))")
_PATH = re.compile(r"(\w:|\.\.?|~|\\)\\[^:{}?*<>|]+|[\w.\\-]+\.[a-z]{2,5}|[\w.-]+\\[btf][\w.\\-]+")
_CURLY = re.compile(r"[\u201c-\u201e«»]|(?<!\w)[\u2018\u2019]|[\u2018\u2019](?!\w)")

BACKSLASH = (
    "Between double quotation marks a backslash starts an escape, so a path needs single ones."
)


@dataclass(frozen=True)
class Correction:
    advice: str
    line: str


def corrections(line: str) -> Iterator[Correction]:
    """The likeliest comes first. The caller tries which of them the file accepts."""
    comments = (m.start() for m in _TEXT_OR_COMMENT.finditer(line) if m[0].startswith("#"))
    code = line[: next(comments, None)].strip()
    if code.startswith(("//", ";")):
        yield Correction("A comment starts with #.", f"# {code.lstrip('/; ')}")
        return
    if heading := re.fullmatch(r"\[+ *([\w.]+) *\]*:?", code):
        yield Correction("This heading takes one pair of brackets.", f"[{heading[1]}]")
        yield Correction("This heading takes double brackets.", f"[[{heading[1]}]]")
    if setting := re.match(r"([^=]+?)\s*(=+)\s*(.*)", code):
        yield from _settings(*setting.groups())
    if setting := re.match(r"([\w.-]+)\s*(:| )\s*([^=].*)", code):
        yield from _settings(*setting.groups())
    if code and not re.match(
        r"[\w.-]+ *=", code
    ):  # perhaps part of a list that runs over several lines
        straight = _CURLY.sub('"', code)
        if straight != code:
            yield Correction("Use straight quotation marks.", straight)
        yield Correction("Text needs quotation marks.", _pieces(code))
        yield Correction("A comma must follow each entry of a list.", f"{code},")


def escaped_paths(text: str) -> Iterator[tuple[int, str]]:
    r"""Each line on which a path such as "C:\temp" parses, but with a tab; and that line mended."""
    for token in _TEXT_OR_COMMENT.finditer(text):
        inner = token[0][1:-1]
        is_escaped = re.search(r"\\[btnfr][a-z\d_-]", inner.replace("\\\\", ""))
        if token[0].startswith('"') and is_escaped and _PATH.fullmatch(inner):
            at = text.count("\n", 0, token.start())
            yield at + 1, _literal_paths(text.split("\n")[at])


def _settings(key: str, sign: str, value: str) -> Iterator[Correction]:
    advice = []
    if sign != "=":
        advice.append("Put one = between a key and its value.")
    straight_key = _CURLY.sub('"', key)
    straight_value = value if _is_value(value) else _CURLY.sub('"', value)
    if (straight_key, straight_value) != (key, value):
        advice.append("Use straight quotation marks.")
    keys = {straight_key: ""}
    keys.setdefault(
        _key(straight_key), "A key with a dot, a space or a sign needs quotation marks."
    )
    for spelt, key_advice in keys.items():
        for meant, value_advice in _values(straight_value):
            sentences = filter(None, [*advice, key_advice, value_advice])
            line = f"{spelt} = {meant}" if meant else f"# {spelt} ="
            yield Correction(" ".join(sentences) or "Use ordinary spaces.", line)


def _values(value: str) -> Iterator[tuple[str, str]]:
    """Each value that may be meant, with the advice that leads to it."""
    if value in ("", "None", "null", "NULL", "NA"):
        yield "", "A key needs a value. To leave it unset, make the line a comment."
    yield value, ""
    if not value or value.startswith(('"""', "'''")):
        return
    if "\\" in value:
        yield _literal_paths(value), BACKSLASH
    if value.lower() in ("true", "false"):
        yield value.lower(), "TOML spells true and false in small letters."
    if value.startswith("{"):
        advice = "In braces, write key = value, with quotation marks around text and dotted keys."
        yield _pieces(value), advice
        return
    text = re.sub(r"""^["']|["']$""", "", value) if value[0] in "\"'" else value.removesuffix('"')
    if _is_value(value.rstrip(",;")):
        yield value.rstrip(",;"), "Nothing follows the value."
    if "," in value or value[0] in "[(":
        yield from _lists(value)
    if value[0] != "[":
        yield _quoted(text), "Text needs one pair of quotation marks around it."
    if (flag := truth({"on": "yes", "off": "no"}.get(text.lower(), text))) is not None:
        yield str(flag).lower(), "TOML has only true and false, unquoted."
    yield from _numbers(text)
    yield from _lists(value if '"' in text else text)
    if value[0] == "[":
        yield f"[{value}]", "This is a list of lists."


def _lists(value: str) -> Iterator[tuple[str, str]]:
    advice = "A list needs square brackets, commas between entries, and quotation marks for text."
    entries = re.sub(r"^[\[(]|[\])]$", "", value).replace('" "', '", "')
    yield f"[{_pieces(entries)}]", advice
    yield f"[{_pieces(entries, all_text=True)}]", f"{advice} These numbers are text."


def _numbers(text: str) -> Iterator[tuple[str, str]]:
    advice = "A number stands alone, with a decimal point and no mark between thousands."
    digits = text.strip("%$£€¥ ")
    for mark, sign in (("point", "."), ("comma", ",")):
        if (found := number(digits, mark)) is None:
            continue
        if text.endswith("%"):
            yield f"{found / 100:.12g}", "A percentage is written as a fraction."
            continue
        decimals = len(digits.partition(sign)[2])
        yield f"{found:.{decimals}f}", advice
        if found.is_integer() and decimals != 3:  # 2.000 is more likely two thousand than two
            yield f"{found:.0f}", "This is a whole number."


def _pieces(entries: str, all_text: bool = False) -> str:
    """The entries of a list, or the keys and values in braces, each spelt as TOML needs it."""

    def spell(found: re.Match[str]) -> str:
        piece = found[1]
        if found[2]:
            return f"{_key(piece)} = "
        if piece.lower() in ("true", "false"):
            piece = piece.lower()
        if _is_value(piece) and (piece[0] in "\"'" or not all_text):
            return piece
        return _quoted(piece.strip("\"'"))

    return _PIECE.sub(spell, entries)


def _literal_paths(code: str) -> str:
    return re.sub(r'"([^"]*)"', lambda found: _quoted(found[1]), code)


def _key(name: str) -> str:
    return name if re.fullmatch(rf"[A-Za-z0-9_-]+|{_STRING}", name) else _quoted(name)


def _quoted(text: str) -> str:
    if re.search(r'[\\"]', text) and "'" not in text:
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)


def _is_value(value: str) -> bool:
    try:
        tomllib.loads(f"key = {value}")
    except tomllib.TOMLDecodeError:
        return False
    return True
