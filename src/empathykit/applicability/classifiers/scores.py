"""Accuracy and F1 with intervals, and McNemar's test between two sets of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from empathykit.applicability.classifiers.examples import Examples
from empathykit.errors import EmpathyKitError
from empathykit.stats import multiplicity
from empathykit.stats.agreement import Coefficient
from empathykit.stats.agreement.resampling import Resampling, estimated
from empathykit.stats.arrays import Floats, Mask

RANDOM, ALWAYS, NEVER = BASELINES = ("random", "always", "never")


@dataclass(frozen=True)
class System:
    name: str
    about: str  # where its predictions come from
    said: Mask


@dataclass(frozen=True)
class Score:
    system: str
    n: int
    said_applicable: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    macro_f1: float | None
    macro_f1_low: float | None
    macro_f1_high: float | None
    weighted_f1: float | None
    weighted_f1_low: float | None
    weighted_f1_high: float | None
    about: str


@dataclass(frozen=True)
class McNemar:
    system: str
    versus: str
    wins: int
    losses: int
    difference: float  # in accuracy
    p_value: float  # of the exact test
    p_chi_square: float  # of the chi-square form with no continuity correction, which is too small
    p_adjusted: float


@dataclass(frozen=True)
class Scoreboard:
    n: int
    applicable: int
    scores: list[Score]
    tests: list[McNemar]


def scoreboard(test: Examples, systems: Sequence[System]) -> Scoreboard:
    """Each system is tested against each baseline, and the first against the other systems."""
    names = [system.name for system in systems]
    if twice := [name for name in names if [*names, *BASELINES].count(name) > 1]:
        raise EmpathyKitError(f"Two of the things compared are called '{twice[0]}'. Rename one.")
    truth, baselines = np.array(test.labels), _baselines(test.fingerprints)
    tests = [mcnemar(truth, systems[0], other) for other in systems[1:]]
    tests += [mcnemar(truth, system, baseline) for system in systems for baseline in baselines]
    adjusted = multiplicity.corrected("holm", np.array([row.p_value for row in tests]))
    return Scoreboard(
        n=len(truth),
        applicable=int(truth.sum()),
        scores=[score(truth, system) for system in (*systems, *baselines)],
        tests=[replace(row, p_adjusted=float(p)) for row, p in zip(tests, adjusted, strict=True)],
    )


def _baselines(fingerprints: Sequence[str]) -> list[System]:
    """The coin for a query is a bit of its fingerprint, so the order of a file changes nothing."""
    coins = np.array([int(fingerprint[0], 16) >= 8 for fingerprint in fingerprints])
    said = {RANDOM: coins, ALWAYS: np.ones_like(coins), NEVER: np.zeros_like(coins)}
    return [System(name, "baseline", labels) for name, labels in said.items()]


def score(truth: Mask, system: System) -> Score:
    """Wilson's interval for accuracy, and a bootstrap over queries for F1."""
    n, right = len(truth), int((truth == system.said).sum())
    pairs = np.column_stack([truth, system.said]).astype(float)
    # Where every query is right, or wrong, so is every resample: that is no interval.
    resampling = Resampling() if 0 < right < n else None

    def f1(weighted: bool) -> Coefficient:
        every = np.ones(n, dtype=bool)
        return estimated(
            pairs, every, lambda rows: partial(_f1, rows, weighted=weighted), resampling, fewest=1
        )

    from scipy.stats import binomtest  # slow to import, and a report seldom needs it

    wilson = binomtest(right, n).proportion_ci(method="wilson")
    macro, weighted = f1(weighted=False), f1(weighted=True)
    return Score(
        system=system.name,
        n=n,
        said_applicable=int(system.said.sum()),
        accuracy=right / n,
        accuracy_low=float(wilson.low),
        accuracy_high=float(wilson.high),
        macro_f1=macro.value,
        macro_f1_low=macro.low,
        macro_f1_high=macro.high,
        weighted_f1=weighted.value,
        weighted_f1_low=weighted.low,
        weighted_f1_high=weighted.high,
        about=system.about,
    )


def _f1(rows: Floats, counts: Floats, weighted: bool) -> Floats:
    """`counts` has how often each distinct row of truth and prediction is in each resample."""
    truth, said = (np.column_stack([column, 1 - column]) for column in rows.T)
    support = counts @ truth
    f1 = 2 * (counts @ (truth * said)) / np.maximum(support + counts @ said, 1)
    return np.asarray(np.average(f1, axis=1, weights=support if weighted else None))


def mcnemar(truth: Mask, first: System, second: System) -> McNemar:
    """As a test on its own: `p_adjusted` is `p_value`."""
    differ = first.said != second.said
    wins = int((differ & (first.said == truth)).sum())
    losses = int(differ.sum()) - wins
    exact = chi_square = 1.0
    if differ.any():
        from statsmodels.stats import contingency_tables

        table = [[0, wins], [losses, 0]]  # where the two agree does not enter the test
        exact = float(contingency_tables.mcnemar(table).pvalue)
        chi_square = float(contingency_tables.mcnemar(table, exact=False, correction=False).pvalue)
    difference = (wins - losses) / len(truth)
    return McNemar(first.name, second.name, wins, losses, difference, exact, chi_square, exact)
