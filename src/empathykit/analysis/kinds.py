"""All LLMs against all human sources, pooled."""

import numpy as np
import pandas as pd

from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.rows import records
from empathykit.stats import Fit
from empathykit.stats.mixed.estimates import Functions
from empathykit.stats.mixed.grid import At
from empathykit.stats.mixed.marginal import wald_table
from empathykit.stats.mixed.weighted import weighted_sums


def with_kinds(comparison: Comparison) -> Fit:
    """The main model, in which a rater or a prompt may also suit all LLMs alike.

    Such a preference does not average out over the LLMs, as one for single sources does.
    """
    terms = model_terms(comparison.frame, kinds=True)
    if terms == model_terms(comparison.frame):
        return comparison.main()
    return comparison.refit("kinds", comparison.frame, terms)


def llms_against_people(comparison: Comparison, fit: Fit | None = None) -> Contrast:
    """The mean of the LLMs less that of the human sources. Each source counts once.

    It is in the unit of `fit`, which is by default the model `with_kinds`.
    """
    weights = _weights(comparison)
    fit = fit or with_kinds(comparison)
    table = weighted_sums(fit, ["source"], [weights.to_dict()])
    if table["estimate"].isna().any():
        raise Unsupported(
            "A source's ratings all lie at one end of the scale, so it has no odds ratio to pool."
        )
    table = comparison.models.allowance(fit, "source_kind").of_table(table)
    return records(with_odds_ratios(table.assign(source="llm", versus="human"), fit), Contrast)[0]


def top_label_gap(comparison: Comparison, fit: Fit | None = None, at: At = None) -> Contrast:
    """As `llms_against_people`, but in the chance of the highest label used."""
    if comparison.family == "gaussian":
        raise Unsupported("The scale is continuous, so it has no top label.")
    weights = _weights(comparison)
    fit = fit or with_kinds(comparison)
    pairs = fit.probability_contrasts("source", adjust="none", at=at)
    first, second = (pairs[side].map(weights).astype(float) for side in ("level", "versus"))
    # Weights that sum to zero make both the estimate and its variance a sum over the pairs.
    estimate = ((first - second) * pairs["estimate"]).sum(skipna=False) / len(weights)
    variance = -(first * second * pairs["std_error"] ** 2).sum(skipna=False)
    if np.isnan(variance):
        raise Unsupported("A source's ratings all lie at one end of the scale.")
    pooled = Functions(np.array([estimate]), np.array([[variance]]), np.array([np.inf]), [""])
    table = wald_table(pooled, with_df=False)
    table = table.assign(p_adjusted=table["p_value"], category=pairs["category"].iloc[0], note="")
    table = comparison.models.allowance(fit, "source_kind").of_table(table)
    return records(table.assign(source="llm", versus="human"), Contrast)[0]


def _weights(comparison: Comparison) -> pd.Series:
    """By source: the LLMs share 1, and the human sources share -1."""
    kinds = comparison.frame.groupby("source")["source_kind"].first()
    if kinds.nunique() < 2:
        raise Unsupported(
            "This needs ratings of both human-written and LLM-written responses. In a table, the "
            "column source_kind says which is which."
        )
    return kinds.map({"llm": 1, "human": -1}) / kinds.map(kinds.value_counts())
