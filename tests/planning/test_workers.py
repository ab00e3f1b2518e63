"""Results depend on the seed alone: not on the workers, and not on an interruption."""

import json
import os
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import unavailable
from planning.studies import laid_out
from typer.testing import CliRunner

from empathykit import fit
from empathykit.cli import app
from empathykit.parallel import workers as parallel
from empathykit.parallel.checkpoint import Checkpoint
from empathykit.parallel.workers import Workers

pytestmark = pytest.mark.usefixtures("undrawn")
OPTIONS = {"effect": 0.8, "raters": 10, "runs": 16}
FORMULA = "y ~ x + (1|g)"


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(7)
    frame = pd.DataFrame({"x": random.normal(size=60), "g": [f"g{at % 10}" for at in range(60)]})
    frame["y"] = frame["x"] + random.normal(size=60) + np.tile(random.normal(size=10), 6)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return pd.read_csv(tmp_path / "table.csv")


@pytest.fixture(scope="module")
def isolated():
    """The start of a command that runs where 127.0.0.1 is the only address there is."""
    if not (find_spec("distributed") and shutil.which("unshare") and shutil.which("ip")):
        unavailable("this needs the [dask] extra, unshare and ip")
    for flags in ("-rn", "-n"):
        start = ["unshare", flags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if not subprocess.run([*start, "true"], capture_output=True).returncode:
            return start
    return unavailable("this machine allows no network namespace, outside which Dask is not run")


def test_a_dask_cluster_gives_the_local_numbers_even_if_a_worker_dies(isolated, tmp_path, table):
    script = [sys.executable, Path(__file__).with_name("on_cluster.py")]
    command = [*isolated, *script, laid_out(tmp_path).path, json.dumps(OPTIONS)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["pids"][0] == found["pids"][1]
    assert found["killed_after"] < OPTIONS["runs"]
    local = laid_out(tmp_path / "local").power(**OPTIONS, workers=1).to_dict()
    assert found["whole"] == found["wounded"] == local
    here = fit(FORMULA, table).bootstrap(lambda own: own.aic, runs=6, workers=1)
    assert found["draws"] == here.draws["statistic"].tolist()
    assert "was lost" in found["lost"]
    assert "No Dask scheduler answers" in found["absent"]


def test_local_processes_give_the_same_numbers(tmp_path, table, monkeypatch):
    one, two = (laid_out(tmp_path / str(n)).power(**OPTIONS, workers=n) for n in (1, 2))
    assert one.to_dict() == two.to_dict()
    one, two = (fit(FORMULA, table).bootstrap(runs=6, workers=n).draws for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)

    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    job = [(lambda _: os.getpid(), Checkpoint(None))]
    assert Workers().repeat("Short", job, 4) == [[os.getpid()] * 4]
    monkeypatch.setattr(parallel, "_WORTH_SHARING", 0)
    assert os.getpid() not in Workers().repeat("Long", job, 4)[0][1:]


def test_a_statistic_that_cannot_be_copied_runs_here(table):
    lock = threading.Lock()
    drawn = fit(FORMULA, table).bootstrap(lambda own: own.aic + lock.locked(), runs=3, workers=2)
    assert len(drawn.draws) == 3


def test_an_interrupted_bootstrap_resumes_and_then_cleans_up(tmp_path, table, monkeypatch):
    words = ["fit", str(tmp_path / "table.csv"), FORMULA, "--bootstrap", "5", "--json"]
    whole = json.loads(CliRunner().invoke(app, words).stdout)["bootstrap"]
    assert (whole["failed"], whole["terms"][1]["term"], whole["terms"][1]["runs"]) == (0, "x", 5)
    made, keep = [], Checkpoint.add

    def add(checkpoint, run, result):
        keep(checkpoint, run, result)
        made.append(run)
        if len(made) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "add", add)
    assert CliRunner().invoke(app, words).exit_code
    assert json.loads(CliRunner().invoke(app, words).stdout)["bootstrap"] == whole
    assert made == [0, 1, 2, 3, 4]
    assert not list((tmp_path / "cache/bootstrap").iterdir())
