"""Why the difference? The gap at equal length, and the features that can be counted."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.rows import or_nan
from empathykit.analysis.text.features import FEATURES, SourceFeatures
from empathykit.analysis.text.gaps import Gap, LengthAndFeatures
from empathykit.render import apa, columns
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text, left_out
from empathykit.render.words import (
    ABSENT,
    is_clear,
    joined,
    number,
    p_equals,
    percent,
    points,
    verdict,
)
from empathykit.report.columns import SOURCE
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.gaps import Gaps, gaps_of
from empathykit.report.results import Finding, Rank, Results

_UNLIKE_IN_LENGTH = 1.5
_FEW_SHARED_LENGTHS = 0.1
_NAMES = {
    "length": "length",
    "question": "questions",
    "first_person": "“I”",
    "second_person": "“you”",
    "markdown": "Markdown",
    "repeated_opening": "repeated openings",
}


@dataclass(frozen=True)
class _Row:
    source: str
    as_rated: Contrast | None
    at_equal_length: Contrast | None
    with_features: Contrast | None


@dataclass(frozen=True)
class _Record:
    allowing_for: str
    source: str
    versus: str | None
    estimate: float | None
    conf_low: float | None
    conf_high: float | None
    p_value: float | None
    p_adjusted: float | None


def findings(results: Results) -> list[Finding]:
    """For people, or else the first judge."""
    first = evaluators(results)[0]
    gaps, found = gaps_of(results, first.found), first.found.length_and_features
    lengths = _unlike_in_length(results, first.found.baseline, gaps)
    if found is None or gaps.main is None or (gap := _headline(found, gaps)) is None:
        return [Finding(lengths.strip())] if lengths else []
    sentence = f"At equal length the gap is {_shown(first, gap)}"
    rank: Rank = "answer" if lengths else "detail"
    # Where the gap in points was at odds with its test anyway, length has changed nothing.
    if verdict(gap) != verdict(gaps.main) and not gaps.main.disagrees:
        rank = "caution"
        sentence += f", which is {'a' if verdict(gap) else 'not a'} clear difference"
    if _extrapolated(found):
        sentence += ". That is an extrapolation, since the lengths hardly overlap"
    return [Finding(f"{lengths}{sentence}.", rank)]


def paper(results: Results) -> list[str]:
    first = evaluators(results)[0]
    gaps, found = gaps_of(results, first.found), first.found.length_and_features
    if found is None or (gap := _headline(found, gaps)) is None:
        return []
    is_linear = first.found.family == "gaussian"
    show, unit = (number, "points") if is_linear else (apa.percentage_points, "percentage points")
    sides = "LLM and human responses" if gaps.pooled else f"{gap.source} and {gap.versus}"
    doubt = "; this is an extrapolation, since the lengths hardly overlapped"
    return [
        f"With length held constant, the difference between {sides} was {show(gap.estimate)} "
        f"{unit}, {apa.interval(gap, show)}, {p_equals(or_nan(gap.p_adjusted))}"
        f"{doubt if _extrapolated(found) else ''}."
    ]


def methods(results: Results) -> list[str]:
    if not paper(results):
        return []
    return [
        "To hold length constant, we added the logarithm of one plus the response's number of "
        "words as a covariate."
    ]


def section(results: Results) -> Blocks:
    first, *others = evaluators(results)
    if not any(each.found.length_and_features for each in (first, *others)):
        return
    yield Heading("Why the difference?", "length")
    yield from _gaps(results, first)
    if (found := first.found.length_and_features) and found.features:
        yield _features(found.features)
    yield Text(
        "This is exploratory. Length and wording may be how a source conveys empathy, so a gap "
        "that shrinks has not been explained away.",
        "small",
    )
    if others:
        blocks = [block for each in others for block in (Heading(each.name), *_gaps(results, each))]
        yield Folded("The judges' gaps at equal length", blocks)


def _gaps(results: Results, evaluator: Evaluator) -> Blocks:
    found = evaluator.found.length_and_features
    if found is None:
        yield left_out(evaluator.found.left_out["length_and_features"])
        return
    shown: list[Column[_Row]] = [SOURCE, _column("As rated", "as_rated", evaluator)]
    shown.append(_column("At equal length", "at_equal_length", evaluator))
    unit = "the scale" if evaluator.found.family == "gaussian" else "the top label's share"
    caption = f"Points of {unit} above {evaluator.found.baseline}, with 95% intervals."
    if found.with_features:
        shown.append(_column("With equal features too", "with_features", evaluator))
        allowed = found.with_features.allowing_for
        if absent := [_NAMES[name] for name in FEATURES if name not in allowed]:
            caption += f" Too little variation within sources to allow for {joined(absent, 'or')}."
    if found.at_equal_length.n < found.as_rated.n:
        caption += f" Length is known for {found.at_equal_length.n:,} of the ratings."
    name = f"{evaluator.key}-length-gaps"
    rows = _rows(found)
    if pooled := gaps_of(results, evaluator.found).pooled:
        rows.insert(0, _pooled_row(found, pooled.source))
    yield Table(name, f"{caption} {found.note}".strip(), shown, rows, list(_records(found)))
    if few := _extrapolated(found):
        yield Text(
            f"Under a tenth of the responses from {joined(few)} have a length that is usual for "
            f"{evaluator.found.baseline}, so the gap at equal length is an extrapolation.",
            "warning",
        )


def _column(title: str, field: str, evaluator: Evaluator) -> Column[_Row]:
    def show(row: _Row) -> str:
        gap = getattr(row, field)
        return ABSENT if gap is None else _shown(evaluator, gap) + columns.mark(gap)

    def is_bold(row: _Row) -> bool:
        gap = getattr(row, field)
        return gap is not None and is_clear(gap)

    return Column(title, show, is_bold=is_bold, footnote=columns.UNCORRECTED)


def _features(rows: list[SourceFeatures]) -> Table[SourceFeatures]:
    shown: list[Column[SourceFeatures]] = [
        SOURCE,
        columns.figure("Words", lambda row: row.words, 1),
        Column("Question", lambda row: percent(row.question)),
        columns.figure("“I”", lambda row: row.first_person, 1),
        columns.figure("“You”", lambda row: row.second_person, 1),
        Column("List or Markdown", lambda row: percent(row.markdown)),
        Column("Repeated opening", lambda row: percent(row.repeated_opening)),
        columns.text("Commonest opening", lambda row: row.commonest_opening),
    ]
    caption = (
        "Features of the responses. “I” and “you”, with their other English forms, are counted in "
        "each 100 words. An opening is the first three words. It is repeated if at least three "
        "responses, and 2% of the source's, share it."
    )
    return Table("features", caption, shown, rows, folded=True)


def _rows(found: LengthAndFeatures) -> list[_Row]:
    gaps = (found.as_rated, found.at_equal_length, found.with_features)
    return [
        _Row(row.source, *(_of_source(gap, row.source) for gap in gaps))
        for row in found.as_rated.contrasts
    ]


def _pooled_row(found: LengthAndFeatures, name: str) -> _Row:
    gaps = (found.as_rated, found.at_equal_length, found.with_features)
    return _Row(name, *(gap.llms_against_people if gap else None for gap in gaps))


def _of_source(gap: Gap | None, source: str) -> Contrast | None:
    rows = gap.contrasts if gap else []
    return next((row for row in rows if row.source == source and row.conf_low is not None), None)


def _records(found: LengthAndFeatures) -> Iterator[_Record]:
    for gap in filter(None, (found.as_rated, found.at_equal_length, found.with_features)):
        allowed = ", ".join(gap.allowing_for) or "nothing"
        for row in filter(None, (gap.llms_against_people, *gap.contrasts)):
            figures = (row.estimate, row.conf_low, row.conf_high, row.p_value, row.p_adjusted)
            yield _Record(allowed, row.source, row.versus, *figures)


def _headline(found: LengthAndFeatures, gaps: Gaps) -> Contrast | None:
    """At equal length, the difference that the report's answer gives."""
    if gaps.pooled:
        return found.at_equal_length.llms_against_people
    return _of_source(found.at_equal_length, gaps.main.source) if gaps.main else None


