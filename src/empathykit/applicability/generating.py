"""Gives the prompts' labels to templates that depend on whether a prompt calls for empathy."""

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.framework import DIMENSIONS
from empathykit.errors import EmpathyKitError
from empathykit.generation.labelled import with_labels
from empathykit.runner.jobs import Job
from empathykit.study.store import Store


def under_labels(store: Store, job: Job) -> Job:
    """The job with the prompts' present labels, as the version of its source that fits them."""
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
    return with_labels(job, labels, contents)
