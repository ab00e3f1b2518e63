"""One evaluator's ratings, and what every comparison of its sources shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.conditions import cells, repeats
from empathykit.analysis.design import Family, Terms, Unsupported, model_terms
from empathykit.analysis.models import Models
from empathykit.analysis.rows import records
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.stats import Fit, JointTest
from empathykit.study.settings.plan import Method, Plan


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """`source` less `versus`, or a source's slope. The optional fields depend on the scale."""

    # Another factor's name -> the level of it at which the sources are compared.
    within: Mapping[str, str | float] = field(default_factory=dict, metadata=INLINE)
    source: str
    versus: str | None = field(default=None, metadata=OPTIONAL)
    estimate: float | None
    std_error: float | None
    df: float | None = field(default=None, metadata=OPTIONAL)
    statistic: float | None
    p_value: float | None
    p_adjusted: float | None
    conf_low: float | None
    conf_high: float | None
    category: int | None = field(default=None, metadata=OPTIONAL)  # whose chance is compared
    random: str | None = field(default=None, metadata=OPTIONAL)  # as in `Fit.probabilities`
    note: str
    odds_ratio: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_low: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_high: float | None = field(default=None, metadata=OPTIONAL)

    @property
    def level(self) -> str:
        """That of `within`, or empty for a comparison over all ratings."""
        return ", ".join(map(str, self.within.values()))


class Comparison:
    """Every model is of this `family`, and every contrast in its unit, unless it says otherwise."""

    def __init__(
        self,
        frame: pd.DataFrame,
        sources: list[str],
        baseline: str,
        plan: Plan,
        family: Family = "ordinal",
    ) -> None:
        self.frame, self.sources, self.baseline, self.plan = frame, sources, baseline, plan
        self.family = family
        self.models = Models({"source": baseline}, plan.method)
        self._is_comparable = False

    def main(self) -> Fit:
        return self.refit("main", self.frame)

    def main_by(self, method: Method) -> Fit:
        if method == self.plan.method or self.family == "gaussian":
            return self.main()
        return self.models.fit(method, self._terms, self.frame, self.family, method)

    def linear(self) -> Fit:
        if self.family == "gaussian":
            return self.main()
        return self.refit("linear", self.frame, family="gaussian")

    def refit(
        self,
        name: str,
        frame: pd.DataFrame,
        terms: Terms | None = None,
        family: Family | None = None,
    ) -> Fit:
        """A model of these ratings, by default with the main model's terms."""
        if frame is self.frame:
            self.require_comparable()
        else:
            design.require_comparable(frame)
        if not frame["source"].isin([self.baseline]).any():
            raise Unsupported(f"No rating of {self.baseline} is left to compare with.")
        terms = terms or (self._terms if frame is self.frame else model_terms(frame))
        return self.models.fit(name, terms, frame, family or self.family)

    def require_comparable(self) -> None:
        """Every analysis asks, so ratings that pass are not checked again."""
        if not self._is_comparable:
            design.require_comparable(self.frame)
            self._is_comparable = True

    @cached_property
    def _terms(self) -> Terms:
        return model_terms(self.frame)

    def against_baseline(
        self, fit: Fit, by: str | None = None, correction: str | None = None
    ) -> list[Contrast]:
        adjust = correction or self.plan.correction
        table = fit.contrasts("source", by=by, against=self.baseline, adjust=adjust, across_by=True)
        table = self.models.allowance(fit, by=by).of_table(table, adjust)
        return self.rows(with_odds_ratios(table, fit), by)

    def joint_test(self, fit: Fit, by: str) -> JointTest:
        """Of whether the differences between sources depend on this column."""
        allowance = self.models.allowance(fit, by=by, interaction=True)
        return allowance.of_test(fit.joint_test(f"source:{by}"))

    def rows(self, contrasts: pd.DataFrame, by: str | None = None) -> list[Contrast]:
        """A fit's contrasts, in the order of the sources."""
        table = contrasts.rename(columns={"level": "source"})
        if by:
            table["within"] = table[by].map(lambda level: {by: level})
        rows = [row for row in records(table, Contrast) if row.source in self.sources]
        return sorted(rows, key=lambda row: self.sources.index(row.source))


def with_odds_ratios(contrasts: pd.DataFrame, fit: Fit) -> pd.DataFrame:
    """Unless the model is linear, in which case its contrasts are in points of the scale."""
    if fit.family == "gaussian":
        return contrasts
    with np.errstate(over="ignore"):
        ratio, low, high = (np.exp(contrasts[c]) for c in ("estimate", "conf_low", "conf_high"))
    return contrasts.assign(odds_ratio=ratio, odds_ratio_low=low, odds_ratio_high=high)


def comparison_of(
    frame: pd.DataFrame, sources: list[str], plan: Plan, family: Family = "ordinal"
) -> tuple[Comparison, list[str]]:
    """Of the sources that can be compared in one evaluator's ratings, with notes on the others."""
    comparable, notes = design.without_confounded(frame)
    comparable, on_conditions = cells.for_sources(comparable, plan.baseline)
    notes += on_conditions
    if repeats.is_too_consistent(comparable, family):
        comparable = repeats.once_each(comparable)
        notes.append(repeats.ONE_RATING)
    rated = set(comparable["source"])
    sources = [source for source in sources if source in rated]
    baseline = plan.baseline if plan.baseline in sources else sources[0]
    if baseline != plan.baseline:
        notes.append(f"{plan.baseline} cannot be compared, so the baseline is {baseline}.")
    return Comparison(comparable, sources, baseline, plan, family), notes
