"""Simulated studies in the designs that the field uses. No code of the kit's makes them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Study:
    """Standard deviations are in log odds, and ratings are Bad, Okay or Good."""

    layout: str  # "between", "within" (one reply to each prompt) or "panel" (every reply)
    raters: int
    items: int
    sources: int = 2
    nested: bool = False  # each prompt has one source's reply
    preference: float = 0.0  # of a rater, for a source
    kind_preference: float = 0.0  # of a rater, for all LLMs alike
    response: float = 0.5
    effect: float = 0.0  # of every LLM

    def ratings(self, seed, judge=False):
        random = np.random.default_rng(seed)
        rater, item, source = np.array(self._cells()).T
        shape = self.items, self.sources
        prompt = random.normal(0, 0.5, self.items)[:, None]
        quality = prompt + random.normal(0, self.response, shape)
        quality[:, 1:] += self.effect
        # Centred on the rater's own leniency, so that neither kind is rated with more spread.
        liking = random.normal(0, self.preference, (self.raters, self.sources))
        is_llm = np.arange(self.sources) > 0
        liking += np.outer(random.normal(0, self.kind_preference, self.raters), is_llm - 0.5)
        latent = quality[item, source] + random.normal(0, 0.8, self.raters)[rater]
        table = _table(
            [f"r{at}" for at in rater],
            "human",
            item,
            source,
            latent + liking[rater, source],
            random,
        )
        if not judge:
            return table
        # The judge sees the prompts as people do, and has its own view of each response.
        item, source = np.unique([item, source], axis=1)
        seen = prompt + random.normal(0, self.response, shape) + self.effect * is_llm
        judged = _table("judge", "llm", item, source, seen[item, source], random)
        return pd.concat([table, judged], ignore_index=True)

    def _cells(self):
        every = product(range(self.raters), range(self.items), range(self.sources))
        return [cell for cell in every if self._is_rated(*cell)]

    def _is_rated(self, rater, item, source):
        if self.nested:
            return item % self.sources == source and (
                self.layout == "panel" or (rater + item // self.sources) % 2 == 0
            )
        if self.layout == "between":
            return rater % self.sources == source
        return self.layout == "panel" or (rater + item) % self.sources == source


@dataclass(frozen=True)
class Factorial:
    """Source by condition. Raters and prompts have tastes for each, and for each pairing.

    Each rater rates every prompt once. Effects are in log odds, or on a slider in fives of points.
    """

    source: str  # varies "between" or "within" people
    condition: str
    raters: int = 32
    items: int = 12
    conditions: int = 2
    taste: float = 0.5
    slider: bool = False
    effects: tuple[float, float, float] = (0, 0, 0)  # of the LLM, the last condition, and both

    def ratings(self, seed):
        random = np.random.default_rng(seed)
        rater, item = np.indices((self.raters, self.items)).reshape(2, -1)
        source = (rater + item * (self.source == "within")) % 2
        turn = item // 2 if self.source == "within" else item
        condition = (rater // 2 + turn * (self.condition == "within")) % self.conditions
        latent = self._truth(source, condition)
        for unit, count, sd in ((rater, self.raters, 0.8), (item, self.items, 0.5)):
            latent += random.normal(0, sd, count)[unit]
            for level in (source, condition, source * self.conditions + condition):
                latent += random.normal(0, self.taste, (count, level.max() + 1))[unit, level]
        table = _table([f"r{at}" for at in rater], "human", item, source, latent, random)
        if self.slider:
            table["rating"] = (50 + 5 * (latent + random.logistic(size=len(latent)))).round(1)
        return table.assign(condition=[f"c{at}" for at in condition])

    def _truth(self, source, condition):
        """Coded so that each main effect is the average over the other factor."""
        is_llm, is_last = source - 0.5, (condition == self.conditions - 1) - 1 / self.conditions
        return np.array(self.effects) @ [is_llm, is_last, is_llm * is_last] * 1.0


def _table(rater, rater_kind, item, source, latent, random):
    return pd.DataFrame(
        {
            "rater": rater,
            "rater_kind": rater_kind,
            "item": [f"i{at}" for at in item],
            "source": [f"llm{at}" if at else "human" for at in source],
            "source_kind": np.where(source > 0, "llm", "human"),
            "rating": np.digitize(latent + random.logistic(size=len(latent)), [-1.5, 0.2]) + 1,
        }
    )


STYLES = ["human", "a-plain", "a-warm", "b-plain", "b-warm"]


def model_by_style(seed, raters=30, items=20, effects=(0, 4, 10, 5, 5), style_taste=3.0, slope=3.0):
    """Two models in two styles, on a slider. Each rater rates one reply to every prompt.

    Raters differ in how much they like warmth, and older ones like the LLMs more, by `slope`
    points for a standard deviation of age. Prompts about work get lower ratings.
    """
    random = np.random.default_rng(seed)
    rater, item = np.indices((raters, items)).reshape(2, -1)
    source = (rater + item) % len(STYLES)
    age = random.normal(40, 10, raters).round()
    is_work = item < items // 2
    warmth = np.array([0, -0.5, 0.5, -0.5, 0.5])[source]
    rating = (
        50
        + np.array(effects)[source]
        + random.normal(0, 6, raters)[rater]
        + random.normal(0, 4, items)[item]
        + random.normal(0, 2, (items, len(STYLES)))[item, source]
        + random.normal(0, 2, (raters, len(STYLES)))[rater, source]
        + random.normal(0, 2 * style_taste, raters)[rater] * warmth
        + slope * (source > 0) * (age[rater] - 40) / 10
        - 5 * is_work
        + random.normal(0, 7, len(rater))
    )
    return pd.DataFrame(
        {
            "rater": [f"r{at}" for at in rater],
            "item": [f"i{at}" for at in item],
            "source": np.array(STYLES)[source],
            "rating": rating.round(1),
            "age": age[rater],
            "topic": np.where(is_work, "work", "family"),
        }
    )


def questionnaire(seed, raters=24, items=12, d_prime=1.0):
    """Four questions from 1 to 7 about each reply, the last one reversed, and a guess.

    The guesses' criterion is 0.4.
    """
    random = np.random.default_rng(seed)
    rater, item = np.indices((raters, items)).reshape(2, -1)
    is_llm = (rater + item) % 2
    common = 0.6 * is_llm + random.normal(0, 0.5, raters)[rater] + random.normal(0, 0.8, len(item))
    evidence = d_prime * (is_llm - 0.5) - 0.4 + random.normal(0, 0.4, raters)[rater]
    evidence += random.normal(0, 0.3, items)[item] + random.normal(0, 1, len(item))
    trials = pd.DataFrame(
        {
            "rater": [f"r{at}" for at in rater],
            "item": [f"i{at}" for at in item],
            "source": np.array(["human", "llm"])[is_llm],
            "guess": np.where(evidence > 0, "llm", "human"),
        }
    )
    names = ["understood", "cared", "heard", "dismissed"]
    parts = []
    for name, loading in zip(names, (0.9, 0.7, 0.5, -0.8), strict=True):
        latent = loading * common + random.normal(0, np.sqrt(1 - loading**2), len(item))
        parts.append(trials.assign(dimension=name, rating=(4 + 1.6 * latent).round().clip(1, 7)))
    return pd.concat(parts, ignore_index=True)
