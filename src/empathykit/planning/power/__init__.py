"""Power by simulation: the study's own lists, the demo's crowd, and the report's own models."""

from collections.abc import Iterator
from itertools import product

from empathykit._version import __version__
from empathykit.analysis.design import FEW_RATERS
from empathykit.analysis.scales.totals import totals_of
from empathykit.errors import EmpathyKitError
from empathykit.io.results import finite
from empathykit.parallel.workers import Workers
from empathykit.planning.power.allocation import SampleSize, Size
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.cheapest import cheapest, compared
from empathykit.planning.power.measure import Measure
from empathykit.planning.power.pairs import PairAssumptions
from empathykit.planning.power.pilot import from_pilot, read_pilot
from empathykit.planning.power.question import Question
from empathykit.planning.power.results import Candidate, PowerResults, SearchResult
from empathykit.planning.power.search import Found, Search
from empathykit.planning.power.simulation import Simulation
from empathykit.planning.power.summary import Summary
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def study_power(
    settings: Settings, store: Store, question: Question, workers: Workers
) -> PowerResults:
    design, test = settings.design, question.test
    rubric = settings.rubric
    measure = Measure.of(settings, question.dimension)
    assumptions, notes = Assumptions.of(design, len(measure.labels), measure.span), list[str]()
    if design.pairs:
        if question.pilot is not None:
            raise EmpathyKitError(
                "--pilot is for ratings. For pairs, give a pilot's figures with --assume."
            )
        assumptions = PairAssumptions.of_pairs(design, design.pairs.ties)
        notes.append("The variances of choices are assumed. Try others with --assume.")
    elif question.pilot is not None:
        pilot = read_pilot(question.pilot, measure.name, totals_of(settings))
        assumptions, notes = from_pilot(
            assumptions, pilot, settings.plan.baseline, test, measure.span
        )
    elif measure.span or not rubric.plain:
        notes.append("The published variances are for another question. A --pilot would be better.")
    if len(rubric.dimensions) > 1:
        notes.append("This is for one dimension. The report's first page corrects over them all.")
    assumptions = assumptions.overridden(question.assume, design.crowd.minutes)
    simulation = Simulation(settings, store, question, assumptions, workers)
    allocator = simulation.allocator

    effects = [*question.effects, *(assumptions.effect(p, test) for p in question.points)]
    raters = list(map(allocator.in_whole_blocks, question.raters))
    if raters != list(question.raters):
        notes.append(
            f"The lists are counterbalanced in sets of {allocator.step}, so the number of raters "
            "is rounded up to a multiple of that."
        )
    sizes = [allocator.planned._replace(raters=n) for n in raters] or [allocator.planned]
    search = None
    if question.search is None:
        cases = list(dict.fromkeys(product(sizes, effects)))
        summaries = simulation.run("Simulating", cases, question.run_count)
        checked = [(size, summary) for (size, _), summary in zip(cases, summaries, strict=True)]
    else:
        found, designs = _search(simulation, sizes[0], effects)
        checked = found.checked
        search = SearchResult(question.search, found.conf_low, found.conf_high, designs)
    points = [simulation.point(size, summary) for size, summary in checked]

    plan = simulation.plan
    others = (s for s in allocator.sources if s not in (allocator.baseline, allocator.tested))
    return PowerResults(
        answer=points[0],
        title=f"Power: {design.title}",
        test=test,
        is_corrected=question.is_corrected,
        correction=plan.emotion_correction if test == "emotion" else plan.correction,
        target=question.target,
        source=allocator.tested,
        baseline=allocator.baseline,
        baseline_raters=allocator.planned.raters if allocator.added else None,
        sources=allocator.sources,
        other_effects={source: finite(assumptions.effects.get(source, 0)) for source in others},
        judges=simulation.judges,
        emotion=simulation.emotion,
        top_label="wins" if design.pairs else measure.labels[-1] if measure.labels else None,
        dimension=None if rubric.plain else measure.name,
        top_share=assumptions.top_share(test),
        points_per_log_odds=assumptions.slope,
        design=allocator.dealing if design.factors else None,
        currency=design.crowd.currency,
        seed=question.seed,
        search=search,
        simulated=points,
        assumptions=assumptions.rows(with_judge=test == "self-favoring"),
        notes=[*notes, *_cautions(simulation, points[0].found, points[0].sample)],
        version=__version__,
    )


def _search(
    simulation: Simulation, size: Size, effects: list[float]
) -> tuple[Found, list[Candidate]]:
    search, question = Search(simulation), simulation.question
    if question.search == "effect":
        return search.effect(size), []
    (effect,) = effects
    if question.search == "raters":
        return search.raters(search.rough_size(size, effect), effect), []
    sizes = cheapest(search, question, effect)
    found = search.raters(sizes[0], effect)
    return found, compared(search, sizes, found.checked[0][0].raters)


def _cautions(simulation: Simulation, found: Summary, sample: SampleSize) -> Iterator[str]:
    question, allocator = simulation.question, simulation.allocator
    if question.search and found.power < question.target:
        yield "The search ended under the target. More --runs would steady it."
    if sample.raters < FEW_RATERS * allocator.arms_apart:
        yield (
            f"With fewer than about {FEW_RATERS} raters in an arm, the variances are poorly known, "
            "and the report's p-values are rough. --effect 0 gives the rate of false alarms."
        )
    if question.search in ("raters", "design") and found.conf_low > (1 + question.target) / 2:
        yield "This has power to spare, but the test needs about this many raters to be sound."
    if question.search == "design" and not sample.overlap:
        yield (
            "With no overlap, the report cannot give people's agreement or the adjusted "
            "self-favoring test. To keep those, fix it: --overlap 0.25."
        )
    if allocator.added:
        yield (
            f"Raters who come later were not randomised with those of {allocator.baseline}, so a "
            "change in the pool of raters would look like an effect."
        )
    elif sample.prompts == len(allocator.emotions) and (
        sample.overlap > allocator.planned.overlap + 0.05 and question.search != "design"
    ):
        yield (
            f"The {sample.prompts:,} prompts run out, so the overlap is larger than planned. "
            "To plan with more of them, give --prompts."
        )
