"""Who would rate what, and at what cost: the lists that `assign` made, or would make."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from math import ceil, floor
from typing import NamedTuple

import pandas as pd

from empathykit.analysis import design
from empathykit.errors import EmpathyKitError
from empathykit.evaluation.assignment.blocks import balanced_blocks
from empathykit.io.results import INLINE
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.question import Question
from empathykit.study.records import HUMAN
from empathykit.study.settings import MODELS, PLAN, Settings, match_name, require_name
from empathykit.study.store import Store
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import standing

# Each run fits a model whose time grows with the cube of the participants.
MOST_PARTICIPANTS = 5000
MOST_RATINGS = 200_000

Lists = Sequence[Sequence[str]]  # each rater's prompts


class Size(NamedTuple):
    raters: int  # for each source
    per_rater: int
    overlap: float


@dataclass(frozen=True)
class Spending:
    participants: int
    minutes: float  # for each
    cost: float


@dataclass(frozen=True)
class SampleSize:
    """Of lists as they were dealt, which may differ from the `Size` that was asked for."""

    raters: int
    per_rater: int
    overlap: float
    prompts: int
    ratings: int
    spending: Spending = field(metadata=INLINE)


@dataclass(frozen=True)
class Allocation:
    frame: pd.DataFrame  # rater, item, source and emotion, for every rating
    sample: SampleSize


class Allocator:
    def __init__(
        self, settings: Settings, store: Store, question: Question, assumptions: Assumptions
    ) -> None:
        contents, crowd = store.load(), settings.design.crowd
        self._settings, self._assumptions = settings, assumptions
        known = contents.sources if contents.items else [HUMAN]
        models = [] if contents.has_conversations else settings.models
        self.sources = list(dict.fromkeys([*known, *(model.name for model in models)]))
        self.added = question.add and (match_name(question.add, self.sources) or question.add)
        if self.added and self.added not in self.sources:
            self.sources.append(self.added)
        if len(self.sources) < 2:
            raise EmpathyKitError(f"A comparison needs two sources. Add a model in {MODELS}.")
        self.baseline = require_name(
            settings.plan.baseline,
            self.sources,
            f"{settings.root / PLAN}: '{settings.plan.baseline}' is not a source of this study.",
        )
        others = [source for source in self.sources if source != self.baseline]
        self.tested: str = self.added or next((s for s in others if s != HUMAN), HUMAN)

        drawn = {i.id: i.emotion for i in contents.first_items()} if contents.items else {}
        count = question.prompts or len(drawn) or settings.design.items.count
        kinds = list(dict.fromkeys(drawn.values() or settings.emotions.valence or [None]))
        further = {f"prompt {at}": kinds[at % len(kinds)] for at in range(len(drawn), count)}
        self.emotions: dict[str, str | None] = dict(islice((drawn | further).items(), count))

        per_rater = min(question.per_rater or crowd.responses_per_rater, count)
        overlap = crowd.overlap if question.overlap is None else question.overlap
        self.planned = Size(ceil(round(count * (1 + overlap)) / per_rater), per_rater, overlap)
        self._stored: Lists = []
        if (question.per_rater, question.overlap, question.prompts) == (None, None, None):
            blocks = {one.block: one.dialogues for one in standing(store.lists.read(), contents)}
            if stored := list(blocks.values()):
                self._stored, self.planned = stored, _size_of(stored)
        self._fixed: dict[str, Lists] = {}
        if self.added:
            self._keep_others(_rated(People(settings, contents)))

    def weight(self, raters: float) -> float:
        """The contrast's variance is nearly in proportion to this."""
        return 1 / raters + 1 / (len(self._fixed[self.baseline]) if self.added else raters)

    def most_raters(self, per_rater: int) -> int:
        kept = [prompts for lists in self._fixed.values() for prompts in lists]
        room = MOST_PARTICIPANTS - len(kept), (MOST_RATINGS - sum(map(len, kept))) // per_rater
        return min(room) // (len(self.sources) - len(self._fixed))

    def fewest_raters(self, size: Size, by_emotion: bool) -> int:
        if not by_emotion:
            return design.FEW_RATERS
        prompts = design.MIN_ITEMS_PER_EMOTION * len(set(self.emotions.values()))
        return max(design.FEW_RATERS, ceil(prompts * (1 + size.overlap) / size.per_rater))

    def spending(self, size: Size) -> Spending:
        """As `assign` reckons it. Only the time spent on rating grows with the list."""
        crowd, assumed = self._settings.design.crowd, self._assumptions
        usual = self.planned.per_rater if self.added else crowd.responses_per_rater
        rating = (crowd.minutes - assumed.fixed_minutes) * size.per_rater / usual
        minutes = assumed.fixed_minutes + rating
        paid = crowd.model_copy(update={"minutes": minutes, "hourly_pay": assumed.hourly_pay})
        people = size.raters * (len(self.sources) - len(self._fixed))
        return Spending(people, minutes, round(people * paid.pay * (1 + crowd.platform_fee), 2))

    def allocate(self, size: Size) -> Allocation:
        lists = self._lists(size)
        rows, raters = [], 0
        for source in self.sources:
            for prompts in self._fixed.get(source, lists):
                rows += [(raters, item, source, self.emotions[item]) for item in prompts]
                raters += 1
        frame = pd.DataFrame(rows, columns=["rater", "item", "source", "emotion"])
        frame["item"] = pd.factorize(frame["item"])[0]
        used = len(set().union(*lists))
        return Allocation(
            frame, SampleSize(*_size_of(lists), used, len(frame), self.spending(size))
        )

    def _lists(self, size: Size) -> Lists:
        """Few raters take a balanced part of the prompts. With many, the overlap grows."""
        if size.raters > (most := self.most_raters(size.per_rater)):
            raise EmpathyKitError(
                f"`power` simulates up to {MOST_PARTICIPANTS:,} participants and {MOST_RATINGS:,} "
                f"ratings, which here is {max(most, 0):,} raters for a source, not "
                f"{size.raters:,}. Give fewer with --raters."
            )
        if self._fixed:
            return list(islice(cycle(self._fixed[self.baseline]), size.raters))
        if self._stored and size == self.planned:
            return self._stored
        places = size.raters * size.per_rater
        count = min(max(floor(places / (1 + size.overlap)), size.per_rater), len(self.emotions))
        valence = self._settings.emotions.valence
        strata = {
            item: (valence.get(emotion or "") or "", emotion or "")
            for item, emotion in islice(self.emotions.items(), count)
        }
        seed = f"{self._settings.design.seed} 0"
        return balanced_blocks(strata, Counter(), size.per_rater, places / count - 1, seed)

    def _keep_others(self, rated: dict[str, Lists]) -> None:
        """The other sources keep the raters that they have, or else those that are planned."""
        if self.added == self.baseline or self.added in rated:
            raise EmpathyKitError(
                f"'{self.added}' is the baseline or has people's ratings. --add takes a new source."
            )
        lists = rated.get(self.baseline) or self._lists(self.planned)
        self._fixed = {s: rated.get(s, lists) for s in self.sources if s != self.added}
        self.planned = _size_of(lists)


def _size_of(lists: Lists) -> Size:
    places, prompts = sum(map(len, lists)), len(set().union(*lists))
    return Size(len(lists), round(places / len(lists)), floor(1e4 * places / prompts - 1e4) / 1e4)


def _rated(people: People) -> dict[str, Lists]:
    """For each source, the prompts of each person whose ratings count."""
    found: dict[str, dict[str, list[str]]] = {}
    for rater, ratings in people.counted.items():
        for rating in ratings:
            found.setdefault(rating.source, {}).setdefault(rater, []).append(rating.item)
    return {
        source: [list(dict.fromkeys(items)) for items in by_rater.values()]
        for source, by_rater in found.items()
    }
