"""A link's latent noise plus a normal error, in closed form.

The sum of two normal variables is normal, so the logistic is replaced by a mixture of normals.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from empathykit.stats.arrays import Floats


@dataclass(frozen=True)
class Mixture:
    """Normals of mean zero. Beyond `accurate_within`, their tails are thinner than the link's."""

    shares: tuple[float, ...]
    sds: tuple[float, ...]
    accurate_within: float


# `benchmarks/ep.py --mixture` derives the logistic's. Its distribution function is right within
# 0.00012, and its tail probabilities within 1.5% out to 10 and 4% out to 13.
MIXTURES = {
    "logit": Mixture(
        shares=(0.259082, 0.523009, 0.202915, 0.014994),
        sds=(1.115132, 1.696824, 2.500947, 3.584833),
        accurate_within=13.0,
    ),
    "probit": Mixture(shares=(1.0,), sds=(1.0,), accurate_within=np.inf),
}


class NoisePlusNormal:
    """For each row, the distribution of the link's noise plus a normal error of that variance."""

    far = 1e9

    def __init__(self, link: str, variance: Floats) -> None:
        mixture = MIXTURES[link]
        self._shares = np.array(mixture.shares)
        self._precisions = 1 / np.sqrt(np.square(mixture.sds)[:, None] + variance)

    def curves(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        cdf, density, slope = (x > 0).astype(float), np.zeros(len(x)), np.zeros(len(x))
        finite = np.flatnonzero(np.abs(x) < self.far)
        precisions = self._precisions.take(finite, axis=1)
        z = precisions * x[finite]
        # The floor keeps the ratio below defined where every density would underflow.
        densities = precisions * np.exp(np.maximum(-0.5 * z * z, -690))
        total = self._shares @ densities
        cdf[finite] = self._shares @ special.ndtr(z)
        density[finite] = total / np.sqrt(2 * np.pi)
        slope[finite] = -(self._shares @ (densities * precisions * z)) / total
        return cdf, density, slope
