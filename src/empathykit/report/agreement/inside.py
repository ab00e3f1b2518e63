"""The section on agreement inside each group, the use of the scale, and every pair."""

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Text
from empathykit.render.words import joined, number
from empathykit.report.agreement import against, parts
from empathykit.report.agreement.parts import ITEMS, RATER, coefficient, percent

_GROUP = columns.text("Group")
_MOST_LABELS_SHOWN = 11
_MOST_LETTERS = 30
_FORMS = {
    "A": "two-way, for absolute agreement, on the items that all rated",
    "1": "one-way, since items had different raters",
}


def section(results: Findings) -> Blocks:
    yield Heading("Within groups and pairs", "groups")
    rows = [row for row in results["groups"] if row["n"]]
    if apart := dict.fromkeys(row["group"] for row in results["groups"] if not row["n"]):
        yield Text(
            f"Where no two of the {' or the '.join(apart)} rated the same item, the design cannot "
            "measure their agreement, by an ICC or anything else.",
            "aside",
        )
    if rows:
        yield from _groups(results, rows)
    yield from _labels(results)
    shown = [columns.text("First"), columns.text("Second"), ITEMS, coefficient("Kappa", "kappa")]
    caption = "Every pair: weighted kappa with its 95% interval, and the other measures"
    shown += against.MEASURES
    yield from parts.table(results, "pairs", caption, shown, results["pairs"], folded=True)


def _groups(results: Findings, rows: list[Findings]) -> Blocks:
    if len(results["dimensions"]) > 1:
        for group, own in parts.by_rater(rows, "group").items():
            if alphas := [row["alpha"] for row in own if row["alpha"] is not None]:
                yield Text(
                    f"Among the {group}, Krippendorff's ordinal alpha runs from "
                    f"{number(min(alphas))} to {number(max(alphas))} over the dimensions."
                )
    main = {
        "kappa": "Kappa",
        "alpha": "Ordinal alpha",
        "icc": "ICC of one",
        "icc_mean": "ICC of mean",
    }
    shown = [_GROUP, ITEMS, *(coefficient(heading, key) for key, heading in main.items())]
    shown.append(coefficient("Exact", "exact", percent))
    used = (
        f"For the {joined(dict.fromkeys(row['group'] for row in own))} it is {_FORMS[form]}."
        for form, own in parts.by_rater(rows, "icc_form").items()
    )
    caption = (
        "Agreement inside each group, with 95% intervals. The ICC is of one rater and of the "
        f"group's mean. {' '.join(used)}"
    )
    yield from parts.table(results, "groups", caption, shown, rows)
    if any((row["exact"] or 0) > 0.8 and (row["alpha"] or 0) < 0.4 for row in rows):
        yield Text(
            "Where nearly every rating is the same, chance alone gives high agreement, so a few "
            "disagreements bring kappa and alpha to zero. Read them beside the exact agreement "
            "and the shares of the labels.",
            "aside",
            "High agreement with a low alpha is no error.",
        )
    more = {"alpha_interval": "Interval alpha", "alpha_nominal": "Nominal alpha"}
    more |= {"ac1": "AC1", "ac2": "AC2"}
    shown = [_GROUP, *(coefficient(heading, key) for key, heading in more.items())]
    shown.append(coefficient("Within one", "within_one", percent))
    caption = "Further coefficients inside each group, with 95% intervals"
    yield from parts.table(results, "groups-further", caption, shown, rows)


def _labels(results: Findings) -> Blocks:
    rows: dict[tuple[str, str], Findings] = {}
    names: dict[int, set[str]] = {}
    for row in results["labels"]:
        about = {key: row[key] for key in ("dimension", "rater", "ratings", "mean")}
        own = rows.setdefault((row["dimension"], row["rater"]), about)
        own[f"share_{row['point']}"] = row["share"]
        names.setdefault(row["point"], set()).add(row["label"])

    labels = [label for own in names.values() for label in own]
    in_words = len(labels) == len(names) and len("".join(labels)) <= _MOST_LETTERS

    def share(point: int) -> Column[Findings]:
        heading = min(names[point]) if in_words else str(point)
        return Column(heading, lambda row: percent(row.get(f"share_{point}")))

    shown = [RATER, columns.figure("Ratings", "ratings", 0), columns.figure("Mean", "mean")]
    shown += map(share, sorted(names) if len(names) <= _MOST_LABELS_SHOWN else [])
    caption = "How the scale was used, over all that each rated."
    yield from parts.table(results, "labels", caption, shown, list(rows.values()))
