"""The page and the tables of `power`."""

from collections.abc import Iterator
from functools import partial

from empathykit.planning.report import sentences
from empathykit.planning.report.curves import curves
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Image, Points, Table, Text
from empathykit.render.words import number

_SIZE = [
    *(columns.figure("Raters", "raters", 0), columns.figure("Per rater", "per_rater", 0)),
    columns.figure("Overlap", "overlap"),
]


def blocks(results: Findings) -> Blocks:
    yield Heading("Answer", "answer")
    yield Points(results["summary"])
    yield from (Text(note, "aside") for note in results["notes"])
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
    yield assumptions(results["assumptions"])
    yield Text(
        f"{sentences.others(results)} Raters do not tire or drop out. The intervals allow for the "
        "simulation's chance alone, and not for error in these figures.",
    )
    yield Text(f"Made with empathykit {results['version']}.", "small")


def tables(results: Findings) -> Iterator[Table[Findings]]:
    """Those that the terminal shows."""
    if len(results["simulated"]) > 1:
        yield _simulated(results)
    if designs := _designs(results):
        yield designs
    yield assumptions(results["assumptions"])


def assumptions(rows: list[Findings]) -> Table[Findings]:
    def value(row: Findings) -> str:
        values = row["value"] if isinstance(row["value"], list) else [row["value"]]
        return ", ".join(map(number, values))

    shown = [columns.text("Name"), Column("Value", value), columns.text("From", "origin")]
    caption = "Assumptions. Thresholds and SDs are in log odds."
    return Table("assumptions", caption, [*shown, columns.text("Meaning")], rows)


def _cost(results: Findings) -> Column[Findings]:
    return Column("Cost", lambda row: sentences.money(results, row["cost"]))


def _simulated(results: Findings) -> Table[Findings]:
    shown = [
        *(columns.figure("Log odds", "effect"), columns.figure("Points", "points", 1, True)),
        *(_SIZE[0], _SIZE[2], _cost(results)),
        Column("Power", lambda row: sentences.percent(row["power"])),
        Column("95% interval", sentences.span),
        columns.figure("Failed", "failed", 0),
    ]
    rows = sorted(results["simulated"], key=lambda row: (row["raters"], abs(row["effect"])))
    flat = [{k: v for k, v in row.items() if not isinstance(v, dict)} for row in rows]
    return Table("power", f"Simulated power, from {results['runs']:,} runs each.", shown, flat)


def _designs(results: Findings) -> Table[Findings] | None:
    if not (results["search"] and (rows := results["search"]["designs"])):
        return None
    shown = [*_SIZE, columns.figure("Minutes", "minutes", 1), _cost(results)]
    caption = (
        "Designs of about equal power, judged from a few runs. Costs within a tenth are a tie."
    )
    return Table("designs", caption, shown, rows)
