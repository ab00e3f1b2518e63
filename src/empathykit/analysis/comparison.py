"""One evaluator's ratings, and what every comparison of its sources shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.design import Unsupported
from empathykit.analysis.models import Models, records
from empathykit.stats import Fit
from empathykit.study.settings.plan import Plan

Findings = dict[str, Any]


class Comparison:
    def __init__(self, frame: pd.DataFrame, sources: list[str], baseline: str, plan: Plan) -> None:
        self.frame, self.sources, self.baseline, self.plan = frame, sources, baseline, plan
        self.models = Models({"source": baseline})

    def main(self) -> Fit:
        return self.refit("main", self.frame)

    def linear(self) -> Fit:
        return self.refit("linear", self.frame, family="gaussian")

    def refit(
        self, name: str, frame: pd.DataFrame, fixed: Sequence[str] = (), family: str = "ordinal"
    ) -> Fit:
        """The main model on these ratings, with any further terms."""
        design.require_comparable(frame)
        if self.baseline not in set(frame["source"]):
            raise Unsupported(f"No rating of {self.baseline} is left to compare with.")
        terms = [*(fixed or ["source"]), *design.random_terms(frame)]
        return self.models.fit(name, terms, frame, family)

    def against_baseline(
        self, fit: Fit, by: str | None = None, correction: str | None = None
    ) -> list[Findings]:
        adjust = correction or self.plan.correction
        table = fit.contrasts("source", by=by, against=self.baseline, adjust=adjust, across_by=True)
        if fit.family != "gaussian":
            table["odds_ratio"] = np.exp(table["estimate"])
        return self.rows(table)

    def rows(self, contrasts: pd.DataFrame) -> list[Findings]:
        table = contrasts.rename(columns={"level": "source"})
        table = table[table["source"].isin(self.sources)]
        return records(
            table.sort_values("source", key=lambda s: s.map(self.sources.index), kind="stable")
        )
