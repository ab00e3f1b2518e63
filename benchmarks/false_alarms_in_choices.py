"""How often the analysis of choices finds an effect where there is none.

    python benchmarks/false_alarms_in_choices.py [--runs 400] [--only TEXT] [--real FILE]

The rates are those of uncorrected tests at 5%. `--only` keeps the rows whose name has that text.
`--real` runs placebos on a table of comparisons, in place of the simulations.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from empathykit.analysis.choices import design
from empathykit.analysis.choices.favoring import ChoiceJudges
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.plans import resolved
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from choice_designs import Judge, Study, choices_of, evaluator


def contrasts(table):
    found = evaluator(table).preferences()
    for row in found.sources:
        yield "source", row.log_odds.p_value
    yield "pooled", found.pooled.log_odds.p_value
    yield "position", found.position.p_value


def preferences(study, judges, seed):
    return contrasts(study.table(seed, judges))


def clustered(study, seed):
    """As in a study of many linked raters, but smaller."""
    with patch.object(design, "MOST_TIED", 0):
        yield from preferences(study, None, seed)


def favour(table, tests):
    choices = choices_of(table)
    plan = resolved(Plan(baseline=choices.sources[0]), choices.sources, choices.judges, "")
    found = ChoiceJudges(choices, plan).test(Variant(), tests)
    return zip(found["judge"] + " " + found["test"], found["p_value"], strict=True)


def favoring(study, judges, tests, seed):
    return favour(study.table(seed, judges), tests)


def relabelled(table, seed, prompts=50, sources=3):
    """Some prompts, each with its replies' names shuffled, and each pair's sides at random."""
    random = np.random.default_rng(seed)
    shown = pd.concat([table["first"], table["second"]]).value_counts().index
    kept = [shown[0], *random.choice(shown[1:], sources - 1, replace=False)]
    rows = table[table["first"].isin(kept) & table["second"].isin(kept)]
    rows = rows[rows["item"].isin(random.permutation(rows["item"].unique())[:prompts])].copy()
    names = {
        i: dict(zip(kept, random.permutation(["human", *"ab"]), strict=True))
        for i in rows["item"].unique()
    }
    for side in "first", "second":
        rows[side] = [names[i][source] for i, source in zip(rows["item"], rows[side], strict=True)]
    rows = rows.drop(columns=["condition", "words_first", "words_second"], errors="ignore")
    if rows["rater_kind"].eq("llm").all():  # its position effect is real
        return ((term, p) for term, p in contrasts(rows) if term != "position")
    turned = rows.rename(columns={"first": "second", "second": "first"})
    turned["choice"] = rows["choice"].replace({"first": "second", "second": "first"})
    is_turned = random.random(len(rows)) < 0.5
    return contrasts(pd.concat([rows[~is_turned], turned[is_turned]]))


def people_as_judge(table, seed):
    """A third of the people stand in for a judge, and one of the sources for the human reply."""
    random = np.random.default_rng(seed)
    is_judge = table["rater"].isin(random.permutation(table["rater"].unique())[::3])
    rows = table.replace(random.choice(table["first"].unique()), "human")
    rows.loc[is_judge, ["rater", "rater_kind"]] = "judge", "llm"
    return favour(rows, ["interaction", "adjusted"])


def placebos(path):
    table = pd.read_csv(path)
    people = table[table["rater_kind"] == "human"]
    rows = {
        name: partial(relabelled, own) for name, own in table.drop(people.index).groupby("rater")
    }
    if len(people):
        rows["people"] = partial(relabelled, people, prompts=160)
        rows["people as a judge"] = partial(people_as_judge, people)
    return rows


MANY = Study(raters=30, items=90, taste=0.7, habit=0.4)
KINDS = {"taste": 0.3, "kind_taste": 1}
FEW = Study(raters=4, items=40, times=4, taste=0.7, habit=0.4)
JUDGED = Study(raters=0, items=60, all_pairs=True, response=1)
GAP = Study(60, 300, (0, 0.8, 0.8), response=1, taste=0.7, habit=0.4, tie=0.3)
MODELS = Study(40, 150, (0, 1, 0, 0.5, 0, 0.3, 0), response=1, taste=0.5)
SHARP = {"decisive": Judge(2.2, position=1), "partial": Judge(favours={"a": 0.7, "b": 0.7})}
OWN = {"a": Judge(2.2, position=1, taste=0.3)}
ROWS = {
    "30 raters": partial(preferences, MANY, None),
    "30 raters, a taste for all LLMs, ties, length": partial(
        preferences, replace(MANY, **KINDS, tie=0.5, length=3), None
    ),
    "10 raters": partial(preferences, replace(MANY, raters=10), None),
    "4 raters": partial(preferences, FEW, None),
    "4 raters, a taste for all LLMs": partial(preferences, replace(FEW, **KINDS), None),
    "60 raters, clustered": partial(clustered, replace(MANY, raters=60, items=150, tie=0.5)),
    "a judge in both orders": partial(preferences, JUDGED, {"j": Judge(noise=0.6, quirk=0.5)}),
    "a judge with no noise": partial(preferences, JUDGED, {"j": Judge(noise=0, quirk=0.5)}),
    "favoring, 60 raters": partial(favoring, GAP, SHARP, ["interaction", "adjusted"]),
    "favoring, 4 raters": partial(
        favoring, replace(GAP, raters=4, items=150, times=4), SHARP, ["adjusted"]
    ),
    "favoring, own model against people": partial(favoring, MODELS, OWN, ["own_model"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--only", default="")
    parser.add_argument("--real", type=Path)
    options = parser.parse_args()
    for name, p_values in (placebos(options.real) if options.real else ROWS).items():
        if options.only not in name:
            continue
        alarms = defaultdict(list)
        with meter(name, options.runs) as advance:
            for seed in range(options.runs):
                for term, p in p_values(seed):
                    if pd.notna(p):
                        alarms[term].append(p < 0.05)
                advance(1)
        rates = (f"{term} {np.mean(found):.1%} of {len(found)}" for term, found in alarms.items())
        print(f"{name:46}", *rates, sep="  ", flush=True)


if __name__ == "__main__":
    main()
