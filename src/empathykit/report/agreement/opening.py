"""The findings, in sentences that are true whatever was found."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from empathykit.analysis.agreement.panel import CROWD, JUDGES
from empathykit.analysis.agreement.results import Agreement, Group, Measure, Rater, Verdict
from empathykit.analysis.agreement.verdicts import FAILS, PASSES, UNINFORMATIVE, UNTESTED
from empathykit.errors import listing
from empathykit.io.grouping import grouped
from empathykit.render.document import Blocks, Heading, Points, Text
from empathykit.render.words import counted, joined, number, percent
from empathykit.report.agreement import estimates
from empathykit.report.agreement.parts import consensus, judge_called, one_of, people, side, values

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


def section(results: Agreement, summary: list[str], credits: list[str]) -> Blocks:
    if results.simulated:
        text = "No person gave these ratings, so they say nothing about any judge's reliability."
        yield Text(text, "warning", "The crowd is simulated.")
    yield Heading("Findings", "findings")
    yield Points(summary)
    yield Text(who(results.members), "small")
    yield from (Text(note, "aside") for note in results.notes)
    yield from (Text(credit, "small") for credit in credits)


def who(members: dict[str, list[str]]) -> str:
    def named(names: list[str]) -> str:
        if len(names) < 9:
            return listing(names)
        return f"{counted(len(names), 'rater')}, such as {joined(names[:3])}"

    groups = members.items()
    return " ".join(f"{group.capitalize()}: {named(names)}." for group, names in groups if names)


def summary(results: Agreement) -> list[str]:
    points = list(_ceiling(results))
    verdicts = grouped(results.tables.verdicts, lambda row: row.judge)
    for rater, rows in grouped(results.tables.raters, lambda row: row.rater).items():
        points.append(" ".join([*_against(results, rows), *_verdict(verdicts.get(rater, []))]))
    return [*points, *estimates.summary(results)]


def _typical(measures: list[Measure]) -> str | None:
    """One value with its interval, or the median of several."""
    if not (known := values(measures)):
        return None
    value, first = number(median(known)), measures[0]
    if len(measures) > 1 or first.low is None:
        return value
    return f"{value} (95% interval {number(first.low)} to {number(first.high)})"


def _ceiling(results: Agreement) -> Iterator[str]:
    reference = {d.name: d.reference or JUDGES for d in results.dimensions}
    rows = [row for row in results.tables.groups if row.group == reference[row.dimension]]
    name = people(results).capitalize()
    if set(reference.values()) == {JUDGES}:
        name = "The judges"
        yield "No person rated, so nothing here shows whether a judge can be trusted."
    if kappa := _typical([row.kappa for row in rows]):
        known, more = values(row.kappa for row in rows), ""
        if len(rows) > 1:
            more = (
                f", from {number(min(known))} to {number(max(known))}. Figures in this list are "
                f"medians over {counted(len(known), 'dimension')}"
            )
        sentences = [f"{name} agree with each other at a weighted kappa of {kappa}{more}."]
        if results.tables.raters:
            sentences += ["Their agreement is the ceiling for the others.", *_at_chance(rows)]
        yield " ".join(sentences)
        return
    if any(row.n > 1 for row in rows):
        yield f"{name} agree exactly, on one rating, so their kappa is undefined: no variation."
    else:
        yield (
            f"No two {people(results)} rated the same items, so this design cannot measure their "
            "agreement, and there is no ceiling to hold a judge against. Have two or more rate "
            "the same 50 to 100 items."
        )
    if len(results.dimensions) > 1 and results.tables.raters:
        yield "The kappas in this list are medians over the dimensions."


def _at_chance(rows: list[Group]) -> Iterator[str]:
    if count := sum(row.kappa.low is not None and row.kappa.low <= 0 for row in rows):
        on = f" on {counted(count, 'dimension')}" if len(rows) > 1 else ""
        yield f"It is not clearly above chance{on}, so to match it shows little."


def _against(results: Agreement, rows: list[Rater]) -> Iterator[str]:
    rater = rows[0].rater
    name = "The crowd" if rows[0].group == CROWD else judge_called(rater)
    if (kappa := _typical([row.measures.kappa for row in rows])) is None:
        yield f"{name} has no kappa with {people(results)} ({rows[0].measures.kappa.note})."
        if (exact := rows[0].measures.exact.value) is not None and len(rows) == 1:
            yield f"Their exact agreement is {percent(exact)}."
        return
    single = _typical([row.kappa_single for row in rows])
    if single and any(row.ceiling.value is not None for row in rows):
        yield f"{name} agrees with {consensus(results)} at {kappa}, and with {one_of(results)} at"
        yield f"{single}."
    else:
        yield f"{name} agrees with {people(results)} at a weighted kappa of {kappa}."

    if fixed := [row for row in results.tables.labels if row.rater == rater and row.share == 1]:
        on = f" on {counted(len(fixed), 'dimension')}" if len(rows) > 1 else ""
        yield f"It gives every item the same rating{on}."
    if any(row.difference.low is not None for row in rows):
        clear = _clearly([row.difference for row in rows], "above the ceiling", "below the ceiling")
        yield f"Its agreement is {clear or 'not clearly different from the ceiling'}."
    if clear := _clearly([row.inflation for row in rows], "higher", "lower"):
        by = f", by {number(abs(rows[0].inflation.value or 0))} points" if len(rows) == 1 else ""
        yield f"It rates {clear}{by}."


def _clearly(measures: list[Measure], above: str, below: str) -> str:
    """Such as "clearly lower on 3 of 6 dimensions and higher on 1"."""
    counts = Counter({1: above, -1: below}.get(side(measure)) for measure in measures)
    parts = [(word, count) for word, count in counts.most_common() if word]
    if not parts or len(measures) == 1:
        return "".join(f"clearly {word}" for word, _ in parts)
    first = "clearly {} on {} of {} dimensions".format(*parts[0], len(measures))
    return joined([first, *(f"{word.split()[0]} on {count}" for word, count in parts[1:])])


def _verdict(rows: list[Verdict]) -> Iterator[str]:
    counts = Counter(row.verdict for row in rows)
    if len(rows) == 1 or list(counts) == [UNTESTED]:
        yield _OUTCOME[rows[0].verdict]
    elif rows:
        parts = (f"{words} on {counts[key]}" for key, words in _OUTCOMES.items() if counts[key])
        yield f"In the alternative annotator test it {joined(parts)}."
