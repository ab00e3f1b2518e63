"""Whether the worst case bounds what complete ratings would have shown, and when it comes first.

python benchmarks/worst_cases.py [RUNS]
"""

import contextlib
import io
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from judged_studies import judged_study

import empathykit
from empathykit.analysis.agreement.with_people import agreement_with_people
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.missing.losses import losses_of
from empathykit.analysis.plans import under_plan
from empathykit.analysis.ratings import Reading
from empathykit.analysis.rows import records
from empathykit.study.settings.plan import Plan


def filtered(table, chance):
    mean = table.groupby(["item", "source"])["rating"].transform("mean")
    draw = chance.groupby(table["item"]).transform("first")
    return table["source"].eq("gpt") & (mean < 2.1) & (draw < 0.8)


def judge(table):
    return table["rater"].eq("opal")


FAULTS = {
    "A filter stops most of the LLM's worst replies": filtered,
    "The judge fails on half of its lowest ratings": lambda t, chance: (
        judge(t) & t["rating"].eq(1) & (chance < 0.5)
    ),
    "The judge fails on half of the human replies that it would rate highest": lambda t, chance: (
        judge(t) & t["source"].eq("human") & t["rating"].eq(3) & (chance < 0.5)
    ),
    "The judge fails on 1% at random": lambda t, chance: judge(t) & (chance < 0.01),
}


def read(table):
    planned = under_plan(table, Reading(), Plan(), "plan")
    ratings = planned.parts[0]
    tests = Judges(ratings.in_order(), planned.plan).test(Variant(), ["adjusted"])
    return ratings, planned.plan, records(tests, FavoringTest)


def truths(table):
    """Each conclusion's estimate from the complete ratings."""
    ratings, _, tests = read(table)
    rows = empathykit.compare(table).query("term == 'source'")
    found = {(row.evaluator, "source"): row.estimate for row in rows.itertuples()}
    (agreement,) = agreement_with_people(ratings.in_order(), ratings.labels)
    found["opal", "agreement"] = agreement.kappa_single.value
    return found | {("opal", "adjusted"): tests[0].estimate}


def main(runs):
    first, beyond, cases = (dict.fromkeys(FAULTS, 0) for _ in range(3))
    for seed in range(runs):
        quality = {"human": 0, "gpt": 0.4 * (seed % 2)}
        table = judged_study(seed, {"opal": {"slope": 2}}, 150, quality=quality, emotions=1)
        chance = table["rating"] * 0 + np.random.default_rng(seed).random(len(table))
        with contextlib.redirect_stderr(io.StringIO()):
            truth = truths(table)
            for name, fault in FAULTS.items():
                seen = table.assign(rating=table["rating"].mask(fault(table, chance)))
                if not (losses := losses_of(*read(seen), share=False)):
                    continue
                first[name] += losses.comes_first
                for case in losses.worst_cases:
                    true = truth[case.judge or "people", case.term]
                    if None not in (true, case.observed.estimate, case.worst.estimate):
                        side = np.sign(case.worst.estimate - case.observed.estimate)
                        cases[name] += 1
                        beyond[name] += side * (true - case.worst.estimate) > 1e-9
    print("| Fault | Said first | Truth beyond the worst case |\n|---|--:|--:|")
    for name in FAULTS:
        print(f"| {name} | {first[name]} of {runs} | {beyond[name]} of {cases[name]} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
