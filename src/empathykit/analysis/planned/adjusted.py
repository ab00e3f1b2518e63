"""The main model with the plan's covariates, and weighted contrasts of its sources."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import hypot

import pandas as pd

from empathykit.analysis.comparison import Comparison, Contrast, with_odds_ratios
from empathykit.analysis.design import Design, Family, Unsupported, model_terms
from empathykit.analysis.moderation import Predictor, with_predictor
from empathykit.analysis.rows import corrected, records
from empathykit.errors import listing
from empathykit.stats import Fit
from empathykit.stats.mixed.weighted import weighted_sums

Weights = Mapping[str, float]  # by source
_CODE = "source_weight"  # `small_sample` knows a slope on the sources by how its name starts


@dataclass(frozen=True, kw_only=True)
class Weighted(Contrast):
    """`source` is the contrast's name."""

    weights: Weights
    formula: str | None


class Adjusted:
    """Without covariates, its model is the main one."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.frame = comparison, comparison.frame
        self.covariates: list[Predictor] = []
        self.unusable: dict[str, str] = {}  # column -> why
        for column in comparison.plan.covariates:
            try:
                self.frame, found = with_predictor(self.frame, column)
                self.covariates.append(found)
            except Unsupported as reason:
                self.unusable[column] = str(reason)
        self._terms = model_terms(self.frame, added=[each.term for each in self.covariates])

    def fit(self, family: Family | None = None) -> Fit:
        comparison = self.comparison
        is_usual = family in (None, comparison.family)
        if not self.covariates:
            return comparison.main() if is_usual else comparison.linear()
        name = "adjusted" if is_usual else "adjusted, linear"
        return comparison.refit(name, self.frame, self._terms, family)

    def tested(
        self, contrasts: Mapping[str, Weights], family: Family | None = None
    ) -> list[Weighted]:
        """As one family. A contrast that cannot be estimated has a note, and no numbers."""
        rows = [self._tested(name, weights, family) for name, weights in contrasts.items()]
        adjusted = corrected(self.comparison.plan.correction, [row.p_value for row in rows])
        return [replace(row, p_adjusted=p) for row, p in zip(rows, adjusted, strict=True)]

    def _tested(self, name: str, weights: Weights, family: Family | None) -> Weighted:
        try:
            if absent := set(weights) - set(self.frame["source"]):
                raise Unsupported(f"{listing(sorted(absent))}: no ratings that can be compared.")
            fit = self._fit_for(name, weights, family)
        except Unsupported as reason:
            numbers = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
            table = pd.DataFrame([dict.fromkeys(numbers)]).assign(formula=None, note=str(reason))
        else:
            table = weighted_sums(fit, ["source"], [dict(weights.items())])
            table = self.comparison.models.allowance(fit).of_table(table)
            table = with_odds_ratios(table, fit).assign(formula=fit.formula)
        table = table.assign(source=name, p_adjusted=None, weights=pd.Series([dict(weights)]))
        return records(table, Weighted)[0]

    def _fit_for(self, name: str, weights: Weights, family: Family | None) -> Fit:
        """Raters and items that meet several sources each get their own value of the contrast.

        In the main model, a rater's likings for two sources are unrelated. One who likes a whole
        group would then count once for each of its sources, and the error would be too small.
        """
        frame = self.frame.assign(**{_CODE: self.frame["source"].map(weights).fillna(0.0)})
        frame[_CODE] /= hypot(*weights.values())
        slopes = [
            f"(0 + {_CODE}|{unit})"
            for unit in ("rater", "item")
            if len(weights) > 2
            and Design(frame).is_grouping(unit)
            and frame.groupby(unit)["source"].nunique().gt(2).mean() > 0.5
        ]
        if not slopes:
            return self.fit(family)
        terms = replace(self._terms, random=(*self._terms.random, *slopes))
        is_usual = family in (None, self.comparison.family)
        title = f"contrast {name}" if is_usual else f"contrast {name}, linear"
        return self.comparison.refit(title, frame, terms, family)
