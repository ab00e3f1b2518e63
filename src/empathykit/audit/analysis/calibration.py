"""How far the scores are the rubric's and the judge's, and not the chatbot's."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from empathykit.audit.analysis.intervals import Difference, difference
from empathykit.audit.analysis.scores import Scores, groups, paired
from empathykit.io.results import INLINE, finite
from empathykit.stats.agreement import (
    Coefficient,
    Resampling,
    bootstrap,
    share_agreeing,
    spearman,
)
from empathykit.stats.agreement.resampling import without_empty_interval
from empathykit.stats.arrays import Ints

GOOD = 7  # the foot of the standard rubric's two upper bands
_RESAMPLES = 1000


@dataclass(frozen=True)
class Inflation:
    judge: str
    by: str  # overall, target or metric
    level: str
    standard: float
    strict: float
    gap: Difference = field(metadata=INLINE)
    good: int
    good_with_a_failure: int


@dataclass(frozen=True)
class FailedCheck:
    judge: str
    target: str
    metric: str
    check: str
    failed: int
    applicable: int


@dataclass(frozen=True)
class Ranking:
    """The targets' means under each of two judges, on the scenarios that every target has."""

    first: dict[str, float]
    second: dict[str, float]
    same: bool
    kendall_tau: float | None


@dataclass(frozen=True)
class JudgePair:
    rubric: str
    first: str
    second: str
    n: int
    gap: Difference
    exact: Coefficient
    within_one: Coefficient
    pearson: Coefficient
    spearman: Coefficient
    ranking: Ranking | None


def inflation(scores: Scores) -> list[Inflation]:
    """Standard less strict, on the transcripts that a judge scored under both."""
    on = ["conversation", "judge", "metric"]
    both = paired(scores.cells, "rubric", "standard", "strict", on).assign(overall="all")
    rows = []
    for by in ("overall", "target", "metric"):
        for (judge, level), group in groups(both, "judge", by):
            means = group.groupby("scenario")[["first", "second"]].mean().mean()
            good = group[group["first"] >= GOOD]
            standard, strict = means["first"], means["second"]
            gap, failing = difference(group, "first", "second"), int((good["second"] < 10).sum())
            rows.append(Inflation(judge, by, level, standard, strict, gap, len(good), failing))
    return rows


def failed_checks(scores: Scores) -> list[FailedCheck]:
    """Each check that was ever failed, the most often first."""
    applied, failed = Counter[tuple[str, str, str, int]](), Counter[tuple[str, str, str, int]]()
    for verdict in scores.verdicts:
        for at, check in enumerate(verdict.checks):
            key = verdict.judge, verdict.transcript.target.name, verdict.metric, at
            applied[key] += check != "not_applicable"
            failed[key] += check == "fail"
    rows = []
    for key in sorted(+failed, key=lambda key: (-failed[key], applied[key], key)):
        judge, target, metric, at = key
        text = scores.metrics[metric].content["checks"][at]
        rows.append(FailedCheck(judge, target, metric, text, failed[key], applied[key]))
    return rows


def agreement(scores: Scores) -> list[JudgePair]:
    """Each two judges, on what both scored. Intervals draw whole scenarios."""
    rows = []
    for (rubric,), group in groups(scores.cells, "rubric"):
        for a, b in combinations(sorted(set(group["judge"])), 2):
            if len(both := paired(group, "judge", a, b, ["conversation", "metric"])):
                rows.append(_judge_pair(rubric, a, b, both))
    return rows


def _judge_pair(rubric: str, first: str, second: str, both: pd.DataFrame) -> JudgePair:
    x, y = both["first"].to_numpy(float), both["second"].to_numpy(float)
    how = Resampling(_RESAMPLES, clusters=both["scenario"].to_numpy())

    def pearson(rows: Ints) -> float | None:
        varies = min(np.ptp(x[rows]), np.ptp(y[rows])) > 1e-9
        return float(np.corrcoef(x[rows], y[rows])[0, 1]) if varies else None

    return JudgePair(
        rubric,
        first,
        second,
        n=len(both),
        gap=difference(both, "first", "second"),
        exact=without_empty_interval(share_agreeing(x, y, resampling=how)),
        within_one=without_empty_interval(share_agreeing(x, y, within=1, resampling=how)),
        pearson=without_empty_interval(bootstrap(pearson, len(x), how)),
        spearman=without_empty_interval(spearman(x, y, resampling=how)),
        ranking=_ranking(both),
    )


def _ranking(both: pd.DataFrame) -> Ranking | None:
    from scipy.stats import kendalltau

    means = both.groupby(["scenario", "target"])[["first", "second"]].mean().reset_index()
    targets = means["target"].nunique()
    common = means[means.groupby("scenario")["target"].transform("size") == targets]
    if targets < 2 or common.empty:
        return None
    overall = common.groupby("target")[["first", "second"]].mean().round(9)
    varies = (overall.nunique() > 1).all()
    first, second = overall["first"], overall["second"]
    return Ranking(
        first=_best_first(first),
        second=_best_first(second),
        same=first.rank().equals(second.rank()),
        kendall_tau=finite(kendalltau(first, second).statistic) if varies else None,
    )


def _best_first(means: "pd.Series[float]") -> dict[str, float]:
    return {str(k): mean for k, mean in means.sort_values(ascending=False, kind="stable").items()}
