"""Has LLMs label queries: one call for each query, dimension and pass, stored as it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.queries import new_to
from empathykit.applicability.annotations.storing import enrol, require_free_name
from empathykit.applicability.framework import DIMENSIONS, TITLES
from empathykit.applicability.questions import Question
from empathykit.applicability.records import Annotator, Label, LabelStore, Query
from empathykit.errors import EmpathyKitError
from empathykit.llm.base import Reply
from empathykit.llm.spec import ModelSpec
from empathykit.runner.calls import Run, Task, Work, Workload, prompt_hash, still_to_do
from empathykit.runner.loop import run_models
from empathykit.runner.options import Options
from empathykit.study.records import digest
from empathykit.study.store import Store

PASSES, MOST_PASSES = 5, 25
_REPLY_TOKENS = 25


@dataclass(frozen=True)
class Annotation:
    """What is to be labelled, and how."""

    queries: Sequence[Query]
    dimensions: Sequence[str]
    passes: int | None
    zero_shot: bool


def annotate_queries(
    store: Store, specs: Sequence[ModelSpec], wanted: Annotation, options: Options
) -> list[Run]:
    if wanted.passes is not None and not 1 <= wanted.passes <= MOST_PASSES:
        raise EmpathyKitError(f"--passes is a number from 1 to {MOST_PASSES}, not {wanted.passes}.")
    if wanted.zero_shot:
        specs = [spec.renamed(f"{spec.name}-zero-shot") for spec in specs]
    plans = {spec.name: partial(_workload, store, spec, wanted) for spec in specs}
    return run_models(store, "annotating with", plans, options)


def _workload(store: Store, spec: ModelSpec, wanted: Annotation) -> Workload[Label]:
    labelling = Labelling(store, store.load())
    require_free_name(labelling, spec.name, "llm")
    # A local model is read from its probabilities, which are the same at every pass.
    passes = 1 if spec.local else wanted.passes or (1 if wanted.zero_shot else PASSES)
    # On every dimension, since a waiting batch may hold one that this command leaves out.
    asked = {d: Question.load(labelling.root, d, spec.local, wanted.zero_shot) for d in DIMENSIONS}
    versions = [_version(spec, asked[dimension]) for dimension in wanted.dimensions]
    works = [_work(labelling, v, asked[v.dimension], wanted.queries, passes) for v in versions]
    ids = {version.id for version in versions}
    earlier = [record for record in labelling.records if record.recipe in ids]
    notes = []
    if spec.local and (wanted.passes or 1) > 1:
        notes.append("A local model gives a probability, the same at every pass: one was made.")
    if passes > 1 and spec.temperature == 0:
        notes.append("At temperature 0 the passes hardly differ, so their stability says little.")

    def fill(blank: Label, reply: Reply) -> Label:
        return asked[blank.dimension].fill(blank, reply)

    def register() -> None:
        with store.writing():
            if new := new_to(Labelling(store, store.load()), wanted.queries, "The queries"):
                LabelStore(store).queries.append_all(new)
            enrol(store, labelling, versions)

    def review() -> list[str]:
        after = Labelling(store, store.load())
        return [line for v in versions if (line := _outcome(after, v, wanted.queries, passes))]

    journal = LabelStore(store).labels
    return Workload("annotate", spec, journal, works, fill, earlier, register, review, notes)


def _version(spec: ModelSpec, question: Question) -> Annotator:
    shape = question.prompt("QUERY")
    content = (spec.model_name, spec.local, spec.request, shape.system, shape.user)
    return Annotator(
        id=digest("annotate", spec.name, question.dimension, *content),
        name=spec.name,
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
    left = [tasks[key] for key in still_to_do(tasks, tried)]
    return Work(left, _REPLY_TOKENS, len(tasks) - len(left), question.choices, question.schema)


def _outcome(
    labelling: Labelling, version: Annotator, queries: Sequence[Query], passes: int
) -> str:
    current = labelling.versions.get((version.name, version.dimension))
    by_query = labelling.panels[version.dimension].models.get(version.name, {})
    votes = [by_query[key] for key in {query.id for query in queries} if key in by_query]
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
