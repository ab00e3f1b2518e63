"""The design that a table of ratings shows, the model that follows, and what it cannot support."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from empathykit.analysis.ratings import Ratings
from empathykit.errors import listing
from empathykit.stats.arrays import Floats
from empathykit.stats.codes import Codes

# Below this, one emotion's contrast rests on too few ratings for its p-value to be trusted.
MIN_ITEMS_PER_EMOTION = 10
FEW_RATERS = 10

Family = Literal["gaussian", "binomial", "ordinal"]


class Unsupported(Exception):
    """The design cannot answer this question. The message says why, and what would."""


@dataclass(frozen=True)
class Layout:
    """How raters and items lie against a factor. A judge, or a pooled id, is one rater."""

    raters: Literal["between", "within", "mixed", "one"]
    items: Literal["crossed", "nested"]


@dataclass(frozen=True)
class Design:
    """What was rated, and by whom. A response is one item at one level of each factor."""

    frame: pd.DataFrame

    @property
    def factors(self) -> tuple[str, ...]:
        """What is compared: the source, the condition if the table has several, or both."""
        if "condition" not in self.frame or self.frame["condition"].nunique() < 2:
            return ("source",)
        return ("source", "condition") if self.frame["source"].nunique() > 1 else ("condition",)

    @property
    def response(self) -> tuple[str, ...]:
        """The columns that say what was rated."""
        return ("item", *self.factors)

    @property
    def is_between_subjects(self) -> bool:
        return self._count("rater", "source") == self._count("rater")

    @property
    def has_emotions(self) -> bool:
        """Whether emotions can be told from items."""
        return self.is_grouping("emotion") and self._count("emotion") < self._count("item")

    @property
    def layout(self) -> Layout:
        return self.layout_of("source")

    def layout_of(self, factor: str) -> Layout:
        items: Literal["crossed", "nested"] = "nested"
        if self._count("item", factor) > self._count("item"):
            items = "crossed"
        if self._count("rater") == 1:
            return Layout("one", items)
        saw_several = self.frame.groupby("rater")[factor].nunique() > 1
        if not saw_several.any():
            return Layout("between", items)
        return Layout("within" if saw_several.mean() > 0.5 else "mixed", items)

    def crossings(self, unit: str, factors: Sequence[str]) -> list[tuple[str, ...]]:
        """A rater or item with each set of factors that varies in it and has repeated cells."""
        found: list[tuple[str, ...]] = [(unit,)]
        for size in range(1, len(factors) + 1):
            for chosen in combinations(factors, size):
                group = (unit, *chosen)
                inside = (self._count(*known) for known in found if set(known) < set(group))
                if self.is_grouping(*group) and self._count(*group) > max(inside):
                    found.append(group)
        return found[1:]

    def is_well_repeated(self, *columns: str) -> bool:
        """Whether these groups have two ratings or more on average."""
        return 2 * self._count(*columns) <= len(self.frame)

    def is_grouping(self, *columns: str) -> bool:
        """A variance needs several groups, and some with more than one rating."""
        if any(map(self._codes.has_missing, columns)):
            return False
        return 1 < self._count(*columns) < len(self.frame)

    def _count(self, *columns: str) -> int:
        return self._codes.count(*columns)

    @cached_property
    def _codes(self) -> Codes:
        return Codes(self.frame)


@dataclass(frozen=True)
class Terms:
    fixed: tuple[str, ...]
    random: tuple[str, ...]
    outcome: str = "rating"

    @property
    def formula(self) -> str:
        return f"{self.outcome} ~ " + " + ".join([*self.fixed, *self.random])


def model_terms(
    frame: pd.DataFrame,
    *,
    by: str | None = None,
    added: Sequence[str] = (),
    emotion: Literal["none", "intercept", "by_source", "by_source_if_repeated"] = "intercept",
    preferences: Literal["none", "shared", "by_source"] = "shared",
    kinds: bool = False,
    people: pd.DataFrame | None = None,
) -> Terms:
    """The model of these ratings, less any random effect that they cannot tell from another.

    Every model of the report and of `power` gets its terms here, and refit.R reads the formulas.
    With no options, this is the main model.

    Args:
        frame: The ratings to be fitted.
        by: A column on which the differences between sources may depend.
        added: Further fixed terms.
        emotion: The random effects of emotion. With "by_source", the sources' effects vary too;
            with "by_source_if_repeated", only if an emotion has several ratings of one source.
        preferences: How raters differ in the sources that they like. With "by_source", each
            source has a variance of its own; with "none", the model speaks of these raters only.
        kinds: Where a rater or item has an effect for each source, add one for each kind.
        people: People's ratings, if `frame` has a judge's too. The judge is a fixed effect, so
            raters' effects apply only where the column `person` is 1. The two may have had
            different conditions, so the conditions' fixed effects are left to `added`.
    """
    design = Design(frame)
    compared = " * ".join(design.factors if people is None else ["source"])
    if by:
        compared = f"source * {by}" if compared == "source" else f"{compared} + source * {by}"
    elif all(frame[factor].nunique() < 2 for factor in design.factors):
        compared = "1"

    raters = design if people is None else Design(people)
    who = "1" if people is None else "0 + person"
    random = []
    if raters.is_grouping("rater"):
        if preferences == "by_source":
            random.append("(0 + source||rater)")
        # Raters who saw several sources keep their leniency across them, beside a part for each.
        if not (preferences == "by_source" and design.is_between_subjects):
            random.append(f"({who}|rater)")
    if design.is_grouping("item"):
        random.append("(1|item)")
    has_emotions = emotion != "none" and design.has_emotions
    if has_emotions:
        random.append("(1|emotion)")
    if raters.is_grouping("rater") and preferences == "shared":
        random += [f"({who}|{group})" for group in _crossed(raters, "rater", by, kinds)]
    random += [f"(1|{group})" for group in _crossed(design, "item", by, kinds and people is None)]
    if people is not None and _is_seen_again(frame, raters):
        # What one evaluator sees in a response, and the other does not, never averages out.
        random.append("(1|item:source:evaluator)")
    is_repeated = emotion == "by_source_if_repeated" and design.is_grouping("emotion", "source")
    if has_emotions and (emotion == "by_source" or is_repeated):
        random.append("(1|emotion:source)")
    return Terms((compared, *added), tuple(random))


def _is_seen_again(both: pd.DataFrame, people: Design) -> bool:
    """Whether people, or the judge under several conditions, rated a response more than once."""
    judged = len(both) - len(people.frame)
    responses = both.groupby(["item", "source"]).ngroups
    return people.is_well_repeated("item", "source") or judged >= 1.5 * responses


def _crossed(design: Design, unit: str, by: str | None, kinds: bool) -> list[str]:
    """The groups in which a rater's or an item's effect varies with what is compared."""
    groups = design.crossings(unit, design.factors)
    if (unit, "source") in groups and by and not is_numeric_dtype(design.frame[by]):
        further = design.crossings(unit, ("source", by))
        groups += [group for group in further if by in group and design.is_well_repeated(*group)]
    if kinds and (unit, "source") in groups and design.frame["source"].nunique() > 2:
        groups += design.crossings(unit, ["source_kind"])
    return [":".join(group) for group in groups]


def family_of(ratings: Ratings) -> Family:
    """The kind of model follows the scale."""
    if ratings.continuous:
        return "gaussian"
    return "binomial" if len(ratings.labels) == 2 else "ordinal"


def require_comparable(frame: pd.DataFrame) -> None:
    """Refuse a comparison of sources that could not mean what it says."""
    if frame["source"].nunique() < 2:
        raise Unsupported("Only one source was rated. A comparison needs ratings of two or more.")
    require_variation(frame)
    if alone := confounded(frame):
        raise Unsupported(_why_confounded(alone))


def require_variation(frame: pd.DataFrame) -> None:
    if frame["rating"].nunique() < 2:
        raise Unsupported(
            "Every rating is the same label, so there is no difference to estimate. "
            "A rater or judge who uses more of the scale would give one."
        )
    if frame["item"].nunique() < 2:
        raise Unsupported("Only one prompt was rated. A comparison needs ratings of several.")
    factors = Design(frame).factors
    if Codes(frame).distinct(["rating"], within=factors).max() < 2:
        raise Unsupported(
            f"Each {' and '.join(factors)} got one label only, so there is no variation to measure "
            "a difference by."
        )


def without_confounded(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the sources that cannot be compared, and say so, if two others remain."""
    alone = confounded(frame)
    rest = frame[~frame["source"].isin(alone)]
    if not alone or rest["source"].nunique() < 2:
        return frame, []
    return rest, [f"The models leave out {listing(alone)}. {_why_confounded(alone)}"]


