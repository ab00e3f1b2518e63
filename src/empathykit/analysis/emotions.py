"""How the differences between sources vary with the emotion and its valence."""

from dataclasses import dataclass, field, fields
from math import hypot, inf, nan

import numpy as np
import pandas as pd
from scipy import special

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Design, Unsupported, model_terms
from empathykit.analysis.rows import or_nan, records
from empathykit.io.results import OPTIONAL, finite, plain
from empathykit.stats import Fit, JointTest
from empathykit.stats.multiplicity import critical

_BY_SOURCE = "emotion:source"
_FEWEST_TO_POOL = 30


@dataclass(frozen=True)
class ByValence:
    test: JointTest
    contrasts: list[Contrast]


@dataclass(frozen=True)
class ByEmotion:
    contrasts: list[Contrast]


@dataclass(frozen=True)
class PooledContrast:
    emotion: str
    source: str
    versus: str
    estimate: float | None
    std_error: float | None
    conf_low: float | None
    conf_high: float | None
    odds_ratio: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_low: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_high: float | None = field(default=None, metadata=OPTIONAL)

    @property
    def p_adjusted(self) -> None:
        """A pooled estimate is not tested."""


@dataclass(frozen=True)
class VarianceTest:
    statistic: float
    p_value: float


@dataclass(frozen=True)
class Pooled:
    contrasts: list[PooledContrast]
    sd: float
    test: VarianceTest  # that the differences between sources vary by emotion
    level_test: VarianceTest  # that the ratings of all sources together do


@dataclass(frozen=True)
class Observed:
    emotion: str
    valence: str | None
    source: str
    difference: float | None


def by_valence(comparison: Comparison) -> ByValence:
    frame = comparison.frame.dropna(subset="valence")
    if frame["valence"].nunique() < 2:
        raise Unsupported("This needs rated prompts of both positive and negative emotions.")
    if frame["emotion"].notna().all() and frame.groupby("valence")["emotion"].nunique().min() < 2:
        raise Unsupported(
            "A valence has only one emotion, so the two cannot be told apart. "
            "This needs several emotions of each valence."
        )
    # Valence is a property of emotions, not of ratings, so it is tested against their variation.
    terms = model_terms(frame, by="valence", emotion="by_source_if_repeated")
    fit = comparison.models.fit("valence", terms, frame, comparison.family)
    test = comparison.joint_test(fit, "valence")
    return ByValence(test, comparison.against_baseline(fit, "valence"))


def unpooled(comparison: Comparison) -> ByEmotion:
    frame = design.testable_emotions(comparison.frame, "source", comparison.baseline)
    terms = model_terms(frame, by="emotion", emotion="none")
    fit = comparison.models.fit("emotions", terms, frame, comparison.family)
    correction = comparison.plan.emotion_correction
    return ByEmotion(comparison.against_baseline(fit, "emotion", correction))


def pooled(comparison: Comparison) -> Pooled:
    """Each emotion's differences, drawn toward the overall ones as far as they could be chance."""
    design.require_emotions(comparison.frame)
    frame = comparison.frame.dropna(subset="emotion")
    if not Design(frame).has_emotions or frame["item"].nunique() < _FEWEST_TO_POOL:
        raise Unsupported(
            f"Pooling over emotions needs {_FEWEST_TO_POOL} prompts, and several of one emotion."
        )
    whole = len(frame) == len(comparison.frame)
    common = comparison.main() if whole else comparison.refit("labelled", frame)
    varying = comparison.refit("pooled_emotions", frame, model_terms(frame, emotion="by_source"))
    level = comparison.refit("no_emotion", frame, model_terms(frame, emotion="none"))
    return Pooled(
        _pooled_contrasts(comparison, varying),
        sd=float(varying.variances.set_index("group")["sd"][_BY_SOURCE]),
        test=_variance_test(common, varying),
        level_test=_variance_test(level, common),
    )


def _pooled_contrasts(comparison: Comparison, fit: Fit) -> list[PooledContrast]:
    """The overall differences, plus those between the two sources' effects in each emotion."""
    modes = fit.modes.to_dict("records")
    effects = {mode["level"]: mode for mode in modes if mode["group"] == _BY_SOURCE}
    baseline, overall, rows = comparison.baseline, comparison.against_baseline(fit), []
    for emotion in sorted(set(comparison.frame["emotion"].dropna())):
        base = effects.get(f"{emotion}:{baseline}")
        for row in overall:
            if base and (effect := effects.get(f"{emotion}:{row.source}")):
                estimate = or_nan(row.estimate) + effect["estimate"] - base["estimate"]
                error = hypot(or_nan(row.std_error), effect["std_error"], base["std_error"])
                half = float(critical(0.95, np.array(row.df or inf))) * error
                numbers = estimate, error, estimate - half, estimate + half
                rows.append((emotion, row.source, baseline, *numbers))
    table = pd.DataFrame(rows, columns=[each.name for each in fields(PooledContrast)[:7]])
    return records(with_odds_ratios(table, fit), PooledContrast)


def _variance_test(without: Fit, with_it: Fit) -> VarianceTest:
    """A variance cannot be negative, so under the null half of these ratios are exactly zero."""
    statistic = max(2 * (with_it.log_likelihood - without.log_likelihood), 0)
    p = special.chdtrc(1, statistic) / 2 if statistic > 1e-6 else 1.0
    return VarianceTest(statistic, float(p))


def observed(comparison: Comparison) -> list[Observed]:
    """Plain differences in mean rating, which need no model and carry no test.

    Conditions weigh equally.
    """
    frame, baseline = comparison.frame, comparison.baseline
    by_cell = frame.groupby(["emotion", "source", "condition"], dropna=False)["rating"].mean()
    means = by_cell.reset_index().pivot_table("rating", "emotion", "source")
    if baseline not in means:
        return []
    valence = plain(frame.groupby("emotion")["valence"].first().to_dict())
    return [
        Observed(
            str(emotion), valence[emotion], source, finite(row.get(source, nan) - row[baseline])
        )
        for emotion, row in means.to_dict("index").items()
        for source in comparison.sources
        if source != baseline
    ]
