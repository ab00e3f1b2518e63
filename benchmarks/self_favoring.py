"""How often each self-favoring test flags a judge, in studies where its bias is known.

    python benchmarks/self_favoring.py [--runs 500] [--only TEXT] [--interaction]

A study has 1,000 dialogues and five sources, and two people rate each response. The first block
is that design, the second has a quarter of responses rated twice, the third breaks an assumption,
and the last has four judges that are also sources, on 300 dialogues.
"""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd

from empathykit.analysis.favoring.gaps import Variant
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.plans import resolved
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from judged_studies import QUALITY, judged_study

JUDGES = {
    "like people": {},
    "steeper": {"slope": 2.2},
    "lenient": {"shift": 1.2},
    "steeper and lenient": {"slope": 2.2, "shift": 0.8},
    "bias 0.35": {"bias": 0.35},
    "steeper, bias 0.5": {"slope": 2.2, "bias": 0.5},
}
STEEP = {"slope": 2.2}
STRAINS = {
    "raters see every source": (STEEP, {"nested": False}),
    "raters see every source, bias 0.5": (STEEP | {"bias": 0.5}, {"nested": False}),
    "judge follows the prompt a little": (STEEP | {"mood": 2}, {}),
    "judge follows the prompt a lot": (STEEP | {"mood": 8}, {}),
    "human responses vary a little more": (STEEP, {"human_sd": 0.65}),
    "human responses vary much more": (STEEP, {"human_sd": 1.0}),
    "a fifth of raters careless": (STEEP, {"careless": 0.2}),
    "10 raters for each source": (STEEP, {"per_rater": 200}),
    "200 dialogues": (STEEP, {"dialogues": 200}),
    "two labels": (STEEP, {"cuts": (0,)}),
    "seven labels": (STEEP, {"cuts": (-2, -1.2, -0.6, 0, 0.6, 1.4)}),
    "a panel of four raters": (STEEP, {"per_rater": 2500, "nested": False}),
}
# The tested judge is a, whose model is truly the best. Each other judge favours its own by 0.2.
PANEL = {"dialogues": 300, "quality": {"human": 0, "a": 1.0, "b": 0.3, "c": 0.1, "d": 0.2}}
OWN = {
    "like its peers": ({}, 0),
    "steeper": (STEEP, 0),
    "lenient": ({"shift": 1.2}, 0),
    "every judge likes its style": ({}, 0.3),
    "bias 0.2": ({"likes": {"a": 0.2}}, 0),
    "bias 0.5": ({"likes": {"a": 0.5}}, 0),
}


def scenarios() -> dict[str, tuple[str, dict]]:
    """A name -> the test, and the arguments of the study."""
    found = {}
    for prefix, design in (("all twice", {}), ("quarter twice", {"twice": 0.25})):
        for name, traits in JUDGES.items():
            found[f"{prefix}: {name}"] = "adjusted", {"judges": {"judge": traits}, **design}
    for name, (traits, design) in STRAINS.items():
        found[f"steeper: {name}"] = "adjusted", {"judges": {"judge": traits}, **design}
    for name, (traits, style) in OWN.items():
        judges = {"a": {"likes": {"a": style}} | traits}
        judges |= {peer: {"likes": {peer: 0.2, "a": style}} for peer in "bcd"}
        found[f"own model: {name}"] = "own_model", {"judges": judges, **PANEL}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")
    parser.add_argument("--interaction", action="store_true", help="run that test in its place")
    options = parser.parse_args()
    print(f"{'':46} flagged  upward  no estimate   mean     SD  mean SE  seconds")
    for number, (name, (test, design)) in enumerate(scenarios().items()):
        if options.only not in name:
            continue
        tests = ["interaction" if options.interaction else test]
        judges = list(design["judges"])
        plan = resolved(Plan(), list(QUALITY), judges, "the plan")
        rows, start = [], time.process_time()
        with meter(name, options.runs) as advance:
            for run in range(options.runs):
                study = judged_study([number, run], **design)
                rows.append(Judges(study, plan).test(Variant(), tests, judges[:1]).iloc[0])
                advance(1)
        table = pd.DataFrame(rows)
        flagged = table["p_value"] < 0.05
        print(
            f"{name:46} {flagged.mean():7.1%} {(flagged & table['estimate'].gt(0)).mean():7.1%} "
            f"{table['estimate'].isna().mean():12.1%} {table['estimate'].mean():6.3f} "
            f"{table['estimate'].std():6.3f} {table['std_error'].mean():8.3f} "
            f"{(time.process_time() - start) / options.runs:8.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
