"""The judge, held against the strict rubric, other judges and clinicians."""

from functools import partial

from empathykit.audit.analysis.calibration import GOOD
from empathykit.audit.report import figures, words
from empathykit.audit.report.words import coefficient_column, percent, tenths
from empathykit.render import keyed_columns as columns
from empathykit.render.document import (
    Blocks,
    Column,
    Findings,
    Heading,
    Image,
    Table,
    Text,
    left_out,
)
from empathykit.render.words import number

_CHECKS_SHOWN = 15
_LOCAL = (
    " A local judge is asked each check on its own, and its standard score is the middle of a "
    "band, from 1.5 to 9.5."
)
_BLANKS = " A coefficient's interval needs ten scenarios and some variation; a dash is undefined."


def inflation(results: Findings) -> Blocks:
    yield Heading("Score inflation", "inflation")
    if not (rows := results["inflation"]):
        yield left_out(
            "No transcript has a score under both rubrics. List both under `rubrics` in "
            "evaluation/audit.toml, and run `empathykit audit judge`."
        )
        return
    yield Text(
        "Under both rubrics a judge had the same transcript, prompt and settings; only the rubric "
        "differed. The strict score is 1 plus 9 times the share of applicable checks passed, so "
        "both run from 1 to 10. Inflation is the standard score less the strict one. It shows how "
        "much rests on the rubric, not which of the two is right."
        + _LOCAL
        * any(model["local"] for model in results["models"] if model["role"] == "judge")
    )
    measures = [
        *(columns.text("Judge"), columns.figure("Standard", "standard", 1)),
        columns.figure("Strict", "strict", 1),
        Column("Inflation", lambda row: words.with_interval(row, words.signed)),
        Column("Good, yet failed a check", lambda r: f"{r['good_with_a_failure']} of {r['good']}"),
    ]
    wide = [row for row in rows if row["by"] != "metric"]
    if len(results["conversations"]) == 1:
        wide = [row for row in wide if row["by"] == "target"]
    target: Column[Findings] = Column(
        "Target", lambda row: row["level"] if row["by"] == "target" else "All", True
    )
    caption = f"With 95% intervals. Good is a standard score of {GOOD} or more."
    yield Table("inflation", caption + columns.notes(wide), [target, *measures], wide)
    by_metric = [row for row in rows if row["by"] == "metric"]
    by_metric.sort(key=lambda row: results["metrics"][row["level"]]["order"])
    for at, judge in enumerate(dict.fromkeys(row["judge"] for row in rows), 1):
        own = [row for row in by_metric if row["judge"] == judge]
        draw = partial(figures.inflation, own, results["metrics"])
        yield Image(f"inflation-{at}", f"Means by {judge} under each rubric, all targets.", draw)
    shown = [words.metric_column(results, "level"), *measures]
    yield Table("inflation-by-metric", "Inflation by metric", shown, by_metric, folded=True)
    if failed := results["failed_checks"]:
        shown = [columns.text("Check"), columns.text("Target"), columns.text("Judge")]
        shown.append(Column("Failed", lambda row: f"{row['failed']} of {row['applicable']}"))
        caption = "The checks that were failed most often"
        yield Table("failed-checks", caption, shown, failed[:_CHECKS_SHOWN], failed, folded=True)


def agreement(results: Findings) -> Blocks:
    yield Heading("Agreement between judges", "agreement")
    if not (rows := results["agreement"]):
        yield left_out(
            "No two judges scored the same transcript, so a lenient judge would go unseen. Add "
            "one of another family to `judges` in evaluation/audit.toml."
        )
        return
    who: Column[Findings] = Column(
        "Judges", lambda r: f"{r['first']} and {r['second']}, {r['rubric']}", is_text=True
    )
    shown = [
        *(who, columns.figure("Scores", "n", 0)),
        coefficient_column("Within one point", "within_one", percent),
        coefficient_column("Pearson", "pearson", number),
        coefficient_column("Spearman", "spearman", number),
        Column("First less second", lambda r: words.with_interval(r["gap"], words.signed, "\n")),
    ]
    caption = "With 95% intervals over scenarios. Judges can agree and both be wrong." + _BLANKS
    yield Table("agreement", caption, shown, rows, words.flat(rows))

    def order(side: str, row: Findings) -> str:
        return "\n".join(f"{name} {tenths(mean)}" for name, mean in row["ranking"][side].items())

    if ranked := [row for row in rows if row["ranking"]]:
        shown = [
            *(who, Column("First judge", partial(order, "first"), is_text=True)),
            Column("Second judge", partial(order, "second"), is_text=True),
            Column("Same order", lambda row: "yes" if row["ranking"]["same"] else "no"),
            Column("Kendall's tau", lambda row: number(row["ranking"]["kendall_tau"])),
        ]
        caption = "The targets, best first, on the scenarios that all of them have."
        yield Table("ranking", caption, shown, ranked, words.flat(ranked))
    else:
        yield left_out("A ranking needs two targets or more, with scores on the same scenarios.")


def concordance(results: Findings) -> Blocks:
    yield Heading("Concordance with clinicians", "clinicians")
    if rows := results["concordance"]:
        yield Text(
            "A judge prefers the conversation that it scored higher on the scenario's own metric. "
            "The sides were shown in random order, so chance agreement is about a half."
        )
        yield concordance_table(rows, _BLANKS)
    else:
        yield left_out(
            "No clinician's preference is stored for these conversations, so nothing here ties "
            "the judges to clinical opinion. `empathykit audit pairs` writes blind pairs, and "
            "`empathykit audit import` reads the answers."
        )


def concordance_table(rows: list[Findings], note: str = "") -> Table[Findings]:
    shown = [
        Column("Raters", lambda row: f"{row['first']} and {row['second']}", is_text=True),
        Column("Decided pairs", lambda row: f"{row['n']} of {row['pairs']}"),
        Column("Ties by each", lambda row: f"{row['first_ties']}, {row['second_ties']}"),
        coefficient_column("Agreement", "agreement", percent),
        coefficient_column("Gwet's AC1", "ac1", number),
        Column("Agreement, ties kept", lambda row: percent(row["agreement_with_ties"])),
    ]
    caption = (
        "Agreement and AC1 are on the pairs where both raters chose a side, with 95% bootstrap "
        "intervals. The last column is on all pairs, with a tie as a third answer."
    )
    return Table("concordance", caption + note, shown, rows, words.flat(rows))
