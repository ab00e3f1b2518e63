"""The `judge` stage: each judge rates each response, one question a call, blind to its source."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

from msgspec.structs import replace

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.judges import prompt as judge_prompt
from empathykit.io import files
from empathykit.llm.base import Prompt, Reply
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Run, Task, Work, prompt_hash, still_to_do
from empathykit.runner.jobs import Job, make_job
from empathykit.runner.loop import Mode, Stage, run_jobs
from empathykit.study.records import PLAIN, Rating, Response, digest, topic
from empathykit.study.settings import DESIGN, INSTRUCTIONS, Scale, Settings
from empathykit.study.settings.examples import filled_in
from empathykit.study.settings.layout import reference
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import mixed_models
from empathykit.study.views.judge_checks import checks


def run_judges(
    settings: Settings, store: Store, specs: Sequence[ModelSpec], limit: int | None, mode: Mode
) -> list[Run]:
    conversations = store.load().has_conversations
    jobs = [make_job(settings, "judge", spec, conversations) for spec in specs]
    if conversations and settings.rubric.plain and _asks_of_a_reply(settings):
        say(
            f"Warning: {INSTRUCTIONS} or the question in {DESIGN} still speaks of a single reply, "
            "and the judges will see whole conversations. Reword both, or name a rubric."
        )
    plan = partial(_plan, rubric=settings.rubric, limit=limit)
    return run_jobs(store, Stage(store.ratings, plan, _fill, _review), jobs, mode)


def _asks_of_a_reply(settings: Settings) -> bool:
    """Whether the question or the instructions are still those of a new study."""
    own, first = settings.root / INSTRUCTIONS, reference() / INSTRUCTIONS
    is_unchanged = own.is_file() and files.read_text(own) == files.read_text(first)
    return is_unchanged or settings.design.scale.question == Scale().question


def _plan(job: Job, contents: Contents, rubric: Rubric, limit: int | None) -> list[Work[Rating]]:
    contents.require_rubric(rubric)
    asker, spec = Asker(job, contents), job.judging
    # Prompt by prompt, so that a run that stops early has covered every source alike.
    items = [item for item in contents.first_items(limit) if item.id not in asker.held_out]
    dialogues = [
        [r for source in contents.sources if (r := contents.responses.get((item.id, source)))]
        for item in items
    ]
    own = [rating for rating in contents.every_rating if rating.recipe == job.recipe.id]
    by_scale = defaultdict(list)
    for name, labels in rubric.scales.items():
        by_scale[labels].append(name)

    def work(
        responses: Sequence[Response], repeats: int, labels: tuple[str, ...], reverse: bool
    ) -> Work[Rating]:
        wanted = product(responses, by_scale[labels], range(repeats))
        asked = {f"{topic(r.id, name)}/{at}": (r, name, at) for r, name, at in wanted}
        tried = {f"{r.topic}/{r.repeat or 0}": r for r in own if bool(r.reverse) == reverse}
        tasks = [_task(asker, labels, *asked[key], reverse) for key in still_to_do(asked, tried)]
        shown = labels[::-1] if reverse else labels
        return Work(tasks, _fill, len(asked) - len(tasks), shown, reasons=spec.reasons)

    every = [response for own in dialogues for response in own]
    sample = _spread(dialogues)[: spec.order_check]
    return [
        *(work(every, spec.repeats, labels, reverse=False) for labels in by_scale),
        *(work(sample, 1, labels, reverse=True) for labels in by_scale),
    ]


class Asker:
    """Writes one judge's prompts for one study."""

    def __init__(self, job: Job, contents: Contents) -> None:
        if contents.has_conversations and not job.template.uses("conversation"):
            raise EmpathyKitError(
                f"this study rates whole conversations, and {job.template.path} shows a single "
                "reply. Leave the judge's `template` out, or use `conversation` in it."
            )
        self.job, self._items = job, contents.items
        self._questions = {each["name"]: each for each in judge_prompt.questions_in(job.constants)}
        examples = job.constants.get("examples", ())
        self._examples = [filled_in(each, contents.items, contents.responses) for each in examples]
        self.held_out = contents.items_among(judge_prompt.held_out(job.constants))

    def prompt(self, response: Response, dimension: str = PLAIN, reverse: bool = False) -> Prompt:
        item, question = self._items[response.item], self._questions[dimension]
        values = judge_prompt.values_for(
            self.job.constants, question, self._examples, item, response, reverse
        )
        return self.job.prompt(item, values)


def _spread(dialogues: Sequence[Sequence[Response]]) -> list[Response]:
    """One response to each dialogue before any has two, taking the sources in turn."""
    turns = [
        ((at - number) % len(own), number, response)
        for number, own in enumerate(dialogues)
        for at, response in enumerate(own)
    ]
    return [response for *_, response in sorted(turns, key=lambda turn: turn[:2])]


def _task(
    asker: Asker,
    labels: tuple[str, ...],
    response: Response,
    dimension: str,
    repeat: int,
    reverse: bool,
) -> Task[Rating]:
    job, prompt = asker.job, asker.prompt(response, dimension, reverse)
    variant = ["reverse"] if reverse else [f"repeat {repeat}"] if repeat else []
    blank = Rating(
        id=digest(job.recipe.id, topic(response.id, dimension), prompt_hash(prompt), *variant),
        item=response.item,
        source=response.source,
        response=response.id,
        rater=job.spec.name,
        rater_kind="llm",
        dimension=dimension,
        scale=labels,
        repeat=repeat or None,
        reverse=reverse or None,
        recipe=job.recipe.id,
    )
    return Task(dataclasses.replace(prompt, sample=repeat), blank)


def _fill(rating: Rating, reply: Reply) -> Rating:
    """The record is always in the scale's own order, whichever the judge saw."""
    if reply.choice is None:
        return rating
    step = -1 if rating.reverse else 1
    return replace(
        rating,
        rating=range(1, len(rating.scale) + 1)[::step][reply.choice],
        probabilities=reply.probabilities and reply.probabilities[::step],
        label_mass=reply.label_mass,
        reason=reply.reason,
    )


def _review(job: Job, contents: Contents) -> list[str]:
    current = {response.id for response in contents.responses.values()}
    own = [r for r in contents.every_rating if r.recipe == job.recipe.id and r.response in current]
    examples = len(contents.items_among(judge_prompt.held_out(job.constants)))
    notes = [f"It does not rate the prompts that are its examples: {examples:,}."] * bool(examples)
    return [*notes, *mixed_models(own), *checks(own)]
