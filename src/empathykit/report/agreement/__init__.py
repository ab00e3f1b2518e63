"""The report on agreement between judges, crowds and experts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.findings import analyse
from empathykit.analysis.agreement.of_study import experts_in, panel_of
from empathykit.analysis.agreement.panel import Panel
from empathykit.analysis.agreement.reading import ROLES, read_panel
from empathykit.analysis.agreement.results import Agreement
from empathykit.analysis.choices.reading import has_choices
from empathykit.analysis.missing.losses import Losses, losses_in
from empathykit.analysis.ratings.long import table_of
from empathykit.analysis.ratings.options import Names, Reading, names_in
from empathykit.io.results import INLINE, OPTIONAL, plain
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.render.document import Block
from empathykit.report import missing, provenance
from empathykit.report.agreement import (
    against,
    estimates,
    inside,
    method,
    of_choices,
    opening,
    patterns,
    verdicts,
)
from empathykit.report.choices.inputs import choices_of
from empathykit.report.provenance import Provenance
from empathykit.study.settings import Settings
from empathykit.study.store import Store

FOLDER = "report/agreement"


@dataclass(frozen=True)
class Results:
    title: str
    agreement: Agreement = field(metadata=INLINE)
    provenance: Provenance
    summary: list[str]
    missing: dict[str, Losses | None] | None = field(metadata=OPTIONAL)  # by dimension
    credits: list[str] | None = field(default=None, metadata=OPTIONAL)
    replication: object = field(default=None, metadata=INLINE)  # a record with further keys


def agreement(
    ratings: pd.DataFrame | str | PathLike[str],
    *,
    experts: Names = None,
    judges: Names = None,
    scale: str | None = None,
    epsilon: float | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    codes: Mapping[str, str] | None = None,
    missing: Sequence[str] | None = None,
    headings: Sequence[str] | None = None,
) -> dict[str, pd.DataFrame]:
    """The agreement report's tables, from a long or wide table of ratings. Writes nothing.

    They are verdicts, raters, groups, pairs, labels, thresholds, estimates and tracking. `scale`
    is a range ("1-5"), labels lowest first ("Bad,Okay,Good") or a rubric. `columns`, `where`,
    `codes`, `missing` and `headings` say how to read the table, as the command's options do.
    From a table of choices between two replies, the tables are agreement and flips.
    """
    reading = Reading(columns, where, codes, scale, missing, headings, judges)
    if has_choices(table := table_of(ratings, reading, ROLES), reading):
        return of_choices.tables(of_choices.read(table, names_in(experts), reading), epsilon)
    found = analyse(read_panel(table, names_in(experts), reading), epsilon)
    return {name: pd.DataFrame(rows) for name, rows in plain(found.tables).items()}


def agreement_in_table(
    path: Path, out: Path, experts: Names, reading: Reading, epsilon: float | None
) -> Path:
    table, title = table_of(path, reading, ROLES), f"Agreement in {path.name}"
    if has_choices(table, reading):
        parts = of_choices.read(table, names_in(experts), reading)
        return of_choices.write(out / FOLDER, title, parts, epsilon)
    panel = read_panel(table, names_in(experts), reading)
    return write(out / FOLDER, panel, results_of(panel, title, epsilon))


def agreement_in_study(
    settings: Settings, store: Store, out: Path, experts: Names, epsilon: float | None
) -> Path:
    contents, title = store.load(), f"Agreement: {settings.design.title}"
    if settings.design.pairs:
        named = experts_in(store, contents, names_in(experts))
        choices = of_choices.with_experts(choices_of(settings, contents), named)
        return of_choices.write(out / FOLDER, title, [choices], epsilon)
    panel = panel_of(settings, store, contents, names_in(experts))
    panel = replace(panel, notes=panel.notes + provenance.notes(contents))
    results = results_of(panel, title, epsilon)
    credits = provenance.credits(contents)
    return write(out / FOLDER, panel, replace(results, credits=credits))


def results_of(panel: Panel, title: str, epsilon: float | None = None) -> Results:
    found, losses = analyse(panel, epsilon), losses_in(panel, epsilon)
    summary = list(filter(None, [missing.on_dimensions(losses), *opening.summary(found)]))
    origin = provenance.of_ratings(panel.frame)
    return Results(title, found, origin, summary, losses if any(losses.values()) else None)


def write(place: Path, panel: Panel, results: Results, first: Sequence[Block] = ()) -> Path:
    """`first` goes between the findings and the rest."""
    found = results.agreement
    blocks = [*opening.section(found, results.summary, results.credits or []), *first]
    for module in (verdicts, against, inside, patterns, estimates):
        blocks += module.section(found)
    blocks += missing.section(results.missing or {})
    blocks += method.section(found, results.provenance)
    table = panel.frame.sort_values(["dimension", "item", "source", "rater"])
    table = table if table["source"].ne("").any() else table.drop(columns="source")
    table = table.assign(simulated=True) if panel.simulated else table
    return folder.write(place, results, blocks, {"ratings.csv": frame_text(table)})
