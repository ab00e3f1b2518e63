"""The CPU time of `compare` on comparisons, over that on as many ratings in the same design.

    python benchmarks/speed_of_choices.py [--rows 100000] [--at-random RATERS PROMPTS]

Each person has ten screens, in batches of prompts, unless prompts and sources are dealt at random.
There are five sources, and the comparisons have ties and lengths.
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


def comparisons(rows, random, overlap=0.0):
    pairing = Pairing(SOURCES, pairs=tuple(("human", source) for source in SOURCES[1:]))
    prompts = [f"i{at}" for at in range(round(rows / 4 / (1 + overlap)))]
    frame = dealt_pairs(prompts, pairing, 10, 1, random)
    raters = frame["rater"].unique()
    again = frame[frame["rater"].isin(random.choice(raters, round(overlap * len(raters)), False))]
    frame = pd.concat([frame, again.assign(rater=again["rater"] + "b")], ignore_index=True)
    return chosen(frame, random)


def chosen(frame, random):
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
    return rated(frame, random)


def rated(frame, random):
    crowd = Crowd(response_sd=0.6, preference_sd=0.4)
    return frame.assign(rating=simulate_ratings(frame, EFFECTS, crowd, random))


def in_batches(rows, random):
    return {
        "comparisons": comparisons(rows, random),
        "comparisons, a quarter of lists twice": comparisons(rows, random, overlap=0.25),
        "ratings, every source for each person": ratings(rows, random, within=True),
        "ratings, one source for each person": ratings(rows, random, within=False),
    }


def at_random(rows, random, raters, prompts):
    rater, item = np.divmod(random.choice(raters * prompts, rows, replace=False), prompts)
    frame = pd.DataFrame({"rater": rater, "item": item}).astype(str)
    first, second = random.permuted(np.tile(SOURCES, (rows, 1)), axis=1).T[:2]
    return {
        "comparisons": chosen(frame.assign(first=first, second=second), random),
        "ratings": rated(frame.assign(source=first, emotion=item % 32), random),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--at-random", type=int, nargs=2, metavar=("RATERS", "PROMPTS"))
    given, random = parser.parse_args(), np.random.default_rng(0)
    empathykit.compare(comparisons(800, random))  # for the imports
    if given.at_random:
        tables = at_random(given.rows, random, *given.at_random)
    else:
        tables = in_batches(given.rows, random)
    seconds = {}
    for name, table in tables.items():
        start = time.process_time()
        empathykit.compare(table)
        seconds[name] = time.process_time() - start
        ratio = seconds["comparisons"] / seconds[name]
        print(f"{name:40} {seconds[name]:6.1f} s; the first takes {ratio:.2f} times as long")


if __name__ == "__main__":
    main()
