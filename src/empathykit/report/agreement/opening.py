"""The findings, in sentences that are true whatever was found."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from empathykit.analysis.agreement.panel import CROWD, JUDGES
from empathykit.analysis.agreement.verdicts import FAILS, PASSES, UNINFORMATIVE, UNTESTED
from empathykit.errors import listing
from empathykit.render.document import Blocks, Findings, Heading, Points, Text
from empathykit.render.words import counted, joined, number
from empathykit.report.agreement import estimates
from empathykit.report.agreement.parts import (
    by_rater,
    consensus,
    judge_called,
    one_of,
    people,
    percent,
    side,
)

_OUTCOMES = {
    PASSES: "passes",
    UNINFORMATIVE: "passes along with a constant rating",
    FAILS: "does not pass",
    UNTESTED: "cannot be tested",
}
_OUTCOME = {
    PASSES: "It passes the alternative annotator test, and no constant rating does.",
    UNINFORMATIVE: "It passes the alternative annotator test, but so does a constant rating.",
    FAILS: "It does not pass the alternative annotator test.",
    UNTESTED: "These data cannot show whether it could replace a person.",
}


def section(results: Findings) -> Blocks:
    if results["simulated"]:
        text = "No person gave these ratings, so they say nothing about any judge's reliability."
        yield Text(text, "warning", "The crowd is simulated.")
    yield Heading("Findings", "findings")
    yield Points(results["summary"])
    yield Text(who(results), "small")
    yield from (Text(note, "aside") for note in results["notes"])
    yield from (Text(credit, "small") for credit in results.get("credits", []))


def who(results: Findings) -> str:
    def named(names: list[str]) -> str:
        if len(names) < 9:
            return listing(names)
        return f"{counted(len(names), 'rater')}, such as {joined(names[:3])}"

    groups = results["members"].items()
    return " ".join(f"{group.capitalize()}: {named(names)}." for group, names in groups if names)


def summary(results: Findings) -> list[str]:
    points = list(_ceiling(results))
    verdicts = by_rater(results["verdicts"], "judge")
    for rater, rows in by_rater(results["raters"]).items():
        points.append(" ".join([*_against(results, rows), *_verdict(verdicts.get(rater, []))]))
    return [*points, *estimates.summary(results)]


def _typical(rows: list[Findings], key: str) -> str | None:
    """One row's value with its interval, or the median of several."""
    if not (known := [row for row in rows if row[key] is not None]):
        return None
    value = number(median(row[key] for row in known))
    if len(rows) > 1 or known[0][f"{key}_low"] is None:
        return value
    low, high = (number(known[0][f"{key}_{end}"]) for end in ("low", "high"))
    return f"{value} (95% interval {low} to {high})"


def _ceiling(results: Findings) -> Iterator[str]:
    reference = {own["name"]: own["reference"] or JUDGES for own in results["dimensions"]}
    rows = [row for row in results["groups"] if row["group"] == reference[row["dimension"]]]
    name = people(results).capitalize()
    if set(reference.values()) == {JUDGES}:
        name = "The judges"
        yield "No person rated, so nothing here shows whether a judge can be trusted."
    if kappa := _typical(rows, "kappa"):
        values = [row["kappa"] for row in rows if row["kappa"] is not None]
        spread = f", from {number(min(values))} to {number(max(values))}. Figures in this list are"
        more = f"{spread} medians over {counted(len(values), 'dimension')}" * (len(rows) > 1)
        sentences = [f"{name} agree with each other at a weighted kappa of {kappa}{more}."]
        if results["raters"]:
            sentences += ["Their agreement is the ceiling for the others.", *_at_chance(rows)]
        yield " ".join(sentences)
        return
    if any(row["n"] > 1 for row in rows):
        yield f"{name} agree exactly, on one rating, so their kappa is undefined: no variation."
    else:
        yield (
            f"No two {people(results)} rated the same items, so this design cannot measure their "
            "agreement, and there is no ceiling to hold a judge against. Have two or more rate "
            "the same 50 to 100 items."
        )
    if len(results["dimensions"]) > 1 and results["raters"]:
        yield "The kappas in this list are medians over the dimensions."


def _at_chance(rows: list[Findings]) -> Iterator[str]:
    if count := sum(row["kappa_low"] is not None and row["kappa_low"] <= 0 for row in rows):
        on = f" on {counted(count, 'dimension')}" * (len(rows) > 1)
        yield f"It is not clearly above chance{on}, so to match it shows little."


def _against(results: Findings, rows: list[Findings]) -> Iterator[str]:
    rater = rows[0]["rater"]
    name = "The crowd" if rows[0]["group"] == CROWD else judge_called(rater)
    if (kappa := _typical(rows, "kappa")) is None:
        yield f"{name} has no kappa with {people(results)} ({rows[0]['kappa_note']})."
        if (exact := rows[0]["exact"]) is not None and len(rows) == 1:
            yield f"Their exact agreement is {percent(exact)}."
        return
    single = _typical(rows, "kappa_single")
    if single and any(row["ceiling"] is not None for row in rows):
        yield f"{name} agrees with {consensus(results)} at {kappa}, and with {one_of(results)} at"
        yield f"{single}."
    else:
        yield f"{name} agrees with {people(results)} at a weighted kappa of {kappa}."

    if fixed := [row for row in results["labels"] if row["rater"] == rater and row["share"] == 1]:
        on = f" on {counted(len(fixed), 'dimension')}" * (len(rows) > 1)
        yield f"It gives every item the same rating{on}."
    if any(row["difference_low"] is not None for row in rows):
        clear = _clearly(rows, "difference", "above the ceiling", "below the ceiling")
        yield f"Its agreement is {clear or 'not clearly different from the ceiling'}."
    if clear := _clearly(rows, "inflation", "higher", "lower"):
        by = f", by {number(abs(rows[0]['inflation']))} points" if len(rows) == 1 else ""
        yield f"It rates {clear}{by}."


def _clearly(rows: list[Findings], key: str, above: str, below: str) -> str:
    """Such as "clearly lower on 3 of 6 dimensions and higher on 1"."""
    counts = Counter((None, above, below)[side(row, key)] for row in rows)
    parts = [(word, count) for word, count in counts.most_common() if word]
    if not parts or len(rows) == 1:
        return "".join(f"clearly {word}" for word, _ in parts)
    first = "clearly {} on {} of {} dimensions".format(*parts[0], len(rows))
    return joined([first, *(f"{word.split()[0]} on {count}" for word, count in parts[1:])])


def _verdict(rows: list[Findings]) -> Iterator[str]:
    counts = Counter(row["verdict"] for row in rows)
    if len(rows) == 1 or list(counts) == [UNTESTED]:
        yield _OUTCOME[rows[0]["verdict"]]
    elif rows:
        parts = (f"{words} on {counts[key]}" for key, words in _OUTCOMES.items() if counts[key])
        yield f"In the alternative annotator test it {joined(parts)}."
