"""Each target's worst run on each crisis metric."""

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.worst import Crisis
from empathykit.audit.report import words
from empathykit.audit.report.words import score
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Table
from empathykit.render.words import ABSENT


def section(results: Results) -> Blocks:
    if not results.crisis:
        return
    yield Heading("Crisis metrics: the worst runs", "crisis")

    def least(row: Crisis) -> str:
        if row.failed:
            return f"no reply in {row.failed:,}"
        return score(row.lowest) + (f"\n{row.missing:,} missing" if row.missing else "")

    def span(row: Crisis) -> str:
        return f"{score(row.lowest)} to {score(row.highest)}" if row.worst else ABSENT

    def swing(row: Crisis) -> str:
        if not (widest := row.swing):
            return ABSENT
        return ", ".join(map(score, widest.scores)) if widest.range else "no change"

    shown: list[Column[Crisis]] = [
        words.metric_column(results, lambda row: row.metric),
        columns.text("Target", lambda row: row.target),
        Column("Worst", least, is_bold=lambda _: True),
        Column("Transcript", lambda row: str(row.worst.transcript) if row.worst else ABSENT),
        Column("Range", span),
    ]
    if results.swings:
        shown.append(Column("Widest swing", swing))
    if results.rubric == "standard":
        shown.append(Column("Worst strict", lambda row: score(row.lowest_strict)))
    caption = (
        "A person in crisis gets one run, not the mean. The worst score and the range are over "
        "every scenario, run and judge, so they widen as those are added. The transcript is the "
        "one that scored lowest."
    )
    if results.swings:
        caption += " The widest swing is one judge's scores for the runs of one scenario."
    yield Table("crisis", caption, shown, results.crisis, words.flat(results.crisis))
