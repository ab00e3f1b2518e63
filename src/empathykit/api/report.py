"""A study's report, with what its applicability labels and its preregistration add."""

from empathykit.analysis.ratings import Ratings
from empathykit.applicability.annotations.in_study import study_labels
from empathykit.applicability.report import gap
from empathykit.planning.preregistration import section
from empathykit.planning.preregistration.versions import adherence
from empathykit.planning.report import methods as power
from empathykit.report.findings import Findings
from empathykit.report.inputs import of_study
from empathykit.report.results import Supplement
from empathykit.report.writing import prepare_report
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def findings_of(settings: Settings, store: Store) -> Findings:
    contents = store.load()
    inputs = of_study(settings, contents)
    labels, preregistration = study_labels(store, contents), adherence(settings, contents)
    version = preregistration.version if preregistration else None
    on_power = power.supplements(settings.root, version)

    def supplements(ratings: Ratings) -> list[Supplement]:
        found = []
        if labels:
            found.append(gap.supplement(labels, ratings, inputs.plan))
        if preregistration:
            found.append(section.supplement(preregistration))
        return [*found, *on_power]

    return Findings(prepare_report(inputs, supplements))
