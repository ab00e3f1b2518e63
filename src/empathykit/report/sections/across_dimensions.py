"""The conditions and the plan's tests, on the overview of several dimensions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from empathykit.analysis.conditions.effects import INTERACTION
from empathykit.analysis.design import Family
from empathykit.analysis.rows import corrected, or_nan
from empathykit.io.results import finite
from empathykit.render.columns import UNCORRECTED, mark, text
from empathykit.render.document import Block, Column, Folded, Heading, Points, Table, Text
from empathykit.render.words import ALPHA, CORRECTIONS, few, p_value
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.overview import OnDimension
from empathykit.report.results import Finding, Results, Supplement
from empathykit.report.sections import planned
from empathykit.report.units import unit_of


@dataclass(frozen=True, kw_only=True)
class ConditionRow(OnDimension):
    """One evaluator's largest difference between conditions, and its tests over all of them.

    Each kind of test is corrected over the evaluator's dimensions.
    """

    judge: str | None
    family: Family
    level: str
    versus: str
    estimate: float | None
    conf_low: float | None
    conf_high: float | None
    p_adjusted: float | None
    interaction_p_adjusted: float | None


def supplements(parts: Sequence[Results]) -> list[Supplement]:
    return [*_conditions(parts), *_planned(parts)]


def _on(part: Results) -> OnDimension:
    return OnDimension(part.dimension.name if part.dimension else "", part.higher_is_better)


def _conditions(parts: Sequence[Results]) -> Iterator[Supplement]:
    by_name: dict[str, list[ConditionRow]] = defaultdict(list)
    refusals = []
    for part in parts:
        for evaluator in evaluators(part):
            if row := _row(_on(part), evaluator):
                by_name[evaluator.name].append(row)
            elif reason := evaluator.found.left_out.get("conditions"):
                refusals.append(f"The conditions cannot be compared. {reason}")
    if not by_name:
        if refusals:
            yield Supplement("conditions", [], [Finding(refusals[0], "caution")], [], "study")
        return
    correction = parts[0].plan.correction
    caption = (
        "The largest difference between two conditions, with its uncorrected 95% interval. The "
        f"p-values test all conditions together, and are {CORRECTIONS[correction]} over the "
        "dimensions. Each dimension's report has every pair, and the cells' means."
    )
    every: list[ConditionRow] = []
    summary: list[Finding] = []
    blocks: list[Block] = [Heading("Conditions", "conditions")]
    for at, name in enumerate(sorted(by_name, key=lambda name: by_name[name][0].judge or "")):
        rows = _corrected(by_name[name], correction)
        table, said = Table(f"conditions-{at + 1}", caption, _COLUMNS, rows), _said(name, rows)
        every += rows
        summary.append(Finding(said, "detail" if at else "answer"))
        blocks.append(Folded(name, [table], name) if at else table)
    yield Supplement("conditions", every, summary, blocks, "study")


def _row(on: OnDimension, evaluator: Evaluator) -> ConditionRow | None:
    if not (found := evaluator.found.conditions):
        return None
    pair = max(found.contrasts, key=lambda row: abs(row.estimate or 0))
    p_values = {term: finite(test.p_value) for term, test in found.tests.items()}
    return ConditionRow(
        **vars(on),
        judge=evaluator.judge,
        family=found.family,
        level=pair.level,
        versus=pair.versus,
        estimate=pair.estimate,
        conf_low=pair.conf_low,
        conf_high=pair.conf_high,
        p_adjusted=p_values.get("condition", pair.p_value if len(found.levels) == 2 else None),
        interaction_p_adjusted=p_values.get(INTERACTION),
    )


def _corrected(rows: list[ConditionRow], correction: str) -> list[ConditionRow]:
    main = corrected(correction, [row.p_adjusted for row in rows])
    crossed = corrected(correction, [row.interaction_p_adjusted for row in rows])
    return [
        replace(row, p_adjusted=p, interaction_p_adjusted=q)
        for row, p, q in zip(rows, main, crossed, strict=True)
    ]


def _is_clear(p: float | None) -> bool:
    return or_nan(p) < ALPHA


def _said(name: str, rows: list[ConditionRow]) -> str:
    by_pair: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if _is_clear(row.p_adjusted):
            high, low = (row.level, row.versus)[:: 1 if or_nan(row.estimate) > 0 else -1]
            by_pair[f"under {high} than under {low}"].append(row.spoken)
    untested = [row.spoken for row in rows if row.p_adjusted is None]
    if len(untested) == len(rows):
        return f"{name} gave ratings that allow no overall test of the conditions."
    if not by_pair:
        said = (
            f"{name} did not rate the conditions clearly differently on any dimension, after "
            "correction."
        )
    elif len(by_pair) > 2:
        names = [dimension for dimensions in by_pair.values() for dimension in dimensions]
        said = f"{name} rated the conditions differently on {few(names)}."
    else:
        clauses = (f"higher {pair} on {few(names)}" for pair, names in by_pair.items())
        said = f"{name} rated responses {', and '.join(clauses)}."
    if crossed := [row.spoken for row in rows if _is_clear(row.interaction_p_adjusted)]:
        said += f" The condition's effect depends on the source on {few(crossed)}."
    return said + (f" There is no such test on {few(untested)}." if untested else "")


def _size(row: ConditionRow) -> str:
    unit = unit_of(row.family)
    shown = unit.show(row.estimate) if row.conf_low is None else unit.with_interval(row) + mark(row)
    return shown if row.family == "gaussian" else f"odds ratio {shown}"


_COLUMNS: list[Column[ConditionRow]] = [
    text("Dimension", lambda row: row.spoken),
    text("Largest pair", lambda row: f"{row.level} against {row.versus}"),
    Column("Difference", _size, footnote=UNCORRECTED),
    Column("p", lambda row: p_value(row.p_adjusted), is_bold=lambda row: _is_clear(row.p_adjusted)),
    Column(
        "Interaction's p",
        lambda row: p_value(row.interaction_p_adjusted),
        is_bold=lambda row: _is_clear(row.interaction_p_adjusted),
    ),
]


def _planned(parts: Sequence[Results]) -> Iterator[Supplement]:
    """A total comes first among the parts, and its tests are taken to be the main ones."""
    found = {_on(part): said for part in parts if (said := planned.findings(part))}
    if not found:
        return
    texts = {on: " ".join(finding.text for finding in said) for on, said in found.items()}
    points = [f"On {on.spoken}: {said}" for on, said in texts.items()]
    is_main = len(points) == 1 or (parts[0].total is not None and _on(parts[0]) in found)
    summary = points[0] if is_main else "The plan's tests on each dimension are listed below."
    blocks: list[Block] = [
        Heading("The plan's tests", "planned"),
        Text("These are corrected within each dimension, and not over the dimensions."),
        Points(points),
    ]
    by_name = {on.dimension: said for on, said in texts.items()}
    yield Supplement("planned", by_name, [Finding(summary, "answer")], blocks, "study")
