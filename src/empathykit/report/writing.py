"""Analyses a report's inputs, and writes its folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files as package_files
from pathlib import Path

from empathykit.analysis.agreement.with_people import agreement_with_people
from empathykit.analysis.findings import analyse, is_long
from empathykit.analysis.ratings import Ratings
from empathykit.io.tables import frame_text
from empathykit.render import folder
from empathykit.report import dimensions, overview, provenance, sections
from empathykit.report.first_screen.overview import screen as overview_screen
from empathykit.report.inputs import Inputs
from empathykit.report.results import RatedDimension, Results, Supplement
from empathykit.report.sections import guesses, totals
from empathykit.report.sections import overview as overview_page

Supplements = Callable[[Ratings], Sequence[Supplement]]  # for the ratings of one dimension


@dataclass(frozen=True)
class Report:
    ratings: Ratings
    results: Results
    supplements: Sequence[Supplement]


def write_report(inputs: Inputs, out: Path, supplements: Supplements = lambda _: ()) -> Path:
    """A report on each dimension, and an overview of several. Models are all fitted first."""
    place = out / "report"
    reports = [analysed(inputs, part, supplements(part)) for part in inputs.parts]
    if inputs.overview_notes is None:
        dimensions.clear_earlier(place, kept=())
        return _write(place, reports[0])

    folders = dimensions.folders_for([str(part.dimension) for part in inputs.parts])
    by_folder = {name: report.results for name, report in zip(folders, reports, strict=True)}
    shared = [supplement for supplement in reports[0].supplements if supplement.about == "study"]
    if inputs.guesses:
        shared.insert(0, guesses.on_overview(inputs.guesses, inputs.parts[0].simulated))
    if inputs.totals:
        shared.insert(0, totals.on_overview(inputs.totals))
    results = overview.gather(inputs.title, by_folder, inputs.overview_notes, shared)
    results = replace(results, summary=overview_screen(results, shared).summary())
    blocks = overview_page.blocks(results, shared)
    dimensions.clear_earlier(place, kept=folders)
    for name, report in zip(folders, reports, strict=True):
        _write(place / name, report)
    return folder.write(place, results, blocks, {})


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
    return Report(ratings, sections.worded(results, supplements), supplements)


def _write(place: Path, report: Report) -> Path:
    table = report.ratings.in_order(with_excluded=True)
    if not report.ratings.knows_refusals:
        table = table.drop(columns=["refusal", "truncated"])
    blocks = sections.all_blocks(report.results, report.supplements)
    attachments: dict[str, str | bytes] = {
        "ratings.csv": frame_text(table.dropna(axis=1, how="all")),
        "refit.R": package_files(__package__).joinpath("refit.R").read_bytes(),
    }
    return folder.write(place, report.results, blocks, attachments, is_long(report.ratings))
