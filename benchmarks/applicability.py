"""How often the report finds that the LLM-human gap depends on the label, in simulated crowds.

The gap varies by emotion, and the label goes with the emotion, as it does in real prompts.

    python benchmarks/applicability.py [RUNS]
"""

import sys

import numpy as np
import pandas as pd

from empathykit.applicability.analysis.gap import GapTest, by_applicability
from empathykit.evaluation.simulate import Crowd, between_subjects, simulate_ratings
from empathykit.study.settings.plan import Plan

PROMPTS, EMOTIONS, GAP_SD = 640, 32, 0.4
SOURCES = ["human", "a", "b"]


def one_run(seed: int, effect: float) -> GapTest:
    random = np.random.default_rng(seed)
    responses = pd.DataFrame(
        {"item": f"i{at}", "source": source, "emotion": f"e{at % EMOTIONS}"}
        for at in range(PROMPTS)
        for source in SOURCES
    )
    labels = {f"i{at}": random.random() < (0.85 if at % 2 else 0.15) for at in range(PROMPTS)}
    frame = between_subjects(responses, 10, 1, random).assign(rater_kind="human")
    frame["source_kind"] = np.where(frame["source"] == "human", "human", "llm")
    gaps = {f"e{at}": random.normal(0.5, GAP_SD) for at in range(EMOTIONS)}
    shifts = frame["emotion"].map(gaps) + effect * frame["item"].map(labels)
    shifts = shifts.where(frame["source_kind"] == "llm", 0.0)
    effects = {str(shift): shift for shift in shifts}
    frame["rating"] = simulate_ratings(
        frame.assign(source=shifts.map(str)), effects, Crowd(), random
    )
    return by_applicability(frame, SOURCES, Plan(), {"interpretations": labels})[0]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    found = [gap for seed in range(runs) if (gap := one_run(seed, 0).gap)]
    flagged = sum(gap.p_value < 0.05 for gap in found)
    print(f"With no effect of the label, p < .05 in {flagged} of {len(found)} runs ({runs} tried).")
