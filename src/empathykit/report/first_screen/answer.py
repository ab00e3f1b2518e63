"""How much higher the LLMs were rated: pooled, each, and across emotions."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import isfinite
from statistics import fmean

from empathykit.analysis.conditions.effects import Conditions
from empathykit.analysis.differences import Differences
from empathykit.render.canvas import short
from empathykit.render.columns import interval
from empathykit.render.document import Image
from empathykit.render.words import (
    ALPHA,
    counted,
    is_clear,
    joined,
    number,
    p_equals,
    percent,
    ratio,
    verdict,
)
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.cell_means import cell_means
from empathykit.report.figures.forest import HOLLOW, NARROW, Drawn, forest
from empathykit.report.gaps import (
    Gap,
    Gaps,
    named,
    of_kind,
    top_ratings,
    top_value,
    why_no_estimate,
)
from empathykit.report.results import Finding, Rank, Results
from empathykit.report.units import SHARE, Unit
from empathykit.study.settings import Scale

_MOST_LISTED = 5  # sources, each with its interval
_MOST_DRAWN = 12
_WORDS_ON_AXIS = 11


def sentence(results: Results, evaluator: Evaluator, gaps: Gaps) -> str:
    found, name = evaluator.found, evaluator.name
    if not found.contrasts:
        return (
            f"{name} gave {counted(found.n, 'rating')}, from which the sources cannot be compared "
            f"by a model. {found.left_out['contrasts']}"
        )
    if not gaps.each:
        why = why_no_estimate(results, found, list(found.means))
        return f"{name} gave ratings from which no difference can be estimated. {why}".strip()
    if not (gap := gaps.main):
        return f"{name} {_each_rated(results, gaps.each, found.baseline)}."
    numbers = f"95% interval {interval(gap, gaps.unit.show)}"
    if gaps.unit == SHARE:
        numbers += f"; odds ratio {ratio(gap.test.estimate)}, {interval(gap.test, ratio)}"
    size = f"{gaps.unit.show(gap.estimate)} {gaps.points} ({numbers})"
    if found.conditions and found.conditions.has_every_cell:
        size += ", averaged over the conditions"
    by_test = (
        " The two intervals disagree, and the test is that of the odds ratio."
        if gap.disagrees
        else ""
    )
    if not gaps.pooled:
        return (
            f"{name} {rated(results, verdict(gap), gap.source, found.baseline)}: {size}.{by_test}"
        )

    # Only gaps from the one human source can be set against the pooled gap.
    llms = of_kind(results, "llm") if gaps.humans == [found.baseline] else []
    above, below = (
        [each.source for each in gaps.each if each.source in llms and verdict(each) == sign]
        for sign in (1, -1)
    )
    if above and below and not verdict(gap):
        return (
            f"{name} {_each_rated(results, gaps.each, found.baseline)}. Pooled, the LLMs do not "
            f"clearly differ from people: {size}.{by_test}"
        )
    humans = "human ones"
    if len(gaps.humans) > 1:
        humans += f" (the mean of {named(gaps.humans)})"
    text = f"{name} {rated(results, verdict(gap), 'LLM responses', humans)}: {size}.{by_test}"
    for sign, word, sources in ((1, "above", above), (-1, "below", below)):
        if sources and sign != verdict(gap):
            verb = "is" if len(sources) == 1 else "are"
            text += f" But {named(sources)} {verb} clearly {word} {found.baseline}."
    return text


def _each_rated(results: Results, gaps: Sequence[Gap], baseline: str) -> str:
    above, below = ([gap.source for gap in gaps if verdict(gap) == sign] for sign in (1, -1))
    if above:
        but = f", but {named(below)} {_direction(results, -1)}" if below else ""
        return rated(results, 1, named(above), baseline) + but
    if below:
        return rated(results, -1, named(below), baseline)
    return rated(results, 0, named((gap.source for gap in gaps), "or"), baseline)


def rated(results: Results, sign: int, first: str, second: str) -> str:
    on = f" on “{results.dimension.name.replace('_', ' ')}”" if results.dimension else ""
    if not sign:
        return f"did not rate {first} clearly higher or lower than {second}{on}"
    return f"rated {first} {_direction(results, sign)} than {second}{on}"


def _direction(results: Results, sign: int) -> str:
    if results.study and results.study.question == Scale().question:
        return "as more empathetic" if sign > 0 else "as less empathetic"
    return "higher" if sign > 0 else "lower"


def on_disagreement(gaps: Sequence[Gap]) -> Iterator[str]:
    """Where an interval in points would suggest another verdict than the test's."""
    if unclear := [gap.source for gap in gaps if gap.disagrees and not verdict(gap)]:
        yield (
            f"For {named(unclear)}, the uncorrected interval excludes zero, but the corrected "
            "test is not clear."
        )
    if clear := [gap.source for gap in gaps if gap.disagrees and verdict(gap)]:
        yield f"For {named(clear)}, the interval includes zero, but the odds ratio is clear."


