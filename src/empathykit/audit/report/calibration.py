"""The judge, held against the strict rubric, other judges and clinicians."""

from functools import partial

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.calibration import GOOD, FailedCheck, Inflation, JudgePair, Ranking
from empathykit.audit.analysis.concordance import RaterPair
from empathykit.audit.report import figures, words
from empathykit.audit.report.words import coefficient_column, tenths
from empathykit.render import columns
from empathykit.render.document import (
    Blocks,
    Column,
    Heading,
    Image,
    Table,
    Text,
    left_out,
)
from empathykit.render.words import number, percent

_CHECKS_SHOWN = 15
_LOCAL = (
    " A local judge is asked each check on its own, and its standard score is the middle of a "
    "band, from 1.5 to 9.5."
)
_BLANKS = " A coefficient's interval needs ten scenarios and some variation; a dash is undefined."


def inflation(results: Results) -> Blocks:
    yield Heading("Score inflation", "inflation")
    if not (rows := results.inflation):
        yield left_out(
            "No transcript has a score under both rubrics. List both under `rubrics` in "
            "evaluation/audit.toml, and run `empathykit audit judge`."
        )
        return
    is_local = any(model.local for model in results.models if model.role == "judge")
    yield Text(
        "Under both rubrics a judge had the same transcript, prompt and settings; only the rubric "
        "differed. The strict score is 1 plus 9 times the share of applicable checks passed, so "
        "both run from 1 to 10. Inflation is the standard score less the strict one. It shows how "
        "much rests on the rubric, not which of the two is right." + (_LOCAL if is_local else "")
    )
    measures: list[Column[Inflation]] = [
        columns.text("Judge", lambda row: row.judge),
        columns.figure("Standard", lambda row: row.standard, 1),
        columns.figure("Strict", lambda row: row.strict, 1),
        Column("Inflation", lambda row: words.with_interval(row.gap, words.signed)),
        Column("Good, yet failed a check", lambda row: f"{row.good_with_a_failure} of {row.good}"),
    ]
    wide = [row for row in rows if row.by != "metric"]
    if len(results.conversations) == 1:
        wide = [row for row in wide if row.by == "target"]
    target: Column[Inflation] = columns.text(
        "Target", lambda r: r.level if r.by == "target" else "All"
    )
    caption = f"With 95% intervals. Good is a standard score of {GOOD} or more."
    yield Table(
        "inflation",
        caption + columns.notes(row.gap.note for row in wide),
        [target, *measures],
        wide,
    )
    by_metric = [row for row in rows if row.by == "metric"]
    by_metric.sort(key=lambda row: results.metrics[row.level].order)
    for at, judge in enumerate(dict.fromkeys(row.judge for row in rows), 1):
        of_judge = [row for row in by_metric if row.judge == judge]
        draw = partial(figures.inflation, of_judge, results.metrics)
        caption = f"Inflation by {judge}, over all targets, with 95% intervals."
        yield Image(f"inflation-{at}", caption + columns.notes(r.gap.note for r in of_judge), draw)
    shown: list[Column[Inflation]] = [
        words.metric_column(results, lambda row: row.level),
        *measures,
    ]
    yield Table("inflation-by-metric", "Inflation by metric", shown, by_metric, folded=True)
    if failed := results.failed_checks:
        checks: list[Column[FailedCheck]] = [
            columns.text("Check", lambda row: row.check),
            columns.text("Target", lambda row: row.target),
            columns.text("Judge", lambda row: row.judge),
            Column("Failed", lambda row: f"{row.failed} of {row.applicable}"),
        ]
        caption = "The checks that were failed most often"
        yield Table("failed-checks", caption, checks, failed[:_CHECKS_SHOWN], failed, folded=True)


def agreement(results: Results) -> Blocks:
    yield Heading("Agreement between judges", "agreement")
    if not (rows := results.agreement):
        yield left_out(
            "No two judges scored the same transcript, so a lenient judge would go unseen. Add "
            "one of another family to `judges` in evaluation/audit.toml."
        )
        return
    who: Column[JudgePair] = columns.text(
        "Judges", lambda row: f"{row.first} and {row.second}, {row.rubric}"
    )
    shown: list[Column[JudgePair]] = [
        who,
        columns.figure("Scores", lambda row: row.n, 0),
        coefficient_column("Within one point", lambda row: row.within_one, percent),
        coefficient_column("Pearson", lambda row: row.pearson, number),
        coefficient_column("Spearman", lambda row: row.spearman, number),
        Column("First less second", lambda r: words.with_interval(r.gap, words.signed, "\n")),
    ]
    caption = "With 95% intervals over scenarios. Judges can agree and both be wrong." + _BLANKS
    yield Table("agreement", caption, shown, rows, words.flat(rows))
    if ranked := [(who.show(row), row.ranking) for row in rows if row.ranking]:
        orders: list[Column[tuple[str, Ranking]]] = [
            columns.text("Judges", lambda row: row[0]),
            columns.text("First judge", lambda row: _in_order(row[1].first)),
            columns.text("Second judge", lambda row: _in_order(row[1].second)),
            Column("Same order", lambda row: "yes" if row[1].same else "no"),
            columns.figure("Kendall's tau", lambda row: row[1].kendall_tau),
        ]
        caption = "The targets, best first, on the scenarios that all of them have."
        records = words.flat([row for row in rows if row.ranking])
        yield Table("ranking", caption, orders, ranked, records)
    else:
        yield left_out("A ranking needs two targets or more, with scores on the same scenarios.")


def _in_order(means: dict[str, float]) -> str:
    return "\n".join(f"{name} {tenths(mean)}" for name, mean in means.items())


def concordance(results: Results) -> Blocks:
    yield Heading("Concordance with clinicians", "clinicians")
    if rows := results.concordance:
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


def concordance_table(rows: list[RaterPair], note: str = "") -> Table[RaterPair]:
    shown: list[Column[RaterPair]] = [
        columns.text("Raters", lambda row: f"{row.first} and {row.second}"),
        Column("Decided pairs", lambda row: f"{row.found.n} of {row.found.pairs}"),
        Column("Ties by each", lambda row: f"{row.found.first_ties}, {row.found.second_ties}"),
        coefficient_column("Agreement", lambda row: row.found.agreement, percent),
        coefficient_column("Gwet's AC1", lambda row: row.found.ac1, number),
        Column("Agreement, ties kept", lambda row: percent(row.found.agreement_with_ties)),
    ]
    caption = (
        "Agreement and AC1 are on the pairs where both raters chose a side, with 95% bootstrap "
        "intervals. The last column is on all pairs, with a tie as a third answer."
    )
    return Table("concordance", caption + note, shown, rows, words.flat(rows))
