"""The difference in length between two replies, and how much of it is usual for their sources."""

import numpy as np
import pandas as pd

from empathykit.analysis.design import Unsupported
from empathykit.errors import listing
from empathykit.stats.arrays import Floats, Sparse, indicators, scale_rows
from empathykit.stats.codes import Codes


def length_difference(frame: pd.DataFrame) -> Floats:
    """From -1 to 1, and positive if the first reply is longer. It is NaN if either is unknown."""
    first, second = frame["words_first"].to_numpy(float), frame["words_second"].to_numpy(float)
    return np.asarray((first - second) / (first + second + 1))


def require_lengths(frame: pd.DataFrame) -> None:
    difference = length_difference(frame)
    sources = pd.concat([frame["first"], frame["second"]], ignore_index=True)
    known = pd.Series(np.tile(np.isfinite(difference), 2)).groupby(sources).mean()
    if (known < 0.5).any():
        whose = (
            f" It is mostly missing for {listing(known.index[known < 0.5])}." if known.any() else ""
        )
        raise Unsupported(
            f"This needs each reply's length, in the columns words_first and words_second.{whose}"
        )


class Lengths:
    """Each source has a usual length, at each level of `by`, fitted by least squares.

    With the `excess` over that in the model, the sources' strengths are those of the replies as
    they are, and one fit gives the strengths at equal length too. An unknown length is the usual.
    """

    def __init__(self, frame: pd.DataFrame, sources: list[str], by: str | None) -> None:
        require_lengths(frame)
        difference = length_difference(frame)
        self._sources, self._by = pd.Index(sources), by
        self._levels = pd.Index(frame[by].unique() if by else [""])
        design = scale_rows(np.isfinite(difference) * 1.0, self._design(frame))
        difference = np.nan_to_num(difference)
        inverse = np.linalg.pinv((design.T @ design).toarray(), hermitian=True, rtol=1e-10)
        self._usual = inverse @ (design.T @ difference)
        self.excess: Floats = difference - design @ self._usual
        if self.excess.std() < 1e-3:
            raise Unsupported(
                "Each source's replies are all of one length, so length cannot be told from source."
            )
        items = Codes(frame).of("item")
        by_item = indicators(items, items.max() + 1).T @ scale_rows(self.excess, design)
        self._covariance = inverse @ (by_item.T @ by_item).toarray() @ inverse

    def usual(self, pairs: pd.DataFrame) -> Floats:
        return np.asarray(self._design(pairs) @ self._usual)

    def variance(self, pairs: pd.DataFrame) -> float:
        """Of the mean of `usual`, from one sample of prompts to another."""
        mean: Floats = self._design(pairs).toarray().mean(axis=0)
        return float(mean @ self._covariance @ mean)

    def _design(self, frame: pd.DataFrame) -> Sparse:
        size = len(self._sources)
        start = size * self._levels.get_indexer(pd.Index(frame[self._by])) if self._by else 0
        first, second = (
            indicators(
                start + self._sources.get_indexer(pd.Index(frame[side])), size * len(self._levels)
            )
            for side in ("first", "second")
        )
        return first - second
