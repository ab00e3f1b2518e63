"""The tests that take every rating to be independent, for comparison with the mixed models."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np
import pandas as pd
from scipy import special

from empathykit.analysis.comparison import Comparison
from empathykit.analysis.design import Design, Unsupported
from empathykit.analysis.rows import corrected
from empathykit.io.results import INLINE, finite
from empathykit.stats.multiplicity import two_sided


@dataclass(frozen=True)
class ChiSquare:
    chi_square: float | None
    df: int
    p_value: float  # NaN if there is one label only; a contrast's t test on a continuous scale
    cramers_v: float | None
    sparse: bool


@dataclass(frozen=True)
class Anova:
    statistic: float | None
    df: int
    denominator_df: int
    p_value: float
    eta_squared: float | None


@dataclass(frozen=True)
class ClassicalContrast:
    source: str
    versus: str
    test: ChiSquare = field(metadata=INLINE)
    cohens_d: float | None
    difference: float | None
    std_error: float | None
    mixed_std_error: float | None
    error_ratio: float | None
    p_adjusted: float | None

    @property
    def estimate(self) -> float | None:
        return self.difference


@dataclass(frozen=True)
class Classical:
    chi_square: ChiSquare
    anova: Anova
    contrasts: list[ClassicalContrast]


def classical(comparison: Comparison) -> Classical:
    """With conditions, the ANOVA is two-way, and sources are compared within each condition.

    A continuous scale has no table of labels, so its contrasts are tested by t.
    """
    frame, baseline = comparison.frame, comparison.baseline
    others = [source for source in comparison.sources if source != baseline]
    plain = _LeastSquares(frame)
    mixed: dict[str, float | None] = {}
    with suppress(Unsupported):
        linear = comparison.against_baseline(comparison.linear())
        mixed = {row.source: row.std_error for row in linear}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of small counts, which `sparse` records
        gaps = [plain.gap(source, baseline) for source in others]
        if comparison.family == "gaussian":
            overall = ChiSquare(None, 0, nan, None, sparse=False)
            tests = [replace(overall, p_value=p) for _, _, p in gaps]
        else:
            overall = _chi_square(frame)
            tests = [_chi_square(frame[frame["source"].isin([name, baseline])]) for name in others]
        p_adjusted = corrected(comparison.plan.correction, [test.p_value for test in tests])
        rows = [
            ClassicalContrast(
                source,
                baseline,
                test,
                cohens_d=finite(np.divide(difference, plain.sd([source, baseline]))),
                difference=finite(difference),
                std_error=finite(error),
                mixed_std_error=mixed.get(source),
                error_ratio=finite(error / (mixed.get(source) or nan)),
                p_adjusted=p,
            )
            for source, test, (difference, error, _), p in zip(
                others, tests, gaps, p_adjusted, strict=True
            )
        ]
        return Classical(overall, plain.anova(), rows)


class _LeastSquares:
    """A mean for each source in each condition, and one variance."""

    def __init__(self, frame: pd.DataFrame) -> None:
        cells = frame.groupby(list(Design(frame).factors))["rating"]
        squares = (frame["rating"] - cells.transform("mean")) ** 2
        self._squares_of = squares.groupby(frame["source"]).sum()
        self._df_of = (cells.size() - 1).groupby("source").sum()
        self._squares, self._df = self._squares_of.sum(), int(self._df_of.sum())
        self._total = np.sum((frame["rating"] - frame["rating"].mean()) ** 2)
        self._means = cells.mean().groupby("source").mean()
        shares = (1 / cells.size()).groupby("source")
        self._shares = shares.sum() / shares.size() ** 2  # of the variance, in a source's mean

    def gap(self, source: str, versus: str) -> tuple[float, float, float]:
        """The difference, its standard error and its p-value."""
        difference = self._means[source] - self._means[versus]
        error = np.sqrt(self._squares / self._df * (self._shares[source] + self._shares[versus]))
        return difference, error, float(two_sided(difference / error, np.array(self._df)))

    def sd(self, sources: list[str]) -> float:
        """Pooled over these sources' cells."""
        return float(np.sqrt(self._squares_of[sources].sum() / self._df_of[sources].sum()))

    def anova(self) -> Anova:
        """Of the source, by Yates's weighted squares of means, which is the type III test."""
        centre = np.average(self._means, weights=1 / self._shares)
        squares, df = np.sum((self._means - centre) ** 2 / self._shares), len(self._means) - 1
        statistic = squares / df / (self._squares / self._df)
        p = float(special.fdtrc(df, self._df, statistic))
        return Anova(finite(statistic), df, self._df, p, finite(squares / self._total))


def _chi_square(frame: pd.DataFrame) -> ChiSquare:
    """Pearson's test of source by label, without Yates's correction, summed over the conditions."""
    parts = [frame]
    if "condition" in Design(frame).factors:
        parts = [rows for _, rows in frame.groupby("condition")]
    statistic, df, sparse = 0.0, 0, False
    for rows in (rows for rows in parts if rows["rating"].nunique() > 1):
        counts = rows.groupby(["source", "rating"]).size().unstack(fill_value=0).to_numpy()
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        statistic += float(np.sum((counts - expected) ** 2 / expected))
        df += (counts.shape[0] - 1) * (counts.shape[1] - 1)
        sparse |= bool(expected.min() < 5)
    if not df:
        return ChiSquare(None, 0, nan, None, sparse=True)
    largest = len(frame) * (min(frame["source"].nunique(), frame["rating"].nunique()) - 1)
    p = float(special.chdtrc(df, statistic))
    return ChiSquare(statistic, df, p, (statistic / largest) ** 0.5, sparse)
