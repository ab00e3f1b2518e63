"""The columns that the report's tables share."""

from collections.abc import Callable

from empathykit.render.document import Column, Findings
from empathykit.render.words import ABSENT, ALPHA, number, p_value, ratio

Format = Callable[[float | None], str]


def is_clear(row: Findings) -> bool:
    p = row.get("p_adjusted")
    return p is not None and bool(p < ALPHA)


def verdict(row: Findings) -> int:
    """1 for clearly higher, -1 for clearly lower, and otherwise 0."""
    return (1 if row["estimate"] > 0 else -1) if is_clear(row) else 0


def text(title: str, key: str = "") -> Column[Findings]:
    return Column(title, lambda row: row[key or title.lower()] or ABSENT, is_text=True)


def figure(title: str, key: str, digits: int = 2, signed: bool = False) -> Column[Findings]:
    return Column(title, lambda row: number(row[key], digits, signed))


def signed(value: float | None) -> str:
    return number(value, signed=True)


def interval(row: Findings, show: Format) -> str:
    if row["conf_low"] is None:
        return ABSENT
    return f"{show(row['conf_low'])} to {show(row['conf_high'])}"


def estimate(title: str, show: Format) -> list[Column[Findings]]:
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