def confounded(frame: pd.DataFrame, factor: str = "source", unit: str = "rater") -> list[str]:
    """The levels of a factor that have only one rater, or item, which has no other level."""
    codes = Codes(frame)
    stays = codes.distinct([factor], within=[unit])[codes.of(unit)] == 1
    alone = codes.distinct([unit], within=[factor])[codes.of(factor)] == 1
    return sorted(set(frame[factor][stays & alone].dropna()))


def _why_confounded(sources: list[str]) -> str:
    each = "each of " if len(sources) > 1 else ""
    return (
        f"One person alone rated {each}{listing(sources)}, so the "
        "source cannot be told from that person's leniency. "
        "Each source needs at least two raters, and better dozens."
    )


def require_both_kinds(people: pd.DataFrame) -> None:
    """Of people's ratings of the responses that a judge rated too."""
    if people["source_kind"].nunique() < 2:
        raise Unsupported(
            "This needs human-written and LLM-written responses that both people and the judge "
            "have rated."
        )


def require_emotions(frame: pd.DataFrame) -> None:
    if frame["emotion"].nunique() < 2:
        raise Unsupported("This needs rated prompts that are labelled with several emotions.")


def testable_emotions(frame: pd.DataFrame, factor: str, baseline: str) -> pd.DataFrame:
    """The emotions in which the baseline and some other level of `factor` have enough prompts."""
    require_emotions(frame)
    frame = frame.dropna(subset="emotion")
    cells = frame.groupby(["emotion", factor])["item"]
    frame = frame[cells.transform("nunique") >= MIN_ITEMS_PER_EMOTION]
    has_baseline = frame["emotion"].isin(frame.loc[frame[factor] == baseline, "emotion"])
    frame = frame[has_baseline & frame.groupby("emotion")[factor].transform("nunique").gt(1)]
    if frame["emotion"].nunique() < 2:
        raise Unsupported(
            f"Testing each emotion needs at least {MIN_ITEMS_PER_EMOTION} rated prompts for each "
            f"emotion and source; here the usual number is {cells.nunique().median():.0f}."
        )
    return frame


def with_length(frame: pd.DataFrame) -> pd.DataFrame:
    """The ratings of responses whose length is known, with that as the column `length`."""
    sources, frame = set(frame["source"]), frame.dropna(subset="words")
    if unknown := sources - set(frame["source"]):
        whose = "" if frame.empty else f" It is missing for {listing(sorted(unknown))}."
        raise Unsupported(f"This needs the length of each response, in a 'words' column.{whose}")
    if frame.groupby("source")["words"].nunique().max() < 2:
        raise Unsupported(
            "Each source's responses are all of one length, so length cannot be told from source."
        )
    length = log_length(frame)
    return frame.assign(length=length - length.mean())


def log_length(frame: pd.DataFrame) -> Floats:
    """Length, in doublings of the number of words."""
    return np.asarray(np.log2(1 + frame["words"].to_numpy(float)))
