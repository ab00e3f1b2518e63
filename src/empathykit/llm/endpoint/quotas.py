"""Tells a limit that passes in a moment from one that stops the run, and how long each lasts."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import ceil, isfinite
from typing import Any

from empathykit.llm.providers import Profile

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION = r"(\d+(?:\.\d+)?) ?(ms|s|m|h|d)[a-z]*"
_ASKED_WAIT = re.compile(
    rf"(?:retryDelay|(?:try again|retry|wait|resets?)(?: in| after)?) ((?:{_DURATION} ?)+)", re.I
)
_RESET = re.compile(r"x-ratelimit-reset (\d{10})(?:\d{3})?\b", re.I)  # since 1970, in s or ms
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:(?: at |[T ])\d\d:\d\d(?::\d\d)?(?:Z| UTC(?:[+-]\d+)?)?)?")
_RETURN_DATE = re.compile(rf"(?:regain access|resets?|resumes?|until)\D{{1,20}}({_DATE.pattern})")
_BY_THE_MINUTE = re.compile(r"per[ _-]?(?:min|sec)|\b[RT]P[MS]\b|concurren", re.I)
_PRICE = re.compile(r"[$€£]\d[\d.]* ?(?:/|per) ?\w+")  # of a plan that the error advertises
_ECHOES = ("input", "flagged_input", "failed_generation")  # these repeat the prompt or the reply


def words_of(error: Mapping[str, Any]) -> str:
    """Each of an error's fields on a line of its own, after its name."""
    return "\n".join(_lines("", error))


def _lines(name: str, value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if key not in _ECHOES:
                yield from _lines(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _lines(name, inner)
    elif value is not None:
        yield f"{name} {value}"


def is_said(patterns: Iterable[str], error: Mapping[str, Any]) -> bool:
    words = words_of(error)
    return any(re.search(pattern, words, re.IGNORECASE) for pattern in patterns)


def is_rate_limit(
    status: int, error: Mapping[str, Any], headers: Mapping[str, str], profile: Profile
) -> bool:
    """Under whatever status: a gateway in front of a model may answer 403, and name a wait."""
    names_wait = status == 403 and asked_wait(error, headers) is not None
    return names_wait or is_said(profile.passing_limit, error)


def spent(
    status: int, error: Mapping[str, Any], headers: Mapping[str, str], profile: Profile
) -> str | None:
    """What to tell the user, if the account or its quota for the day or month is used up."""
    if is_said(profile.passing_limit, error):
        return None
    if status == 402 or is_said(profile.out_of_credit, error):
        returns = _returns(error, headers)
        return (
            "The account is out of credit or has reached its spending limit: add credit or raise "
            "the limit with the provider."
            + (f" Otherwise it returns {returns}." if returns else "")
        )
    if status not in (403, 429):
        return None
    # The limit that a message names first is the one that was reached.
    message = _BY_THE_MINUTE.split(_PRICE.sub("", str(error.get("message"))))[0]
    words = words_of({**error, "message": message})
    for text, known in profile.spent_quota.items():
        if re.search(text, words, re.I):
            stated = _returns(error, headers)
            if known and stated:
                return f"The quota is used up. It returns {known}, though the error says {stated}."
            if known or stated:
                return f"The quota is used up. It returns {known or stated}."
            return "The quota is used up, and the provider does not say when it returns."
    return None


def _returns(error: Mapping[str, Any], headers: Mapping[str, str]) -> str | None:
    if date := _RETURN_DATE.search(words_of(error)):
        return f"on {date[1]}"
    seconds = asked_wait(error, headers) or _until_reset(error, headers) or quota_wait(headers, 1)
    return f"in {spoken(seconds)}" if seconds else None


def _until_reset(error: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    """OpenRouter gives the moment, and puts that header inside the error."""
    reset = _RESET.search(words_of({"error": error, "headers": headers}))
    return max(0.0, int(reset[1]) - time.time()) if reset else None


def asked_wait(error: Mapping[str, Any], headers: Mapping[str, str]) -> float | None:
    """The seconds that the endpoint asks to wait, in a header or else in the error itself."""
    if (seconds := retry_after(headers)) is not None:
        return seconds
    stated = _ASKED_WAIT.search(words_of(error))
    return _duration(stated[1]) if stated else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The header may hold a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if isfinite(seconds := float(headers[name]) * unit) and seconds >= 0:
                return seconds
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def quota_wait(headers: Mapping[str, str], tokens: int) -> float:
    """The seconds until there is quota again, if the headers say that it is used up."""
    wait = 0.0
    for kind, needed in (("requests", 1), ("tokens", tokens), ("project-tokens", tokens)):
        left = headers.get(f"x-ratelimit-remaining-{kind}", "")
        if left.isascii() and left.isdigit() and int(left) < needed:  # Azure may say -1
            wait = max(wait, _duration(headers.get(f"x-ratelimit-reset-{kind}", "")))
    return wait


def _duration(text: str) -> float:
    """Such as `6m0.5s` or `20 seconds`."""
    parts = re.findall(_DURATION, text.lower().replace("millisecond", "ms"))
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)


def spoken(seconds: float) -> str:
    if seconds < 120:
        return f"{ceil(seconds)} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
