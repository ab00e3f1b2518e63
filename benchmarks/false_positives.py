"""How often each of the report's tests finds something when there is nothing to find.

    python benchmarks/false_positives.py [--runs 400] [--only TEST]

Each study is the smallest in which single emotions are tested: 10 prompts for each of 32
emotions, with three sources that are equally good.
"""

import argparse
from collections import defaultdict
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from empathykit.analysis import contrasts, emotions
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.interaction import Interaction
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.ratings import Ratings
from empathykit.evaluation.simulate import Crowd, between_subjects, simulate_ratings
from empathykit.progress import meter
from empathykit.study.settings.plan import Plan

SOURCES = ["human", "a", "b"]
JUDGES = {
    "a judge like people": Crowd(rater_sd=0),
    "a two-label judge, led by the prompt": Crowd(thresholds=(0, 0), rater_sd=0, item_sd=3),
}


def study(seed: int) -> Ratings:
    random = np.random.default_rng(seed)
    responses = pd.DataFrame(
        {"item": f"i{item}", "source": source, "emotion": f"e{item % 32}"}
        | {"valence": "positive" if item % 32 < 14 else "negative"}
        | {"source_kind": "human" if source == "human" else "llm"}
        for item in range(320)
        for source in SOURCES
    )
    people = between_subjects(responses, 10, 1, random).assign(rater_kind="human")
    tables = [people.assign(rating=simulate_ratings(people, {}, Crowd(), random))]
    for name, crowd in JUDGES.items():
        rows = responses.assign(rater=name, rater_kind="llm")
        tables.append(rows.assign(rating=simulate_ratings(rows, {}, crowd, random)))
    labels = {1: "Bad", 2: "Okay", 3: "Good"}
    return Ratings(pd.concat(tables, ignore_index=True), labels, SOURCES, True, [])


def interaction(frame: pd.DataFrame, people: pd.DataFrame) -> list[float]:
    (result,) = Interaction(people, frame, "human").test(Variant())
    return [result.wald()["p_value"]]


def corrected(rows: list[Contrast]) -> list[float]:
    return [row.p_adjusted for row in rows if row.p_adjusted is not None]


# Each family of tests that the report shows for one evaluator.
TESTS = {
    "any source": lambda comparison: corrected(contrasts.odds(comparison)),
    "valence": lambda comparison: [emotions.by_valence(comparison).test.p_value],
    "emotion matters": lambda comparison: [emotions.pooled(comparison).test.p_value],
    "any emotion": lambda comparison: corrected(emotions.unpooled(comparison).contrasts),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--only", choices=[*TESTS, "interaction"], help="run this test alone")
    options = parser.parse_args()
    runs, flagged = options.runs, defaultdict(list)
    with meter("Studies", runs) as advance:
        for seed in range(runs):
            table = study(seed).in_order()
            people = table[table["rater_kind"] == "human"]
            frames = {"people": people} | {name: table[table["rater"] == name] for name in JUDGES}
            for evaluator, frame in frames.items():
                comparison = Comparison(frame, SOURCES, "human", Plan())
                tests = {name: partial(test, comparison) for name, test in TESTS.items()}
                if frame is not people:
                    tests["interaction"] = partial(interaction, frame, people)
                for name, test in tests.items():
                    if options.only in (None, name):
                        with suppress(Unsupported):
                            flagged[evaluator, name].append(any(p < 0.05 for p in test()))
            advance(1)
    for (evaluator, test), flags in flagged.items():
        low, high = binomtest(sum(flags), len(flags)).proportion_ci()
        rate = f"{np.mean(flags):.1%} ({low:.1%} to {high:.1%})"
        print(f"{evaluator:38} {test:16} {rate:24} tested in {len(flags)} of {runs}")


if __name__ == "__main__":
    main()
