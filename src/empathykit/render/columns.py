"""The columns that reports' tables share."""

from collections.abc import Callable, Iterable
from typing import Protocol

from empathykit.render.document import Column, Row
from empathykit.render.words import ABSENT, Tested, is_clear, number, p_value

Format = Callable[[float | None], str]

UNCORRECTED = (
    "† This interval is uncorrected. Once corrected for multiple comparisons, the difference is "
    "not clear."
)


class Bounded(Protocol):
    @property
    def conf_low(self) -> float | None: ...
    @property
    def conf_high(self) -> float | None: ...


class Estimated(Bounded, Tested, Protocol):
    """An estimate with its interval and its corrected p-value."""


def text(title: str, value: Callable[[Row], str | None]) -> Column[Row]:
    return Column(title, lambda row: value(row) or ABSENT, is_text=True)


def figure(
    title: str, value: Callable[[Row], float | None], digits: int = 2, signed: bool = False
) -> Column[Row]:
    return Column(title, lambda row: number(value(row), digits, signed))


def signed(value: float | None) -> str:
    return number(value, signed=True)


def interval(row: Bounded, show: Format) -> str:
    if row.conf_low is None:
        return ABSENT
    return f"{show(row.conf_low)} to {show(row.conf_high)}"


def needs_a_word(row: Estimated) -> bool:
    """Whether the interval shows a difference although the corrected p-value does not."""
    if row.conf_low is None or row.conf_high is None or row.p_adjusted is None:
        return False
    return (row.conf_low > 0 or row.conf_high < 0) and not is_clear(row)


def mark(row: Estimated) -> str:
    """For the end of an interval, in a column whose footnote is UNCORRECTED."""
    return UNCORRECTED[0] if needs_a_word(row) else ""


def estimate(title: str, show: Format) -> list[Column[Estimated]]:
    return [
        Column(title, lambda row: show(row.estimate), is_bold=is_clear),
        Column("95% interval", lambda row: interval(row, show) + mark(row), footnote=UNCORRECTED),
    ]


def notes(reasons: Iterable[str | None]) -> str:
    """Why some of a table's rows have no number, for its caption."""
    return "".join(f" {reason}" for reason in dict.fromkeys(reasons) if reason)


P: Column[Tested] = Column("p", lambda row: p_value(row.p_adjusted), is_bold=is_clear)
