"""The entry point: fit a mixed model from a formula."""

from collections.abc import Mapping, Sequence

import pandas as pd

from empathykit.errors import EmpathyKitError
from empathykit.stats.memory import keep_freed
from empathykit.stats.mixed.estimation import estimate
from empathykit.stats.mixed.model import Model
from empathykit.stats.mixed.options import Options, explain_arguments
from empathykit.stats.mixed.result import Fit


@explain_arguments
def fit(
    formula: str,
    frame: pd.DataFrame,
    family: str = "gaussian",
    *,
    link: str | None = None,
    reference: Mapping[str, object] | None = None,
    order: Sequence[object] | None = None,
    reml: bool | None = None,
    thresholds_by: str | None = None,
    scale_by: str | None = None,
    method: str = "laplace",
) -> Fit:
    """Fit a linear, binary or ordinal mixed model.

    Args:
        formula: In lme4's syntax, such as `rating ~ source + (1|rater) + (1|item)`.
        frame: One row per observation. Rows that lack a value the model needs are dropped.
        family: "gaussian", "binomial" or "ordinal".
        link: "logit" (the default) or "probit", for binomial and ordinal models.
        reference: Baseline levels, such as `{"source": "human"}`. Otherwise a factor's baseline
            is its first level in sorted order, or a Categorical's first category.
        order: The outcome's labels, lowest first. Needed if they are text.
        reml: False fits a gaussian model by maximum likelihood instead of REML.
        thresholds_by: A column whose levels each get their own thresholds (ordinal only).
        scale_by: A column whose levels each get their own latent scale (ordinal only).
        method: How an ordinal or binomial model's random effects are integrated out. "laplace"
            gives R's numbers. "ep", expectation propagation, is slower, and much less biased when
            groups have few rows. A gaussian model is exact with either.

    Returns:
        The fit, whether or not it converged: see `Fit.converged` and `Fit.notes`.

    Raises:
        EmpathyKitError: If the input is faulty, or the data cannot support the model.
    """
    if isinstance(family, pd.DataFrame):
        raise EmpathyKitError("Give the formula, the table and the family in that order.")
    gaussian = family == "gaussian"
    options = Options(
        formula=formula,
        family=family,
        link=link or ("identity" if gaussian else "logit"),
        reference=reference or {},
        order=order,
        reml=gaussian if reml is None else reml,
        thresholds_by=thresholds_by,
        scale_by=scale_by,
        method=method,
    )
    keep_freed()
    model = Model(options, frame)
    return Fit(model, estimate(model))
