"""One evaluator's variances, the classical tests, and what could overturn its result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from empathykit.analysis.classical import Classical, ClassicalContrast
from empathykit.analysis.comparison import Contrast
from empathykit.analysis.contrasts import Variance
from empathykit.analysis.differences import Differences
from empathykit.analysis.robustness import Check
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.columns import UNCORRECTED, P, figure, interval, mark, signed, text
from empathykit.render.document import Blocks, Column, Folded, Image, Table, Text, left_out
from empathykit.render.words import (
    ABSENT,
    ALPHA,
    CORRECTIONS,
    counted,
    is_clear,
    joined,
    number,
    p_equals,
)
from empathykit.report.columns import SOURCE, joint_test
from empathykit.report.design import group_name
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.observed import length_against_rating
from empathykit.report.gaps import checks_made, overturned
from empathykit.report.results import Results
from empathykit.report.units import DIFFERENCE, Unit, unit_of

_MOST_ACROSS = 5


@dataclass(frozen=True)
class _CheckRecord:
    analysis: str
    n: int | None
    contrast: Contrast | None = field(metadata=INLINE)
    note: str | None = field(default=None, metadata=OPTIONAL)  # if there is no contrast


def summary(found: Differences) -> Iterator[str]:
    made = len(checks_made(found))
    analyses = counted(made, "other analysis", "other analyses")
    titles: dict[tuple[str, str], list[str]] = {}
    for source, becomes, title in overturned(found):
        titles.setdefault((source, becomes), []).append(f"“{title}”")
    if titles:
        count = len({title for named in titles.values() for title in named})
        parts = [f"{name} is {now} in {joined(named)}" for (name, now), named in titles.items()]
        yield f"A conclusion changes in {count} of {analyses}: {'; '.join(parts)}."
    elif made:
        yield f"No estimate against {found.baseline} changes its conclusion in {analyses}."


def blocks(results: Results, evaluator: Evaluator) -> Blocks:
    found = evaluator.found
    overturning = list(robustness(results, evaluator))
    if rows := found.rating_by_length:
        caption = (
            "Mean rating against length, with 95% intervals. Each source's ratings are in up to "
            "five groups."
        )
        draw = partial(length_against_rating, rows)
        overturning.append(Image(f"{evaluator.key}-length", caption, draw))
    if overturning:
        yield Folded("What could overturn it", overturning)
    if found.variances:
        yield Folded("Where the ratings vary", [_variances(results, evaluator, found.variances)])
    if found.classical:
        yield Folded("The classical tests", list(_classical(results, evaluator, found.classical)))
    else:
        yield Folded("The classical tests", [left_out(found.left_out["classical"])])


def _variances(results: Results, evaluator: Evaluator, rows: list[Variance]) -> Table[Variance]:
    shown: list[Column[Variance]] = [
        text("Between", lambda row: group_name(row.group).capitalize()),
        figure("Levels", lambda row: row.levels, 0),
        figure("SD", lambda row: row.sd),
        figure("Variance", lambda row: row.variance),
        Column("Share", lambda row: f"{row.share:.1%}"),
    ]
    family = evaluator.found.family
    caption = f"The main model's variance components, in {unit_of(family).raw}."
    if family != "gaussian":
        caption += " The link fixes the residual."
    if results.plan.method != "ep" and rows[0].sd_ep is not None:
        shown.append(figure("SD by EP", lambda row: row.sd_ep))
        caption += (
            " Where a group has few ratings, the Laplace approximation understates its SD, and "
            "expectation propagation (EP) is nearer the truth."
        )
    return Table(f"{evaluator.key}-variances", caption, shown, rows)


def _classical(results: Results, evaluator: Evaluator, found: Classical) -> Blocks:
    table, anova, rows = found.chi_square, found.anova, found.contrasts
    has_labels = evaluator.found.family != "gaussian"
    paragraph = "These take every rating to be independent."
    if has_labels:
        paragraph += (
            f" Source by label gives χ²({table.df}) = {number(table.chi_square, 1)}, "
            f"{p_equals(table.p_value)}, Cramér's V = {number(table.cramers_v)}"
            f"{', though some expected counts are under 5' if table.sparse else ''}."
        )
    ways = "two-way" if evaluator.found.conditions else "one-way"
    paragraph += (
        f" For the source, a {ways} ANOVA gives F({anova.df}, {anova.denominator_df}) = "
        f"{number(anova.statistic, 1)}, {p_equals(anova.p_value)}, "
        f"η² = {number(anova.eta_squared, 3)}."
    )
    if ratios := sorted(row.error_ratio for row in rows if row.error_ratio is not None):
        span = " to ".join(dict.fromkeys(f"{ratios[end]:.0%}" for end in (0, -1)))
        ignored = "prompts" if evaluator.judge else "raters and prompts"
        paragraph += f" Ignoring {ignored} makes the standard errors {span} of the mixed model's."
    yield Text(paragraph)
    shown: list[Column[ClassicalContrast]] = [
        SOURCE,
        P,
        figure("d", lambda row: row.cohens_d, signed=True),
        figure("Mean gap", lambda row: row.difference, 3, signed=True),
        figure("Plain SE", lambda row: row.std_error, 3),
        figure("Mixed SE", lambda row: row.mixed_std_error, 3),
    ]
    if has_labels:
        shown.insert(1, figure("χ²", lambda row: row.test.chi_square, 1))
    test = "Pearson's test over the labels" if has_labels else "a t test"
    caption = (
        f"Each source against {evaluator.found.baseline}: {test}, "
        f"{CORRECTIONS[results.plan.correction]}; Cohen's d; and the difference in mean "
        "rating, with its error by least squares and by the linear mixed model."
    )
    yield Table(f"{evaluator.key}-classical", caption, shown, rows)


def robustness(results: Results, evaluator: Evaluator) -> Blocks:
    found, name = evaluator.found, f"{evaluator.key}-robustness"
    if not (checks := found.robustness):
        return
    yield from map(Text, summary(found))
    records = []
    for check in checks:
        if not check.contrasts:
            records.append(_CheckRecord(check.title, check.n, None, check.note))
        records += [_CheckRecord(check.title, check.n, row) for row in check.contrasts or ()]
    unit = unit_of(found.family)
    linear = "" if unit == DIFFERENCE else ", and for the linear model differences in mean rating"
    caption = (
        f"{unit.plural} against {found.baseline}{linear}, "
        "with 95% intervals. Bold marks p < .05, "
        f"{CORRECTIONS[results.plan.correction]} within its row. Length and refusals may be "
        "part of why a source is rated as it is, so allowing for them asks a narrower question."
    )
    sources = [row.source for row in found.contrasts or ()]
    made = [check for check in checks if check.contrasts]
    if len(sources) <= _MOST_ACROSS:
        across: list[Column[Check]] = [
            text("Analysis", lambda check: check.title),
            *(
                Column(s, partial(_cell, unit, s), False, partial(_is_clear, s), UNCORRECTED)
                for s in sources
            ),
        ]
        yield Table(name, caption, across, made, records)
    else:
        down: list[Column[tuple[str, Check]]] = [
            text("Source", lambda row: row[0]),
            text("Analysis", lambda row: row[1].title),
            Column(
                "Estimate",
                lambda row: _cell(unit, *row, between=" "),
                is_bold=lambda row: _is_clear(*row),
                footnote=UNCORRECTED,
            ),
        ]
        yield Table(name, caption, down, list(product(sources, made)), records)
    for check in checks:
        if not check.contrasts:
            yield Text(check.note, "small", f"{check.title}: not run.")
    if (test := found.proportional_odds) and test.p_value is not None:
        how, advice = "do not clearly depart", ""
        if test.p_value < ALPHA:
            how = "depart"
            advice = " So read its odds ratios as averages, and the binary rows for the ends."
        yield Text(
            "The main model gives a source one odds ratio for every step of the scale. The "
            f"ratings {how} from that: {joint_test(test)}.{advice}"
        )


def _is_clear(source: str, check: Check) -> bool:
    return any(is_clear(row) for row in check.contrasts or () if row.source == source)


def _cell(unit: Unit, source: str, check: Check, between: str = "\n") -> str:
    show = signed if check.name == "linear" else unit.show
    for row in check.contrasts or ():
        if row.source == source and row.estimate is not None:
            return f"{show(row.estimate)}{between}({interval(row, show)}){mark(row)}"
    return ABSENT
