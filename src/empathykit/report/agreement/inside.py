"""The section on agreement inside each group, the use of the scale, and every pair."""

from dataclasses import dataclass, field

from empathykit.analysis.agreement.results import Agreement, Group, Pair, ScaleUse
from empathykit.io.grouping import grouped
from empathykit.io.results import INLINE
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Text
from empathykit.render.words import joined, number, percent
from empathykit.report.agreement import against, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient

_MOST_LABELS_SHOWN = 11
_MOST_LETTERS = 30
_FORMS = {
    "A": "two-way, for absolute agreement, on the items that all rated",
    "1": "one-way, since items had different raters",
}
_GROUP: Column[Group] = columns.text("Group", lambda row: row.group)
_MAIN: list[Column[Group]] = [
    _GROUP,
    columns.figure("Items", lambda row: row.n, 0),
    coefficient("Kappa", lambda row: row.kappa),
    coefficient("Ordinal alpha", lambda row: row.alpha),
    coefficient("ICC of one", lambda row: row.icc),
    coefficient("ICC of mean", lambda row: row.icc_mean),
    coefficient("Exact", lambda row: row.exact, percent),
]
_FURTHER: list[Column[Group]] = [
    _GROUP,
    coefficient("Interval alpha", lambda row: row.alpha_interval),
    coefficient("Nominal alpha", lambda row: row.alpha_nominal),
    coefficient("AC1", lambda row: row.ac1),
    coefficient("AC2", lambda row: row.ac2),
    coefficient("Within one", lambda row: row.within_one, percent),
]
_PAIRS: list[Column[Pair]] = [
    columns.text("First", lambda row: row.first),
    columns.text("Second", lambda row: row.second),
    ITEMS,
    coefficient("Kappa", lambda row: row.measures.kappa),
    *against.MEASURES,
]


@dataclass(frozen=True)
class _Shares(ScaleUse):
    shares: dict[str, float] = field(metadata=INLINE)  # a CSV column for each point


def section(results: Agreement) -> Blocks:
    yield Heading("Within groups and pairs", "groups")
    rows = [row for row in results.tables.groups if row.n]
    if apart := dict.fromkeys(row.group for row in results.tables.groups if not row.n):
        yield Text(
            f"Where no two of the {' or the '.join(apart)} rated the same item, the design cannot "
            "measure their agreement, by an ICC or anything else.",
            "aside",
        )
    if rows:
        yield from _groups(results, rows)
    yield from _labels(results)
    caption = "Every pair: weighted kappa with its 95% interval, and the other measures"
    yield from parts.table(results, "pairs", caption, _PAIRS, results.tables.pairs, folded=True)


def _groups(results: Agreement, rows: list[Group]) -> Blocks:
    if len(results.dimensions) > 1:
        for group, of_group in grouped(rows, lambda row: row.group).items():
            if alphas := parts.values(row.alpha for row in of_group):
                yield Text(
                    f"Among the {group}, Krippendorff's ordinal alpha runs from "
                    f"{number(min(alphas))} to {number(max(alphas))} over the dimensions."
                )
    used = (
        f"For the {joined(dict.fromkeys(row.group for row in alike))} it is {_FORMS[form]}."
        for form, alike in grouped(rows, lambda row: row.icc_form).items()
    )
    caption = (
        "Agreement inside each group, with 95% intervals. The ICC is of one rater and of the "
        f"group's mean. {' '.join(used)}"
    )
    yield from parts.table(results, "groups", caption, _MAIN, rows)
    if any((row.exact.value or 0) > 0.8 and (row.alpha.value or 0) < 0.4 for row in rows):
        yield Text(
            "Where nearly every rating is the same, chance alone gives high agreement, so a few "
            "disagreements bring kappa and alpha to zero. Read them beside the exact agreement "
            "and the shares of the labels.",
            "aside",
            "High agreement with a low alpha is no error.",
        )
    caption = "Further coefficients inside each group, with 95% intervals"
    yield from parts.table(results, "groups-further", caption, _FURTHER, rows)


def _labels(results: Agreement) -> Blocks:
    rows: dict[tuple[str, str], _Shares] = {}
    names: dict[int, set[str]] = {}
    for row in results.tables.labels:
        empty = _Shares(row.dimension, row.rater, row.ratings, row.mean, {})
        rows.setdefault((row.dimension, row.rater), empty).shares[f"share_{row.point}"] = row.share
        names.setdefault(row.point, set()).add(row.label)

    labels = [label for of_point in names.values() for label in of_point]
    in_words = len(labels) == len(names) and len("".join(labels)) <= _MOST_LETTERS

    def share(point: int) -> Column[_Shares]:
        heading = min(names[point]) if in_words else str(point)
        return Column(heading, lambda row: percent(row.shares.get(f"share_{point}")))

    shown: list[Column[_Shares]] = [
        RATER,
        columns.figure("Ratings", lambda row: row.ratings, 0),
        columns.figure("Mean", lambda row: row.mean),
    ]
    if len(names) <= _MOST_LABELS_SHOWN:
        shown += map(share, sorted(names))
    caption = "How the scale was used, over all that each rated."
    yield from parts.table(results, "labels", caption, shown, list(rows.values()))
