"""The parametric bootstrap: simulate from a fit, refit, and collect a statistic."""

import hashlib
import os
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from joblib import wrap_non_picklable_objects

from empathykit._version import __version__
from empathykit.errors import EmpathyKitError
from empathykit.io.downloads import cache_folder
from empathykit.parallel.checkpoint import Checkpoint
from empathykit.parallel.workers import Workers, check_runs
from empathykit.stats import multiplicity
from empathykit.stats.mixed.estimates import Estimates
from empathykit.stats.mixed.estimation import estimate
from empathykit.stats.mixed.model import Model
from empathykit.stats.mixed.prediction import Simulator

Values: TypeAlias = Mapping[Any, float] | pd.Series | float
Statistic: TypeAlias = Callable[[Model, Estimates], Values]


@dataclass(frozen=True)
class Bootstrap:
    """The result of `Fit.bootstrap`.

    Attributes:
        table: term, estimate, bias, std_error, conf_low, conf_high (percentiles), and the number
            of `runs` in which the term could be estimated.
        draws: A row for each run that converged, indexed by run, and a column for each term.
        failed: The number of runs that did not converge or could not be fitted.
    """

    table: pd.DataFrame
    draws: pd.DataFrame
    failed: int


@dataclass(frozen=True)
class _Run:
    model: Model
    simulator: Simulator
    statistic: Statistic
    terms: "pd.Index[Any]"
    seed: int

    def __call__(self, run: int) -> list[float] | None:
        """Each run has its own stream, so its result does not depend on which others are made."""
        outcome = self.simulator.draw(np.random.default_rng([self.seed, run]))
        simulated = self.model.with_outcome(outcome)
        try:
            refit = estimate(simulated)
        except EmpathyKitError:
            return None
        if not refit.converged:
            return None
        return _series(self.statistic(simulated, refit)).reindex(self.terms).tolist()


def bootstrap(
    model: Model,
    estimates: Estimates,
    statistic: Statistic,
    runs: int,
    seed: int,
    confidence: float,
    workers: Workers,
) -> Bootstrap:
    multiplicity.check(confidence=confidence)
    check_runs(runs, seed)
    if not estimates.converged:
        raise EmpathyKitError("Cannot bootstrap a fit that did not converge. Simplify the model.")
    observed = _series(statistic(model, estimates))
    job = _Run(model, Simulator(model, estimates, model.frame), statistic, observed.index, seed)
    checkpoint = _checkpoint(job, observed)
    (made,) = workers.repeat("Bootstrap", [(job, checkpoint)], runs)
    checkpoint.discard()
    results = {run: values for run, values in enumerate(made) if values is not None}
    draws = pd.DataFrame(results, index=observed.index, dtype=float).T.rename_axis("run")
    table = pd.DataFrame(
        {
            "estimate": observed,
            "bias": draws.mean() - observed,
            "std_error": draws.std(),
            "conf_low": draws.quantile((1 - confidence) / 2),
            "conf_high": draws.quantile((1 + confidence) / 2),
            "runs": draws.count(),
        }
    )
    return Bootstrap(table.rename_axis("term").reset_index(), draws, runs - len(draws))


def _checkpoint(job: _Run, observed: "pd.Series[float]") -> Checkpoint[list[float] | None]:
    """In the user's cache, under a name for the data, the model, the statistic and the seed."""
    folder = cache_folder() / "bootstrap"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        code = pickle.dumps(wrap_non_picklable_objects(job.statistic))
    except (OSError, TypeError, pickle.PicklingError):  # it runs all the same, but cannot resume
        return Checkpoint(None)
    about = repr((__version__, job.model.options, job.seed, observed.to_dict()))
    name = hashlib.sha256(about.encode() + job.model.frame.to_csv(index=False).encode() + code)
    return Checkpoint(folder / f"{name.hexdigest()}.jsonl" if os.access(folder, os.W_OK) else None)


def _series(values: Values) -> "pd.Series[float]":
    named = values if isinstance(values, Mapping | pd.Series) else {"statistic": values}
    try:
        series = pd.Series(named, dtype=float)
    except (TypeError, ValueError):
        series = None
    if series is None or not series.index.is_unique:
        raise EmpathyKitError(
            "The statistic must return a number, or a dict or Series with distinct names."
        )
    return series
