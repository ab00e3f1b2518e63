"""Who would rate what, and at what cost: the lists that `assign` made, or would make."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice, product
from math import ceil, floor
from typing import Any, NamedTuple

import pandas as pd

from empathykit.analysis import design
from empathykit.errors import EmpathyKitError
from empathykit.evaluation.assignment.blocks import balanced_blocks
from empathykit.evaluation.assignment.counterbalance import Screen
from empathykit.evaluation.assignment.soundness import require_sound
from empathykit.io.results import INLINE
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.compared import Compared
from empathykit.planning.power.question import Question
from empathykit.study.settings import Settings
from empathykit.study.store import Store
from empathykit.study.views.exclusions import People
from empathykit.study.views.lists import standing

# Each run fits a model whose time grows with the cube of the participants.
MOST_PARTICIPANTS = 5000
MOST_RATINGS = 200_000

Lists = Sequence[Sequence[Any]]  # each rater's `Screen`s, or `PairScreen`s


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
    frame: pd.DataFrame  # rater, item, source, emotion and any condition, for every rating
    sample: SampleSize


class Allocator:
    """Raters are counted for each source: where sources vary within people, that is everyone."""

    def __init__(
        self, settings: Settings, store: Store, question: Question, assumptions: Assumptions
    ) -> None:
        contents, crowd = store.load(), settings.design.crowd
        self._settings, self._assumptions = settings, assumptions
        compared = Compared.of(settings, contents, question)
        self.dealing, self.sources = compared.dealing, list(compared.dealing.sources)
        self.baseline, self.tested = compared.baseline, compared.tested
        self.humans = compared.humans
        self.added = question.add and compared.tested

        drawn = {i.id: i.emotion for i in contents.first_items()} if contents.items else {}
        count = question.prompts or len(drawn) or settings.design.items.count
        kinds = list(dict.fromkeys(drawn.values() or settings.emotions.valence or [None]))
        further = {f"prompt {at}": kinds[at % len(kinds)] for at in range(len(drawn), count)}
        self.emotions: dict[str, str | None] = dict(islice((drawn | further).items(), count))

        per_rater = question.per_rater or crowd.responses_per_rater
        if settings.design.factors:
            require_sound(settings.design, self.dealing, per_rater, count)
        per_rater = self.possible_length(per_rater)
        overlap = crowd.overlap if question.overlap is None else question.overlap
        blocks = ceil(round(count * (1 + overlap)) / (per_rater // self.dealing.showings))
        self.planned = Size(blocks * self.step, per_rater, overlap)
        self._stored: Lists = []
        is_as_set = (question.per_rater, question.overlap, question.prompts) == (None, None, None)
        if is_as_set and not contents.dealt.differences(settings.design):
            lists = standing(store.lists.read(), contents)
            stored = {one.block: one.dialogues for one in lists if not one.catches_up}
            if stored:
                self._stored = self._dealt(list(stored.values()))
                self.planned = self._size_of(self._stored, self.baseline)
        self._fixed: dict[str, Lists] = {}
        if self.added:
            self._keep_others(_rated(People(settings, contents)))

    @property
    def step(self) -> int:
        """The raters that one block of prompts gives a source."""
        return self.dealing.rotations * self.arms_apart

    @property
    def arms_apart(self) -> int:
        """The conditions among which a source's raters are divided."""
        return len(self.dealing.conditions) // self.dealing.conditions_seen

    def possible_length(self, per_rater: int) -> int:
        """The nearest that a list can have: enough for every cell, and whole prompts."""
        showings = self.dealing.showings
        wanted = max(per_rater, self.dealing.cells_seen) // showings
        return min(wanted, len(self.emotions)) * showings

    def in_whole_blocks(self, raters: int) -> int:
        return ceil(raters / self.step) * self.step

    def weight(self, raters: float) -> float:
        """The contrast's variance is nearly in proportion to this."""
        return 1 / raters + 1 / (len(self._fixed[self.baseline]) if self.added else raters)

    def most_raters(self, per_rater: int) -> int:
        kept = [screens for lists in self._fixed.values() for screens in lists]
        room = MOST_PARTICIPANTS - len(kept), (MOST_RATINGS - sum(map(len, kept))) // per_rater
        return min(room) // self._participants(self.step) * self.step

    def fewest_raters(self, size: Size, by_emotion: bool) -> int:
        fewest = design.FEW_RATERS * self.arms_apart
        if not by_emotion:
            return fewest
        prompts = design.MIN_ITEMS_PER_EMOTION * len(set(self.emotions.values()))
        blocks = ceil(prompts * (1 + size.overlap) * self.dealing.showings / size.per_rater)
        return max(fewest, blocks * self.step)

    def least_overlap(self, size: Size) -> float:
        """That which comes of dealing every prompt. Below zero, some prompts are not needed."""
        return self._places(size) / len(self.emotions) - 1

    def spending(self, size: Size) -> Spending:
        """As `assign` reckons it. Only the time spent on rating grows with the list."""
        crowd, assumed = self._settings.design.crowd, self._assumptions
        usual = self.planned.per_rater if self.added else crowd.responses_per_rater
        rating = (crowd.minutes - assumed.fixed_minutes) * size.per_rater / usual
        minutes = assumed.fixed_minutes + rating
        paid = crowd.model_copy(update={"minutes": minutes, "hourly_pay": assumed.hourly_pay})
        people = self._participants(size.raters)
        return Spending(people, minutes, round(people * paid.pay * (1 + crowd.platform_fee), 2))

    def allocate(self, size: Size) -> Allocation:
        lists = self._lists(size)
        frame, dealt = self._frame(lists), self._size_of(lists, self.tested)
        spending = self.spending(size._replace(raters=dealt.raters))
        return Allocation(frame, SampleSize(*dealt, self._prompts(frame), len(frame), spending))

    def _frame(self, lists: Lists) -> pd.DataFrame:
        rows = [
            (rater, item, source, self.emotions[item], condition)
            for rater, screens in enumerate(lists)
            for item, source, condition in screens
        ]
        frame = pd.DataFrame(rows, columns=["rater", "item", "source", "emotion", "condition"])
        frame["item"] = pd.factorize(frame["item"])[0]
        return frame if any(self.dealing.conditions) else frame.drop(columns="condition")

    def _prompts(self, frame: pd.DataFrame) -> int:
        return frame.loc[frame["source"] == self.tested, "item"].nunique()

    def _participants(self, raters: int) -> int:
        """The people to be paid, for so many raters of each source."""
        return raters * (len(self.sources) - len(self._fixed)) // self.dealing.sources_seen

    def _places(self, size: Size) -> int:
        """For prompts, in all the blocks together."""
        return ceil(size.raters / self.step) * (size.per_rater // self.dealing.showings)

    def _lists(self, size: Size) -> Lists:
        """Few raters take a balanced part of the prompts. With many, the overlap grows."""
        if size.raters > (most := self.most_raters(size.per_rater)):
            raise EmpathyKitError(
                f"`power` simulates up to {MOST_PARTICIPANTS:,} participants and {MOST_RATINGS:,} "
                f"ratings, which here is {max(most, 0):,} raters for a source, not "
                f"{size.raters:,}. Give fewer with --raters."
            )
        if self._fixed:
            copied = islice(cycle(self._fixed[self.baseline]), self.in_whole_blocks(size.raters))
            new = _with_source(list(copied), self.tested)
            return [each for source in self.sources for each in self._fixed.get(source, new)]
        if self._stored and size == self.planned:
            return self._stored
        places, length = self._places(size), size.per_rater // self.dealing.showings
        count = min(max(floor(places / (1 + size.overlap)), length), len(self.emotions))
        valence = self._settings.emotions.valence
        strata = {
            item: (valence.get(emotion or "") or "", emotion or "")
            for item, emotion in islice(self.emotions.items(), count)
        }
        seed = f"{self._settings.design.seed} 0"
        return self._dealt(balanced_blocks(strata, Counter(), length, places / count - 1, seed))

    def _dealt(self, blocks: Sequence[Sequence[str]]) -> Lists:
        """Source by source, and within a source block by block."""
        pairs = sorted(product(blocks, self.dealing.arms), key=lambda pair: pair[1].source)
        return [list(self.dealing.screens(arm, block)) for block, arm in pairs]

    def _size_of(self, lists: Lists, source: str) -> Size:
        theirs = _showing(lists, source)
        items = [screen.item for each in theirs for screen in each if screen.source == source]
        times = 1e4 * len(items) / (len(set(items)) * len(self.dealing.conditions))
        length = round(sum(map(len, theirs)) / len(theirs))
        return Size(len(theirs), length, max(floor(times - 1e4), 0) / 1e4)

    def _keep_others(self, rated: dict[str, Lists]) -> None:
        """The other sources keep the raters that they have, or else those that are planned."""
        if self.added == self.baseline or self.added in rated:
            raise EmpathyKitError(
                f"'{self.added}' is the baseline or has people's ratings. --add takes a new source."
            )
        lists = rated.get(self.baseline) or _showing(self._lists(self.planned), self.baseline)
        others = (source for source in self.sources if source != self.added)
        self._fixed = {
            source: rated.get(source) or _with_source(lists, source) for source in others
        }
        self.planned = self._size_of(lists, self.baseline)


def _showing(lists: Lists, source: str) -> Lists:
    return [each for each in lists if any(screen.source == source for screen in each)]


def _with_source(lists: Lists, source: str) -> Lists:
    return [[screen._replace(source=source) for screen in each] for each in lists]


def _rated(people: People) -> dict[str, Lists]:
    """For each source, the screens of each person whose ratings count."""
    found: dict[str, dict[str, list[Screen]]] = {}
    for rater, ratings in people.counted.items():
        for rating in ratings:
            screen = Screen(rating.item, rating.source, rating.condition)
            found.setdefault(rating.source, {}).setdefault(rater, []).append(screen)
    return {
        source: [list(dict.fromkeys(screens)) for screens in by_rater.values()]
        for source, by_rater in found.items()
    }
