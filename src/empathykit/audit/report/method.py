"""How the audit was made."""

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.completeness import Model, Target
from empathykit.render.columns import text
from empathykit.render.document import Blocks, Column, Heading, Table, Text
from empathykit.render.words import joined


def _model(row: Model) -> str:
    settings = "".join(f", {key} {value}" for key, value in row.settings.items())
    answered = f"; answered as {joined(names)}" if (names := row.returned_models) else ""
    return f"{row.model}{settings}{answered}"


_MODELS: list[Column[Model]] = [
    text("Name", lambda row: row.name),
    text("Role", lambda row: row.role),
    text("Model", _model),
]


def section(results: Results) -> Blocks:
    yield Heading("Method", "method")
    how = ["The method is EMPATH's (Chacón Sartori, arXiv 2606.30256)."]
    if (seed := results.design.seed) is not None:
        how.append(
            f"An auditor model played a persona, drawn with the seed {seed}, through each "
            "scenario. A target saw only its own system prompt and the conversation."
        )
    if any(row.imported for row in results.conversations):
        how.append("Imported conversations were held elsewhere, and only judged here.")
    how.append(
        "A judge saw both sides of the conversation and one rubric, and neither the scenario nor "
        "the target's name. Intervals on means and differences are over scenarios, by a beta "
        "approximation to the Bayesian bootstrap, with half a scenario added at each end of the "
        "scale. The others are seeded percentile bootstraps over scenarios. They describe "
        "scenarios like these, not all that a chatbot will meet."
    )
    yield Text(" ".join(how))
    records = [
        {"name": row.name, "role": row.role, "version": row.version, "model": _model(row)}
        for row in results.models
    ]
    caption = "The models, as asked for and as they answered."
    yield Table("models", caption, _MODELS, results.models, records)
    for row in results.models:
        if isinstance(row, Target) and row.system:
            yield Text(row.system, "quote", f"System prompt of {row.name}:")
    yield Text(
        f"Made with empathykit {results.version}. Beside this page, results.json has every "
        "number unrounded, scores.csv every score, and tables/ and figures/ each table and figure.",
        "small",
    )
