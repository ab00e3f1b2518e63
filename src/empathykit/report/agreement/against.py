"""The section that sets each judge, and a crowd, beside the people's own agreement."""

from functools import partial

from empathykit.analysis.agreement.results import Agreement, Pair, Rater
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Text
from empathykit.render.words import percent
from empathykit.report.agreement import figures, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient
from empathykit.stats.agreement.coefficient import NO_OVERLAP

MEASURES: list[Column[Rater | Pair]] = [
    coefficient("Rank correlation", lambda row: row.measures.spearman),
    coefficient("AC1", lambda row: row.measures.ac1),
    coefficient("AC2", lambda row: row.measures.ac2),
    coefficient("Exact", lambda row: row.measures.exact, percent),
    coefficient("Within one", lambda row: row.measures.within_one, percent),
]


def section(results: Agreement) -> Blocks:
    if not (rows := results.tables.raters):
        return
    people, one, consensus = parts.people(results), parts.one_of(results), parts.consensus(results)
    yield Heading(f"Agreement with {people}", "ceiling")
    shown: list[Column[Rater]] = [RATER, ITEMS]
    shown.append(coefficient(f"With {consensus}", lambda row: row.measures.kappa))
    if all(row.ceiling.note == NO_OVERLAP for row in rows):
        text = f"None of these items was rated by two {people}, so their own agreement is unknown."
        yield Text(text, "aside", "There is no ceiling.")
    else:
        yield Text(
            f"The ceiling is the quadratic-weighted kappa of {people} with each other. A kappa "
            f"with {consensus} is flattered, since several ratings together are less noisy than "
            f"one. The like-for-like figure is the kappa with {one}, and the difference is that "
            "less the ceiling. It is positive for a rater that is steadier than they are."
        )
        shown += [
            coefficient(f"With {one}", lambda row: row.kappa_single),
            coefficient("Ceiling", lambda row: row.ceiling),
            coefficient("Difference", lambda row: row.difference, columns.signed, bold=True),
        ]
    if any(row.difference.value is not None for row in rows):
        label = f"Weighted kappa with {one}"
        caption = f"{label}, with 95% intervals. In grey, the ceiling with its interval."
        dots = [figures.Dot(r.rater, r.dimension, r.kappa_single, r.ceiling) for r in rows]
        yield Image("ceiling", caption, partial(figures.dots, dots, label))
    caption = "Quadratic-weighted kappas, with 95% intervals."
    yield from parts.table(results, "ceiling", caption, shown, rows)
    caption = f"Other measures of agreement with {consensus}, with 95% intervals."
    yield from parts.table(results, "measures", caption, [RATER, *MEASURES], rows)
