"""The section on whether each judge could replace a person."""

from empathykit.analysis.agreement.verdicts import FAILS, PASSES, UNINFORMATIVE, UNTESTED
from empathykit.errors import listing
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Table, Text
from empathykit.render.words import joined, number
from empathykit.report.agreement import parts

WORDS = {
    PASSES: "passes",
    UNINFORMATIVE: "passes, as does a constant",
    FAILS: "does not pass",
    UNTESTED: "too few data",
}
JUDGE = columns.text("Judge")
VERDICT: Column[Findings] = Column(
    "Verdict", lambda r: WORDS[r["verdict"]], True, lambda r: r["verdict"] == PASSES
)


def section(results: Findings) -> Blocks:
    if not (rows := results["verdicts"]):
        return
    yield Heading("Could a judge replace a person?", "verdicts")
    if tested := [row for row in rows if row["verdict"] != UNTESTED]:
        epsilon = joined(dict.fromkeys(f"{row['epsilon']:g}" for row in tested), "or")
        yield Text(
            f"The alternative annotator test leaves out each of the {parts.people(results)} in "
            "turn, and asks whether the judge is as close to the rest as that one is, with an "
            f"allowance of {epsilon} in the judge's favour. A judge passes if this is shown for "
            "half of them or more. Where the best constant rating passes too, a pass says little. "
            "A judge can also fail for want of items."
        )
        several = len(results["dimensions"]) > 1
        if several:
            yield _grid(results, rows)
        shown = [
            *(JUDGE, VERDICT, columns.figure("Winning rate", "winning_rate")),
            *(columns.figure("Advantage", "advantage"), Column("Best constant", _constant)),
            *(columns.figure("People", "raters", 0), parts.ITEMS),
        ]
        caption = (
            "The test's figures. The winning rate is the share of people whom the judge is shown "
            "to match, and the advantage its chance of being at least as close as one of them. "
            "The best constant rating has the same two."
        )
        yield from parts.table(results, "verdicts", caption, shown, tested, folded=several)
    yield from notes(rows)


def notes(rows: list[Findings]) -> Blocks:
    for note, own in parts.by_rater([row for row in rows if row["note"]], "note").items():
        names = listing(dict.fromkeys(row["judge"] for row in own))
        if own[0]["verdict"] == UNTESTED:
            yield Text(note, "aside", f"Not tested: {names}.")
        else:
            yield Text(note, "small")


def _constant(row: Findings) -> str:
    figures = (number(row[f"constant_{key}"]) for key in ("winning_rate", "advantage"))
    return f"always {row['constant']}\n{', '.join(figures)}"


def _grid(results: Findings, rows: list[Findings]) -> Table[Findings]:
    found = {(row["dimension"], row["judge"]): row["verdict"] for row in rows}

    def of(judge: str) -> Column[Findings]:
        return Column(
            judge,
            lambda row: WORDS.get(found.get((row["dimension"], judge), ""), "not rated"),
            True,
            lambda row: found.get((row["dimension"], judge)) == PASSES,
        )

    shown = [parts.DIMENSION, *map(of, results["members"]["judges"])]
    lines = [{"dimension": own["name"]} for own in results["dimensions"]]
    return Table("verdicts-by-dimension", "Each judge's verdict.", shown, lines, rows)
