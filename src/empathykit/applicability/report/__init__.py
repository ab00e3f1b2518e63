"""The reports of `applicability compare` and `applicability evaluate`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from empathykit.analysis.missing.losses import Losses
from empathykit.applicability.analysis.annotators import PanelAgreement, compare_panels
from empathykit.applicability.analysis.missing import losses_in
from empathykit.applicability.annotations.labelling import HOW_TO_LABEL, Labelling, Panel
from empathykit.applicability.annotations.tables import labels_table
from empathykit.applicability.classifiers.scores import Scoreboard
from empathykit.applicability.report import annotators, classifiers
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.results import OPTIONAL, plain
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.render.document import Heading, Points, Text
from empathykit.report import missing


@dataclass(frozen=True)
class AnnotatorResults:
    title: str
    summary: list[str]
    dimensions: dict[str, PanelAgreement]
    people: dict[str, str]  # the name on the page -> the pseudonym
    missing: dict[str, Losses | None] | None = field(metadata=OPTIONAL)  # by dimension


@dataclass(frozen=True)
class ClassifierResults:
    title: str
    dimensions: dict[str, Scoreboard]


@dataclass(frozen=True)
class Result:
    """What an applicability analysis found, and its page if one was written."""

    results: dict[str, Any] = field(repr=False)  # as in results.json
    page: Path | None
    _words: str = field(repr=False)

    def __str__(self) -> str:
        return self._words + (f"\n\nReport: {self.page}" if self.page else "")


def report_on_annotators(labelling: Labelling) -> Result:
    if all(len(panel.people) + len(panel.models) < 2 for panel in labelling.panels.values()):
        raise EmpathyKitError(f"A comparison needs two annotators on one dimension. {HOW_TO_LABEL}")
    raters = dict.fromkeys(r.source for r in labelling.records if r.kind == "human")
    people = {f"Person {at}": rater for at, rater in enumerate(raters, 1)}
    panels = {}
    for key, panel in labelling.panels_of(r for r in labelling.records if not r.seen).items():
        named = {name: panel.people[r] for name, r in people.items() if r in panel.people}
        panels[key] = Panel(named, panel.models, panel.failed)
    found = compare_panels(panels)
    losses = {key: losses_in(panels[key]) for key in found}
    summary = list(filter(None, [missing.on_dimensions(losses), *annotators.summary(found)]))
    if learners := dict.fromkeys(r.source for r in labelling.records if r.seen):
        summary.append(f"The queries that {listing(learners)} learnt from are left out for it.")
    results = AnnotatorResults(
        "Which queries call for empathy?",
        summary,
        found,
        people,
        losses if any(losses.values()) else None,
    )
    blocks = [Heading("Findings", "findings"), Points(summary), *annotators.sections(found)]
    blocks += missing.section(losses)
    if people:
        # With the pseudonyms in it, `withdraw` finds the page and removes it.
        who = "; ".join(f"{name} is {rater}" for name, rater in people.items())
        blocks.append(Text(f"In labels.csv, {who}.", "small"))
    attachments = {"labels.csv": frame_text(labels_table(labelling))}
    page = folder.write(labelling.root / "report" / "applicability", results, blocks, attachments)
    return Result(plain(results), page, "\n".join(summary))


def report_on_scores(boards: dict[str, Scoreboard], out: Path | None) -> Result:
    results = ClassifierResults("Classifiers of whether a query calls for empathy", boards)
    page = None
    if out is not None:
        place = out / "report"
        if (place / "ratings.csv").exists():
            raise EmpathyKitError(f"{place} holds a study's report. Name another folder.")
        page = folder.write(place, results, list(classifiers.sections(boards)), {})
    return Result(plain(results), page, classifiers.in_text(boards))
