"""Numbers and lists as text."""

from collections.abc import Iterable
from math import exp
from typing import Protocol

ALPHA = 0.05
ABSENT = "\N{EN DASH}"
CORRECTIONS = {
    "holm": "corrected by Holm's method",
    "bh": "corrected for false discoveries (Benjamini-Hochberg)",
    "none": "not corrected for multiple comparisons",
}
APPROXIMATIONS = {"laplace": "Laplace approximation", "ep": "expectation propagation"}


def number(value: float | None, digits: int = 2, signed: bool = False) -> str:
    if value is None:
        return ABSENT
    text = f"{value:{'+' if signed else ''}z,.{digits}f}"
    return text.replace("-", "\N{MINUS SIGN}")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.0%}"


def points(share: float | None) -> str:
    """A difference of two shares, in percentage points."""
    return number(None if share is None else 100 * share, 1, signed=True)


def p_value(p: float | None) -> str:
    if p is None:
        return ABSENT
    if p < 0.001:
        return "<\N{NO-BREAK SPACE}.001"
    if p > 0.999:
        return ">\N{NO-BREAK SPACE}.999"
    # Never rounded up to the bound that it is under.
    return f"{min(p, 0.049) if p < ALPHA else p:.3f}".removeprefix("0")


def p_equals(p: float) -> str:
    return (
        "p\N{NO-BREAK SPACE}" + ("=\N{NO-BREAK SPACE}" if 0.001 <= p <= 0.999 else "") + p_value(p)
    )


def ratio(log_odds: float | None) -> str:
    if log_odds is None:
        return ABSENT
    if abs(log_odds) > 6.9:
        return "over 1,000" if log_odds > 0 else "under 0.001"
    return number(exp(log_odds), 2 if log_odds > -3 else 3)


class Tested(Protocol):
    @property
    def estimate(self) -> float | None: ...
    @property
    def p_adjusted(self) -> float | None: ...


def is_clear(row: Tested) -> bool:
    return row.p_adjusted is not None and row.p_adjusted < ALPHA


def verdict(row: Tested) -> int:
    """1 for clearly higher, -1 for clearly lower, and otherwise 0."""
    if row.estimate is None or not is_clear(row):
        return 0
    return 1 if row.estimate > 0 else -1


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def joined(parts: Iterable[str], word: str = "and") -> str:
    *first, last = parts
    return f" {word} ".join(filter(None, [", ".join(first), last]))


def few(names: Iterable[str], word: str = "and", most: int = 3) -> str:
    """A list of bounded length, as in "a, b, c and 4 others"."""
    listed = list(names)
    if len(listed) > most + 1:
        listed[most:] = [f"{len(listed) - most} others"]
    return joined(listed, word)
