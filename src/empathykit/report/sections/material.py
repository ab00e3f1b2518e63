"""Who rated, and what they rated."""

from collections.abc import Iterator

from empathykit.analysis.findings import NoRatings
from empathykit.analysis.responses import RatedResponse, SourceResponses
from empathykit.render.columns import figure, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text
from empathykit.render.words import counted, joined, number
from empathykit.report.columns import SOURCE
from empathykit.report.results import AnyResults, Finding, Results
from empathykit.study.views.flow import FlowStep

_COMMON = 0.01  # of a source's responses
_Counts = list[tuple[SourceResponses, int]]


def findings(results: AnyResults) -> list[Finding]:
    """What stands out in the responses, a point for each kind of flaw."""
    return list(map(Finding, _flaws(results.responses)))


def _flaws(rows: list[SourceResponses]) -> Iterator[str]:
    if refusing := _common([(row, row.refusals or 0) for row in rows]):
        stock = (
            f" In {row.stock_count:,} of them, {row.source} says “{row.stock}”."
            for row, _ in refusing
            if row.stock
        )
        yield f"{_shares(refusing)} are refusals.{''.join(stock)}"
    if cut_off := _common([(row, row.truncated or 0) for row in rows]):
        yield f"{_shares(cut_off)} were cut off."


def _common(counts: _Counts) -> _Counts:
    return [(row, count) for row, count in counts if count >= max(2, _COMMON * row.responses)]


def _shares(counts: _Counts) -> str:
    return joined(
        f"{count:,} of the {row.responses:,} {'' if at else 'responses '}from {row.source}"
        for at, (row, count) in enumerate(counts)
    )


def section(results: AnyResults) -> Blocks:
    yield Heading("Participants and responses", "material")
    yield from _participants(results)
    yield from _responses(results)
    if results.examples:
        yield Folded("Examples of prompts and responses", list(_examples(results)))


def _participants(results: AnyResults) -> Blocks:
    if results.flow:
        shown: list[Column[FlowStep]] = [
            text("Step", lambda row: row.step),
            figure("People", lambda row: row.participants, 0),
            figure(f"{results.noun.capitalize()}s", lambda row: row.ratings, 0),
        ]
        caption = "Participant flow. Each row between the first and the last was removed."
        if len(results.flow) == 2:
            caption = "Participant flow. Nobody was removed."
        if results.one_of_several:
            caption += " Ratings are counted over all dimensions."
        yield Table("participants", caption, shown, results.flow)
    elif not isinstance(results.people, NoRatings) and not results.simulated:
        raters = counted(results.people.raters, "person", "people")
        yield Text(
            f"The {results.noun}s are by {raters}. The table does not say how many were recruited."
        )


def _responses(results: AnyResults) -> Blocks:
    shown: list[Column[SourceResponses]] = [
        SOURCE,
        figure("Rated", lambda row: row.responses, 0),
        figure("Mean words", lambda row: row.mean_words, 1),
        figure("Refusals", lambda row: row.refusals, 0),
        figure("Cut off", lambda row: row.truncated, 0),
    ]
    caption = f"The rated responses. A dash marks what the table of {results.noun}s does not say."
    if results.examples:
        caption = (
            "The rated responses. A refusal is a model's reply that declines in English to help, "
            "as in “I'm unable to provide”. A reply is cut off if it reached its token limit or, "
            "where that is not recorded, if it is a long one and stops in mid-sentence."
        )
    yield Table("responses", caption, shown, results.responses)


def _examples(results: AnyResults) -> Blocks:
    shown: list[Column[RatedResponse]] = [SOURCE, text("Response", lambda row: row.text)]
    if results.people.n:
        shown.append(figure("Crowd" if results.simulated else "People", lambda row: row.people, 1))
    if results.judges:
        shown.append(figure("Judges", lambda row: row.judges, 1))
    means = "Each reply's share of wins"
    if isinstance(results, Results):
        means = f"Mean ratings out of {number(results.label_values[-1], 0)}"
    for at, example in enumerate(results.examples, 1):
        feeling = f"Prompt ({example.emotion}):" if example.emotion else "Prompt:"
        yield Text(example.prompt, "quote", feeling)
        caption = f"{means}. The prompt was drawn without regard to its {results.noun}s."
        yield Table(f"example-{at}", caption, shown, example.responses)
