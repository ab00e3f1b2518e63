"""How often the analysis of choices finds a preference, or a position effect, where there is none.

    python benchmarks/false_alarms_in_choices.py [--runs 400] [--only TEXT]

The rates are those of uncorrected tests at 5%. `--only` keeps the rows whose name has that text.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from empathykit.progress import meter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from choice_designs import Judge, Study, evaluator

MANY = Study(raters=30, items=90, taste=0.7, habit=0.4)
FEW = Study(raters=4, items=40, times=4, taste=0.7, habit=0.4)
JUDGED = Study(raters=0, items=80, all_pairs=True, response=1)
ROWS = {
    "30 raters": (MANY, None),
    "30 raters, a taste for LLMs at large, ties, length": (
        replace(MANY, taste=0.3, kind_taste=1, tie=0.5, length=3),
        None,
    ),
    "4 raters": (FEW, None),
    "3 raters, all pairs, ties": (replace(FEW, raters=3, times=3, all_pairs=True, tie=0.5), None),
    "a judge in both orders": (JUDGED, {"j": Judge(noise=0.6, quirk=0.5)}),
    "a judge with no noise": (JUDGED, {"j": Judge(noise=0, quirk=0.5)}),
}


def p_values(study, judges, seed):
    found = evaluator(study.table(seed, judges)).preferences()
    for row in found.sources:
        yield "source", row.log_odds.p_value
    yield "pooled", found.pooled.log_odds.p_value
    yield "position", found.position.p_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for name, (study, judges) in ROWS.items():
        if options.only not in name:
            continue
        alarms = defaultdict(list)
        with meter(name, options.runs) as advance:
            for seed in range(options.runs):
                for term, p in p_values(study, judges, seed):
                    if p is not None:
                        alarms[term].append(p < 0.05)
                advance(1)
        rates = (f"{term} {np.mean(found):.1%} of {len(found)}" for term, found in alarms.items())
        print(f"{name:52}", *rates, sep="  ", flush=True)


if __name__ == "__main__":
    main()
