"""One evaluator's section: how it rates each source."""

from functools import partial

from empathykit.render import keyed_columns as columns
from empathykit.render.document import (
    Blocks,
    Column,
    Findings,
    Heading,
    Image,
    Table,
    Text,
    left_out,
)
from empathykit.render.keyed_columns import LOG_ODDS, ODDS, SOURCE, P
from empathykit.render.words import CORRECTIONS, counted, joined, number, p_equals, points
from empathykit.report.evaluators import Evaluator, label
from empathykit.report.figures.forest import forest
from empathykit.report.figures.observed import label_shares
from empathykit.report.sections import checks, emotions


def section(results: Findings, evaluator: Evaluator) -> Blocks:
    own = evaluator.findings
    yield Heading(evaluator.name, evaluator.key)
    raters = counted(own["raters"], "simulated rater" if results["simulated"] else "rater")
    by = "" if evaluator.judge else f", by {raters}"
    yield Text(
        f"{counted(own['n'], 'rating')} of responses to {counted(own['items'], 'prompt')}{by}."
    )
    yield from (Text(caution, "warning") for caution in own["cautions"])
    yield from _labels(results, evaluator)
    yield Heading(f"Each source against {own['baseline']}")
    if own["contrasts"]:
        yield from _against_baseline(results, evaluator)
    else:
        yield left_out(own["left_out"]["contrasts"])
    if len(set(own["left_out"].values())) == 1 and not own["contrasts"] and not own["classical"]:
        return  # the same reason holds for everything below
    yield from emotions.blocks(results, evaluator)
    if not evaluator.judge:
        yield from _moderation(results)
    yield from checks.blocks(results, evaluator)


def _labels(results: Findings, evaluator: Evaluator) -> Blocks:
    own, labels, values = evaluator.findings, results["labels"], results["label_values"]
    caption = "The share of each label, to the left and right of the middle of the scale."
    yield Image(f"{evaluator.key}-labels", caption, partial(label_shares, own["counts"], labels))
    rows = [
        {"source": source, "mean": own["means"][source]}
        | {f"n_{value}": count for value, count in zip(values, counts, strict=True)}
        for source, counts in own["counts"].items()
    ]
    counts = [columns.figure(name, f"n_{v}", 0) for name, v in zip(labels, values, strict=True)]
    caption = f"Ratings by label, and their mean from {values[0]} to {values[-1]}."
    shown = [SOURCE, *counts, columns.figure("Mean", "mean")]
    yield Table(f"{evaluator.key}-labels", caption, shown, rows)


def _against_baseline(results: Findings, evaluator: Evaluator) -> Blocks:
    own, key = evaluator.findings, evaluator.key
    rows, baseline = own["contrasts"], own["baseline"]
    corrected = f"The p-values are {CORRECTIONS[results['plan']['correction']]}"
    caption = f"Odds ratios with 95% intervals. Right of 1, a source is rated above {baseline}."
    yield Image(f"{key}-contrasts", caption, partial(forest, rows, baseline))
    caption = f"The ordinal model. {corrected}, and bold marks p < .05.{columns.notes(rows)}"
    yield Table(f"{key}-contrasts", caption, [SOURCE, *ODDS, *LOG_ODDS, P], rows)
    if not evaluator.judge and "simulation" in results and baseline == "human":
        truth = results["simulation"]["effects"]
        listed = joined(f"{columns.signed(effect)} for {name}" for name, effect in truth.items())
        yield Text(f"The simulation's true log odds, which were made up, are {listed}.", "small")
    if not (top := own["top_contrasts"]):
        return
    chance = f"the chance of {label(results, top[0]['category'])}"
    in_points = [*columns.estimate("Points", points), P]
    caption = (
        f"The same model, as the difference from {baseline} in {chance}: percentage points, "
        f"averaged over {'' if evaluator.judge else 'raters and '}prompts.{columns.notes(top)}"
    )
    yield Table(f"{key}-top-label", caption, [SOURCE, *in_points], top)

    planned = results["plan"]["contrasts"] is not None
    if planned or len(rows) > 1:
        yield Heading("Planned contrasts" if planned else "Every pair of sources")
        if not own["pairs"]:
            yield left_out(own["left_out"]["pairs"])
            return
        pair, (odds, top) = [SOURCE, columns.text("Versus")], own["pairs"].values()
        caption = f"Odds of a higher rating. {corrected}, in this table.{columns.notes(odds)}"
        yield Table(f"{key}-pairs", caption, [*pair, *ODDS, P], odds, folded=len(odds) > 21)
        caption = f"The same pairs, as differences in {chance}"
        yield Table(f"{key}-pairs-top-label", caption, [*pair, *in_points], top, folded=True)


def _moderation(results: Findings) -> Blocks:
    yield Heading("The raters' own empathy")
    if not (found := results["moderation"]):
        yield left_out(results["left_out"]["moderation"])
        return
    test = found["test"]
    text = (
        f"The {found['raters']:,} raters with a Toronto Empathy score have a mean of "
        f"{number(found['mean'], 1)} and a standard deviation of {number(found['sd'], 1)}."
    )
    if test["p_value"] is not None:
        text += (
            f" The differences between sources {emotions.depend(test)} on it: "
            f"χ²({test['df']}) = {number(test['statistic'], 1)}, {p_equals(test['p_value'])}."
        )
    yield Text(text)
    caption = (
        "The odds of a higher rating, for a rater whose score is one standard deviation higher."
    )
    yield Table("people-empathy-slopes", caption, [SOURCE, *ODDS, P], found["slopes"])
    caption = f"Each source against {results['baseline']}, for raters of low and high empathy"
    shown = [SOURCE, Column("Score", partial(_score, found)), *ODDS, P]
    yield Table("people-empathy-contrasts", caption, shown, found["contrasts"], folded=True)


def _score(found: Findings, row: Findings) -> str:
    return number(found["mean"] + row["empathy"] * found["sd"], 1)
