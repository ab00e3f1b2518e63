"""The one table that a paper would print: each source's mean, and its gap from the baseline."""

from collections.abc import Callable
from dataclasses import dataclass, field

from empathykit.analysis.comparison import Contrast
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.columns import UNCORRECTED, figure, mark
from empathykit.render.document import Column, Table
from empathykit.render.words import ABSENT, CORRECTIONS, is_clear, p_value
from empathykit.report.columns import SOURCE
from empathykit.report.evaluators import Evaluator
from empathykit.report.gaps import Gap, gaps_of
from empathykit.report.results import Results
from empathykit.report.units import SHARE, unit_of

_MOST_OPEN = 12  # rows


@dataclass(frozen=True)
class _Share:
    top_share_gap: float | None
    top_share_gap_low: float | None
    top_share_gap_high: float | None


@dataclass(frozen=True)
class _Record:
    """`test` comes first, so that the row's own name for its source stands."""

    test: Contrast | None = field(metadata=INLINE)
    source: str
    n: int | None = field(metadata=OPTIONAL)
    mean: float | None = field(metadata=OPTIONAL)
    sd: float | None = field(metadata=OPTIONAL)
    share: _Share | None = field(metadata=INLINE)


@dataclass(frozen=True)
class _Row:
    source: str
    n: int | None
    mean: float | None
    sd: float | None
    gap: Gap | None


def table(results: Results, evaluator: Evaluator) -> Table[_Row]:
    found = evaluator.found
    gaps, unit = gaps_of(results, found), unit_of(found.family)
    by_source = {gap.source: gap for gap in gaps.each}
    rows = [
        _Row(source, spread.n, found.means[source], spread.sd, by_source.get(source))
        for source, spread in found.spreads.items()
    ]
    if gaps.pooled:
        rows.append(_Row(gaps.pooled.source, None, None, None, gaps.pooled))
    shown: list[Column[_Row]] = [
        SOURCE,
        figure("Mean", lambda row: row.mean),
        figure("SD", lambda row: row.sd),
    ]
    caption = "Each source's ratings."
    in_shares = gaps.unit == SHARE
    if gaps.each:
        if in_shares:
            shown.append(Column("Points", _of_gap(gaps.unit.with_interval)))
        test = _of_gap(lambda gap: unit.with_interval(gap.test) + mark(gap.test))
        shown.append(Column(unit.name.capitalize(), test, is_bold=_is_clear, footnote=UNCORRECTED))
        shown.append(Column("p", _of_gap(lambda gap: p_value(gap.p_adjusted)), is_bold=_is_clear))
        caption = (
            f"Each source against {found.baseline}, with 95% intervals. Points are {gaps.measure}. "
            f"The sources' p-values are {CORRECTIONS[results.plan.correction]}."
        )
    records = [
        _Record(
            row.gap.test if row.gap else None,
            row.source,
            row.n,
            row.mean,
            row.sd,
            _Share(g.estimate, g.conf_low, g.conf_high) if (g := row.gap) and in_shares else None,
        )
        for row in rows
    ]
    return Table(f"{evaluator.key}-main", caption, shown, rows, records, len(rows) > _MOST_OPEN)


def _of_gap(show: Callable[[Gap], str]) -> Callable[[_Row], str]:
    return lambda row: show(row.gap) if row.gap else ABSENT


def _is_clear(row: _Row) -> bool:
    return row.gap is not None and is_clear(row.gap)
