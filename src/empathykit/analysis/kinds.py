"""All LLMs against all human sources, pooled."""

from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.rows import records
from empathykit.stats import Fit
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
    kinds = comparison.frame.groupby("source")["source_kind"].first()
    if kinds.nunique() < 2:
        raise Unsupported(
            "This needs ratings of both human-written and LLM-written responses. In a table, the "
            "column source_kind says which is which."
        )
    fit = fit or with_kinds(comparison)
    weights = kinds.map({"llm": 1, "human": -1}) / kinds.map(kinds.value_counts())
    table = weighted_sums(fit, ["source"], [weights.to_dict()])
    if table["estimate"].isna().any():
        raise Unsupported(
            "A source's ratings all lie at one end of the scale, so it has no odds ratio to pool."
        )
    table = comparison.models.allowance(fit, "source_kind").of_table(table)
    return records(with_odds_ratios(table.assign(source="llm", versus="human"), fit), Contrast)[0]
