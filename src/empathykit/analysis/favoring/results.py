"""The results of the self-favoring tests."""

from dataclasses import dataclass, field
from math import inf, nan

import numpy as np

from empathykit.io.results import OPTIONAL
from empathykit.stats import multiplicity


@dataclass(frozen=True)
class Instrument:
    """The adjusted test as it comes out through one second judge."""

    judge: str
    through: str
    sensitivity: float
    estimate: float
    std_error: float


@dataclass(frozen=True)
class Placebo:
    """The `own_model` estimate for a judge and a source that is unrelated to it."""

    judge: str
    source: str
    estimate: float
    std_error: float


@dataclass(frozen=True)
class Result:
    """A positive estimate favours the `target`: "llm" responses, the judge's "model" or "family".

    `reference_gap` is the gap that people see, or in `own_model` the other judges. Where the
    sensitivity is unknown, `beyond_range` is the sign of the estimate if that is clearly the same
    for every sensitivity that the ratings allow, and else 0.
    """

    estimate: float = nan
    std_error: float = nan
    df: float = inf
    note: str = ""
    target: str = "llm"
    emotion: str | None = None
    judge_gap: float = nan
    reference_gap: float = nan
    sensitivity: float = nan
    break_even: float = nan
    beyond_range: float = nan
    instruments: tuple[Instrument, ...] = ()

    def wald(self) -> dict[str, float]:
        df = np.array(self.df)
        half = float(multiplicity.critical(0.95, df)) * self.std_error
        statistic = np.array(self.estimate / self.std_error if self.std_error else nan)
        return {
            "p_value": float(multiplicity.two_sided(statistic, df)),
            "conf_low": self.estimate - half,
            "conf_high": self.estimate + half,
        }


@dataclass(frozen=True)
class FavoringTest:
    """A judge's `Result` with its test. The fields are the columns of `self_favoring`."""

    judge: str
    test: str
    estimate: float | None
    std_error: float | None
    p_value: float | None
    note: str
    target: str
    length: bool
    emotion: str | None
    conf_low: float | None
    conf_high: float | None
    df: float | None
    p_adjusted: float | None
    judge_gap: float | None
    reference_gap: float | None
    sensitivity: float | None
    break_even: float | None
    beyond_range: float | None


@dataclass(frozen=True)
class SelfFavoring:
    """All are None in a study with no judge. `instruments` and `placebos` lie behind `tests`."""

    tests: list[FavoringTest] | None = field(default=None, metadata=OPTIONAL)
    with_length: list[FavoringTest] | None = field(default=None, metadata=OPTIONAL)
    by_emotion: list[FavoringTest] | None = field(default=None, metadata=OPTIONAL)
    instruments: list[Instrument] | None = field(default=None, metadata=OPTIONAL)
    placebos: list[Placebo] | None = field(default=None, metadata=OPTIONAL)

    def has_second_judge(self, judge: str) -> bool:
        """Whether the judge's adjusted test rests on other judges, for want of second ratings."""
        return any(instrument.judge == judge for instrument in self.instruments or ())

    def of_judge(self, judge: str | None) -> list[list[FavoringTest]]:
        """One judge's rows of each field."""
        variants = self.tests, self.with_length, self.by_emotion
        return [[row for row in rows or () if row.judge == judge] for rows in variants]
