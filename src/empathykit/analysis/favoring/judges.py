"""Runs the three self-favoring tests for each judge, and says why where one cannot be run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from functools import partial

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.design import Family, Unsupported
from empathykit.analysis.favoring.adjusted import adjusted
from empathykit.analysis.favoring.gaps import ALL
from empathykit.analysis.favoring.interaction import Interaction
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.own_model import OwnModel
from empathykit.analysis.favoring.results import FavoringTest, Instrument, Placebo, Result
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.parallel.threads import one_thread
from empathykit.stats import multiplicity
from empathykit.stats.latent.margin import NotEstimable
from empathykit.study.settings.plan import Plan

TESTS = ("interaction", "adjusted", "own_model")
_NOT_A_SOURCE = (
    "No rated source has this judge's name, or is marked as its model or family. If one is related "
    "to it, say so under own_models or families."
)


class Tests(ABC):
    """The three tests, for each of these judges. `plan` is resolved against them."""

    def __init__(self, judges: list[str], sources: list[str], plan: Plan) -> None:
        self._judges, self._sources, self._plan, self._kin = judges, sources, plan, Kin(plan)
        self._own_models: dict[Variant, OwnModel] = {}

    def instruments(self) -> list[Instrument]:
        """Each second judge's estimate, where the plain adjusted test rests on second judges."""
        judges = self._judges
        results = (r for judge in judges for r in self._results(judge, "adjusted", Variant()))
        return [instrument for result in results for instrument in result.instruments]

    def placebos(self) -> list[Placebo]:
        """What the plain own-model test was calibrated on, if it has been run."""
        tested = self._own_models.get(Variant())
        found = tested.placebos[ALL] if tested else []
        return [Placebo(p.judge, p.source, p.estimate, p.std_error) for p in found]

    def test(
        self, variant: Variant, tests: Sequence[str] = TESTS, judges: Sequence[str] = ()
    ) -> pd.DataFrame:
        """P-values are corrected over the judges, or over a judge's emotions."""
        rows = [
            {"judge": judge, "test": test, "length": variant.length, "p_adjusted": np.nan}
            | asdict(result)
            | result.wald()
            for judge in judges or self._judges
            for test in tests
            for result in self._results(judge, test, variant)
        ]
        table = pd.DataFrame(rows, columns=[field.name for field in fields(FavoringTest)])
        plan, by_emotion = self._plan, variant.by_emotion
        within = ["test", "judge"] if by_emotion else ["test"]
        families = table.dropna(subset="p_value").groupby(within)
        correct = partial(
            multiplicity.corrected, plan.emotion_correction if by_emotion else plan.correction
        )
        for _, family in families:
            table.loc[family.index, "p_adjusted"] = correct(family["p_value"].to_numpy())
        return table

    @abstractmethod
    def _interaction(self, judge: str, variant: Variant) -> list[Result]: ...

    @abstractmethod
    def _adjusted(self, judge: str, variant: Variant) -> list[Result]: ...

    @abstractmethod
    def _own_model(self, judge: str, sources: list[str], variant: Variant) -> list[Result]: ...

    @abstractmethod
    def _require(self, variant: Variant) -> None:
        """Raise `Unsupported` if the table lacks what this variant needs."""

    def _results(self, judge: str, test: str, variant: Variant) -> list[Result]:
        if test != "own_model":
            run = self._interaction if test == "interaction" else self._adjusted
            return self._attempt(variant, "llm", partial(run, judge))
        return [
            result
            for target, sources in self._kin.targets(judge, self._sources).items()
            for result in self._attempt(variant, target, partial(self._own_model, judge, sources))
        ] or [Result(note=_NOT_A_SOURCE, target="model")]

    def _attempt(
        self, variant: Variant, target: str, test: Callable[[Variant], list[Result]]
    ) -> list[Result]:
        try:
            self._require(variant)
            with one_thread(0):
                results = test(variant) or [Result(note=str(NotEstimable()))]
        except (Unsupported, NotEstimable) as reason:
            results = [Result(note=str(reason))]
        return [replace(result, target=target) for result in results]


class Judges(Tests):
    """`frame` has every evaluator's ratings, and `plan` is resolved against them."""

    def __init__(self, frame: pd.DataFrame, plan: Plan, family: Family = "ordinal") -> None:
        self._family = family
        is_person = frame["rater_kind"].eq("human")
        self._people = frame[is_person]
        comparable = design.without_confounded(self._people)[0]
        self._table = Table(
            pd.concat([comparable, frame[~is_person]], ignore_index=True), family == "gaussian"
        )
        super().__init__(list(self._table.judges), self._table.names, plan)
        self._interactions: dict[str, Interaction] = {}

    def interaction(self, judge: str) -> Interaction:
        if judge not in self._interactions:
            rows = self._table.frame[self._table.judges[judge]]
            self._interactions[judge] = Interaction(
                self._people, rows, self._plan.baseline, self._family
            )
        return self._interactions[judge]

    def _interaction(self, judge: str, variant: Variant) -> list[Result]:
        return self.interaction(judge).test(variant)

    def _adjusted(self, judge: str, variant: Variant) -> list[Result]:
        return adjusted(self._table, judge, self._kin, variant)

    def _own_model(self, judge: str, sources: list[str], variant: Variant) -> list[Result]:
        if variant not in self._own_models:
            self._own_models[variant] = OwnModel(self._table, self._kin, variant)
        return self._own_models[variant].test(judge, sources)

    def _require(self, variant: Variant) -> None:
        if variant.length:
            design.with_length(self._table.frame)
        if variant.by_emotion:
            design.require_emotions(self._table.frame)
