"""The probability that a latent variable falls between two bounds, and its derivatives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from empathykit.stats.arrays import Floats


class Symmetric(Protocol):
    """A distribution that is symmetric about zero."""

    far: float  # Stands for infinity: the tail beyond it is nil, and nothing overflows.

    def curves(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """F, f and f'/f."""


class Link(Symmetric, Protocol):
    """The distribution of the latent noise."""

    name: str
    sd: float

    def cdf(self, x: Floats) -> Floats: ...

    def quantile(self, p: Floats) -> Floats: ...

    def density(self, x: Floats, cdf: Floats) -> Floats: ...

    def bend(self, x: Floats, density: Floats) -> Floats:
        """f''/f."""


class _Logit:
    name, sd, far = "logit", np.pi / np.sqrt(3), 200.0

    def cdf(self, x: Floats) -> Floats:
        # Several times faster than scipy's expit, which is not vectorised.
        return np.asarray(1 / (1 + np.exp(np.minimum(-x, 700))))

    def quantile(self, p: Floats) -> Floats:
        return special.logit(p)

    def density(self, x: Floats, cdf: Floats) -> Floats:
        return cdf * (1 - cdf)

    def curves(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        cdf = self.cdf(x)
        return cdf, self.density(x, cdf), 1 - 2 * cdf

    def bend(self, x: Floats, density: Floats) -> Floats:
        return 1 - 6 * density


class _Probit:
    name, sd, far = "probit", 1.0, 25.0

    def cdf(self, x: Floats) -> Floats:
        return special.ndtr(x)

    def quantile(self, p: Floats) -> Floats:
        return special.ndtri(p)

    def density(self, x: Floats, cdf: Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * x * x - 0.5 * np.log(2 * np.pi)))

    def curves(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        cdf = self.cdf(x)
        return cdf, self.density(x, cdf), -x

    def bend(self, x: Floats, density: Floats) -> Floats:
        return x * x - 1


LOGIT: Link = _Logit()
LINKS: dict[str, Link] = {"logit": LOGIT, "probit": _Probit()}


@dataclass(frozen=True)
class Edge:
    """One bound x of each row's interval. With p the interval's probability:"""

    x: Floats
    density: Floats  # f(x)
    first: Floats  # f(x) / p
    second: Floats  # f'(x) / p


class Interval:
    """Each row's loss, -log(F(upper) - F(lower)). The total is infinite if bounds cross."""

    def __init__(self, noise: Symmetric, upper: Floats, lower: Floats) -> None:
        # Mirror each interval into the left tail, where the difference keeps its precision.
        sign = np.copysign(1.0, -(upper + lower))
        upper_cdf, upper_density, upper_slope = noise.curves(sign * upper)
        lower_cdf, lower_density, lower_slope = noise.curves(sign * lower)
        p = sign * (upper_cdf - lower_cdf)
        valid = bool(p.min() > 1e-290)
        p = p if valid else np.ones(len(p))
        self.loss = -float(np.log(p).sum()) if valid else np.inf

        def edge(bound: Floats, density: Floats, slope: Floats) -> Edge:
            first = density / p
            return Edge(bound, density, first, first * sign * slope)

        self.upper = edge(upper, upper_density, upper_slope)
        self.lower = edge(lower, lower_density, lower_slope)
        # The loss's first two derivatives with respect to the latent mean.
        self.score = self.upper.first - self.lower.first
        self.bend = self.upper.second - self.lower.second
        self.weight = np.maximum(self.score * self.score - self.bend, 0)
