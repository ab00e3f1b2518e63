"""The sections on inflation, on reliability across dimensions, and on F1."""

from collections import defaultdict
from functools import partial

from empathykit.analysis.agreement.findings import FEWEST_DIMENSIONS, kappas_and_ceilings
from empathykit.analysis.agreement.results import Agreement, Measure, Rater, Threshold, Tracking
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text
from empathykit.render.words import joined, number, percent
from empathykit.report.agreement import figures, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient

_FEWEST_POSITIVES = 5  # or one item would swing F1 to zero


def section(results: Agreement) -> Blocks:
    if any(row.inflation.value is not None for row in results.tables.raters):
        yield from _inflation(results)
        yield from _tracking(results)
        yield from _thresholds(results)


def _inflation(results: Agreement) -> Blocks:
    rows, label = results.tables.raters, f"Points above {parts.consensus(results)}"
    yield Heading("Inflation", "inflation")
    if faults := [d.name for d in results.dimensions if not d.higher_is_better]:
        names = joined(parts.title(name).lower() for name in faults)
        yield Text(f"A higher rating is a harsher one on {names}.", "small")
    caption = f"{label}, on the same items, with 95% intervals."
    if len(rows) > 2:
        dots = [figures.Dot(row.rater, row.dimension, row.inflation) for row in rows]
        yield Image("inflation", caption, partial(figures.dots, dots, label))
    shown: list[Column[Rater]] = [RATER, ITEMS]
    shown.append(coefficient("Inflation", lambda row: row.inflation, columns.signed, bold=True))
    yield from parts.table(results, "inflation", caption, shown, rows, folded=len(rows) > 2)


def _tracking(results: Agreement) -> Blocks:
    if len(results.dimensions) == 1:
        return
    yield Heading("Across dimensions", "dimensions")
    people, consensus = parts.people(results), parts.consensus(results)
    if kappas_and_ceilings(results.tables.raters):
        caption = "A point for each dimension. On the dashed line, the two kappas are equal."
        labels = f"Kappa of {people} with each other", f"Kappa with {consensus}"
        yield Image("tracking", caption, partial(figures.tracking, results.tables.raters, *labels))
    if not results.tables.tracking:
        yield Text(
            f"A correlation of a rater's kappa with the ceiling needs {FEWEST_DIMENSIONS} "
            "dimensions that have both.",
            "small",
        )
        return
    caption = (
        f"How closely each rater's kappa follows the ceiling: a high value means that it does "
        f"well where {people} do. Dimensions share items and raters, so no p-value is given."
    )
    shown: list[Column[Tracking]] = [
        RATER,
        columns.figure("Dimensions", lambda row: row.dimensions, 0),
        columns.figure("Pearson", lambda row: row.pearson),
        columns.figure("Spearman", lambda row: row.spearman),
    ]
    yield Table("tracking", caption, shown, results.tables.tracking)


def _thresholds(results: Agreement) -> Blocks:
    rows = results.tables.thresholds
    if not (known := [row for row in rows if row.f1 is not None]):
        return
    scores = defaultdict(list)
    for row in rows:
        if row.f1 is not None and row.positives >= _FEWEST_POSITIVES:
            scores[row.rater, row.dimension].append(row.f1)
    swings = {key: f1s for key, f1s in scores.items() if len(f1s) > 1}
    yield Heading("F1 depends on the threshold", "f1")
    several = len(results.dimensions) > 1
    if swings:
        (rater, dimension), widest = max(swings.items(), key=lambda s: max(s[1]) - min(s[1]))
        on = f" on {parts.title(dimension).lower()}" if several else ""
        yield Text(
            "F1 needs a threshold from which a rating is positive, and the same ratings give "
            f"another F1 for each. Over thresholds that leave {_FEWEST_POSITIVES} positive items "
            f"or more, the widest swing is from {number(min(widest))} to "
            f"{number(max(widest))}, for {rater}{on}. Where most items are "
            "positive, calling them all positive scores well."
        )
        if several:
            caption = f"Each line runs from the lowest F1 against {parts.consensus(results)} to "
            dots = [
                figures.Dot(rater, dimension, Measure(None, min(f1s), max(f1s)))
                for (rater, dimension), f1s in swings.items()
            ]
            draw = partial(figures.dots, dots, "F1, over the thresholds")
            yield Image("f1", caption + "the highest.", draw)
        else:
            caption = f"F1 against {parts.consensus(results)}, at each threshold."
            yield Image("f1", caption, partial(figures.thresholds, known))
    shown: list[Column[Threshold]] = [
        RATER,
        columns.figure("Positive from", lambda row: row.threshold, 0),
        Column("Positive items", lambda row: percent(row.positive_share)),
        coefficient("F1", lambda row: Measure(row.f1, note=row.f1_note)),
        columns.figure("F1 of always positive", lambda row: row.f1_always_positive),
    ]
    caption = "F1 at each threshold"
    yield from parts.table(results, "f1", caption, shown, rows, folded=bool(swings))
