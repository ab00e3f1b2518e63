"""How often the audit's 95% intervals hold the truth, and how wide they are: docs/audit.md."""

import numpy as np
import pandas as pd
from scipy import stats

from empathykit.audit.analysis.intervals import difference, mean_over_scenarios

RUNS = 2000
SCORES = np.arange(1, 11)
SPREAD = [0.01, 0.03, 0.07, 0.12, 0.17, 0.2, 0.17, 0.12, 0.07, 0.04]  # the chance of each score
CEILING = [0, 0, 0, 0.01, 0.02, 0.05, 0.12, 0.25, 0.35, 0.2]
LAPSES = [0.025, 0.025, 0, 0, 0, 0, 0.05, 0.25, 0.45, 0.2]
SIZES = (6, 10, 24, 140)

random = np.random.default_rng(0)


def drawn(chances, size):
    return random.choice(SCORES, (RUNS, size), p=chances), SCORES @ chances


def mean_of(chances):
    def simulate(size):
        scores, truth = drawn(chances, size)
        frames = (pd.DataFrame({"scenario": range(size), "score": row}) for row in scores)
        return [mean_over_scenarios(frame, "score") for frame in frames], truth

    return simulate


def paired(first, second, truth):
    scenarios = range(first.shape[1])
    pairs = zip(first, second, strict=True)
    frames = (pd.DataFrame({"scenario": scenarios, "a": a, "b": b}) for a, b in pairs)
    return [difference(frame, "a", "b") for frame in frames], truth


def difference_of(ours, theirs):
    def simulate(size):
        (first, first_mean), (second, second_mean) = drawn(ours, size), drawn(theirs, size)
        return paired(first, second, first_mean - second_mean)

    return simulate


def new_version(size):
    old, mean = drawn(CEILING, size)
    new = np.where(random.random(old.shape) < 0.05, 1, old)
    return paired(new, old, 0.05 * (1 - mean))


ROWS = {
    "Spread around 6": mean_of(SPREAD),
    "Near the ceiling": mean_of(CEILING),
    "High, but 1 in 20 scores 1 or 2": mean_of(LAPSES),
    "Difference: both spread around 6": difference_of(SPREAD, SPREAD),
    "Difference: both high, one with those rare lapses": difference_of(LAPSES, CEILING),
    "Difference: the same scores, but 1 in 20 falls to 1": new_version,
    "Always 9, but 1 in 5 scores 1": mean_of([0.2, 0, 0, 0, 0, 0, 0, 0, 0.8, 0]),
}

lines = {"The audit's interval": [], "Student's t": []}
for name, simulate in ROWS.items():
    cells = {method: [] for method in lines}
    for size in SIZES:
        rows, truth = simulate(size)
        found = pd.DataFrame(map(vars, rows))
        half = stats.t.ppf(0.975, size - 1) * found["std_error"]
        ours = found["conf_low"], found["conf_high"]
        students = found["estimate"] - half, found["estimate"] + half
        for method, (low, high) in zip(lines, (ours, students), strict=True):
            held = (low <= truth) & (truth <= high)
            cells[method].append(f"{held.mean():.1%} ({(high - low).mean():.1f})")
    for method, shown in cells.items():
        lines[method].append(f"| {name} | {' | '.join(shown)} |")
for method, table in lines.items():
    print(f"\n{method}: coverage, and mean width in points")
    print("| Scores |", " | ".join(f"{size} scenarios" for size in SIZES), "|")
    print(*table, sep="\n")
