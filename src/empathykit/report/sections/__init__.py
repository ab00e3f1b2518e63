"""The report's sections, each made from the results alone."""

from empathykit.applicability.report import gap
from empathykit.planning.preregistration import section as preregistration
from empathykit.render.document import Blocks, Findings
from empathykit.report.evaluators import evaluators
from empathykit.report.sections import (
    agreement,
    differences,
    favoring,
    material,
    methods,
    opening,
    record,
)


def prose(results: Findings) -> Findings:
    """The passages that results.json holds too."""
    summary = [*opening.summary(results), *preregistration.summary(results)]
    return {"summary": summary, "methods": methods.paragraph(results)}


def all_blocks(results: Findings) -> Blocks:
    yield from opening.section(results)
    for evaluator in evaluators(results):
        yield from differences.section(results, evaluator)
    yield from agreement.section(results)
    yield from favoring.section(results)
    yield from gap.section(results)
    yield from material.section(results)
    yield from preregistration.section(results)
    yield from methods.section(results)
    yield from record.section(results)
