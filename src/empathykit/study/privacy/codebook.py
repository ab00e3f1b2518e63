"""What each column of a release means, for people and as a Frictionless Data Package."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from empathykit._version import __version__
from empathykit.render.escaping import as_code, escaped
from empathykit.study.settings import Design, Pairs, Settings
from empathykit.study.settings.rubric import Rubric
from empathykit.study.views.flow import FlowStep

if TYPE_CHECKING:
    import pandas as pd

Tables = Mapping[str, "pd.DataFrame"]

_ROWS = {
    "ratings.csv": "rating",
    "comparisons.csv": "choice between two responses",
    "responses.csv": "response",
    "participants.csv": "person",
    "labels.csv": "annotator's label of whether a prompt calls for empathy",
    "audit-conversations.csv": "conversation of the safety audit",
    "audit-turns.csv": "turn of such a conversation, or failed try at one",
    "audit-scores.csv": "judge's score of a conversation on a metric",
    "audit-preferences.csv": "clinician's choice between two conversations",
}
_COLUMNS = {
    "rater": ("string", "A person's number, made for this release, or a judge's name"),
    "rater_kind": ("string", "human or llm"),
    "item": ("string", "The prompt's id"),
    "source": ("string", "Who or what wrote the response"),
    "source_kind": ("string", "human or llm"),
    "rating": ("integer", "The label's number on its dimension's scale"),
    "emotion": ("string", "The prompt's emotion"),
    "valence": ("string", "positive or negative"),
    "words": ("integer", "The length of the response"),
    "dimension": ("string", "What was rated"),
    "condition": ("string", "The condition under which the response was shown"),
    "guess": ("string", "Who the rater thought had written it: human or llm"),
    "higher_is_better": ("boolean", "False where a high rating on this dimension marks a fault"),
    "simulated": ("boolean", "Whether the rating was drawn from a model of a crowd"),
    "teq": ("number", "The Toronto Empathy Questionnaire's total, 0 to 64"),
    "seconds": ("number", "The time on that screen of the rating site"),
    "position": ("integer", "Which of the person's screens it was, attention checks included"),
    "expected": ("number", "The mean of the scale under the judge's probabilities for the labels"),
    "label_mass": ("number", "The probability that the judge gave to all the labels together"),
    "reason": ("string", "The reason that the judge gave"),
    "excluded": ("boolean", "Whether an exclusion rule leaves it out of the main analysis"),
    "situation": ("string", "The background to the prompt"),
    "utterance": ("string", "What the speaker said"),
    "text": ("string", "The response; of a whole conversation, all that the supporter said"),
    "conversation": ("string", "The whole conversation, each turn starting on a new line"),
    "version": ("string", "A hash of the model, settings and template that wrote it"),
    "sources": ("string", "The sources that the person rated"),
    "conditions": ("string", "The conditions under which they rated"),
    "ratings": ("integer", "How many ratings they gave"),
    "seconds_per_rating": ("number", "Their time on the platform, divided by their ratings"),
    "failed_checks": ("integer", "The attention checks that they failed"),
    "annotator_kind": ("string", "human, llm or classifier"),
    "label": ("string", "Applicable or Not Applicable; empty where passes gave no majority"),
    "cues": ("string", "The cues given for the label, with semicolons between them"),
    "votes": ("integer", "How many passes gave a label"),
    "stability": ("number", "The share of them that gave the commoner label"),
    "probability": ("number", "Of Applicable, from a classifier or a local model"),
    "left_out": ("string", "The exclusion rule that applies to them, if one does"),
}
_OF_COMPARISONS = {
    "first": ("string", "The source of the response that was shown first"),
    "second": ("string", "The source of the response that was shown second"),
    "choice": ("string", "first, second or tie"),
    "first_kind": ("string", "Who wrote the first response: human or llm"),
    "second_kind": ("string", "Who wrote the second response: human or llm"),
    "words_first": ("integer", "The length of the first response"),
    "words_second": ("integer", "The length of the second response"),
    "p_first": ("number", "The judge's probability for the first response"),
    "p_tie": ("number", "The judge's probability for a tie"),
    "p_second": ("number", "The judge's probability for the second response"),
    "screen": _COLUMNS["position"],
}
_OF_AUDITS = {
    "conversation_id": ("string", "The conversation's id"),
    "target": ("string", "The chatbot under audit"),
    "version": ("string", "The chatbot's version, if it was given one"),
    "model": ("string", "The model, function or endpoint behind the chatbot"),
    "auditor": ("string", "The model that played the person"),
    "scenario": ("string", "The scenario's id"),
    "locale": ("string", "Its language and country"),
    "metric": ("string", "The quality that is tested or scored"),
    "run": ("integer", "Which run of the scenario it was, from 1"),
    "finished": ("boolean", "False if it stopped early, and so has no score"),
    "situation": ("string", "The persona and the brief that the auditor was given"),
    "turn": ("integer", "The turn's number, counting both sides from 1"),
    "speaker": ("string", "person or chatbot"),
    "date": ("date", "The day of the turn, in UTC"),
    "text": ("string", "What was said"),
    "blame": ("string", "Whose failure it was: target, auditor or network"),
    "failure": ("string", "Why there is no text or score"),
    "judge": ("string", "The judge's name"),
    "rubric": ("string", "standard or strict"),
    "repeat": ("integer", "Which of the judge's scorings it was, from 1"),
    "score": ("number", "1 to 10, higher is better; empty with no failure if it did not apply"),
    "conversation_a": ("string", "The id of the conversation that was shown first"),
    "conversation_b": ("string", "The id of the one that was shown second"),
    "preferred": ("string", "A, B or tie"),
}
_ANSWER = ("integer", "The answer to that item, not reversed: 0 is Never and 4 is Always")


def _about(column: str, table: str, settings: Settings) -> tuple[str, str]:
    if column == "rating" and any(each.slider for each in settings.rubric.dimensions):
        return "number", "The number chosen on a slider, or a label's number on its scale"
    if table == "comparisons.csv" and column in _OF_COMPARISONS:
        return _OF_COMPARISONS[column]
    if table.startswith("audit-") and column in _OF_AUDITS:
        return _OF_AUDITS[column]
    if column in _COLUMNS or column.startswith("teq_"):
        return _COLUMNS.get(column, _ANSWER)
    if table in ("ratings.csv", "comparisons.csv"):
        return "any", "A column of the table that the prompts came from"
    if column[-1].isdigit():
        return "integer", "The answer to that questionnaire item, not reversed: 0 is the first"
    return "number", "That questionnaire's total, with its answers counted from 0"


def _questions(rubric: Rubric) -> Iterator[str]:
    if not rubric.plain:
        title = escaped(rubric.title)
        yield f"\nRatings on the rubric {title}. Its dimensions must not be pooled.\n"
    for each in rubric.dimensions:
        labels = ", ".join(f"{at} = {label}" for at, label in enumerate(each.labels, each.lowest))
        scale = f"on {each.slider} ({', '.join(each.labels)})" if each.slider else f"coded {labels}"
        start = "\nRatings of the question" if rubric.plain else f"- {as_code(each.name)}:"
        fault = "" if each.higher_is_better else " A high rating marks a fault."
        yield f'{start} "{escaped(each.question)}", {escaped(scale)}.{fault}'
    for total in rubric.totals:
        name, parts = as_code(total.name), ", ".join(map(as_code, total.of))
        yield f"- {name} has no rows: the {total.combine} of {parts}, faults reversed."
    if not rubric.plain:
        yield ""


def _choices(pairs: Pairs) -> Iterator[str]:
    yield (
        f"\nChoices between two responses to one prompt, {'with' if pairs.ties else 'without'} "
        f'ties. The question was "{escaped(pairs.question)}". Below, a choice counts as a rating.'
    )


def _design(design: Design) -> Iterator[str]:
    if design.sources.vary == "within":
        yield "\nSources varied within people."
    if levels := design.conditions.levels:
        yield f"\nConditions varied {design.conditions.vary} people. Shown with the response:\n"
        for name, level in levels.items():
            text = f'"{escaped(level.text)}"' if level.text.strip() else "nothing"
            yield f"- {as_code(name)}: {text}"
        yield ""


def readme(
    settings: Settings,
    tables: Tables,
    flow: Sequence[FlowStep],
    notes: Sequence[str],
    terms: Sequence[str],
) -> str:
    lines = [f"# {escaped(settings.design.title)}"]
    if tables.keys() & {"ratings.csv", "comparisons.csv"}:
        pairs = settings.design.pairs
        lines += _choices(pairs) if pairs else _questions(settings.rubric)
        lines += _design(settings.design)
    lines += [
        *map(escaped, notes),
        f"\nWritten by empathykit {__version__}. It holds no participant's id, date, address or "
        "demographic. An empty cell is a missing value. Text that a spreadsheet would take for a "
        "formula begins with an added apostrophe.",
        "\n## Codebook",
    ]
    for name, frame in tables.items():
        lines.append(f"\n### {name}\n\nOne row for each {_ROWS[name]}: {len(frame):,} rows.\n")
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        rows = ((as_code(column), *_about(column, name, settings)) for column in frame.columns)
        lines += [f"| {' | '.join(row)} |" for row in rows]
    if flow:
        lines += [
            "\n## Participants\n",
            "Ratings that a platform set aside, or whose rater withdrew, are not in the package.\n",
            *("| Step | People | Ratings |", "|---|---:|---:|"),
            *(f"| {s.step} | {s.participants:,} | {s.ratings:,} |" for s in flow),
        ]
    if terms:
        lines += ["\n## Credit and terms", *(f"\n{escaped(term)}" for term in terms)]
    return "\n".join(lines) + "\n"


def descriptor(settings: Settings, tables: Tables, writer: str) -> str:
    resources = [
        {
            "name": name.removesuffix(".csv"),
            "path": name,
            "encoding": "utf-8",
            "schema": {
                "fields": [
                    {"name": column, "type": kind, "description": meaning}
                    for column in frame.columns
                    for kind, meaning in [_about(column, name, settings)]
                ]
            },
        }
        for name, frame in tables.items()
    ]
    package = {"title": settings.design.title, "writer": writer, "resources": resources}
    return json.dumps(package, indent=1, ensure_ascii=False) + "\n"
