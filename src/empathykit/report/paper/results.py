"""A results paragraph: M, SD, the statistic, the interval and p."""

from collections.abc import Iterator, Sequence

from empathykit.analysis.differences import Differences
from empathykit.render import apa
from empathykit.render.columns import Estimated, needs_a_word
from empathykit.render.words import ALPHA, counted, joined, number, p_equals, verdict
from empathykit.report.columns import joint_test
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.first_screen.judges import toward_llms
from empathykit.report.gaps import (
    Gap,
    Gaps,
    checks_made,
    gaps_of,
    overturned,
    reversed_in,
    why_no_estimate,
)
from empathykit.report.results import Results
from empathykit.report.units import ODDS_RATIO, SHARE, unit_of

_HOW = {
    1: "significantly higher than",
    -1: "significantly lower than",
    0: "not significantly different from",
}


def paragraph(results: Results, further: Sequence[str]) -> str:
    """The first screen's evaluator in full, then `further`, and each other judge in brief."""
    first, *others = evaluators(results)
    sentences = [*_of_first(results, first), *further]
    if not results.higher_is_better:
        sentences.insert(0, "On this dimension, a higher rating marks a fault.")
    for judge in evaluators(results):
        if judge in others:
            sentences += _overall(results, judge)
        if judge.judge:
            sentences += _favoring(results, judge.judge, judge.found)
    found = first.found
    tests: list[Estimated] = [
        *(found.contrasts or ()),
        *(found.conditions.contrasts if found.conditions else ()),
        *(results.self_favoring.tests or ()),
    ]
    if any(map(needs_a_word, tests)):
        sentences.append(
            "The p values are corrected for multiple comparisons and the intervals are not, which "
            "is why an interval can indicate a difference that is not significant."
        )
    return " ".join(sentences)


def _rater(results: Results, evaluator: Evaluator) -> str:
    people = "simulated raters" if results.simulated else "participants"
    return f"the judge {evaluator.judge}" if evaluator.judge else people


def _of_first(results: Results, evaluator: Evaluator) -> Iterator[str]:
    found = evaluator.found
    gaps = gaps_of(results, found)
    if evaluator.varies_conditions_alone:
        yield f"All rated responses were from {_described(found, *found.means)}."
        return
    if gaps.pooled:
        yield from _overall(results, evaluator)
    if not gaps.each:
        described = joined(_described(found, source) for source in found.means)
        yield f"In the ratings by {_rater(results, evaluator)}, {described} could not be compared."
        if found.contrasts and (why := why_no_estimate(results, found, list(found.means))):
            yield why
        return
    if not gaps.pooled:
        yield f"We compared the ratings that {_rater(results, evaluator)} gave each source."
    baseline, unit = _described(found, found.baseline), unit_of(found.family)
    for gap in gaps.each:
        figures = unit.tested(gap.test) + ("" if gaps.pooled else _in_points(gaps, gap))
        source = _described(found, gap.source)
        yield f"Ratings of {source} were {_HOW[verdict(gap)]} those of {baseline}, {figures}."
        baseline = found.baseline
    if unknown := [row.source for row in found.contrasts or () if row.p_adjusted is None]:
        described = joined(_described(found, source) for source in unknown)
        why = why_no_estimate(results, found, unknown)
        yield f"No difference could be estimated for {described}. {why}".strip()
    if gaps.left_out:
        yield f"These comparisons leave out {joined(gaps.left_out)}."
    yield from _interactions(results, found)
    if changes := overturned(found):
        sources = joined(dict.fromkeys(source for source, _, _ in changes), "or")
        count, made = len({title for *_, title in changes}), len(checks_made(found))
        turned = dict.fromkeys(source for source, _ in reversed_in(found))
        also = f", and the difference for {joined(turned)} was reversed" if turned else ""
        yield (
            f"In {count} of {counted(made, 'robustness check')}, the conclusion about {sources} "
            f"changed{also}."
        )


def _described(found: Differences, source: str) -> str:
    return f"{source} ({apa.mean(found.means[source], found.spreads[source].sd)})"


def _in_points(gaps: Gaps, gap: Gap) -> str:
    if gaps.unit != SHARE:
        return ""
    scales_disagree = gap.disagrees and not needs_a_word(gap.test)
    return (
        f", a difference of {apa.percentage_points(gap.estimate)} {gaps.points}, "
        f"{apa.interval(gap, apa.percentage_points)}"
        f"{' (the test is that of the odds ratio)' if scales_disagree else ''}"
    )


def _overall(results: Results, evaluator: Evaluator) -> Iterator[str]:
    gaps = gaps_of(results, evaluator.found)
    if gap := gaps.llms:
        figures = unit_of(evaluator.found.family).tested(gap.test) + _in_points(gaps, gap)
        without = f" (without {joined(gaps.left_out)})" if gaps.left_out else ""
        humans = f" (the mean of {joined(gaps.humans)})" if len(gaps.humans) > 1 else ""
        yield (
            f"The ratings that {_rater(results, evaluator)} gave LLM responses{without} were "
            f"{_HOW[verdict(gap)]} those of human responses{humans}, {figures}."
        )


def _interactions(results: Results, found: Differences) -> Iterator[str]:
    def varied(p: float) -> str:
        return "varied" if p < ALPHA else "did not vary significantly"

    parts = []
    if pooled := found.pooled_emotions:
        test = pooled.test
        figures = f"likelihood ratio = {number(test.statistic)}, {p_equals(test.p_value)}"
        parts.append(
            f"{varied(test.p_value)} across the {results.emotion_count} emotions, {figures}"
        )
    for topic, result in (("valence", found.valence), ("raters' own empathy", found.moderation)):
        if result and (figures := joint_test(result.test, digits=2)):
            parts.append(f"{varied(result.test.p_value)} with {topic}, {figures}")
    if parts:
        yield f"The differences between sources {'; they '.join(parts)}."


def _favoring(results: Results, judge: str, found: Differences) -> Iterator[str]:
    tests = results.self_favoring.of_judge(judge)[0]
    # These tests turn a fault's scale round, so that a positive estimate is always favour.
    turned = "" if results.higher_is_better else " (with the scale reversed)"
    for row in tests:
        if row.p_adjusted is None:
            continue
        if row.test == "interaction":
            unit = unit_of(found.family)
            symbol, show = ("ratio of ORs", unit.show) if unit == ODDS_RATIO else ("b", number)
            yield (
                f"The LLM-minus-human gap in the ratings by {judge}{turned} was "
                f"{_HOW[verdict(row)]} that in the human ratings, {apa.tested(row, symbol, show)}."
            )
        elif row.test == "adjusted":
            through = results.self_favoring.has_second_judge(judge)
            is_open = verdict(row) and toward_llms(tests, through) == "cannot tell"
            doubt = ", which a taste shared by the judges could also cause" if is_open else ""
            yield (
                f"Allowing for how {judge} used the scale, its standardised gap{turned} was "
                f"{_HOW[verdict(row)]} the human raters', {apa.tested(row)}{doubt}."
            )
        else:
            yield (
                f"The standardised scores that {judge} gave its own {row.target}{turned} were "
                f"{_HOW[verdict(row)]} those that the other judges predicted, {apa.tested(row)}."
            )
