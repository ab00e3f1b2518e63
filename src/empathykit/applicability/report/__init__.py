"""The reports of `applicability compare` and `applicability evaluate`."""

from dataclasses import dataclass, field
from pathlib import Path

from empathykit.applicability.analysis.annotators import compare_panels
from empathykit.applicability.annotations.labelling import HOW_TO_LABEL, Labelling, Panel
from empathykit.applicability.annotations.tables import labels_table
from empathykit.applicability.report import annotators, classifiers
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.render.document import Findings, Heading, Points, Text


@dataclass(frozen=True)
class Result:
    results: Findings = field(repr=False)  # as in results.json
    page: Path | None
    _words: str = field(repr=False)

    def __str__(self) -> str:
        return self._words + (f"\n\nReport: {self.page}" if self.page else "")


def report_on_annotators(labelling: Labelling) -> Result:
    if all(len(own.people) + len(own.models) < 2 for own in labelling.panels.values()):
        raise EmpathyKitError(f"A comparison needs two annotators on one dimension. {HOW_TO_LABEL}")
    everyone = dict.fromkeys(r.source for r in labelling.records if r.kind == "human")
    names = {rater: f"Person {at}" for at, rater in enumerate(everyone, 1)}
    panels = {
        key: Panel({names[r]: own.people[r] for r in names if r in own.people}, own.models)
        for key, own in labelling.panels_of(r for r in labelling.records if not r.seen).items()
    }
    found = compare_panels(panels)
    summary = annotators.summary(found)
    if learners := dict.fromkeys(r.source for r in labelling.records if r.seen):
        summary.append(f"The queries that {listing(learners)} learnt from are left out for it.")
    results = {"title": "Which queries call for empathy?", "summary": summary, "dimensions": found}
    results["people"] = {name: rater for rater, name in names.items()}
    blocks = [Heading("Findings", "findings"), Points(summary), *annotators.sections(found)]
    if names:
        # With the pseudonyms in it, `withdraw` finds the page and removes it.
        who = "; ".join(f"{name} is {rater}" for rater, name in names.items())
        blocks.append(Text(f"In labels.csv, {who}.", "small"))
    attachments = {"labels.csv": frame_text(labels_table(labelling))}
    page = folder.write(labelling.root / "report" / "applicability", results, blocks, attachments)
    return Result(results, page, "\n".join(summary))


def report_on_scores(boards: dict[str, Findings], out: Path | None) -> Result:
    results = {"title": "Classifiers of whether a query calls for empathy", "dimensions": boards}
    page = None
    if out is not None:
        folder_ = out / "report"
        if (folder_ / "ratings.csv").exists():
            raise EmpathyKitError(f"{folder_} holds a study's report. Name another folder.")
        page = folder.write(folder_, results, list(classifiers.sections(boards)), {})
    return Result(results, page, classifiers.in_text(boards))
