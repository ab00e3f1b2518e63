"""What a report is made from, read from a study or from a bare table of ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from empathykit.analysis.flaws import flaws
from empathykit.analysis.missing.in_study import absent_in_study
from empathykit.analysis.plans import check_margin, read_plan, resolved, under_plan
from empathykit.analysis.ratings import Ratings, Reading
from empathykit.analysis.ratings.long import Given, table_of
from empathykit.analysis.ratings.table import labels_of
from empathykit.analysis.scales.guesses import Guesses, guesses_in
from empathykit.analysis.scales.totals import Score, totals_of, with_totals
from empathykit.errors import EmpathyKitError, listing
from empathykit.report import provenance
from empathykit.study.records import HUMAN, PLAIN, transcript
from empathykit.study.settings import PLAN, Settings
from empathykit.study.settings.plan import Plan, PlannedTotal
from empathykit.study.store.contents import Contents
from empathykit.study.views.exclusions import People
from empathykit.study.views.flow import FlowStep, participant_flow
from empathykit.study.views.tables import ratings_table


@dataclass(frozen=True)
class Inputs:
    title: str
    parts: list[Ratings]  # of each dimension on which some rating counts
    plan: Plan  # resolved against them
    flow: list[FlowStep]
    study: provenance.StudyDetails | None = None
    overview_notes: list[str] | None = None  # None with one dimension, which has no overview
    totals: Sequence[Score] = ()  # each is among the parts, if it has any score

    @cached_property
    def guesses(self) -> Guesses | None:
        return guesses_in(self.parts)


def of_study(settings: Settings, contents: Contents) -> Inputs:
    frame = ratings_table(settings, contents, with_excluded=True, columns=settings.plan.columns)
    if frame["excluded"].all():
        raise EmpathyKitError(
            "The study has no ratings yet that count. Run `empathykit judge` or `empathykit import "
            "FILE` first; `empathykit status` shows what else is missing."
        )
    parts = _by_dimension(settings, contents, frame)
    place = settings.root / PLAN
    parts, totals = with_totals(parts, _totals_with_ratings(settings, parts), place)
    bounds = {dimension.name: dimension.bounds for dimension in settings.rubric.dimensions}
    bounds |= {total.name: total.bounds for total in totals}
    if len(totals) == len(settings.rubric.totals) + len(settings.plan.totals):
        check_margin(settings.plan, bounds, place)
    plan = plan_in(settings, contents, [judge for part in parts for judge in part.judges])
    flow = participant_flow(People(settings, contents))
    study = provenance.of_study(settings, contents, any(part.simulated for part in parts))
    if len(settings.rubric.dimensions) == 1:
        return Inputs(settings.design.title, parts, plan, flow, study)
    notes = provenance.notes(contents)
    if unrated := [n for n in settings.rubric.scales if n not in {p.dimension for p in parts}]:
        notes.append(
            f"No rating counts yet on {listing(unrated, 30)}, so there is no report on it."
        )
    return Inputs(settings.design.title, parts, plan, flow, study, notes, totals)


def plan_in(settings: Settings, contents: Contents, judges: Sequence[str]) -> Plan:
    """The study's plan, resolved. `judges` are those that have answered."""
    sources = [*contents.sources, *(model.name for model in settings.models), *contents.retired]
    plan = settings.plan
    if plan.baseline == HUMAN and HUMAN not in sources:  # no prompt came with a human reply
        plan = plan.model_copy(update={"baseline": sources[0]})
    return resolved(
        plan,
        list(dict.fromkeys(sources)),
        list(dict.fromkeys([*judges, *(judge.name for judge in settings.judges)])),
        settings.root / PLAN,
        _same_models(contents),
    )


def of_table(given: Given, plan_file: Path | None, reading: Reading) -> Inputs:
    cells = table_of(given, reading)
    read = under_plan(cells, reading, read_plan(plan_file), plan_file or "--scale")
    every, parts, plan = read.dimensions, read.parts, read.plan
    table = pd.concat([part.in_order(with_excluded=True) for part in every])
    title = "Ratings" if cells.is_frame else f"Ratings in {Path(cells.name).name}"
    flow = flow_in(table)
    if len(every) == 1:
        return Inputs(title, parts, plan, flow)
    parts = [replace(part, dimension=part.dimension or PLAIN) for part in parts]
    shared = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    if gone := [part.dimension or PLAIN for part in every if part.in_order().empty]:
        shared.append(f"Every rating of {listing(gone, 30)} is marked as excluded.")
    return Inputs(title, parts, plan, flow, overview_notes=shared, totals=read.totals)


def flow_in(table: pd.DataFrame) -> list[FlowStep]:
    """What a bare table shows of participant flow, which is nothing unless it marks exclusions."""
    people = table[table["rater_kind"] == "human"]
    kept = people[~people["excluded"]]
    if len(kept) == len(people):
        return []
    before, after = people["rater"].nunique(), kept["rater"].nunique()
    return [
        FlowStep("In the table", before, len(people)),
        FlowStep("Marked as excluded", before - after, len(people) - len(kept)),
        FlowStep("Analysed", after, len(kept)),
    ]


def texts_in(contents: Contents) -> dict[tuple[str, str], str]:
    return {
        key: transcript(response.turns) if response.turns else response.text or ""
        for key, response in contents.responses.items()
    }


def _by_dimension(settings: Settings, contents: Contents, frame: pd.DataFrame) -> list[Ratings]:
    texts = texts_in(contents)
    prompts = {name: item.utterance for name, item in contents.items.items()}
    frame = frame.merge(flaws(contents.responses.values()))
    return [
        Ratings(
            rows,
            labels_of(dimension),
            contents.sources,
            bool(rows["simulated"].any()),
            provenance.notes(contents, dimension.name),
            texts,
            prompts,
            None if settings.rubric.plain else dimension.name,
            dimension.question,
            dimension.higher_is_better,
            frozenset(contents.example_items),
            continuous=dimension.slider is not None,
            columns=tuple(settings.plan.columns),
            absent=absent_in_study(contents, dimension.name),
        )
        for dimension in settings.rubric.dimensions
        if not (rows := frame[frame["dimension"] == dimension.name])["excluded"].all()
    ]


def _totals_with_ratings(settings: Settings, parts: Sequence[Ratings]) -> list[PlannedTotal]:
    """A total waits until each of its dimensions has ratings."""
    rubric, rated = settings.rubric, {part.dimension for part in parts}
    where = str(settings.root / PLAN)
    return [
        total
        for total in totals_of(settings)
        if rated.issuperset([rubric.require(name, where).name for name in total.of])
    ]


def _same_models(contents: Contents) -> dict[str, list[str]]:
    """For each judge, the sources that ask for the same model, whatever they are called."""
    recipes = contents.recipes.values()
    return {
        judge.name: [r.name for r in recipes if r.stage == "generate" and r.model == judge.model]
        for judge in recipes
        if judge.stage == "judge"
    }
