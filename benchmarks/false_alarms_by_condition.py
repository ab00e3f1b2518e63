"""How often an effect of source, condition or their interaction is found where there is none.

    python benchmarks/false_alarms_by_condition.py [--runs 600] [--only TEXT] [--placebo RATINGS]

The rates are those of the report's three tests at 5%. `--only` keeps the rows whose name has that
text. `--placebo` takes the real ratings of a study whose conditions vary between people, and deals
its conditions out among the raters at random.
"""

import argparse
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from empathykit.analysis.conditions.effects import allowances_for
from empathykit.analysis.design import Family, Unsupported, model_terms
from empathykit.analysis.models import Models
from empathykit.progress import meter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from field_designs import Factorial

WAYS = ("between", "within")
STUDIES = {
    f"{scale}, source {source}, condition {condition}": Factorial(
        source, condition, slider=scale == "linear"
    )
    for scale, source, condition in product(("linear", "ordinal"), WAYS, WAYS)
}
SHEKAR_LIKE = STUDIES["ordinal, source within, condition between"]
STUDIES |= {
    "ordinal, three conditions": replace(SHEKAR_LIKE, conditions=3, raters=36),
    "ordinal, 12 raters, both between": Factorial("between", "between", raters=12, items=24),
    "ordinal, 4 raters, both within": Factorial("within", "within", raters=4, items=48),
}


def p_values(frame: pd.DataFrame, family: Family) -> dict[str, float]:
    frame, models = frame.assign(emotion=None), Models({})
    fit = models.fit("main", model_terms(frame), frame, family)
    allowances = allowances_for(models, fit)
    return {term: few.of_test(fit.joint_test(term)).p_value for term, few in allowances.items()}


def shuffled(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    of_rater = frame.groupby("rater")["condition"].first()
    of_rater[:] = np.random.default_rng(seed).permutation(of_rater.to_numpy())
    return frame.assign(condition=frame["rater"].map(of_rater))


def show(name: str, ratings: Callable[[int], pd.DataFrame], family: Family, runs: int) -> None:
    found = []
    with meter(name, runs) as advance:
        for seed in range(runs):
            with suppress(Unsupported):
                found.append(p_values(ratings(seed), family))
            advance(1)
    rates = ", ".join(
        f"{term} {rate:.1%}" for term, rate in (pd.DataFrame(found) < 0.05).mean().items()
    )
    print(f"{name:44} {rates}; tested in {len(found)} of {runs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--only", default="")
    parser.add_argument("--placebo", type=Path, help="one dimension, on a continuous scale")
    options = parser.parse_args()
    if options.placebo:
        real = pd.read_csv(options.placebo)
        show("placebo", lambda seed: shuffled(real, seed), "gaussian", options.runs)
        return
    for name, study in STUDIES.items():
        if options.only in name:
            show(name, study.ratings, "gaussian" if study.slider else "ordinal", options.runs)


if __name__ == "__main__":
    main()
