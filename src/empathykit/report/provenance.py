"""Where a report's ratings came from, and what a reader must be told about them."""

import hashlib
from importlib.metadata import version
from statistics import fmean
from typing import Any

import pandas as pd

from empathykit._version import __version__
from empathykit.evaluation.judges.prompt import held_out
from empathykit.study.records import HUMAN, SIMULATED, Outcome, Recipe, Stage
from empathykit.study.store.contents import Contents
from empathykit.study.views.call_notes import mixed_models
from empathykit.study.views.judge_checks import checks

_LIBRARIES = ("numpy", "scipy", "pandas", "statsmodels", "pingouin", "matplotlib")
_SEEDED = {"items": "draw of prompts", "simulation": "simulated crowd"}


def of_ratings(frame: pd.DataFrame) -> dict[str, Any]:
    columns = ["rater", "item", "source", "rating"]
    table = frame[columns].sort_values(columns).to_csv(index=False, lineterminator="\n")
    return {
        "ratings_sha256": hashlib.sha256(table.encode()).hexdigest(),
        "versions": {"empathykit": __version__} | {name: version(name) for name in _LIBRARIES},
    }


def of_study(contents: Contents, simulated: bool) -> dict[str, Any]:
    in_use = {record.batch for record in (*contents.responses.values(), *contents.ratings)}
    batches = [batch for batch in contents.batches.values() if batch.id in in_use]
    about: dict[str, Any] = {
        "stand_ins": any(response.stand_in for response in contents.responses.values()),
        "credits": list(dict.fromkeys(batch.credit for batch in batches if batch.credit)),
        "seeds": {
            _SEEDED[batch.kind]: batch.details["seed"]
            for batch in batches
            if batch.kind in _SEEDED and batch.details.get("seed") is not None
        },
        "sources": {source: _source(contents, source) for source in contents.sources},
        "judge_models": {
            name: _model(recipe, [r for r in contents.ratings if r.recipe == recipe.id])
            for (stage, name), recipe in contents.recipes.items()
            if stage == "judge"
        },
    }
    for batch in batches:
        if batch.kind == "replication":
            about["published"] = batch.details["published"]
        elif batch.kind == "simulation" and simulated:
            about["simulation"] = batch.details
    return about


def _source(contents: Contents, source: str) -> dict[str, Any]:
    responses = [response for response in contents.responses.values() if response.source == source]
    recipe = contents.recipes.get(("generate", source))
    return {
        "responses": len(responses),
        "mean_words": fmean(len((response.text or "").split()) for response in responses),
        "truncated": sum(response.truncated for response in responses) if recipe else None,
    } | (_model(recipe, list(responses)) if recipe else {})


def _model(recipe: Recipe, outcomes: list[Outcome]) -> dict[str, Any]:
    returned = {o.call.returned_model for o in outcomes if o.call and o.call.returned_model}
    return {
        "model": recipe.model,
        "returned_models": sorted(returned),
        "template": recipe.template,
        "settings": recipe.settings,
    }


def notes(contents: Contents, dimension: str | None = None) -> list[str]:
    """What is stored but not analysed, and what is analysed but doubtful."""
    found = []
    current = {response.id for response in contents.responses.values()}
    ratings = [r for r in contents.every_rating if dimension in (None, r.dimension)]
    if {HUMAN, SIMULATED} <= {rating.evaluator for rating in contents.ratings}:
        found.append("The study's simulated ratings are left out, since it has real people's.")
    rated = {rating.source for rating in contents.ratings if dimension in (None, rating.dimension)}
    found += [
        f"Nobody has rated {s} yet, so it is left out." for s in contents.sources if s not in rated
    ]

    outcomes: dict[Stage, list[Outcome]] = {
        "generate": list(contents.every_response),
        "judge": list(ratings),
    }
    for (stage, name), recipe in contents.recipes.items():
        own = [outcome for outcome in outcomes[stage] if outcome.recipe == recipe.id]
        if failed := sum(bool(outcome.failure) for outcome in own):
            what = "responses from" if stage == "generate" else "ratings by"
            found.append(
                f"{failed:,} of {len(own):,} {what} {name} failed and are missing. If they failed "
                "on harder prompts, the rest are not a fair sample."
            )
        if older := contents.superseded(recipe):
            found.append(
                f"{name} was also run with another model, settings or template. Only the current "
                f"version counts, so {older:,} other results are left out."
            )
        judged = [r for r in ratings if r.recipe == recipe.id and r.response in current]
        if sentences := [*mixed_models(own), *checks(judged)]:
            role = "source" if stage == "generate" else "judge"
            found.append(f"The {role} {name}: {' '.join(sentences)}")
        if examples := contents.items_among(held_out(recipe.constants)):
            found.append(f"{name} did not rate the prompts of its examples: {len(examples):,}.")
    if count := len(contents.example_items):
        found.append(f"Agreement leaves out the prompts that are a judge's examples: {count:,}.")
    return found
