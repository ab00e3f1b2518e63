"""Runs a command's models in turn. One that cannot run does not hold up the others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Prompt
from empathykit.progress import say
from empathykit.runner.calls import Run, T, Workload
from empathykit.runner.model_run import ModelRun, without
from empathykit.runner.options import Options
from empathykit.study.store import Store


class Problems(dict[str, str]):
    """Why each model stopped, by its name, to be reported when the others have run."""

    @contextmanager
    def noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except EmpathyKitError as error:
            self[name] = str(error)

    def raise_any(self, runs: Iterable[Run]) -> None:
        """What was done is said first, since the caller will get no result."""
        if self:
            for run in runs:
                if run.name not in self or run.new or run.waiting or run.cost:
                    say(str(run))
            raise EmpathyKitError("\n".join(f"{name}: {why}" for name, why in self.items()))


def run_models(
    store: Store, doing: str, plans: Mapping[str, Callable[[], Workload[T]]], options: Options
) -> list[Run]:
    """Each of `plans` reads what the model of that name has left to do.

    It is called under a lock named by `doing` and the model, so no two commands pay for one call.
    """
    runs: list[Run] = []
    problems = Problems()
    for name, plan in plans.items():
        with problems.noting(name):
            if options.dry_run:
                runs.append(_dry_run(_begin(store, plan(), options)))
                continue
            with store.working_on(f"{doing} {name}"):
                model = _begin(store, plan(), options)
                try:
                    runs.append(_run(model))
                except EmpathyKitError:
                    runs.append(model.summary())
                    raise
    problems.raise_any(runs)
    return runs


def _begin(store: Store, workload: Workload[T], options: Options) -> ModelRun[T]:
    if options.batch and not workload.spec.has_batches:
        where = "a local model" if workload.spec.local else workload.spec.profile.name
        raise EmpathyKitError(
            f"{where} has no Batch API of OpenAI's kind. Run it without --batch, and choose the "
            "models to batch with --model NAME."
        )
    return ModelRun(store, workload, options)


def _run(model: ModelRun[T]) -> Run:
    workload, notes = model.workload, []
    batched = model.collect()
    works = without(workload.works, batched)
    if batched and works:  # looking in on a batch costs nothing, so no other work is started
        left = sum(len(work.tasks) for work in works)
        notes.append(f"{left:,} other calls are left for a run that finds no batch.")
        works = []
    if works:
        model.open()
    workload.register()
    if works:
        model.send(works)
    run = model.summary()
    return replace(run, notes=(*run.notes, *notes, *workload.review(), *workload.notes))


def _dry_run(model: ModelRun[T]) -> Run:
    run = model.estimate()
    notes = [*model.workload.notes, *run.notes]
    if works := model.unsent():
        notes.append(_shown(works[0].tasks[0].prompt))
    return replace(run, notes=tuple(notes))


def _shown(prompt: Prompt) -> str:
    lines = ["Its first prompt:"]
    for message in prompt.messages:
        lines += [f"  [{message['role']}]", *(f"  | {x}" for x in message["content"].splitlines())]
    return "\n".join(lines)
