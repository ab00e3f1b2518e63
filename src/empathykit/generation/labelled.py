"""The versions of a source whose template depends on the prompts' labels.

One version of a source never holds two answers to a prompt, made under different labels. When a
label changes, the source gets a new version, which takes over the answers that still apply.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from msgspec import structs

from empathykit.progress import say
from empathykit.runner.jobs import Job
from empathykit.study.records import Response, digest
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents


def with_labels(job: Job, labels: Mapping[str, Mapping[str, bool]], contents: Contents) -> Job:
    """The job under these labels, as the version of its source that fits them."""
    job = replace(job, labels=labels)
    made = _versions(job, contents)
    fitting = [at for at, answers in enumerate(made) if all(_fits(r, job, True) for r in answers)]
    fitting.sort(key=lambda at: made[at][0].recipe in contents.rated_by_people)
    return replace(job, revision=fitting[-1] if fitting else len(made))


def take_over(job: Job, contents: Contents, store: Store | None) -> list[Response]:
    """Copies other versions' answers to prompts whose label is the same, into `store` if given."""
    if job.labels is None:
        return []
    earlier = [response for answers in _versions(job, contents) for response in answers]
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


def _versions(job: Job, contents: Contents) -> list[list[Response]]:
    """The answers of each version that differs from the job in its labels alone."""
    made = []
    for revision in count():
        recipe = replace(job, revision=revision).recipe.id
        answers = [r for r in contents.every_response if r.recipe == recipe and not r.failure]
        if not answers:
            break
        made.append(answers)
    return made


def _fits(response: Response, job: Job, if_unlabelled: bool) -> bool:
    now = (job.labels or {}).get(response.item)
    return if_unlabelled if now is None else response.applicable == now
