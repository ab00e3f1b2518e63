"""The tests that take every rating to be independent, for comparison with the mixed models."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from empathykit.analysis.comparison import Comparison
from empathykit.analysis.design import Unsupported
from empathykit.analysis.rows import corrected
from empathykit.io.results import INLINE, finite


@dataclass(frozen=True)
class ChiSquare:
    chi_square: float | None
    df: int
    p_value: float  # NaN if there is one label only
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
    import pingouin
    from statsmodels.regression.linear_model import OLS

    frame, baseline = comparison.frame[["source", "rating"]], comparison.baseline
    others = [source for source in comparison.sources if source != baseline]
    ratings = {source: rows.to_numpy(float) for source, rows in frame.groupby("source")["rating"]}
    columns = [np.ones(len(frame)), *(frame["source"].eq(name).to_numpy(float) for name in others)]
    ols = OLS(frame["rating"].to_numpy(float), np.column_stack(columns)).fit()
    mixed: dict[str, float | None] = {}
    with suppress(Unsupported):
        linear = comparison.against_baseline(comparison.linear())
        mixed = {row.source: row.std_error for row in linear}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of small counts, which `sparse` records
        table = pingouin.anova(frame, "rating", "source", effsize="n2").iloc[0]
        tests = [_chi_square(frame[frame["source"].isin([name, baseline])]) for name in others]
        p_adjusted = corrected(comparison.plan.correction, [test.p_value for test in tests])
        rows = [
            ClassicalContrast(
                source,
                baseline,
                tests[at],
                cohens_d=finite(pingouin.compute_effsize(ratings[source], ratings[baseline])),
                difference=finite(ols.params[at + 1]),
                std_error=finite(ols.bse[at + 1]),
                mixed_std_error=mixed.get(source),
                error_ratio=finite(ols.bse[at + 1] / (mixed.get(source) or nan)),
                p_adjusted=p_adjusted[at],
            )
            for at, source in enumerate(others)
        ]
        overall = _chi_square(frame)
    df = int(table["ddof1"]), int(table["ddof2"])
    anova = Anova(finite(table["F"]), *df, float(table["p_unc"]), finite(table["n2"]))
    return Classical(overall, anova, rows)


def _chi_square(frame: pd.DataFrame) -> ChiSquare:
    """Pearson's test of source by label, without Yates's correction."""
    import pingouin

    if frame["rating"].nunique() < 2:
        return ChiSquare(None, 0, nan, None, sparse=True)
    expected, _, tests = pingouin.chi2_independence(frame, "source", "rating", correction=False)
    test = tests.set_index("test").loc["pearson"]
    statistic, cramers_v = finite(test["chi2"]), finite(test["cramer"])
    sparse = bool(expected.to_numpy().min() < 5)
    return ChiSquare(statistic, int(test["dof"]), float(test["pval"]), cramers_v, sparse)
