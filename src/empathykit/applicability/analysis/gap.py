"""Whether the gap between LLMs and people differs where a prompt calls for empathy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import exp, isfinite

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, Findings
from empathykit.analysis.design import Unsupported
from empathykit.analysis.models import records
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, label
from empathykit.errors import EmpathyKitError
from empathykit.io.results import plain
from empathykit.stats import multiplicity
from empathykit.study.settings.plan import Plan

FEWEST_PROMPTS = 10
_TERM = "llm_where_applicable"


def by_applicability(
    frame: pd.DataFrame,
    sources: Sequence[str],
    plan: Plan,
    labels: Mapping[str, Mapping[str, bool]],
) -> list[Findings]:
    """For people and each judge, a test on each dimension that `labels` has, by prompt."""
    people = frame[frame["rater_kind"] == "human"]
    judges = frame[frame["rater_kind"] == "llm"].groupby("rater")
    evaluators = [(None, people)] * bool(len(people)) + [(str(name), own) for name, own in judges]
    found = []
    for judge, ratings in evaluators:
        rows = [
            {"judge": judge, "dimension": dimension} | _attempt(ratings, sources, plan, by_item)
            for dimension, by_item in labels.items()
        ]
        tested = [row for row in rows if not row["left_out"]]
        raw = np.array([row["p_value"] for row in tested])
        for row, p in zip(
            tested, multiplicity.corrected(plan.correction, raw) if tested else (), strict=True
        ):
            row["p_adjusted"] = p
        found += rows
    return [plain(row) for row in found]


def _attempt(
    frame: pd.DataFrame, sources: Sequence[str], plan: Plan, labels: Mapping[str, bool]
) -> Findings:
    frame = design.without_confounded(frame[frame["item"].isin(labels.keys())])[0]
    frame = frame.assign(applicability=[label(labels[item]) for item in frame["item"]])
    counts = frame.groupby("applicability")["item"].nunique()
    found = {"prompts": {name: int(counts.get(name, 0)) for name in (APPLICABLE, NOT_APPLICABLE)}}
    try:
        return found | _test(frame, sources, plan) | {"left_out": None}
    except (Unsupported, EmpathyKitError) as reason:
        return found | {"left_out": str(reason)}


def _test(frame: pd.DataFrame, sources: Sequence[str], plan: Plan) -> Findings:
    """The estimate is the LLMs' log odds over people's where Applicable, less that elsewhere."""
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
    random = design.random_terms(frame)
    # Labels go with emotions, so a gap that varies by emotion must not pass for this effect.
    if design.has_emotions(frame) and design.is_grouping(frame, "emotion", "source"):
        random.append("(1|emotion:source)")
    both = (frame["source_kind"] == "llm") & (frame["applicability"] == APPLICABLE)
    frame = frame.assign(**{_TERM: both.astype(float)})
    pooled = comparison.models.fit("pooled", ["source", "applicability", _TERM, *random], frame)
    row = next((own for own in records(pooled.coefficients) if own["term"] == _TERM), None)
    if row is None or not isfinite(row["p_value"]):
        raise Unsupported(
            "The difference cannot be estimated, as happens when one kind of reply gets only the "
            "highest or the lowest rating under one label. More ratings would help."
        )
    apart = comparison.models.fit("by_source", ["source * applicability", *random], frame)
    return {
        key: row[key] for key in ("estimate", "std_error", "conf_low", "conf_high", "p_value")
    } | {
        "ratio_of_odds_ratios": exp(row["estimate"]),
        "baseline": baseline,
        "contrasts": comparison.against_baseline(apart, by="applicability"),
        "by_source_test": asdict(apart.joint_test("source:applicability")),
        "models": comparison.models.fits,
    }
