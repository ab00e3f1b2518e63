"""The page and the tables of `power`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from empathykit.io.results import plain
from empathykit.planning.power.assumptions import Assumption
from empathykit.planning.power.results import Candidate, Point, PowerResults
from empathykit.planning.report import sentences
from empathykit.planning.report.curves import curves
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Points, Table, Text
from empathykit.render.words import number


def blocks(results: PowerResults) -> Blocks:
    yield Heading("Answer", "answer")
    yield Points(results.summary)
    yield from (Text(note, "aside") for note in results.notes)
    yield Heading("Power curves", "curves")
    yield Image(
        "power",
        "Dots are simulated, with 95% Monte Carlo intervals. Lines are a normal approximation, "
        "fitted to the dots, for lists of the same length and overlap. The dashed line is the "
        "target.",
        partial(curves, results),
    )
    yield _simulated(results)
    if designs := _designs(results):
        yield Heading("Designs compared", "designs")
        yield designs
    yield Heading("Assumptions", "assumptions")
    yield assumptions(results.assumptions)
    yield Text(
        f"{sentences.others(results)} Raters do not tire or drop out. The intervals allow for the "
        "simulation's chance alone, and not for error in these figures.",
    )
    yield Text(f"Made with empathykit {results.version}.", "small")


def tables(results: PowerResults) -> Iterator[Table[Any]]:
    """Those that the terminal shows."""
    if len(results.simulated) > 1:
        yield _simulated(results)
    if designs := _designs(results):
        yield designs
    yield assumptions(results.assumptions)


def assumptions(rows: list[Assumption]) -> Table[Assumption]:
    def value(row: Assumption) -> str:
        return ", ".join(map(number, row.value if isinstance(row.value, list) else [row.value]))

    shown: list[Column[Assumption]] = [
        columns.text("Name", lambda row: row.name),
        Column("Value", value),
        columns.text("From", lambda row: row.origin),
        columns.text("Meaning", lambda row: row.meaning),
    ]
    return Table(
        "assumptions",
        "Assumptions. Thresholds and SDs are in log odds, unless the meaning says otherwise.",
        shown,
        rows,
    )


def _simulated(results: PowerResults) -> Table[Point]:
    shown: list[Column[Point]] = [
        columns.figure("Log odds", lambda row: row.found.effect),
        columns.figure(
            "Points", lambda row: row.points, 2 if results.points_per_log_odds else 1, signed=True
        ),
        columns.figure("Raters", lambda row: row.sample.raters, 0),
        columns.figure("Overlap", lambda row: row.sample.overlap),
        Column("Cost", lambda row: sentences.money(results, row.sample.spending.cost)),
        Column("Power", lambda row: sentences.percent(row.found.power)),
        Column("95% interval", lambda row: sentences.span(row.found)),
        columns.figure("Failed", lambda row: row.found.failed, 0),
    ]
    rows = sorted(results.simulated, key=lambda row: (row.sample.raters, abs(row.found.effect)))
    flat = [{k: v for k, v in row.items() if not isinstance(v, dict)} for row in plain(rows)]
    caption = f"Simulated power, from {results.answer.found.runs:,} runs each."
    return Table("power", caption, shown, rows, flat)


def _designs(results: PowerResults) -> Table[Candidate] | None:
    if not (results.search and results.search.designs):
        return None
    shown: list[Column[Candidate]] = [
        columns.figure("Raters", lambda row: row.raters, 0),
        columns.figure("Per rater", lambda row: row.per_rater, 0),
        columns.figure("Overlap", lambda row: row.overlap),
        columns.figure("Minutes", lambda row: row.spending.minutes, 1),
        Column("Cost", lambda row: sentences.money(results, row.spending.cost)),
    ]
    caption = (
        "Designs of about equal power, judged from a few runs. Costs within a tenth are a tie."
    )
    return Table("designs", caption, shown, results.search.designs)
