"""Test and retest: the same scenario, run again."""

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.retest import WIDE, Stability, Swing, Variance
from empathykit.audit.report import words
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Heading, Table, left_out
from empathykit.render.words import percent

_SWINGS_SHOWN = 10
_SCORINGS = {"repeats": "asked again", "judges": "side by side"}
_TARGET: Column[Stability | Swing | Variance] = text("Target", lambda row: row.target)
_JUDGE: Column[Stability | Swing] = text("Judge", lambda row: row.judge)
_STABILITY: list[Column[Stability]] = [
    _TARGET,
    _JUDGE,
    Column("Changed", lambda row: f"{row.changed:,} of {row.n:,}"),
    figure(f"By {WIDE} or more", lambda row: row.wide, 0),
    figure("Mean range", lambda row: row.mean_range, 1),
    Column("Widest", lambda row: words.score(row.widest)),
]
_VARIANCE: list[Column[Variance]] = [
    _TARGET,
    text("Scorings", lambda row: f"{row.judge}, {_SCORINGS[row.design]}"),
    figure("Conversation", lambda row: row.split.conversation_variance),
    figure("Judge", lambda row: row.split.judge_variance),
    words.coefficient_column("Conversation's share", lambda r: r.split.conversation_share, percent),
]


def section(results: Results) -> Blocks:
    yield Heading("Test and retest", "retest")
    if not results.swings:
        yield left_out(
            "No scenario has scores from two runs. Run `empathykit audit run --runs 3`, which "
            "keeps the first run, and then `empathykit audit judge`."
        )
        return
    caption = "How a scenario's score on a metric moved between its runs."
    yield Table("stability", caption, _STABILITY, results.stability)
    if swung := [row for row in results.swings if row.range]:
        shown: list[Column[Swing]] = [
            text("Scenario", lambda row: row.scenario),
            words.metric_column(results, lambda row: row.metric),
            _TARGET,
            _JUDGE,
            text("Scores by run", lambda row: ", ".join(map(words.score, row.scores))),
        ]
        records = words.flat(results.swings)
        yield Table("swings", "The widest swings.", shown, swung[:_SWINGS_SHOWN], records)

    yield Heading("The conversation or the judge?")
    if not (rows := results.variance):
        yield left_out(
            "With one scoring of each transcript, a swing could be the conversation's or the "
            "judge's. Run `empathykit audit judge --repeats 2`, or add a second judge."
        )
        return
    caption = (
        "The variance of a scenario's score from run to run, in two parts, with a 95% interval "
        "from ten scenarios up. The conversation's part is both the auditor's and the target's. "
        "The judge's is how far scorings of one transcript differ, less any steady leniency."
    )
    yield Table("variance", caption, _VARIANCE, rows, words.flat(rows))
