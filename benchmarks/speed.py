"""Time the kit's mixed models beside GPBoost, glmmTMB, lme4 and ordinal.

    python benchmarks/speed.py [--table RATINGS.csv] [--peers gpboost glmmTMB lme4 ordinal]

Needs `pip install gpboost`, and R with lmerTest, ordinal, glmmTMB and jsonlite. The InstEval data
come from lme4. Exits with an error if a peer is too close, or finds a higher likelihood.
"""

import argparse
import io
import statistics
import subprocess
import sys
from functools import partial

import pandas as pd
from designs import simulate
from peers import Case, in_gpboost, in_kit, in_r

# How many times as long each peer must take.
LEADS = {"gpboost": 3, "glmmTMB": 3, "lme4": 3, "ordinal": 20}
ROUNDS, SECONDS = 9, 10  # A peer's fit is repeated this often, unless that takes this long.


def insteval():
    command = ["Rscript", "-e", "write.csv(lme4::InstEval, row.names = FALSE)"]
    return pd.read_csv(io.BytesIO(subprocess.check_output(command)))


def peers(family, patience):
    """Each peer's package, its name in the output, and the function that times it."""
    r = partial(in_r, patience=patience)
    if family == "ordinal":
        return [("ordinal", "clmm", partial(r, function="clmm"))]
    lme4 = "lmer" if family == "gaussian" else "glmer"
    return [
        ("gpboost", "GPBoost, Cholesky", partial(in_gpboost, method="cholesky")),
        ("gpboost", "GPBoost, iterative", partial(in_gpboost, method="iterative")),
        ("glmmTMB", "glmmTMB", partial(r, function=f"glmmTMB-{family}")),
        ("lme4", lme4, partial(r, function=lme4)),
    ]


def race(case, peer):
    """The kit's timings and the peer's. They take turns, so that both meet the same load."""
    ours, theirs = [in_kit(case)], []
    while len(theirs) < ROUNDS and sum(one.seconds + 1 for one in theirs) < SECONDS:
        theirs.append(peer(case))
        ours.append(in_kit(case))
    return ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--table", help="ratings with rater, item, source, emotion and rating")
    parser.add_argument("--peers", nargs="+", choices=LEADS, default=LEADS)
    parser.add_argument("--patience", type=int, default=120, help="stop R after so many seconds")
    options = parser.parse_args()
    frame = pd.read_csv(options.table) if options.table else simulate()
    frame["good"] = (frame["rating"] == frame["rating"].max()).astype(int)
    cases = {
        "ordinal": Case(frame, "ordinal", "rating"),
        "binomial": Case(frame, "binomial", "good"),
        "linear": Case(frame, "gaussian", "rating"),
        "InstEval, linear": Case(insteval(), "gaussian", "y", "service", ("s", "d", "dept")),
        "ordinal, no batches": Case(simulate(batches=False), "ordinal", "rating"),
    }
    in_kit(cases["linear"])  # The first fit loads modules.

    print(f"{'model':21}{'peer':20}{'kit s':>7}{'peer s':>8}{'ratio':>7}  log-likelihood gap")
    failures = []
    for model, case in cases.items():
        for package, name, peer in peers(case.family, options.patience):
            if package not in options.peers:
                continue
            ours, theirs = race(case, peer)
            kit, other = (statistics.median(t.seconds for t in side) for side in (ours, theirs))
            reached = theirs[0].log_likelihood
            gap = 0 if reached is None else ours[0].log_likelihood - reached
            remark = "stopped, so a lower bound" if reached is None else f"{gap:+.4f}"
            line = f"{model:21}{name:20}{kit:7.3f}{other:8.2f}{other / kit:7.1f}  {remark}"
            print(line, flush=True)
            if other / kit < LEADS[package]:
                failures.append(f"{name} is within {LEADS[package]} times on {model}")
            if gap < -0.01 and "iterative" not in name:
                failures.append(f"{name} has a higher likelihood on {model}")
    sys.exit("; ".join(failures) or None)


if __name__ == "__main__":
    main()
