"""One simulated study, analysed by the report's own code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, isfinite, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from empathykit._version import __version__
from empathykit.analysis import contrasts, emotions
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.conditions.effects import Effect, effects
from empathykit.analysis.design import Family, Terms, Unsupported
from empathykit.analysis.favoring.judges import Judges, Tests
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.models import Diagnostics, Models
from empathykit.analysis.rows import or_nan
from empathykit.errors import EmpathyKitError
from empathykit.evaluation.simulate import Judge, simulate_ratings
from empathykit.planning.power.assumptions import NOISE, Assumptions
from empathykit.planning.power.question import OF_CONDITIONS
from empathykit.stats import Fit
from empathykit.stats.arrays import Ints, Mask
from empathykit.stats.mixed.refitting import Refitter
from empathykit.study.records import HUMAN, digest
from empathykit.study.settings.dump import stable_dump
from empathykit.study.settings.plan import PLAN_FIELDS, Method, Plan

# `tests` has the estimate, its error, and its plain and corrected p-values, for each contrast in
# which the effect lies; or else there is a `failure`. `chi_square` has two p-values, if
# sources are compared on labels.
Outcome = dict[str, Any]

# The fields of the simulated crowd that are in every key: see `stable_dump`.
_CROWD = ("thresholds", "rater_sd", "item_sd", "emotion_sd", "response_sd", "emotion_source_sd")
_JUDGE = -1  # among the raters' numbers
# For the trial that this process ran last, under its key: each model of its run 0, by name.
_refitters: dict[str, dict[str, Refitter]] = {}


class Test(NamedTuple):
    estimate: float
    std_error: float
    p_value: float
    p_adjusted: float
    note: str


def outcome_of(rows: list[Test]) -> Outcome:
    if not any(isfinite(row.p_value) for row in rows):
        return {"failure": next((row.note for row in rows if row.note), "There was no estimate.")}
    return {"tests": [[row.estimate, row.std_error, row.p_value, row.p_adjusted] for row in rows]}


@dataclass(frozen=True)
class Trial:
    """Call it with a run's number. `frame` has rater, item, source, emotion and any condition."""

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
    humans: Sequence[str] = (HUMAN,)
    conditions: Sequence[str | None] = (None,)  # the second is tested against the first

    @cached_property
    def key(self) -> str:
        """A name for all that the runs depend on."""
        assumed, plan = self.assumptions, stable_dump(self.plan, PLAN_FIELDS)
        crowd = assumed.crowd
        figures = ", ".join(f"{n}={getattr(crowd, n)!r}" for n in stable_dump(crowd, _CROWD))
        # Only where they matter, so that the runs of a study without them keep their key.
        further: list[object] = [assumed.rating_sd] if assumed.rating_sd else []
        if self.test in OF_CONDITIONS:
            further.append(self.conditions[:2])
        if self.test == "self-favoring" and list(self.humans) != [HUMAN]:
            further.append(self.humans)
        return digest(
            [__version__, np.__version__, self.frame.to_csv(index=False), plan],
            [self.sources, self.tested, self.judges, self.test, self.emotion, self.seed],
            [float(self.effect), f"Crowd({figures})", assumed.sensitivity, self._effects()],
            *further,
        )

    def __call__(self, run: int) -> Outcome:
        outcome: Outcome = {}
        if self.assumptions.thresholds and self.test not in OF_CONDITIONS:
            outcome["chi_square"] = self._chi_square(run)
        try:
            rows = self._analyse(self.ratings(run), self._refitters())
        except (Unsupported, EmpathyKitError) as reason:
            return outcome | {"failure": str(reason)}
        return outcome | outcome_of(rows)

    def ratings(self, run: int) -> pd.DataFrame:
        frame, assumed, judge = self.frame, self.assumptions, None
        shifts: np.ndarray | float = 0.0
        effect = assumed.stretch * self.effect
        if self.test == "self-favoring":
            responses = frame.drop_duplicates(["item", "source"])
            responses = responses.drop(columns="condition", errors="ignore")  # a judge sees none
            both = (
                frame.assign(rater_kind="human"),
                responses.assign(rater=_JUDGE, rater_kind="llm"),
            )
            frame = pd.concat(both, ignore_index=True)
            frame["source_kind"] = np.where(frame["source"].isin(self.humans), "human", "llm")
            judge = Judge(assumed.sensitivity, effect)
        else:
            shifts = effect * self._has_effect()
        random = np.random.default_rng([self.seed, run, 0])
        drawn = simulate_ratings(
            frame, self._effects(), assumed.crowd, random, shifts=shifts, judge=judge
        )
        if assumed.slope:
            drawn = drawn * assumed.slope / assumed.stretch
        return frame.assign(rating=drawn)

    def _has_effect(self) -> Mask:
        wanted = {
            "source": None if self.test == "condition" else self.tested,
            "condition": self.conditions[1] if self.test in OF_CONDITIONS else None,
            "emotion": self.emotion,
        }
        matches = [self.frame[column].eq(value) for column, value in wanted.items() if value]
        return np.asarray(np.all(matches, axis=0))

    def _effects(self) -> dict[str, float]:
        """Apart from the tested one. Null sources make a correction as strict as it can be."""
        assumed = self.assumptions
        if self.test == "self-favoring":
            llms = (source for source in self.sources if source not in self.humans)
            return dict.fromkeys(llms, assumed.stretch * assumed.llm_gap)
        others = (s for s in self.sources if s not in (self.tested, self.plan.baseline))
        return {source: assumed.stretch * assumed.effects.get(source, 0) for source in others}

    def _refitters(self) -> dict[str, Refitter]:
        """Every process takes them from run 0, so that a run depends on its number alone."""
        if (known := _refitters.get(self.key)) is None:
            fits: dict[str, Fit] = {}
            if self.test != "self-favoring":
                with suppress(Unsupported, EmpathyKitError):
                    self._analyse(self.ratings(0), {}, fits)
            known = {name: Refitter(fitted) for name, fitted in fits.items()}
            _refitters.clear()
            _refitters[self.key] = known
        return known

    def _analyse(
        self,
        frame: pd.DataFrame,
        refitters: dict[str, Refitter],
        fits: dict[str, Fit] | None = None,
    ) -> list[Test]:
        """The models that are fitted on the way are put in `fits`."""
        family: Family = "gaussian" if self.assumptions.slope else "ordinal"
        if self.test == "self-favoring":
            return [self._adjusted(Judges(frame, self.plan, family))]
        comparison = Comparison(frame, self.sources, self.plan.baseline, self.plan, family)
        comparison.models = models = _Refits(
            {"source": self.plan.baseline},
            self.plan.method,
            refitters,
            {} if fits is None else fits,
        )
        rows = (self._of_conditions if self.test in OF_CONDITIONS else self._of_sources)(comparison)
        is_linear = self.test == "linear" or family == "gaussian"
        # A model with an effect for each response speaks on a longer scale than the effect's.
        shrink = 1 if is_linear else hypot(1, models.response_sd / NOISE)
        return [
            Test(
                or_nan(row.estimate) / shrink,
                or_nan(row.std_error) / shrink,
                or_nan(row.p_value),
                or_nan(row.p_adjusted),
                row.note,
            )
            for row in rows
        ]

    def _adjusted(self, judges: Tests) -> Test:
        row = judges.test(Variant(), ["adjusted"]).iloc[0]
        # Where the other judges have no bias, Holm's and BH's corrections come to this.
        times = 1 if self.plan.correction == "none" else self.judges
        note = row["note"].split(". ")[0] + "."
        estimate, error, p = (float(row[key]) for key in ("estimate", "std_error", "p_value"))
        return Test(estimate, error, p, min(p * times, 1.0), note)

    def _of_sources(self, comparison: Comparison) -> Sequence[Contrast | Effect]:
        if self.test == "emotion":
            rows = emotions.unpooled(comparison).contrasts
            rows = [row for row in rows if self.emotion in (None, row.level)]
        else:
            rows = (contrasts.linear if self.test == "linear" else contrasts.odds)(comparison)
        return [row for row in rows if row.source == self.tested]

    def _of_conditions(self, comparison: Comparison) -> Sequence[Contrast | Effect]:
        """The report has each pair in alphabetical order, which may be the other way round."""
        found = effects(comparison, comparison.frame)
        rows = found.contrasts
        if self.test == "interaction":
            rows = [row for row in found.interactions if row.within == self.tested]
        first, second = self.conditions[:2]
        return [
            row if row.level == second else replace(row, estimate=-or_nan(row.estimate))
            for row in rows
            if {row.level, row.versus} == {first, second}
        ]

    def _chi_square(self, run: int) -> list[float]:
        """In a study with no effect at all: of the tested pair, and of all sources."""
        random = np.random.default_rng([self.seed, run, 1])
        ratings = simulate_ratings(self.frame, {}, self.assumptions.crowd, random)
        codes, sources = pd.factorize(self.frame["source"])
        counts = np.zeros((len(sources), ratings.max() + 1), dtype=np.intp)
        np.add.at(counts, (codes, ratings), 1)
        pair = sources.isin([self.plan.baseline, self.tested])
        return [pearson(counts[pair]), pearson(counts)]


