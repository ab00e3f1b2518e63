"""Tests of several parameters at once."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from empathykit.errors import EmpathyKitError, suggest
from empathykit.stats.arrays import Floats
from empathykit.stats.formula.matrices import CodedTerm
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.grid import Grid
from empathykit.stats.mixed.model import Model


@dataclass(frozen=True)
class JointTest:
    """A chi-square on `df` degrees of freedom, or an F if it has a `denominator_df`.

    If nothing can be tested, `statistic` and `p_value` are NaN and `note` says why.
    """

    statistic: float
    df: int
    p_value: float
    denominator_df: float | None = None
    note: str = ""


def joint_test(model: Model, estimates: Estimates, name: str) -> JointTest:
    """Test a term's contrasts among marginal means, or as many of them as are estimable."""
    rows, absent = _contrasts(model, _find_term(model, name))
    wanted = len(rows)
    # Keep the combinations of the contrasts that move along no undetermined direction.
    lengths = np.linalg.norm(rows / estimates.identified.norms, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    rows = rows / lengths
    leaks = np.hstack([estimates.identified.leak(rows), absent / lengths])
    if np.abs(leaks).max(initial=0) > 1e-7:
        vectors, values, _ = np.linalg.svd(leaks)
        rows = vectors[:, int((values > 1e-7).sum()) :].T @ rows
    else:
        rows = rows * lengths
    rows = rows[np.linalg.norm(rows / estimates.identified.norms, axis=1) > 1e-9 * lengths.min()]
    found = estimates.functions(rows, [""] * len(rows))
    if not len(rows) or not np.isfinite(found.covariance).all():
        return JointTest(np.nan, 0, np.nan, note=f"No part of {name} can be estimated.")
    variances, vectors = np.linalg.eigh(found.covariance)
    rows = vectors[:, variances > 1e-13 * variances.max()].T @ rows
    parts = estimates.functions(rows, [""] * len(rows))
    df, chi_square = len(rows), float(np.sum((parts.estimate / parts.std_error) ** 2))
    note = "" if df == wanted else f"Only {df} of the term's {wanted} contrasts can be estimated."
    if estimates.satterthwaite is None:
        return JointTest(chi_square, df, float(special.chdtrc(df, chi_square)), note=note)
    denominator = _pooled_df(parts.df)
    p = float(special.fdtrc(df, denominator, chi_square / df))
    return JointTest(chi_square / df, df, p, denominator, note)


def _find_term(model: Model, name: str) -> CodedTerm:
    terms = [term for term in model.fixed.terms if term.variables]

    def key(text: str) -> set[str]:
        return {part.strip(" `") for part in text.split(":")}

    for term in terms:
        bare = ":".join(v.columns[0] if v.expression.relabels else v.name for v in term.variables)
        if key(str(name)) in (key(term.name), key(bare)):
            return term
    hint = suggest(str(name), [term.name for term in terms])
    raise EmpathyKitError(f"The model has no fixed term '{name}'. {hint}")


def _contrasts(model: Model, term: CodedTerm) -> tuple[Floats, Floats]:
    """The term's contrasts, and the weight that each puts on cells that cannot exist."""
    factors = [v for v in term.variables if v.levels]
    covariates = [v for v in term.variables if not v.levels]
    if any(v.name != v.columns[0] and not v.expression.relabels for v in factors):
        rows = np.eye(len(model.names))[len(model.names) - model.fixed.width :][term.columns]
        return rows, np.zeros((len(rows), 0))
    grid = Grid(model)
    cells = grid.cells([v.columns[0] for v in factors])
    # A factor that is coded in full here has no margin of its own in the model.
    differences = [
        np.hstack([-np.ones((v.width - 1, 1)), np.eye(v.width - 1)])
        if skip or len(term.variables) == 1
        else np.eye(v.width)
        for v, skip in zip(term.variables, term.skips, strict=True)
        if v.levels
    ]
    weights: Floats = np.ones((1, 1))
    for difference in differences:
        weights = np.asarray(np.kron(weights, difference), dtype=float)
    blocks = []
    for units in product(*(np.eye(v.width) for v in covariates)):
        # A slope is the change from zero to one, in each covariate of the term.
        change = np.zeros((len(cells.table), len(model.names)))
        for switches in product((0, 1), repeat=len(covariates)):
            fixed = {v.name: on * u for v, on, u in zip(covariates, switches, units, strict=True)}
            change += (-1) ** switches.count(0) * grid.means(cells, fixed)
        blocks.append(weights @ change)
    absent = np.kron(np.eye(len(blocks)), weights[:, ~cells.present])
    return np.vstack(blocks), np.asarray(absent, dtype=float)


def _pooled_df(df: Floats) -> float:
    """Fai and Cornelius's denominator, from the degrees of freedom of independent contrasts."""
    if np.ptp(df) < 1e-8:
        return float(df[0])
    if df.min() <= 2:
        return 2.0
    expected = float(np.sum(df / (df - 2)))
    return 2 * expected / (expected - len(df))
