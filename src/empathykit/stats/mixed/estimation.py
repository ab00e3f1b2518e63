"""Fit a model to an outcome: choose the objective, start it well, and collect the estimates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array, hstack, vstack

from empathykit.errors import EmpathyKitError, listing
from empathykit.parallel.threads import one_thread
from empathykit.stats.arrays import Floats, Ints, Mask, Sparse, indicators, scale_rows
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.model import Model
from empathykit.stats.solver.bounds import Bounds
from empathykit.stats.solver.cumulative import Cumulative
from empathykit.stats.solver.gaussian import Gaussian, Profile
from empathykit.stats.solver.identify import Limit, Rank, rank, separate
from empathykit.stats.solver.laplace import Laplace
from empathykit.stats.solver.links import LINKS, LOGIT
from empathykit.stats.solver.nearby import InVariances
from empathykit.stats.solver.optimise import Objective, Optimum, P, attempt
from empathykit.stats.solver.propagation import ExpectationPropagation
from empathykit.stats.solver.restarts import best_optimum


def estimate(model: Model) -> Estimates:
    with one_thread(model.structure.layout.width):
        if model.options.family == "gaussian":
            objective, aliasing, basis = linear_objective(model)
            optimum = _minimise(objective, model.structure.start(0.5), model, 1.0)
            return linear_estimates(model, objective, optimum, aliasing, basis)
        sets = model.threshold_sets(model.frame)
        return cumulative(model, thresholds(model, model.outcome.y, sets))


def linear_objective(model: Model) -> tuple[Gaussian, Rank, Floats]:
    """With the columns that it keeps, and the basis in which it takes them."""
    structure, y = model.structure, model.outcome.y - model.offset(model.frame)
    aliasing = rank((model.design.T @ model.design).toarray())
    _require_exact(aliasing, model.design, model.names)
    kept = np.flatnonzero(aliasing.kept)
    if not len(kept):
        raise EmpathyKitError("A linear model needs a fixed effect. Keep the intercept.")
    if len(kept) >= model.n:
        raise EmpathyKitError(
            f"The model has as many coefficients as rows ({model.n:,}). Use fewer terms."
        )
    design, basis = _well_conditioned(model.design[:, kept])
    objective = Gaussian(design, y, structure, model.options.reml)
    if np.abs(objective.y).max() <= 1e-12 * np.abs(y).max():
        raise EmpathyKitError(
            f"The fixed effects predict {model.outcome.name} exactly, leaving no variance to "
            "estimate. Check that no predictor is a copy of the outcome."
        )
    return objective, aliasing, basis


def linear_estimates(
    model: Model, objective: Gaussian, optimum: Optimum[Profile], aliasing: Rank, basis: Floats
) -> Estimates:
    structure, kept = model.structure, np.flatnonzero(aliasing.kept)
    at, size = optimum.point, len(aliasing.kept)
    embed = np.eye(size)[:, kept] @ basis
    degrees = objective.satterthwaite(at, optimum.covariance)
    # A ridge in the variances is harmless only if the standard errors stay the same along it.
    ridges = optimum.flat / np.linalg.norm(optimum.flat, axis=0)
    drift = np.einsum("kr,kjj->rj", ridges, degrees.slopes) / np.diag(at.variance * at.unscaled)
    determined = not np.any(np.abs(drift) > 0.05)
    basis_term = float(np.log(np.diag(basis)).sum()) if model.options.reml else 0.0
    return Estimates(
        linear=embed @ at.coefficients,
        log_scales=np.zeros(0),
        theta=_snap(at.x, np.diag(objective.information(at)) + objective.bend(at), optimum),
        sigma=float(np.sqrt(at.variance)),
        covariance=embed @ (at.variance * at.unscaled) @ embed.T,
        log_likelihood=basis_term - at.value,
        parameters=len(kept) + len(at.x) + 1,
        converged=optimum.converged and determined and bool(np.all(np.abs(at.x) < 1e5)),
        distance=optimum.distance,
        condition=optimum.condition,
        flat=optimum.flat,
        aliasing=aliasing,
        identified=aliasing,
        escape=np.zeros(size),
        separated=np.zeros(model.n, dtype=bool),
        tied=np.zeros(size, dtype=bool),
        modes=structure.conditional(at.u, at.factor),
        satterthwaite=replace(degrees, slopes=embed @ degrees.slopes @ embed.T),
    )


def _require_exact(aliasing: Rank, design: Sparse, names: list[str]) -> None:
    """Refuse to drop a column that R would keep: one that is only nearly aliased."""
    dropped = np.flatnonzero(~aliasing.kept)
    rest = design @ csr_array(aliasing.null)
    share = np.sqrt(np.asarray(rest.power(2).sum(axis=0))) / aliasing.norms[dropped]
    if near := [names[j] for j in dropped[share > 1e-7] if j < len(names)]:
        raise EmpathyKitError(
            f"{listing(near)} is so nearly a combination of other columns that it cannot be "
            "estimated accurately. Centre the covariates, with center(x), or use poly(x, 2)."
        )


def _well_conditioned(design: Sparse) -> tuple[Sparse, Floats]:
    """The design times a basis, which makes it orthogonal if columns are close (year, year^2)."""
    gram = (design.T @ design).toarray()
    root = np.linalg.cholesky(gram).T
    if np.min(np.diag(root) ** 2 / np.diag(gram)) > 1e-4:
        return design, np.eye(len(gram))
    basis = np.asarray(solve_triangular(root, np.eye(len(gram))), dtype=float)
    return csr_array(np.asarray(design @ basis)), basis


@dataclass(frozen=True)
class Thresholds:
    """Bounds, a valid start for them, and the column that stands in for each column.

    A category that one set of thresholds never uses has no width: the two around it are tied.
    Symmetric thresholds are tied too, with opposite `signs`.
    """

    bounds: Bounds
    start: Floats
    column: Ints
    signs: Floats


def thresholds(model: Model, y: Floats, sets: Ints) -> Thresholds:
    """Set up the bounds, with `sets` saying which set of thresholds each row uses."""
    design, codes, cuts = model.design, y.astype(np.intp), model.cuts
    top = len(model.outcome.categories) - 1
    count = (int(sets.max()) + 1) * cuts
    column = np.arange(count + design.shape[1])
    start = np.zeros(len(column))
    upper = lower = np.full(len(y), -1)
    if cuts:
        used = np.bincount(sets * (top + 1) + codes, minlength=count // cuts * (top + 1))
        used = used.reshape(-1, top + 1)
        table = column[:count].reshape(-1, cuts)
        for j in range(1, cuts):
            table[:, j] = np.where(used[:, j] > 0, table[:, j], table[:, j - 1])
        shares = np.cumsum(used + 0.5, axis=1)
        start[:count] = LOGIT.quantile(shares[:, :-1] / shares[:, -1:]).ravel()
        padded = np.pad(table, ((0, 0), (1, 1)), constant_values=-1)
        upper, lower = padded[sets, codes + 1], padded[sets, codes]
    above, below = (hstack([indicators(s, count), -design], format="csr") for s in (upper, lower))
    signs = np.ones(len(column))
    if model.is_symmetric:
        mirrored = cuts - 1 - column[:cuts]
        signs[:cuts] = np.sign(mirrored - column[:cuts])
        start[:cuts] = (start[:cuts] - start[mirrored]) / 2
        column[:cuts] = np.minimum(column[:cuts], mirrored)
        folding = scale_rows(signs, indicators(column, len(column)))
        above, below = above @ folding, below @ folding
    bounds = Bounds(above, below, codes == top, codes == 0, model.offset(model.frame))
    return Thresholds(bounds, start, column, signs)


def cumulative(model: Model, setup: Thresholds) -> Estimates:
    """Fit an ordinal or binary model."""
    structure, link = model.structure, LINKS[model.options.link]
    aliasing = rank(setup.bounds.gram())
    bounds = setup.bounds
    finite = vstack([bounds.upper[~bounds.upper_open], bounds.lower[~bounds.lower_open]], "csr")
    _require_exact(aliasing, finite, model.names)
    limit = separate(setup.bounds, aliasing, setup.start)
    if np.all(limit.bounds.upper_open & limit.bounds.lower_open):
        raise EmpathyKitError(
            f"Complete separation: the fixed effects predict {model.outcome.name} without error, "
            "so their estimates are infinite. Remove the predictor that gives it away, or add data."
        )
    kept = limit.rank.kept
    objective = cumulative_objective(model, limit)
    scales = objective.scales
    # Random effects stretch the latent scale, and with it every coefficient.
    theta = structure.start(0.35 * link.sd)
    stretch = np.sqrt(1 + 0.35**2 * min(len(model.random), 3)) * link.sd / LOGIT.sd
    start = np.concatenate([limit.start[kept] * stretch, np.zeros(scales.shape[1]), theta])
    optimum = _minimise(objective, start, model, link.sd)
    return cumulative_estimates(model, setup, objective, optimum, aliasing, limit)


def cumulative_objective(model: Model, limit: Limit) -> Cumulative[Any]:
    approximation = ExpectationPropagation if model.method == "ep" else Laplace
    bounds, link = limit.bounds.keep(limit.rank.kept), LINKS[model.options.link]
    return approximation(bounds, model.scales(model.frame), link, model.structure)


def cumulative_estimates(
    model: Model,
    setup: Thresholds,
    objective: Cumulative[Any],
    optimum: Optimum[Any],
    aliasing: Rank,
    limit: Limit,
) -> Estimates:
    structure, kept, at = model.structure, limit.rank.kept, optimum.point
    linear, log_scales, theta = objective.split(at.x)

    size, others = len(kept), len(at.x) - len(linear)
    tied = (setup.column != np.arange(size)) | (setup.signs == 0)
    rows = np.concatenate([setup.column, size + np.arange(others)])
    embed = np.eye(size + others)[rows][:, np.concatenate([kept, np.ones(others, dtype=bool)])]
    embed[:size] *= setup.signs[:, None]
    # A ridge in the variances alone is harmless. One that moves other parameters is not.
    fixed = len(at.x) - len(theta)
    errors = np.sqrt(np.diag(optimum.covariance))[:fixed, None]
    determined = not np.any(np.abs(optimum.flat[:fixed]) > 0.1 * errors)
    curvature = np.diag(objective.theta_information(at)) + objective.bend(at)[fixed:]
    estimates = Estimates(
        linear=(embed @ at.x)[:size],
        log_scales=log_scales,
        theta=_snap(theta, curvature, optimum),
        sigma=1.0,
        covariance=embed @ optimum.covariance @ embed.T,
        log_likelihood=-at.value,
        parameters=int(aliasing.kept.sum() + np.sum(tied & (setup.signs > 0))) + others,
        converged=optimum.converged and determined and bool(np.all(np.abs(log_scales) < 7)),
        distance=optimum.distance,
        condition=optimum.condition,
        flat=embed @ optimum.flat,
        aliasing=_untie(aliasing, setup, tied),
        identified=_untie(limit.rank, setup, tied),
        escape=limit.escape[setup.column] * setup.signs,
        separated=limit.separated,
        tied=tied,
        modes=structure.conditional(at.u, at.factor),
        satterthwaite=None,
    )
    if isinstance(objective, ExpectationPropagation):
        return replace(estimates, unsettled=objective.unsettled, outliers=objective.outliers(at))
    return estimates


def _untie(found: Rank, setup: Thresholds, tied: Mask) -> Rank:
    """A tied threshold's empty column is not a flat direction: it moves with its stand-in."""
    null = found.null[setup.column] * setup.signs[:, None]
    return replace(found, null=null[:, ~tied[~found.kept]])


