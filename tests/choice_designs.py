"""Simulated choices between two replies, with known true values in log odds."""

from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd

from empathykit.analysis.choices.preferences import Evaluator
from empathykit.analysis.choices.table import Choices
from empathykit.study.settings.plan import Plan

SOURCES = ["human", *"abcdefgh"]


@dataclass(frozen=True)
class Judge:
    """It sees `slope` times quality. `noise` is drawn for each call, and `quirk` for each pair."""

    slope: float = 1
    position: float = 0
    favours: dict = field(default_factory=dict)  # by source
    taste: float = 0  # the SD of its liking for each model
    noise: float = 1
    quirk: float = 0


@dataclass(frozen=True)
class Study:
    """Each pair is shown to `times` different people, in a random order."""

    raters: int = 20
    items: int = 60
    strengths: tuple = (0, 0, 0)  # the first is the human reply's
    all_pairs: bool = False
    times: int = 2
    response: float = 0.6  # this and the next three are SDs
    taste: float = 0
    kind_taste: float = 0
    habit: float = 0
    position: float = 0
    tie: float = 0  # half of the width of the band in which a choice is a tie
    length: float = 0
    longer: float = 0  # the LLMs' log length, beyond people's

    def table(self, seed, judges=None):
        random = np.random.default_rng(seed)
        count = len(self.strengths)
        pairs = np.array([p for p in combinations(range(count), 2) if self.all_pairs or not p[0]])
        item = np.repeat(np.arange(self.items), len(pairs))
        sides = np.tile(pairs, (self.items, 1))
        is_llm = np.arange(count) > 0
        quality = self.strengths + random.normal(0, self.response, (self.items, count))
        words = np.exp(random.normal(3.5 + self.longer * is_llm, 0.4, quality.shape)).round()

        def rows(rater, kind, item, sides, predictor, noise):
            first, second = sides.T
            lengths = words[item, first], words[item, second]
            latent = predictor + noise * random.logistic(size=len(item))
            latent += self.length * (lengths[0] - lengths[1]) / (sum(lengths) + 1)
            columns = {
                "rater": rater,
                "rater_kind": kind,
                "item": np.char.add("i", item.astype(str)),
                "first": np.array(SOURCES)[first],
                "second": np.array(SOURCES)[second],
                "choice": np.array(["second", "tie", "first"])[
                    np.digitize(latent, [-self.tie, self.tie])
                ],
                "valence": np.array(["negative", "positive"])[item % 2],
            }
            if self.length:
                columns |= {"words_first": lengths[0], "words_second": lengths[1]}
            return pd.DataFrame(columns)

        def difference(effects, group, sides):
            return effects[group, sides[:, 0]] - effects[group, sides[:, 1]]

        parts = []
        if self.raters:
            # People work in batches of neighbouring prompts, as on the rating site.
            teams = self.raters // self.times
            team = item * teams // self.items
            rater = np.concatenate([team * self.times + k for k in range(self.times)])
            items, shown = np.tile(item, self.times), np.tile(sides, (self.times, 1))
            shown = random.permuted(shown, axis=1)
            tastes = random.normal(0, self.taste, (self.raters, count))
            tastes += random.normal(0, self.kind_taste, (self.raters, 1)) * is_llm
            predictor = difference(quality, items, shown) + difference(tastes, rater, shown)
            predictor += random.normal(self.position, self.habit, self.raters)[rater]
            parts.append(
                rows(np.char.add("p", rater.astype(str)), "human", items, shown, predictor, 1)
            )
        items, shown = np.tile(item, 2), np.vstack([sides, sides[:, ::-1]])
        for name, judge in (judges or {}).items():
            seen = judge.slope * quality + random.normal(0, judge.taste, count) * is_llm
            seen += [judge.favours.get(source, 0) for source in SOURCES[:count]]
            quirks = random.normal(0, judge.quirk, len(item))
            predictor = difference(seen, items, shown) + judge.position + np.append(quirks, -quirks)
            parts.append(rows(name, "llm", items, shown, predictor, judge.noise))
        return pd.concat(parts, ignore_index=True)


_FOR_R = Study(16, 64, (0, 0.8, -0.3), True, 4, response=0.8, taste=0.6, habit=0.5, position=0.3)
FOR_R = {"binary": _FOR_R, "ties": replace(_FOR_R, tie=0.5)}


def choices_of(table):
    sources = sorted({*table["first"], *table["second"]}, key=lambda s: (s != "human", s))
    return Choices(table, sources, frozenset({"human"} & set(sources)))


def evaluator(table, **plan):
    """The first in the table: people, or else a judge."""
    choices = choices_of(table)
    _, rows = next(choices.evaluators())
    return Evaluator(choices, rows, Plan(**{"baseline": choices.sources[0], **plan}))
