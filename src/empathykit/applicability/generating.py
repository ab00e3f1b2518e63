"""Templates that depend on whether a prompt calls for empathy.

One version of a source never holds two answers to a prompt, made under different labels. When a
label changes, the source gets a new version, which takes over the answers that still apply.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from msgspec import structs

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.framework import DIMENSIONS
from empathykit.errors import EmpathyKitError
from empathykit.progress import say
from empathykit.runner.jobs import Job
from empathykit.study.records import Response, digest
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents


def under_labels(store: Store, jobs: Sequence[Job]) -> list[Job]:
    """Each job with the prompts' present labels, as the version of its source that fits them."""
    return [_labelled(store, job) for job in jobs]


def _labelled(store: Store, job: Job) -> Job:
    used = [dimension for dimension in DIMENSIONS if job.template.uses(dimension)]
    if not used:
        return job
    contents = store.load()
    labelling = Labelling(store, contents)
    try:
        given = {dimension: labelling.of_prompts(dimension)[1] for dimension in used}
    except EmpathyKitError as error:
        raise EmpathyKitError(f"{job.template.path} depends on labels. {error}") from None
    labels = {
        item: {dimension: given[dimension][item] for dimension in used}
        for item in contents.items
        if all(item in given[dimension] for dimension in used)
    }
    if not labels:
        raise EmpathyKitError(
            f"{job.template.path} depends on labels, and no prompt has one on "
            f"{' and '.join(used)}. `empathykit applicability labels` shows what there is."
        )
    job = replace(job, labels=labels)
    made = _versions(job, contents)
    fitting = [at for at, own in enumerate(made) if all(_fits(r, job, True) for r in own)]
    fitting.sort(key=lambda at: made[at][0].recipe in contents.rated_by_people)
    return replace(job, revision=fitting[-1] if fitting else len(made))


def take_over(job: Job, contents: Contents, store: Store | None) -> list[Response]:
    """Copies other versions' answers to prompts whose label is the same, into `store` if given."""
    if job.labels is None:
        return []
    earlier = [response for own in _versions(job, contents) for response in own]
    done = {response.item for response in earlier if response.recipe == job.recipe.id}
    copies = {
        r.item: structs.replace(
            r,
            id=digest(job.recipe.id, r.item, r.call.prompt_hash),
            recipe=job.recipe.id,
            call=structs.replace(r.call, cost=None, usage=None),  # it was paid for once
        )
        for r in earlier
        if r.call and r.item not in done and _fits(r, job, False)
    }
    if copies and store:
        say(f"{job.spec.name}: labels have changed, and {len(copies):,} answers still apply.")
        with store.writing():
            store.responses.append_all(copies.values())
    return list(copies.values())


def unlabelled(job: Job, contents: Contents) -> list[str]:
    missing = 0 if job.labels is None else len(contents.items.keys() - job.labels.keys())
    return [f"Prompts with no label, or no majority, are not asked: {missing:,}."] * bool(missing)


def _versions(job: Job, contents: Contents) -> list[list[Response]]:
    """The answers of each version that differs from the job in its labels alone."""
    made = []
    for revision in count():
        recipe = replace(job, revision=revision).recipe.id
        if not (
            own := [r for r in contents.every_response if r.recipe == recipe and not r.failure]
        ):
            break
        made.append(own)
    return made


def _fits(response: Response, job: Job, if_unlabelled: bool) -> bool:
    now = (job.labels or {}).get(response.item)
    return if_unlabelled if now is None else response.applicable == now
