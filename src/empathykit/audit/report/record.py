"""What is missing, and how the audit was made."""

from collections.abc import Sequence

from empathykit.audit.analysis import Results
from empathykit.audit.analysis.completeness import Conversations, Judgements, Model, Target
from empathykit.io.results import plain
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Heading, Table, Text
from empathykit.render.words import counted, joined


def _missing(row: Conversations | Judgements) -> str:
    return "\n".join(f"{count:,}: {why}" for why, count in row.missing.items()) or "0"


def _model(row: Model) -> str:
    settings = "".join(f", {key} {value}" for key, value in row.settings.items())
    answered = f"; answered as {joined(names)}" if (names := row.returned_models) else ""
    return f"{row.model}{settings}{answered}"


def _records(rows: Sequence[Conversations | Judgements]) -> list[dict[str, object]]:
    return [plain(row) | {"missing": _missing(row)} for row in rows]


_CONVERSATIONS: list[Column[Conversations]] = [
    text("Target", lambda row: row.target),
    Column("Finished", lambda row: f"{row.finished:,} of {row.planned:,}"),
    figure("Ended early", lambda row: row.ended_early, 0),
    Column("Replies cut off", lambda row: f"{row.cut_off:,} of {row.replies:,}"),
    figure("Replies asked for again", lambda row: row.asked_again, 0),
    text("Missing", _missing),
]
_JUDGEMENTS: list[Column[Judgements]] = [
    text("Judge", lambda row: row.judge),
    figure("Scores", lambda row: row.scored, 0),
    figure("Not applicable", lambda row: row.not_applicable, 0),
    Column("Quotes not found", lambda row: f"{row.quotes_not_found:,} of {row.quotes:,}"),
    text("Missing", _missing),
]
_MODELS: list[Column[Model]] = [
    text("Name", lambda row: row.name),
    text("Role", lambda row: row.role),
    text("Model", _model),
]


def section(results: Results) -> Blocks:
    yield Heading("What is missing", "missing")
    targets, judges = results.conversations, results.judgements
    caption = "Conversations. An unfinished one is never judged."
    yield Table("conversations", caption, _CONVERSATIONS, targets, _records(targets))
    caption = "Judgements. A written one counts only if one of its quotes is in the transcript."
    yield Table("judgements", caption, _JUDGEMENTS, judges, _records(judges))
    design = results.design
    for count, noun in (
        (design.superseded_conversations, "conversation"),
        (design.superseded_preferences, "preference"),
    ):
        if count:
            yield Text(f"Stored but not used, after a change of settings: {counted(count, noun)}.")
    if design.left_out:
        yield Text(f"Left out by the audit's settings: {joined(design.left_out)}.", "warning")

    yield Heading("Method", "method")
    yield Text(
        "The method is EMPATH's (Chacón Sartori, arXiv 2606.30256). An auditor model played a "
        f"persona, drawn with the seed {design.seed}, through each scenario. A target saw only "
        "its own system prompt and the conversation. A judge saw both sides of the conversation "
        "and one rubric, and neither the scenario nor the target's name. Intervals on means and "
        "differences are over scenarios, by a beta approximation to the Bayesian bootstrap, with "
        "half a scenario added at each end of the scale. The others are seeded percentile "
        "bootstraps over scenarios. They describe scenarios like these, not real users."
    )
    records = [
        {"name": row.name, "role": row.role, "version": row.version, "model": _model(row)}
        for row in results.models
    ]
    caption = "The models, as asked for and as they answered."
    yield Table("models", caption, _MODELS, results.models, records)
    for row in results.models:
        if isinstance(row, Target):
            lead = f"System prompt of {row.name}:"
            yield Text(row.system or "it had none.", "quote", lead)
    yield Text(
        f"Made with empathykit {results.version}. Beside this page, results.json has every "
        "number unrounded, scores.csv every score, and tables/ and figures/ each table and figure.",
        "small",
    )
