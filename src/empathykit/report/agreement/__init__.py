"""The report on agreement between judges, crowds and experts."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.findings import TABLES, analyse
from empathykit.analysis.agreement.groups import names_in
from empathykit.analysis.agreement.of_study import panel_of
from empathykit.analysis.agreement.panel import Panel
from empathykit.analysis.agreement.reading import read_panel
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.render.document import Block, Findings
from empathykit.report import provenance
from empathykit.report.agreement import (
    against,
    estimates,
    inside,
    method,
    opening,
    patterns,
    verdicts,
)
from empathykit.study.settings import Settings
from empathykit.study.store import Store

FOLDER = "report/agreement"
Names = str | Sequence[str] | None


def agreement(
    ratings: pd.DataFrame | str | PathLike[str],
    *,
    experts: Names = None,
    judges: Names = None,
    scale: str | None = None,
    epsilon: float | None = None,
) -> dict[str, pd.DataFrame]:
    """The agreement report's tables, from a long or wide table of ratings. Writes nothing.

    They are verdicts, raters, groups, pairs, labels, thresholds, estimates and tracking. `scale`
    is a range ("1-5"), labels lowest first ("Bad,Okay,Good") or a rubric.
    """
    source = ratings if isinstance(ratings, pd.DataFrame) else Path(ratings).expanduser()
    found = analyse(read_panel(source, names_in(experts), names_in(judges), scale), epsilon)
    return {name: pd.DataFrame(found[name]) for name in (*TABLES, "tracking")}


def agreement_in_table(
    path: Path, out: Path, experts: Names, judges: Names, scale: str | None, epsilon: float | None
) -> Path:
    panel = read_panel(path, names_in(experts), names_in(judges), scale)
    return write(out / FOLDER, panel, results_of(panel, f"Agreement in {path.name}", epsilon))


def agreement_in_study(
    settings: Settings, store: Store, out: Path, experts: Names, epsilon: float | None
) -> Path:
    contents = store.load()
    panel = panel_of(settings, store, contents, names_in(experts))
    results = results_of(panel, f"Agreement: {settings.design.title}", epsilon)
    results["notes"] += provenance.notes(contents)
    results["credits"] = provenance.of_study(contents, panel.simulated)["credits"]
    return write(out / FOLDER, panel, results)


def results_of(panel: Panel, title: str, epsilon: float | None = None) -> Findings:
    results = {"title": title, **analyse(panel, epsilon)}
    results["provenance"] = provenance.of_ratings(panel.frame)
    return results | {"summary": opening.summary(results)}


def write(place: Path, panel: Panel, results: Findings, first: Sequence[Block] = ()) -> Path:
    """`first` goes between the findings and the rest."""
    sections = (verdicts, against, inside, patterns, estimates, method)
    blocks = [*opening.section(results), *first]
    blocks += [block for own in sections for block in own.section(results)]
    table = panel.frame.sort_values(["dimension", "item", "source", "rater"])
    table = table if table["source"].ne("").any() else table.drop(columns="source")
    table = table.assign(simulated=True) if panel.simulated else table
    return folder.write(place, results, blocks, {"ratings.csv": frame_text(table)})
