"""One evaluator's differences by valence and by emotion."""

from collections.abc import Iterator
from functools import partial

from empathykit.render import keyed_columns as columns
from empathykit.render.canvas import short
from empathykit.render.document import Blocks, Findings, Heading, Image, Table, Text, left_out
from empathykit.render.keyed_columns import ODDS, SOURCE, P, verdict
from empathykit.render.words import ALPHA, CORRECTIONS, joined, number, p_equals
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.forest import forest
from empathykit.report.figures.heat_map import MOST_EMOTIONS, emotion_map

_EMOTION = columns.text("Emotion")


def depend(test: Findings) -> str:
    return "depend" if test["p_value"] < ALPHA else "do not clearly depend"


def summary(own: Findings) -> Iterator[str]:
    topics = {"valence": "valence", "pooled_emotions": "the emotion"}
    topics["moderation"] = "the rater's own empathy"
    by_verdict: dict[str, list[str]] = {"depend": [], "do not clearly depend": []}
    for name, topic in topics.items():
        if own.get(name) and (test := own[name]["test"])["p_value"] is not None:
            by_verdict[depend(test)].append(f"{topic} ({p_equals(test['p_value'])})")
    clauses = [
        f"{verb} on {joined(found, word)}"
        for (verb, found), word in zip(by_verdict.items(), ("and", "or"), strict=True)
        if found
    ]
    if clauses:
        yield f"The differences between sources {', but '.join(clauses)}."


def blocks(results: Findings, evaluator: Evaluator) -> Blocks:
    own, key = evaluator.findings, evaluator.key
    yield Heading("Positive and negative emotions")
    if found := own["valence"]:
        test, rows = found["test"], found["contrasts"]
        if test["p_value"] is not None:
            yield Text(
                f"The differences between sources {depend(test)} on valence: χ²({test['df']}) = "
                f"{number(test['statistic'], 1)}, {p_equals(test['p_value'])}. {test['note']}"
            )
        caption = "Odds ratios within each valence, with 95% intervals."
        yield Image(f"{key}-valence", caption, partial(forest, rows, own["baseline"], "valence"))
        corrected = CORRECTIONS[results["plan"]["correction"]]
        caption = f"The numbers by valence, with p-values {corrected}.{columns.notes(rows)}"
        shown = [SOURCE, columns.text("Valence"), *ODDS, P]
        yield Table(f"{key}-valence", caption, shown, rows, folded=True)
    else:
        yield left_out(own["left_out"]["valence"])
    yield Heading("Each emotion")
    yield from _each_emotion(results, evaluator)


def _each_emotion(results: Findings, evaluator: Evaluator) -> Blocks:
    own, key = evaluator.findings, evaluator.key
    pooled, alone, baseline = own["pooled_emotions"], own["emotions"], own["baseline"]
    corrected = CORRECTIONS[results["plan"]["emotion_correction"]]
    panels, caption = {}, f"Blue is rated higher than {baseline}, and red lower."
    if pooled:
        test, level = pooled["test"], pooled["level_test"]
        yield Text(
            f"The differences between sources {depend(test)} on the emotion (likelihood ratio "
            f"{number(test['statistic'], 1)}, {p_equals(test['p_value'])}): from one emotion to "
            f"the next, the gap between two sources has a standard deviation of "
            f"{number(2**0.5 * pooled['sd'])} log odds. The ratings of all sources together "
            f"{depend(level)} on it ({p_equals(level['p_value'])})."
        )
        panels["Partially pooled"] = pooled["contrasts"]
        caption += (
            " Partial pooling draws each emotion toward the overall result as far as its "
            "departure could be chance, and gives the better estimates."
        )
    rows = alone["contrasts"] if alone else []
    if tested := [verdict(row) for row in rows if row["p_adjusted"] is not None]:
        yield Text(
            f"Tested one by one, {tested.count(1) or 'none'} of {len(tested)} estimable "
            f"comparisons clearly put a source above {baseline}, and {tested.count(-1) or 'none'} "
            "below. That one emotion is clear and another is not does not show that they differ."
        )
        panels["Each emotion alone"] = alone["contrasts"]
        caption += (
            f" A star marks p < .05, {corrected} over its panel. A dash marks too few ratings, or "
            "ratings that all lie at one end of the scale."
        )
    reasons = (own["left_out"].get(name) for name in ("pooled_emotions", "emotions"))
    yield from map(left_out, dict.fromkeys(filter(None, reasons)))

    observed = own["observed_by_emotion"]
    scale = f"Log odds ratio, against {short([baseline])[0]}"
    is_flat = not pooled or pooled["sd"] < 0.005  # then every emotion has the same estimate
    if is_flat and not tested:
        panels = {"": [row | {"estimate": row["difference"]} for row in observed]}
        scale = f"Difference in mean rating, against {short([baseline])[0]}"
        caption = "Observed differences, with no model or test. The pattern may be all chance."
    if len({row["emotion"] for row in observed}) > MOST_EMOTIONS:
        yield Text(f"With over {MOST_EMOTIONS} emotions there is no heat map.", "small")
    elif len({row["emotion"] for row in observed}) > 1:
        yield Image(f"{key}-emotions", caption, partial(emotion_map, observed, panels, scale))
    if pooled:
        caption = "Partially pooled, with intervals that take the variances as known"
        shown = [_EMOTION, SOURCE, *ODDS]
        yield Table(f"{key}-emotions-pooled", caption, shown, pooled["contrasts"], folded=True)
    if alone:
        rows = sorted(alone["contrasts"], key=lambda row: row["emotion"])
        caption = f"Each emotion alone, with p-values {corrected}"
        yield Table(f"{key}-emotions", caption, [_EMOTION, SOURCE, *ODDS, P], rows, folded=True)
