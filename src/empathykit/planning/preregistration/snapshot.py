"""The settings that a preregistration freezes: each part as a flat table of names and values.

They are the settings as the kit reads them, so comments, order and layout are no change.
"""

import hashlib
import json
from collections.abc import Collection
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.judges.judge import judge_jobs
from empathykit.generation.generate import generation_jobs
from empathykit.io import files
from empathykit.io.results import flattened
from empathykit.study.records import Recipe
from empathykit.study.settings import Design, Settings
from empathykit.study.settings.dump import stable_dump
from empathykit.study.settings.plan import PLAN_FIELDS
from empathykit.study.store.contents import Contents
from empathykit.study.views.sources import given_sources

Values = dict[str, Any]

# What every snapshot has of each group of settings: see `stable_dump`.
_ITEMS = ("count", "min_reply_words")
_CROWD = ("responses_per_rater", "overlap", "attention_checks")
_EMOTIONS = ("positive", "negative", "other")
_DIMENSION = ("question", "labels", "lowest", "guidance", "higher_is_better")
_EXCLUSIONS = (
    "failed_checks",
    "faster_than",
    "straight_lining",
    "incomplete",
    "several_sources",
    "keep_timed_out",
)
# The title and the money do not bear on the results, and the scale is given as the rubric.
_NOT_DESIGN = ("title", "calls", "scale", "exclusions")
_PAY = ("minutes", "hourly_pay", "currency", "platform_fee")


def checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def snapshot(settings: Settings, contents: Contents, as_run: bool) -> dict[str, Values]:
    """With `as_run`, a model that has run is described as it ran, whatever its settings now say."""
    design, instructions = settings.design, settings.instructions
    emotions = stable_dump(settings.emotions, _EMOTIONS)
    described = _without(stable_dump(design, ["seed", "items", "crowd"]), _NOT_DESIGN) | {
        "items": _items(design, contents),
        "crowd": _without(stable_dump(design.crowd, _CROWD), _PAY),
        "emotions": {valence: sorted(names) for valence, names in emotions.items()},
        "scale": {
            dimension.name: _without(stable_dump(dimension, _DIMENSION), ["name"])
            for dimension in settings.rubric.dimensions
        },
        **_beside_scale(settings),
        "instructions": instructions.is_file() and _text(files.read_text(instructions).split()),
        **_models(settings, contents, as_run),
    }
    checks = settings.importing.model_dump(include={"attention", "keep_unfinished"})
    parts = {
        "design": described,
        "exclusions": stable_dump(design.exclusions, _EXCLUSIONS) | checks,
        "analysis": stable_dump(settings.plan, PLAN_FIELDS),
    }
    return {name: dict(flattened(json.loads(json.dumps(v)), ".")) for name, v in parts.items()}


def _beside_scale(settings: Settings) -> Values:
    """Only what a study has, so that the snapshots of those without stay as they were."""
    totals = {t.name: f"{t.combine} of {', '.join(t.of)}" for t in settings.rubric.totals}
    found = {"guess": settings.design.scale.guess, "total": totals}
    return {name: value for name, value in found.items() if value}


def _items(design: Design, contents: Contents) -> Values:
    """As they were drawn, if they were, since the options of `items` overrule the settings."""
    planned = stable_dump(design.items, _ITEMS) | {"seed": design.seed}
    if not contents.items:
        return planned
    batch = contents.batches.get(next(iter(contents.items.values())).batch)
    drawn = (batch.details if batch else {}) | {"count": len(contents.items)}
    return planned | {key: drawn[key] for key in planned if drawn.get(key) is not None}


def _models(settings: Settings, contents: Contents, as_run: bool) -> dict[str, Values]:
    planned: dict[Any, Recipe] = {}
    for jobs_of in (generation_jobs, judge_jobs):
        try:
            jobs = jobs_of(settings, contents.has_conversations)
            planned |= {(job.stage, job.spec.name): job.recipe for job in jobs}
        except EmpathyKitError:
            if not as_run:  # a report does without the templates
                raise
    recipes = planned | contents.recipes if as_run else contents.recipes | planned
    given = dict.fromkeys(given_sources(settings, contents), "came with the prompts")
    found: dict[str, Values] = {"source": given, "judge": {}}
    for recipe in recipes.values():
        asked = "".join(f", {key} {value}" for key, value in sorted(recipe.settings.items()))
        prompt = _text([recipe.system, recipe.user, recipe.constants])
        role = "source" if recipe.stage == "generate" else "judge"
        if role == "judge" or not settings.design.sources.is_retired(recipe.name):
            found[role][recipe.name] = f"{recipe.model}{asked}; prompt {prompt}"
    for judge in settings.judges:
        if judge.repeats > 1 and judge.name in found["judge"]:
            found["judge"][judge.name] += f"; {judge.repeats} repeats"
        if judge.conditions and judge.name in found["judge"]:
            found["judge"][judge.name] += "; under every condition"
    return found


def _without(values: Values, names: Collection[str]) -> Values:
    return {name: value for name, value in values.items() if name not in names}


def _text(parts: object) -> str:
    return f"text {checksum(parts)[:12]}"
