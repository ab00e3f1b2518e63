"""The tests that only a plan asks for: weighted contrasts, equivalence, covariates, moderators."""

from dataclasses import dataclass, replace

from empathykit.analysis import moderation
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported
from empathykit.analysis.moderation import Moderator, Predictor
from empathykit.analysis.planned.adjusted import Adjusted, Weighted
from empathykit.analysis.planned.equivalence import Equivalence, equivalence
from empathykit.analysis.plans import has_margin, weights_of
from empathykit.analysis.rows import corrected
from empathykit.errors import EmpathyKitError
from empathykit.study.settings.plan import Plan


@dataclass(frozen=True)
class Planned:
    """Every test here is adjusted for the `covariates`. Each list is corrected as one family."""

    covariates: list[Predictor]
    n: int  # the ratings that have every covariate
    adjusted: list[Contrast]  # each source against the baseline, if there are covariates
    contrasts: list[Weighted]
    equivalence: Equivalence | None
    moderators: list[Moderator]
    left_out: dict[str, str]  # by what was asked, in words


def is_asked(plan: Plan, dimension: str) -> bool:
    return bool(plan.weights or plan.columns or has_margin(plan, dimension))


def planned(comparison: Comparison, dimension: str) -> Planned:
    plan, model = comparison.plan, Adjusted(comparison)
    try:
        comparison.require_comparable()
    except Unsupported as reason:
        return Planned([], len(comparison.frame), [], [], None, [], {"Everything": str(reason)})
    left_out = {f"Adjustment for {name}": why for name, why in model.unusable.items()}
    adjusted, found, moderators = [], None, []
    try:
        adjusted = comparison.against_baseline(model.fit()) if model.covariates else []
    except Unsupported as reason:
        left_out["Adjusted contrasts"] = str(reason)
    # The report tests plain pairs anyway, but not with covariates or against a margin.
    weights = plan.weights or weights_of(plan.contrasts or [])
    contrasts = model.tested(weights) if plan.weights or model.covariates else []
    if plan.equivalence and has_margin(plan, dimension):
        try:
            found = equivalence(model, plan.equivalence, weights)
        except Unsupported as reason:
            left_out["Equivalence"] = str(reason)
    for column in plan.moderators:
        others = [each.term for each in model.covariates if each.column != column]
        frame = model.frame.drop(columns=[e.term for e in model.covariates if e.column == column])
        try:
            moderators.append(moderation.by_column(comparison, frame, column, others))
        except (Unsupported, EmpathyKitError) as reason:
            left_out[f"Moderation by {column}"] = str(reason)
    family = corrected(plan.correction, [each.test.p_value for each in moderators])
    moderators = [replace(each, p_adjusted=p) for each, p in zip(moderators, family, strict=True)]
    return Planned(
        model.covariates, len(model.frame), adjusted, contrasts, found, moderators, left_out
    )
