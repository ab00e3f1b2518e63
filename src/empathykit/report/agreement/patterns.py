"""The sections on inflation, on reliability across dimensions, and on F1."""

from functools import partial

from empathykit.analysis.agreement.findings import FEWEST_DIMENSIONS
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Image, Table, Text
from empathykit.render.words import joined, number
from empathykit.report.agreement import figures, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient, percent

_FEWEST_POSITIVES = 5  # or one item would swing F1 to zero


def section(results: Findings) -> Blocks:
    if any(row["inflation"] is not None for row in results["raters"]):
        yield from _inflation(results)
        yield from _tracking(results)
        yield from _thresholds(results)


def _inflation(results: Findings) -> Blocks:
    rows, label = results["raters"], f"Points above {parts.consensus(results)}"
    yield Heading("Inflation", "inflation")
    if faults := [own["name"] for own in results["dimensions"] if not own["higher_is_better"]]:
        names = joined(parts.title(name).lower() for name in faults)
        yield Text(f"A higher rating is a harsher one on {names}.", "small")
    caption = f"{label}, on the same items, with 95% intervals."
    if len(rows) > 2:
        yield Image("inflation", caption, partial(figures.dots, rows, "inflation", label))
    shown = [RATER, ITEMS, coefficient("Inflation", "inflation", columns.signed, bold=True)]
    yield from parts.table(results, "inflation", caption, shown, rows, folded=len(rows) > 2)


def _tracking(results: Findings) -> Blocks:
    if len(results["dimensions"]) == 1:
        return
    yield Heading("Across dimensions", "dimensions")
    people, consensus = parts.people(results), parts.consensus(results)
    if any(row["kappa"] is not None and row["ceiling"] is not None for row in results["raters"]):
        caption = "A point for each dimension. On the dashed line, the two kappas are equal."
        labels = f"Kappa of {people} with each other", f"Kappa with {consensus}"
        yield Image("tracking", caption, partial(figures.tracking, results["raters"], *labels))
    if not results["tracking"]:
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
    shown = [RATER, columns.figure("Dimensions", "dimensions", 0)]
    shown += [columns.figure("Pearson", "pearson"), columns.figure("Spearman", "spearman")]
    yield Table("tracking", caption, shown, results["tracking"])


def _thresholds(results: Findings) -> Blocks:
    rows = results["thresholds"]
    if not (known := [row for row in rows if row["f1"] is not None]):
        return
    solid = [row for row in known if row["positives"] >= _FEWEST_POSITIVES]
    swings: list[Findings] = [
        {"rater": rater, "dimension": dimension, "f1": None}
        | {"f1_low": min(row["f1"] for row in own), "f1_high": max(row["f1"] for row in own)}
        for dimension, of_dimension in parts.by_rater(solid, "dimension").items()
        for rater, own in parts.by_rater(of_dimension).items()
        if len(own) > 1
    ]
    yield Heading("F1 depends on the threshold", "f1")
    several = len(results["dimensions"]) > 1
    if swings:
        widest = max(swings, key=lambda row: row["f1_high"] - row["f1_low"])
        on = f" on {parts.title(widest['dimension']).lower()}" * several
        yield Text(
            "F1 needs a threshold from which a rating is positive, and the same ratings give "
            f"another F1 for each. Over thresholds that leave {_FEWEST_POSITIVES} positive items "
            f"or more, the widest swing is from {number(widest['f1_low'])} to "
            f"{number(widest['f1_high'])}, for {widest['rater']}{on}. Where most items are "
            "positive, calling them all positive scores well."
        )
        if several:
            caption = f"Each line runs from the lowest F1 against {parts.consensus(results)} to "
            draw = partial(figures.dots, swings, "f1", "F1, over the thresholds")
            yield Image("f1", caption + "the highest.", draw)
        else:
            caption = f"F1 against {parts.consensus(results)}, at each threshold."
            yield Image("f1", caption, partial(figures.thresholds, known))
    shown = [
        *(RATER, columns.figure("Positive from", "threshold", 0)),
        Column("Positive items", lambda row: percent(row["positive_share"])),
        coefficient("F1", "f1"),
        columns.figure("F1 of always positive", "f1_always_positive"),
    ]
    caption = "F1 at each threshold"
    yield from parts.table(results, "f1", caption, shown, rows, folded=bool(swings))
