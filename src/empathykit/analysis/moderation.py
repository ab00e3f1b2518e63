"""Whether the differences between sources depend on something about the raters or the items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd
from pandas.api.types import is_numeric_dtype

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Design, Terms, Unsupported, model_terms
from empathykit.analysis.small_sample import Allowance, of_rater_slopes, over_units
from empathykit.errors import listing
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.stats import Fit, JointTest

MOST_LEVELS = 12
_FEWEST_IN_LEVEL = 3  # raters or items, for each source


@dataclass(frozen=True)
class Moderation:
    raters: int
    mean: float
    sd: float
    test: JointTest
    slopes: list[Contrast]
    contrasts: list[Contrast]  # at one standard deviation below the mean score, and one above


@dataclass(frozen=True)
class Predictor:
    """A column as a model has it: numbers in standard deviations, and anything else as levels."""

    column: str
    term: str  # its name in formulas
    unit: Literal["rater", "item", "rating"]  # what has one value of it
    count: int  # of those units
    mean: float | None
    sd: float | None


@dataclass(frozen=True)
class Moderator:
    """As `Moderation`. With levels, `slopes` compares each two of them within a source."""

    predictor: Predictor = field(metadata=INLINE)
    n: int
    formula: str
    test: JointTest
    p_adjusted: float | None  # of `test`, over the plan's moderators
    slopes: list[Contrast]
    contrasts: list[Contrast]
    condition_test: JointTest | None = field(metadata=OPTIONAL)
    note: str


def by_empathy(comparison: Comparison) -> Moderation:
    """Slopes are in the model's unit, for one standard deviation of the raters' scores."""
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
    of_slopes = Allowance() if fit.family == "gaussian" else of_rater_slopes(frame)
    return Moderation(
        raters=len(scores),
        mean=float(scores.mean()),
        sd=float(scores.std()),
        test=comparison.joint_test(fit, "empathy"),
        slopes=comparison.rows(_slopes(comparison, fit, "empathy", of_slopes)),
        contrasts=comparison.rows(
            _at_levels(comparison, fit, "empathy", comparison.models.allowance(fit, by="empathy")),
            "empathy",
        ),
    )


def with_predictor(frame: pd.DataFrame, column: str) -> tuple[pd.DataFrame, Predictor]:
    """The rows that have a value in this column, with it as a model's term."""
    sources, frame = set(frame["source"]), frame.dropna(subset=column)
    if (levels := frame[column].nunique()) < 2:
        raise Unsupported(f"This needs ratings that differ in {column}, and these do not.")
    if lost := sorted(sources - set(frame["source"])):
        raise Unsupported(f"No rating of {listing(lost)} has a value of {column}. Fill it in.")
    is_number = is_numeric_dtype(frame[column]) and levels > 2
    pairs = frame.groupby(["source", column]).ngroups
    if pairs == len(sources) or (pairs == levels and not is_number):
        raise Unsupported(
            f"{column} goes with the source, so its effect cannot be told from the source's. To "
            "compare sets of sources, name them under [groups]."
        )
    term = "x_" + re.sub(r"[^a-z0-9]+", "_", column.casefold()).strip("_")
    while term in frame:
        term += "_"
    unit: Literal["rater", "item", "rating"] = "rating"
    for owner in ("item", "rater"):
        if frame.groupby(owner)[column].nunique().max() == 1:
            unit = owner
    values = frame[column] if unit == "rating" else frame.groupby(unit)[column].first()
    if is_number:
        mean, sd = float(values.mean()), float(values.std())
        found = Predictor(column, term, unit, len(values), mean, sd)
        return frame.assign(**{term: (frame[column] - mean) / sd}), found
    if levels > MOST_LEVELS:
        raise Unsupported(
            f"{column} has {levels:,} different values that are not all numbers, and the limit is "
            f"{MOST_LEVELS}. Group them into fewer."
        )
    names = frame[column].map(
        lambda value: f"{value:g}" if isinstance(value, float) else str(value)
    )
    return frame.assign(**{term: names}), Predictor(column, term, unit, len(values), None, None)


