"""The alternative annotator test (Calderon, Reichart and Dror, arXiv 2501.10970).

Each person is left out in turn. On each of their items, the judge and that person are scored by
their root mean squared distance from the other people's ratings.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from empathykit.stats.arrays import Floats, Ints
from empathykit.stats.multiplicity import corrected

FEWEST_ITEMS = 30
_LEVEL = 0.05


@dataclass(frozen=True)
class Outcome:
    winning_rate: float  # the share of people whom the judge is shown to match, within epsilon
    advantage: float  # the chance that the judge is at least as close as a person

    @property
    def passes(self) -> bool:
        return self.winning_rate >= 0.5


class AlternativeTest:
    """`ratings` has a row for each rating by a person: rater, item, cluster and rating."""

    def __init__(self, ratings: pd.DataFrame) -> None:
        by_item = ratings.groupby("item")["rating"]
        others = by_item.transform("size") - 1
        target = (by_item.transform("sum") - ratings["rating"]) / others
        shared = ratings.assign(target=target, others=others)[others > 0]
        sizes = shared.groupby("rater")["rating"].transform("size")
        self._rows = shared[sizes >= FEWEST_ITEMS]
        self.most_shared = int(sizes.max()) if len(shared) else 0  # by any one person
        self.raters = int(self._rows["rater"].nunique())
        self.items = int(self._rows["item"].nunique())
        self.against_one = bool((self._rows["others"] == 1).mean() > 0.5)

    def run(self, judge: "pd.Series[float] | float", epsilon: float) -> Outcome:
        """`judge` has a rating for every item, or is one rating for them all."""
        rows = self._rows
        judged = rows["item"].map(judge) if isinstance(judge, pd.Series) else judge
        # Whoever is nearer the others' mean has the smaller mean squared distance from them.
        target = rows["target"]
        lead = ((rows["rating"] - target).abs() - (judged - target).abs()).to_numpy()
        judge_wins, person_wins = lead >= -1e-9, lead <= 1e-9
        raters, clusters = pd.factorize(rows["rater"])[0], pd.factorize(rows["cluster"])[0]
        p = _below(person_wins.astype(float) - judge_wins, raters, clusters, epsilon)
        advantage = np.bincount(raters, judge_wins) / np.bincount(raters)
        # Benjamini and Yekutieli's correction, which allows for any dependence.
        won = corrected("bh", p) * np.sum(1 / np.arange(1, len(p) + 1)) <= _LEVEL
        return Outcome(float(won.mean()), float(advantage.mean()))


def _below(values: Floats, raters: Ints, clusters: Ints, epsilon: float) -> Floats:
    """Each rater's p-value that the mean is below epsilon: a t-test, clustered where needed."""
    sizes = np.bincount(raters)
    means = np.bincount(raters, values) / sizes
    width = clusters.max() + 1
    cells, cell = np.unique(raters * width + clusters, return_inverse=True)
    sums, owner = np.bincount(cell, values - means[raters]), cells // width
    count = np.bincount(owner)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(np.bincount(owner, sums**2) * count / (count - 1)) / sizes
        return np.asarray(np.nan_to_num(stdtr(count - 1, (means - epsilon) / error), nan=1))
