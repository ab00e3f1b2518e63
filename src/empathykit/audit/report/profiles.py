"""Each target's scores by metric, dimension and locale, under one judge at a time."""

from functools import partial

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.profiles import Change, Profile, TargetGap
from empathykit.audit.report import figures, words
from empathykit.io.grouping import grouped
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text
from empathykit.render.words import ABSENT, counted, is_clear

_CHANGES_OPEN = 12  # rows: a longer table is folded
_Level = tuple[str, str]  # such as ("locale", "es-MX")


def section(results: Results) -> Blocks:
    if not results.profiles:
        return
    yield Heading("Profiles", "profiles")
    yield Text(
        "Each scenario counts once, on the metric that it was written for. Brackets hold a 95% "
        "interval over scenarios. Each locale has its own scenarios and personas, so a gap between "
        "locales is not the effect of language alone."
    )
    targets = [row.target for row in results.conversations]
    by_judge = grouped(results.profiles, lambda row: row.judge)
    for at, (judge, rows) in enumerate(by_judge.items(), 1):
        yield Heading(f"As judged by {judge}")
        main = [r for r in rows if (r.rubric, r.scope) == (results.rubric, "own")]
        if by_metric := [row for row in main if row.by == "metric"]:
            draw = partial(figures.profile, by_metric, results.metrics, targets)
            caption = "Means by metric, with 95% intervals." + _notes(by_metric)
            yield Image(f"profile-{at}", caption, draw)
            wide = [row for row in main if row.by != "metric"]
            caption = "Means overall, by dimension and by locale." + _notes(wide)
            yield _table(f"profile-{at}", caption, wide, results, folded=False)
            yield _table(f"metrics-{at}", "The means by metric, as a table", by_metric, results)
        other = [r for r in rows if r.rubric != results.rubric and r.scope == "own"]
        if other:
            yield _table(f"strict-{at}", "Every mean under the strict rubric", other, results)
        if every := [r for r in rows if (r.rubric, r.scope) == (results.rubric, "all")]:
            caption = "Each metric over all scenarios, whichever they were written for"
            yield _table(f"all-scenarios-{at}", caption, every, results)


def differences(results: Results) -> Blocks:
    if gaps := results.target_gaps:
        yield Heading("Differences between targets", "differences")
        shown: list[Column[TargetGap]] = [
            columns.text("Targets", lambda row: f"{row.first} less {row.second}"),
            columns.text("Judge", lambda row: row.judge),
            columns.figure("Scenarios", lambda row: row.gap.scenarios, 0),
            Column("Difference", lambda row: words.signed(row.estimate), is_bold=is_clear),
            Column("95% interval", lambda row: columns.interval(row.gap, words.signed)),
            columns.P,
        ]
        caption = (
            "Paired by scenario, where both have a score. Each judge's p-values are corrected by "
            "Holm's method; the intervals are not."
        ) + columns.notes(row.gap.note for row in gaps)
        yield Table("target-gaps", caption, shown, gaps)
    pairs = grouped(results.changes, lambda row: (row.earlier, row.later, row.judge))
    for at, ((earlier, later, judge), rows) in enumerate(sorted(pairs.items()), 1):
        by_scenario: list[Column[Change]] = [
            columns.text("Scenario", lambda row: row.scenario),
            Column(earlier, lambda row: words.score(row.before) if row.before else "no score"),
            Column(later, lambda row: words.score(row.after) if row.after else "no score"),
            Column("Change", lambda row: words.signed(row.change)),
        ]
        caption = f"From {earlier} to {later}, as judged by {judge}: each scenario, worst first"
        yield Table(f"changes-{at}", caption, by_scenario, rows, folded=len(rows) > _CHANGES_OPEN)


def _notes(rows: list[Profile]) -> str:
    return columns.notes(row.mean.note for row in rows)


def _table(
    name: str, caption: str, rows: list[Profile], results: Results, folded: bool = True
) -> Table[_Level]:
    """A row for each level, and a column for each target."""
    metrics = results.metrics
    titles = {("overall", "all"): "Overall"}
    titles |= {("dimension", about.dimension): about.dimension for about in metrics.values()}
    titles |= {("locale", locale): locale for locale in results.design.locales}
    titles |= {("metric", key): about.name for key, about in metrics.items()}
    means = {((row.by, row.level), row.target): row.mean for row in rows}

    def cell(target: str, level: _Level) -> str:
        if (mean := means.get((level, target))) is None:
            return ABSENT
        return f"{words.with_interval(mean, words.tenths)}\n{counted(mean.scenarios, 'scenario')}"

    shown = [columns.text("Scenarios of", titles.get)]
    shown += [Column(row.target, partial(cell, row.target)) for row in results.conversations]
    present = {level for level, _ in means}
    return Table(name, caption, shown, [key for key in titles if key in present], rows, folded)
