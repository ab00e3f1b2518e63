"""How often prediction-powered 95% intervals cover people's mean and gap, with a biased judge.

    python benchmarks/prediction_powered.py [--runs 4000]

Each run is seeded by its number. Exits with an error if coverage is outside 93 to 97%.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rated_subsets import Design

DESIGNS = {
    "20 people a source, 10 responses each": Design(),
    "other dialogues for each source": Design(same_dialogues=False),
    "two ratings a response": Design(times=2, raters=40),
    "10 people rate both sources": Design(raters=10, crossed=True),
    "5 people rate both, two ratings each": Design(raters=5, rated=60, times=2, crossed=True),
    "5 people a source, 50 responses": Design(raters=5, rated=50),
    "a noisy judge": Design(judge_noise=2),
}


def measure(design, runs):
    truth, rows = design.truth(), []
    for seed in range(runs):
        found, alone = design.estimates(seed), design.estimates(seed, with_judge=False)
        row = {"powered": found["human"].value, "alone": alone["human"].value}
        for name, over_raters in (("human", 1), ("model", 1), ("gap", 1), ("gap", 0)):
            ends = found[name].interval(bool(over_raters))
            key = name if over_raters else "gap, ignoring raters"
            row[key] = 100 * (ends.low <= truth[name] <= ends.high)
        rows.append(row)
    table = pd.DataFrame(rows)
    errors = np.square(table[["powered", "alone"]] - truth["human"]).mean()
    coverage = table.drop(columns=["powered", "alone"]).mean()
    return {**coverage, "worth, in ratings": errors["alone"] / errors["powered"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    table = pd.DataFrame({name: measure(design, runs) for name, design in DESIGNS.items()}).T
    print(f"Coverage in %, over {runs:,} runs\n{table.round(2).to_string()}")
    coverage = table[["human", "model", "gap"]]
    return 0 if ((coverage >= 93) & (coverage <= 97)).all(axis=None) else 1


if __name__ == "__main__":
    sys.exit(main())
