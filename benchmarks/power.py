"""Check `power` on the reference study, and time it beside R's clmm.

    python benchmarks/power.py [null] [linear] [clmm] [--runs 1000] [--workers N] [--patience 120]

null    With no effect, 10,000 ratings a run: the rejection rate, and the time taken.
linear  The linear model's power in a balanced design, beside the closed form.
clmm    CPU seconds for a run, beside clmm's on the same ratings. Needs R, as speed.py does.

Exits with an error if a rate is out of its range, or if the kit and R disagree.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from joblib.externals.loky import get_reusable_executor
from peers import fit_in_r
from threadpoolctl import threadpool_limits

from empathykit import Study
from empathykit.analysis.design import model_terms
from empathykit.parallel.workers import Workers
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.question import Question
from empathykit.planning.power.simulation import Simulation
from empathykit.study.settings import Settings
from empathykit.study.store import Store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from closed_form import by_default


def rate(share):
    estimate = share.get("estimate", share.get("power"))
    return f"{estimate:.1%} ({share['conf_low']:.1%} to {share['conf_high']:.1%})"


def null(study, options):
    start, cpu = time.monotonic(), sum(os.times()[:4])
    size = {"raters": options.raters, "overlap": options.overlap}
    found = study.power(0, **size, runs=options.runs, workers=options.workers).to_dict()
    wall = time.monotonic() - start
    get_reusable_executor().shutdown()  # a process's time counts once it has ended
    print(
        f"{found['runs']:,} runs of {found['ratings']:,} ratings, {found['failed']} failed, in "
        f"{wall:.0f} s, or {sum(os.times()[:4]) - cpu:.0f} CPU seconds\n"
        f"  ordinal model           {rate(found)}\n"
        f"  chi-square, one pair    {rate(found['chi_square'])}\n"
        f"  chi-square, all sources {rate(found['chi_square_all_sources'])}"
    )
    if options.runs >= 1000 and not 0.035 <= found["power"] <= 0.065:
        yield "the rejection rate is outside 3.5 to 6.5%"


def linear(study, options):
    found = study.power(
        [0, 0.4, 0.7],
        raters=40,
        overlap=0,
        test="linear",
        runs=options.runs,
        workers=options.workers,
    )
    for point in found.to_dict()["simulated"]:
        exact = by_default(point["effect"], 40, 10, 5)
        print(f"Linear model, {point['effect']} log odds: {rate(point)}; closed form {exact:.1%}")
        if abs(point["power"] - exact) > 3 * (exact * (1 - exact) / options.runs) ** 0.5:
            yield "the linear model's power is not the closed form's"


def clmm(study, options):
    """R is charged for its fits alone, and the kit for simulating and the chi-square too."""
    settings = Settings.load(study.path)
    assumptions = Assumptions.of(settings.design, 3)
    simulation = Simulation(settings, Store(study.path), Question(), assumptions, Workers(1))
    for overlap, count in ((0, 3), (0.25, 1)):
        size = simulation.allocator.planned._replace(raters=200, overlap=overlap)
        trial, ours, theirs, stopped = simulation.trial(size, 0.3), [], [], False
        formula = model_terms(trial.frame).formula
        with threadpool_limits(1):
            for run in range(9):
                start = time.process_time()
                outcome = trial(run)
                ours.append(time.process_time() - start)
                if run >= count:
                    continue
                frame = trial.ratings(run)
                frame[["rater", "item"]] = "n" + frame[["rater", "item"]].astype(str)
                fit = fit_in_r(frame, "clmm", formula, options.patience, "source=human")
                theirs.append(fit["cpu_seconds"] if fit else options.patience)
                stopped = stopped or fit is None
                estimate, error, *_ = outcome["tests"][0]
                for row in fit["coefficients"] if fit else ():
                    z = row["estimate"] / row["std_error"]
                    if row["term"] == f"source{trial.tested}" and abs(z - estimate / error) > 0.03:
                        yield f"run {run} has z = {estimate / error:.3f}, and in R {z:.3f}"
        kit, r, over = statistics.mean(ours), statistics.mean(theirs), "over " * stopped
        print(
            f"Overlap {overlap}: {kit:.2f} s a run, and {over}{r:.1f} s in clmm (of {count}), "
            f"which is {over}{r / kit:.0f} times as long"
        )


def main():
    checks = {check.__name__: check for check in (null, linear, clmm)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", help="null, linear or clmm (default: all)")
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--raters", type=int, default=200, help="for each source, in null")
    parser.add_argument("--overlap", type=float, default=0.25, help="in null")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--patience", type=int, default=120, help="stop R after so many seconds")
    options, failures = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        study = Study.init(folder)
        for name in options.checks or checks:
            failures += checks[name](study, options)
    sys.exit("; ".join(failures) or None)


if __name__ == "__main__":
    main()
