"""Shares of votes, with intervals that allow for shared prompts and raters.

`votes` has a row for each vote, with its `prompt` and its `rater`. For agreement it also has the
`unit` that was voted on and the `vote`, which means the same thing in every row of a unit. The
variance is clustered both ways (Cameron, Gelbach and Miller, 2011). With fewer than five raters it
is clustered on prompts alone, and the interval speaks of just those raters.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from empathykit.stats.agreement.coefficient import NO_OVERLAP, Coefficient
from empathykit.stats.arrays import Floats

FEWEST_CLUSTERS = 5
_TOO_FEW = f"no interval: under {FEWEST_CLUSTERS} prompts"


@dataclass(frozen=True)
class _Matched:
    """For each vote, its hits and its tries. Two votes of one group make a pair in both rows."""

    hits: Floats
    tries: Floats
    rows_per_pair: int = 1

    @property
    def share(self) -> float:
        return float(self.hits.sum() / self.tries.sum())

    def influence(self) -> Floats:
        """Of each vote on the share: as a part of its prompt, and of its rater's votes."""
        part = (self.hits - self.share * self.tries) / self.tries.sum()
        return np.column_stack([part, self.rows_per_pair * part])


def share_of_votes(votes: pd.DataFrame, hits: ArrayLike) -> Coefficient:
    """The mean of `hits`, which has a number from 0 to 1 for each vote."""
    return _share(votes, _Matched(np.asarray(hits, float), np.ones(len(votes))))


def agreeing(votes: pd.DataFrame, others: pd.DataFrame | None = None) -> Coefficient:
    """The share of pairs of votes on one unit that are alike; `n` counts the pairs.

    A pair is one of `votes` and one of `others` or, without those, two raters' `votes`.
    """
    return _share(votes, _matched(votes, others))


def agreeing_beyond(votes: pd.DataFrame, others: pd.DataFrame) -> Coefficient:
    """How much more `others` agree with `votes` than those do with each other.

    Both shares weigh the units alike, so only those with two of `votes` and one of `others` count.
    `n` is their number.
    """
    across, within = _matched(votes, others), _matched(votes, None)
    weights = within.tries * (across.tries > 0)
    if not weights.any():
        return Coefficient(None, 0, reason=NO_OVERLAP)
    across = _Matched(weights * across.hits / np.maximum(across.tries, 1), weights)
    within = _Matched(within.hits * (weights > 0), weights, within.rows_per_pair)
    value, n = across.share - within.share, votes.loc[weights > 0, "unit"].nunique()
    if not (margin := _margin(votes, weights, across.influence() - within.influence(), 2)):
        return Coefficient(value, n, reason=_TOO_FEW if margin is None else "no variation")
    return Coefficient(value, n, max(-1, value - margin[0]), min(1, value + margin[0]))


def _matched(votes: pd.DataFrame, others: pd.DataFrame | None) -> _Matched:
    def among(rows: pd.DataFrame, *keys: str) -> Floats:
        sizes = rows.groupby(list(keys)).size().rename("size").reset_index()
        return votes[list(keys)].merge(sizes, "left")["size"].fillna(0).to_numpy(float)

    if others is not None:
        return _Matched(among(others, "unit", "vote"), among(others, "unit"))
    hits = among(votes, "unit", "vote") - among(votes, "unit", "vote", "rater")
    return _Matched(hits, among(votes, "unit") - among(votes, "unit", "rater"), rows_per_pair=2)


def _share(votes: pd.DataFrame, matched: _Matched) -> Coefficient:
    """Wilson's interval, for as many independent votes as would give the same variance."""
    if not (n := round(matched.tries.sum() / matched.rows_per_pair)):
        return Coefficient(None, 0, reason=NO_OVERLAP)
    p = matched.share
    if (
        margin := _margin(votes, matched.tries, matched.influence(), matched.rows_per_pair)
    ) is None:
        return Coefficient(p, n, reason=_TOO_FEW)
    half, t = margin
    prompts = votes.loc[matched.tries > 0, "prompt"].nunique()
    k = half**2 / (p * (1 - p)) if half > 1e-9 and 0 < p < 1 else t**2 / prompts
    middle, spread = p + k / 2, sqrt(k * p * (1 - p) + k**2 / 4)
    return Coefficient(
        p, n, max(0, (middle - spread) / (1 + k)), min(1, (middle + spread) / (1 + k))
    )


def _margin(
    votes: pd.DataFrame, weights: Floats, influence: Floats, raters_per_pair: int
) -> tuple[float, float] | None:
    """Half the width of a 95% interval, and the t quantile in it."""
    frame = votes[["prompt", "rater"]].assign(
        weight=weights, on_prompt=influence[:, 0], on_rater=influence[:, 1]
    )[weights > 0]

    def clustered(keys: list[str], column: str, per_pair: int = 1) -> tuple[float, float]:
        """The jackknife's variance, and the effective number of clusters (Kish, 1965)."""
        sums = frame.groupby(keys)[["weight", column]].sum()
        count = max(per_pair + 1, sums["weight"].sum() ** 2 / (sums["weight"] ** 2).sum())
        return (sums[column] ** 2).sum() * count * (count - 1) / (count - per_pair) ** 2, count

    if frame["prompt"].nunique() < FEWEST_CLUSTERS:
        return None
    variance, count = clustered(["prompt"], "on_prompt")
    if frame["rater"].nunique() >= FEWEST_CLUSTERS:
        of_raters, raters = clustered(["rater"], "on_rater", raters_per_pair)
        variance += max(0, of_raters - clustered(["prompt", "rater"], "on_rater")[0])
        count = min(count, raters)
    t = float(stdtrit(count - 1, 0.975))
    return t * sqrt(variance), t
