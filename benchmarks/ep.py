"""Expectation propagation against the Laplace approximation: bias, coverage and CPU time.

    python benchmarks/ep.py [--runs 1000] [--rows NAME ...]
    python benchmarks/ep.py --table RATINGS.csv    # time the main model on real ratings
    python benchmarks/ep.py --mixture              # derive the normal mixture for the logistic

Each run is seeded by its number, and both methods fit the same data. Exits with an error if EP
misses the response SD or the effect by more than 5%, covers outside 93 to 97%, or takes more than
three times as long.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from designs import MAIN
from scipy import optimize, special

from empathykit.stats import fit

METHODS = "laplace", "ep"
RATERS, EACH = 100, 10
EFFECT, RESPONSE_SD, RATER_SD = 0.8, 1.0, 0.9
FORMULA = "rating ~ llm + (1|rater) + (1|response)"
ROWS = {
    "ordinal-logit": ("ordinal", "logit", (-1.0, 1.0)),
    "ordinal-probit": ("ordinal", "probit", (-1.0, 1.0)),
    "binomial-logit": ("binomial", "logit", (0.0,)),
}


def simulate(seed, link, thresholds):
    """Each rater sees one of two sources, and each response goes to two of its source's raters."""
    generator = np.random.default_rng(seed)
    rows = np.arange(RATERS * EACH)
    rater, per_round = rows // EACH, len(rows) // 4
    llm = rows // (2 * per_round)
    dealt = np.concatenate([generator.permutation(per_round) for _ in range(4)])
    response = llm * per_round + dealt
    noise = generator.logistic if link == "logit" else generator.normal
    latent = EFFECT * llm + noise(size=len(rows))
    latent += generator.normal(0, RATER_SD, RATERS)[rater]
    latent += generator.normal(0, RESPONSE_SD, 2 * per_round)[response]
    rating = np.digitize(latent, thresholds)
    return pd.DataFrame({"rater": rater, "response": response, "llm": llm, "rating": rating})


def timed(*arguments, **options):
    start = time.process_time()
    return fit(*arguments, **options), time.process_time() - start


def recovery(name, runs):
    family, link, thresholds = ROWS[name]
    found = []
    for seed in range(runs):
        frame = simulate(seed, link, thresholds)
        for method in METHODS:
            result, seconds = timed(FORMULA, frame, family, link=link, method=method)
            sds, effect = result.variances.set_index("group")["sd"], result.coefficients.iloc[-1]
            found.append(
                {
                    "method": method,
                    "response SD": 100 * sds["response"] / RESPONSE_SD,
                    "rater SD": 100 * sds["rater"] / RATER_SD,
                    "effect": 100 * effect["estimate"] / EFFECT,
                    "coverage": 100 * (effect["conf_low"] <= EFFECT <= effect["conf_high"]),
                    "converged": 100 * result.converged,
                    "CPU ms": 1000 * seconds,
                }
            )
    groups = pd.DataFrame(found).groupby("method", sort=False)
    print(f"\n{name}: % of the truth, or of {runs:,} runs, with Monte Carlo errors")
    print(groups.agg(["mean", "sem"]).round(1).to_string(), flush=True)
    laplace, ep = (groups.mean().loc[method] for method in METHODS)
    recovered = all(abs(ep[column] - 100) <= 5 for column in ("response SD", "effect"))
    return recovered and 93 <= ep["coverage"] <= 97 and ep["CPU ms"] <= 3 * laplace["CPU ms"]


def speed(table):
    frame = pd.read_csv(table)
    frame["good"] = frame["rating"] == frame["rating"].max()
    for family, outcome in ("ordinal", "rating"), ("binomial", "good"):
        seconds = {method: [] for method in METHODS}
        for _ in range(9):
            for method in METHODS:
                formula = MAIN.replace("rating", outcome)
                seconds[method].append(timed(formula, frame, family, method=method)[1])
        laplace, ep = (np.median(seconds[method]) for method in METHODS)
        print(f"{family}: Laplace {laplace:.2f} s, EP {ep:.2f} s, ratio {ep / laplace:.1f}")


def mixture():
    """Least squares on the log of the tail, with each point weighted by its probability."""

    def unpack(parameters):
        return special.softmax(np.append(parameters[4:], 0)), np.exp(parameters[:4])

    def log_error(parameters, x):
        shares, sds = unpack(parameters)
        return np.log(shares @ special.ndtr(-x / sds[:, None])) - special.log_expit(-x)

    x = np.linspace(0, 15, 301)
    start = np.append(np.log(np.geomspace(1, 3.5, 4)), np.linspace(4, 1.5, 3))
    best = optimize.least_squares(
        lambda p: log_error(p, x) * np.sqrt(special.expit(-x)), start, ftol=1e-14, gtol=1e-14
    ).x
    shares, sds = unpack(best)
    print(f"shares {shares.round(6)}\nSDs {sds.round(6)}")
    error = np.abs(np.expm1(log_error(best, x)))
    print(f"Largest error in the distribution function: {np.max(error * special.expit(-x)):.6f}")
    for end in 5, 10, 12, 13, 15:
        print(f"Largest relative error in the tail, out to {end}: {error[x <= end].max():.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--table")
    parser.add_argument("--mixture", action="store_true")
    options = parser.parse_args()
    if options.mixture:
        mixture()
    elif options.table:
        speed(options.table)
    elif missed := [name for name in options.rows if not recovery(name, options.runs)]:
        sys.exit(f"EP missed a target in: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
