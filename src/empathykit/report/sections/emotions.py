"""One evaluator's differences by valence and by emotion."""

from collections.abc import Iterator
from functools import partial
from math import isfinite

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.analysis.emotions import PooledContrast, VarianceTest
from empathykit.render.canvas import short
from empathykit.render.columns import P, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Image, Table, Text, left_out
from empathykit.render.words import ALPHA, CORRECTIONS, is_clear, joined, number, p_equals, verdict
from empathykit.report.columns import SOURCE, joint_test, level, notes
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.forest import HOLLOW, forest
from empathykit.report.figures.heat_map import MOST_EMOTIONS, Cell, emotion_map
from empathykit.report.results import Results
from empathykit.report.units import unit_of
from empathykit.stats import JointTest

_NO_SPREAD = 0.005  # a standard deviation that the heat map's two decimals cannot show


def depend(test: JointTest | VarianceTest) -> str:
    return "depend" if test.p_value < ALPHA else "do not clearly depend"


def summary(found: Differences) -> Iterator[str]:
    topics = {
        "valence": found.valence,
        "the emotion": found.pooled_emotions,
        "the rater's own empathy": found.moderation,
    }
    by_verdict: dict[str, list[str]] = {"depend": [], "do not clearly depend": []}
    for topic, result in topics.items():
        if result and isfinite(result.test.p_value):
            by_verdict[depend(result.test)].append(f"{topic} ({p_equals(result.test.p_value)})")
    clauses = [
        f"{verb} on {joined(named, word)}"
        for (verb, named), word in zip(by_verdict.items(), ("and", "or"), strict=True)
        if named
    ]
    if clauses:
        yield f"The differences between sources {', but '.join(clauses)}."


def blocks(results: Results, evaluator: Evaluator) -> Blocks:
    yield from _heat_map(results, evaluator)
    detail = [
        Heading("Positive and negative emotions"),
        *_by_valence(results, evaluator),
        Heading("Each emotion"),
        *_each_emotion(results, evaluator),
    ]
    yield Folded("Valence and emotions in detail", detail)


def _heat_map(results: Results, evaluator: Evaluator) -> Blocks:
    found, unit = evaluator.found, unit_of(evaluator.found.family)
    observed, alone = found.observed_by_emotion, found.emotions.contrasts if found.emotions else []
    if not 1 < len({row.emotion for row in observed}) <= MOST_EMOTIONS:
        return
    clear = {(row.level, row.source) for row in alone if is_clear(row)}
    estimates = {(row.level, row.source): row.estimate for row in alone}
    scale, how = unit.raw, "estimated alone"
    if pooled := found.pooled_emotions:
        estimates = {(row.emotion, row.source): row.estimate for row in pooled.contrasts}
        how = "partially pooled: drawn toward the overall gap as far as it could be chance"
        if pooled.sd < _NO_SPREAD:
            how = "partially pooled. The emotions differ no more than by chance, so all rows agree"
    elif all(estimate is None for estimate in estimates.values()):
        estimates = {(row.emotion, row.source): row.difference for row in observed}
        scale, how = "mean rating", "as observed, with no test. The pattern may be all chance"
    caption = f"Each emotion's gap from {found.baseline}, {how}."
    if clear:
        caption += " A star marks a gap that is clear when its emotion is tested alone."
    cells = {key: Cell(estimate, key in clear) for key, estimate in estimates.items()}
    title = f"Difference from {short([found.baseline])[0]}, in {scale}"
    yield Image(f"{evaluator.key}-emotions", caption, partial(emotion_map, observed, cells, title))


def _by_valence(results: Results, evaluator: Evaluator) -> Blocks:
    found, name = evaluator.found, f"{evaluator.key}-valence"
    if not found.valence:
        yield left_out(found.left_out["valence"])
        return
    test, rows, unit = found.valence.test, found.valence.contrasts, unit_of(found.family)
    if figures := joint_test(test):
        yield Text(
            f"The differences between sources {depend(test)} on valence: {figures}. {test.note}"
        )
    caption = f"{unit.plural} within each valence, with 95% intervals. {HOLLOW}"
    yield Image(name, caption, partial(forest, rows, found.baseline, unit))
    corrected = CORRECTIONS[results.plan.correction]
    caption = f"The numbers by valence, with p-values {corrected}.{notes(rows)}"
    yield Table(name, caption, [SOURCE, level("Valence"), *unit.columns, P], rows)


def _each_emotion(results: Results, evaluator: Evaluator) -> Blocks:
    found, key, unit = evaluator.found, evaluator.key, unit_of(evaluator.found.family)
    pooled, alone = found.pooled_emotions, found.emotions
    if pooled:
        test, overall = pooled.test, pooled.level_test
        yield Text(
            f"The differences between sources {depend(test)} on the emotion (likelihood ratio "
            f"{number(test.statistic, 1)}, {p_equals(test.p_value)}): from one emotion to "
            f"the next, the gap between two sources has a standard deviation of "
            f"{number(2**0.5 * pooled.sd)} {unit.raw}. The ratings of all sources together "
            f"{depend(overall)} on it ({p_equals(overall.p_value)})."
        )
    rows = sorted(alone.contrasts if alone else [], key=lambda row: row.level)
    if tested := [verdict(row) for row in rows if row.p_adjusted is not None]:
        yield Text(
            f"Tested one by one, {tested.count(1) or 'none'} of {len(tested)} estimable "
            f"comparisons clearly put a source above {found.baseline}, and "
            f"{tested.count(-1) or 'none'} below. That one emotion is clear and another is not "
            "does not show that they differ."
        )
    reasons = (found.left_out.get(name) for name in ("pooled_emotions", "emotions"))
    yield from map(left_out, dict.fromkeys(filter(None, reasons)))
    if len({row.emotion for row in found.observed_by_emotion}) > MOST_EMOTIONS:
        yield Text(f"With over {MOST_EMOTIONS} emotions there is no heat map.", "small")
    if pooled:
        caption = "Partially pooled, with intervals that take the variances as known"
        emotion: Column[PooledContrast] = text("Emotion", lambda row: row.emotion)
        shown: list[Column[PooledContrast]] = [emotion, SOURCE, *unit.columns]
        yield Table(f"{key}-emotions-pooled", caption, shown, pooled.contrasts, folded=True)
    if alone:
        caption = (
            f"Each emotion alone, with p-values {CORRECTIONS[results.plan.emotion_correction]}"
        )
        each: list[Column[Contrast]] = [level("Emotion"), SOURCE, *unit.columns, P]
        yield Table(f"{key}-emotions", caption, each, rows, folded=True)
