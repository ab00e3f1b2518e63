"""Power by simulation: the study's own lists, the demo's crowd, and the report's own models."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from empathykit._version import __version__
from empathykit.analysis.comparison import Findings
from empathykit.analysis.design import FEW_RATERS
from empathykit.io.results import plain
from empathykit.parallel.workers import Workers
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.cheapest import cheapest, compared
from empathykit.planning.power.pilot import from_pilot, read_pilot
from empathykit.planning.power.question import Question
from empathykit.planning.power.search import Found, Search
from empathykit.planning.power.simulation import Simulation
from empathykit.study.settings import Settings
from empathykit.study.store import Store


def study_power(settings: Settings, store: Store, question: Question, workers: Workers) -> Findings:
    """The answer stands at the top level, and every full simulation under `simulated`."""
    design, test = settings.design, question.test
    rubric = settings.rubric
    dimension = rubric.require(question.dimension or rubric.dimensions[0].name, "--dimension")
    assumptions, notes = Assumptions.of(design, len(dimension.labels)), list[str]()
    if question.pilot is not None:
        pilot = read_pilot(question.pilot, dimension.name)
        assumptions, notes = from_pilot(assumptions, pilot, settings.plan.baseline, test)
    elif not rubric.plain:
        notes.append("The published variances are for another question. A --pilot would be better.")
    if len(rubric.dimensions) > 1:
        notes.append("This is for one dimension. The report's first page corrects over them all.")
    assumptions = assumptions.told(question.assume, design.crowd.minutes)
    simulation = Simulation(settings, store, question, assumptions, workers)
    allocator = simulation.allocator

    effects = [*question.effects, *(assumptions.effect(p, test) for p in question.points)]
    sizes = [allocator.planned._replace(raters=n) for n in question.raters] or [allocator.planned]
    search: dict[str, Any] | None = None
    if question.search is None:
        cases = list(dict.fromkeys(product(sizes, effects)))
        summaries = simulation.run("Simulating", cases, question.run_count)
        checked = [(size, summary) for (size, _), summary in zip(cases, summaries, strict=True)]
    else:
        found, designs = _search(simulation, sizes[0].raters, effects)
        checked = found.checked
        search = {"find": question.search, "conf_low": found.conf_low}
        search |= {"conf_high": found.conf_high, "designs": designs}
    points = [simulation.point(size, summary) for size, summary in checked]

    plan = simulation.plan
    others = (s for s in allocator.sources if s not in (allocator.baseline, allocator.tested))
    results = points[0] | {
        "title": f"Power: {design.title}",
        "test": test,
        "is_corrected": question.is_corrected,
        "correction": plan.emotion_correction if test == "emotion" else plan.correction,
        "target": question.target,
        "source": allocator.tested,
        "baseline": allocator.baseline,
        "baseline_raters": allocator.planned.raters if allocator.added else None,
        "sources": allocator.sources,
        "other_effects": {source: assumptions.effects.get(source, 0.0) for source in others},
        "judges": simulation.judges,
        "emotion": simulation.emotion,
        "top_label": dimension.labels[-1],
        "dimension": None if rubric.plain else dimension.name,
        "top_share": assumptions.top_share(test),
        "currency": design.crowd.currency,
        "seed": question.seed,
        "search": search,
        "simulated": points,
        "assumptions": assumptions.rows(with_judge=test == "self-favoring"),
        "notes": [*notes, *_cautions(simulation, points[0])],
        "version": __version__,
    }
    return {key: plain(value) for key, value in results.items()}


def _search(
    simulation: Simulation, raters: int, effects: list[float]
) -> tuple[Found, list[Findings]]:
    search, question, planned = (
        Search(simulation),
        simulation.question,
        simulation.allocator.planned,
    )
    if question.search == "effect":
        return search.effect(planned._replace(raters=raters)), []
    if question.search == "raters":
        return search.raters(search.scouted(planned, effects[0]), effects[0]), []
    sizes = cheapest(search, question, effects[0])
    found = search.raters(sizes[0], effects[0])
    return found, compared(search, sizes, found.checked[0][0].raters)


def _cautions(simulation: Simulation, point: Findings) -> Iterator[str]:
    question, allocator = simulation.question, simulation.allocator
    if question.search and point["power"] < question.target:
        yield "The search ended under the target. More --runs would steady it."
    if point["raters"] < FEW_RATERS:
        yield (
            f"With fewer than about {FEW_RATERS} raters for a source, the report's p-values are "
            "too small, so this power is overstated. --effect 0 shows by how much."
        )
    if question.search in ("raters", "design") and point["conf_low"] > (1 + question.target) / 2:
        yield "This has power to spare, but the test needs about this many raters to be sound."
    if question.search == "design" and not point["overlap"]:
        yield (
            "With no overlap, the report cannot give people's agreement or the adjusted "
            "self-favoring test. To keep those, fix it: --overlap 0.25."
        )
    if allocator.added:
        yield (
            f"Raters who come later were not randomised with those of {allocator.baseline}, so a "
            "change in the pool of raters would look like an effect."
        )
    elif point["prompts"] == len(allocator.emotions) and (
        point["overlap"] > allocator.planned.overlap + 0.05 and question.search != "design"
    ):
        yield (
            f"The {point['prompts']:,} prompts run out, so the overlap is larger than planned. "
            "To plan with more of them, give --prompts."
        )
