"""The section on whether each judge could replace a person."""

from collections.abc import Callable

from empathykit.analysis.agreement.panel import JUDGES
from empathykit.analysis.agreement.results import Agreement, RatedDimension, Verdict
from empathykit.analysis.agreement.verdicts import FAILS, PASSES, UNINFORMATIVE, UNTESTED
from empathykit.errors import listing
from empathykit.io.grouping import grouped
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Row, Table, Text
from empathykit.render.words import joined, number
from empathykit.report.agreement import parts

_WORDS = {
    PASSES: "passes",
    UNINFORMATIVE: "passes, as does a constant",
    FAILS: "does not pass",
    UNTESTED: "too few data",
}


def column(heading: str, verdict: Callable[[Row], str]) -> Column[Row]:
    return Column(
        heading,
        lambda row: _WORDS.get(verdict(row), "not rated"),
        is_text=True,
        is_bold=lambda row: verdict(row) == PASSES,
    )


def section(results: Agreement) -> Blocks:
    if not (rows := results.tables.verdicts):
        return
    yield Heading("Could a judge replace a person?", "verdicts")
    if tested := [row for row in rows if row.verdict != UNTESTED]:
        epsilon = joined(dict.fromkeys(f"{row.epsilon:g}" for row in tested), "or")
        yield Text(
            f"The alternative annotator test leaves out each of the {parts.people(results)} in "
            "turn, and asks whether the judge is as close to the rest as that one is, with an "
            f"allowance of {epsilon} in the judge's favour. A judge passes if this is shown for "
            "half of them or more. Where the best constant rating passes too, a pass says little. "
            "A judge can also fail for want of items."
        )
        several = len(results.dimensions) > 1
        if several:
            yield _grid(results, rows)
        shown: list[Column[Verdict]] = [
            columns.text("Judge", lambda row: row.judge),
            column("Verdict", lambda row: row.verdict),
            columns.figure("Winning rate", lambda row: row.winning_rate),
            columns.figure("Advantage", lambda row: row.advantage),
            Column("Best constant", _constant),
            columns.figure("People", lambda row: row.raters, 0),
            columns.figure("Items", lambda row: row.n, 0),
        ]
        caption = (
            "The test's figures. The winning rate is the share of people whom the judge is shown "
            "to match, and the advantage its chance of being at least as close as one of them. "
            "The best constant rating has the same two."
        )
        yield from parts.table(results, "verdicts", caption, shown, tested, folded=several)
    yield from notes(rows)


def notes(rows: list[Verdict]) -> Blocks:
    noted = [row for row in rows if row.note]
    for note, alike in grouped(noted, lambda row: row.note).items():
        names = listing(dict.fromkeys(row.judge for row in alike))
        if alike[0].verdict == UNTESTED:
            yield Text(note, "aside", f"Not tested: {names}.")
        else:
            yield Text(note, "small")


def _constant(row: Verdict) -> str:
    figures = f"{number(row.constant_winning_rate)}, {number(row.constant_advantage)}"
    return f"always {row.constant}\n{figures}"


def _grid(results: Agreement, rows: list[Verdict]) -> Table[RatedDimension]:
    found = {(row.dimension, row.judge): row.verdict for row in rows}

    def of(judge: str) -> Column[RatedDimension]:
        return column(judge, lambda dimension: found.get((dimension.name, judge), ""))

    shown: list[Column[RatedDimension]] = [columns.text("Dimension", lambda d: parts.title(d.name))]
    shown += map(of, results.members[JUDGES])
    return Table("verdicts-by-dimension", "Each judge's verdict.", shown, results.dimensions, rows)
