"""One evaluator's section: how it rates each source."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.differences import Differences
from empathykit.analysis.moderation import Moderation
from empathykit.io.results import INLINE
from empathykit.render.columns import P, estimate, figure, signed, text
from empathykit.render.document import (
    Blocks,
    Column,
    Folded,
    Heading,
    Image,
    Table,
    Text,
    left_out,
)
from empathykit.render.words import CORRECTIONS, counted, joined, number, points
from empathykit.report import design
from empathykit.report.columns import SOURCE, VERSUS, joint_test, notes
from empathykit.report.evaluators import Evaluator, evaluators
from empathykit.report.figures.forest import HOLLOW, forest
from empathykit.report.figures.observed import label_shares
from empathykit.report.gaps import all_llms, top_ratings
from empathykit.report.results import Results
from empathykit.report.sections import checks, emotions, main_table
from empathykit.report.units import MODELS, ODDS_RATIO, Unit, unit_of


@dataclass(frozen=True)
class _LabelCounts:
    source: str
    mean: float
    counts: dict[str, int] = field(metadata=INLINE)  # as n_1, n_2 and so on


def sections(results: Results) -> Blocks:
    """The evaluator of the first screen in the open, and every other judge in a fold."""
    first, *others = evaluators(results)
    yield Heading(first.name, first.key)
    yield from _of_evaluator(results, first)
    if others:
        yield Heading("Other judges" if first.judge else "The judges' ratings", "judges")
    for judge in others:
        cautions = judge.found.cautions
        line = judge.name + (f" ({counted(len(cautions), 'caution')})" if cautions else "")
        warnings = [Text(caution, "warning") for caution in cautions]
        yield Folded(line, [*warnings, *_of_evaluator(results, judge)], judge.name)


def _of_evaluator(results: Results, evaluator: Evaluator) -> Blocks:
    found = evaluator.found
    raters = counted(found.raters, "simulated rater" if results.simulated else "rater")
    by = "" if evaluator.judge else f", by {raters}"
    model = f" {design.sentence(found)}" if found.contrasts else ""
    yield Text(
        f"{counted(found.n, 'rating')} of responses to {counted(found.items, 'prompt')}{by}.{model}"
    )
    yield main_table.table(results, evaluator)
    if not found.contrasts:
        yield left_out(found.left_out["contrasts"])
    detail = []
    if found.family != "gaussian":
        caption = "The share of each label, to the left and right of the middle of the scale."
        draw = partial(label_shares, found.counts, results.labels)
        yield Image(f"{evaluator.key}-labels", caption, draw)
        detail.append(_labels(results, evaluator))
    if found.contrasts:
        yield Folded("The comparisons in detail", [*detail, *_comparisons(results, evaluator)])
    else:
        yield from detail
        if len(set(found.left_out.values())) == 1 and not found.classical:
            return  # the same reason holds for everything below
    yield from emotions.blocks(results, evaluator)
    if not evaluator.judge:
        yield Folded("The raters' own empathy", list(_moderation(found)))
    yield from checks.blocks(results, evaluator)


def _labels(results: Results, evaluator: Evaluator) -> Table[_LabelCounts]:
    found, labels, values = evaluator.found, results.labels, results.label_values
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
    return Table(f"{evaluator.key}-labels", caption, shown, rows)


def _count(key: str, row: _LabelCounts) -> int:
    return row.counts[key]


def _comparisons(results: Results, evaluator: Evaluator) -> Blocks:
    found, key, baseline = evaluator.found, evaluator.key, evaluator.found.baseline
    rows, unit = found.contrasts or [], unit_of(found.family)
    corrected = f"The p-values are {CORRECTIONS[results.plan.correction]}"
    yield Heading(f"Each source against {baseline}")
    caption = f"{unit.plural} against {baseline}, with 95% intervals. {HOLLOW}"
    yield Image(f"{key}-contrasts", caption, partial(forest, rows, baseline, unit))
    caption = f"The {MODELS[found.family]} model. {corrected}, and bold marks p < .05.{notes(rows)}"
    yield Table(f"{key}-contrasts", caption, [SOURCE, *_with_errors(unit), P], rows)
    simulation = results.study.simulation if results.study else None
    if simulation and not evaluator.judge and baseline == "human":
        listed = joined(
            f"{signed(effect)} for {name}" for name, effect in simulation.effects.items()
        )
        yield Text(f"The simulation's true log odds, which were made up, are {listed}.", "small")
    in_points: list[Column[Contrast]] = [*estimate("Points", points), P]
    share = f"the share of {top_ratings(results, found)}" if found.top_contrasts else ""
    if top := found.top_contrasts:
        caption = (
            f"The same model, as the difference from {baseline} in {share}: percentage points, "
            f"averaged over {'' if evaluator.judge else 'raters and '}prompts. These tests are on "
            f"that scale, so they can differ a little from those of the odds ratios.{notes(top)}"
        )
        yield Table(f"{key}-top-label", caption, [SOURCE, *in_points], top)

    yield Heading("All LLMs against people")
    if pooled := found.llms_against_people:
        name = all_llms(results, found)
        caption = (
            f"{name} against the human sources. Each source counts once, so this speaks of these "
            "LLMs on average, and not of others."
        )
        shown: list[Column[Contrast]] = [text("Sources", lambda _: name), *_with_errors(unit), P]
        yield Table(f"{key}-llms-against-people", caption, shown, [pooled])
    else:
        yield left_out(found.left_out["llms_against_people"])

    planned = results.plan.contrasts is not None
    if not planned and len(rows) == 1:
        return
    yield Heading("Planned contrasts" if planned else "Every pair of sources")
    if not (pairs := found.pairs):
        yield left_out(found.left_out["pairs"])
        return
    caption = f"{unit.plural}. {corrected}, in this table.{notes(pairs.contrasts)}"
    shown = [SOURCE, VERSUS, *unit.columns, P]
    yield Table(f"{key}-pairs", caption, shown, pairs.contrasts, folded=len(pairs.contrasts) > 21)
    if pairs.top_contrasts:
        caption = f"The same pairs, as differences in {share}"
        shown = [SOURCE, VERSUS, *in_points]
        yield Table(f"{key}-pairs-top-label", caption, shown, pairs.top_contrasts, folded=True)


def _with_errors(unit: Unit) -> Iterator[Column[Contrast]]:
    yield from unit.columns
    if unit == ODDS_RATIO:
        yield figure("Log odds", lambda row: row.estimate, 3, signed=True)
    yield figure("SE", lambda row: row.std_error, 3)


def _moderation(people: Differences) -> Blocks:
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
    unit = unit_of(people.family)
    caption = f"{unit.plural} for a rater whose score is one standard deviation higher."
    yield Table("people-empathy-slopes", caption, [SOURCE, *unit.columns, P], found.slopes)
    caption = f"Each source against {people.baseline}, for raters of low and high empathy."
    score = Column("Score", partial(_score, found))
    shown: list[Column[Contrast]] = [SOURCE, score, *unit.columns, P]
    yield Table("people-empathy-contrasts", caption, shown, found.contrasts)


def _score(found: Moderation, row: Contrast) -> str:
    return number(found.mean + float(row.level) * found.sd, 1)
