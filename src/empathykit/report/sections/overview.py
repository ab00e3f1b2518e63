"""A rubric's first page: each dimension's main result, and links to their reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from empathykit.analysis.comparison import Contrast
from empathykit.io.results import INLINE
from empathykit.render.columns import UNCORRECTED, P, figure, mark, text
from empathykit.render.document import (
    Block,
    Blocks,
    Column,
    Folded,
    Heading,
    Image,
    Links,
    Points,
    Table,
    Text,
)
from empathykit.render.words import (
    ABSENT,
    CORRECTIONS,
    capitalised,
    few,
    is_clear,
    joined,
    number,
    p_value,
)
from empathykit.report.columns import SOURCE, VERSUS, notes
from empathykit.report.figures.forest import HOLLOW, forest
from empathykit.report.first_screen.overview import screen
from empathykit.report.overview import (
    DimensionGap,
    DimensionMeans,
    EvaluatorOverview,
    OnDimension,
    Overview,
)
from empathykit.report.results import RatedDimension, Supplement
from empathykit.report.units import DIFFERENCE, ODDS_RATIO

_MOST_DRAWN = 8  # sources; with more, the figure is too crowded to read
_DIMENSION: Column[OnDimension] = text("Dimension", lambda row: row.spoken)


@dataclass(frozen=True)
class _Mean:
    dimension: str
    source: str
    mean: float


@dataclass(frozen=True)
class _GapRecord:
    dimension: str
    test: Contrast = field(metadata=INLINE)
    top_share_gap: float | None
    top_share_gap_low: float | None
    top_share_gap_high: float | None


def worded(results: Overview, supplements: Sequence[Supplement]) -> tuple[Overview, list[Block]]:
    """The results with their summary, and the page's blocks. The first is the first screen."""
    first = screen(results, supplements)
    below = [
        *_cautions(results.evaluators[0]),
        *(Text(note, "aside") for note in results.notes),
        Folded("All findings, at length", [Points(results.findings)]),
    ]
    blocks = first.page(below, _sections(results, supplements))
    return replace(results, summary=first.summary()), blocks


def _sections(results: Overview, supplements: Sequence[Supplement]) -> Blocks:
    yield Heading("Each dimension's full report", "dimensions")
    yield Text(
        "Each dimension has models of its own. On one that is marked as a fault, a lower rating "
        "is the better one. Paragraphs for a paper, checks and the judges' tests are in these."
    )
    yield Links({part.folder: _link(part.asked) for part in results.dimensions.values()})
    for at, evaluator in enumerate(results.evaluators):
        key = f"judge-{at}" if evaluator.judge else "people"
        section = list(_section(results, evaluator, key))
        if at == 0:
            yield from (Heading(evaluator.name, key), *section)
            continue
        if at == 1:
            yield Heading("Other judges" if results.evaluators[0].judge else "The judges", "judges")
        yield Folded(evaluator.name, [*_cautions(evaluator), *section], evaluator.name)
    for supplement in supplements:
        yield from supplement.blocks
    if results.credits:
        yield Heading("Credits", "credits")
        yield from (Text(credit, "small") for credit in results.credits)


def _cautions(evaluator: EvaluatorOverview) -> Blocks:
    if evaluator.cautions:
        where = few((name.replace("_", " ") for name in evaluator.cautions), most=8)
        yield Text(f"Read the cautions in the full report on {where}.", "warning")


def _link(dimension: RatedDimension) -> str:
    name = OnDimension(dimension.name, dimension.higher_is_better).spoken
    question = f": {dimension.question}" if dimension.question else ""
    return capitalised(name) + question


def _section(results: Overview, evaluator: EvaluatorOverview, key: str) -> Blocks:
    corrected = f"The p-values are {CORRECTIONS[results.plan.correction]} over"
    if gaps := evaluator.gaps:
        first, second = gaps[0].compared
        caption = (
            f"{first} against {second}, with 95% intervals. Points are in the top label's share "
            f"or, on a continuous scale, of the scale. {corrected} the dimensions."
        )
        across = [c for c in _GAPS if c is not _ODDS or any(row.in_shares for row in gaps)]
        yield Table(f"{key}-gaps", caption, across, gaps, list(map(_gap_record, gaps)))
    means = evaluator.means
    sources = list(dict.fromkeys(source for row in means for source in row.means))
    shown: list[Column[DimensionMeans]] = [
        _DIMENSION,
        Column("Scale", partial(_span, results)),
        figure("Ratings", lambda row: row.n, 0),
        *(figure(source, partial(_mean, source)) for source in sources),
    ]
    records = [_Mean(row.dimension, *mean) for row in means for mean in row.means.items()]
    caption = "Each source's mean rating"
    yield Table(f"{key}-means", caption, shown, means, records, folded=bool(gaps))
    for unit in (ODDS_RATIO, DIFFERENCE):
        rows = [
            row
            for row in evaluator.contrasts
            if (row.dimension in evaluator.linear) == (unit == DIFFERENCE)
        ]
        if not rows:
            continue
        is_mixed = unit == DIFFERENCE and len(rows) < len(evaluator.contrasts)
        name = f"{key}-contrasts{'-linear' if is_mixed else ''}"
        ((baseline, _),) = Counter(row.versus for row in rows).most_common(1)
        if len(sources) <= _MOST_DRAWN + 1:
            # The figure has the dimensions down its side, and a mark for each source.
            drawn = [
                replace(row, source=row.spoken, within={"source": row.source})
                for row in rows
                if row.versus == baseline
            ]
            caption = f"{unit.plural} against {baseline}, with 95% intervals. {HOLLOW}"
            yield Image(name, caption, partial(forest, drawn, baseline, unit))
        caption = (
            f"{corrected} all sources and dimensions, so they can be larger than in a dimension's "
            f"own report. Bold marks p < .05.{notes(rows)}"
        )
        table = Table(name, caption, [_DIMENSION, SOURCE, VERSUS, *unit.columns, P], rows)
        yield Folded(f"{unit.plural} for each source and dimension", [table])
    left_out = evaluator.left_out
    for reason in dict.fromkeys(left_out.values()):
        names = [name.replace("_", " ") for name, why in left_out.items() if why == reason]
        yield Text(reason, "aside", f"Not tested: {joined(names)}.")


def _gap_record(row: DimensionGap) -> _GapRecord:
    gap = row.gap
    shares = (gap.estimate, gap.conf_low, gap.conf_high) if row.in_shares else (None, None, None)
    return _GapRecord(row.dimension, gap.test, *shares)


_ODDS: Column[DimensionGap] = Column(
    "Odds ratio", lambda row: ODDS_RATIO.with_interval(row.gap.test) if row.in_shares else ABSENT
)
_GAPS: list[Column[DimensionGap]] = [
    _DIMENSION,
    Column("Points", lambda row: row.shown + mark(row.gap.test), footnote=UNCORRECTED),
    _ODDS,
    Column("p", lambda row: p_value(row.gap.p_adjusted), is_bold=lambda row: is_clear(row.gap)),
]


def _span(results: Overview, row: DimensionMeans) -> str:
    values = results.dimensions[row.dimension].label_values
    return f"{number(values[0], 0)} to {number(values[-1], 0)}"


def _mean(source: str, row: DimensionMeans) -> float | None:
    return row.means.get(source)
