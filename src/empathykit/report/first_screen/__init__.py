"""A report's first screen: the answer, one figure, and as many findings as fit."""

from collections.abc import Sequence

from empathykit.report import missing
from empathykit.report.evaluators import evaluators
from empathykit.report.first_screen import answer, cautions, judges
from empathykit.report.first_screen.screen import Screen
from empathykit.report.gaps import gaps_of
from empathykit.report.results import Finding, Results


def of_results(results: Results, further: Sequence[Finding]) -> Screen:
    """It speaks of the people's ratings or, where there are none, of the first judge's."""
    evaluator = evaluators(results)[0]
    gaps = gaps_of(results, evaluator.found)
    findings = [
        *cautions.of_fault(results),
        *answer.each_source(evaluator, gaps),
        *answer.across_emotions(results, evaluator.found),
        *judges.findings(results),
        *further,
        *cautions.of_results(results, evaluator.found, gaps),
    ]
    sentence = answer.sentence(results, evaluator, gaps)
    figure = answer.figure(results, evaluator, gaps)
    if (conditions := evaluator.found.conditions) and len(gaps.each) <= 1:
        figure = answer.figure_of_conditions(results, conditions)
    if evaluator.varies_conditions_alone:
        first = next(finding for finding in further if finding.rank == "answer")
        sentence, findings = first.text, [each for each in findings if each is not first]
    if not (lacking := missing.first_paragraph(results.missing)):
        lacking = next((each.text for each in findings if each.rank == "missing"), "")
        findings = [each for each in findings if each.text != lacking]
    return Screen(
        results.title,
        cautions.not_real(results.simulated, bool(results.study and results.study.stand_ins)),
        sentence,
        *figure,
        findings,
        lacking,
    )
