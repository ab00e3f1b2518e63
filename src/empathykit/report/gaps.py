"""An evaluator's main differences, in the unit that a reader can picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.render.words import few, is_clear, joined, number, verdict
from empathykit.report.results import Results
from empathykit.report.units import DIFFERENCE, SHARE, Unit

_BECOMES = {1: "clearly higher", 0: "not clearly different", -1: "clearly lower"}
_MOST_WORDS = 12  # in a list of names


@dataclass(frozen=True)
class Gap:
    """In the top label's share or in scale points, with the main model's verdict."""

    source: str
    estimate: float | None
    conf_low: float | None
    conf_high: float | None
    test: Contrast  # in the main model's unit
    level: str = ""  # in a figure with several series

    @property
    def p_adjusted(self) -> float | None:
        return self.test.p_adjusted

    @property
    def disagrees(self) -> bool:
        """Whether the interval alone would suggest another verdict."""
        if self.conf_low is None or self.conf_high is None or self.p_adjusted is None:
            return False
        return (self.conf_low > 0 or self.conf_high < 0) != is_clear(self)


@dataclass(frozen=True)
class Gaps:
    unit: Unit
    measure: str  # to follow "+12.6 points"
    llms: Gap | None  # all LLMs against all human sources
    each: list[Gap]  # of the sources that have an estimate
    left_out: list[str]  # sources that are in no comparison
    humans: list[str]  # the compared sources that people wrote, whose mean `llms` is against

    @property
    def points(self) -> str:
        """What follows a number in this unit."""
        return f"{'percentage ' if self.unit == SHARE else ''}points {self.measure}"

    @property
    def pooled(self) -> Gap | None:
        """`llms`, where it says more than `each`."""
        return self.llms if len(self.each) > 1 else None

    @property
    def main(self) -> Gap | None:
        """The pooled difference, or the only one that there is."""
        return self.pooled or (self.each[0] if len(self.each) == 1 else None)


def gaps_of(results: Results, found: Differences) -> Gaps:
    tests, test = found.contrasts or [], found.llms_against_people
    rows, pooled, unit = tests, test, DIFFERENCE
    measure = f"on the scale from {results.label_values[0]:g} to {results.label_values[-1]:g}"
    if found.family != "gaussian":
        rows, pooled, unit = found.top_contrasts or [], found.top_llms_against_people, SHARE
        measure = f"in the share of {top_ratings(results, found)}"
    by_source = {row.source: row for row in rows if row.conf_low is not None}
    each = [
        _gap(row.source, by_source[row.source], row, unit)
        for row in tests
        if row.source in by_source and row.p_adjusted is not None
    ]
    left_out = left_out_of(results, found)
    humans = [source for source in of_kind(results, "human") if source not in left_out]
    overall = None
    if test and pooled:
        # Its row stands among gaps from the baseline, so it says if it is from something else.
        against = "" if humans == [found.baseline] else ", against human responses"
        overall = _gap(all_llms(results, found) + against, pooled, test, unit)
    return Gaps(unit, measure, overall, each, left_out, humans)


def of_kind(results: Results, kind: str) -> list[str]:
    return [row.source for row in results.responses if row.source_kind == kind]


def _gap(name: str, row: Contrast, test: Contrast, unit: Unit) -> Gap:
    low, high = row.conf_low, row.conf_high
    if unit == SHARE and low is not None and high is not None:
        low, high = max(low, -1), min(high, 1)  # a t interval on few raters can pass the ends
    return Gap(name, row.estimate, low, high, test)


def top_value(results: Results, found: Differences) -> int:
    """That of the highest label that the evaluator used."""
    used = found.top_contrasts[0].category if found.top_contrasts else None
    return results.label_values[-1] if used is None else int(used)


def top_ratings(results: Results, found: Differences) -> str:
    """As in "Good ratings" or "ratings of 5"."""
    value = top_value(results, found)
    label = results.labels[results.label_values.index(value)]
    return f"ratings of {number(value, 0)}" if label == str(value) else f"{label} ratings"


def why_no_estimate(results: Results, found: Differences, sources: Sequence[str]) -> str:
    """A sentence on those of the sources whose ratings are all one label, if there are any."""
    by_label: dict[str, list[str]] = {}
    for source in sources:
        used = [label for label, n in zip(results.labels, found.counts[source], strict=False) if n]
        if len(used) == 1:
            by_label.setdefault(used[0], []).append(source)
    parts = [f"every rating of {named(alike)} is {label}" for label, alike in by_label.items()]
    if not parts:
        return ""
    return f"E{joined(parts)[1:]}, and so extreme a gap cannot be estimated."


def named(sources: Iterable[str], word: str = "and") -> str:
    """A few names or, if those would crowd a first screen, how many there are."""
    listed = list(sources)
    text = few(listed, word)
    return (
        text if len(listed) == 1 or len(text.split()) <= _MOST_WORDS else f"{len(listed)} sources"
    )


def left_out_of(results: Results, found: Differences) -> list[str]:
    """The sources of the study or table that are in none of this evaluator's comparisons."""
    if not found.contrasts:
        return []
    compared = {found.baseline, *(row.source for row in found.contrasts)}
    stored = [*results.study.sources, *(results.study.retired or ())] if results.study else []
    known = [*(row.source for row in results.responses), *stored]
    return [source for source in dict.fromkeys(known) if source not in compared]


def all_llms(results: Results, found: Differences) -> str:
    humans = of_kind(results, "human")
    missing = [source for source in left_out_of(results, found) if source not in humans]
    return f"All LLMs but {few(missing)}" if missing else "All LLMs"


def checks_made(found: Differences) -> list[str]:
    """The titles of the robustness checks that gave a result. The first row is the main model."""
    return [
        check.title
        for check in (found.robustness or [])[1:]
        if any(row.p_adjusted is not None for row in check.contrasts or ())
    ]


def reversed_in(found: Differences) -> list[tuple[str, str]]:
    """Each source whose clear difference another analysis turns round, and that analysis."""
    opposite = {
        row.source: _BECOMES[-verdict(row)] for row in found.contrasts or () if verdict(row)
    }
    return [(s, title) for s, becomes, title in overturned(found) if becomes == opposite.get(s)]


def overturned(found: Differences) -> list[tuple[str, str, str]]:
    """Each source whose verdict another analysis changes, what it becomes, and that analysis."""
    main = {r.source: verdict(r) for r in found.contrasts or () if r.p_adjusted is not None}
    return [
        (row.source, _BECOMES[verdict(row)], check.title)
        for check in found.robustness or ()
        for row in check.contrasts or ()
        if row.p_adjusted is not None and verdict(row) != main.get(row.source, verdict(row))
    ]
