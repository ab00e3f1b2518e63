"""Each target's mean scores. Judges are never pooled: a lenient one would hide in the mean."""

from dataclasses import dataclass, field
from itertools import combinations

from empathykit.analysis.rows import corrected
from empathykit.audit.analysis.intervals import Difference, Mean, difference, mean_over_scenarios
from empathykit.audit.analysis.scores import Scores, groups, paired
from empathykit.io.results import INLINE

_LEVELS = ("overall", "dimension", "locale", "metric")


@dataclass(frozen=True)
class Profile:
    scope: str
    by: str
    level: str
    judge: str
    rubric: str
    target: str
    mean: Mean = field(metadata=INLINE)


@dataclass(frozen=True)
class TargetGap:
    judge: str
    first: str
    second: str
    p_adjusted: float | None
    gap: Difference = field(metadata=INLINE)

    @property
    def estimate(self) -> float:
        return self.gap.estimate


def profiles(scores: Scores) -> list[Profile]:
    """Over the scenarios written for each metric and, if they were scored, over all scenarios."""
    cells = scores.cells.assign(overall="all")
    scopes = {"own": cells[cells["own_metric"]]}
    if not cells["own_metric"].all():
        scopes["all"] = cells
    return [
        Profile(scope, by, level, judge, rubric, target, mean_over_scenarios(group, "score"))
        for scope, frame in scopes.items()
        for by in (_LEVELS if scope == "own" else ("metric",))
        for (judge, rubric, target, level), group in groups(frame, "judge", "rubric", "target", by)
    ]


def target_gaps(scores: Scores) -> list[TargetGap]:
    """Each two targets on the scenarios that both finished, corrected within each judge."""
    cells = scores.main[scores.main["own_metric"]]
    means = cells.groupby(["judge", "target", "scenario"])["score"].mean().reset_index()
    found = []
    for (judge,), group in groups(means, "judge"):
        gaps = {
            (a, b): difference(both, "first", "second")
            for a, b in combinations(sorted(set(group["target"])), 2)
            if len(both := paired(group, "target", a, b, ["scenario"]))
        }
        adjusted = corrected("holm", [gap.p_value for gap in gaps.values()])
        for (pair, gap), p in zip(gaps.items(), adjusted, strict=True):
            found.append(TargetGap(judge, *pair, p, gap))
    return found