def each_source(evaluator: Evaluator, gaps: Gaps) -> Iterator[Finding]:
    ranked = sorted(gaps.each, key=lambda gap: -(gap.estimate or 0))
    if len(ranked) < 2:
        return
    baseline, parts = evaluator.found.baseline, []
    rank: Rank = "answer"
    if len(ranked) > _MOST_LISTED:
        signs = [verdict(gap) for gap in ranked]
        tally = (
            f"Of {len(signs)} sources, {signs.count(1) or 'none'} came out clearly above "
            f"{baseline} and {signs.count(-1) or 'none'} clearly below."
        )
        if set(signs) == {1}:
            tally = f"All {len(signs)} sources came out clearly above {baseline}."
        yield Finding(tally, "answer")
        ranked = [ranked[-1], ranked[0]]
        low, high = (f"{gaps.unit.with_interval(gap)} for {gap.source}" for gap in ranked)
        parts, rank = [f"The gaps run from {low} to {high}."], "detail"  # the figure shows them
    else:
        for sign, start in ((1, "Above"), (-1, "Below"), (0, "Not clearly different from")):
            if chosen := [
                f"{g.source} {gaps.unit.with_interval(g)}" for g in ranked if verdict(g) == sign
            ]:
                parts.append(f"{start} {baseline}: {', '.join(chosen)}.")
    if not gaps.pooled:
        parts.append(f"These are {gaps.points}, with 95% intervals.")
    parts += on_disagreement(ranked)
    yield Finding(" ".join(parts), rank)


def figure(results: Results, evaluator: Evaluator, gaps: Gaps) -> tuple[Image | None, int]:
    """With the number of words that are drawn in it."""
    rows = sorted(gaps.each, key=lambda gap: -(gap.estimate or 0))
    if not rows:
        return None, 0
    found = evaluator.found
    level = number(found.means[found.baseline])
    of = "mean rating"
    if gaps.unit == SHARE:
        counts = found.counts[found.baseline]
        level = percent(counts[results.label_values.index(top_value(results, found))] / sum(counts))
        of = f"share of {top_ratings(results, found)}"
    caption = f"Gaps from {found.baseline}, whose {of} is {level}, with 95% intervals."
    if len(rows) > _MOST_DRAWN:
        half = _MOST_DRAWN // 2
        rows = [*rows[:half], *rows[-half:]]
        caption += f" Only the {half} highest and {half} lowest are drawn."
    if gaps.pooled and gaps.humans == [found.baseline]:  # otherwise it is not from the baseline
        return drawn([gaps.pooled, *rows], found.baseline, gaps.unit, caption, pooled_first=True)
    return drawn(rows, found.baseline, gaps.unit, caption)


def figure_of_conditions(results: Results, found: Conditions) -> tuple[Image, int]:
    axis = f"Mean rating, from {results.label_values[0]} to {results.label_values[-1]}"
    draw = partial(cell_means, found.means, found.levels, axis, NARROW)
    caption = "Mean ratings, with 95% intervals. They can overlap although a difference is clear."
    names = short({name for row in found.means for name in (row.source, row.condition)})
    return Image("answer", caption, draw), len(" ".join(names).split()) + _WORDS_ON_AXIS


def drawn(
    rows: Sequence[Drawn], baseline: str, unit: Unit, caption: str, pooled_first: bool = False
) -> tuple[Image | None, int]:
    if not rows:
        return None, 0
    if not all(map(is_clear, rows)):
        caption += f" {HOLLOW}"
    names = short({name for row in rows for name in (row.source, row.level)})
    draw = partial(forest, rows, baseline, unit, NARROW, pooled_first)
    return Image("answer", caption, draw), len(" ".join(names).split()) + _WORDS_ON_AXIS


def across_emotions(results: Results, found: Differences) -> Iterator[Finding]:
    tests = {
        f"across the {results.emotion_count} emotions": found.pooled_emotions,
        "with valence": found.valence,
    }
    p_values = {t: r.test.p_value for t, r in tests.items() if r and isfinite(r.test.p_value)}
    clear = [f"{topic} ({p_equals(p)})" for topic, p in p_values.items() if p < ALPHA]
    unclear = [topic for topic, p in p_values.items() if p >= ALPHA]
    if clear:
        but = f", but not clearly {unclear[0]}" if unclear else ""
        text = f"The gaps vary {joined(clear)}{but}. {_where(results, found)}"
        yield Finding(text.strip(), "answer")
    elif unclear:
        yield Finding(f"The gaps do not clearly vary {joined(unclear, 'or')}.", "answer")
    if found.moderation and (p := found.moderation.test.p_value) < ALPHA:
        yield Finding(f"The gaps depend on the rater's own empathy ({p_equals(p)}).")


def _where(results: Results, found: Differences) -> str:
    """Where the LLMs do best and worst against a human baseline, on average."""
    llms = of_kind(results, "llm")
    if found.baseline in llms:
        return ""
    if found.pooled_emotions and found.pooled_emotions.test.p_value < ALPHA:
        rows = [(r.emotion, r.source, r.estimate) for r in found.pooled_emotions.contrasts]
    else:
        within = found.valence.contrasts if found.valence else []
        rows = [(f"{r.level} emotions", r.source, r.estimate) for r in within]
    estimates: dict[str, list[float]] = {}
    for name, source, estimate in rows:
        if source in llms and estimate is not None:
            estimates.setdefault(name, []).append(estimate)
    ranked = sorted(
        estimates, key=lambda name: fmean(estimates[name]), reverse=results.higher_is_better
    )
    if not (ends := min(3, len(ranked) // 2)):
        return ""
    best, worst = joined(ranked[:ends]), joined(ranked[::-1][:ends])
    return f"The LLMs do best against {found.baseline} on {best}, and least well on {worst}."
