"""All results of one set of ratings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from empathykit.analysis.design import Family, Unsupported, family_of
from empathykit.analysis.differences import Differences, OfJudge, differences
from empathykit.analysis.favoring.interaction import InteractionResult
from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.results import FavoringTest, Instrument, Placebo, SelfFavoring
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.missing.losses import Losses, losses_of
from empathykit.analysis.models import Diagnostics, Model
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.responses import Example, SourceResponses, describe, examples
from empathykit.analysis.rows import records
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.parallel.workers import run_all
from empathykit.study.settings.plan import Plan

_MANY_RATINGS = 6000
_VARIANTS = (Variant(), Variant(length=True), Variant(by_emotion=True))  # as in SelfFavoring


@dataclass(frozen=True)
class NoRatings:
    """The keys that people's results have even in a study with none."""

    n: int = 0
    counts: dict[str, list[int]] = field(default_factory=dict)
    models: dict[str, Model] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysis:
    simulated: bool
    labels: list[str]
    label_values: list[int]
    plan: Plan
    emotion_count: int
    item_count: int
    people: Differences | NoRatings = field(metadata=INLINE)
    judges: dict[str, Differences]
    self_favoring: SelfFavoring
    responses: list[SourceResponses]
    examples: list[Example]
    missing: Losses | None = field(metadata=OPTIONAL)  # if anything is


@dataclass(frozen=True)
class _Favoring:
    """One variant's tests, and by judge what its interaction adds to the judge's results."""

    tests: list[FavoringTest]
    models: dict[str, dict[str, Model]]
    diagnostics: dict[str, dict[str, Diagnostics]]
    interactions: dict[str, InteractionResult]
    instruments: list[Instrument] = field(default_factory=list)
    placebos: list[Placebo] = field(default_factory=list)


def analyse(ratings: Ratings, plan: Plan) -> Analysis:
    """The plan is resolved against the ratings."""
    everyone = ratings.in_order(with_excluded=True)
    frame = everyone[~everyone["excluded"]]
    names = sorted(set(frame.loc[frame["rater_kind"] == "llm", "rater"]))
    variants = _VARIANTS if names else ()
    tasks: dict[str | Variant | None, Callable[[], Any]] = {}  # None is the people's
    if frame["rater_kind"].eq("human").any():
        people = everyone[everyone["rater_kind"] == "human"]
        tasks[None] = partial(differences, ratings, people, plan, is_judge=False)
    for name in names:
        rows = everyone[everyone["rater"] == name]
        tasks[name] = partial(differences, ratings, rows, plan, is_judge=True)
    family = family_of(ratings)
    for variant in variants:
        tasks[variant] = partial(_favoring, ratings.as_merit(frame), plan, family, variant)
    made = run_all("Fitting models", list(tasks.values()), share=is_long(ratings))
    done = dict(zip(tasks, made, strict=True))

    favoring: list[_Favoring] = [done[variant] for variant in variants]
    return Analysis(
        simulated=ratings.simulated,
        labels=list(ratings.labels.values()),
        label_values=list(ratings.labels),
        plan=plan,
        emotion_count=frame["emotion"].nunique(),
        item_count=frame["item"].nunique(),
        people=done.get(None, NoRatings()),
        judges={name: _with_interaction(name, done[name], favoring) for name in names},
        self_favoring=_self_favoring(*favoring) if favoring else SelfFavoring(),
        responses=describe(ratings, frame),
        examples=examples(ratings, frame),
        missing=losses_of(ratings, plan, favoring[0].tests if favoring else [], is_long(ratings)),
    )


def is_long(ratings: Ratings) -> bool:
    """Whether there is enough work to share among processes."""
    return bool(ratings.judges) and len(ratings.frame) >= _MANY_RATINGS


def _favoring(frame: pd.DataFrame, plan: Plan, family: Family, variant: Variant) -> _Favoring:
    judges = Judges(frame, plan, family)
    found = _Favoring(records(judges.test(variant), FavoringTest), {}, {}, {})
    for row in found.tests:
        if row.test == "interaction":
            try:
                fitted = judges.interaction(row.judge)
            except Unsupported:  # the row's note says why
                continue
            found.models[row.judge] = fitted.models.fits
            found.diagnostics[row.judge] = fitted.models.diagnostics
            if variant == Variant() and row.estimate is not None:
                found.interactions[row.judge] = fitted.described(row)
    if variant == Variant():
        return replace(found, instruments=judges.instruments(), placebos=judges.placebos())
    return found


def _self_favoring(plain: _Favoring, with_length: _Favoring, by_emotion: _Favoring) -> SelfFavoring:
    rows = plain.tests, with_length.tests, by_emotion.tests
    return SelfFavoring(*rows, plain.instruments, plain.placebos)


def _with_interaction(judge: str, found: Differences, variants: list[_Favoring]) -> Differences:
    models, diagnostics, left_out = found.models, found.diagnostics, found.left_out
    for variant in variants:
        models = models | variant.models.get(judge, {})
        diagnostics = diagnostics | variant.diagnostics.get(judge, {})
    overall = variants[0]
    if (interaction := overall.interactions.get(judge)) is None:
        row = next(r for r in overall.tests if r.judge == judge and r.test == "interaction")
        left_out = left_out | {"interaction": row.note}
    of_judge = OfJudge(interaction)
    return replace(
        found, models=models, diagnostics=diagnostics, left_out=left_out, of_judge=of_judge
    )
