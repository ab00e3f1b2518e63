"""The section on prediction-powered estimates."""

from collections.abc import Iterator
from functools import partial

from empathykit.analysis.agreement.estimates import FEWEST_RATERS
from empathykit.analysis.agreement.panel import CROWD, EXPERTS, JUDGES
from empathykit.analysis.agreement.results import Agreement, PoweredEstimate
from empathykit.errors import listing
from empathykit.io.grouping import grouped
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Text
from empathykit.render.words import counted, number
from empathykit.report.agreement import parts


def summary(results: Agreement) -> Iterator[str]:
    means = [r for r in results.tables.estimates if r.kind == "mean" and r.estimate is not None]
    for (judge, group), rows in _by_judge(means).items():
        given = sum(row.ratings or 0 for row in rows)
        saved = sum(row.ratings_saved or 0 for row in rows)
        start = f"With {judge} filling in, the {given:,} ratings by {_called(results, group)}"
        if saved < 1:
            yield f"{start} give means that are no more precise than without it."
        else:
            yield (
                f"{start} give means as precise as about {given + saved:,.0f} would alone, which "
                f"saves {counted(round(saved), 'rating')}."
            )
    if means:
        yield "Those means hold only if the responses that people rated were drawn at random."


def section(results: Agreement) -> Blocks:
    if not (results.members[JUDGES] and parts.references(results)):
        return
    yield Heading("Prediction-powered estimates", "estimates")
    if not results.tables.estimates:
        yield Text(
            "People rated all or nearly all that a judge did, so it has nothing to fill in. These "
            "estimates are for a judge that rates everything, and people who rate a random subset.",
            "aside",
            "Not estimated.",
        )
        return
    yield Text(
        "These estimate the mean that people would give, had they rated everything. The judge's "
        "ratings only reduce the noise: its bias, toward any source, is measured on what people "
        "rated and removed. That holds only if their subset is random. The ratings saved are the "
        "further ratings that people alone would need for the same precision."
    )
    for at, ((judge, group), rows) in enumerate(_by_judge(results.tables.estimates).items(), 1):
        yield Heading(f"{parts.judge_called(judge)}, filling in for {_called(results, group)}")
        known = [row for row in rows if row.estimate is not None]
        caption = "Means and gaps on the rating scale, with 95% intervals that allow for dialogues"
        if all(row.over_raters for row in known):
            caption += " and raters."
        else:
            caption += (
                f". Where fewer than {FEWEST_RATERS} people rated a source, they describe those "
                "people only; otherwise they allow for raters too."
            )
        yield from parts.table(results, f"estimates-{at}", caption, _COLUMNS, known)
        refused = [row for row in rows if row.note]
        for note, alike in grouped(refused, lambda row: row.note).items():
            names = listing(dict.fromkeys(map(_name, alike)))
            yield Text(note, "aside", f"Not estimated: {names}.")


def _by_judge(rows: list[PoweredEstimate]) -> dict[tuple[str, str], list[PoweredEstimate]]:
    return {
        (judge, group): of_group
        for judge, of_judge in grouped(rows, lambda row: row.judge).items()
        for group, of_group in grouped(of_judge, lambda row: row.group).items()
    }


def _called(results: Agreement, group: str) -> str:
    if results.simulated:
        return "the simulated crowd"
    if not results.members[EXPERTS]:
        return "people"
    return "the crowd" if group == CROWD else group


def _name(row: PoweredEstimate) -> str:
    if row.kind == "gap":
        return f"{row.source} \N{MINUS SIGN} {row.baseline}"
    return row.source or "all items"


def _cell(
    row: PoweredEstimate, value: float | None, low: float | None = None, high: float | None = None
) -> str:
    return parts.with_interval(value, low, high, partial(number, signed=row.kind == "gap"))


_COLUMNS: list[Column[PoweredEstimate]] = [
    columns.text("Source", _name),
    Column("Estimate", lambda row: _cell(row, row.estimate, row.conf_low, row.conf_high)),
    Column("People alone", lambda r: _cell(r, r.people_alone, r.people_low, r.people_high)),
    Column("Judge alone", lambda row: _cell(row, row.judge_alone)),
    columns.figure("Ratings", lambda row: row.ratings, 0),
    columns.figure("Ratings saved", lambda row: row.ratings_saved, 0),
]
