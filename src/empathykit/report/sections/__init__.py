"""The report's sections, each made from the results alone."""

from collections.abc import Sequence
from dataclasses import replace

from empathykit.render.document import Block, Blocks, Folded, Points, Text
from empathykit.report import first_screen, missing, paper
from empathykit.report.evaluators import crowd, evaluators
from empathykit.report.paper import methods
from empathykit.report.paper import results as results_paragraph
from empathykit.report.results import Finding, Results, Supplement
from empathykit.report.sections import (
    agreement,
    differences,
    favoring,
    favoring_words,
    further,
    in_full,
    record,
)


def worded(results: Results, supplements: Sequence[Supplement]) -> tuple[Results, list[Block]]:
    """The results with their summary, findings and paragraphs for a paper; and the page's blocks.

    The first block is the first screen.
    """
    offered = _offered(results, supplements)
    screen = first_screen.of_results(results, offered)
    lacking = [missing.in_brief(results.missing)] if results.missing else []
    findings = [*lacking, *in_full.paragraphs(results), *favoring_words.summary(results)]
    used = [sentence for each in supplements for sentence in each.methods]
    results = replace(
        results,
        summary=screen.summary(),
        findings=[*findings, *(finding.text for finding in offered)],
        results_paragraph=results_paragraph.paragraph(
            results, [*_sentences("paper", results), *lacking]
        ),
        methods=methods.paragraph(results, used, _sentences("methods", results)),
    )
    return results, screen.page(_below(results), _sections(results, supplements))


def _offered(results: Results, supplements: Sequence[Supplement]) -> list[Finding]:
    return [
        *(finding for part in further.SECTIONS for finding in part.findings(results)),
        *record.findings(results),
        *(finding for each in supplements for finding in each.summary),
    ]


def _sentences(function: str, results: Results) -> list[str]:
    writers = (getattr(part, function) for part in further.SECTIONS if hasattr(part, function))
    return [sentence for write in writers for sentence in write(results)]


def _below(results: Results) -> Blocks:
    """What follows the first screen directly."""
    yield from (Text(caution, "warning") for caution in evaluators(results)[0].found.cautions)
    yield from (Text(note, "aside") for note in results.notes)
    if (dimension := results.dimension) and dimension.question:
        yield Text(dimension.question, "quote", "The question:")
    if not results.people.n:
        yield Text(
            "No people's ratings are included, so nothing here shows how people would rate these "
            "responses.",
            "aside",
        )
    yield Folded("All findings, at length", [Points(list(results.findings))])


def _sections(results: Results, supplements: Sequence[Supplement]) -> Blocks:
    yield from differences.sections(results)
    for part in further.SECTIONS:
        yield from part.section(results)
    yield from favoring.section(results)
    yield from agreement.blocks(results.agreement, crowd(results.simulated))
    yield from missing.section({"": results.missing})
    yield from (block for each in supplements for block in each.blocks)
    yield from paper.sections(results)
    yield from record.section(results)
