"""What a job would send and cost, found without a call, a key or a change to the study."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from empathykit.llm import money
from empathykit.llm.base import Prompt
from empathykit.runner.calls import Run, T, Work
from empathykit.runner.jobs import Job
from empathykit.study.records import Outcome

_REPLY, _LABEL, _REASONED_LABEL = 60, 8, 70  # tokens, until stored calls show better


def dry_run(
    job: Job, works: Sequence[Work[T]], earlier: Sequence[Outcome], waiting: int, batch: bool
) -> Run:
    spec = job.spec
    used = [u for o in earlier if o.call and (u := money.tokens_used(o.call.usage))]
    total = money.Estimate()
    for work in works:
        guess = _REPLY if work.labels is None else _REASONED_LABEL if work.reasons else _LABEL
        written = fmean(out for _, out in used) if used else guess
        total += money.estimate(spec, [task.prompt for task in work.tasks], written)
    if batch and total.cost:
        total = replace(total, cost=total.cost * spec.profile.batch_price)

    notes = []
    if total.calls:
        if used:
            notes.append(f"The length of a reply is the mean of {len(used):,} that are stored.")
        elif not spec.local:
            notes.append(
                "The length of a reply is a guess, and leaves out hidden reasoning. After a run "
                "with --limit 5 it is measured."
            )
        if lacking := spec.lacks():
            notes.append(f"To run, it needs {lacking}.")
        if objection := spec.profile.objection(spec.request):
            notes.append(f"It would not run: {objection}.")
        notes.append(shown(next(task.prompt for work in works for task in work.tasks)))
    reused = sum(work.reused for work in works)
    return Run(spec.name, 0, reused, 0, {}, waiting=waiting, estimate=total, notes=tuple(notes))


def shown(prompt: Prompt) -> str:
    lines = ["Its first prompt:"]
    for message in prompt.messages:
        lines += [f"  [{message['role']}]", *(f"  | {x}" for x in message["content"].splitlines())]
    return "\n".join(lines)