def by_column(
    comparison: Comparison, frame: pd.DataFrame, column: str, covariates: Sequence[str] = ()
) -> Moderator:
    """`frame` is the comparison's, with the terms `covariates`."""
    frame, found = with_predictor(frame, column)
    frame, note = _with_enough(frame, found)
    term, is_number = found.term, found.sd is not None
    terms, varying = _terms(frame, term, covariates)
    fit = comparison.refit(f"moderation by {column}", frame, terms)
    over_varying = [over_units(fit, frame, unit, 1) for unit in varying]
    owners = [] if found.unit == "rating" else [over_units(fit, frame, found.unit, 2)]

    def allowance(factor: str, interaction: bool) -> Allowance:
        return _strictest(
            comparison.models.allowance(fit, factor, term, interaction), *over_varying
        )

    slopes = _slopes(comparison, fit, term, _strictest(*owners, *over_varying), is_number)
    at_levels = _at_levels(comparison, fit, term, allowance("source", False), is_number)
    test = allowance("source", True).of_test(fit.joint_test(f"source:{term}"))
    of_condition = None
    if "condition" in Design(frame).factors:
        of_condition = allowance("condition", True).of_test(fit.joint_test(f"condition:{term}"))
    rows = comparison.rows(with_odds_ratios(at_levels, fit).rename(columns={term: "at"}), "at")
    slope_rows = comparison.rows(with_odds_ratios(slopes, fit), None if is_number else "between")
    found = replace(found, count=len(frame) if not owners else frame[found.unit].nunique())
    return Moderator(found, fit.n, fit.formula, test, None, slope_rows, rows, of_condition, note)


def _with_enough(frame: pd.DataFrame, found: Predictor) -> tuple[pd.DataFrame, str]:
    """Leaves out the levels that too few raters or items have."""
    unit = "item" if found.unit == "rating" else found.unit
    note = ""
    if found.sd is None:
        counts = frame.groupby([found.term, "source"])[unit].nunique().unstack(fill_value=0)
        if rare := list(counts.index[counts.min(axis=1) < _FEWEST_IN_LEVEL]):
            frame = frame[~frame[found.term].isin(rare)]
            note = (
                f"Levels with under {_FEWEST_IN_LEVEL} {unit}s of some source are left out: "
                f"{listing(rare)}."
            )
    by_source = frame.groupby("source").agg({unit: "nunique", found.term: "nunique"})
    if frame.empty or by_source[unit].min() < design.FEW_RATERS or by_source[found.term].min() < 2:
        raise Unsupported(
            f"This needs at least {design.FEW_RATERS} {unit}s of each source, which differ in "
            f"{found.column}. {note}".strip()
        )
    return frame, note


def _terms(frame: pd.DataFrame, term: str, covariates: Sequence[str]) -> tuple[Terms, list[str]]:
    """Each rater or item in which the moderator varies has an effect of it. Those are returned."""
    layout = Design(frame)
    with_condition = [f"condition:{term}"] if "condition" in layout.factors else []
    terms = model_terms(frame, by=term, added=[*with_condition, *covariates])
    varying = [
        unit
        for unit in ("rater", "item")
        if f"(1|{unit})" in terms.random
        and frame.groupby(unit)[term].nunique().gt(1).mean() > 0.5
        and layout.is_well_repeated(unit)
    ]
    random = list(terms.random)
    for unit in varying:
        if not is_numeric_dtype(frame[term]):
            if layout.is_grouping(unit, term) and layout.is_well_repeated(unit, term):
                random.append(f"(1|{unit}:{term})")
            continue
        random.append(f"(0 + {term}|{unit})")
        is_varied = frame.groupby([unit, "source"])[term].nunique().mean() > 2
        if f"(1|{unit}:source)" in terms.random and is_varied:
            random.append(f"(0 + {term}|{unit}:source)")
    return replace(terms, random=tuple(dict.fromkeys(random))), varying


def _strictest(*allowances: Allowance) -> Allowance:
    return min(allowances, key=lambda allowance: allowance.df, default=Allowance())


def _slopes(
    comparison: Comparison, fit: Fit, term: str, allowance: Allowance, is_number: bool = True
) -> pd.DataFrame:
    adjust, at = comparison.plan.correction, {term: [0, 1]} if is_number else None
    table = fit.contrasts(term, by="source", at=at, adjust=adjust, across_by=True)
    if not is_number:
        table["between"] = table["level"] + " against " + table["versus"]
    return allowance.of_table(table, adjust).drop(columns=["level", "versus"])


def _at_levels(
    comparison: Comparison, fit: Fit, term: str, allowance: Allowance, is_number: bool = True
) -> pd.DataFrame:
    adjust, at = comparison.plan.correction, {term: [-1, 1]} if is_number else None
    table = fit.contrasts(
        "source", by=term, at=at, against=comparison.baseline, adjust=adjust, across_by=True
    )
    return allowance.of_table(table, adjust)
