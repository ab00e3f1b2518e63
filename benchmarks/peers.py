"""Time one mixed model in the kit and in its peers: CPU seconds on one thread.

Every time includes the standard errors, and excludes starting up and reading the file.
"""

import json
import os
import resource
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from empathykit.stats import fit

R_STARTUP = 10  # Seconds allowed for loading packages and data, which take about 3.


@dataclass(frozen=True)
class Case:
    """A model with one factor and crossed intercepts. A linear one is fitted by ML."""

    frame: pd.DataFrame
    family: str
    outcome: str
    factor: str = "source"
    groups: tuple[str, ...] = ("rater", "item", "emotion")

    @property
    def formula(self):
        return f"{self.outcome} ~ {self.factor}" + "".join(f" + (1|{g})" for g in self.groups)


@dataclass(frozen=True)
class Timing:
    """A fit that was stopped has no log-likelihood, and its time is a lower bound."""

    seconds: float
    log_likelihood: float | None


def in_kit(case):
    with threadpool_limits(1):
        start = time.process_time()
        options = {"reml": False} if case.family == "gaussian" else {}
        result = fit(case.formula, case.frame, case.family, **options)
        result.to_dict()
        seconds = time.process_time() - start
    if not result.converged:
        raise SystemExit(f"{case.formula} did not converge.")
    return Timing(seconds, result.log_likelihood)


def in_gpboost(case, method):
    """`method` is "cholesky" or "iterative". The second is GPBoost's default, and approximate."""
    import gpboost

    design = pd.get_dummies(case.frame[case.factor], drop_first=True, prefix="is", dtype=float)
    design.insert(0, "intercept", 1.0)
    start = time.process_time()
    model = gpboost.GPModel(
        likelihood={"gaussian": "gaussian", "binomial": "bernoulli_logit"}[case.family],
        group_data=case.frame[list(case.groups)],
        matrix_inversion_method=method,
        num_parallel_threads=1,
    )
    model.fit(y=case.frame[case.outcome].astype(float), X=design)
    model.get_coef(std_err=True)
    return Timing(time.process_time() - start, -model.get_current_neg_log_likelihood())


def in_r(case, function, patience):
    found = fit_in_r(case.frame, function, case.formula, patience)
    if found is None:
        return Timing(patience, None)
    return Timing(found["cpu_seconds"], found["log_likelihood"])


def fit_in_r(frame, function, formula, patience, *reference):
    """What fit.R prints, or None if it takes over `patience` seconds."""
    limit = patience + R_STARTUP
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "ratings.csv"), index=False)
        done = subprocess.run(
            ["Rscript", Path(__file__).with_name("fit.R"), path, function, formula, *reference],
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 5)),
        )
    if done.returncode == -signal.SIGXCPU:
        return None
    done.check_returncode()
    return json.loads(done.stdout)
