"""Whether the gap between LLMs and people differs where a prompt calls for empathy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import exp, isfinite

import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.models import Model
from empathykit.analysis.rows import corrected
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, label
from empathykit.errors import EmpathyKitError
from empathykit.io.results import INLINE, finite
from empathykit.stats import JointTest
from empathykit.study.settings.plan import Plan

FEWEST_PROMPTS = 10
_TERM = "llm_where_applicable"


@dataclass(frozen=True)
class Gap:
    """The estimate is the LLMs' log odds over people's where Applicable, less that elsewhere."""

    estimate: float
    std_error: float | None
    conf_low: float | None
    conf_high: float | None
    p_value: float
    p_adjusted: float | None
    ratio_of_odds_ratios: float
    baseline: str
    contrasts: list[Contrast]
    by_source_test: JointTest
    models: dict[str, Model]


@dataclass(frozen=True)
class GapTest:
    judge: str | None
    dimension: str
    prompts: dict[str, int]  # by label
    gap: Gap | None = field(default=None, metadata=INLINE)
    left_out: str | None = None  # why there is no gap


def by_applicability(
    frame: pd.DataFrame,
    sources: Sequence[str],
    plan: Plan,
    labels: Mapping[str, Mapping[str, bool]],
) -> list[GapTest]:
    """For people and each judge, a test on each dimension that `labels` has, by prompt."""
    people = frame[frame["rater_kind"] == "human"]
    by_judge: dict[str | None, pd.DataFrame] = {} if people.empty else {None: people}
    for name, rows in frame[frame["rater_kind"] == "llm"].groupby("rater"):
        by_judge[str(name)] = rows
    found = []
    for judge, ratings in by_judge.items():
        tests = []
        for dimension, by_item in labels.items():
            rows = design.without_confounded(ratings[ratings["item"].isin(by_item.keys())])[0]
            rows = rows.assign(applicability=[label(by_item[item]) for item in rows["item"]])
            test = GapTest(judge, dimension, _prompts(rows))
            try:
                tests.append(replace(test, gap=_gap(rows, sources, plan)))
            except (Unsupported, EmpathyKitError) as reason:
                tests.append(replace(test, left_out=str(reason)))
        family = corrected(plan.correction, [t.gap.p_value if t.gap else None for t in tests])
        for test, p in zip(tests, family, strict=True):
            found.append(replace(test, gap=replace(test.gap, p_adjusted=p)) if test.gap else test)
    return found


def _prompts(frame: pd.DataFrame) -> dict[str, int]:
    counts = frame.groupby("applicability")["item"].nunique()
    return {name: int(counts.get(name, 0)) for name in (APPLICABLE, NOT_APPLICABLE)}


def _gap(frame: pd.DataFrame, sources: Sequence[str], plan: Plan) -> Gap:
    cells = frame.groupby(["applicability", "source_kind"])["item"].nunique()
    if len(cells) < 4 or cells.min() < FEWEST_PROMPTS:
        raise Unsupported(
            f"This needs rated human and LLM replies to at least {FEWEST_PROMPTS} prompts of each "
            "label. Label and rate more prompts, of both kinds."
        )
    design.require_comparable(frame)
    humans = [s for s in sources if s in set(frame.loc[frame["source_kind"] == "human", "source"])]
    baseline = plan.baseline if plan.baseline in humans else humans[0]
    comparison = Comparison(frame, list(sources), baseline, plan)
    both = (frame["source_kind"] == "llm") & (frame["applicability"] == APPLICABLE)
    frame = frame.assign(**{_TERM: both.astype(float)})
    # Labels go with emotions, so a gap that varies by emotion must not pass for this effect.
    terms = model_terms(frame, added=["applicability", _TERM], emotion="by_source_if_repeated")
    pooled = comparison.models.fit("pooled", terms, frame)
    allowance = comparison.models.allowance(pooled, by="applicability", interaction=True)
    coefficients = allowance.of_table(pooled.coefficients)
    row = next((r for r in coefficients.to_dict("records") if r["term"] == _TERM), None)
    if row is None or not isfinite(row["p_value"]):
        raise Unsupported(
            "The difference cannot be estimated, as happens when one kind of reply gets only the "
            "highest or the lowest rating under one label. More ratings would help."
        )
    terms = model_terms(frame, by="applicability", emotion="by_source_if_repeated")
    apart = comparison.models.fit("by_source", terms, frame)
    return Gap(
        estimate=row["estimate"],
        std_error=finite(row["std_error"]),
        conf_low=finite(row["conf_low"]),
        conf_high=finite(row["conf_high"]),
        p_value=row["p_value"],
        p_adjusted=None,
        ratio_of_odds_ratios=exp(row["estimate"]),
        baseline=baseline,
        contrasts=comparison.against_baseline(apart, by="applicability"),
        by_source_test=comparison.joint_test(apart, "applicability"),
        models=comparison.models.fits,
    )
