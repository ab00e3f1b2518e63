"""Keeps a questionnaire as it was once someone has answered it, so no column mixes two of them."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.materials import score
from empathykit.study.records import Batch, Rater, digest
from empathykit.study.settings import QUESTIONNAIRE
from empathykit.study.settings.site_texts import Scale
from empathykit.study.store import Store

_KIND = "questionnaire"


def unrecorded(scales: Sequence[Scale], store: Store) -> list[Batch]:
    """A record for each scale that is new or edited. Editing an answered one is refused."""
    batches = store.batches.read()
    recorded = {batch.origin: batch.details for batch in batches if batch.kind == _KIND}
    changed = [scale for scale in scales if recorded.get(scale.name) != scale.wording]
    if not changed:
        return []
    raters, new = store.site.read().raters, []
    for scale in changed:
        answered = [rater for rater in raters if scale.name in rater.answers]
        if answered and scale.name in recorded:
            earlier = scale.model_copy(update=recorded[scale.name])
            _refuse(scale, next(_changes(earlier, scale)))
        # An older study has no record of the wording, so only its answers can show an edit.
        if not all(_fits(rater, scale) for rater in answered):
            _refuse(scale, "it had other items, answers or scoring")
        name = digest(_KIND, scale.name, len(batches))
        new.append(Batch(id=name, kind=_KIND, origin=scale.name, details=scale.wording))
    return new


def _changes(earlier: Scale, scale: Scale) -> Iterator[str]:
    for number, (then, now) in enumerate(zip_longest(earlier.items, scale.items), 1):
        if then != now:
            yield f'item {number} was "{then}"' if then else f"it had no item {number}"
    if earlier.answers != scale.answers:
        yield f"its answers were {', '.join(earlier.answers)}"
    yield f"it had reversed = {earlier.reversed} and scored = {str(earlier.scored).lower()}"


def _fits(rater: Rater, scale: Scale) -> bool:
    answers = rater.answers[scale.name]
    return (
        len(answers) == len(scale.items)
        and max(answers) < len(scale.answers)
        and score(scale, answers) == rater.scores.get(scale.name)
    )


def _refuse(scale: Scale, change: str) -> None:
    raise EmpathyKitError(
        f"The scale '{scale.name}' in {QUESTIONNAIRE} has been edited since people answered it: "
        f"{change}. Change it back, or give it a new name, which gives it columns of its own."
    )
