"""The main comparison made in other reasonable ways, to see whether its conclusions change."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Design, Unsupported, model_terms
from empathykit.analysis.ratings import Ratings
from empathykit.stats import Fit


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
    lowest, *between, highest = sorted(set(frame["rating"]))
    checks: dict[str, tuple[str, Callable[[Comparison], Fit]]] = {
        "main": ("Main model", Comparison.main),
        "linear": ("Linear model", Comparison.linear),
    }
    if between:
        top, bottom = ratings.labels[highest], ratings.labels[lowest]
        checks["binary_top"] = f"Binary: {top} or not", partial(_binary, "binary_top", between[-1])
        checks["binary_bottom"] = (
            f"Binary: above {bottom} or not",
            partial(_binary, "binary_bottom", lowest),
        )
    if not is_judge:
        checks["rater_variance"] = "Rater variance by source", _rater_variance_by_source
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
    terms = model_terms(frame, rater_sd_by_source=True)
    return comparison.models.fit("rater_variance", terms, frame)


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
    return comparison.refit("no_exclusions", everyone[everyone["source"].isin(comparison.sources)])
