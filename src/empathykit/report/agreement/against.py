"""The section that sets each judge, and a crowd, beside the people's own agreement."""

from functools import partial

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Findings, Heading, Image, Text
from empathykit.report.agreement import figures, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient, percent
from empathykit.stats.agreement.coefficient import NO_OVERLAP

MEASURES = [
    coefficient("Rank correlation", "spearman"),
    *(coefficient("AC1", "ac1"), coefficient("AC2", "ac2")),
    *(coefficient("Exact", "exact", percent), coefficient("Within one", "within_one", percent)),
]


def section(results: Findings) -> Blocks:
    if not (rows := results["raters"]):
        return
    people, one, consensus = parts.people(results), parts.one_of(results), parts.consensus(results)
    yield Heading(f"Agreement with {people}", "ceiling")
    shown = [RATER, ITEMS, coefficient(f"With {consensus}", "kappa")]
    if all(row["ceiling_note"] == NO_OVERLAP for row in rows):
        text = f"None of these items was rated by two {people}, so their own agreement is unknown."
        yield Text(text, "aside", "There is no ceiling.")
    else:
        yield Text(
            f"The ceiling is the quadratic-weighted kappa of {people} with each other. A kappa "
            f"with {consensus} is flattered, since several ratings together are less noisy than "
            f"one. The like-for-like figure is the kappa with {one}, and the difference is that "
            "less the ceiling. It is positive for a rater that is steadier than they are."
        )
        shown += [coefficient(f"With {one}", "kappa_single"), coefficient("Ceiling", "ceiling")]
        shown.append(coefficient("Difference", "difference", columns.signed, bold=True))
    if any(row["difference"] is not None for row in rows):
        label = f"Weighted kappa with {one}"
        caption = f"{label}, with 95% intervals. In grey, the ceiling with its interval."
        yield Image(
            "ceiling", caption, partial(figures.dots, rows, "kappa_single", label, "ceiling")
        )
    caption = "Quadratic-weighted kappas, with 95% intervals."
    yield from parts.table(results, "ceiling", caption, shown, rows)
    caption = f"Other measures of agreement with {consensus}, with 95% intervals."
    yield from parts.table(results, "measures", caption, [RATER, *MEASURES], rows)
