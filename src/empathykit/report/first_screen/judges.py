"""Whether each judge favours LLMs or its own model, in a few words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from empathykit.analysis.favoring.gaps import HARDLY_FOLLOWS
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.results import FavoringTest, SelfFavoring
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import text
from empathykit.render.document import Column, Table
from empathykit.render.words import ABSENT, capitalised, few, verdict
from empathykit.report.evaluators import crowd
from empathykit.report.gaps import Gap, gaps_of
from empathykit.report.results import AnyResults, Finding, Results

Verdict = Literal["yes", "the reverse", "not clearly", "cannot tell", "not tested", "has none"]

MOST_IN_TABLE = 6
_LARGE = 0.5  # standard deviations, which move a share near one half by 19 points
_BY_SIGN: dict[int, Verdict] = {1: "yes", -1: "the reverse", 0: "not clearly"}
_OF_LLMS: dict[Verdict, str] = {
    "yes": "{judges} favour{s} LLM responses more than {people} would.",
    "the reverse": "{judges} favour{s} human responses more than {people} would.",
    "not clearly": "{judges} show{s} no clear favour for LLM responses.",
    "cannot tell": "The {noun}s cannot tell whether {judges} favour{s} LLM responses.",
    "not tested": "{judges} could not be tested for favouring LLM responses.",
}
_OF_OWN: dict[Verdict, str] = {
    "yes": "{judges} favour{s} {own}.",
    "the reverse": "{judges} mark{s} down {own}.",
    "not clearly": "{judges} show{s} no clear favour for {own}.",
    "cannot tell": "The {noun}s cannot tell whether {judges} favour{s} {own}.",
    "not tested": "{judges} could not be tested for favouring {own}.",
    "has none": "{judges} {rated} no source that is known to be {own}.",
}


@dataclass(frozen=True)
class _Row:
    judge: str
    estimate: float | None  # its gap between LLMs and people, as in the first screen's figure
    conf_low: float | None
    conf_high: float | None
    favours_llms: Verdict
    favours_own: Verdict
    own: str  # "model" or "family"


def _of_test(row: FavoringTest) -> Verdict:
    """A test that is not clear says nothing if its interval leaves room for a large favour."""
    reach = max(abs(or_nan(row.conf_low)), abs(or_nan(row.conf_high)))
    return "cannot tell" if not verdict(row) and reach >= _LARGE else _BY_SIGN[verdict(row)]


def toward_llms(tests: Sequence[FavoringTest], through_second_judge: bool) -> Verdict:
    """From one judge's tests. An interaction alone cannot tell, since scale use can cause it."""
    adjusted = next((row for row in tests if row.test == "adjusted"), None)
    if adjusted and adjusted.p_adjusted is not None:
        # A taste that the judges share moves the estimate against people's gap.
        is_against = or_nan(adjusted.estimate) * or_nan(adjusted.reference_gap) < 0
        return "cannot tell" if through_second_judge and is_against else _of_test(adjusted)
    if adjusted and adjusted.beyond_range:
        return "yes" if adjusted.beyond_range > 0 else "the reverse"
    is_tested = any(row.test == "interaction" and row.p_adjusted is not None for row in tests)
    return "cannot tell" if is_tested else "not tested"


def toward_own(
    results: AnyResults, judge: str, tests: Sequence[FavoringTest]
) -> tuple[Verdict, str]:
    """For its own model or, if only that has a result, for its family."""
    if not Kin(results.plan).targets(judge, [row.source for row in results.responses]):
        return "has none", "model"
    rows = [row for row in tests if row.test == "own_model"]
    if tested := [row for row in rows if row.p_adjusted is not None]:
        row = min(tested, key=lambda row: (not verdict(row), row.target != "model"))
        return _of_test(row), row.target
    if seen := [row for row in rows if row.judge_gap is not None]:
        return "cannot tell", seen[0].target
    return "not tested", rows[0].target


