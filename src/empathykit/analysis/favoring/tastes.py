"""How much judges' tastes for models vary, measured on placebo pairs.

Every judge likes some models more than its peers do, related to it or not. So the excess for a
judge's own model is tested against the scatter of the excesses for unrelated ones.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

from empathykit.analysis.favoring.peers import Excess
from empathykit.stats.arrays import Floats

# With no more independent placebos than this, the scatter of tastes is all but unknown.
TOO_FEW = 2
_CLEARLY = 0.05


@dataclass(frozen=True)
class Tastes:
    """The variance of one judge's taste for one model, from `pairs` placebos.

    These share judges and sources, and so count as `independent` ones. `df` is lower still if their
    tails are heavy. `judge` is the one whose placebos alone were used, if any.
    """

    variance: float
    pairs: int
    independent: float
    df: float
    judge: str | None = None

    @property
    def is_measured(self) -> bool:
        return round(self.independent, 1) > TOO_FEW

    def error(self, excess: Excess) -> float:
        return float(np.sqrt(excess.std_error**2 + self.variance * excess.exposure))


def tastes(placebos: list[Excess], judge: str) -> Tastes:
    """From every judge's placebos, unless this judge's scatter clearly more than the others'."""
    pooled = _measured(placebos)
    of_judge = [placebo for placebo in placebos if placebo.judge == judge]
    of_others = [placebo for placebo in placebos if placebo.judge != judge]
    if not of_others or not (alone := _measured(of_judge, judge)).is_measured:
        return pooled
    scatter = [np.mean(_squared_scores(group, pooled.variance)) for group in (of_judge, of_others)]
    chance = special.fdtrc(alone.independent, _independent(of_others), scatter[0] / scatter[1])
    return alone if chance < _CLEARLY else pooled


def _measured(placebos: list[Excess], judge: str | None = None) -> Tastes:
    """Paule and Mandel's estimate: the variance at which the scores' mean square is 1."""
    if not placebos:
        return Tastes(0, 0, 0, 0)

    def surplus(variance: float) -> float:
        return float(np.mean(_squared_scores(placebos, variance))) - 1

    largest = max(placebo.estimate**2 / placebo.exposure for placebo in placebos)
    variance = scipy.optimize.brentq(surplus, 0, 2 * largest) if surplus(0) > 0 else 0
    squares = _squared_scores(placebos, variance)
    kurtosis = float(np.mean(squares**2) / np.mean(squares) ** 2)
    independent = _independent(placebos)
    # A mean square's variance grows as the kurtosis less 1, which is 2 for a normal distribution.
    df = independent * 2 / max(kurtosis - 1, 2)
    return Tastes(variance, len(placebos), independent, df, judge)


def _squared_scores(placebos: list[Excess], variance: float) -> Floats:
    """Each squared estimate over its variance, if tastes have this one."""
    return np.array([p.estimate**2 / (p.std_error**2 + variance * p.exposure) for p in placebos])


def _independent(placebos: list[Excess]) -> float:
    """Satterthwaite's df for their mean square, from the correlations that tastes give them."""
    cells = sorted({cell for placebo in placebos for cell in placebo.loadings})
    loadings = np.array([[p.loadings.get(cell, 0) for cell in cells] for p in placebos])
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    return len(placebos) ** 2 / float(np.sum((loadings @ loadings.T) ** 2))
