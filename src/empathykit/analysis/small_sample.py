"""Degrees of freedom, and wider errors, for a model of few raters, prompts or emotions.

A Wald test takes the variances as known. Where they rest on a few raters, it finds too much.
docs/report.md has the method and its error rates.
"""

from dataclasses import dataclass, replace
from math import inf, isfinite, prod, sqrt
from statistics import fmean

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import special

from empathykit.analysis.design import Design
from empathykit.stats import Fit, JointTest, multiplicity
from empathykit.stats.arrays import Ints
from empathykit.stats.codes import Codes

_MANY_DF = 200  # beyond this, the t distribution is the normal one for every purpose
_OTHER_FACTOR = {"source": "condition", "source_kind": "condition", "condition": "source"}
_TOO_FEW_DF = 5  # too few to learn that a variance is zero, although its estimate may be


@dataclass(frozen=True)
class Allowance:
    df: float = inf
    widening: float = 1.0  # of standard errors, since maximum likelihood understates variances

    def of_table(self, table: pd.DataFrame, correction: str = "none") -> pd.DataFrame:
        """A fit's contrasts or coefficients, tested again by t. They are one family."""
        if not isfinite(self.df):
            return table
        df = np.minimum(table["df"], self.df) if "df" in table else np.full(len(table), self.df)
        estimate, error = (
            table["estimate"].to_numpy(),
            table["std_error"].to_numpy() * self.widening,
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            statistic = estimate / error
        p = multiplicity.two_sided(statistic, np.asarray(df))
        adjusted, tested = p.copy(), np.isfinite(p)
        if tested.any():
            adjusted[tested] = multiplicity.corrected(correction, p[tested])
        half = multiplicity.critical(0.95, np.asarray(df)) * error
        return table.assign(
            std_error=error,
            df=df,
            statistic=statistic,
            p_value=p,
            p_adjusted=adjusted,
            conf_low=estimate - half,
            conf_high=estimate + half,
        )

    def of_test(self, test: JointTest) -> JointTest:
        """A Wald chi-square as an F. A linear model's F keeps its statistic."""
        if not (isfinite(self.df) and isfinite(test.p_value)):
            return test
        ratio = test.statistic / (1 if test.denominator_df else test.df) / self.widening**2
        df = min(self.df, test.denominator_df or inf)
        p = float(special.fdtrc(test.df, df, ratio))
        return replace(test, statistic=ratio, p_value=p, denominator_df=df)


@dataclass(frozen=True)
class _Stratum:
    """The part of a contrast's variance that is estimated from raters, or prompts, or emotions."""

    variance: float
    df: int
    shortfall: float  # the share by which maximum likelihood's estimate must be raised


def allowance(
    fit: Fit,
    frame: pd.DataFrame,
    factor: str = "source",
    by: str | None = None,
    interaction: bool = False,
) -> Allowance:
    """Satterthwaite's approximation, for the average contrast between two levels of `factor`.

    `by` is a column on which the model lets that contrast depend. With `interaction`, this is for
    the test of whether it does.
    """
    if frame[factor].nunique() < 2:
        return Allowance()
    compared = [factor, by] if by and interaction else [factor]
    codes = Codes(frame)
    # The variances behind source by condition rest on a few ratings in each group, so they are
    # often estimated as zero. Trusting such a zero would double the false alarms in those fits.
    doubts_zero = compared == ["source", "condition"]
    return _combined(fit, codes, factor, _strata(fit, codes, factor, by, compared), doubts_zero)


def of_means(fit: Fit, frame: pd.DataFrame) -> Allowance:
    """For the mean of one source in one condition, from which no random effect cancels."""
    codes = Codes(frame.assign(cell=Codes(frame).of(*Design(frame).factors)))
    strata = _strata(fit, codes, "cell", None, compared=[])
    return _combined(fit, codes, "cell", strata)


def _combined(
    fit: Fit, codes: Codes, factor: str, strata: list[_Stratum], doubts_zero: bool = False
) -> Allowance:
    if fit.family == "gaussian":  # REML and the fit's own degrees of freedom do the rest
        return Allowance(min((s.df for s in strata if s.df < _TOO_FEW_DF), default=inf))
    residual = _residual_variance(codes) * _weight(np.bincount(codes.of(factor)))
    total = residual + sum(stratum.variance for stratum in strata)
    strata = [s for s in strata if s.variance > 0 or s.df < _TOO_FEW_DF or doubts_zero]
    if not strata:
        return Allowance()
    df = total**2 / sum((s.variance + residual) ** 2 / s.df for s in strata)
    df = max(df, min(s.df for s in strata))
    if df > _MANY_DF:
        return Allowance()
    missed = sum((s.variance + residual) * s.shortfall for s in strata if s.variance > 0)
    return Allowance(df, sqrt(1 + missed / total))


def of_rater_slopes(frame: pd.DataFrame) -> Allowance:
    """A slope on a rater's score is a regression over raters, whatever else cancels."""
    raters, df = _regression_over(frame, "rater", 2)
    return Allowance() if df > _MANY_DF else Allowance(df, sqrt(raters / df))


def over_units(fit: Fit, frame: pd.DataFrame, unit: str, spent: int) -> Allowance:
    """For a regression over raters or items, with `spent` coefficients for each set of them."""
    units, df = _regression_over(frame, unit, spent)
    df = max(1, df)
    if fit.family == "gaussian":
        return Allowance(df if df < _TOO_FEW_DF else inf)
    return Allowance(df, sqrt(units / df))


def _regression_over(frame: pd.DataFrame, unit: str, spent: int) -> tuple[int, float]:
    """The number of raters or items, and the degrees of freedom that are left of them."""
    units, pairs = frame[unit].nunique(), frame.groupby([unit, "source"]).ngroups
    lines = frame["source"].nunique() * units / pairs  # one, if each of them has every source
    return units, units - spent * lines


def _strata(
    fit: Fit, codes: Codes, factor: str, by: str | None, compared: list[str]
) -> list[_Stratum]:
    """Of the random effects that do not cancel: those whose groups mostly lie in one level.

    That is a level of the columns `compared`. With none, no effect cancels.
    """
    table, frame = fit.variances, codes.frame
    by_group: dict[tuple[str, bool], list[float]] = {}
    for group, term, variance in zip(table["group"], table["term"], table["variance"], strict=True):
        by_group.setdefault((group, term.startswith(factor)), []).append(variance)
    variances: dict[str, float] = {}
    for (group, is_slope), parts in sorted(by_group.items()):
        columns = [*group.split(":"), *([factor] if is_slope else [])]
        if not set(columns) <= set(frame.columns):
            continue  # a linear model's residual
        cell = [*columns, factor, *compared]
        if not compared or np.mean(codes.distinct(cell, within=columns) == 1) >= 0.5:
            part = fmean(parts) * _weight(codes.distinct(cell, within=[factor]))
            variances[columns[0]] = variances.get(columns[0], 0) + part

    strata, levels = [], codes.count(factor)
    factors = Design(frame).factors
    other = _OTHER_FACTOR.get(factor) if len(factors) > 1 else None
    for unit, variance in variances.items():
        units, pairs = codes.count(unit), codes.count(unit, factor)
        means = prod(_means_fitted(codes, unit, column) for column in {by, other})
        between, within = units - levels * means, pairs - units - (levels - 1) * means
        spent = means if within >= between else levels * means
        if not compared:  # a mean rests on its own group of units, however often they rated
            spent = max(round(levels * units / pairs), 1)
            between = within = units - spent
        strata.append(_Stratum(variance, max(between, within, 1), spent / max(units - spent, 1)))
    return strata


def _means_fitted(codes: Codes, unit: str, by: str | None) -> int:
    """For each source, among these units: more than one if `by` is a property of the unit."""
    if by is None or codes.distinct([by], within=[unit]).max() > 1:
        return 1
    return 2 if is_numeric_dtype(codes.frame[by]) else codes.count(by)


def _weight(counts: Ints) -> float:
    """What multiplies a variance in the difference of two means, of this many values each."""
    return 2 * float((1 / counts).mean())


def _residual_variance(codes: Codes) -> float:
    """Of one rating, in log odds (Whitehead, 1993). Fewer labels in use make it larger."""
    shares = np.bincount(codes.of("rating")) / len(codes.frame)
    return 3 / (1 - float((shares**3).sum()))
