"""What the stored calls of one source or judge show, that its user should know."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from empathykit.errors import listing
from empathykit.study.records import Outcome, Recipe, Response
from empathykit.study.store.contents import Contents


def outcomes_of(recipe: Recipe, contents: Contents) -> list[Outcome]:
    every = contents.every_response if recipe.stage == "generate" else contents.every_rating
    return [outcome for outcome in every if outcome.recipe == recipe.id]


def served_models(outcomes: Sequence[Outcome]) -> Counter[str]:
    names = (o.call.returned_model for o in outcomes if o.call and not o.failure)
    return Counter(filter(None, names))


def settings_used(
    asked: Mapping[str, Any], outcomes: Iterable[Outcome], local: bool
) -> dict[str, Any]:
    """The settings that the calls record, which a checkpoint adds to and a provider may ignore."""
    seen: dict[str, list[Any]] = {}
    calls = [outcome.call for outcome in outcomes if outcome.call and not outcome.failure]
    for call in calls:
        for key, value in call.settings.items():
            if key != "seed" and value not in seen.setdefault(key, []):
                seen[key].append(value)
    if not calls:
        return dict(asked)
    used = {}
    for key in dict.fromkeys([*asked, *(seen if local else ())]):
        if key == "seed" and any(key in call.settings for call in calls):
            used[key] = asked[key]  # each repeat has its own, which follows from this one
        elif values := seen.get(key):
            used[key] = values[0] if len(values) == 1 else values
    return used


def call_warnings(outcomes: Sequence[Outcome]) -> list[str]:
    return [*_mixed_models(outcomes), *_cut_off_notes(outcomes)]


def _mixed_models(outcomes: Sequence[Outcome]) -> list[str]:
    served = served_models(outcomes)
    counts = listing((f"{name} ({count:,})" for name, count in served.items()), 4)
    return [f"Answered under {len(served)} model names: {counts}."] if len(served) > 1 else []


def _cut_off_notes(outcomes: Sequence[Outcome]) -> list[str]:
    """Responses that were stored before another showed that the chat template opens the notes."""
    cut = [o.call for o in outcomes if isinstance(o, Response) and o.truncated and not o.failure]
    unmarked = sum(call.text is None for call in cut if call)
    if not unmarked:
        return []
    from empathykit.llm.thinking import closes_unopened_notes  # whose patterns take time to load

    if not any(closes_unopened_notes(o.call.text) for o in outcomes if o.call and o.call.text):
        return []
    return [
        f"Responses that were cut off and are probably the model's thinking: {unmarked:,}. Its "
        "other replies begin with thinking. Raise max_tokens and generate again."
    ]
