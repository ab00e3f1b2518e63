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
from empathykit.runner.calls import Run, Task, Work, Workload, prompt_hash, still_to_do
from empathykit.runner.jobs import Job, run_jobs
from empathykit.runner.options import Options, choose_specs
from empathykit.study.records import PLAIN, Rating, Response, digest, topic
from empathykit.study.settings import DESIGN, INSTRUCTIONS, JUDGES, Scale, Settings
from empathykit.study.settings.examples import filled_in
from empathykit.study.settings.layout import reference
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.settings.rubric import Rubric
from empathykit.study.settings.templates import Template
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import mixed_models
from empathykit.study.views.judge_checks import checks

_LABEL_TOKENS, _REASONED_LABEL_TOKENS = 8, 70


def judge_job(settings: Settings, spec: ModelSpec, conversations: bool = False) -> Job:
    """With `conversations`, the default template shows a whole one."""
    assert isinstance(spec, JudgeSpec)
    folder = settings.root / "prompts" / "judge"
    name = spec.template or judge_prompt.default_template(settings, spec, conversations)
    if not spec.template and name.startswith("rubric") and not any(folder.glob(f"{name}.*")):
        folder = reference() / "prompts" / "judge"  # the study is older than this template
    template = Template.load(folder, name, f"{settings.root / JUDGES}, 'template' of {spec.name}")
    constants = judge_prompt.constants_of(settings, spec, template)
    return Job(
        "judge", spec, template, judge_prompt.VARIABLES, ("reply", "conversation"), constants
    )


def judge_jobs(settings: Settings, conversations: bool) -> list[Job]:
    """The configured ones."""
    return [judge_job(settings, spec, conversations) for spec in settings.judges]


def run_judges(settings: Settings, store: Store, options: Options) -> list[Run]:
    specs = choose_specs(settings, "judge", options)
    conversations = store.load().has_conversations
    jobs = [judge_job(settings, spec, conversations) for spec in specs]
    if conversations and settings.rubric.plain and _asks_of_a_reply(settings):
        say(
            f"Warning: {INSTRUCTIONS} or the question in {DESIGN} still speaks of a single reply, "
            "and the judges will see whole conversations. Reword both, or name a rubric."
        )
    plan = partial(_workload, store, settings.rubric, options.limit)
    return run_jobs(store, "judging with", jobs, plan, options)


def _asks_of_a_reply(settings: Settings) -> bool:
    """Whether the question or the instructions are still those of a new study."""
    path, first = settings.root / INSTRUCTIONS, reference() / INSTRUCTIONS
    is_unchanged = path.is_file() and files.read_text(path) == files.read_text(first)
    return is_unchanged or settings.design.scale.question == Scale().question


def _workload(
    store: Store, rubric: Rubric, limit: int | None, job: Job, contents: Contents
) -> Workload[Rating]:
    contents.require_rubric(rubric)
    prompts, spec = JudgePrompts(job, contents), job.spec
    assert isinstance(spec, JudgeSpec)
    # Prompt by prompt, so that a run that stops early has covered every source alike.
    items = [item for item in contents.first_items(limit) if item.id not in prompts.held_out]
    dialogues = [
        [r for source in contents.sources if (r := contents.responses.get((item.id, source)))]
        for item in items
    ]
    earlier = [rating for rating in contents.every_rating if rating.recipe == job.recipe.id]
    by_scale = defaultdict(list)
    for name, labels in rubric.scales.items():
        by_scale[labels].append(name)

    def work(
        responses: Sequence[Response], repeats: int, labels: tuple[str, ...], reverse: bool
    ) -> Work[Rating]:
        wanted = product(responses, by_scale[labels], range(repeats))
        asked = {f"{topic(r.id, name)}/{at}": (r, name, at) for r, name, at in wanted}
        tried = {f"{r.topic}/{r.repeat or 0}": r for r in earlier if bool(r.reverse) == reverse}
        tasks = [_task(prompts, labels, *asked[key], reverse) for key in still_to_do(asked, tried)]
        shown = labels[::-1] if reverse else labels
        tokens = _REASONED_LABEL_TOKENS if spec.reasons else _LABEL_TOKENS
        return Work(tasks, tokens, len(asked) - len(tasks), shown, reasons=spec.reasons)

    every = [response for responses in dialogues for response in responses]
    sample = _spread(dialogues)[: spec.order_check]
    works = [
        *(work(every, spec.repeats, labels, reverse=False) for labels in by_scale),
        *(work(sample, 1, labels, reverse=True) for labels in by_scale),
    ]
    review = partial(_review, store, job)
    return Workload("judge", spec, store.ratings, works, _fill, earlier, review=review)


class JudgePrompts:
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
        ((at - number) % len(responses), number, response)
        for number, responses in enumerate(dialogues)
        for at, response in enumerate(responses)
    ]
    return [response for *_, response in sorted(turns, key=lambda turn: turn[:2])]


def _task(
    prompts: JudgePrompts,
    labels: tuple[str, ...],
    response: Response,
    dimension: str,
    repeat: int,
    reverse: bool,
) -> Task[Rating]:
    job, prompt = prompts.job, prompts.prompt(response, dimension, reverse)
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
    return Task(dataclasses.replace(prompt, sample=repeat, dimension=dimension), blank)


def _fill(rating: Rating, reply: Reply) -> Rating:
    """The record is always in the scale's responses order, whichever the judge saw."""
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


def _review(store: Store, job: Job) -> list[str]:
    contents, notes = store.load(), []
    current = {response.id for response in contents.responses.values()}
    made = [r for r in contents.every_rating if r.recipe == job.recipe.id and r.response in current]
    if examples := len(contents.items_among(judge_prompt.held_out(job.constants))):
        notes.append(f"It does not rate the prompts that are its examples: {examples:,}.")
    return [*notes, *mixed_models(made), *checks(made)]
