"""The CPU time of `compare` on comparisons, over that on as many ratings in the same design.

    python benchmarks/speed_of_choices.py [--rows 100000]

Each person has ten screens, in batches of prompts. There are
five sources, and the comparisons have ties and lengths.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import empathykit
from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.evaluation.assignment.pairing import Pairing
from empathykit.evaluation.simulate import (
    Crowd,
    dealt,
    dealt_pairs,
    simulate_choices,
    simulate_ratings,
)

sys.path.insert(0, str(Path(__file__).parent))
from designs import EFFECTS

SOURCES = tuple(EFFECTS)


def comparisons(rows, random, passes=1):
    pairing = Pairing(SOURCES, pairs=tuple(("human", source) for source in SOURCES[1:]))
    frame = dealt_pairs(
        [f"i{at}" for at in range(rows // 4 // passes)], pairing, 10, passes, random
    )
    crowd = Crowd((-0.5, 0.5), response_sd=0.6, preference_sd=0.4)
    choice = np.array(["second", "tie", "first"])[
        simulate_choices(frame, EFFECTS, crowd, random) - 1
    ]
    for side in "first", "second":
        frame[f"words_{side}"] = (
            10 + pd.util.hash_array((frame["item"] + frame[side]).to_numpy()) % 90
        )
    return frame.assign(choice=choice)


def ratings(rows, random, within):
    cells = [(f"i{at}", source, at % 32) for at in range(rows // 5) for source in SOURCES]
    responses = pd.DataFrame(cells, columns=["item", "source", "emotion"])
    frame = dealt(responses, Counterbalance(SOURCES, sources_within=within), 10, 1, random)
    crowd = Crowd(response_sd=0.6, preference_sd=0.4)
    return frame.assign(rating=simulate_ratings(frame, EFFECTS, crowd, random))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows, random = parser.parse_args().rows, np.random.default_rng(0)
    empathykit.compare(comparisons(800, random))  # for the imports
    tables = {
        "comparisons": comparisons(rows, random),
        "comparisons, with all raters linked": comparisons(rows, random, passes=2),
        "ratings, every source for each person": ratings(rows, random, within=True),
        "ratings, one source for each person": ratings(rows, random, within=False),
    }
    seconds = {}
    for name, table in tables.items():
        start = time.process_time()
        empathykit.compare(table)
        seconds[name] = time.process_time() - start
        ratio = seconds["comparisons"] / seconds[name]
        print(f"{name:40} {seconds[name]:6.1f} s; the first takes {ratio:.2f} times as long")


if __name__ == "__main__":
    main()
