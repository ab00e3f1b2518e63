"""What a preregistration commits a study to: each part as a flat table of names and values.

They are the settings as the kit reads them, so comments, order and layout are no change.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.runner.jobs import configured_jobs
from empathykit.study.records import HUMAN, Recipe
from empathykit.study.settings import INSTRUCTIONS, Design, Settings
from empathykit.study.settings.plan import Plan
from empathykit.study.store.contents import Contents

Values = dict[str, Any]

# The title and the pay do not bear on the results, and the scale is given as the rubric.
_NOT_DESIGN: Any = {"title": True, "scale": True, "exclusions": True} | {
    "crowd": {"minutes", "hourly_pay", "currency", "platform_fee"}
}


def checksum(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def commitments(settings: Settings, contents: Contents, as_run: bool) -> dict[str, Values]:
    """With `as_run`, a model that has run is described as it ran, whatever its settings now say."""
    design, instructions = settings.design, settings.root / INSTRUCTIONS
    described: Values = design.model_dump(exclude=_NOT_DESIGN) | {
        "items": _items(design, contents),
        "emotions": {key: sorted(names) for key, names in settings.emotions.model_dump().items()},
        "scale": {
            own.name: {key: value for key, value in asdict(own).items() if key != "name"}
            for own in settings.rubric.dimensions
        },
        "instructions": instructions.is_file() and _text(files.read_text(instructions).split()),
        **_models(settings, contents, as_run),
    }
    checks = settings.importing.model_dump(include={"attention", "keep_unfinished"})
    parts = {
        "design": described,
        "exclusions": design.exclusions.model_dump() | checks,
        "analysis": settings.plan.model_dump(),
    }
    return {name: dict(_flat(json.loads(json.dumps(part)))) for name, part in parts.items()}


def defaults() -> Values:
    """A setting that a later release adds is no change while it has its default."""
    design = Design()
    return dict(_flat(design.model_dump() | design.exclusions.model_dump() | Plan().model_dump()))


def _items(design: Design, contents: Contents) -> Values:
    """As they were drawn, if they were, since the options of `items` overrule the settings."""
    planned = design.items.model_dump() | {"seed": design.seed}
    if not contents.items:
        return planned
    batch = contents.batches.get(next(iter(contents.items.values())).batch)
    drawn = (batch.details if batch else {}) | {"count": len(contents.items)}
    return {key: own if drawn.get(key) is None else drawn[key] for key, own in planned.items()}


def _models(settings: Settings, contents: Contents, as_run: bool) -> dict[str, Values]:
    planned: dict[Any, Recipe] = {}
    for stage in ("generate", "judge"):
        try:
            jobs = configured_jobs(settings, stage, contents.has_conversations)
            planned |= {(stage, job.spec.name): job.recipe for job in jobs}
        except EmpathyKitError:
            if not as_run:  # a report does without the templates
                raise
    recipes = planned | contents.recipes if as_run else contents.recipes | planned
    given = dict.fromkeys(contents.sources if contents.items else [HUMAN], "came with the prompts")
    found: dict[str, Values] = {"source": given, "judge": {}}
    for recipe in recipes.values():
        asked = "".join(f", {key} {value}" for key, value in sorted(recipe.settings.items()))
        prompt = _text([recipe.system, recipe.user, recipe.constants])
        role = "source" if recipe.stage == "generate" else "judge"
        found[role][recipe.name] = f"{recipe.model}{asked}; prompt {prompt}"
    for judge in settings.judges:
        if judge.repeats > 1 and judge.name in found["judge"]:
            found["judge"][judge.name] += f"; {judge.repeats} repeats"
    return found


def _text(parts: object) -> str:
    return f"text {checksum(parts)[:12]}"


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
