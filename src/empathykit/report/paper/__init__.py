"""A results paragraph and a methods paragraph for a paper, in APA style."""

from empathykit.render.document import Blocks, Heading, Text
from empathykit.report.results import Results


def sections(results: Results) -> Blocks:
    yield Heading("Results, for a paper", "results")
    yield Text(results.results_paragraph, "paper")
    yield Heading("Methods, for a paper", "methods")
    yield Text(results.methods, "paper")
    yield Text(
        "Add what the ratings cannot tell, such as recruitment, pay, consent and ethical review. "
        "This report calls a difference clear when its corrected p-value is under .05.",
        "small",
    )
