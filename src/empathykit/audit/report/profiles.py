"""Each target's scores by metric, dimension and locale, under one judge at a time."""

from functools import partial

from empathykit.audit.report import figures, words
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Image, Table, Text
from empathykit.render.words import ABSENT, counted


def section(results: Findings) -> Blocks:
    yield Heading("Profiles", "profiles")
    yield Text(
        "Each scenario counts once, on the metric that it was written for. Brackets hold a 95% "
        "interval over scenarios. Each locale has its own scenarios and personas, so a gap between "
        "locales is not the effect of language alone."
    )
    targets = [row["target"] for row in results["conversations"]]
    judges = dict.fromkeys(row["judge"] for row in results["profiles"])
    for at, judge in enumerate(judges, 1):
        yield Heading(f"As judged by {judge}")
        own = [row for row in results["profiles"] if row["judge"] == judge]
        main = [r for r in own if (r["rubric"], r["scope"]) == (results["rubric"], "own")]
        if by_metric := [row for row in main if row["by"] == "metric"]:
            draw = partial(figures.profile, by_metric, results["metrics"], targets)
            caption = "Means by metric, with 95% intervals." + columns.notes(by_metric)
            yield Image(f"profile-{at}", caption, draw)
            wide = [row for row in main if row["by"] != "metric"]
            caption = "Means overall, by dimension and by locale." + columns.notes(wide)
            yield _table(f"profile-{at}", caption, wide, results, folded=False)
            yield _table(f"metrics-{at}", "The means by metric, as a table", by_metric, results)
        other = [r for r in own if r["rubric"] != results["rubric"] and r["scope"] == "own"]
        if other:
            yield _table(f"strict-{at}", "Every mean under the strict rubric", other, results)
        if every := [r for r in own if (r["rubric"], r["scope"]) == (results["rubric"], "all")]:
            caption = "Each metric over all scenarios, whichever they were written for"
            yield _table(f"all-scenarios-{at}", caption, every, results)
    if gaps := results["target_gaps"]:
        yield Heading("Differences between targets")
        shown = [
            Column("Targets", lambda row: f"{row['first']} less {row['second']}", is_text=True),
            *(columns.text("Judge"), columns.figure("Scenarios", "scenarios", 0)),
            *(*columns.estimate("Difference", words.signed), columns.P),
        ]
        caption = (
            "On the scenarios that both have. Each judge's p-values are corrected by Holm's "
            "method; the intervals are not."
        )
        yield Table("target-gaps", caption + columns.notes(gaps), shown, gaps)


def _table(
    name: str, caption: str, rows: list[Findings], results: Findings, folded: bool = True
) -> Table[Findings]:
    """A row for each level, and a column for each target."""
    metrics = results["metrics"]
    titles = {("overall", "all"): "Overall"}
    titles |= {("dimension", about["dimension"]): about["dimension"] for about in metrics.values()}
    titles |= {("locale", locale): locale for locale in results["design"]["locales"]}
    titles |= {("metric", key): about["name"] for key, about in metrics.items()}
    lines = [
        {"title": title, "means": means}
        for key, title in titles.items()
        if (means := {row["target"]: row for row in rows if (row["by"], row["level"]) == key})
    ]

    def cell(target: str, line: Findings) -> str:
        if not (row := line["means"].get(target)):
            return ABSENT
        return f"{words.with_interval(row, words.tenths)}\n{counted(row['scenarios'], 'scenario')}"

    targets = [row["target"] for row in results["conversations"]]
    shown = [columns.text("Scenarios of", "title"), *(Column(t, partial(cell, t)) for t in targets)]
    return Table(name, caption, shown, lines, rows, folded)
