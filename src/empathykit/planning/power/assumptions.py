"""What a simulation takes to be true, and where each figure comes from.

Effects, thresholds and SDs are log odds as the report's model gives them when each response is
rated once, so that a response's own quality counts as noise. That is all that the published data
can show. The simulator needs quality apart from noise, and so works on a `stretch`ed scale.

A continuous rating is that same latent number, rescaled to have the SD `rating_sd`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import hypot, isfinite, pi, sqrt
from typing import Any, ClassVar, Self

import numpy as np
import scipy
from scipy import special

from empathykit.errors import EmpathyKitError, suggest
from empathykit.evaluation.simulate import Crowd
from empathykit.planning.power.question import LARGEST_EFFECT
from empathykit.stats.arrays import Floats
from empathykit.stats.mixed.prediction import nodes
from empathykit.study.settings import DESIGN, Design

NOISE = 1.7  # the SD of the normal distribution that is closest to the logistic
LOGISTIC_SD = pi / sqrt(3)
PUBLISHED, ASSUMED = "Welivita and Pu's ratings", "assumed"

# A name's meaning, its origin by default, and the range that it may be given.
_FIGURES = {
    "rater_sd": ("SD of raters' leniency", PUBLISHED, 0, 5),
    "item_sd": ("SD of prompts", PUBLISHED, 0, 5),
    "emotion_sd": ("SD of emotions", PUBLISHED, 0, 5),
    "emotion_source_sd": ("SD of a source's effect over emotions", PUBLISHED, 0, 5),
    "preference_sd": ("SD of a rater's taste for each source or condition", ASSUMED, 0, 5),
    "condition_sd": ("SD of a condition's effect over responses", ASSUMED, 0, 5),
    "rating_sd": ("SD of all ratings, in points of the scale", ASSUMED, 1e-9, 1e9),
    "response_ratio": ("SD of responses, over that of a rating's noise", ASSUMED, 0, 5),
    "llm_gap": ("People's mean gap from human to LLM responses", PUBLISHED, -5, 5),
    "sensitivity": ("The judge's slope on quality, where people's is 1", ASSUMED, 0, 10),
    "hourly_pay": ("Pay for an hour", DESIGN, 0, 1e9),
    "fixed_minutes": ("Minutes of a list that are not spent on rating", ASSUMED, 0, 600),
}
_JUDGE_ONLY = ("llm_gap", "sensitivity")
_NEEDS = {
    "preference_sd": "sources or conditions that vary within people",
    "condition_sd": "conditions",
    "rating_sd": "a slider or a total",
}


@dataclass(frozen=True)
class Assumption:
    name: str
    meaning: str
    value: float | list[float]
    origin: str


@dataclass(frozen=True)
class Assumptions:
    """A figure that plays no part in the design is None."""

    unused: ClassVar[tuple[str, ...]] = ()  # the figures that play no part in this kind of study

    hourly_pay: float
    fixed_minutes: float
    thresholds: tuple[float, ...] = (-2.007, 0.116)
    rater_sd: float = 0.930
    item_sd: float = 0.399
    emotion_sd: float = 0.318
    emotion_source_sd: float = 0.055
    llm_gap: float = 0.616
    response_ratio: float = 0.55
    sensitivity: float = 1.0
    preference_sd: float | None = None
    condition_sd: float | None = None
    rating_sd: float | None = None  # then the scale is continuous, and has no thresholds
    effects: Mapping[str, float] = field(default_factory=dict)  # of sources that a pilot had
    origins: Mapping[str, str] = field(default_factory=dict)  # where not the default's

    @classmethod
    def of(cls, design: Design, labels: int, span: float | None = None) -> Self:
        """On another scale than the published one, the labels are taken to be equally common.

        `span` is the length of a continuous scale, whose labels do not matter.
        """
        is_within = "within" in (design.sources.vary, design.conditions.vary)
        usual = cls(
            design.crowd.hourly_pay,
            design.crowd.minutes / 2,
            preference_sd=0.3 if is_within else None,
            condition_sd=0.2 if design.conditions.levels else None,
        )
        if span:
            return replace(usual, thresholds=(), rating_sd=span / 4)
        if labels == len(usual.thresholds) + 1:
            return usual
        spread = hypot(NOISE, usual.rater_sd, usual.item_sd, usual.emotion_sd) / NOISE
        cuts = special.logit(np.arange(1, labels) / labels) * spread
        return usual.updated({"thresholds": tuple(cuts.round(3).tolist())}, ASSUMED)

    def updated(self, figures: Mapping[str, Any], origin: str) -> Self:
        return replace(self, **figures, origins={**self.origins, **dict.fromkeys(figures, origin)})

    def overridden(self, figures: Mapping[str, float], minutes: float) -> Self:
        """With the user's own figures. A whole list takes `minutes`."""
        for name, value in figures.items():
            if name not in _FIGURES:
                raise EmpathyKitError(f"There is no assumption '{name}'. {suggest(name, _FIGURES)}")
            if name in self.unused:
                raise EmpathyKitError(f"{name} plays no part in a choice. Leave it out.")
            if getattr(self, name) is None:
                raise EmpathyKitError(f"{name} is for a study with {_NEEDS[name]}. Leave it out.")
            *_, low, high = _FIGURES[name]
            high = minutes if name == "fixed_minutes" else high
            if not (isfinite(value) and low <= value <= high):
                raise EmpathyKitError(f"{name} is {value:g}. Give it from {low:g} to {high:g}.")
        return self.updated({name: float(value) for name, value in figures.items()}, "given")

    def rows(self, with_judge: bool) -> list[Assumption]:
        meaning, origin = "Thresholds between the labels", self.origins.get("thresholds", PUBLISHED)
        rows = [Assumption("thresholds", meaning, list(self.thresholds), origin)]
        rows = rows if self.thresholds else []
        for name, (meaning, origin, _, _) in _FIGURES.items():
            is_used = getattr(self, name) is not None and name not in self.unused
            if is_used and (with_judge or name not in _JUDGE_ONLY):
                origin = self.origins.get(name, origin)
                rows.append(Assumption(name, meaning, getattr(self, name), origin))
        return rows

    @property
    def stretch(self) -> float:
        return hypot(1, self.response_ratio)

    @property
    def crowd(self) -> Crowd:
        stretch = self.stretch
        return Crowd(
            tuple(stretch * cut for cut in self.thresholds),
            stretch * self.rater_sd,
            stretch * self.item_sd,
            stretch * self.emotion_sd,
            NOISE * self.response_ratio,
            stretch * self.emotion_source_sd,
            stretch * (self.preference_sd or 0),
            stretch * (self.condition_sd or 0),
        )

    @property
    def slope(self) -> float | None:
        """The points of a continuous scale for each log odds."""
        if self.rating_sd is None:
            return None
        return self.stretch * self.rating_sd / hypot(LOGISTIC_SD, self._spread("source"))

    def points(self, effect: float, test: str) -> float:
        """On a continuous scale; or else the change in the top label's share, in percent."""
        if self.slope:
            return self.slope * effect
        return 100 * float(self._above(effect, test)[-1] - self._above(0, test)[-1])

    def effect(self, points: float, test: str) -> float:
        low, high = (self.points(end, test) for end in (-LARGEST_EFFECT, LARGEST_EFFECT))
        if not low <= points <= high:
            limit = f"the ratings' SD is taken to be {self.rating_sd or 0:g}"
            if share := self.top_share(test):
                limit = f"the top label's share starts at {share:.0%}"
            raise EmpathyKitError(
                f"--points is {points:g}, but {limit}. Give a change from {low:.3g} to "
                f"{high:.3g} points."
            )
        found = scipy.optimize.brentq(
            lambda effect: self.points(effect, test) - points, -LARGEST_EFFECT, LARGEST_EFFECT
        )
        return round(found, 6) + 0.0

    def top_share(self, test: str) -> float | None:
        return float(self._above(0, test)[-1]) if self.thresholds else None

    def unit(self, effect: float, test: str) -> float:
        """What the test's estimate gains for each log odds of this effect."""
        if test == "self-favoring":
            return self.stretch / hypot(NOISE, self._spread(test))
        if test == "linear" and self.thresholds:
            effect = effect or 1e-3
            return float(np.sum(self._above(effect, test) - self._above(0, test))) / effect
        return self.slope or 1.0

    def _spread(self, test: str) -> float:
        crowd = self.crowd
        quality = hypot(crowd.item_sd, crowd.emotion_sd, crowd.response_sd, crowd.emotion_source_sd)
        if test == "self-favoring":
            return self.sensitivity * quality
        return hypot(quality, crowd.rater_sd, crowd.preference_sd, crowd.condition_sd)

    def _above(self, effect: float, test: str) -> Floats:
        """The share of ratings above each threshold: people's, or the judge's of LLM responses."""
        start = self.sensitivity * self.llm_gap if test == "self-favoring" else 0
        margins = self.stretch * (start + effect - np.array(self.thresholds))
        spread = self._spread(test)
        return np.asarray(sum(w * special.expit(margins + z * spread) for z, w in nodes(spread)))
