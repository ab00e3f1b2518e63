"""Who rated, and what they rated."""

from collections.abc import Iterator

from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Findings, Heading, Table, Text
from empathykit.render.keyed_columns import SOURCE, figure
from empathykit.render.words import counted, joined, number
from empathykit.report.evaluators import crowd

_UNLIKE_IN_LENGTH = 1.5
_COMMON = 0.01  # of a source's responses


def summary(results: Findings) -> list[str]:
    """What stands out in the responses, as one point or none."""
    sentences = [*_flaws(results["responses"]), *_lengths(results)]
    return [" ".join(sentences)] if sentences else []


def _flaws(rows: list[Findings]) -> Iterator[str]:
    for flaw, verb in (("refusals", "are refusals"), ("truncated", "were cut off")):
        common = [row for row in rows if (row[flaw] or 0) >= max(2, _COMMON * row["responses"])]
        counts = [
            f"{row[flaw]:,} of the {row['responses']:,} {'' if at else 'responses '}"
            f"from {row['source']}"
            for at, row in enumerate(common)
        ]
        if counts:
            yield f"{joined(counts)} {verb}."
        for row in common:
            if flaw == "refusals" and row["stock"]:
                yield f"In {row['stock_count']:,} of them, {row['source']} says “{row['stock']}”."


def _lengths(results: Findings) -> Iterator[str]:
    words = {row["source"]: row["mean_words"] for row in results["responses"] if row["mean_words"]}
    baseline = results["plan"]["baseline"]
    if baseline not in words:
        return
    times = {source: count / words[baseline] for source, count in words.items()}
    if unlike := {s: t for s, t in times.items() if max(t, 1 / t) >= _UNLIKE_IN_LENGTH}:
        figures = joined(number(t, 1 if t > 1 else 2) for t in unlike.values())
        yield (
            f"Responses from {joined(unlike)} are {figures} times as long as those from {baseline}."
        )


def section(results: Findings) -> Blocks:
    yield Heading("Participants and responses", "material")
    if flow := results["flow"]:
        shown = [columns.text("Step"), figure("People", "participants", 0)]
        caption = "Participant flow. Each row between the first and the last was removed."
        if len(flow) == 2:
            caption = "Participant flow. Nobody was removed."
        caption += " Ratings are counted over all dimensions." * ("one_of_several" in results)
        yield Table("participants", caption, [*shown, figure("Ratings", "ratings", 0)], flow)
    elif results["n"] and not results["simulated"]:
        raters = counted(results["raters"], "person", "people")
        yield Text(f"The ratings are by {raters}. The table does not say how many were recruited.")

    rows = results["responses"]
    shown = [SOURCE, figure("Rated", "responses", 0), figure("Mean words", "mean_words", 1)]
    shown += [figure("Refusals", "refusals", 0), figure("Cut off", "truncated", 0)]
    caption = "The rated responses. A dash marks what the table of ratings does not say."
    if results["examples"]:
        caption = (
            "The rated responses. A refusal is a model's reply that declines in English to help, "
            "as in “I'm unable to provide”. A reply is cut off if it reached its token limit or, "
            "where that is not recorded, if it is a long one and stops in mid-sentence."
        )
    yield Table("responses", caption, shown, rows)
    if results["examples"]:
        yield Heading("Examples")
    for at, example in enumerate(results["examples"], 1):
        feeling = f"Prompt ({example['emotion']}):" if example["emotion"] else "Prompt:"
        yield Text(example["prompt"], "quote", feeling)
        shown = [SOURCE, columns.text("Response", "text")]
        shown += [figure(crowd(results).split()[-1].capitalize(), "people", 1)] * bool(results["n"])
        shown += [figure("Judges", "judges", 1)] * bool(results["judges"])
        top = number(results["label_values"][-1], 0)
        caption = f"Mean ratings out of {top}. The prompt was drawn without regard to its ratings."
        yield Table(f"example-{at}", caption, shown, example["responses"])
