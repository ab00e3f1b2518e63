"""A results paragraph and a methods paragraph for a paper, in APA style."""

from collections.abc import Iterator

from empathykit.render.document import Blocks, Heading, Text
from empathykit.render.words import joined
from empathykit.report.results import AnyResults


def sections(results: AnyResults) -> Blocks:
    yield Heading("Results, for a paper", "results")
    yield Text(results.results_paragraph, "paper")
    yield Heading("Methods, for a paper", "methods")
    yield Text(results.methods, "paper")
    yield Text(
        f"Add what is not on record here: {joined(_unrecorded(results))}. This report calls a "
        "difference clear when its corrected p-value is under .05.",
        "small",
    )


def _unrecorded(results: AnyResults) -> Iterator[str]:
    study = results.study
    if not study:
        yield "the corpus"
    if not (study or (results.dimension and results.dimension.question)):
        yield "the question asked"
    llms = [row.source for row in results.responses if row.source_kind == "llm"]
    if any(not study or not study.sources[source].called for source in llms):
        yield "the generation settings"
    if results.people.n:
        if "power" not in results.supplements:
            yield "a power analysis"
        if not results.flow:
            yield "exclusions"
        yield from ("recruitment", "pay", "consent")
    yield "ethical review"
