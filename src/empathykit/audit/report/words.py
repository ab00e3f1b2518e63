"""How the audit's report writes its numbers."""

from collections.abc import Callable

from empathykit.render.document import Column, Findings
from empathykit.render.keyed_columns import interval
from empathykit.render.words import ABSENT, number


def score(value: float | None) -> str:
    return number(value, 1).removesuffix(".0")


def tenths(value: float | None) -> str:
    return number(value, 1)


def signed(value: float | None) -> str:
    return number(value, 1, signed=True)


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.0%}"


def with_interval(row: Findings, show: Callable[[float | None], str], gap: str = " ") -> str:
    within = "" if row["conf_low"] is None else f"{gap}({interval(row, show)})"
    return show(row["estimate"]) + within


def coefficient(found: Findings, show: Callable[[float | None], str], gap: str = "\n") -> str:
    row = {"estimate": found["value"], "conf_low": found["low"], "conf_high": found["high"]}
    return with_interval(row, show, gap)


def coefficient_column(
    title: str, key: str, show: Callable[[float | None], str]
) -> Column[Findings]:
    return Column(title, lambda row: coefficient(row[key], show))


def metric_column(results: Findings, key: str = "metric") -> Column[Findings]:
    return Column("Metric", lambda row: results["metrics"][row[key]]["name"], is_text=True)


def excludes_zero(row: Findings) -> bool:
    return row["conf_low"] is not None and bool(row["conf_low"] * row["conf_high"] > 0)


def flat(rows: list[Findings]) -> list[Findings]:
    """For a CSV file: nested values become columns such as `pearson_low`."""
    return [_flat(row, "") for row in rows]


def _flat(row: Findings, start: str) -> Findings:
    cells: Findings = {}
    for key, value in row.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{start}{key}_")
        else:
            cells[start + key] = "; ".join(map(str, value)) if isinstance(value, list) else value
    return cells
