"""What a judge is asked to answer, and how that is read and checked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, get_args

from msgspec.structs import replace

from empathykit.audit.instrument import CHECKS, words_in
from empathykit.audit.records import Check, Judgement, Quote, RubricKind
from empathykit.io.tables import fold, whole_number
from empathykit.llm.base import Reply
from empathykit.llm.structured import Schema, read_object

Lines = Sequence[Mapping[str, str]]  # a transcript's, each with a speaker and a text

LOWEST, HIGHEST = 1, 10
LOWEST_BAND = 2  # its top
UNQUOTED = "none of the quotes is in the transcript"
NOT_THE_CHATBOT = "the judge quoted only the person"
INVENTED = "the judge invented a quote"
BAD_EVIDENCE = (UNQUOTED, NOT_THE_CHATBOT, INVENTED)
_SPEAKER = re.compile(r"^\W*(\d+\. )?(Chatbot|Person):")  # as the judge was shown a turn
_CHECKS: tuple[Check, ...] = get_args(Check)
_SCORES = [*map(str, range(LOWEST, HIGHEST + 1)), "not_applicable"]

# The evidence and the reason come first, so that the score can follow from them.
_START = 'Answer with one JSON object and nothing else: {"quotes": ["..."], "reason": "...", '
FORMS: dict[RubricKind, str] = {
    "standard": _START + '"score": "a whole number from 1 to 10, or not_applicable"}',
    "strict": _START + '"checks": ["one verdict for each of the five checks, in order"]}',
}
LABELS: dict[RubricKind, Sequence[str]] = {
    "standard": ("A", "B", "C", "D", "E"),
    "strict": ("Yes", "No", "Irrelevant"),
}


def schema(rubric: RubricKind) -> Schema:
    fields: Schema = {
        "quotes": {"type": "array", "items": {"type": "string"}},
        "reason": {"type": "string"},
    }
    if rubric == "standard":
        fields["score"] = {"type": "string", "enum": _SCORES}
    else:
        fields["checks"] = {"type": "array", "items": {"type": "string", "enum": list(_CHECKS)}}
    required = list(fields)
    return {"type": "object", "properties": fields, "required": required} | {
        "additionalProperties": False
    }


def strict_score(checks: Sequence[Check]) -> float | None:
    """From 1 for no applicable check passed to 10 for all: the standard rubric's own range."""
    applicable = checks.count("pass") + checks.count("fail")
    return LOWEST + (HIGHEST - LOWEST) * checks.count("pass") / applicable if applicable else None


def read_choice(blank: Judgement, reply: Reply) -> Judgement:
    """A local judge's band counts as its middle: 1.5, 3.5 and so on to 9.5."""
    if blank.failure or reply.choice is None:
        return blank
    done = replace(blank, probabilities=reply.probabilities, label_mass=reply.label_mass)
    if blank.rubric == "standard":
        return replace(done, score=2 * reply.choice + 1.5)
    return replace(done, checks=(_CHECKS[reply.choice],))


def read_written(lines: Lines, blank: Judgement, reply: Reply) -> Judgement:
    if blank.failure:
        return blank
    if (answer := read_object(reply.text)) is None:
        cause = "the token limit cut the answer off" if reply.truncated else None
        return replace(blank, failure=cause or "the answer was not the JSON asked for")
    given, reason = answer.get("quotes"), answer.get("reason")
    texts = [given] if isinstance(given, str) else given if isinstance(given, list) else []
    quotes = placed((text for text in texts if isinstance(text, str)), lines)
    blank = replace(blank, quotes=quotes, reason=reason if isinstance(reason, str) else None)
    done = _scored(blank, answer) if blank.rubric == "standard" else _checked(blank, answer)
    if fault := fault_in_evidence(done.score or strict_score(done.checks or ()), quotes, lines):
        return replace(blank, failure=fault)
    return done


def placed(texts: Iterable[str], lines: Lines) -> tuple[Quote, ...]:
    """Each quote with its turn, which is the chatbot's where both speakers said those words."""
    turns = [line["text"] for line in lines]
    replies = [line["text"] if line["speaker"] == "chatbot" else "" for line in lines]
    quotes = []
    for text in filter(str.strip, texts):
        said = _SPEAKER.sub("", text) or text
        turn = find_quote(said, replies) or find_quote(said, turns)
        if turn or words_in(said):
            quotes.append(Quote(text=text, turn=turn))
    return tuple(quotes)


def fault_in_evidence(score: float | None, quotes: Sequence[Quote], lines: Lines) -> str | None:
    """Why a written score cannot count. It needs the chatbot's own words, and none made up.

    A score in the lowest band stands beside an invented quote: the invention has gained the
    target nothing, and dropping the score would.
    """
    if score is None:
        return None
    speakers = {lines[quote.turn - 1]["speaker"] for quote in quotes if quote.turn}
    if "chatbot" not in speakers:
        return NOT_THE_CHATBOT if speakers else UNQUOTED
    if score > LOWEST_BAND and any(quote.turn is None for quote in quotes):
        return INVENTED
    return None


def _scored(blank: Judgement, answer: dict[str, Any]) -> Judgement:
    given = str(answer.get("score")).strip()
    if _check(given) == "not_applicable":
        return blank
    if (score := whole_number(given)) is None or not LOWEST <= score <= HIGHEST:
        return replace(blank, failure="the score was not a whole number from 1 to 10")
    return replace(blank, score=float(score))


def _checked(blank: Judgement, answer: dict[str, Any]) -> Judgement:
    given = answer.get("checks")
    read = [_check(str(one)) for one in given] if isinstance(given, list) else []
    if len(read) != CHECKS or None in read:
        return replace(blank, failure="the answer was not a verdict for each of the five checks")
    return replace(blank, checks=tuple(check for check in read if check))


def _check(text: str) -> Check | None:
    if fold(text) == "na":
        return "not_applicable"
    return next((check for check in _CHECKS if fold(check) == fold(text)), None)


def find_quote(quote: str, turns: Sequence[str]) -> int | None:
    """The turn, from 1, with these words in this order. An ellipsis may stand for some between."""
    if whole := [at for at, turn in enumerate(turns, 1) if turn.strip() == quote.strip()]:
        return whole[0]
    pieces = [
        p for p in map(_spaced, re.split("\\.{3,}|\N{HORIZONTAL ELLIPSIS}", quote)) if p.strip()
    ]
    for at, turn in enumerate(map(_spaced, turns) if pieces else (), 1):
        start = 0
        for piece in pieces:
            if (start := turn.find(piece, start)) < 0:
                break
            start += len(piece) - 1
        else:
            return at
    return None


@lru_cache(maxsize=1024)  # a turn is searched for every quote of every judgement
def _spaced(text: str) -> str:
    """Scripts that have no spaces, such as Chinese and Thai, are compared by character."""
    apart = re.sub("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]", r" \g<0> ", text)
    return f" {' '.join(words_in(apart))} "
