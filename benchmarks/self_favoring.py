"""How often each self-favoring test flags a judge, in studies where its bias is known.

    python benchmarks/self_favoring.py [--runs 1000] [--only TEXT] [--interaction]

The adjusted test's studies have 1,000 dialogues and five sources. Two people rate each response
("all twice"), a quarter of them ("quarter twice") or none ("once"), and "steeper" breaks an
assumption. The "own model" studies have 300 dialogues, and four judges that are also sources.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.plans import resolved
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from judged_studies import judged_study, study_with_tastes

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
# Judges of one study with one rating per response, and the ones that are tested.
SECOND_JUDGES = {
    "two second judges": ({"steeper": STEEP, "bias 0.35": {"bias": 0.35}, "plain": {}}, 2),
    "one second judge": ({"steeper": STEEP, "plain": {}}, 1),
    "a shared taste": ({"steeper": STEEP | {"shared": 0.5}, "plain": {"shared": 0.5}}, 1),
}
# Model a is truly the best. A judge's favour enters no other judge's test, nor any placebo.
PANEL = {"a": {"slope": 2.2}, "b": {"shift": 1.2}, "c": {}, "d": {"favour": 0.7}}
TASTES = {
    "no tastes": {"taste": 0},
    "tastes of SD 0.1": {"taste": 0.1},
    "tastes of SD 0.2": {"taste": 0.2},
    "heavy tails, SD 0.2": {"taste": 0.2, "heavy": True},
    "four models, SD 0.1": {"taste": 0.1, "models": 4},
    "c's tastes are three times the others'": {
        "taste": 0.1,
        "judges": PANEL | {"c": {"taste": 0.3}},
    },
}


@dataclass(frozen=True)
class Scenario:
    test: str
    study: Callable[[list[int]], pd.DataFrame]  # from a seed
    tested: list[str]


def scenarios() -> dict[str, Scenario]:
    def adjusted(traits: dict, **design) -> Scenario:
        study = partial(judged_study, judges={"judge": traits}, **design)
        return Scenario("adjusted", study, ["judge"])

    found = {}
    for prefix, twice in (("all twice", 1.0), ("quarter twice", 0.25)):
        for name, traits in JUDGES.items():
            found[f"{prefix}: {name}"] = adjusted(traits, twice=twice)
    for name, (traits, design) in STRAINS.items():
        found[f"steeper: {name}"] = adjusted(traits, **design)
    for name, (judges, tested) in SECOND_JUDGES.items():
        study = partial(judged_study, judges=judges, twice=0)
        found[f"once: {name}"] = Scenario("adjusted", study, list(judges)[:tested])
    for name, design in TASTES.items():
        study = partial(study_with_tastes, **{"judges": PANEL, "twice": 0} | design)
        found[f"own model: {name}"] = Scenario("own_model", study, list(PANEL))
    return found


def results(study: pd.DataFrame, test: str, tested: list[str]) -> pd.DataFrame:
    judges = list(study.loc[study["rater_kind"] == "llm", "rater"].unique())
    plan = resolved(Plan(), list(study["source"].unique()), judges, "the plan")
    return Judges(study, plan).test(Variant(), [test], tested)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")
    parser.add_argument("--interaction", action="store_true", help="run that test in its place")
    options = parser.parse_args()
    print(f"{'':50} {'judge':10} flagged  upward  no estimate   mean     SD  mean SE  seconds")
    for number, (name, scenario) in enumerate(scenarios().items()):
        if options.only not in name:
            continue
        test = "interaction" if options.interaction else scenario.test
        runs, start = [], time.process_time()
        with meter(name, options.runs) as advance:
            for run in range(options.runs):
                runs.append(results(scenario.study([number, run]), test, scenario.tested))
                advance(1)
        seconds = (time.process_time() - start) / options.runs
        for judge, table in pd.concat(runs).groupby("judge", sort=False):
            flagged, estimates = table["p_value"] < 0.05, table["estimate"]
            print(
                f"{name:50} {judge:10} {flagged.mean():7.1%} "
                f"{(flagged & estimates.gt(0)).mean():7.1%} {estimates.isna().mean():12.1%} "
                f"{estimates.mean():6.3f} {estimates.std():6.3f} "
                f"{table['std_error'].mean():8.3f} {seconds:8.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
