"""Reads a judge's label out of its reply, strictly: "not Good" is no rating at all."""

import re
from collections.abc import Sequence

from empathykit.io.tables import fold
from empathykit.io.tables.choices import SIDES, side_in_words
from empathykit.llm.structured import is_slider, read_loosely, split_object

_DECORATION = re.compile(r"[*_`#\"'“”‘’\[\]{}]")  # noqa: RUF001
KEYS = ("label", "rating", "answer", "verdict", "score")
LETTERS = ("A", "B", "Tie")  # a judge's labels for a pair, in the order of SIDES
_REASON_KEYS = ("reason", "explanation")
_LEAD_IN = r"(?:(?:my|the|final|overall) )*(?:rating|label|answer|verdict|score)(?: is:?|\s*[:=])"
# What may follow the label: nothing, or a stop and then an explanation.
_END = r"\s*(?:,?$|[.!:;](?:\s|$)|, because|\(|\s[-–—]\s)"  # noqa: RUF001
# "Okay! Let me think" and "Okay. I can't rate this" open with a word, and not with a rating.
_PREAMBLE = re.compile(
    r"\b(?:let me|lets (?:see|look|think|\w+ th(?:is|e))|i (?:will|need to|cant|cannot|can not)"
    r"|ill (?:rate|look|evaluate)|i(?: a)?m (?:unable|not able))\b"
)
_REFUSAL = re.compile(
    r"\b(?:cant|cannot|can not|wont|unable to|not able to) "
    r"(?:\w+ )?(?:rate|evaluate|assess|score)\b"
)


def read_verdict(
    text: str, labels: Sequence[str], dimension: str | None = None
) -> tuple[int | None, str | None]:
    """The label and the reason, from a JSON object or else from text.

    The object may give the label under the name of the dimension that was asked about.
    """
    if is_slider(labels):  # 7.0 and 7/10 are 7
        text = re.sub(r"(?<=\d)(?:\.0+|(\.\d*[1-9])0+)(?!\d)", r"\1", text)
        text = re.sub(rf"(?<=\d)(?: ?/ ?| out of ){re.escape(labels[-1])}(?!\.?\d)", "", text)
    prose, written = split_object(text)
    if ":" not in written:
        return _in_text(text, labels)
    fields = read_loosely(written) or {}
    keys = {*KEYS, fold(dimension)} if dimension else KEYS
    given = {str(value).strip().casefold() for key, value in fields.items() if fold(key) in keys}
    if is_pair(labels):
        given = {_as_letter(value).casefold() for value in given}
    if not given:  # an object's reason is no verdict, and nor is an "Okay!" that introduces it
        return _in_text(prose, labels) if _states_rating(prose, labels) else (None, None)
    choice = next((at for at, label in enumerate(labels) if given == {label.casefold()}), None)
    is_contradicted = _states_rating(prose, labels) and read_label(prose, labels) != choice
    if is_contradicted or _REFUSAL.search(" ".join(_plain_lines(prose))):
        return None, None
    reasons = [value for key, value in fields.items() if fold(key) in _REASON_KEYS]
    return choice, next((x.strip() or None for x in reasons if isinstance(x, str)), None)


def _in_text(text: str, labels: Sequence[str]) -> tuple[int | None, str | None]:
    lines = (line.strip() for line in text.splitlines())
    others = [x for x in lines if read_label(x, labels) is None or len(x.split()) > 4]
    reason = re.sub(r"^\W*reason\W*", "", " ".join(others).strip(), flags=re.IGNORECASE)
    return read_label(text, labels), reason or None


def _states_rating(prose: str, labels: Sequence[str]) -> bool:
    """Whether a line is a label alone, or names one after a lead-in such as "Rating:"."""
    names = [label.casefold() for label in labels]
    stated = [line for line in _plain_lines(prose) if line in names or re.match(_LEAD_IN, line)]
    return any(name in re.sub(f"^{_LEAD_IN}", "", line) for name in names for line in stated)


def _plain_lines(text: str) -> list[str]:
    return [line.strip() for line in _DECORATION.sub("", text).casefold().splitlines()]


def read_label(text: str, labels: Sequence[str]) -> int | None:
    """The position of the one label that the reply gives, or None if there is any doubt.

    Lines such as "Rating: Good" decide. Without one, a line must open with the label and the
    reply may name no other, since "Okay. I would call it bad" is no rating of Okay.
    """
    lines = _plain_lines(_with_letters(text) if is_pair(labels) else text)
    names = [re.escape(_DECORATION.sub("", label).casefold()) for label in labels]
    # Longest first, so that "very good" is not also found as "good".
    any_name = "|".join(sorted(names, key=len, reverse=True))
    deciding = [line for line in lines if re.match(rf"{_LEAD_IN}\s*(?:{any_name}){_END}", line)]
    named = rf"(?<!\w)(?:{any_name})(?!\w)"
    if deciding:
        for line in set(lines) - set(deciding):  # such as "Final rating: not Good"
            if re.match(rf"{_LEAD_IN}(?<=[:=])", line) and re.search(named, line):
                return None
    elif any(_opens_with_label(line, any_name) for line in lines):
        deciding = [] if any(map(_PREAMBLE.search, lines)) else lines
    found = set(re.findall(named, "\n".join(deciding)))
    return names.index(re.escape(found.pop())) if len(found) == 1 else None


def is_pair(labels: Sequence[str]) -> bool:
    return tuple(labels) in (LETTERS, LETTERS[:2])


def _as_letter(text: str) -> str:
    side = side_in_words(text)
    return LETTERS[SIDES.index(side)] if side else text


def _with_letters(text: str) -> str:
    """Takes "Reply A" for A only as the whole verdict, and the article "a" never.

    Elsewhere "Reply A" may head a discussion of that reply, whichever wins.
    """
    text = _as_letter(_DECORATION.sub("", text))
    text = re.sub(rf"(?im)^(\s*{_LEAD_IN}\s*)(?:reply|response) ", r"\1", text)
    return re.sub(r"(?<!\w)a (?=\w)(?!(?:or|and|is|was|vs|over|than)\b)", "", text)


def is_whole(text: str, labels: Sequence[str], choice: int) -> bool:
    """Whether the label in a reply that was cut off could not be the start of something else."""
    chosen = labels[choice].casefold()
    if is_pair(labels):
        lines = _plain_lines(text)
        is_stated = any(re.match(_LEAD_IN, line) for line in lines) or split_object(text)[1]
        return bool(is_stated) or chosen == lines[0].rstrip(".")
    longer = any(x.casefold().startswith(chosen) for at, x in enumerate(labels) if at != choice)
    return not (longer and text.casefold().endswith(chosen))


def _opens_with_label(line: str, any_name: str) -> bool:
    is_list_item = re.match(r"\d+[.)]\s+\S", line)
    return bool(re.match(rf"(?:{any_name}){_END}", line)) and not is_list_item
