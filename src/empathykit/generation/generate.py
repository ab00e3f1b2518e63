"""The `generate` stage: each model answers each prompt once."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError
from empathykit.generation.labelled import take_over
from empathykit.generation.lengths import HUMAN_WORDS, length_values, length_warning
from empathykit.llm.base import Reply
from empathykit.llm.spec import ModelSpec
from empathykit.runner.calls import Run, Task, Work, Workload, prompt_hash, still_to_do
from empathykit.runner.jobs import Job, run_jobs
from empathykit.runner.options import Options
from empathykit.study.records import Item, Response, digest
from empathykit.study.settings import DESIGN, MODELS, Settings, match_name
from empathykit.study.settings.templates import Template
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import call_warnings, outcomes_of

_VARIABLES = ("emotional_reactions", "interpretations", HUMAN_WORDS)
_REPLY_TOKENS = 60


def generation_job(settings: Settings, spec: ModelSpec) -> Job:
    named_in = f"{settings.root / MODELS}, 'template' of {spec.name}"
    folder = settings.root / "prompts" / "generation"
    template = Template.load(folder, spec.template or "empathy", named_in)
    return Job("generate", spec, template, _VARIABLES, ("utterance", "situation"), {})


def generation_jobs(settings: Settings, conversations: bool) -> list[Job]:
    """The configured ones. No model is asked to generate in a study of whole `conversations`."""
    return [] if conversations else [generation_job(settings, spec) for spec in settings.models]


def generate(store: Store, jobs: Sequence[Job], options: Options) -> list[Run]:
    store.load().require_replies()
    return run_jobs(store, "generating", jobs, partial(_workload, store, options, set()), options)


def _workload(
    store: Store, options: Options, warned: set[str], job: Job, contents: Contents
) -> Workload[Response]:
    """`warned` has this command's warnings so far, since several models often share a template."""
    _protect_source(job, contents)
    items = {item.id: item for item in contents.first_items(options.limit)}
    if job.labels is not None:
        items = {name: item for name, item in items.items() if name in job.labels}
    earlier = outcomes_of(job.recipe, contents)
    copies = take_over(job, contents, None if options.dry_run else store)
    tried = {response.item: response for response in (*earlier, *copies)}
    tasks = [_task(job, items[name], contents) for name in still_to_do(items, tried)]
    works = [Work(tasks, _REPLY_TOKENS, reused=len(items) - len(tasks))]
    review = partial(_review, store, job)
    notes = []
    if options.dry_run and tasks:
        warning = length_warning(job.template, contents)
        if warning and warning not in warned:
            warned.add(warning)
            notes.append(warning)
    return Workload(
        "generate", job.spec, store.responses, works, _fill, earlier, review=review, notes=notes
    )


def _task(job: Job, item: Item, contents: Contents) -> Task[Response]:
    prompt = job.prompt(item, length_values(job.template, item, contents))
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


def _review(store: Store, job: Job) -> list[str]:
    contents = store.load()
    notes = call_warnings(outcomes_of(job.recipe, contents))
    if job.labels is not None and (missing := len(contents.items.keys() - job.labels.keys())):
        notes.append(f"Prompts with no label, or no majority, are not asked: {missing:,}.")
    return notes


def _protect_source(job: Job, contents: Contents) -> None:
    """A new version must never take the place of responses that cannot be made or rated again."""
    if contents.design.sources.is_retired(job.spec.name):
        raise EmpathyKitError(f"it is retired. Take it out of `retired` in {DESIGN} first.")
    name = match_name(job.spec.name, contents.sources)
    if name is None:
        return
    if ("generate", name) not in contents.recipes:
        raise EmpathyKitError(f"the study has a source '{name}' already. Give this one a new name.")
    current = contents.recipes["generate", name].id
    if current in contents.rated_by_people and current != job.recipe.id:
        what = "its model, settings or template" + (", or a label," if job.labels else "")
        raise EmpathyKitError(
            f"{what} changed, but people have rated its responses. "
            "Change them back (data/recipes.jsonl has them), or give the new version its own name."
        )
