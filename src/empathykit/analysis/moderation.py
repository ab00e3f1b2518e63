"""Whether more empathic raters see other differences between the sources."""

from dataclasses import dataclass

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.small_sample import of_rater_slopes
from empathykit.stats import JointTest


@dataclass(frozen=True)
class Moderation:
    raters: int
    mean: float
    sd: float
    test: JointTest
    slopes: list[Contrast]
    contrasts: list[Contrast]  # at one standard deviation below the mean score, and one above


def by_empathy(comparison: Comparison) -> Moderation:
    """Slopes are in log odds for one standard deviation of the raters' scores."""
    frame = comparison.frame.dropna(subset="teq")
    if frame.empty:
        raise Unsupported("This needs each rater's score on the Toronto Empathy Questionnaire.")
    scores = frame.groupby("rater")["teq"].first()
    by_source = frame.groupby("source").agg({"rater": "nunique", "teq": "nunique"})
    if by_source["rater"].min() < design.FEW_RATERS or by_source["teq"].min() < 2:
        raise Unsupported(
            f"This needs at least {design.FEW_RATERS} raters of each source with a Toronto Empathy "
            "score, and scores that differ."
        )
    frame = frame.assign(empathy=(frame["teq"] - scores.mean()) / scores.std())
    fit = comparison.refit("moderation", frame, model_terms(frame, by="empathy"))
    adjust = comparison.plan.correction
    slopes = fit.contrasts(
        "empathy", by="source", at={"empathy": [0, 1]}, adjust=adjust, across_by=True
    )
    at_ends = fit.contrasts(
        "source",
        by="empathy",
        at={"empathy": [-1, 1]},
        against=comparison.baseline,
        adjust=adjust,
        across_by=True,
    )
    slopes = of_rater_slopes(frame).of_table(slopes, adjust)
    at_ends = comparison.models.allowance(fit, by="empathy").of_table(at_ends, adjust)
    return Moderation(
        raters=len(scores),
        mean=float(scores.mean()),
        sd=float(scores.std()),
        test=comparison.joint_test(fit, "empathy"),
        slopes=comparison.rows(slopes.drop(columns=["level", "versus"])),
        contrasts=comparison.rows(at_ends, "empathy"),
    )
