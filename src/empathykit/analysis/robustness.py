"""The main comparison made in other reasonable ways, to see whether its conclusions change."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.conditions import cells
from empathykit.analysis.design import Design, Unsupported, model_terms
from empathykit.analysis.kinds import with_kinds
from empathykit.analysis.ratings import Ratings
from empathykit.stats import Fit
from empathykit.study.settings.plan import Method

_METHODS = {"ep": "By expectation propagation", "laplace": "By the Laplace approximation"}


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    n: int | None
    contrasts: list[Contrast] | None
    note: str = ""  # why it was not run


def robustness(
    comparison: Comparison, ratings: Ratings, everyone: pd.DataFrame, is_judge: bool
) -> list[Check]:
    comparison.main()  # without it there is no conclusion to overturn
    frame = comparison.frame
    checks: dict[str, tuple[str, Callable[[Comparison], Fit]]] = {
        "main": ("Main model", Comparison.main)
    }
    if comparison.family != "gaussian":
        checks["linear"] = "Linear model", Comparison.linear
    lowest, *between, highest = sorted(set(frame["rating"]))
    if between and comparison.family == "ordinal":
        top, bottom = ratings.labels[highest], ratings.labels[lowest]
        checks["binary_top"] = f"Binary: {top} or not", partial(_binary, "binary_top", between[-1])
        checks["binary_bottom"] = (
            f"Binary: above {bottom} or not",
            partial(_binary, "binary_bottom", lowest),
        )
    if not is_judge:
        checks["rater_variance"] = "Rater variance by source", _rater_variance_by_source
    if not is_judge and _has_few_crossed_raters(frame):
        checks["these_raters"] = "For these raters only", _these_raters_only
    if model_terms(frame, kinds=True) != model_terms(frame):
        checks["kinds"] = "Preferences for LLMs as a kind", with_kinds
    if Design(frame).has_emotions:
        checks["other_emotions"] = "For emotions in general", _for_emotions_in_general
    other: Method = "laplace" if comparison.plan.method == "ep" else "ep"
    if comparison.main().method != "exact":
        checks[other] = _METHODS[other], partial(Comparison.main_by, method=other)
    checks["length"] = "Adjusted for length", _length_adjusted
    checks["complete"] = "Without refusals or cut-off replies", partial(_complete, ratings)
    if not is_judge:
        checks["no_exclusions"] = "With excluded raters", partial(_with_excluded, everyone)

    rows = []
    for name, (title, check) in checks.items():
        try:
            fit = check(comparison)
            rows.append(Check(name, title, fit.n, comparison.against_baseline(fit)))
        except Unsupported as reason:
            rows.append(Check(name, title, None, None, str(reason)))
    return rows


def _binary(name: str, cut: int, comparison: Comparison) -> Fit:
    frame = comparison.frame.assign(rating=(comparison.frame["rating"] > cut).astype(int))
    return comparison.refit(name, frame, family="binomial")


def _rater_variance_by_source(comparison: Comparison) -> Fit:
    frame = comparison.frame
    if not Design(frame).is_grouping("rater"):
        raise Unsupported("This needs several raters who each gave several ratings.")
    terms = model_terms(frame, preferences="by_source")
    return comparison.refit("rater_variance", frame, terms)


def _has_few_crossed_raters(frame: pd.DataFrame) -> bool:
    has_preferences = model_terms(frame, preferences="none") != model_terms(frame)
    return has_preferences and frame["rater"].nunique() < design.FEW_RATERS


def _these_raters_only(comparison: Comparison) -> Fit:
    frame = comparison.frame
    return comparison.refit("these_raters", frame, model_terms(frame, preferences="none"))


def _for_emotions_in_general(comparison: Comparison) -> Fit:
    frame = comparison.frame
    return comparison.refit("pooled_emotions", frame, model_terms(frame, emotion="by_source"))


def _length_adjusted(comparison: Comparison) -> Fit:
    frame = design.with_length(comparison.frame)
    return comparison.refit("length", frame, model_terms(frame, added=["length"]))


def _complete(ratings: Ratings, comparison: Comparison) -> Fit:
    frame = comparison.frame
    if not (flawed := frame["refusal"] | frame["truncated"]).any():
        raise Unsupported(
            "None was found."
            if ratings.knows_refusals
            else "The table does not mark them, in a 'refusal' or 'truncated' column."
        )
    rest = design.without_confounded(frame[~flawed])[0]
    if rest["source"].nunique() < 2:
        raise Unsupported("Without them, fewer than two sources are left.")
    return comparison.refit("complete", rest)


def _with_excluded(everyone: pd.DataFrame, comparison: Comparison) -> Fit:
    if not everyone["excluded"].any():
        raise Unsupported("Nobody was excluded by a rule.")
    return comparison.refit("no_exclusions", cells.like(everyone, comparison.frame))
