"""Everything found in the ratings of one evaluator: the people, or a judge."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import pandas as pd

from empathykit.analysis import cautions, contrasts, design, emotions, kinds, responses
from empathykit.analysis.classical import Classical, classical
from empathykit.analysis.comparison import Comparison, Contrast, comparison_of
from empathykit.analysis.conditions.cells import has_conditions
from empathykit.analysis.conditions.effects import Conditions, effects
from empathykit.analysis.contrasts import Pairs, ProportionalOdds, Variance
from empathykit.analysis.design import Design, Family, Layout, Unsupported
from empathykit.analysis.emotions import ByEmotion, ByValence, Observed, Pooled
from empathykit.analysis.favoring.interaction import InteractionResult
from empathykit.analysis.models import Diagnostics, Model
from empathykit.analysis.moderation import Moderation, by_empathy
from empathykit.analysis.planned import Planned, is_asked, planned
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.robustness import Check, robustness
from empathykit.analysis.scales.guesses import ByGuess, by_guess
from empathykit.analysis.text.gaps import LengthAndFeatures, length_and_features
from empathykit.errors import EmpathyKitError
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.study.records import PLAIN
from empathykit.study.settings.plan import Plan

Result = TypeVar("Result")


@dataclass(frozen=True)
class OfPeople:
    moderation: Moderation | None


@dataclass(frozen=True)
class OfJudge:
    interaction: InteractionResult | None


@dataclass(frozen=True)
class Differences:
    """An analysis that the ratings cannot support is None, and `left_out` has the reason.

    Contrasts and variances are in log odds or, if the `family` is "gaussian", in points of the
    scale. Then nothing is said of labels: each source's `counts` are empty.
    """

    family: Family
    n: int
    raters: int
    items: int
    between_subjects: bool
    design: Layout
    counts: dict[str, list[int]]  # by source, the ratings with each label
    means: dict[str, float]
    spreads: dict[str, responses.Spread]
    rating_by_length: list[responses.LengthGroup]
    baseline: str
    observed_by_emotion: list[Observed]
    cautions: list[str]
    left_out: dict[str, str]  # by the name of the field
    contrasts: list[Contrast] | None
    llms_against_people: Contrast | None
    top_contrasts: list[Contrast] | None
    top_llms_against_people: Contrast | None
    pairs: Pairs | None
    linear_contrasts: list[Contrast] | None
    variances: list[Variance] | None
    proportional_odds: ProportionalOdds | None
    valence: ByValence | None
    emotions: ByEmotion | None
    pooled_emotions: Pooled | None
    classical: Classical | None
    robustness: list[Check] | None
    length_and_features: LengthAndFeatures | None
    of_people: OfPeople | None = field(metadata=INLINE)
    models: dict[str, Model]
    diagnostics: dict[str, Diagnostics]
    of_judge: OfJudge | None = field(default=None, metadata=INLINE)
    conditions: Conditions | None = field(default=None, metadata=OPTIONAL)  # if there are several
    planned: Planned | None = field(default=None, metadata=OPTIONAL)  # if the plan asks for more
    by_guess: ByGuess | None = field(default=None, metadata=OPTIONAL)  # if people guessed

    @property
    def moderation(self) -> Moderation | None:
        return self.of_people.moderation if self.of_people else None

    @property
    def interaction(self) -> InteractionResult | None:
        return self.of_judge.interaction if self.of_judge else None


def differences(
    ratings: Ratings, everyone: pd.DataFrame, plan: Plan, is_judge: bool
) -> Differences:
    """`everyone` has the evaluator's excluded ratings too, for the robustness table."""
    frame = everyone[~everyone["excluded"]]
    rated = [source for source in ratings.sources if source in set(frame["source"])]
    family = design.family_of(ratings)
    counts = pd.crosstab(frame["source"], frame["rating"])
    labels = {} if ratings.continuous else ratings.labels
    counts = counts.reindex(index=rated, columns=list(labels), fill_value=0)
    means = frame.groupby("source")["rating"].mean()

    comparison, notes = comparison_of(frame, rated, plan, family)
    if ratings.continuous:
        notes += cautions.of_continuous_scale(comparison.frame)
    else:
        notes += cautions.of_labels(comparison.frame, labels)
    notes += cautions.of_design(comparison.frame, is_judge)
    left_out: dict[str, str] = {}

    def attempt(name: str, analysis: Callable[[Comparison], Result]) -> Result | None:
        try:
            comparison.require_comparable()
            return analysis(comparison)
        except (Unsupported, EmpathyKitError) as reason:
            left_out[name] = str(reason)
            return None

    if main := attempt("contrasts", contrasts.odds):
        notes += cautions.of_model(comparison.models.fits["main"])
    conditions = None
    if has_conditions(frame):
        try:
            conditions = effects(comparison, frame)
        except (Unsupported, EmpathyKitError) as reason:
            left_out["conditions"] = str(reason)
    dimension, has_guesses = (
        ratings.dimension or PLAIN,
        not is_judge and frame["guess"].notna().any(),
    )
    checks = partial(robustness, ratings=ratings, everyone=everyone, is_judge=is_judge)
    return Differences(
        family=family,
        n=len(frame),
        raters=frame["rater"].nunique(),
        items=frame["item"].nunique(),
        between_subjects=not is_judge and Design(frame).is_between_subjects,
        design=Design(comparison.frame).layout,
        counts={str(source): row.tolist() for source, row in counts.iterrows()},
        means={source: float(means[source]) for source in rated},
        spreads=responses.spreads(frame, rated),
        rating_by_length=responses.rating_by_length(frame, rated),
        baseline=comparison.baseline,
        observed_by_emotion=emotions.observed(comparison),
        cautions=notes,
        contrasts=main,
        llms_against_people=attempt("llms_against_people", kinds.llms_against_people),
        top_contrasts=attempt("top_contrasts", contrasts.top_label),
        top_llms_against_people=attempt("top_llms_against_people", kinds.top_label_gap),
        pairs=attempt("pairs", contrasts.pairs),
        linear_contrasts=attempt("linear_contrasts", contrasts.linear),
        variances=attempt("variances", contrasts.variances),
        proportional_odds=attempt("proportional_odds", contrasts.proportional_odds),
        valence=attempt("valence", emotions.by_valence),
        emotions=attempt("emotions", emotions.unpooled),
        pooled_emotions=attempt("pooled_emotions", emotions.pooled),
        classical=attempt("classical", classical),
        robustness=attempt("robustness", checks),
        length_and_features=attempt(
            "length_and_features", partial(length_and_features, ratings=ratings)
        ),
        of_people=None if is_judge else OfPeople(attempt("moderation", by_empathy)),
        conditions=conditions,
        planned=planned(comparison, dimension) if is_asked(plan, dimension) else None,
        by_guess=attempt("by_guess", by_guess) if has_guesses else None,
        left_out=left_out,
        models=comparison.models.fits,
        diagnostics=comparison.models.diagnostics,
    )
