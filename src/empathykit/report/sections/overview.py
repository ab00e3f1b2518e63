"""A rubric's first page: each dimension's main result, and links to their reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from empathykit.render.columns import P, figure, text
from empathykit.render.document import Blocks, Column, Heading, Image, Links, Points, Table, Text
from empathykit.render.words import CORRECTIONS, joined, number
from empathykit.report.columns import ODDS, SOURCE, VERSUS, notes
from empathykit.report.figures.forest import forest
from empathykit.report.overview import DimensionMeans, EvaluatorOverview, OnDimension, Overview
from empathykit.report.results import RatedDimension, Supplement
from empathykit.report.sections import opening

_MOST_DRAWN = 8  # sources; with more, the figure is too crowded to read
_DIMENSION: Column[OnDimension] = text("Dimension", lambda row: row.spoken)


@dataclass(frozen=True)
class _Mean:
    dimension: str
    source: str
    mean: float


def blocks(results: Overview, supplements: Sequence[Supplement]) -> Blocks:
    yield from opening.warnings(results.simulated, bool(results.stand_ins))
    yield Heading("Findings", "findings")
    yield Points(results.summary)
    yield Text(
        "Each dimension has models of its own, and no total is formed. On one that is marked as a "
        "fault, a lower rating is the better one.",
        "aside",
    )
    yield from (Text(note, "aside") for note in results.notes)
    yield from (Text(credit, "small") for credit in results.credits or ())
    yield Heading("Each dimension's full report", "dimensions")
    yield Text("Methods, checks, and the judges' agreement and self-favoring are in these.")
    yield Links({part.folder: _link(part.asked) for part in results.dimensions.values()})
    for at, evaluator in enumerate(results.evaluators):
        yield from _section(results, evaluator, f"judge-{at}" if evaluator.judge else "people")
    for supplement in supplements:
        yield from supplement.blocks


def _link(dimension: RatedDimension) -> str:
    name = OnDimension(dimension.name, dimension.higher_is_better).spoken
    question = f": {dimension.question}" if dimension.question else ""
    return f"{name[0].upper()}{name[1:]}{question}"


def _section(results: Overview, evaluator: EvaluatorOverview, key: str) -> Blocks:
    yield Heading(evaluator.name, key)
    if evaluator.cautions:
        where = joined(name.replace("_", " ") for name in evaluator.cautions)
        yield Text(f"Read the cautions in the full report on {where}.", "warning")
    means = evaluator.means
    sources = list(dict.fromkeys(source for row in means for source in row.means))
    shown: list[Column[DimensionMeans]] = [
        _DIMENSION,
        Column("Scale", partial(_span, results)),
        figure("Ratings", lambda row: row.n, 0),
        *(figure(source, partial(_mean, source)) for source in sources),
    ]
    records = [_Mean(row.dimension, *mean) for row in means for mean in row.means.items()]
    yield Table(f"{key}-means", "Each source's mean rating.", shown, means, records)
    if rows := evaluator.contrasts:
        ((baseline, _),) = Counter(row.versus for row in rows).most_common(1)
        if len(sources) <= _MOST_DRAWN + 1:
            # The figure has the dimensions down its side, and a mark for each source.
            drawn = [
                replace(row, source=row.spoken, within={"source": row.source})
                for row in rows
                if row.versus == baseline
            ]
            caption = (
                "Odds ratios with uncorrected 95% intervals. Right of 1, a source is rated above "
                f"{baseline}."
            )
            yield Image(f"{key}-contrasts", caption, partial(forest, drawn, baseline))
        caption = (
            f"The ordinal models. The p-values are {CORRECTIONS[results.plan.correction]}, "
            "over this whole table, so they can be larger than in a dimension's own report. Bold "
            f"marks p < .05.{notes(rows)}"
        )
        is_long = len(rows) > 24
        yield Table(
            f"{key}-contrasts",
            caption,
            [_DIMENSION, SOURCE, VERSUS, *ODDS, P],
            rows,
            folded=is_long,
        )
    left_out = evaluator.left_out
    for reason in dict.fromkeys(left_out.values()):
        names = [name.replace("_", " ") for name, why in left_out.items() if why == reason]
        yield Text(reason, "aside", f"Not tested: {joined(names)}.")


def _span(results: Overview, row: DimensionMeans) -> str:
    values = results.dimensions[row.dimension].label_values
    return f"{number(values[0], 0)} to {number(values[-1], 0)}"


def _mean(source: str, row: DimensionMeans) -> float | None:
    return row.means.get(source)
