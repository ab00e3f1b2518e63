"""Simulated studies in which people rate a random subset and a biased judge rates everything."""

from dataclasses import dataclass
from math import hypot

import numpy as np
import pandas as pd
from scipy.special import ndtr

from empathykit.stats.agreement.ppi import PoweredMean

QUALITY = {"human": 0.0, "model": 0.4}
CUTS = np.array([-1.5, -0.5, 0.5, 1.5])
DIALOGUE_SD, RESPONSE_SD, NOISE_SD = 0.5, 0.7, 0.5


@dataclass(frozen=True)
class Design:
    dialogues: int = 1000
    rated: int = 200  # responses of each source
    raters: int = 20  # for each source
    times: int = 1  # ratings of each of those responses
    crossed: bool = False  # the same people rate both sources
    same_dialogues: bool = True
    rater_sd: float = 0.3
    judge_noise: float = 0.35

    def truth(self):
        """People's expected rating of each source, on the scale from 1 to 5, and the gap."""
        spread = hypot(DIALOGUE_SD, RESPONSE_SD, NOISE_SD, self.rater_sd)
        means = {name: 1 + ndtr((q - CUTS) / spread).sum() for name, q in QUALITY.items()}
        return means | {"gap": means["model"] - means["human"]}

    def draw(self, seed):
        """For each source, what `PoweredMean` takes. The judge is lenient, more decisive than
        people, and kinder still to the model."""
        random, n = np.random.default_rng(seed), self.dialogues
        dialogue, chosen = random.normal(0, DIALOGUE_SD, n), random.permutation(n)
        leniency = random.normal(0, self.rater_sd, 2 * self.raters)
        for at, (source, level) in enumerate(QUALITY.items()):
            quality = level + dialogue + random.normal(0, RESPONSE_SD, n)
            seen = 1.2 * quality + 0.3 + 0.5 * at + random.normal(0, self.judge_noise, n)
            items = (chosen if self.same_dialogues else random.permutation(n))[: self.rated]
            turns = np.add.outer(range(self.rated), range(self.times)).ravel()
            items, raters = items.repeat(self.times), turns % self.raters
            raters += 0 if self.crossed else at * self.raters
            felt = quality[items] + leniency[raters] + random.normal(0, NOISE_SD, len(items))
            judge, ratings = (1.0 + np.digitize(own, CUTS) for own in (seen, felt))
            yield source, judge, np.arange(n), items, raters, ratings

    def estimates(self, seed, with_judge=True):
        found = {s: PoweredMean(*own).estimate(with_judge) for s, *own in self.draw(seed)}
        return found | {"gap": found["model"] - found["human"]}

    def table(self, seed):
        """One such study as a table of ratings."""
        parts = []
        for source, judge, dialogues, items, raters, ratings in self.draw(seed):
            judged = {"item": dialogues, "rater": "judge", "rating": judge, "rater_kind": "llm"}
            people = {"item": items, "rater": [f"p{n}" for n in raters], "rating": ratings}
            both = (judged, people | {"rater_kind": "human"})
            parts += [pd.DataFrame(own).assign(source=source) for own in both]
        return pd.concat(parts, ignore_index=True)
