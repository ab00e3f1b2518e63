"""The main report's short section on how well each judge agrees with people."""

from empathykit.analysis.agreement.with_people import JudgeAgreement
from empathykit.render import columns
from empathykit.render.document import Block, Blocks, Column, Folded, Heading, Table, Text, left_out
from empathykit.render.words import percent
from empathykit.report.agreement import parts, verdicts
from empathykit.report.agreement.parts import coefficient
from empathykit.stats.agreement.coefficient import NO_OVERLAP


def blocks(judges: list[JudgeAgreement], people: str) -> Blocks:
    """`people` is what to call the raters in mid-sentence."""
    if not judges:
        return
    yield Heading(f"Agreement with {people}", "agreement")
    if not (rows := [row for row in judges if row.test.n]):
        yield left_out(f"No response was rated both by a judge and by {people}.")
        return
    advice = Text(
        "Read a judge's agreement with the raters beside their agreement with each other. "
        "The command “empathykit agreement” sets experts apart, and gives further coefficients and "
        "prediction-powered means."
    )
    shown: list[Column[JudgeAgreement]] = [
        columns.text("Judge", lambda row: row.test.judge),
        columns.figure("Responses", lambda row: row.test.n, 0),
        coefficient("With one rater", lambda row: row.kappa_single),
    ]
    if has_ceiling := any(row.ceiling.note != NO_OVERLAP for row in rows):
        shown.append(coefficient("Raters with each other", lambda row: row.ceiling))
    shown.append(Column("Exact", lambda row: percent(row.exact.value)))
    shown.append(verdicts.column("Verdict", lambda row: row.test.verdict))
    caption = (
        "Quadratic-weighted kappa, with a 95% bootstrap interval over dialogues, and the share of "
        "equal ratings. The verdict is that of the alternative annotator test: could the judge "
        "replace a rater?"
    )
    yield Table("agreement", caption, shown, rows)
    notes: list[Block] = [advice, *parts.explained(shown, rows)]
    if not has_ceiling:
        reason = "No response has two raters, so this design cannot measure how well they agree"
        notes.append(Text(f"{reason} with each other.", "small"))
    yield Folded("Notes on agreement", [*notes, *verdicts.notes([row.test for row in rows])])
