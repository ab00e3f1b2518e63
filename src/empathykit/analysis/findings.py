"""All findings of one set of ratings."""

from collections.abc import Callable
from functools import partial
from math import exp, isfinite

import pandas as pd

from empathykit.analysis import responses
from empathykit.analysis.comparison import Findings
from empathykit.analysis.differences import differences
from empathykit.analysis.favoring.gaps import Variant
from empathykit.analysis.favoring.interaction import TERM, Interaction
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.models import records
from empathykit.analysis.ratings import Ratings
from empathykit.io.results import plain
from empathykit.parallel.workers import run_all
from empathykit.study.settings.plan import Plan

_MANY_RATINGS = 6000
_VARIANTS = {
    "tests": Variant(),
    "with_length": Variant(length=True),
    "by_emotion": Variant(by_emotion=True),
}


def analyse(ratings: Ratings, plan: Plan) -> Findings:
    """People's findings stand at the top level, and each judge's, in that shape, under `judges`.

    The plan is resolved against the ratings.
    """
    everyone = ratings.in_order(with_excluded=True)
    frame = everyone[~everyone["excluded"]]
    names = sorted(set(frame.loc[frame["rater_kind"] == "llm", "rater"]))
    tasks: dict[tuple[str, str], Callable[[], Findings]] = {}
    if frame["rater_kind"].eq("human").any():
        people = everyone[everyone["rater_kind"] == "human"]
        tasks["people", ""] = partial(differences, ratings, people, plan, is_judge=False)
    for name in names:
        rows = everyone[everyone["rater"] == name]
        tasks["judge", name] = partial(differences, ratings, rows, plan, is_judge=True)
    for key, variant in _VARIANTS.items() if names else ():
        tasks["favoring", key] = partial(_favoring, ratings.as_merit(frame), plan, variant)
    made = run_all("Fitting models", list(tasks.values()), share=is_long(ratings))
    done = dict(zip(tasks, made, strict=True))

    findings = done.get(("people", ""), {"n": 0, "counts": {}, "models": {}})
    judges = {name: done["judge", name] for name in names}
    favoring = {key: found for (kind, key), found in done.items() if kind == "favoring"}
    for name, own in judges.items():
        for found in favoring.values():
            for part, added in found["judges"][name].items():
                own[part] = own[part] | added if part in own else added
    about = {
        "simulated": ratings.simulated,
        "labels": list(ratings.labels.values()),
        "label_values": list(ratings.labels),
        "plan": plan.model_dump(),
        "emotion_count": frame["emotion"].nunique(),
        "item_count": frame["item"].nunique(),
    }
    rest = {
        "judges": judges,
        "self_favoring": {key: found["rows"] for key, found in favoring.items()},
        "responses": responses.describe(ratings, frame),
        "examples": responses.examples(ratings, frame),
    }
    return {key: plain(value) for key, value in (about | findings | rest).items()}


def is_long(ratings: Ratings) -> bool:
    """Whether there is enough work to share among processes."""
    return bool(ratings.judges) and len(ratings.frame) >= _MANY_RATINGS


def _favoring(frame: pd.DataFrame, plan: Plan, variant: Variant) -> Findings:
    """The tests, and what they add to each judge's findings."""
    judges = Judges(frame, plan)
    rows, added = records(judges.test(variant)), {}
    for row in rows:
        if row["test"] == "interaction":
            fitted = judges.interaction(row["judge"])
            own = {"models": fitted.models.fits, "diagnostics": fitted.models.diagnostics}
            added[row["judge"]] = own | (_interaction(row, fitted) if variant == Variant() else {})
    return {"rows": rows, "judges": added}


def _interaction(row: Findings, fitted: Interaction) -> Findings:
    if not isfinite(row["estimate"]):
        return {"interaction": None, "left_out": {"interaction": row["note"]}}
    numbers = ("estimate", "std_error", "p_value", "conf_low", "conf_high", "note")
    return {
        "interaction": {"term": TERM, "statistic": row["estimate"] / row["std_error"]}
        | {key: row[key] for key in numbers}
        | {"ratio_of_odds_ratios": exp(row["estimate"])}
        | fitted.observed()
    }
