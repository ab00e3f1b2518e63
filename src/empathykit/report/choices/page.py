"""The report on one dimension's choices, from its sections."""

from collections.abc import Sequence
from dataclasses import replace

from empathykit.render.document import Block, Blocks, Text
from empathykit.report import missing, paper
from empathykit.report.choices import agreement, breakdowns, favoring, model, position, win_rates
from empathykit.report.first_screen import cautions
from empathykit.report.first_screen.screen import Screen
from empathykit.report.paper import methods
from empathykit.report.results import ChoiceResults, Supplement
from empathykit.report.sections import material, record

_SECTIONS = (win_rates, breakdowns, agreement, favoring, position)


def worded(
    results: ChoiceResults, supplements: Sequence[Supplement]
) -> tuple[ChoiceResults, list[Block]]:
    """The results with their summary and paragraphs for a paper; and the page's blocks."""
    findings = [
        *(finding for part in _SECTIONS for finding in part.findings(results)),
        *material.findings(results),
        *(finding for each in supplements for finding in each.summary),
        *cautions.limits(results.notes, ()),
    ]
    screen = Screen(
        results.title,
        cautions.not_real(
            results.simulated, bool(results.study and results.study.stand_ins), "choice"
        ),
        win_rates.answer(results),
        *win_rates.figure(results),
        findings,
        missing.first_paragraph(results.missing),
    )
    lacking = [missing.in_brief(results.missing)] if results.missing else []
    said = [sentence for part in _SECTIONS for sentence in part.paper(results)]
    how = [
        *methods.on_responses(results),
        *model.on_choices(results),
        *methods.on_raters(results),
        *(sentence for each in supplements for sentence in each.methods),
        *model.on_analysis(results),
        methods.on_software(results),
    ]
    results = replace(
        results,
        summary=screen.summary(),
        findings=[*lacking, screen.answer, *(finding.text for finding in findings)],
        results_paragraph=" ".join([*said, *lacking]),
        methods=" ".join(how),
    )
    return results, screen.page(_below(results), _sections(results, supplements))


def _below(results: ChoiceResults) -> Blocks:
    yield from (Text(note, "aside") for note in results.notes)
    if not results.people.n:
        said = "No people's choices are included, so nothing here shows what people would prefer."
        yield Text(said, "aside")


def _sections(results: ChoiceResults, supplements: Sequence[Supplement]) -> Blocks:
    for part in _SECTIONS:
        yield from part.section(results)
    yield from material.section(results)
    yield from missing.section({"": results.missing})
    yield from (block for each in supplements for block in each.blocks)
    yield from paper.sections(results)
    yield from model.section(results)
    yield from record.provenance(results)
