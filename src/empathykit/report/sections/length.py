"""Why the difference? The gap at equal length, and the features that can be counted."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.text.features import FEATURES, SourceFeatures
from empathykit.analysis.text.gaps import Gap, LengthAndFeatures
from empathykit.render import apa, columns
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text, left_out
from empathykit.render.words import ABSENT, is_clear, joined, number, percent, points, verdict
from empathykit.report.columns import SOURCE
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.results import Finding, Results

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
    lengths = _unlike_in_length(results, first.found.baseline)
    found = first.found.length_and_features
    if found is None or (row := _headline(found)) is None or row.at_equal_length is None:
        return [Finding(lengths.strip())] if lengths else []
    has_changed = row.as_rated is not None and verdict(row.as_rated) != verdict(row.at_equal_length)
    sentence = f"At equal length the gap is {_shown(first, row.at_equal_length)}"
    if _extrapolated(found):
        sentence += ", but few responses are equally long"
    return [Finding(f"{lengths}{sentence}.", "answer" if lengths or has_changed else "detail")]


def paper(results: Results) -> list[str]:
    first = evaluators(results)[0]
    found = first.found.length_and_features
    if found is None or (row := _headline(found)) is None or row.at_equal_length is None:
        return []
    gap, is_linear = row.at_equal_length, first.found.family == "gaussian"
    show, unit = (number, "points") if is_linear else (apa.percentage_points, "percentage points")
    return [
        f"With the length of the response held constant, the difference was {show(gap.estimate)} "
        f"{unit}, {apa.interval(gap, show)}."
    ]


def section(results: Results) -> Blocks:
    first, *others = evaluators(results)
    if not any(each.found.length_and_features for each in (first, *others)):
        return
    yield Heading("Why the difference?", "length")
    yield from _gaps(first)
    if (found := first.found.length_and_features) and found.features:
        yield _features(found.features)
    yield Text(
        "This is exploratory. Length and wording may be how a source conveys empathy, so a gap "
        "that shrinks has not been explained away.",
        "small",
    )
    if others:
        blocks = [block for each in others for block in (Heading(each.name), *_gaps(each))]
        yield Folded("The judges' gaps at equal length", blocks)


def _gaps(evaluator: Evaluator) -> Blocks:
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
    yield Table(name, f"{caption} {found.note}".strip(), shown, _rows(found), list(_records(found)))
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
    rows = [
        _Row(row.source, *(_of_source(gap, row.source) for gap in gaps))
        for row in found.as_rated.contrasts
    ]
    if len(rows) > 1 and found.as_rated.llms_against_people:
        pooled = (gap.llms_against_people if gap else None for gap in gaps)
        rows.insert(0, _Row("All LLMs", *pooled))
    return rows


def _of_source(gap: Gap | None, source: str) -> Contrast | None:
    rows = gap.contrasts if gap else []
    return next((row for row in rows if row.source == source and row.estimate is not None), None)


def _records(found: LengthAndFeatures) -> Iterator[_Record]:
    for gap in filter(None, (found.as_rated, found.at_equal_length, found.with_features)):
        allowed = ", ".join(gap.allowing_for) or "nothing"
        for row in filter(None, (gap.llms_against_people, *gap.contrasts)):
            figures = (row.estimate, row.conf_low, row.conf_high, row.p_value, row.p_adjusted)
            yield _Record(allowed, row.source, row.versus, *figures)


def _headline(found: LengthAndFeatures) -> _Row | None:
    """All LLMs against people, or the only comparison that there is."""
    rows = _rows(found)
    return rows[0] if len(rows) == 1 or found.as_rated.llms_against_people else None


def _extrapolated(found: LengthAndFeatures) -> list[str]:
    return [source for source, share in found.shared_lengths.items() if share < _FEW_SHARED_LENGTHS]


def _unlike_in_length(results: Results, baseline: str) -> str:
    words = {row.source: row.mean_words for row in results.responses if row.mean_words}
    usual = words.pop(baseline, None)
    if not usual or not words:
        return ""
    others = fmean(words.values())
    if max(others / usual, usual / others) < _UNLIKE_IN_LENGTH:
        return ""
    whose = f"those from {next(iter(words))}" if len(words) == 1 else "the others"
    return f"Responses from {baseline} average {usual:.0f} words, and {whose} {others:.0f}. "


def _format(evaluator: Evaluator) -> columns.Format:
    return columns.signed if evaluator.found.family == "gaussian" else points


def _shown(evaluator: Evaluator, gap: Contrast) -> str:
    show = _format(evaluator)
    return f"{show(gap.estimate)} ({columns.interval(gap, show)})"
