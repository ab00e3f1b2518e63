"""The gap between sources as rated, at equal length, and with other features allowed for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from empathykit.analysis import contrasts, design, kinds
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.text.features import FEATURES, SourceFeatures, by_source, count_features
from empathykit.stats import Fit

_USUAL_LENGTHS = (0.05, 0.95)  # quantiles of the baseline's responses
_SPEAKERS = ("Seeker: ", "Supporter: ")  # how a transcript begins
_FEWEST_UNLIKE = 5  # responses that differ from most of their own source's, for a feature to count


@dataclass(frozen=True)
class Gap:
    """In the top label's share or, on a continuous scale, in its points."""

    allowing_for: list[str]
    n: int
    llms_against_people: Contrast | None
    contrasts: list[Contrast]


@dataclass(frozen=True)
class LengthAndFeatures:
    as_rated: Gap
    at_equal_length: Gap
    with_features: Gap | None
    note: str  # why there is no gap with features
    shared_lengths: dict[str, float]  # of each source's responses, those of the baseline's lengths
    features: list[SourceFeatures]


def length_and_features(comparison: Comparison, ratings: Ratings) -> LengthAndFeatures:
    frame = design.with_length(comparison.frame)
    rated = frame.drop_duplicates(["item", "source"])
    as_rated = _gap(comparison, comparison.main(), kinds.with_kinds(comparison), {})
    at_equal_length = _adjusted(comparison, "length", frame, ["length"])

    features, with_features, note = [], None, ""
    try:
        counted = _features_of(rated, ratings)
        features = by_source(counted, comparison.sources)
        names = _separable(counted)
        frame = frame.merge(counted[["item", "source", *names]])
        with_features = _adjusted(comparison, "features", frame, ["length", *names])
    except Unsupported as reason:
        note = str(reason)
    shared = _shared_lengths(rated, comparison.baseline)
    return LengthAndFeatures(as_rated, at_equal_length, with_features, note, shared, features)


def _features_of(rated: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    keys = zip(rated["item"], rated["source"], strict=True)
    texts = {key: ratings.texts.get(key, "") for key in keys}
    if not all(texts.values()):
        raise Unsupported("Counting other features needs the text of every reply.")
    if all(text.startswith(_SPEAKERS) for text in texts.values()):
        raise Unsupported("Other features are counted in single replies, not in conversations.")
    return count_features(texts)


def _separable(counted: pd.DataFrame) -> list[str]:
    """A feature that never varies within a source cannot be told from the source itself."""
    usual = counted.groupby("source")[list(FEATURES)].transform("median")
    unlike = counted[list(FEATURES)].ne(usual).sum()
    if names := [name for name in FEATURES if unlike[name] >= _FEWEST_UNLIKE]:
        return names
    raise Unsupported("No other feature varies enough within a source to be allowed for.")


def _adjusted(comparison: Comparison, name: str, frame: pd.DataFrame, added: Sequence[str]) -> Gap:
    terms = model_terms(frame, added=added, kinds=True)
    if terms != model_terms(frame, added=added):
        name += "_kinds"  # the robustness table's model of that name has no effects of kinds
    fit = comparison.refit(name, frame, terms)
    return _gap(comparison, fit, fit, {column: float(frame[column].mean()) for column in added})


def _gap(comparison: Comparison, fit: Fit, pooling: Fit, at: dict[str, float]) -> Gap:
    """Every source is given the mean length and features of all responses, which are `at`."""
    pooled = None
    if comparison.family == "gaussian":
        each = comparison.against_baseline(fit)
        with suppress(Unsupported):
            pooled = kinds.llms_against_people(comparison, pooling)
    else:
        each = contrasts.top_label(comparison, fit, at)
        with suppress(Unsupported):
            pooled = kinds.top_label_gap(comparison, pooling, at)
    return Gap(list(at), fit.n, pooled, each)


def _shared_lengths(rated: pd.DataFrame, baseline: str) -> dict[str, float]:
    """Where few lengths are shared, the gap at equal length is an extrapolation."""
    is_baseline = rated["source"] == baseline
    shortest, longest = rated.loc[is_baseline, "words"].quantile(list(_USUAL_LENGTHS))
    others = rated[~is_baseline]
    shares = others["words"].between(shortest, longest).groupby(others["source"]).mean()
    return {str(source): float(share) for source, share in shares.items()}
