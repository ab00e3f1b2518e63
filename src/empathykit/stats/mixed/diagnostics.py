"""Say in plain words what a reader of the estimates needs to know."""

import numpy as np

from empathykit.errors import listing
from empathykit.stats.formula.variables import label
from empathykit.stats.mixed.components import roots
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.model import Model
from empathykit.stats.solver.links import LINKS


def notes(model: Model, estimates: Estimates) -> list[str]:
    checks = _convergence, _columns, _boundary, _flat, _approximation
    return [note for check in checks for note in check(model, estimates)] + model.notes


def _convergence(model: Model, estimates: Estimates) -> list[str]:
    if estimates.converged:
        return []
    if np.any(np.abs(estimates.log_scales) > 4):
        cause = "a level's scale runs to zero or infinity. Fit without scale_by, or merge levels"
    elif model.options.family == "gaussian" and np.any(np.abs(estimates.theta) > 1e3):
        cause = "the residual variance runs to zero. Check that the outcome varies within groups"
    elif estimates.unsettled:
        cause = (
            "the updates of expectation propagation did not settle. Simplify the random terms, "
            "or use the method 'laplace'"
        )
    elif estimates.distance < 1e-3 and estimates.flat.size:
        cause = "many values fit the data equally well. Simplify the model"
        cause += ", starting with scale_by" if model.scale_by else ""
    else:
        cause = "the search stopped before it reached a maximum. Simplify the random terms"
    return [f"The fit did not converge, so do not rely on its estimates: {cause}."]


def _columns(model: Model, estimates: Estimates) -> list[str]:
    out = []
    names = np.array(model.names, dtype=object)
    if len(aliased := names[~estimates.aliasing.kept & ~estimates.tied]):
        out.append(
            f"Aliased columns were dropped, as each is a combination of earlier ones: "
            f"{listing(aliased)}."
        )
        for variable in model.fixed.variables:
            numbers = np.zeros(1) if variable.levels else variable.numbers(model.frame)
            if 0 < np.ptp(numbers) < 1e-4 * np.abs(numbers).max():
                out[-1] += f" {variable.name} is nearly constant beside its size: centre it."
    if estimates.tied.any() and not model.is_symmetric:
        out.append(
            f"Unused category: a level of {model.options.thresholds_by} skips one, so each of "
            f"these thresholds equals the one below it: {listing(names[estimates.tied])}."
        )
    if estimates.separated.any():
        lost = [bool(note) for note in estimates.coefficients().notes]
        out.append(
            f"Separation: {estimates.separated.sum():,} rows{_where(model, estimates)} fall "
            "wholly on one side of a threshold, so these estimates are infinite and left empty: "
            f"{listing(names[lost], 6)}. Comparisons that do not involve those rows still hold."
        )
    return out


def _where(model: Model, estimates: Estimates) -> str:
    """Name the cells of the design whose rows are all separated."""
    candidates = [term.variables for term in model.fixed.terms]
    for variables in [*candidates, [model.thresholds_by] if model.thresholds_by else []]:
        if not variables or not all(v.levels and not v.is_signed for v in variables):
            continue
        codes = np.column_stack([variable.codes(model.frame) for variable in variables])
        cells = np.unique(codes[estimates.separated], axis=0)
        if len(cells) + len(np.unique(codes[~estimates.separated], axis=0)) == len(
            np.unique(codes, axis=0)
        ):
            names = (
                ":".join(label(v.levels[code]) for v, code in zip(variables, cell, strict=True))
                for cell in cells
            )
            return f" ({':'.join(v.name for v in variables)} = {listing(names, 6)})"
    return ""


def _boundary(model: Model, estimates: Estimates) -> list[str]:
    out = []
    for term, root in roots(model, estimates):
        group = term.grouping.name
        zero = [name for name, row in zip(term.names, root, strict=True) if not row.any()]
        if zero:
            what = "" if term.names == ["(Intercept)"] else f" for {listing(zero)}"
            out.append(
                f"The variance of {group}{what} is estimated at zero (a singular fit): its levels "
                "differ no more than chance would make them. The other estimates remain valid."
            )
        elif not np.diag(np.linalg.solve(term.standardise, root)).round(12).all():
            out.append(
                f"The random effects of {group} are perfectly correlated (a singular fit): the "
                "data cannot support so many. Consider dropping a slope, or writing || for |."
            )
    return out


def _flat(model: Model, estimates: Estimates) -> list[str]:
    """Report parameters that can change without changing the likelihood."""
    owner, size = model.structure.owner, len(estimates.flat)
    if not estimates.distance < 1e-3 or not estimates.flat.size:
        return []
    moves = np.abs(estimates.flat[size - len(owner) :]).max(axis=1)
    singular = np.isin(owner, owner[model.structure.on_diagonal & (estimates.theta == 0)])
    involved = owner[(moves > 0.05 * moves.max(initial=0)) & ~singular]
    names = list(dict.fromkeys(model.random[i].grouping.name for i in involved))
    if not names:
        return []
    return [
        f"The data cannot determine the variance of {listing(names)}: other values fit equally "
        "well, as when two terms group the rows in the same way. Remove a term."
    ]


def _approximation(model: Model, estimates: Estimates) -> list[str]:
    if model.method == "exact":
        if model.options.method == "ep":
            return ["This model's likelihood is exact, so expectation propagation was not needed."]
        return []
    out = []
    if estimates.outliers:
        out.append(
            f"The model finds {estimates.outliers:,} of the rows all but impossible. Expectation "
            "propagation gives such rows more weight than the logit link should. Check them for "
            "errors, and compare with the method 'laplace'."
        )
    name = "The Laplace approximation" if model.method == "laplace" else "Expectation propagation"
    blocks = zip(model.structure.blocks, model.structure.roots(estimates.theta), strict=True)
    for term, (block, root) in zip(model.random, blocks, strict=True):
        counts = block.counts
        if model.method == "laplace" and np.median(counts[counts > 0]) <= 2:
            out.append(
                f"Most levels of {term.grouping.name} have only one or two rows. The Laplace "
                "approximation then tends to understate that variance, and so shrinks the "
                "coefficients a little."
            )
        if np.linalg.norm(root) > 4 * LINKS[model.options.link].sd:
            out.append(
                f"The variance of {term.grouping.name} is extreme, as when its levels each give "
                f"a single answer throughout. {name} is poor here and may have "
                "several maxima, so distrust the size of every estimate."
            )
    return list(dict.fromkeys(out))
