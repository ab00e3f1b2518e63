"""Whether `power` gives the rate at which the report finds an effect, in each 2 x 2 design.

    python benchmarks/power_designs.py [--runs 400] [--studies 400] [--slider] [--null]
        [--only SOURCE-CONDITION]

`power` makes --runs simulations for each test. Apart from it, the lists that `assign` stores are
rated --studies times by the crowd below, which uses no code of the kit's, and each table goes
through `compare`, which gives the report's contrasts. With --null, only `power --effect 0` is run.
--only keeps one design, such as within-between, and may be repeated.
"""

import argparse
import io
import tempfile
from contextlib import redirect_stderr, suppress
from itertools import product
from math import hypot, pi, sqrt
from pathlib import Path

import numpy as np
import pandas as pd

from empathykit import EmpathyKitError, Study, compare
from empathykit.study.store import Store

MIXES = list(product(("between", "within"), repeat=2))
TERMS = {"source": "source", "condition": "condition", "interaction": "source:condition"}
DESIGN = """
[sources]
vary = "{}"
[conditions]
vary = "{}"
levels = {{ first = {{ text = "One label." }}, second = {{ text = "Another." }} }}
[crowd]
responses_per_rater = 8
"""
# The defaults in docs/power.md, stretched as it says for a response_ratio of 0.55.
STRETCH = hypot(1, 0.55)
THRESHOLDS = STRETCH * np.array([-2.007, 0.116])
SDS = {("rater",): 0.930, ("item",): 0.399, ("emotion",): 0.318}
SDS |= {("item", "source", "condition"): 0.2, ("item", "source"): 1.7 * 0.55 / STRETCH}
PREFERENCE = 0.3


def prepared(folder: Path, ways: tuple[str, str], slider: bool) -> tuple[Study, pd.DataFrame]:
    """A study of 64 prompts and one model, and a row for each screen of its lists."""
    study = Study.init(folder)
    (folder / "generation/models.toml").write_text("")
    scale = "[scale]\nslider = [0, 100]" if slider else ""
    (folder / "study/design.toml").write_text(DESIGN.format(*ways) + scale)
    study.items(folder / "data/sample.csv")
    replies = study.table("responses")[["item"]].assign(response="A reply.")
    replies.to_csv(folder / "replies.csv", index=False)
    study.import_responses(folder / "replies.csv", "model")
    study.assign()
    store = Store(folder)
    contents = store.load()
    responses = {response.id: response for response in contents.responses.values()}
    rows = [
        (each.id, responses[name].item, responses[name].source, condition)
        for each in store.lists.read()
        for name, condition in each.shown
    ]
    screens = pd.DataFrame(rows, columns=["rater", "item", "source", "condition"])
    return study, screens.assign(emotion=[contents.items[i].emotion for i in screens["item"]])


def rated(screens, ways, test, effect, slider, random) -> pd.DataFrame:
    within = [f for f, way in zip(("source", "condition"), ways, strict=True) if way == "within"]
    sds = SDS | {("rater", factor): PREFERENCE for factor in within}
    is_model, is_second = screens["source"].eq("model"), screens["condition"].eq("second")
    moved = {"source": is_model, "condition": is_second, "interaction": is_model & is_second}
    latent = effect * moved[test].to_numpy()
    for columns, sd in sds.items():
        groups = screens.groupby(list(columns)).ngroup().to_numpy()
        latent = latent + random.normal(0, sd, groups.max() + 1)[groups]
    latent = STRETCH * latent + random.logistic(size=len(latent))
    if not slider:
        return screens.assign(rating=np.digitize(latent, THRESHOLDS) + 1)
    spread = hypot(STRETCH * hypot(*sds.values()), pi / sqrt(3))
    return screens.assign(rating=np.clip(50 + 25 * latent / spread, 0, 100).round())


def p_value(ratings: pd.DataFrame, test: str) -> float:
    """NaN where the report has no result."""
    with redirect_stderr(io.StringIO()), suppress(EmpathyKitError):
        table = compare(ratings)
        return table.loc[table["term"] == TERMS[test], "p_value"].min()
    return np.nan


def effect_for(ways: tuple[str, str], test: str) -> float:
    """In log odds. Each gives a power near the middle, where a mistake would show most."""
    if test == "interaction":
        return 1.2 if "within" in ways else 1.8
    return 0.9 if ways[test == "condition"] == "between" else 0.6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--slider", action="store_true")
    parser.add_argument("--null", action="store_true")
    parser.add_argument("--only", action="append", choices=list(map("-".join, MIXES)))
    options = parser.parse_args()
    pairs = []
    for mix, ways in enumerate(MIXES):
        if options.only and "-".join(ways) not in options.only:
            continue
        with tempfile.TemporaryDirectory() as folder:
            study, screens = prepared(Path(folder), ways, options.slider)
            for seed, test in enumerate(TERMS, 3 * mix):
                effect = 0 if options.null else effect_for(ways, test)
                said = study.power(effect, test=test, runs=options.runs, seed=seed, workers=1)
                line = f"source {ways[0]:8} condition {ways[1]:8} {test:12} {effect:.1f}  "
                line += f"power {said.power:.1%} ({said.to_dict()['failed']} failed)"
                found = np.nan
                if not options.null:
                    random = np.random.default_rng([seed, 1_000_000])
                    tables = (
                        rated(screens, ways, test, effect, options.slider, random)
                        for _ in range(options.studies)
                    )
                    p_values = np.array([p_value(table, test) for table in tables])
                    found = np.mean(p_values < 0.05)
                    line += f", report {found:.1%} ({np.isnan(p_values).sum()} failed)"
                pairs.append((said.power, found))
                print(line, flush=True)
    said, found = np.array(pairs).T
    print(
        f"Mean: power {said.mean():.1%}" + ("" if options.null else f", report {found.mean():.1%}")
    )
    if not options.null:
        errors = np.sqrt(said * (1 - said) / options.runs + found * (1 - found) / options.studies)
        print(f"The largest gap is {np.abs((said - found) / errors).max():.1f} Monte Carlo errors.")


if __name__ == "__main__":
    main()
