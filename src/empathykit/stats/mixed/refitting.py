"""Fit one model to many simulated outcomes, each guided by the first fit."""

import numpy as np
import pandas as pd

from empathykit.parallel.threads import one_thread
from empathykit.stats.formula.outcome import read_outcome
from empathykit.stats.mixed import estimation
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.estimation import in_variances
from empathykit.stats.mixed.model import Model
from empathykit.stats.mixed.result import Fit
from empathykit.stats.solver.identify import Limit
from empathykit.stats.solver.nearby import Guide

# How wrong a variance may be, as a share, before the whole Hessian is measured. In a linear model
# the Hessian gives only the degrees of freedom.
_COEFFICIENT_TOLERANCE, _DF_TOLERANCE = 0.03, 0.1
# A fit with a bound beyond this many SDs of the noise may be separated.
_FAR = 4.0


class Refitter:
    """The model and rows of `first`, for other outcomes drawn in the same way.

    The designs and the order of elimination are built once. Estimates come within about 0.01
    standard errors of a full fit's, and standard errors usually within 1%. There is no search for a
    second peak of the likelihood. Whatever is unusual, such as separation, gets the full fit.
    A result depends on `first` and on its own outcome, never on other refits.
    """

    def __init__(self, first: Fit) -> None:
        self._model, self._first = first._model, first._estimates
        with one_thread(self._model.structure.layout.width):
            self._guide = self._make_guide()

    def fit(self, formula: str, frame: pd.DataFrame) -> Fit | None:
        """None if the formula, the predictors or the outcome's categories are not the first's.

        The outcome must be a column of `frame`, not an expression.
        """
        model, options, name = self._model, self._model.options, self._model.outcome.name
        if formula != options.formula or name not in model.frame:
            return None
        predictors = (column for column in model.frame.columns if column != name)
        if not all(np.array_equal(frame[column], model.frame[column]) for column in predictors):
            return None
        outcome = read_outcome(name, frame[name], options.family, options.order)
        if outcome.categories != model.outcome.categories:
            return None
        model, estimates = model.with_outcome(outcome.y), None
        if self._guide:
            quick = self._linear if options.family == "gaussian" else self._cumulative
            with one_thread(model.structure.layout.width):
                estimates = quick(model, self._guide)
        return Fit(model, estimates or estimation.estimate(model))

    def _make_guide(self) -> Guide | None:
        model, first = self._model, self._first
        is_unusual = first.flat.size or first.separated.any() or first.tied.any()
        if is_unusual or not first.converged or not model.random:
            return None
        if model.options.family == "gaussian":
            objective = estimation.linear_objective(model)[0]
            return in_variances(objective, model, first.theta).guide(first.theta)
        x = np.concatenate([first.linear[first.aliasing.kept], first.log_scales, first.theta])
        limit = self._limit(self._thresholds(model))
        return in_variances(estimation.cumulative_objective(model, limit), model, x).guide(x)

    def _linear(self, model: Model, guide: Guide) -> Estimates | None:
        objective, aliasing, basis = estimation.linear_objective(model)
        checked = np.ones(len(guide.x), dtype=bool)
        optimum = in_variances(objective, model, guide.x).minimise(guide, checked, _DF_TOLERANCE)
        if optimum is None:
            return None
        return estimation.linear_estimates(model, objective, optimum, aliasing, basis)

    def _cumulative(self, model: Model, guide: Guide) -> Estimates | None:
        setup, aliasing = self._thresholds(model), self._first.aliasing
        if np.any(setup.column != np.arange(len(setup.column))):
            return None
        limit = self._limit(setup)
        objective = estimation.cumulative_objective(model, limit)
        is_coefficient = np.flatnonzero(aliasing.kept) >= model.threshold_count
        checked = np.pad(is_coefficient, (0, len(guide.x) - len(is_coefficient)))
        search = in_variances(objective, model, guide.x)
        optimum = search.minimise(guide, checked, _COEFFICIENT_TOLERANCE)
        if optimum is None:
            return None
        bounds = objective.bounds
        upper, lower = bounds.at(objective.split(optimum.point.x)[0])
        finite = np.append(upper[~bounds.upper_open], lower[~bounds.lower_open])
        if np.abs(finite).max() > _FAR * objective.link.sd:
            return None
        return estimation.cumulative_estimates(model, setup, objective, optimum, aliasing, limit)

    def _thresholds(self, model: Model) -> estimation.Thresholds:
        return estimation.thresholds(model, model.outcome.y, model.threshold_sets(model.frame))

    def _limit(self, setup: estimation.Thresholds) -> Limit:
        """With no separation, and the first fit's aliased columns."""
        first = self._first
        return Limit(setup.bounds, first.aliasing, first.linear, first.escape, first.separated)
