"""The columns that the report's tables share."""

from collections.abc import Callable

from empathykit.render.document import Column, Findings
from empathykit.render.words import ABSENT, is_clear, number, p_value, ratio

Format = Callable[[float | None], str]


def text(title: str, key: str = "") -> Column:
    return Column(title, lambda row: row[key or title.lower()] or ABSENT, is_text=True)


def figure(title: str, key: str, digits: int = 2, signed: bool = False) -> Column:
    return Column(title, lambda row: number(row[key], digits, signed))


def signed(value: float | None) -> str:
    return number(value, signed=True)


def interval(row: Findings, show: Format) -> str:
    if row["conf_low"] is None:
        return ABSENT
    return f"{show(row['conf_low'])} to {show(row['conf_high'])}"


def estimate(title: str, show: Format) -> list[Column]:
    return [
        Column(title, lambda row: show(row["estimate"]), is_bold=is_clear),
        Column("95% interval", lambda row: interval(row, show)),
    ]


def notes(rows: list[Findings]) -> str:
    """Why some of a table's rows have no number, for its caption."""
    return "".join(f" {n}" for n in dict.fromkeys(row["note"] for row in rows) if n)


SOURCE = text("Source")
P = Column("p", lambda row: p_value(row["p_adjusted"]), is_bold=is_clear)
ODDS = estimate("Odds ratio", ratio)
LOG_ODDS = [figure("Log odds", "estimate", 3, signed=True), figure("SE", "std_error", 3)]
