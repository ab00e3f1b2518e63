"""The `judge` stage: one question a call on each response or pair, blind to who wrote it."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from empathykit.errors import listing
from empathykit.evaluation.judges import prompt as judge_prompt
from empathykit.evaluation.judges import sliders
from empathykit.evaluation.judges.prompt import JudgePrompts
from empathykit.evaluation.judges.versions import Versions
from empathykit.io import files
from empathykit.io.tables.choices import SIDES
from empathykit.llm.base import Reply
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Run, Task, Work, Workload, prompt_hash, still_to_do
from empathykit.runner.jobs import Job, run_jobs
from empathykit.runner.options import Options, choose_specs
from empathykit.runner.provider_batches import ProviderBatches
from empathykit.study.records import Pair, Rating, Recipe, Response, digest, subject_of, topic
from empathykit.study.settings import DESIGN, INSTRUCTIONS, JUDGES, Scale, Settings
from empathykit.study.settings.layout import reference
from empathykit.study.settings.models import JudgeSpec
from empathykit.study.settings.templates import Template
from empathykit.study.store import Store
from empathykit.study.store.contents import Contents
from empathykit.study.store.journal import Journal
from empathykit.study.views.call_notes import call_warnings
from empathykit.study.views.judge_checks import checks, reply_order
from empathykit.study.views.pairs import response_pairs

_LABEL_TOKENS, _REASONED_LABEL_TOKENS = 8, 70


def judge_job(settings: Settings, spec: ModelSpec, conversations: bool = False) -> Job:
    """With `conversations`, the default template shows a whole one."""
    assert isinstance(spec, JudgeSpec)
    folder = settings.root / "prompts" / "judge"
    name = spec.template or judge_prompt.default_template(settings, spec, conversations)
    if (
        not spec.template
        and name.startswith(("rubric", "pair"))
        and not any(folder.glob(f"{name}.*"))
    ):
        folder = reference() / "prompts" / "judge"  # the study is older than this template
    template = Template.load(folder, name, f"{settings.root / JUDGES}, 'template' of {spec.name}")
    constants = judge_prompt.constants_of(settings, spec, template)
    if settings.design.pairs:
        needed = ("reply_a", "conversation_a")
        return Job("judge", spec, template, judge_prompt.PAIR_VARIABLES, needed, constants)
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
    is_rating = settings.rubric.plain and not settings.design.pairs
    if conversations and is_rating and _asks_of_a_reply(settings):
        say(
            f"Warning: {INSTRUCTIONS} or the question in {DESIGN} still speaks of a single reply, "
            "and the judges will see whole conversations. Reword both, or name a rubric."
        )
    plan = partial(_workload, store, settings, options.limit)
    return run_jobs(store, "judging with", jobs, plan, options)


def _asks_of_a_reply(settings: Settings) -> bool:
    """Whether the question or the instructions are still those of a new study."""
    path, first = settings.root / INSTRUCTIONS, reference() / INSTRUCTIONS
    is_unchanged = path.is_file() and files.read_text(path) == files.read_text(first)
    return is_unchanged or settings.design.scale.question == Scale().question


class _Call(NamedTuple):
    shown: Response | Pair
    condition: str | None
    dimension: str
    repeat: int

    @property
    def topic(self) -> str:
        return topic(self.shown.id, self.dimension, self.condition)


def _workload(
    store: Store, settings: Settings, limit: int | None, job: Job, contents: Contents
) -> Workload[Rating]:
    contents.require_rubric(settings.rubric)
    spec, scales = job.spec, settings.rubric.scales
    assert isinstance(spec, JudgeSpec)
    versions = Versions(job, contents, _waiting(store, job))
    prompts = {name: versions.prompts_of(name) for name in scales}
    held_out = contents.items_among(judge_prompt.held_out(job.constants))
    # Prompt by prompt, so that a run that stops early has covered every source alike.
    items = [item for item in contents.first_items(limit) if item.id not in held_out]
    dialogues = [
        [r for source in contents.sources if (r := contents.responses.get((item.id, source)))]
        for item in items
    ]
    earlier = [rating for rating in contents.every_rating if rating.recipe == job.recipe.id]
    conditions = list(job.constants.get("conditions") or [None])
    by_answers, on_sliders = defaultdict(list), set()
    for question in judge_prompt.questions_in(job.constants):
        slider = question.get("slider")
        answers = sliders.points(slider) if slider else question["labels"]
        by_answers[tuple(answers)].append(question["name"])
        if slider:
            on_sliders.add(question["name"])
    copies: list[Rating] = []

    def work(
        responses: Sequence[Response | Pair], repeats: int, labels: tuple[str, ...], reverse: bool
    ) -> Work[Rating]:
        names = [name for name in by_answers[labels] if not (reverse and name in on_sliders)]
        wanted = map(_Call._make, product(responses, conditions, names, range(repeats)))
        asked = {f"{call.topic}/{call.repeat}": call for call in wanted}
        tried = {f"{r.topic}/{r.repeat or 0}": r for r in earlier if bool(r.reverse) == reverse}
        calls = (asked[key] for key in still_to_do(asked, tried))
        tasks, kept = versions.divide(
            [
                _task(prompts[call.dimension], scales[call.dimension], call, reverse)
                for call in calls
            ]
        )
        copies.extend(kept)
        shown = labels[::-1] if reverse else labels
        tokens = _REASONED_LABEL_TOKENS if spec.reasons else _LABEL_TOKENS
        return Work(tasks, tokens, len(asked) - len(tasks), shown, reasons=spec.reasons)

    every: list[Response | Pair] = [response for responses in dialogues for response in responses]
    if settings.design.pairs:
        pairs = response_pairs(contents, (item.id for item in items))
        every = [order for pair in pairs for order in (pair, pair.swapped)]
    sample = _spread(dialogues)[: spec.order_check]
    works = [
        *(work(every, spec.repeats, labels, reverse=False) for labels in by_answers),
        *(work(sample, 1, labels, reverse=True) for labels in by_answers),
    ]
    recipes = {recipe.id: recipe for recipe in (*contents.recipe_log, job.recipe)}
    return Workload(
        "judge",
        spec,
        store.ratings,
        works,
        partial(_fill, recipes),
        earlier,
        register=partial(_store_copies, store, copies),
        review=partial(_review, store, job),
        notes=list(_notes(settings, job, prompts, copies)),
    )


def _waiting(store: Store, job: Job) -> Iterator[Rating]:
    batches = ProviderBatches(store.folder)
    for batch in batches.of("judge", job.spec.name):
        yield from Journal(batches.blanks(batch), Rating).read()


def _store_copies(store: Store, copies: Sequence[Rating]) -> None:
    if copies:
        with store.writing():
            store.ratings.append_all(copies)


def _notes(
    settings: Settings, job: Job, prompts: Mapping[str, JudgePrompts], copies: Sequence[Rating]
) -> Iterator[str]:
    if copies:
        yield f"Ratings of its earlier versions that still apply, at no cost: {len(copies):,}."
    if older := [name for name, each in prompts.items() if each.constants is not job.constants]:
        yield (
            f"The prompts of {listing(older)} stay as they were, with the earlier wording of the "
            "other dimensions. To rate everything afresh, give the judge a new name."
        )
    if settings.design.conditions.levels and "conditions" not in job.constants:
        yield f"It sees no condition's text. To show it each, set `conditions = true` in {JUDGES}."
    if settings.design.scale.guess:
        yield "Only people are asked to guess the author."


def _spread(dialogues: Sequence[Sequence[Response]]) -> list[Response]:
    """One response to each dialogue before any has two, taking the sources in turn."""
    turns = [
        ((at - number) % len(responses), number, response)
        for number, responses in enumerate(dialogues)
        for at, response in enumerate(responses)
    ]
    return [response for *_, response in sorted(turns, key=lambda turn: turn[:2])]


def _task(
    prompts: JudgePrompts, scale: tuple[str, ...], call: _Call, reverse: bool
) -> Task[Rating]:
    job, (shown, condition, dimension, repeat) = prompts.job, call
    text = job.constants["conditions"][condition] if condition else ""
    prompt = prompts.prompt(shown, dimension, reverse, text)
    variant = ["reverse"] if reverse else [f"repeat {repeat}"] if repeat else []
    blank = Rating(
        id=digest(job.recipe.id, call.topic, prompt_hash(prompt), *variant),
        **subject_of(shown),
        rater=job.spec.name,
        rater_kind="llm",
        dimension=dimension,
        condition=condition,
        scale=scale,
        repeat=repeat or None,
        reverse=reverse or None,
        recipe=job.recipe.id,
    )
    return Task(dataclasses.replace(prompt, sample=repeat, dimension=dimension), blank)


def _fill(recipes: Mapping[str, Recipe], rating: Rating, reply: Reply) -> Rating:
    """The record is always in the scale's own order, whichever the judge saw."""
    if reply.choice is None:
        return rating
    rating = replace(rating, label_mass=reply.label_mass, reason=reply.reason)
    questions = judge_prompt.questions_in(recipes[rating.recipe or ""].constants)
    question = next(each for each in questions if each["name"] == rating.dimension)
    if slider := question.get("slider"):
        return replace(rating, value=sliders.value_of(slider, reply))
    seen = SIDES if rating.second_response else rating.scale[:: -1 if rating.reverse else 1]
    shares = reply.probabilities
    return replace(
        rating,
        rating=rating.scale.index(seen[reply.choice]) + 1,
        probabilities=shares and tuple(shares[seen.index(label)] for label in rating.scale),
    )


def _review(store: Store, job: Job) -> list[str]:
    contents, notes = store.load(), []
    made = [rating for rating in contents.of_current_responses if rating.recipe == job.recipe.id]
    if examples := len(contents.items_among(judge_prompt.held_out(job.constants))):
        notes.append(f"It does not rate the prompts that are its examples: {examples:,}.")
    return [*notes, *call_warnings(made), *checks(made, reply_order)]
