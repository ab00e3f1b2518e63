"""How often a plan's tests, and the test of guesses, find something where there is nothing.

    python benchmarks/false_alarms_by_plan.py [--runs 400]

The rates are at 5%, uncorrected. For equivalence the true difference lies on the margin.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from empathykit.analysis.comparison import comparison_of
from empathykit.analysis.planned import planned
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.scales.guesses import guesses_in
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from field_designs import STYLES, model_by_style, questionnaire

WARM = {"a-warm": 0.5, "b-warm": 0.5, "a-plain": -0.5, "b-plain": -0.5}
OF_LABELS = Plan(weights={"warm": WARM}, moderators=["age", "topic"])
OF_SLIDER = Plan.model_validate({"equivalence": {"margin": 5, "unit": "points"}})

PValues = dict[str, float | None]


def of_plan(seed: int) -> PValues:
    table = model_by_style(seed, 20, 15, effects=(0, 5, 5, 5, 5), slope=0).assign(emotion=None)
    labelled = table.assign(rating=np.digitize(table["rating"], [46, 56]))
    found = planned(comparison_of(labelled, STYLES, OF_LABELS, "ordinal")[0], "rating")
    margin = planned(comparison_of(table, STYLES, OF_SLIDER, "gaussian")[0], "rating").equivalence
    return {
        "groups": found.contrasts[0].p_value,
        **{f"moderator of {m.predictor.unit}s": m.test.p_value for m in found.moderators},
        "equivalence": margin.against_baseline[0].p_value if margin else None,
    }


def of_guesses(seed: int) -> PValues:
    table = questionnaire(seed, d_prime=0).query("dimension == 'cared'")
    table = table.assign(rater_kind="human", source_kind=table["source"])
    found = guesses_in([Ratings(table, {1: "1", 7: "7"}, ["human", "llm"], False, [])])
    return {"d prime": found.d_prime.p_value if found and found.d_prime else None}


def show(study: Callable[[int], PValues], runs: int) -> None:
    rows = []
    with meter(study.__name__, runs) as advance:
        for seed in range(runs):
            rows.append(study(seed))
            advance(1)
    for name, column in pd.DataFrame(rows, dtype=float).items():
        p = column.dropna()
        print(f"{name:22} {(p < 0.05).mean():.1%}; tested in {len(p)} of {runs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    show(of_plan, runs)
    show(of_guesses, runs)


if __name__ == "__main__":
    main()