def _minimise(objective: Objective[P], start: Floats, model: Model, unit: float) -> Optimum[P]:
    structure, point = model.structure, attempt(objective, start, None)
    if point is None:
        if isinstance(objective, ExpectationPropagation) and objective.unsettled:
            raise EmpathyKitError(
                "Expectation propagation did not settle at the starting values. Simplify the "
                "random terms, or use the method 'laplace'."
            )
        raise EmpathyKitError(
            "The likelihood cannot be computed at the starting values. Look for extreme values in "
            "the covariates and offsets, and rescale them."
        )
    sds = len(start) - len(structure.owner) + np.flatnonzero(structure.on_diagonal)
    if model.is_signed and model.random:
        # Several of a choice's variances are usually zero, which steps in the SDs reach slowly.
        point = in_variances(objective, model, start).approach(point)
    return best_optimum(objective, point, sds, unit)


def in_variances(objective: Objective[P], model: Model, x: Floats) -> InVariances[P]:
    is_sd = model.structure.is_sd
    return InVariances(objective, np.pad(is_sd, (len(x) - len(is_sd), 0)))


def _snap(theta: Floats, curvature: Floats, optimum: Optimum[P]) -> Floats:
    """Set to zero what the search brought as close to zero as its tolerance allows."""
    tiny = (theta**2 * curvature < 1e-5) & (np.abs(theta) < 0.01)
    return np.where(tiny & optimum.converged, 0.0, theta)
