"""The report's sections, each made from the results alone."""

from collections.abc import Sequence

from empathykit.render.document import Blocks
from empathykit.report.evaluators import crowd, evaluators
from empathykit.report.results import Results, Supplement
from empathykit.report.sections import (
    agreement,
    differences,
    favoring,
    favoring_words,
    further,
    methods,
    opening,
    record,
)


def summary(results: Results, supplements: Sequence[Supplement]) -> list[str]:
    return [
        *opening.summary(results),
        *favoring_words.summary(results),
        *(point for each in supplements if each.about == "ratings" for point in each.summary),
        *(found.text for part in further.SECTIONS for found in part.findings(results)),
        *(point for each in supplements if each.about == "study" for point in each.summary),
    ]


def all_blocks(results: Results, supplements: Sequence[Supplement]) -> Blocks:
    yield from opening.section(results)
    for evaluator in evaluators(results):
        yield from differences.section(results, evaluator)
    yield from agreement.blocks(results.agreement, crowd(results.simulated))
    yield from favoring.section(results)
    yield from (block for each in supplements if each.about == "ratings" for block in each.blocks)
    for part in further.SECTIONS:
        yield from part.section(results)
    yield from (block for each in supplements if each.about == "study" for block in each.blocks)
    yield from methods.section(results)
    yield from record.section(results)
