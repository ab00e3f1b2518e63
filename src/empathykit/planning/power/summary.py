"""What a trial's runs add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import inf, sqrt
from typing import Any

import numpy as np
from scipy import special

from empathykit.planning.power.trial import Outcome
from empathykit.stats.arrays import Floats

ALPHA = 0.05
_Z = 1.959963984540054


@dataclass(frozen=True)
class Share:
    """With its 95% Monte Carlo interval."""

    estimate: float
    conf_low: float
    conf_high: float


def share(hits: Floats) -> Share:
    """Wilson's interval. A run that holds a share of several tests counts for more than one."""
    mean, runs = float(hits.mean()), float(len(hits))
    if not np.isin(hits, (0, 1)).all() and hits.var() > 1e-12:
        runs *= max(
            mean * (1 - mean) / hits.var(ddof=1) * (_Z / special.stdtrit(runs - 1, 0.975)) ** 2, 1
        )
    pull = _Z**2 / runs
    middle, half = mean + pull / 2, sqrt(pull * mean * (1 - mean) + pull**2 / 4)
    low, high = ((middle + sign * half) / (1 + pull) for sign in (-1, 1))
    return Share(mean, min(max(low, 0), mean), max(min(high, 1), mean))


class Summary:
    """A run that failed counts as one that found nothing, since that study would have.

    Attributes:
        std_error: The usual one, in log odds. Infinite if most runs failed.
        critical: About how many errors from zero an estimate must lie, to be significant.
    """

    def __init__(
        self, outcomes: Sequence[Outcome], effect: float, unit: float, corrected: bool
    ) -> None:
        self.effect, self.runs = effect, len(outcomes)
        self._outcomes, self._column = outcomes, 3 if corrected else 2
        self._tests = [np.array(own.get("tests", [[np.nan] * 4]), dtype=float) for own in outcomes]
        self.power = self._significant(self._column)
        errors = [np.median(np.nan_to_num(own[:, 1], nan=inf)) for own in self._tests]
        self.std_error = float(np.median(errors)) / unit
        self.critical = self._critical()

    def to_dict(self) -> dict[str, Any]:
        failures = Counter(own["failure"] for own in self._outcomes if "failure" in own)
        plain = np.array([own["chi_square"] for own in self._outcomes]) < ALPHA
        wrong = [
            np.mean((own[:, self._column] < ALPHA) & (own[:, 0] * self.effect < 0))
            for own in self._tests
        ]
        return {
            "power": self.power.estimate,
            "conf_low": self.power.conf_low,
            "conf_high": self.power.conf_high,
            "effect": self.effect,
            "runs": self.runs,
            "failed": failures.total(),
            "failures": dict(failures.most_common()),
            "uncorrected": asdict(self._significant(2)),
            "corrected": asdict(self._significant(3)),
            "wrong_sign": float(np.mean(wrong)),
            "std_error": self.std_error,
            "critical": self.critical,
            "chi_square": asdict(share(plain[:, 0].astype(float))),
            "chi_square_all_sources": asdict(share(plain[:, 1].astype(float))),
        }

    def _significant(self, column: int) -> Share:
        return share(np.array([np.mean(own[:, column] < ALPHA) for own in self._tests]))

    def _critical(self) -> float:
        """From the third of the tests that are nearest to 5%: their correction and their df."""
        estimate, error, plain, used = np.concatenate(self._tests)[:, [0, 1, 2, self._column]].T
        known = np.flatnonzero((plain > 0) & (used < 0.9))
        if not len(known):
            return _Z
        near = known[np.argsort(np.abs(np.log(used[known] / ALPHA)))[: len(known) // 3 + 1]]
        correction = np.median(used[near] / plain[near])
        t_over_z = np.median(np.abs(estimate[near] / error[near] / special.ndtri(plain[near] / 2)))
        return float(-special.ndtri(ALPHA / 2 / correction) * t_over_z)
