"""Analyses a report's inputs, and writes its folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path

import pandas as pd

from empathykit.analysis.agreement.with_people import agreement_with_people
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.findings import analyse, is_long
from empathykit.analysis.ratings import Ratings
from empathykit.io.folders import Made
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.render.document import Block
from empathykit.report import dimensions, overview, provenance, sections
from empathykit.report.choices.overview import ChoiceOverview
from empathykit.report.inputs import Inputs
from empathykit.report.results import ChoiceResults, RatedDimension, Results, Supplement
from empathykit.report.sections import across_dimensions, guesses, totals
from empathykit.report.sections import overview as overview_page

Supplements = Callable[[Ratings], Sequence[Supplement]]  # for the ratings of one dimension


@dataclass(frozen=True)
class Report:
    """On one dimension."""

    ratings: Ratings
    results: Results
    blocks: list[Block]

    def table(self) -> pd.DataFrame:
        """The ratings, with those that are excluded, and without columns that say nothing."""
        table = self.ratings.in_order(with_excluded=True)
        if not self.ratings.knows_refusals:
            table = table.drop(columns=["refusal", "truncated"])
        return table.dropna(axis=1, how="all")

    def files(self) -> Made:
        attachments: dict[str, str | bytes] = {
            "ratings.csv": frame_text(self.table()),
            "refit.R": package_files(__package__).joinpath("refit.R").read_bytes(),
        }
        return folder.rendered(self.results, self.blocks, attachments, is_long(self.ratings))


@dataclass(frozen=True)
class ChoiceReport:
    """On one dimension."""

    choices: Choices
    results: ChoiceResults
    blocks: list[Block]

    def table(self) -> pd.DataFrame:
        return self.choices.table()

    def files(self) -> Made:
        attachments = {"comparisons.csv": frame_text(self.table())}
        return folder.rendered(self.results, self.blocks, attachments)


@dataclass(frozen=True)
class RubricReport:
    """An overview of several dimensions, with a report on each."""

    parts: Mapping[str, Report | ChoiceReport]  # by folder
    results: overview.Overview | ChoiceOverview
    blocks: list[Block]

    def table(self) -> pd.DataFrame:
        return pd.concat([part.table() for part in self.parts.values()], ignore_index=True)

    def files(self) -> Made:
        of_parts = {
            f"{place}/{name}": content
            for place, part in self.parts.items()
            for name, content in part.files().items()
        }
        return {**of_parts, **folder.rendered(self.results, self.blocks, {})}


AnyReport = Report | ChoiceReport | RubricReport


def write_report(report: AnyReport, out: Path) -> Path:
    return folder.publish(out / "report", report.files())


def prepare_report(
    inputs: Inputs, supplements: Supplements = lambda _: ()
) -> Report | RubricReport:
    """Fits every model, and writes nothing."""
    added = [supplements(part) for part in inputs.parts]
    reports = [analysed(inputs, *each) for each in zip(inputs.parts, added, strict=True)]
    if inputs.overview_notes is None:
        return reports[0]

    folders = dimensions.folders_for([str(part.dimension) for part in inputs.parts])
    parts = dict(zip(folders, reports, strict=True))
    by_folder = {name: report.results for name, report in parts.items()}
    shared = [supplement for supplement in added[0] if supplement.about == "study"]
    if inputs.guesses:
        shared.insert(0, guesses.on_overview(inputs.guesses, inputs.parts[0].simulated))
    if inputs.totals:
        shared.insert(0, totals.on_overview(inputs.totals))
    shared[:0] = across_dimensions.supplements(list(by_folder.values()))
    results = overview.gather(inputs.title, by_folder, inputs.overview_notes, shared)
    return RubricReport(parts, *overview_page.worded(results, shared))


def analysed(inputs: Inputs, ratings: Ratings, supplements: Sequence[Supplement]) -> Report:
    table, title, dimension = ratings.in_order(), inputs.title, None
    if ratings.dimension:
        dimension = RatedDimension(ratings.dimension, ratings.question, ratings.higher_is_better)
    if is_one_of_several := inputs.overview_notes is not None:
        title += f": {str(ratings.dimension).replace('_', ' ')}"
    without_examples = table[~table["item"].isin(ratings.example_items)]
    results = Results(
        **vars(analyse(ratings, inputs.plan)),
        title=title,
        agreement=agreement_with_people(without_examples, ratings.labels, ratings.continuous),
        notes=ratings.notes,
        study=inputs.study,
        flow=inputs.flow,
        one_of_several=is_one_of_several or None,
        supplements={supplement.key: supplement.result for supplement in supplements},
        provenance=provenance.of_ratings(table),
        dimension=dimension,
        guesses=inputs.guesses,
        total=next((score for score in inputs.totals if score.name == ratings.dimension), None),
    )
    return Report(ratings, *sections.worded(results, supplements))
