"""One evaluator's section: how it rates each source."""

from dataclasses import dataclass, field
from functools import partial

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.analysis.moderation import Moderation
from empathykit.io.results import INLINE
from empathykit.render.columns import P, estimate, figure, signed, text
from empathykit.render.document import Blocks, Column, Heading, Image, Table, Text, left_out
from empathykit.render.words import CORRECTIONS, counted, joined, number, points
from empathykit.report.columns import ODDS, SOURCE, VERSUS, joint_test, notes
from empathykit.report.evaluators import Evaluator
from empathykit.report.figures.forest import forest
from empathykit.report.figures.observed import (
    label_shares,
)
from empathykit.report.results import Results
from empathykit.report.sections import checks, design, emotions

_LOG_ODDS: list[Column[Contrast]] = [
    figure("Log odds", lambda row: row.estimate, 3, signed=True),
    figure("SE", lambda row: row.std_error, 3),
]


@dataclass(frozen=True)
class _LabelCounts:
    source: str
    mean: float
    counts: dict[str, int] = field(metadata=INLINE)  # as n_1, n_2 and so on


def section(results: Results, evaluator: Evaluator) -> Blocks:
    found = evaluator.found
    yield Heading(evaluator.name, evaluator.key)
    raters = counted(found.raters, "simulated rater" if results.simulated else "rater")
    by = "" if evaluator.judge else f", by {raters}"
    yield Text(
        f"{counted(found.n, 'rating')} of responses to {counted(found.items, 'prompt')}{by}."
    )
    if found.contrasts:
        yield Text(design.sentence(found))
    yield from (Text(caution, "warning") for caution in found.cautions)
    yield from _labels(results, evaluator)
    yield Heading(f"Each source against {found.baseline}")
    if found.contrasts:
        yield from _against_baseline(results, evaluator, found.contrasts)
        yield from _llms_against_people(evaluator)
    else:
        yield left_out(found.left_out["contrasts"])
    if len(set(found.left_out.values())) == 1 and not found.contrasts and not found.classical:
        return  # the same reason holds for everything below
    yield from emotions.blocks(results, evaluator)
    if not evaluator.judge:
        yield from _moderation(found)
    yield from checks.blocks(results, evaluator)


def _labels(results: Results, evaluator: Evaluator) -> Blocks:
    found, labels, values = evaluator.found, results.labels, results.label_values
    caption = "The share of each label, to the left and right of the middle of the scale."
    yield Image(f"{evaluator.key}-labels", caption, partial(label_shares, found.counts, labels))
    keys = [f"n_{value}" for value in values]
    rows = [
        _LabelCounts(source, found.means[source], dict(zip(keys, counts, strict=True)))
        for source, counts in found.counts.items()
    ]
    shown: list[Column[_LabelCounts]] = [
        SOURCE,
        *(figure(name, partial(_count, key), 0) for name, key in zip(labels, keys, strict=True)),
        figure("Mean", lambda row: row.mean),
    ]
    caption = f"Ratings by label, and their mean from {values[0]} to {values[-1]}."
    yield Table(f"{evaluator.key}-labels", caption, shown, rows)


def _count(key: str, row: _LabelCounts) -> int:
    return row.counts[key]


def _against_baseline(results: Results, evaluator: Evaluator, rows: list[Contrast]) -> Blocks:
    found, key, baseline = evaluator.found, evaluator.key, evaluator.found.baseline
    corrected = f"The p-values are {CORRECTIONS[results.plan.correction]}"
    caption = f"Odds ratios with 95% intervals. Right of 1, a source is rated above {baseline}."
    yield Image(f"{key}-contrasts", caption, partial(forest, rows, baseline))
    caption = f"The ordinal model. {corrected}, and bold marks p < .05.{notes(rows)}"
    yield Table(f"{key}-contrasts", caption, [SOURCE, *ODDS, *_LOG_ODDS, P], rows)
    simulation = results.study.simulation if results.study else None
    if simulation and not evaluator.judge and baseline == "human":
        truth = simulation.effects
        listed = joined(f"{signed(effect)} for {name}" for name, effect in truth.items())
        yield Text(f"The simulation's true log odds, which were made up, are {listed}.", "small")
    if not (top := found.top_contrasts):
        return
    chance = f"the chance of {_rating(results, top[0].category)}"
    in_points: list[Column[Contrast]] = [*estimate("Points", points), P]
    caption = (
        f"The same model, as the difference from {baseline} in {chance}: percentage points, "
        f"averaged over {'' if evaluator.judge else 'raters and '}prompts.{notes(top)}"
    )
    yield Table(f"{key}-top-label", caption, [SOURCE, *in_points], top)

    planned = results.plan.contrasts is not None
    if planned or len(rows) > 1:
        yield Heading("Planned contrasts" if planned else "Every pair of sources")
        if not found.pairs:
            yield left_out(found.left_out["pairs"])
            return
        odds, top = found.pairs.contrasts, found.pairs.top_contrasts
        caption = f"Odds of a higher rating. {corrected}, in this table.{notes(odds)}"
        shown: list[Column[Contrast]] = [SOURCE, VERSUS, *ODDS, P]
        yield Table(f"{key}-pairs", caption, shown, odds, folded=len(odds) > 21)
        caption = f"The same pairs, as differences in {chance}"
        shown = [SOURCE, VERSUS, *in_points]
        yield Table(f"{key}-pairs-top-label", caption, shown, top, folded=True)


def _llms_against_people(evaluator: Evaluator) -> Blocks:
    found = evaluator.found
    yield Heading("All LLMs against people")
    if not (pooled := found.llms_against_people):
        yield left_out(found.left_out["llms_against_people"])
        return
    caption = (
        "All LLMs against all human sources. Each source counts once, so this speaks of these "
        "LLMs on average, and not of others."
    )
    shown: list[Column[Contrast]] = [text("Sources", lambda _: "All LLMs"), *ODDS, *_LOG_ODDS, P]
    yield Table(f"{evaluator.key}-llms-against-people", caption, shown, [pooled])


def _rating(results: Results, value: int | None) -> str:
    labels: dict[int | None, str] = dict(zip(results.label_values, results.labels, strict=True))
    name = labels[value]
    return f"a rating of {name}" if name == str(value) else f"a {name} rating"


def _moderation(people: Differences) -> Blocks:
    yield Heading("The raters' own empathy")
    if not (found := people.moderation):
        yield left_out(people.left_out["moderation"])
        return
    paragraph = (
        f"The {found.raters:,} raters with a Toronto Empathy score have a mean of "
        f"{number(found.mean, 1)} and a standard deviation of {number(found.sd, 1)}."
    )
    if figures := joint_test(found.test):
        paragraph += (
            f" The differences between sources {emotions.depend(found.test)} on it: {figures}."
        )
    yield Text(paragraph)
    caption = (
        "The odds of a higher rating, for a rater whose score is one standard deviation higher."
    )
    yield Table("people-empathy-slopes", caption, [SOURCE, *ODDS, P], found.slopes)
    caption = f"Each source against {people.baseline}, for raters of low and high empathy"
    shown: list[Column[Contrast]] = [SOURCE, Column("Score", partial(_score, found)), *ODDS, P]
    yield Table("people-empathy-contrasts", caption, shown, found.contrasts, folded=True)


def _score(found: Moderation, row: Contrast) -> str:
    return number(found.mean + float(row.level) * found.sd, 1)
