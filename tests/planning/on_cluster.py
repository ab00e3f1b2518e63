"""Runs a simulation on a real Dask cluster, kills a worker meanwhile, and prints what happened.

test_workers.py starts this in a network namespace that has nothing but the loopback interface.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from empathykit import EmpathyKitError, Study, fit
from empathykit.parallel.checkpoint import Checkpoint

ADDRESS = "tcp://127.0.0.1:8786"
QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def main(folder, options):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Dask is to be started only where there is no other interface than lo.")
    import dask
    import pandas as pd
    from distributed import Client

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *QUIET]
        return subprocess.Popen(command, stdout=sys.stderr, cwd=folder)

    def error_of(**changed):
        with dask.config.set({"distributed.comm.timeouts.connect": "2s"}):
            try:
                study.power(**options | changed, scheduler=ADDRESS)
            except EmpathyKitError as error:
                return str(error)

    def after_each_run(action):
        def add(checkpoint, run, result):
            keep(checkpoint, run, result)
            action(len(checkpoint.read()))

        Checkpoint.add = add

    def kill_a_worker(done):
        """Once, when some runs are done and both workers hold others."""
        seen = client.processing()
        if "killed_after" not in found and done >= 4 and len(seen) == 2 and all(seen.values()):
            workers[0].kill()
            found["killed_after"] = done

    study, keep, found = Study(folder), Checkpoint.add, {}
    scheduler = start("scheduler", "--port", "8786")
    workers = [start("worker", ADDRESS, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with Client(ADDRESS, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            found["pids"] = [sorted(client.run(os.getpid).values()), sorted(w.pid for w in workers)]
            found["whole"] = study.power(**options, scheduler=ADDRESS).to_dict()
            model = fit("y ~ x + (1|g)", pd.read_csv(Path(folder) / "table.csv"))
            drawn = model.bootstrap(lambda own: own.aic, runs=6, scheduler=ADDRESS)
            found["draws"] = drawn.draws["statistic"].tolist()
            for kept in Path(folder, "data/power").iterdir():
                kept.unlink()
            after_each_run(kill_a_worker)
            found["wounded"] = study.power(**options, scheduler=ADDRESS).to_dict()
        after_each_run(lambda _: scheduler.kill())
        found["lost"] = error_of(seed=1)
        found["absent"] = error_of(seed=1)
    finally:
        for process in (scheduler, *workers):
            process.kill()
            process.wait()
    print(json.dumps(found))


if __name__ == "__main__":
    from empathykit.render import folder

    folder.saved = lambda _: dict.fromkeys(("svg", "png", "pdf"), b"")
    main(sys.argv[1], json.loads(sys.argv[2]))
