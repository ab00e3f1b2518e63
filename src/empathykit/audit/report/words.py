"""How the audit's report writes its numbers."""

from collections.abc import Callable, Sequence

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.intervals import Mean
from empathykit.audit.analysis.profiles import TargetGap
from empathykit.io.results import flattened, plain
from empathykit.render.columns import Format, interval, text
from empathykit.render.document import Column, Row
from empathykit.render.words import number
from empathykit.stats.agreement import Coefficient


def score(value: float | None) -> str:
    return number(value, 1).removesuffix(".0")


def tenths(value: float | None) -> str:
    return number(value, 1)


def signed(value: float | None) -> str:
    return number(value, 1, signed=True)


def with_interval(mean: Mean, show: Format, gap: str = " ") -> str:
    within = "" if mean.conf_low is None else f"{gap}({interval(mean, show)})"
    return show(mean.estimate) + within


def size(gap: Mean, other: str = "", is_below: bool = False) -> str:
    """A difference whose direction is given in words."""
    amount = f"{tenths(abs(gap.estimate))} points"
    if other and round(gap.estimate, 1):
        amount += f" {'below' if is_below else 'above'} {other}"
    elif other:
        amount = f"level with {other}"
    if gap.conf_low is None or gap.conf_high is None:
        return amount
    sign = -1 if gap.estimate < 0 else 1
    low, high = sorted((sign * gap.conf_low, sign * gap.conf_high))
    return f"{amount} (95% interval {tenths(low)} to {tenths(high)})"


def lead(row: TargetGap, target: str) -> float:
    """How far one of a gap's two targets is above the other."""
    return row.estimate if target == row.first else -row.estimate


def standing(row: TargetGap, target: str) -> str:
    """As in "2.0 points below rival (95% interval 1.1 to 2.9)"."""
    other = row.second if target == row.first else row.first
    return size(row.gap, other, lead(row, target) < 0)


def coefficient_column(title: str, of: Callable[[Row], Coefficient], show: Format) -> Column[Row]:
    def cell(row: Row) -> str:
        found = of(row)
        within = "" if found.low is None else f"\n({show(found.low)} to {show(found.high)})"
        return show(found.value) + within

    return Column(title, cell)


def metric_column(results: Results, metric: Callable[[Row], str]) -> Column[Row]:
    return text("Metric", lambda row: results.metrics[metric(row)].name)


def excludes_zero(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and low * high > 0


def flat(rows: Sequence[object]) -> list[dict[str, object]]:
    """For a CSV file: nested values become columns such as `pearson_low`."""
    return [{key: _cell(value) for key, value in flattened(plain(row), "_")} for row in rows]


def _cell(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value
