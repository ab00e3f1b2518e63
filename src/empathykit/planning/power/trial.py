"""One simulated study, analysed by the report's own code."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, isfinite, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from empathykit._version import __version__
from empathykit.analysis import contrasts, emotions
from empathykit.analysis.comparison import Comparison
from empathykit.analysis.design import Terms, Unsupported
from empathykit.analysis.favoring.gaps import Variant
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.models import Diagnostics, Models
from empathykit.analysis.rows import or_nan
from empathykit.errors import EmpathyKitError
from empathykit.evaluation.simulate import Judge, simulate_ratings
from empathykit.planning.power.assumptions import NOISE, Assumptions
from empathykit.stats import Fit
from empathykit.stats.mixed.fitting import refit
from empathykit.study.records import HUMAN, digest
from empathykit.study.settings.dump import stable_dump
from empathykit.study.settings.plan import PLAN_FIELDS, Method, Plan

# `tests` has the estimate, its error, and its plain and corrected p-values, for each contrast in
# which the effect lies; or else there is a `failure`. `chi_square` has two p-values.
Outcome = dict[str, Any]

# The fields of the simulated crowd that are in every key: see `stable_dump`.
_CROWD = ("thresholds", "rater_sd", "item_sd", "emotion_sd", "response_sd", "emotion_source_sd")
_JUDGE = -1  # among the raters' numbers
_latest: dict[str, Fit] = {}  # this process's last fit, under its trial's key


class _Test(NamedTuple):
    estimate: float
    std_error: float
    p_value: float
    p_adjusted: float
    note: str


@dataclass(frozen=True)
class Trial:
    """Call it with a run's number. `frame` has the columns rater, item, source and emotion."""

    frame: pd.DataFrame
    sources: list[str]
    tested: str
    plan: Plan
    judges: int
    test: str
    effect: float
    emotion: str | None  # the only one that has the effect
    assumptions: Assumptions
    seed: int

    @cached_property
    def key(self) -> str:
        """A name for all that the runs depend on."""
        assumed, plan = self.assumptions, stable_dump(self.plan, PLAN_FIELDS)
        crowd = assumed.crowd
        figures = ", ".join(f"{n}={getattr(crowd, n)!r}" for n in stable_dump(crowd, _CROWD))
        return digest(
            [__version__, np.__version__, self.frame.to_csv(index=False), plan],
            [self.sources, self.tested, self.judges, self.test, self.emotion, self.seed],
            [float(self.effect), f"Crowd({figures})", assumed.sensitivity, self._effects()],
        )

    def __call__(self, run: int) -> Outcome:
        outcome: Outcome = {"chi_square": self._chi_square(run)}
        try:
            rows = self._analyse(self.ratings(run))
        except (Unsupported, EmpathyKitError) as reason:
            return outcome | {"failure": str(reason)}
        if not any(isfinite(row.p_value) for row in rows):
            notes = (row.note for row in rows if row.note)
            return outcome | {"failure": next(notes, "There was no estimate.")}
        tests = [[row.estimate, row.std_error, row.p_value, row.p_adjusted] for row in rows]
        return outcome | {"tests": tests}

    def ratings(self, run: int) -> pd.DataFrame:
        frame, assumed, judge = self.frame, self.assumptions, None
        shifts: np.ndarray | float = 0.0
        effect = assumed.stretch * self.effect
        if self.test == "self-favoring":
            responses = frame.drop_duplicates(["item", "source"])
            both = (
                frame.assign(rater_kind="human"),
                responses.assign(rater=_JUDGE, rater_kind="llm"),
            )
            frame = pd.concat(both, ignore_index=True)
            frame["source_kind"] = np.where(frame["source"].eq(HUMAN), "human", "llm")
            judge = Judge(assumed.sensitivity, effect)
        else:
            within = frame["emotion"].eq(self.emotion) if self.emotion else True
            shifts = effect * (frame["source"].eq(self.tested) & within).to_numpy()
        random = np.random.default_rng([self.seed, run, 0])
        drawn = simulate_ratings(
            frame, self._effects(), assumed.crowd, random, shifts=shifts, judge=judge
        )
        return frame.assign(rating=drawn)

    def _effects(self) -> dict[str, float]:
        """Apart from the tested one. Null sources make a correction as strict as it can be."""
        assumed = self.assumptions
        if self.test == "self-favoring":
            return {s: assumed.stretch * assumed.llm_gap for s in self.sources if s != HUMAN}
        others = (s for s in self.sources if s not in (self.tested, self.plan.baseline))
        return {source: assumed.stretch * assumed.effects.get(source, 0) for source in others}

    def _analyse(self, frame: pd.DataFrame) -> list[_Test]:
        if self.test == "self-favoring":
            row = Judges(frame, self.plan).test(Variant(), ["adjusted"]).iloc[0]
            # Where the other judges have no bias, Holm's and BH's corrections come to this.
            times = 1 if self.plan.correction == "none" else self.judges
            note = row["note"].split(". ")[0] + "."
            estimate, error, p = (float(row[key]) for key in ("estimate", "std_error", "p_value"))
            return [_Test(estimate, error, p, min(p * times, 1.0), note)]
        comparison = Comparison(frame, self.sources, self.plan.baseline, self.plan)
        comparison.models = models = _Refits(
            self.key, {"source": self.plan.baseline}, self.plan.method
        )
        if self.test == "emotion":
            rows = emotions.unpooled(comparison).contrasts
            rows = [row for row in rows if self.emotion in (None, row.level)]
        else:
            rows = (contrasts.linear if self.test == "linear" else contrasts.odds)(comparison)
        # A model with an effect for each response speaks on a longer scale than the effect's.
        shrink = 1 if self.test == "linear" else hypot(1, models.response_sd / NOISE)
        return [
            _Test(
                or_nan(row.estimate) / shrink,
                or_nan(row.std_error) / shrink,
                or_nan(row.p_value),
                or_nan(row.p_adjusted),
                row.note,
            )
            for row in rows
            if row.source == self.tested
        ]

    def _chi_square(self, run: int) -> list[float]:
        """In a study with no effect at all: of the tested pair, and of all sources."""
        random = np.random.default_rng([self.seed, run, 1])
        ratings = simulate_ratings(self.frame, {}, self.assumptions.crowd, random)
        counts = (
            pd.Series(ratings).groupby(self.frame["source"]).value_counts().unstack(fill_value=0)
        )
        return [pearson(counts.loc[[self.plan.baseline, self.tested]]), pearson(counts)]


def pearson(counts: pd.DataFrame) -> float:
    """The p-value of the report's chi-square test, for a table of sources by labels."""
    used = counts.loc[:, counts.any()].to_numpy()
    return float(chi2_contingency(used, correction=False).pvalue) if used.shape[1] > 1 else nan


class _Refits(Models):
    """The report's models, without building the same design again for each run."""

    def __init__(self, key: str, reference: dict[str, str], method: Method) -> None:
        super().__init__(reference, method)
        self._key, self.response_sd = key, 0.0

    def fit(
        self,
        name: str,
        terms: Terms,
        frame: pd.DataFrame,
        family: str = "ordinal",
        method: Method | None = None,
    ) -> Fit:
        if self._key in _latest and (again := refit(_latest[self._key], frame["rating"])):
            self._done[name], self.diagnostics[name] = (
                again,
                Diagnostics(again.converged, again.notes),
            )
        fitted = super().fit(name, terms, frame, family, method)
        _latest.clear()
        _latest[self._key] = fitted
        table = fitted.variances
        self.response_sd = float(table.loc[table["group"] == "item:source", "sd"].sum())
        return fitted
