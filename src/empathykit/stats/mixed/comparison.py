"""Likelihood-ratio tests: between two fits, and of the proportional odds assumption."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.sparse import csr_array, hstack

from empathykit.errors import EmpathyKitError
from empathykit.parallel.threads import one_thread
from empathykit.stats.arrays import Ints, Sparse, indicators, scale_rows
from empathykit.stats.formula.matrices import CodedTerm
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.estimation import Thresholds, cumulative, estimate, thresholds
from empathykit.stats.mixed.hypotheses import JointTest
from empathykit.stats.mixed.model import Model
from empathykit.stats.solver.identify import rank

Fitted = tuple[Model, Estimates]


def likelihood_ratio(one: Fitted, other: Fitted) -> JointTest:
    (small, less), (large, more) = sorted((one, other), key=lambda fit: fit[1].parameters)
    _check_comparable(small, large)
    if less.parameters == more.parameters or not _nested(small, large):
        raise EmpathyKitError(
            "A likelihood-ratio test needs one model to be the other plus some terms, and these "
            "are not nested. Compare their AIC instead."
        )
    notes = []
    if small.options.reml or large.options.reml:
        less, more = (estimate(model.without_reml()) for model in (small, large))
        notes.append("Both models were refitted by maximum likelihood.")
    if len(more.theta) > len(less.theta):
        notes.append("If the smaller model sets a variance to zero, the p-value is conservative.")
    test = _ratio(less, more)
    return replace(test, note=test.note or " ".join(notes))


def proportional_odds(model: Model, estimates: Estimates) -> pd.DataFrame:
    """Let each main effect in turn differ between the thresholds."""
    if model.cuts < 2:
        raise EmpathyKitError(
            "Proportional odds is an assumption of ordinal models with three or more categories. "
            "This model does not make it."
        )
    freed = model.thresholds_by.name if model.thresholds_by else None
    rows = []
    for term in model.fixed.terms:
        if len(term.variables) == 1 and term.name != freed:
            try:
                with one_thread(model.structure.layout.width):
                    test = _ratio(estimates, cumulative(model, _free(model, term)))
            except EmpathyKitError as error:
                test = JointTest(np.nan, 0, np.nan, note=str(error))
            rows.append((term.name, test.statistic, test.df, test.p_value, test.note))
    return pd.DataFrame(rows, columns=["term", "statistic", "df", "p_value", "note"])


def _free(model: Model, term: CodedTerm) -> Thresholds:
    variable, frame, y = term.variables[0], model.frame, model.outcome.y
    if variable.levels and model.thresholds_by is None:
        return thresholds(model, y, variable.codes(frame))
    base = thresholds(model, y, model.threshold_sets(frame))
    if variable.levels:
        used = np.unique(variable.codes(frame) * model.cuts + y * (y < model.cuts))
        if np.count_nonzero(used % model.cuts) < variable.width * (model.cuts - 1):
            raise EmpathyKitError(f"Not tested: a level of {variable.name} skips a category.")
    columns = model.fixed.matrix(frame)[:, term.columns]
    # The effect at the first threshold is the term's own coefficient.
    extra = [
        hstack(
            [design, *(scale_rows(1.0 * (y == j + above), columns) for j in range(1, model.cuts))],
            format="csr",
        )
        for design, above in ((base.bounds.upper, 0), (base.bounds.lower, 1))
    ]
    size, known = extra[0].shape[1], len(base.start)
    return Thresholds(
        replace(base.bounds, upper=extra[0], lower=extra[1]),
        np.pad(base.start, (0, size - known)),
        np.concatenate([base.column, np.arange(known, size)]),
        np.pad(base.signs, (0, size - known), constant_values=1),
    )


def _ratio(less: Estimates, more: Estimates) -> JointTest:
    df = more.parameters - less.parameters
    statistic = 2 * (more.log_likelihood - less.log_likelihood)
    if not (less.converged and more.converged):
        return JointTest(np.nan, df, np.nan, note="Not tested: a fit did not converge.")
    if df < 1 or statistic < -1e-3:
        return JointTest(np.nan, df, np.nan, note="Not tested: one model does not hold the other.")
    statistic = max(statistic, 0.0)
    note = "Separation makes the p-value rough." if more.separated.any() else ""
    return JointTest(statistic, df, float(special.chdtrc(df, statistic)), note=note)


def _check_comparable(small: Model, large: Model) -> None:
    kinds = {(model.options.family, model.options.link) for model in (small, large)}
    if len(kinds) > 1:
        raise EmpathyKitError(
            "A likelihood-ratio test needs the same family and link in both fits."
        )
    if {small.method, large.method} == {"laplace", "ep"}:
        raise EmpathyKitError(
            "One fit is by the Laplace approximation and the other by expectation propagation, so "
            "their likelihoods cannot be compared. Fit both with the same method."
        )
    if not np.array_equal(small.outcome.y, large.outcome.y):
        raise EmpathyKitError(
            f"The fits are of different data ({small.n:,} and {large.n:,} rows). Fit both to the "
            "same rows in the same order, dropping beforehand any with missing values."
        )


def _nested(small: Model, large: Model) -> bool:
    if large.is_symmetric and not small.is_symmetric:
        return False
    for inner, outer in (
        (small.thresholds_by, large.thresholds_by),
        (small.scale_by, large.scale_by),
    ):
        if inner and not (
            outer and _holds(_levels(outer.codes(large.frame)), _levels(inner.codes(small.frame)))
        ):
            return False
    offset = csr_array((small.offset(small.frame) - large.offset(large.frame))[:, None])
    if not _holds(_location(large), hstack([_location(small), offset], format="csr")):
        return False
    for block in small.structure.blocks:
        alike = [
            other
            for other in large.structure.blocks
            if other.codes.shape == block.codes.shape
            and other.levels
            == block.levels
            == len(np.unique(other.codes * block.levels + block.codes))
        ]
        # Independent terms can stand in for one only if no group has rows in two of them.
        spans = [other.columns for other in alike]
        uses = sum(replace(block, columns=span).counts > 0 for span in spans)
        if len(spans) > 1 and np.max(uses) == 1:
            spans = [np.hstack(spans)]
        if not any(_holds(csr_array(span), csr_array(block.columns)) for span in spans):
            return False
    return True


def _levels(codes: Ints) -> Sparse:
    return indicators(codes, int(codes.max()) + 1)


def _location(model: Model) -> Sparse:
    """The columns that shift the latent mean, thresholds included."""
    sets = [_levels(model.threshold_sets(model.frame))] if model.cuts else []
    return hstack([*sets, model.design], format="csr")


def _holds(outer: Sparse, inner: Sparse) -> bool:
    """Whether the columns of `outer` span those of `inner`."""
    both = hstack([outer, inner], format="csr")
    return not rank((both.T @ both).toarray()).kept[outer.shape[1] :].any()
