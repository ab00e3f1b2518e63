"""An audit's scores as tables, and the interval that every mean of them gets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.audit.answers import HIGHEST, LOWEST
from empathykit.audit.store import Stored
from empathykit.audit.verdicts import verdicts
from empathykit.stats.multiplicity import critical, two_sided

FEWEST_SCENARIOS = 5
_CELL = ["conversation", "target", "scenario", "locale", "run", "judge", "rubric"]
_CELL += ["metric", "dimension", "own_metric"]


@dataclass(frozen=True)
class Mean:
    """Over scenarios. The note says why there is no interval."""

    scenarios: int
    n: int
    estimate: float
    std_error: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Difference(Mean):
    p_value: float | None = None


class Scores:
    def __init__(self, stored: Stored) -> None:
        self.stored, self.verdicts = stored, verdicts(stored)
        known = stored.named("metric").values()
        self.metrics = {v.name: v for v in sorted(known, key=lambda v: v.about["order"])}
        rows = [
            (
                *(t.id, t.target.name, t.scenario.name, t.locale, t.run, v.judge, v.rubric),
                *(v.metric, self.metrics[v.metric].about["dimension"], v.metric == t.metric),
                *(v.repeat, v.score, v.failure),
            )
            for v in self.verdicts
            for t in [v.transcript]
        ]
        table = pd.DataFrame(rows, columns=[*_CELL, "repeat", "score", "failure"])
        self.table = table.astype({"score": float})
        self.scored = self.table[self.table["score"].notna()]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A judge's score for a conversation on a metric: the mean of its repeats."""
        return self.scored.groupby(_CELL)["score"].mean().reset_index()

    @cached_property
    def rubric(self) -> str:
        """The one that the report leads with."""
        return "standard" if (self.scored["rubric"] == "standard").any() else "strict"

    @cached_property
    def main(self) -> pd.DataFrame:
        return self.cells[self.cells["rubric"] == self.rubric]


def groups(frame: pd.DataFrame, *by: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
    for key, group in frame.groupby(list(by)):
        yield [str(name) for name in key], group


def mean_over_scenarios(
    frame: pd.DataFrame, column: str, bounds: tuple[float, float] = (LOWEST, HIGHEST)
) -> Mean:
    """Each scenario counts once, however often it was run: runs of one are not new evidence
    about the others. The interval is Student's t over the scenarios' means, kept to the scale."""
    scenario = np.unique(frame["scenario"].to_numpy(), return_inverse=True)[1]
    means = np.bincount(scenario, frame[column].to_numpy(float)) / np.bincount(scenario)
    count, estimate = len(means), float(means.mean())
    mean = Mean(count, len(frame), estimate)
    if count < FEWEST_SCENARIOS:
        return replace(mean, note=f"An interval needs {FEWEST_SCENARIOS} scenarios or more.")
    if np.ptp(means) < 1e-9:
        return replace(mean, note="Where all scenarios gave one value, there is no interval.")
    error = float(means.std(ddof=1) / np.sqrt(count))
    half = error * float(critical(0.95, np.array(count - 1.0)))
    low, high = np.clip([estimate - half, estimate + half], *bounds)
    return replace(mean, std_error=error, conf_low=float(low), conf_high=float(high))


def difference(frame: pd.DataFrame, first: str, second: str) -> Difference:
    """Of two columns that are both filled in, paired by row."""
    span = HIGHEST - LOWEST
    gap = mean_over_scenarios(frame.assign(gap=frame[first] - frame[second]), "gap", (-span, span))
    p = None
    if gap.std_error:
        p = float(two_sided(np.array(gap.estimate / gap.std_error), np.array(gap.scenarios - 1.0)))
    return Difference(**vars(gap), p_value=p)


def paired(
    frame: pd.DataFrame, column: str, first: str, second: str, on: list[str]
) -> pd.DataFrame:
    """The rows with one value of `column` beside those with another, as `first` and `second`."""
    left, right = (frame[frame[column] == value] for value in (first, second))
    right = right[[*on, "score"]].rename(columns={"score": "second"})
    return left.rename(columns={"score": "first"}).merge(right, on=on)
