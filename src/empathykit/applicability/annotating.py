"""Has LLMs label queries: one call for each query, dimension and pass, stored as it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.storing import enrol, keep_queries, require_free_name
from empathykit.applicability.framework import TITLES
from empathykit.applicability.questions import Question
from empathykit.applicability.records import Annotator, Label, LabelStore, Query
from empathykit.errors import EmpathyKitError
from empathykit.llm import money, open_model
from empathykit.llm.spec import ModelSpec
from empathykit.progress import say
from empathykit.runner.calls import Keeper, Run, Task, Work, ask_into, prompt_hash, still_to_do
from empathykit.runner.dry_run import shown
from empathykit.study.records import digest
from empathykit.study.store import Store
from empathykit.study.views.call_notes import served_models

PASSES, MOST_PASSES = 5, 25
_REPLY_TOKENS = 25


@dataclass(frozen=True)
class Order:
    queries: Sequence[Query]
    dimensions: Sequence[str]
    passes: int | None
    zero_shot: bool
    dry_run: bool
    budget: money.Budget


def annotate_queries(store: Store, specs: Sequence[ModelSpec], order: Order) -> list[Run]:
    """One model that cannot run does not hold up the others; it is reported at the end."""
    if order.passes is not None and not 1 <= order.passes <= MOST_PASSES:
        raise EmpathyKitError(f"--passes is a number from 1 to {MOST_PASSES}, not {order.passes}.")
    runs, problems = [], []
    for spec in specs:
        name = spec.name + "-zero-shot" * order.zero_shot
        try:
            with store.working_on(f"annotating with {name}"):
                runs.append(_run(store, spec, name, order))
        except EmpathyKitError as error:
            problems.append(f"{name}: {error}")
    if problems:
        for run in runs:
            say(str(run))
        raise EmpathyKitError("\n".join(problems))
    return runs


def _run(store: Store, spec: ModelSpec, name: str, order: Order) -> Run:
    labelling = Labelling(store, store.load())
    require_free_name(labelling, name, "llm")
    # A local model is read from its probabilities, which are the same at every pass.
    passes = 1 if spec.local else order.passes or (1 if order.zero_shot else PASSES)
    versions, works = [], []
    for dimension in order.dimensions:
        question = Question.load(labelling.root, dimension, spec.local, order.zero_shot)
        versions.append(_version(spec, name, question))
        works.append(_work(labelling, versions[-1], question, order.queries, passes))
    reused = sum(work.reused for work in works)
    prompts = [task.prompt for work in works for task in work.tasks]
    notes = []
    if spec.local and (order.passes or 1) > 1:
        notes.append("A local model gives a probability, the same at every pass: one was made.")
    if passes > 1 and spec.temperature == 0:
        notes.append("At temperature 0 the passes hardly differ, so their stability says little.")
    if order.dry_run:
        cost = money.estimate(spec, prompts, _REPLY_TOKENS)
        return Run(name, 0, reused, 0, {}, estimate=cost, notes=(*notes, *map(shown, prompts[:1])))

    ids = {version.id for version in versions}
    earlier = served_models([record for record in labelling.records if record.recipe in ids])
    keeper = Keeper(store, LabelStore(store).labels, name, earlier)
    model = open_model(spec, order.budget, proven=reused > 0) if prompts else None
    with store.writing():
        keep_queries(store, order.queries)
        enrol(store, labelling, versions)
    if model:
        try:
            ask_into(keeper, spec, works, model)
        except EmpathyKitError:
            say(str(keeper.run(reused)))
            raise
    after = Labelling(store, store.load())
    found = (_outcome(after, version, order.queries, passes) for version in versions)
    return replace(keeper.run(reused), notes=(*filter(None, found), *notes))


def _version(spec: ModelSpec, name: str, question: Question) -> Annotator:
    shape = question.prompt("QUERY")
    content = (spec.model_name, spec.local, spec.request, shape.system, shape.user)
    return Annotator(
        id=digest("annotate", name, question.dimension, *content),
        name=name,
        kind="llm",
        dimension=question.dimension,
        model=spec.model_name,
        settings=spec.request,
        system=shape.system,
        user=shape.user,
    )


def _work(
    labelling: Labelling,
    version: Annotator,
    question: Question,
    queries: Sequence[Query],
    passes: int,
) -> Work[Label]:
    tasks = {}
    for query in queries:
        prompt = question.prompt(query.text)
        asked = prompt_hash(prompt)
        for repeat in range(passes):
            blank = Label(
                id=digest(version.id, query.id, asked, repeat),
                item=query.id,
                source=version.name,
                kind="llm",
                dimension=version.dimension,
                recipe=version.id,
                repeat=repeat,
                passes=passes,
            )
            tasks[blank.id] = Task(replace(prompt, sample=repeat), blank)
    tried = {record.id: record for record in labelling.records if record.recipe == version.id}
    waiting = [tasks[key] for key in still_to_do(tasks, tried)]
    return Work(
        waiting, question.fill, len(tasks) - len(waiting), question.choices, question.schema
    )


def _outcome(
    labelling: Labelling, version: Annotator, queries: Sequence[Query], passes: int
) -> str:
    current = labelling.versions.get((version.name, version.dimension))
    own = labelling.panels[version.dimension].models.get(version.name, {})
    votes = [own[key] for key in {query.id for query in queries} if key in own]
    if not votes or current is None or current.id != version.id:
        return ""
    labels = [vote.applicable for vote in votes]
    words = f"{labels.count(True):,} Applicable, {labels.count(False):,} Not Applicable"
    if None in labels:
        words += f", {labels.count(None):,} with no majority"
    if repeated := [vote.stability for vote in votes if vote.given > 1 and passes > 1]:
        words += f"; stability {fmean(repeated):.2f}, and {repeated.count(1):,} unanimous"
    if len(labels) >= 20 and max(map(labels.count, (True, False))) >= 0.95 * len(labels):
        words += ". That is nearly all one label: check it against people's before you use it"
    return f"{TITLES[version.dimension]}: {words}."
