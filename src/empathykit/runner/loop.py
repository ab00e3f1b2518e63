"""Runs a stage's jobs: finds what each is missing, and has it made, batched or only priced."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

from empathykit.errors import EmpathyKitError
from empathykit.llm import open_model
from empathykit.llm.money import Budget
from empathykit.progress import say
from empathykit.runner.calls import Fill, Keeper, Run, T, Work, ask_into
from empathykit.runner.dry_run import dry_run
from empathykit.runner.jobs import Job
from empathykit.runner.provider_batches import Tickets
from empathykit.study.settings import match_name
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.journal import Journal
from empathykit.study.views.call_notes import outcomes_of, served_models


@dataclass(frozen=True)
class Mode:
    dry_run: bool = False
    batch: bool = False
    budget: Budget = field(default_factory=Budget)


@dataclass(frozen=True)
class Stage(Generic[T]):
    """What `generate` and `judge` each bring to a run."""

    journal: Journal[T]
    plan: Callable[[Job, Contents], Sequence[Work[T]]]
    fill: Fill[T]
    review: Callable[[Job, Contents], Sequence[str]]  # what to say of all that the job has made


def run_jobs(store: Store, stage: Stage[T], jobs: Sequence[Job], mode: Mode) -> list[Run]:
    """One model that cannot run does not hold up the others; it is reported at the end."""
    store.load().first_items()  # without prompts, no job can run
    runs: list[Run] = []
    problems = []
    for job in jobs:
        doing = "generating" if job.stage == "generate" else "judging with"
        try:
            if mode.batch:
                _require_batches(job)
            if mode.dry_run:
                runs.append(_price(store, stage, job, mode))
                continue
            with store.working_on(f"{doing} {job.spec.name}"):
                _run(store, stage, job, mode, runs.append)
        except EmpathyKitError as error:
            problems.append(f"{job.spec.name}: {error}")
    if problems:
        for run in runs:
            say(str(run))
        raise EmpathyKitError("\n".join(problems))
    return runs


def _require_batches(job: Job) -> None:
    if job.spec.local or not job.spec.profile.batch:
        where = "a local model" if job.spec.local else job.spec.profile.name
        raise EmpathyKitError(
            f"{where} has no Batch API of OpenAI's kind. Run it without --batch, and choose the "
            "models to batch with --model NAME."
        )


def _price(store: Store, stage: Stage[T], job: Job, mode: Mode) -> Run:
    contents, tickets = store.load(), Tickets(store.folder)
    _refuse_twin(job, contents)
    own = tickets.of(job.stage, job.spec.name)
    waiting = {r.id for t in own for r in Journal(tickets.blanks(t), stage.journal.kind).read()}
    works = _without(stage.plan(job, contents), waiting)
    return dry_run(job, works, outcomes_of(job.recipe, contents), len(waiting), mode.batch)


def _run(store: Store, stage: Stage[T], job: Job, mode: Mode, tell: Callable[[Run], None]) -> None:
    with store.writing():  # `items --replace` either sees this run or has finished
        contents = store.load()
    _refuse_twin(job, contents)
    spec, tickets = job.spec, Tickets(store.folder)
    earlier = outcomes_of(job.recipe, contents)
    keeper = Keeper(store, stage.journal, spec.name, served_models(earlier))
    works = stage.plan(job, contents)
    reused = sum(work.reused for work in works)

    notes = []

    def summary() -> Run:
        return keeper.run(reused, sum(t.count for t in tickets.of(job.stage, spec.name)))

    try:
        if tickets.of(job.stage, spec.name):
            from empathykit.runner.batches import Batches

            # Looking in on a batch costs nothing, so a run that finds one starts no other work.
            if batched := Batches(job, stage.journal, keeper).collect(stage.fill):
                if left := sum(len(work.tasks) for work in _without(works, batched)):
                    notes.append(f"{left:,} other calls are left for a run that finds no batch.")
                works = []
        works = [work for work in works if work.tasks]
        is_proven = any(not outcome.failure for outcome in earlier)
        if works and mode.batch:
            from empathykit.llm.endpoint.client import Endpoint
            from empathykit.runner.batches import Batches

            endpoint = Endpoint(spec, mode.budget, is_proven)
            _make_current(store, job, contents)
            for work in works:
                Batches(job, stage.journal, keeper).submit(work, endpoint, mode.budget)
        else:
            model = open_model(spec, mode.budget, is_proven) if works else None
            _make_current(store, job, contents)
            if model:
                failed = {outcome.id for outcome in earlier if outcome.failure}
                fresh = _without(works, failed)  # of every kind, before any that failed before
                retries = _without(works, {task.blank.id for w in fresh for task in w.tasks})
                ask_into(keeper, spec, fresh + retries, model)
    except EmpathyKitError:
        if (run := summary()).new or run.waiting or run.cost:
            tell(run)
        raise
    run = summary()
    tell(replace(run, notes=(*run.notes, *notes, *stage.review(job, store.load()))))


def _without(works: Sequence[Work[T]], ids: Collection[str]) -> list[Work[T]]:
    return [replace(w, tasks=[t for t in w.tasks if t.blank.id not in ids]) for w in works]


def _refuse_twin(job: Job, contents: Contents) -> None:
    names = (name for stage, name in contents.recipes if stage == job.stage)
    if (name := match_name(job.spec.name, names)) not in (None, job.spec.name):
        raise EmpathyKitError(f"the study has '{name}' already. Spell it so, or use another name.")


def _make_current(store: Store, job: Job, contents: Contents) -> None:
    recipe = job.recipe
    earlier = [r for r in contents.recipe_log if (r.stage, r.name) == (recipe.stage, recipe.name)]
    if earlier and earlier[-1].id != recipe.id:
        say(
            f"{recipe.name}: its model, settings or template changed. What the earlier version "
            "made stays stored, and counts again if you change them back and rerun."
        )
    if not earlier or (earlier[-1].id, earlier[-1].base_url) != (recipe.id, recipe.base_url):
        with store.writing():
            store.recipes.append([recipe])
