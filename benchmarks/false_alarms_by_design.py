"""How often a source effect is found where there is none, in the designs that the field uses.

    python benchmarks/false_alarms_by_design.py [--runs 1000] [--only TEXT]

The rate is that of one uncorrected contrast at 5%: the first LLM against people, or where the row
says so all LLMs pooled, or a judge's interaction. `--only` keeps the rows whose name has that text.
"""

import argparse
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from empathykit.analysis import contrasts, kinds
from empathykit.analysis.comparison import Comparison
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.interaction import Interaction
from empathykit.analysis.favoring.table import Variant
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from field_designs import Study


def comparison(study, seed):
    frame = study.ratings(seed).assign(emotion=None)
    return Comparison(frame, sorted(set(frame["source"])), "human", Plan())


def source(study, seed):
    return contrasts.odds(comparison(study, seed))[0].p_value


def pooled(study, seed):
    return kinds.llms_against_people(comparison(study, seed)).p_value


def interaction(study, seed):
    table = study.ratings(seed, judge=True).assign(emotion=None)
    is_judge = table["rater_kind"] == "llm"
    (result,) = Interaction(table[~is_judge], table[is_judge], "human").test(Variant())
    return result.wald()["p_value"]


WITHIN, PANEL = Study("within", 24, 24), Study("panel", 3, 30)
KINDS = Study("within", 24, 24, sources=4, kind_preference=1)
ROWS = {
    "between, 40 raters": (source, Study("between", 40, 12)),
    "between, 8 raters": (source, Study("between", 8, 30)),
    "within, preference SD 0": (source, WITHIN),
    "within, preference SD 0.5": (source, replace(WITHIN, preference=0.5)),
    "within, preference SD 1": (source, replace(WITHIN, preference=1)),
    "within, 6 prompts": (source, Study("panel", 40, 6, preference=0.5)),
    "nested items": (source, Study("within", 24, 40, nested=True, preference=0.5)),
    "panel of three, preference SD 0": (source, PANEL),
    "panel of three, preference SD 0.5": (source, replace(PANEL, preference=0.5)),
    "panel of three, preference SD 1": (source, replace(PANEL, preference=1)),
    "panel of three, three sources": (source, replace(PANEL, sources=3, preference=1)),
    "one pooled rater id": (source, Study("panel", 1, 100)),
    "preference for LLMs as a kind, pooled": (pooled, KINDS),
    "preference for LLMs as a kind, one LLM": (source, KINDS),
    "interaction, within, preference SD 1": (interaction, Study("within", 24, 40, preference=1)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for name, (test, study) in ROWS.items():
        if options.only not in name:
            continue
        found = []
        with meter(name, options.runs) as advance:
            for seed in range(options.runs):
                with suppress(Unsupported):
                    found.append(test(study, seed) < 0.05)
                advance(1)
        low, high = binomtest(int(sum(found)), len(found)).proportion_ci()
        rate = f"{np.mean(found):.1%} ({low:.1%} to {high:.1%})"
        print(f"{name:42} {rate:24} tested in {len(found)} of {options.runs}", flush=True)


if __name__ == "__main__":
    main()
