"""One evaluator's differences by valence and by emotion."""

from collections.abc import Iterator
from functools import partial
from math import isfinite

from empathykit.analysis.differences import Differences
from empathykit.analysis.emotions import PooledContrast, VarianceTest
from empathykit.render.canvas import short
from empathykit.render.columns import P, text
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text, left_out
from empathykit.render.words import ALPHA, CORRECTIONS, is_clear, joined, number, p_equals, verdict
from empathykit.report.columns import ODDS, SOURCE, joint_test, level, notes
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.forest import forest
from empathykit.report.figures.heat_map import MOST_EMOTIONS, Cell, Cells, emotion_map
from empathykit.report.results import Results
from empathykit.stats import JointTest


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
    found, key = evaluator.found, evaluator.key
    yield Heading("Positive and negative emotions")
    if found.valence:
        test, rows = found.valence.test, found.valence.contrasts
        if figures := joint_test(test):
            yield Text(
                f"The differences between sources {depend(test)} on valence: {figures}. {test.note}"
            )
        caption = "Odds ratios within each valence, with 95% intervals."
        yield Image(f"{key}-valence", caption, partial(forest, rows, found.baseline))
        corrected = CORRECTIONS[results.plan.correction]
        caption = f"The numbers by valence, with p-values {corrected}.{notes(rows)}"
        yield Table(
            f"{key}-valence", caption, [SOURCE, level("Valence"), *ODDS, P], rows, folded=True
        )
    else:
        yield left_out(found.left_out["valence"])
    yield Heading("Each emotion")
    yield from _each_emotion(results, evaluator)


def _each_emotion(results: Results, evaluator: Evaluator) -> Blocks:
    found, key = evaluator.found, evaluator.key
    pooled, alone, baseline = found.pooled_emotions, found.emotions, found.baseline
    corrected = CORRECTIONS[results.plan.emotion_correction]
    panels: dict[str, Cells] = {}
    caption = f"Blue is rated higher than {baseline}, and red lower."
    if pooled:
        test, overall = pooled.test, pooled.level_test
        yield Text(
            f"The differences between sources {depend(test)} on the emotion (likelihood ratio "
            f"{number(test.statistic, 1)}, {p_equals(test.p_value)}): from one emotion to "
            f"the next, the gap between two sources has a standard deviation of "
            f"{number(2**0.5 * pooled.sd)} log odds. The ratings of all sources together "
            f"{depend(overall)} on it ({p_equals(overall.p_value)})."
        )
        panels["Partially pooled"] = {
            (r.emotion, r.source): Cell(r.estimate) for r in pooled.contrasts
        }
        caption += (
            " Partial pooling draws each emotion toward the overall result as far as its "
            "departure could be chance, and gives the better estimates."
        )
    rows = alone.contrasts if alone else []
    if tested := [verdict(row) for row in rows if row.p_adjusted is not None]:
        yield Text(
            f"Tested one by one, {tested.count(1) or 'none'} of {len(tested)} estimable "
            f"comparisons clearly put a source above {baseline}, and {tested.count(-1) or 'none'} "
            "below. That one emotion is clear and another is not does not show that they differ."
        )
        panels["Each emotion alone"] = {
            (r.level, r.source): Cell(r.estimate, is_clear(r)) for r in rows
        }
        caption += (
            f" A star marks p < .05, {corrected} over its panel. A dash marks too few ratings, or "
            "ratings that all lie at one end of the scale."
        )
    reasons = (found.left_out.get(name) for name in ("pooled_emotions", "emotions"))
    yield from map(left_out, dict.fromkeys(filter(None, reasons)))

    observed = found.observed_by_emotion
    scale = f"Log odds ratio, against {short([baseline])[0]}"
    is_flat = not pooled or pooled.sd < 0.005  # then every emotion has the same estimate
    if is_flat and not tested:
        panels = {"": {(r.emotion, r.source): Cell(r.difference) for r in observed}}
        scale = f"Difference in mean rating, against {short([baseline])[0]}"
        caption = "Observed differences, with no model or test. The pattern may be all chance."
    if len({row.emotion for row in observed}) > MOST_EMOTIONS:
        yield Text(f"With over {MOST_EMOTIONS} emotions there is no heat map.", "small")
    elif len({row.emotion for row in observed}) > 1:
        yield Image(f"{key}-emotions", caption, partial(emotion_map, observed, panels, scale))
    if pooled:
        caption = "Partially pooled, with intervals that take the variances as known"
        shown: list[Column[PooledContrast]] = [text("Emotion", lambda r: r.emotion), SOURCE, *ODDS]
        yield Table(f"{key}-emotions-pooled", caption, shown, pooled.contrasts, folded=True)
    if alone:
        rows = sorted(alone.contrasts, key=lambda row: row.level)
        caption = f"Each emotion alone, with p-values {corrected}"
        yield Table(
            f"{key}-emotions", caption, [level("Emotion"), SOURCE, *ODDS, P], rows, folded=True
        )
