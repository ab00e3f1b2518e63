"""What the main model says: differences between sources, and where the variance lies."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from math import pi

import pandas as pd

from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Unsupported
from empathykit.analysis.rows import corrected, records
from empathykit.stats import Fit
from empathykit.stats.mixed.grid import At

_LOGISTIC_VARIANCE = pi**2 / 3
_NO_LABELS = "The scale is continuous, so the model is linear and has no labels."
_SIGNED = ["estimate", "statistic", "conf_high", "conf_low"]


@dataclass(frozen=True)
class Pairs:
    contrasts: list[Contrast]
    top_contrasts: list[Contrast]  # empty on a continuous scale


@dataclass(frozen=True)
class Variance:
    group: str
    levels: int | None
    sd: float
    variance: float
    share: float
    sd_ep: float | None = (
        None  # by expectation propagation, which few ratings a group do not shrink
    )


@dataclass(frozen=True)
class ProportionalOdds:
    term: str
    statistic: float | None
    df: int
    p_value: float | None
    note: str


def odds(comparison: Comparison) -> list[Contrast]:
    """The main contrasts: in log odds, or on a continuous scale in its points."""
    return comparison.against_baseline(comparison.main())


def linear(comparison: Comparison) -> list[Contrast]:
    return comparison.against_baseline(comparison.linear())


def top_label(comparison: Comparison, fit: Fit | None = None, at: At = None) -> list[Contrast]:
    """Differences in the chance of the highest label used, averaged over raters and prompts."""
    if comparison.family == "gaussian":
        raise Unsupported(_NO_LABELS)
    fit, correction = fit or comparison.main(), comparison.plan.correction
    table = fit.probability_contrasts(
        "source", against=comparison.baseline, adjust=correction, at=at
    )
    return comparison.rows(comparison.models.allowance(fit).of_table(table, correction))


def pairs(comparison: Comparison) -> Pairs:
    """The plan's contrasts, or else every pair of sources, as one family on each scale."""
    fit, sources = comparison.main(), comparison.sources
    wanted = comparison.plan.contrasts
    if wanted is None:
        wanted = [[later, earlier] for earlier, later in combinations(sources, 2)]
    chosen = pd.DataFrame(wanted, columns=["source", "versus"])
    if not chosen.isin(sources).all(axis=1).any():
        raise Unsupported("The plan names no contrast between two sources that were rated.")

    def selected(table: pd.DataFrame) -> pd.DataFrame:
        table = comparison.models.allowance(fit).of_table(table).rename(columns={"level": "source"})
        reverse = table.assign(source=table["versus"], versus=table["source"])
        reverse[["estimate", "statistic", "conf_low", "conf_high"]] = -table[_SIGNED].to_numpy()
        table = chosen.merge(pd.concat([table, reverse]), "left", ["source", "versus"])
        table["p_adjusted"] = corrected(comparison.plan.correction, list(table["p_value"]))
        return table.fillna({"note": "One of the two has no ratings that can be compared."})

    ratios = with_odds_ratios(selected(fit.contrasts("source", adjust="none")), fit)
    if comparison.family == "gaussian":
        return Pairs(records(ratios, Contrast), [])
    top = selected(fit.probability_contrasts("source", adjust="none"))
    return Pairs(records(ratios, Contrast), records(top, Contrast))


def variances(comparison: Comparison) -> list[Variance]:
    """In the model's unit. In log odds, the residual is the logistic distribution's."""
    table = comparison.main().variances
    if comparison.family == "gaussian":
        table, noise = table.iloc[:-1], float(table["variance"].iloc[-1])
    else:
        noise = _LOGISTIC_VARIANCE
        with suppress(Unsupported):
            table["sd_ep"] = comparison.main_by("ep").variances["sd"]
    total = sum([*table["variance"], noise])
    residual = Variance("residual", None, noise**0.5, noise, noise / total)
    return [*records(table.assign(share=table["variance"] / total), Variance), residual]


def proportional_odds(comparison: Comparison) -> ProportionalOdds:
    if comparison.family == "gaussian":
        raise Unsupported(_NO_LABELS)
    if comparison.frame["rating"].nunique() < 3:
        raise Unsupported("With two labels there is one step, so nothing is assumed.")
    return records(comparison.main().proportional_odds_test(), ProportionalOdds)[0]
