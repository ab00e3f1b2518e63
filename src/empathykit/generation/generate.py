"""The `generate` stage: each model answers each prompt once."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from empathykit.applicability.generating import take_over, under_labels, unlabelled
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Reply
from empathykit.runner.calls import Run, Task, Work, prompt_hash, still_to_do
from empathykit.runner.jobs import Job
from empathykit.runner.loop import Mode, Stage, run_jobs
from empathykit.study.records import Item, Response, digest
from empathykit.study.settings import match_name
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import mixed_models, outcomes_of


def generate(store: Store, jobs: Sequence[Job], limit: int | None, mode: Mode) -> list[Run]:
    store.load().require_replies()
    plan = partial(_plan, limit=limit, store=None if mode.dry_run else store)
    return run_jobs(
        store, Stage(store.responses, plan, _fill, _review), under_labels(store, jobs), mode
    )


def _plan(
    job: Job, contents: Contents, limit: int | None, store: Store | None
) -> list[Work[Response]]:
    _protect_source(job, contents)
    items = {item.id: item for item in contents.first_items(limit)}
    if job.labels is not None:
        items = {name: item for name, item in items.items() if name in job.labels}
    known = [*contents.every_response, *take_over(job, contents, store)]
    tried = {r.item: r for r in known if r.recipe == job.recipe.id}
    tasks = [_task(job, items[name]) for name in still_to_do(items, tried)]
    return [Work(tasks, _fill, reused=len(items) - len(tasks))]


def _task(job: Job, item: Item) -> Task[Response]:
    prompt = job.prompt(item)
    blank = Response(
        id=digest(job.recipe.id, item.id, prompt_hash(prompt)),
        item=item.id,
        source=job.spec.name,
        source_kind="llm",
        recipe=job.recipe.id,
        applicable=None if job.labels is None else dict(job.labels[item.id]),
    )
    return Task(prompt, blank)


def _fill(response: Response, reply: Reply) -> Response:
    if reply.failure or response.call is None:
        return response
    raw = None if reply.raw == reply.text else reply.raw
    return replace(response, text=reply.text, call=replace(response.call, text=raw))


def _review(job: Job, contents: Contents) -> list[str]:
    return [*mixed_models(outcomes_of(job.recipe, contents)), *unlabelled(job, contents)]


def _protect_source(job: Job, contents: Contents) -> None:
    """A new version must never take the place of responses that cannot be made or rated again."""
    name = match_name(job.spec.name, contents.sources)
    if name is None:
        return
    if ("generate", name) not in contents.recipes:
        raise EmpathyKitError(f"the study has a source '{name}' already. Give this one a new name.")
    current = contents.recipes["generate", name].id
    if current in contents.rated_by_people and current != job.recipe.id:
        what = "its model, settings or template" + ", or a label," * bool(job.labels)
        raise EmpathyKitError(
            f"{what} changed, but people have rated its responses. "
            "Change them back (data/recipes.jsonl has them), or give the new version its own name."
        )
