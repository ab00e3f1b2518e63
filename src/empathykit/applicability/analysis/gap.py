"""Whether the gap between LLMs and people differs where a prompt calls for empathy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import exp, isfinite

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Contrast
from empathykit.analysis.design import Unsupported, model_terms
from empathykit.analysis.missing.worst_cases import BY_SIGN, Conclusion, WorstCase, worst_of
from empathykit.analysis.models import Model
from empathykit.analysis.rows import corrected
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, TITLES, label
from empathykit.errors import EmpathyKitError
from empathykit.io.results import INLINE, finite
from empathykit.render.words import verdict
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


def worst_cases(
    frame: pd.DataFrame,
    sources: Sequence[str],
    plan: Plan,
    labels: Mapping[str, Mapping[str, bool]],
    failed: Mapping[str, Collection[str]],
    tests: Sequence[GapTest],
) -> dict[str, list[WorstCase]]:
    """By dimension, each test with the `failed` prompts labelled so as to move it most."""
    found: dict[str, list[WorstCase]] = {dimension: [] for dimension in failed}
    judges = frame["rater"].where(frame["rater_kind"] == "llm", "")
    for judge, rows in frame.groupby(judges) if failed else ():
        leads, observed = _leads(rows), [test for test in tests if (test.judge or "") == judge]
        extremes = []
        for sign in (1, -1):
            filled = {d: _stretching(sign * leads, labels[d], failed.get(d, ())) for d in labels}
            extremes.append(by_applicability(rows, sources, plan, filled))
        for test, *ends in zip(observed, *extremes, strict=True):
            if test.dimension in failed and any(each.gap for each in (test, *ends)):
                about = test.judge, "applicability", TITLES[test.dimension], "", "ratio"
                cases = [WorstCase(*about, _concluded(test), _concluded(end)) for end in ends]
                found[test.dimension].append(worst_of(cases, verdict(test.gap) if test.gap else 0))
    return found


def _leads(frame: pd.DataFrame) -> pd.Series:
    """For each prompt, how far its LLM replies lead its human ones, beyond the usual lead."""
    surprise = frame["rating"] - frame.groupby("source")["rating"].transform("mean")
    by_kind = surprise.groupby([frame["item"], frame["source_kind"]]).mean()
    means = by_kind.unstack().reindex(columns=["llm", "human"]).fillna(0)
    return means["llm"] - means["human"]


def _stretching(
    leads: pd.Series, labels: Mapping[str, bool], failed: Collection[str]
) -> dict[str, bool]:
    """The labels, with the failed prompts that lead most made Applicable and the rest not.

    They are cut where that makes the two labels' mean leads differ most, in standard errors.
    """
    lost = leads[leads.index.isin(failed)].sort_values(ascending=False)
    known = leads[leads.index.isin(labels)]
    applicable = known[[labels[item] for item in known.index]]
    counts = len(applicable) + np.arange(len(lost) + 1)
    sums = applicable.sum() + np.concatenate([[0], lost.cumsum()])
    size, total = len(known) + len(lost), known.sum() + lost.sum()
    spread = np.sqrt(np.maximum(counts * (size - counts), 1))
    is_testable = np.minimum(counts, size - counts) >= FEWEST_PROMPTS
    cut = np.argmax(np.where(is_testable, (sums * size - total * counts) / spread, -np.inf))
    return {**labels, **{item: bool(at < cut) for at, item in enumerate(lost.index)}}


def _concluded(test: GapTest) -> Conclusion:
    if (gap := test.gap) is None:
        return Conclusion(None, None, None, None, BY_SIGN[0])
    return Conclusion(
        gap.estimate, gap.std_error, gap.conf_low, gap.conf_high, BY_SIGN[verdict(gap)]
    )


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
