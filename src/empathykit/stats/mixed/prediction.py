"""Predict and simulate outcomes, for the fitted rows or for new ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from empathykit.errors import EmpathyKitError, suggest
from empathykit.stats.arrays import Floats, Mask, Sparse, indicators
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.model import Model
from empathykit.stats.solver.links import LINKS, Link


def check_random(random: str, choices: tuple[str, ...]) -> None:
    if random not in choices:
        raise EmpathyKitError(f"random cannot be '{random}' here. {suggest(str(random), choices)}")


@dataclass(frozen=True)
class Rows:
    """The fixed part of some rows: their mean (gaussian), or the bound at each threshold.

    `values` has a column for each of `designs`. It is NaN where the fit cannot say, and very large
    where it is `separated`.
    """

    designs: list[Sparse]
    values: Floats
    separated: Mask
    scale: Floats


def bound_designs(model: Model, frame: pd.DataFrame) -> list[Sparse]:
    """For each threshold, the design of that threshold less the linear predictor."""
    matrix = model.matrix(frame)
    if model.options.family == "binomial":
        return [-matrix]
    first = model.threshold_sets(frame) * model.cuts
    chosen = (indicators(first + j, model.threshold_count) for j in range(model.cuts))
    return [hstack([one, -matrix], format="csr") for one in chosen]


def fixed_part(model: Model, estimates: Estimates, frame: pd.DataFrame) -> Rows:
    if model.options.family == "gaussian":
        designs, offset = [model.matrix(frame)], model.offset(frame)
    else:
        designs, offset = bound_designs(model, frame), -model.offset(frame)
    values = np.column_stack([d @ (estimates.linear + estimates.escape) + offset for d in designs])
    separated = np.zeros(values.shape, dtype=bool)
    for j, design in enumerate(designs if estimates.identified.null.size else []):
        rows = design.toarray()
        values[~estimates.aliasing.estimable(rows), j] = np.nan
        separated[:, j] = ~estimates.identified.estimable(rows)
    log_scale = np.asarray(model.scales(frame) @ estimates.log_scales)
    return Rows(designs, values, separated, np.exp(log_scale))


def loadings(model: Model, theta: Floats, frame: pd.DataFrame) -> list[Floats]:
    """For each random term, how each row depends on its group's standard normal effects."""
    pairs = zip(model.random, model.structure.roots(theta), strict=True)
    return [term.values(frame) @ root for term, root in pairs]


def spread(model: Model, theta: Floats, frame: pd.DataFrame) -> Floats:
    """The SD of each row's summed random effects."""
    parts = zip(model.structure.blocks, loadings(model, theta, frame), strict=True)
    variances = (len(block.sides) * np.sum(part**2, axis=1) for block, part in parts)
    return np.sqrt(sum(variances, np.zeros(len(frame))))


def nodes(largest_sd: float) -> list[tuple[float, float]]:
    """A trapezoid rule for the standard normal, fine enough for a link's CDF at this SD."""
    points = np.linspace(-7, 7, int(min(28 * max(largest_sd, 1), 2000)) + 1 if largest_sd else 1)
    weights = np.exp(-(points**2) / 2)
    return list(zip(points * bool(largest_sd), weights / weights.sum(), strict=True))


def categories(below: Floats) -> Floats:
    """Each category's probability, from the probabilities below each threshold."""
    return np.diff(below, prepend=0, append=1, axis=1).clip(0, 1)


def predict(model: Model, estimates: Estimates, frame: pd.DataFrame, random: str) -> pd.DataFrame:
    check_random(random, ("fitted", "zero", "average"))
    rows = fixed_part(model, estimates, frame)
    shift = np.zeros((len(frame), 1))
    if random == "fitted":
        parts = zip(model.random, loadings(model, estimates.theta, frame), strict=True)
        for (term, loading), (u, _) in zip(parts, estimates.modes, strict=True):
            effects = term.grouping.of_rows(u, term.grouping.find(frame))
            shift[:, 0] += np.sum(loading * effects, axis=1)
    if model.options.family == "gaussian":
        return pd.DataFrame(rows.values + shift, index=frame.index, columns=["mean"])
    link: Link = LINKS[model.options.link]
    bounds = (rows.values - shift) / rows.scale[:, None]
    sd = (
        spread(model, estimates.theta, frame) / rows.scale
        if random == "average"
        else shift[:, 0] * 0
    )
    below = sum((w * link.cdf(bounds - z * sd[:, None]) for z, w in nodes(sd.max())), 0 * bounds)
    return pd.DataFrame(categories(below), index=frame.index, columns=model.outcome.categories)


class Simulator:
    """Draws outcomes for some rows, with new random effects each time."""

    def __init__(self, model: Model, estimates: Estimates, frame: pd.DataFrame) -> None:
        self._link, self._sigma = model.options.link, estimates.sigma
        self._rows = fixed_part(model, estimates, frame)
        if unknown := int(np.isnan(self._rows.values).any(axis=1).sum()):
            raise EmpathyKitError(
                f"Cannot simulate {unknown:,} of the rows: the fitted data lack their combination "
                "of levels. Remove those rows."
            )
        self._loadings = loadings(model, estimates.theta, frame)
        self._groups = [(term.grouping, term.grouping.partition(frame)) for term in model.random]

    def draw(self, generator: np.random.Generator) -> Floats:
        """Values (gaussian), or positions among the categories."""
        rows = self._rows
        n = len(rows.values)
        latent = generator.logistic(size=n) if self._link == "logit" else generator.normal(size=n)
        latent *= rows.scale
        for loading, (grouping, groups) in zip(self._loadings, self._groups, strict=True):
            effects = generator.normal(size=(groups.max() + 1, loading.shape[1]))
            latent += np.sum(loading * grouping.of_rows(effects, groups), axis=1)
        if self._link == "identity":
            return rows.values[:, 0] + self._sigma * latent
        return np.asarray(np.sum(latent[:, None] > rows.values, axis=1), dtype=float)
