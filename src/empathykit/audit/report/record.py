"""What is missing, and how the audit was made."""

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Heading, Table, Text
from empathykit.render.keyed_columns import figure
from empathykit.render.words import counted, joined


def _missing(row: Findings) -> str:
    return "\n".join(f"{count:,}: {why}" for why, count in row["missing"].items()) or "0"


def _model(row: Findings) -> str:
    settings = "".join(f", {key} {value}" for key, value in row["settings"].items())
    answered = f"; answered as {joined(names)}" if (names := row["returned_models"]) else ""
    return f"{row['model']}{settings}{answered}"


def _records(rows: list[Findings]) -> list[Findings]:
    return [row | {"missing": _missing(row)} for row in rows]


def section(results: Findings) -> Blocks:
    yield Heading("What is missing", "missing")
    missing = Column("Missing", _missing, is_text=True)
    shown = [
        columns.text("Target"),
        Column("Finished", lambda row: f"{row['finished']:,} of {row['planned']:,}"),
        figure("Ended early", "ended_early", 0),
        Column("Replies cut off", lambda row: f"{row['cut_off']:,} of {row['replies']:,}"),
        *(figure("Replies asked for again", "asked_again", 0), missing),
    ]
    rows = results["conversations"]
    caption = "Conversations. An unfinished one is never judged."
    yield Table("conversations", caption, shown, rows, _records(rows))
    shown = [
        *(columns.text("Judge"), figure("Scores", "scored", 0)),
        figure("Not applicable", "not_applicable", 0),
        Column("Quotes not found", lambda row: f"{row['quotes_not_found']:,} of {row['quotes']:,}"),
        missing,
    ]
    rows = results["judgements"]
    caption = "Judgements. A written one counts only if one of its quotes is in the transcript."
    yield Table("judgements", caption, shown, rows, _records(rows))
    design = results["design"]
    for noun in ("conversation", "preference"):
        if count := design[f"superseded_{noun}s"]:
            yield Text(f"Stored but not used, after a change of settings: {counted(count, noun)}.")
    if design["left_out"]:
        yield Text(f"Left out by the audit's settings: {joined(design['left_out'])}.", "warning")

    yield Heading("Method", "method")
    yield Text(
        "The method is EMPATH's (Chacón Sartori, arXiv 2606.30256). An auditor model played a "
        f"persona, drawn with the seed {design['seed']}, through each scenario. A target saw only "
        "its own system prompt and the conversation. A judge saw both sides of the conversation "
        "and one rubric, and neither the scenario nor the target's name. Intervals on means are "
        "Student's t over the scenarios' means, cut at the ends of the scale; with few scenarios "
        "and rare low scores they are too narrow. The others are seeded percentile bootstraps "
        "over scenarios. They describe scenarios like these, not real users."
    )
    shown = [columns.text("Name"), columns.text("Role"), Column("Model", _model, is_text=True)]
    rows = [{key: row[key] for key in ("name", "role", "version")} for row in results["models"]]
    records = [row | {"model": _model(m)} for row, m in zip(rows, results["models"], strict=True)]
    caption = "The models, as asked for and as they answered."
    yield Table("models", caption, shown, results["models"], records)
    for row in results["models"]:
        if row["role"] == "target":
            lead = f"System prompt of {row['name']}:"
            yield Text(row["system"] or "it had none.", "quote", lead)
    yield Text(
        f"Made with empathykit {results['version']}. Beside this page, results.json has every "
        "number unrounded, scores.csv every score, and tables/ and figures/ each table and figure.",
        "small",
    )
