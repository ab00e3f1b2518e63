"""All LLMs against all human sources, pooled."""

import numpy as np

from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.rows import records
from empathykit.stats import Fit
from empathykit.stats.mixed.estimates import Functions
from empathykit.stats.mixed.marginal import wald_table


def with_kinds(comparison: Comparison) -> Fit:
    """The main model, in which a rater or a prompt may also suit all LLMs alike.

    Such a preference does not average out over the LLMs, as one for single sources does.
    """
    terms = model_terms(comparison.frame, kinds=True)
    if terms == model_terms(comparison.frame):
        return comparison.main()
    return comparison.refit("kinds", comparison.frame, terms)


def llms_against_people(comparison: Comparison) -> Contrast:
    """The mean of the LLMs' log odds less that of the human sources. Each source counts once."""
    kinds = comparison.frame.groupby("source")["source_kind"].first()
    if kinds.nunique() < 2:
        raise Unsupported(
            "This needs ratings of both human-written and LLM-written responses. In a table, the "
            "column source_kind says which is which."
        )
    fit = with_kinds(comparison)
    weights = kinds.map({"llm": 1, "human": -1}) / kinds.map(kinds.value_counts())
    weights = weights.drop(comparison.baseline).add_prefix("source")
    estimates = fit.coefficients.set_index("term")["estimate"].reindex(weights.index)
    if estimates.isna().any():
        raise Unsupported(
            "A source's ratings all lie at one end of the scale, so it has no odds ratio to pool."
        )
    covariance = fit.covariance.loc[weights.index, weights.index]
    variance = float(weights @ covariance @ weights)
    pooled = Functions(
        np.array([weights @ estimates]), np.array([[variance]]), np.array([np.inf]), [""]
    )
    table = wald_table(pooled, with_df=False)
    table = table.assign(source="llm", versus="human", p_adjusted=table["p_value"], note="")
    table = comparison.models.allowance(fit, "source_kind").of_table(table)
    return records(table.assign(odds_ratio=np.exp(table["estimate"])), Contrast)[0]