def pearson(counts: Ints | pd.DataFrame) -> float:
    """The p-value of the report's chi-square test, for a table of sources by labels."""
    used = np.asarray(counts)[:, np.any(counts, axis=0)]
    expected = np.outer(used.sum(axis=1), used.sum(axis=0)) / used.sum()
    df = (used.shape[0] - 1) * (used.shape[1] - 1)
    return float(special.chdtrc(df, np.sum((used - expected) ** 2 / expected))) if df else nan


class _Refits(Models):
    """The report's models, each guided by the fit of the same name in `refitters`, if any."""

    def __init__(
        self,
        reference: dict[str, str],
        method: Method,
        refitters: dict[str, Refitter],
        done: dict[str, Fit],
    ) -> None:
        super().__init__(reference, method)
        self._refitters, self._done, self.response_sd = refitters, done, 0.0

    def fit(
        self,
        name: str,
        terms: Terms,
        frame: pd.DataFrame,
        family: str = "ordinal",
        method: Method | None = None,
    ) -> Fit:
        refitter = None if name in self._done else self._refitters.get(name)
        if refitter and (again := refitter.fit(terms.formula, frame)):
            self._done[name] = again
            self.diagnostics[name] = Diagnostics(again.converged, again.notes)
        fitted = super().fit(name, terms, frame, family, method)
        table = fitted.variances
        self.response_sd = float(table["sd"].to_numpy()[table["group"] == "item:source"].sum())
        return fitted
