"""A study's report, with what its applicability labels and its preregistration add."""

from empathykit.analysis.ratings import Ratings
from empathykit.applicability.annotations.in_study import study_labels
from empathykit.applicability.report import gap
from empathykit.planning.preregistration import section
from empathykit.planning.preregistration.versions import adherence
from empathykit.planning.report import methods as power
from empathykit.report.choices import inputs as choice_inputs
from empathykit.report.choices import writing as choices
from empathykit.report.findings import Findings
from empathykit.report.inputs import of_study
from empathykit.report.results import Supplement
from empathykit.report.writing import prepare_report
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def findings_of(settings: Settings, store: Store) -> Findings:
    contents = store.load()
    inputs = (choice_inputs.of_study if settings.design.pairs else of_study)(settings, contents)
    labels, preregistration = study_labels(store, contents), adherence(settings, contents)
    planned = [section.supplement(preregistration, settings.design.noun)] if preregistration else []
    planned += power.supplements(
        settings.root, preregistration.version if preregistration else None
    )
    if isinstance(inputs, choice_inputs.ChoiceInputs):
        if labels:
            inputs.parts[0].notes.append("The applicability labels are not used with choices.")
        return Findings(choices.prepare_report(inputs, planned))

    def supplements(ratings: Ratings) -> list[Supplement]:
        return [gap.supplement(labels, ratings, inputs.plan), *planned] if labels else planned

    return Findings(prepare_report(inputs, supplements))
