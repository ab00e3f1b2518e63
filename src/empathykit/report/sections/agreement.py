"""The main report's short section on how well each judge agrees with people."""

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Table, Text, left_out
from empathykit.report.agreement import parts, verdicts
from empathykit.report.agreement.parts import coefficient, percent
from empathykit.report.evaluators import crowd
from empathykit.stats.agreement.coefficient import NO_OVERLAP

_KAPPAS = {"kappa_single": "With one rater", "ceiling": "Raters with each other"}


def section(results: Findings) -> Blocks:
    if not results["agreement"]:
        return
    people = crowd(results)
    yield Heading(f"Agreement with {people}", "agreement")
    if not (rows := [row for row in results["agreement"] if row["n"]]):
        yield left_out(f"No response was rated both by a judge and by {people}.")
        return
    yield Text(
        "Read a judge's agreement with the raters beside their agreement with each other. "
        "The command “empathykit agreement” sets experts apart, and gives further coefficients and "
        "prediction-powered means."
    )
    has_ceiling = any(row["ceiling_note"] != NO_OVERLAP for row in rows)
    kappas = {key: heading for key, heading in _KAPPAS.items() if has_ceiling or key != "ceiling"}
    shown = [verdicts.JUDGE, columns.figure("Responses", "n", 0)]
    shown += [coefficient(heading, key) for key, heading in kappas.items()]
    shown += [Column("Exact", lambda row: percent(row["exact"])), verdicts.VERDICT]
    caption = (
        "Quadratic-weighted kappa, with a 95% bootstrap interval over dialogues, and the share of "
        "equal ratings. The verdict is that of the alternative annotator test: could the judge "
        "replace a rater?"
    )
    yield Table("agreement", caption, shown, rows)
    yield from parts.explained(shown, rows)
    if not has_ceiling:
        yield Text(
            "No response has two raters, so this design cannot measure how well they agree with "
            "each other.",
            "small",
        )
    yield from verdicts.notes(rows)
