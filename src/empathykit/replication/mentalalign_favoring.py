"""The kit's self-favoring tests on MentalAlign's judges, and how each judge uses the scale."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from empathykit.analysis.favoring.judges import Judges
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.plans import resolved
from empathykit.analysis.ratings import Ratings
from empathykit.analysis.rows import records
from empathykit.io.results import INLINE, finite
from empathykit.parallel.workers import run_all
from empathykit.replication.mentalalign_data import (
    DIMENSIONS,
    EXPERTS,
    HUMAN_SOURCE,
    JUDGES,
    SCALE,
    SOURCES,
)
from empathykit.report.inputs import Inputs
from empathykit.report.results import Results
from empathykit.report.writing import analysed
from empathykit.study.settings.plan import Plan

# Only gpt-4o is both a judge and a source. The other judges are kin to a source, and no more.
FAMILIES = {
    "anthropic": ["claude-3.7-sonnet", "claude-3.5-haiku"],
    "google": ["gemini-2.5-flash", "gemini-2.0-flash"],
    "openai": ["gpt-4o", "o4-mini", "gpt-4o-mini"],
}
_SOURCES = list(SOURCES.values())
_PLAN = resolved(Plan(baseline=HUMAN_SOURCE, families=FAMILIES), _SOURCES, JUDGES, "MentalAlign")
_OTHER_DIMENSIONS = DIMENSIONS[1:]


@dataclass(frozen=True)
class DimensionTest:
    dimension: str
    result: FavoringTest = field(metadata=INLINE)


@dataclass(frozen=True)
class ScaleUse:
    """The correlations are within sources, so they show agreement on single replies."""

    dimension: str
    judge: str
    highest_mean: float | None  # of any source
    top_share: float | None  # of its ratings of LLM replies that are the highest label
    experts_top_share: float | None
    with_experts: float | None
    with_judges: float | None  # the mean over the other three


def on_empathy(ratings: pd.DataFrame) -> Results:
    """All that the main report finds, of which the page shows the section on self-favoring."""
    empathy = _of_dimension(ratings, "empathy")
    return analysed(Inputs("Empathy", [empathy], _PLAN, flow=[]), empathy, ()).results


def on_every_dimension(ratings: pd.DataFrame, empathy: Results) -> list[DimensionTest]:
    tasks = [partial(_tests, _of_dimension(ratings, name)) for name in _OTHER_DIMENSIONS]
    others = run_all("Testing the other dimensions", tasks, share=len(tasks) > 1)
    found = {"empathy": empathy.self_favoring.tests or []}
    found.update(zip(_OTHER_DIMENSIONS, others, strict=True))
    return [DimensionTest(name, test) for name, tests in found.items() for test in tests]


def scale_use(ratings: pd.DataFrame) -> list[ScaleUse]:
    found = []
    for dimension in DIMENSIONS:
        rows = ratings[ratings["dimension"] == dimension]
        wide = rows.pivot(index=["source", "item"], columns="rater", values="rating")
        by_source = wide.groupby("source")
        correlations = (wide - by_source.transform("mean")).corr()
        of_llms = wide.drop(HUMAN_SOURCE)
        top_shares = of_llms.eq(SCALE[-1]).sum() / of_llms.count()
        found += [
            ScaleUse(
                dimension,
                judge,
                highest_mean=finite(by_source[judge].mean().max()),
                top_share=finite(top_shares[judge]),
                experts_top_share=finite(top_shares[EXPERTS]),
                with_experts=finite(correlations[judge][EXPERTS]),
                with_judges=finite(correlations[judge].drop([EXPERTS, judge]).mean()),
            )
            for judge in JUDGES
        ]
    return found


def _of_dimension(ratings: pd.DataFrame, name: str) -> Ratings:
    labels = {point: str(point) for point in SCALE}
    rows = ratings[ratings["dimension"] == name]
    return Ratings(rows, labels, _SOURCES, simulated=False, notes=[])


def _tests(ratings: Ratings) -> list[FavoringTest]:
    return records(Judges(ratings.in_order(), _PLAN).test(Variant()), FavoringTest)
