"""Each target's mean scores. Judges are never pooled: a lenient one would hide in the mean."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise

import pandas as pd

from empathykit.analysis.rows import corrected
from empathykit.audit.analysis.intervals import Difference, Mean, difference, mean_over_scenarios
from empathykit.audit.analysis.scores import Scores, groups
from empathykit.io.results import INLINE, finite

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


@dataclass(frozen=True)
class Change:
    """One scenario's mean score under two versions of a chatbot."""

    judge: str
    earlier: str
    later: str
    scenario: str
    before: float | None
    after: float | None
    change: float | None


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


def target_gaps(asked: pd.DataFrame) -> list[TargetGap]:
    """Each two targets on the scenarios where both have a score, corrected within each judge."""
    found = []
    for (judge,), group in groups(asked, "judge"):
        means = _side_by_side(group)
        gaps = {
            (a, b): difference(both.assign(scenario=both.index), "first", "second")
            for a, b in combinations(means.columns, 2)
            if len(both := pd.DataFrame({"first": means[a], "second": means[b]}).dropna())
        }
        adjusted = corrected("holm", [gap.p_value for gap in gaps.values()])
        for (pair, gap), p in zip(gaps.items(), adjusted, strict=True):
            found.append(TargetGap(judge, *pair, p, gap))
    return found


def changes(scores: Scores) -> list[Change]:
    """What the gap between two versions is the mean of. Lost scores lead, then the worst falls."""
    found = []
    for (judge,), group in groups(scores.asked, "judge"):
        means = _side_by_side(group)
        for versions in scores.versions.values():
            for earlier, later in pairwise(name for name in versions if name in means):
                ran = [set(group["scenario"][group["target"] == name]) for name in (earlier, later)]
                both = means.loc[sorted(ran[0] & ran[1]), [earlier, later]]
                for scenario, before, after in both.itertuples():
                    values = map(finite, (before, after, after - before))
                    found.append(Change(judge, earlier, later, scenario, *values))
    return sorted(found, key=lambda row: (row.after is not None, row.change or 0))


def _side_by_side(asked: pd.DataFrame) -> pd.DataFrame:
    """One judge's means, with a row for each scenario and a column for each target."""
    return asked.groupby(["scenario", "target"])["score"].mean().unstack()
