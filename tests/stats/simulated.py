"""Simulated ratings for the tests.

They come from `random.random`, whose stream Python keeps the same in every version, so R's stored
answers stay valid.
"""

import random
from functools import cache
from statistics import NormalDist

import pandas as pd

ARMS = {"human": 0.0, "alpha": 0.7, "beta": 0.3}
LOADINGS = {"human": 0.4, "alpha": 0.9, "beta": 1.4}

DESIGNS = {
    "small": {"raters": 12, "items": 10, "each": 5},
    "medium": {"raters": 60, "items": 40, "each": 12},
    "large": {"raters": 300, "items": 400, "each": 12, "batches": 20},
    "unbalanced": {"raters": 70, "items": 45, "each": 24, "unbalanced": True},
    "singular": {"raters": 30, "items": 20, "each": 8, "item_sd": 0.0, "seed": 4},
    "slopes": {"raters": 60, "items": 40, "each": 20, "slope_sd": 0.6},
    "arms": {"raters": 90, "items": 40, "each": 12, "by_arm": True},
    "pairs": {"raters": 450, "items": 10, "each": 2, "item_sd": 0.0, "by_arm": True},
}


def ratings(name="medium"):
    """Each rater sees one source. `y2` to `y10` cut the latent `score` into so many categories."""
    return _simulate(**DESIGNS[name]).copy()


@cache
def _simulate(
    raters,
    items,
    each,
    batches=1,
    unbalanced=False,
    item_sd=0.6,
    slope_sd=0.0,
    by_arm=False,
    seed=1,
):
    uniform = random.Random(seed).random

    def normal(sd=1.0):
        return sd * NormalDist().inv_cdf(uniform())

    item_effects = [normal(item_sd) for _ in range(items)]
    topic_effects = [normal(item_sd) for _ in range(8)]
    rows = []
    for rater in range(raters):
        source = list(ARMS)[rater % 3]
        intercept = normal()
        slope = slope_sd * (0.6 * intercept + normal(0.8))
        intercept *= LOADINGS[source] if by_arm else 0.8
        pool = range(rater // 3 % batches, items, batches)
        count = 1 + int(each * uniform() ** 2) if unbalanced else each
        for item in sorted(pool, key=lambda _: uniform())[:count]:
            x, mood = round(normal(), 3), ("calm", "upset")[item % 2]
            late = uniform() < 0.5
            score = ARMS[source] * (1.5 if mood == "upset" else 1) + (0.4 + slope) * x + intercept
            score += item_effects[item] + topic_effects[item % 8] + normal(1.8 if late else 1.2)
            labels = f"r{rater:03}", f"i{item:03}", f"t{item % 8}", source, mood
            rows.append((*labels, "late" if late else "early", x, round(score, 3)))
    columns = ["rater", "item", "topic", "source", "mood", "wave", "x", "score"]
    frame = pd.DataFrame(rows, columns=columns)
    frame["kind"] = ["human" if source == "human" else "llm" for source in frame["source"]]
    for size in 2, 3, 5, 10:
        cuts = [0.4 + 2 * NormalDist().inv_cdf(k / size) for k in range(1, size)]
        frame[f"y{size}"] = [1 + sum(score > cut for cut in cuts) for score in frame["score"]]
    frame["good"] = frame["y2"] - 1
    return frame
