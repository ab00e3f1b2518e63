"""Where a report's ratings came from, and what a reader must be told about them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from statistics import fmean

import pandas as pd

from empathykit._version import __version__
from empathykit.analysis.missing.in_study import unfinished
from empathykit.analysis.ratings.notes import Limit
from empathykit.evaluation.judges.prompt import held_out
from empathykit.generation import corpus
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.report.published import Published
from empathykit.study.records import HUMAN, SIMULATED, Batch, Outcome, Recipe, Stage
from empathykit.study.settings import Settings
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import call_warnings, settings_used
from empathykit.study.views.judge_checks import checks
from empathykit.study.views.origins import without_origin

_LIBRARIES = ("numpy", "scipy", "pandas", "statsmodels", "pingouin", "matplotlib")
_CORPUS = "EmpatheticDialogues (Rashkin et al., 2019)"
_SEEDED = {"items": "draw of prompts", "simulation": "simulated crowd"}


@dataclass(frozen=True)
class Provenance:
    ratings_sha256: str
    versions: dict[str, str]  # by package


@dataclass(frozen=True)
class CalledModel:
    model: str
    returned_models: list[str]
    template: str
    settings: dict[str, object]


@dataclass(frozen=True)
class Source:
    responses: int
    mean_words: float
    truncated: int | None
    called: CalledModel | None = field(metadata=INLINE)  # None if it came with the data


@dataclass(frozen=True)
class PublishedFigure(Published):
    note: str


@dataclass(frozen=True)
class Simulation:
    effects: dict[str, float]  # by source
    settings: dict[str, object] = field(metadata=INLINE)


@dataclass(frozen=True)
class StudyDetails:
    """What a study's store says, and a bare table of ratings does not."""

    stand_ins: bool
    credits: list[str]
    seeds: dict[str, int]  # by what they drew
    sources: dict[str, Source]
    judge_models: dict[str, CalledModel]
    published: list[PublishedFigure] | None = field(metadata=OPTIONAL)
    simulation: Simulation | None = field(metadata=OPTIONAL)
    conversations: bool | None = field(metadata=OPTIONAL)
    rubric: str | None = field(metadata=OPTIONAL)
    question: str | None = field(metadata=OPTIONAL)  # where there is no rubric
    corpus: list[str]  # where the prompts came from
    retired: list[str] | None = field(metadata=OPTIONAL)
    condition_texts: dict[str, str] | None = field(metadata=OPTIONAL)  # shown with a response
    false_labels: bool | None = field(metadata=OPTIONAL)
    plain_text: list[str] | None = field(metadata=OPTIONAL)  # who saw no Markdown


def of_ratings(frame: pd.DataFrame) -> Provenance:
    """Or of choices."""
    answer = (
        ["first", "second", "choice"]
        if "choice" in frame and "rating" not in frame
        else ["source", "rating"]
    )
    columns = ["rater", "item", *answer]
    table = frame[columns].sort_values(columns).to_csv(index=False, lineterminator="\n")
    versions = {"empathykit": __version__} | {name: version(name) for name in _LIBRARIES}
    return Provenance(hashlib.sha256(table.encode()).hexdigest(), versions)


def of_study(settings: Settings, contents: Contents, simulated: bool) -> StudyDetails:
    batches, published, simulation = _batches_in_use(contents), None, None
    for batch in batches:
        if batch.kind == "replication":
            published = [PublishedFigure(**figure) for figure in batch.details["published"]]
        elif batch.kind == "simulation" and simulated:
            details = dict(batch.details)
            simulation = Simulation(details.pop("effects"), details)
    conditions = settings.design.conditions
    kinds = {response.source_kind for response in contents.responses.values()}
    return StudyDetails(
        stand_ins=any(response.stand_in for response in contents.responses.values()),
        credits=credits(contents),
        seeds={
            _SEEDED[batch.kind]: batch.details["seed"]
            for batch in batches
            if batch.kind in _SEEDED and batch.details.get("seed") is not None
        },
        sources={source: _source(contents, source) for source in contents.sources},
        judge_models={
            name: _model(recipe, [r for r in contents.ratings if r.recipe == recipe.id])
            for (stage, name), recipe in contents.recipes.items()
            if stage == "judge"
        },
        published=published,
        simulation=simulation,
        conversations=contents.has_conversations or None,
        rubric=None if settings.rubric.plain else settings.rubric.title,
        question=settings.rubric.dimensions[0].question if settings.rubric.plain else None,
        corpus=list(dict.fromkeys(_corpora(contents))),
        retired=list(contents.retired) or None,
        condition_texts={name: level.text for name, level in conditions.levels.items()} or None,
        false_labels=conditions.misleads(kinds) or None,
        plain_text=list(_shown_plain_text(contents)) or None,
    )


