"""What differs when `power` plans a study of pairs: its assumptions, its lists and its trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, hypot
from typing import ClassVar, Self, cast

import numpy as np
import pandas as pd

from empathykit.analysis.choices.design import SCALE
from empathykit.analysis.choices.favoring import ChoiceJudges
from empathykit.analysis.choices.preferences import Evaluator
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.rows import or_nan
from empathykit.evaluation.assignment.pairing import Pairing, PairScreen
from empathykit.evaluation.simulate import Judge, simulate_choices
from empathykit.planning.power.allocation import Allocator, Lists, Size
from empathykit.planning.power.assumptions import ASSUMED, NOISE, Assumptions
from empathykit.planning.power.question import Question
from empathykit.planning.power.trial import Outcome, Test, Trial, outcome_of
from empathykit.stats.arrays import Floats
from empathykit.study.settings import Design, Settings
from empathykit.study.store import Store

_JUDGE = "judge"
_TIES = (-0.4, 0.4)  # about one choice in five between equally good sources


@dataclass(frozen=True)
class PairAssumptions(Assumptions):
    """Whatever a rater or a prompt adds to both replies cancels. Nobody favours a place."""

    unused: ClassVar = ("rater_sd", "item_sd", "emotion_sd", "emotion_source_sd")

    @classmethod
    def of_pairs(cls, design: Design, ties: bool) -> Self:
        usual = cls(design.crowd.hourly_pay, design.crowd.minutes / 2, preference_sd=0.3)
        return usual.updated({"thresholds": _TIES if ties else (0.0,)}, ASSUMED)

    @property
    def stretch(self) -> float:
        return hypot(1, self.response_ratio, self.response_ratio)

    def _spread(self, test: str) -> float:
        """A choice has the effects of two responses, and two tastes."""
        crowd = self.crowd
        if test == "self-favoring":
            return 2**0.5 * self.sensitivity * crowd.response_sd
        return 2**0.5 * hypot(crowd.response_sd, crowd.preference_sd)

    def _above(self, effect: float, test: str) -> Floats:
        """The win rate, in which a tie counts as half, is the mean share above a threshold."""
        return np.asarray(super()._above(effect, test).mean(keepdims=True))


class PairAllocator(Allocator):
    """Everyone sees pairs of every kind, so the raters are counted in all."""

    def possible_length(self, per_rater: int) -> int:
        return min(per_rater, len(self.emotions))

    def _dealt(self, blocks: Sequence[Sequence[str]]) -> Lists:
        named = {str(at): block for at, block in enumerate(blocks)}
        return list(cast(Pairing, self.dealing).deal(named).values())

    def _size_of(self, lists: Lists, source: str) -> Size:
        items = [screen.item for screens in lists for screen in screens]
        times = 1e4 * len(items) / (len(set(items)) * self.dealing.rotations)
        return Size(len(lists), round(len(items) / len(lists)), max(floor(times - 1e4), 0) / 1e4)

    def _frame(self, lists: Lists) -> pd.DataFrame:
        rows = [(str(rater), *screen) for rater, screens in enumerate(lists) for screen in screens]
        return pd.DataFrame(rows, columns=["rater", *PairScreen._fields])

    def _prompts(self, frame: pd.DataFrame) -> int:
        return frame["item"].nunique()


class PairTrial(Trial):
    """`frame` has rater, item, first and second."""

    def __call__(self, run: int) -> Outcome:
        choices = Choices(self.ratings(run), self.sources, frozenset(self.humans))
        if self.test == "self-favoring":
            plan = self.plan.model_copy(update={"own_models": {_JUDGE: []}})
            return outcome_of([self._adjusted(ChoiceJudges(choices, plan))])
        found = Evaluator(choices, choices.counted, self.plan).preferences()
        (odds,) = (row.log_odds for row in found.sources if row.source == self.tested)
        # A model with an effect for each response speaks on a longer scale than the effect's.
        of_prompts = [sd**2 * (1 + ("versus" in t)) for t, sd in found.sds.items() if "|item" in t]
        shrink = hypot(1, sum(of_prompts) ** 0.5 / NOISE)
        estimate, error, p, adjusted = map(
            or_nan, (odds.estimate, odds.std_error, odds.p_value, odds.p_adjusted)
        )
        return outcome_of([Test(estimate / shrink, error / shrink, p, adjusted, odds.note)])

    def ratings(self, run: int) -> pd.DataFrame:
        assumed, effects = self.assumptions, self._effects()
        frame, judge = self.frame.assign(rater_kind="human"), None
        if self.test == "self-favoring":
            swapped = frame.rename(columns={"first": "second", "second": "first"})
            both_orders = pd.concat([frame, swapped]).assign(rater=_JUDGE, rater_kind="llm")
            frame = pd.concat([frame, both_orders.drop_duplicates()], ignore_index=True)
            judge = Judge(assumed.sensitivity, assumed.stretch * self.effect)
        else:
            effects[self.tested] = assumed.stretch * self.effect
        random = np.random.default_rng([self.seed, run, 0])
        drawn = simulate_choices(
            frame, effects, assumed.crowd, random, judge=judge, humans=self.humans
        )
        scale = SCALE if len(assumed.thresholds) > 1 else SCALE[::2]
        return frame.assign(choice=np.array(scale)[drawn - 1])


def allocator_of(
    settings: Settings, store: Store, question: Question, assumptions: Assumptions
) -> Allocator:
    kind = PairAllocator if settings.design.pairs else Allocator
    return kind(settings, store, question, assumptions)