def _extrapolated(found: LengthAndFeatures) -> list[str]:
    return [source for source, share in found.shared_lengths.items() if share < _FEW_SHARED_LENGTHS]


def _unlike_in_length(results: Results, baseline: str, gaps: Gaps) -> str:
    """Of the two sides of the report's answer."""
    words = {row.source: row.mean_words for row in results.responses if row.mean_words}
    firsts = gaps.humans if gaps.pooled else [baseline]
    compared = [baseline, *(gap.source for gap in gaps.each)] if gaps.each else words
    seconds = [source for source in compared if source not in firsts]
    if not seconds or not words.keys() >= {*firsts, *seconds}:
        return ""
    first, second = (fmean(words[source] for source in side) for side in (firsts, seconds))
    if max(first / second, second / first) < _UNLIKE_IN_LENGTH:
        return ""
    if gaps.pooled:
        return f"Human responses average {first:.0f} words, and the LLMs' {second:.0f}. "
    whose = f"those from {seconds[0]}" if len(seconds) == 1 else "the others"
    return f"Responses from {baseline} average {first:.0f} words, and {whose} {second:.0f}. "


def _format(evaluator: Evaluator) -> columns.Format:
    return columns.signed if evaluator.found.family == "gaussian" else points


def _shown(evaluator: Evaluator, gap: Contrast) -> str:
    show = _format(evaluator)
    return f"{show(gap.estimate)} ({columns.interval(gap, show)})"