def _shown_plain_text(contents: Contents) -> Iterator[str]:
    if contents.dealt.settings.get("sources.plain_text") and contents.dealt.is_rated:
        yield "participants"
    for (_, name), recipe in contents.recipes.items():
        if recipe.constants.get("plain_text"):
            yield name


def _corpora(contents: Contents) -> Iterator[str]:
    in_use = {item.batch for item in contents.items.values()}
    for batch in contents.batches.values():
        if batch.id in in_use:
            is_known = corpus.CREDIT in (batch.credit or "")
            yield _CORPUS if is_known else f"the file {batch.origin}"


def credits(contents: Contents) -> list[str]:
    return list(dict.fromkeys(batch.credit for batch in _batches_in_use(contents) if batch.credit))


def _batches_in_use(contents: Contents) -> list[Batch]:
    in_use = {record.batch for record in (*contents.responses.values(), *contents.ratings)}
    return [batch for batch in contents.batches.values() if batch.id in in_use]


def _source(contents: Contents, source: str) -> Source:
    responses = [response for response in contents.responses.values() if response.source == source]
    words = fmean(len((response.text or "").split()) for response in responses)
    if (recipe := contents.recipes.get(("generate", source))) is None:
        return Source(len(responses), words, None, None)
    truncated = sum(response.truncated for response in responses)
    return Source(len(responses), words, truncated, _model(recipe, list(responses)))


def _model(recipe: Recipe, outcomes: list[Outcome]) -> CalledModel:
    returned = {o.call.returned_model for o in outcomes if o.call and o.call.returned_model}
    settings = settings_used(recipe.settings, outcomes, local=recipe.base_url is None)
    return CalledModel(recipe.model, sorted(returned), recipe.template, settings)


def notes(contents: Contents, dimension: str | None = None) -> list[str]:
    """What is stored but not analysed, and what is analysed but doubtful."""
    found: list[str] = list(map(Limit, without_origin(contents)))
    current = {response.id for response in contents.responses.values()}
    ratings = [r for r in contents.every_rating if dimension in (None, r.dimension)]
    if {HUMAN, SIMULATED} <= {rating.evaluator for rating in contents.ratings}:
        found.append("The study's simulated ratings are left out, since it has real people's.")
    rated = {s for r in contents.ratings if dimension in (None, r.dimension) for s in r.sources}
    found += [
        f"Nobody has rated {s} yet, so it is left out." for s in contents.sources if s not in rated
    ]
    found += [f"The source {s} is retired, so it is left out." for s in contents.retired]
    if count := len(contents.without_human_reply):
        note = (
            f"{count:,} of {len(contents.items):,} prompts have no human reply. If people passed "
            "over the harder ones, their replies are not a fair sample."
        )
        found.append(Limit(note))
    found += unfinished(contents, dimension)

    outcomes: dict[Stage, list[Outcome]] = {
        "generate": list(contents.every_response),
        "judge": list(ratings),
    }
    for (stage, name), recipe in contents.recipes.items():
        if stage == "generate" and name in contents.retired:
            continue
        made = [outcome for outcome in outcomes[stage] if outcome.recipe == recipe.id]
        role = "source" if stage == "generate" else "judge"
        if failed := sum(bool(outcome.failure) for outcome in made):
            found.append(f"{failed:,} of {len(made):,} calls to the {role} {name} failed.")
        if older := contents.superseded(recipe):
            found.append(
                f"{name} was also run with another model, settings or template. Only the current "
                f"version counts, so {older:,} other results are left out."
            )
        judged = [r for r in ratings if r.recipe == recipe.id and current.issuperset(r.responses)]
        if sentences := [*call_warnings(made), *checks(judged)]:
            found.append(f"The {role} {name}: {' '.join(sentences)}")
        if examples := contents.items_among(held_out(recipe.constants)):
            found.append(f"{name} did not rate the prompts of its examples: {len(examples):,}.")
    if count := len(contents.example_items):
        found.append(f"Agreement leaves out the prompts that are a judge's examples: {count:,}.")
    return found