def findings(results: Results) -> Iterator[Finding]:
    if not results.judges:
        yield Finding("No LLM judge's ratings are included, so self-favoring is not tested.")
        return
    rows, shown = [], {}
    for judge, found in results.judges.items():
        gaps = gaps_of(results, found)
        gap = gaps.llms
        rows.append(_row(results, judge, gap))
        shown[judge] = gaps.unit.with_interval(gap) if gap else ABSENT
    columns: list[Column[_Row]] = [
        text("Judge", lambda row: row.judge),
        Column("LLMs minus humans", lambda row: shown[row.judge]),
        text("Favours LLMs?", lambda row: row.favours_llms),
        text("Its own model?", _own),
    ]
    caption = "Each LLM judge's gap in points. Favour is measured against other raters."
    table = Table("judges", caption, columns, rows)
    sentences = " ".join(_sentences(results, rows))
    yield Finding(sentences, "answer", table if 1 < len(rows) <= MOST_IN_TABLE else None)
    yield from doubts(results)


def verdicts(results: AnyResults) -> str:
    """The sentences alone. Without a human source, they are only on the judges' own models."""
    rows = [_row(results, judge) for judge in results.judges]
    has_humans = any(row.source_kind == "human" for row in results.responses)
    return " ".join(_sentences(results, rows, has_humans))


def _row(results: AnyResults, judge: str, gap: Gap | None = None) -> _Row:
    tests = results.self_favoring.of_judge(judge)[0]
    numbers = (gap.estimate, gap.conf_low, gap.conf_high) if gap else (None, None, None)
    llms = toward_llms(tests, results.self_favoring.has_second_judge(judge))
    return _Row(judge, *numbers, llms, *toward_own(results, judge, tests))


def doubts(results: AnyResults) -> Iterator[Finding]:
    if changed := _changed_by_length(results.self_favoring, list(results.judges)):
        said = f"Allowing for the responses' length changes the verdict on {_judges(changed)}."
        yield Finding(said, "caution")
    every = results.self_favoring.tests or ()
    if weak := dict.fromkeys(row.judge for row in every if HARDLY_FOLLOWS in row.note):
        agree = "agrees" if len(weak) == 1 else "agree"
        said = (
            f"{_judges(list(weak))} hardly {agree} with other raters on which responses are good."
        )
        yield Finding(capitalised(said), "limit")


def _judges(names: Sequence[str]) -> str:
    return f"the judge{'' if len(names) == 1 else 's'} {few(names)}"


def _own(row: _Row) -> str:
    return row.favours_own + (" (family)" if row.own == "family" else "")


def _sentences(results: AnyResults, rows: list[_Row], on_llms: bool = True) -> Iterator[str]:
    groups = [(_OF_LLMS[v], [r for r in rows if r.favours_llms == v]) for v in _OF_LLMS if on_llms]
    is_named, words = False, {"people": crowd(results.simulated), "noun": results.noun}
    words["rated"] = "rated" if isinstance(results, Results) else "compared"
    groups += [(_OF_OWN[v], [r for r in rows if r.favours_own == v]) for v in _OF_OWN]
    for template, group in groups:
        if group:
            is_one = len(group) == 1
            judges = _judges([row.judge for row in group])
            if len(group) == len(rows) and is_named:
                judges = "it" if is_one else "they"
            elif len(group) == len(rows) > 2:
                judges = f"the {len(rows)} judges"
            is_named = len(group) == len(rows)  # so a pronoun can only mean all of them
            kin = " or ".join(sorted({row.own for row in group}, reverse=True))
            own = f"{'its' if is_one else 'their'} own {kin}"
            said = template.format(judges=judges, s="s" if is_one else "", own=own, **words)
            yield capitalised(said)


def _changed_by_length(found: SelfFavoring, judges: list[str]) -> list[str]:
    return [
        judge
        for judge in judges
        if any(
            plain.test != "interaction"
            and None not in (plain.p_adjusted, equal.p_adjusted)
            and verdict(plain) != verdict(equal)
            for plain, equal in zip(*found.of_judge(judge)[:2], strict=True)
        )
    ]
