"""Analyses the choices, and makes their report."""

from collections.abc import Sequence

from empathykit.analysis.choices.findings import analyse
from empathykit.analysis.choices.table import Choices
from empathykit.report import dimensions, provenance
from empathykit.report.choices import overview, page
from empathykit.report.choices.inputs import ChoiceInputs
from empathykit.report.results import ChoiceResults, RatedDimension, Supplement
from empathykit.report.writing import ChoiceReport, RubricReport


def prepare_report(
    inputs: ChoiceInputs, supplements: Sequence[Supplement] = ()
) -> ChoiceReport | RubricReport:
    """Fits every model, and writes nothing."""
    reports = [_analysed(inputs, part, supplements) for part in inputs.parts]
    if len(reports) == 1:
        return reports[0]
    folders = dimensions.folders_for([str(part.dimension) for part in inputs.parts])
    parts = dict(zip(folders, reports, strict=True))
    by_folder = {name: report.results for name, report in parts.items()}
    return RubricReport(parts, *overview.worded(inputs.title, by_folder))


def _analysed(
    inputs: ChoiceInputs, choices: Choices, supplements: Sequence[Supplement]
) -> ChoiceReport:
    name, is_one_of_several = choices.dimension, len(inputs.parts) > 1
    results = ChoiceResults(
        **vars(analyse(choices, inputs.plan)),
        title=f"{inputs.title}: {str(name).replace('_', ' ')}"
        if is_one_of_several
        else inputs.title,
        notes=choices.notes,
        study=inputs.study,
        flow=inputs.flow,
        one_of_several=is_one_of_several or None,
        supplements={supplement.key: supplement.result for supplement in supplements},
        provenance=provenance.of_ratings(choices.counted),
        dimension=RatedDimension(name, choices.question, True) if name else None,
    )
    return ChoiceReport(choices, *page.worded(results, supplements))
