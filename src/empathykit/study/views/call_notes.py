"""What the stored calls of one source or judge show, that its user should know."""

from collections import Counter
from collections.abc import Sequence

from empathykit.errors import listing
from empathykit.study.records import Outcome, Recipe
from empathykit.study.store.contents import Contents


def outcomes_of(recipe: Recipe, contents: Contents) -> list[Outcome]:
    every = contents.every_response if recipe.stage == "generate" else contents.every_rating
    return [outcome for outcome in every if outcome.recipe == recipe.id]


def served_models(outcomes: Sequence[Outcome]) -> Counter[str]:
    names = (o.call.returned_model for o in outcomes if o.call and not o.failure)
    return Counter(filter(None, names))


def mixed_models(outcomes: Sequence[Outcome]) -> list[str]:
    served = served_models(outcomes)
    counts = listing((f"{name} ({count:,})" for name, count in served.items()), 4)
    return [f"Answered under {len(served)} model names: {counts}."] if len(served) > 1 else []
