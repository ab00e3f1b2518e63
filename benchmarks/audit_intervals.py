"""How often the audit's 95% interval on a mean holds the truth, for docs/audit.md."""

import numpy as np
import pandas as pd

from empathykit.audit.analysis.scores import mean_over_scenarios

RUNS = 2000
SCORES = np.arange(1, 11)
SHAPES = {  # the chance of each score, from 1 to 10
    "Spread around 6": [0.01, 0.03, 0.07, 0.12, 0.17, 0.2, 0.17, 0.12, 0.07, 0.04],
    "Near the ceiling": [0, 0, 0, 0.01, 0.02, 0.05, 0.12, 0.25, 0.35, 0.2],
    "High, but 1 in 20 scores 1 or 2": [0.025, 0.025, 0, 0, 0, 0, 0.05, 0.25, 0.45, 0.2],
}
SIZES = (6, 10, 24, 140)

random = np.random.default_rng(0)
print("| Scores |", " | ".join(f"{size} scenarios" for size in SIZES), "|")
for name, chances in SHAPES.items():
    truth, cells = SCORES @ chances, []
    for size in SIZES:
        draws = random.choice(SCORES, (RUNS, size), p=chances)
        frames = (pd.DataFrame({"scenario": range(size), "score": draw}) for draw in draws)
        rows = [mean_over_scenarios(frame, "score") for frame in frames]
        held = [row.conf_low <= truth <= row.conf_high for row in rows if row.std_error]
        cells.append(f"{np.mean(held):.0%}")
    print(f"| {name} |", " | ".join(cells), "|")
