"""The design that the lists were dealt under, and whether the settings still agree with it."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from empathykit.errors import EmpathyKitError, listing
from empathykit.study.records import HUMAN, Batch, Rating
from empathykit.study.settings import DESIGN, Design

_DEFAULTS = {
    "sources.vary": "between",
    "sources.repeat_prompts": False,
    "sources.plain_text": False,
    "conditions.vary": "between",
}


class Dealt:
    """A run of `assign` under another design replaces the earlier ones, until someone rates."""

    def __init__(self, batches: Iterable[Batch], ratings: Sequence[Rating]) -> None:
        every = [batch for batch in batches if batch.kind == "lists"]
        self.replaced = {old for batch in every for old in batch.replaces or ()}
        self.batches = [batch for batch in every if batch.id not in self.replaced]
        self._ratings = ratings

    @property
    def sources(self) -> list[str]:
        """Those that shared the first lists, where sources vary within people."""
        return list(self.batches[0].details.get("sources", ())) if self.batches else []

    @property
    def settings(self) -> dict[str, Any]:
        """Those that a person's rating fixes, as they were when the lists were made."""
        return dict(self.batches[-1].details.get("factors", {})) if self.batches else {}

    def with_other_sources(self, retired: Collection[str]) -> set[str]:
        """The batches from before a source was retired, or from while it was."""
        active = [source for source in self.sources if source not in retired]
        return {batch.id for batch in self.batches if batch.details.get("sources", []) != active}

    @property
    def is_rated(self) -> bool:
        """Whether a person has rated since the first of these lists was made."""
        if not self.batches:
            return False
        since = self.batches[0].created
        return any(r.evaluator == HUMAN and r.created >= since for r in self._ratings)

    def differences(self, design: Design) -> list[str]:
        """The settings as they were, where they now differ."""
        if not self.batches:
            return []
        then, now = self.settings, design.fixed_by_rating
        return [_as_set(key, then.get(key)) for key in then | now if then.get(key) != now.get(key)]

    def require(self, design: Design) -> None:
        """Ratings that were collected under one design are never pooled with another's."""
        way_out = "for another design, `empathykit init` a new study."
        if (differences := self.differences(design)) and self.is_rated:
            raise EmpathyKitError(
                f"People have rated this study with {listing(differences, 30)}, but {DESIGN} now "
                f"says otherwise. Change it back; {way_out}"
            )
        rated = {rating.condition for rating in self._ratings if rating.evaluator == HUMAN}
        if strays := rated - set(design.conditions.levels or [None]):
            names = listing(sorted(name or "no condition" for name in strays))
            raise EmpathyKitError(
                f"People have rated this study under {names}, which is not among the "
                f"[conditions.levels] in {DESIGN}. Change those back, or undo the import that "
                f"brought the ratings; {way_out}"
            )


def _as_set(key: str, value: Any) -> str:
    if value is None and key in _DEFAULTS:
        value = _DEFAULTS[key]
    if value is None:
        return f"no {key}"
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
