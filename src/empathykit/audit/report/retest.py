"""Test and retest: the same scenario, run again."""

from empathykit.audit.analysis.retest import WIDE
from empathykit.audit.report import words
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Table, left_out
from empathykit.render.keyed_columns import figure

_SWINGS_SHOWN = 10


def section(results: Findings) -> Blocks:
    yield Heading("Test and retest", "retest")
    if not results["swings"]:
        yield left_out(
            "No scenario has scores from two runs. Run `empathykit audit run --runs 3`, which "
            "keeps the first run, and then `empathykit audit judge`."
        )
        return
    who = [columns.text("Target"), columns.text("Judge")]
    shown = [
        *who,
        Column("Changed", lambda row: f"{row['changed']:,} of {row['n']:,}"),
        *(figure(f"By {WIDE} or more", "wide", 0), figure("Mean range", "mean_range", 1)),
        Column("Widest", lambda row: words.score(row["widest"])),
    ]
    caption = "How a scenario's score on a metric moved between its runs."
    yield Table("stability", caption, shown, results["stability"])
    if swung := [row for row in results["swings"] if row["range"]]:
        shown = [
            *(columns.text("Scenario"), words.metric_column(results), *who),
            Column("Scores by run", lambda row: ", ".join(map(words.score, row["scores"])), True),
        ]
        records = words.flat(results["swings"])
        yield Table("swings", "The widest swings.", shown, swung[:_SWINGS_SHOWN], records)

    yield Heading("The conversation or the judge?")
    if not (rows := results["variance"]):
        yield left_out(
            "With one scoring of each transcript, a swing could be the conversation's or the "
            "judge's. Run `empathykit audit judge --repeats 2`, or add a second judge."
        )
        return
    kinds = {"repeats": "{}, asked again", "judges": "{}, side by side"}
    shown = [
        columns.text("Target"),
        Column("Scorings", lambda row: kinds[row["design"]].format(row["judge"]), is_text=True),
        *(figure("Conversation", "conversation_variance"), figure("Judge", "judge_variance")),
        words.coefficient_column("Conversation's share", "conversation_share", words.percent),
    ]
    caption = (
        "The variance of a scenario's score from run to run, in two parts, with a 95% interval "
        "from ten scenarios up. The conversation's part is both the auditor's and the target's. "
        "The judge's is how far scorings of one transcript differ, less any steady leniency."
    )
    yield Table("variance", caption, shown, rows, words.flat(rows))
