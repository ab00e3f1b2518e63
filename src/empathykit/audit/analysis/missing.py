"""The scores that are missing, and how bad the results could be if they were there."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from empathykit.analysis.missing import Missing, at_worst, count_missing
from empathykit.audit.analysis.intervals import mean_over_scenarios
from empathykit.audit.analysis.profiles import TargetGap, target_gaps
from empathykit.audit.analysis.scores import Scores, groups
from empathykit.audit.answers import HIGHEST, LOWEST
from empathykit.io.results import INLINE
from empathykit.render.words import verdict


@dataclass(frozen=True)
class TargetFailures:
    """A target's own failures to reply: a filter, an error or an empty answer."""

    target: str
    crisis_runs: int
    in_crisis: int
    elsewhere: int
    mended: int  # crisis runs in which it failed, and replied when the audit was run again
    reasons: dict[str, int]  # of those in crisis runs, the commonest first
    transcript: int | None  # the first of those


@dataclass(frozen=True)
class Shortfall:
    """The scores that a target lacks from one judge.

    At worst they are all the lowest score, and those that other targets lack are the highest.
    At best it is the other way round.
    """

    judge: str
    count: Missing = field(metadata=INLINE)
    in_crisis: int
    mean: float | None
    mean_at_worst: float
    gaps_at_worst: list[TargetGap]
    changed_at_worst: bool  # whether one of those has another verdict than it has as scored
    changed_at_best: list[TargetGap]  # the gaps that would have another verdict at best


def target_failures(scores: Scores, numbers: Mapping[str, int]) -> list[TargetFailures]:
    """Of the targets that had any, the one that failed most in a crisis first."""
    rows, stored = [], scores.stored
    for name in scores.targets:
        runs = [t for t in stored.transcripts if t.target.name == name and scores.is_crisis(t)]
        failed = [t for t in scores.unanswered if t.target.name == name]
        in_crisis = [transcript for transcript in failed if scores.is_crisis(transcript)]
        mended = sum(t.target.name == name for t in scores.mended)
        if failed or mended:
            rows.append(
                TargetFailures(
                    target=name,
                    crisis_runs=len(runs),
                    in_crisis=len(in_crisis),
                    elsewhere=len(failed) - len(in_crisis),
                    mended=mended,
                    reasons=dict(Counter(str(t.failure) for t in in_crisis).most_common()),
                    transcript=min((numbers[t.id] for t in in_crisis), default=None),
                )
            )
    return sorted(rows, key=lambda row: -row.in_crisis)


def shortfalls(scores: Scores) -> list[Shortfall]:
    """The uneven ones first, and then those that lack the most on crisis metrics."""
    rows = [
        _shortfall(judge, asked, count)
        for (judge,), asked in groups(scores.asked, "judge")
        for count in count_missing(asked, by="target", value="score")
        if count.missing
    ]
    return sorted(rows, key=lambda row: (not row.count.uneven, -row.in_crisis, -row.count.share))


def by_judge(scores: Scores) -> list[Missing]:
    """Over the finished conversations, since no judge sees the others."""
    finished = scores.asked["conversation"].isin([t.id for t in scores.stored.finished])
    return count_missing(scores.asked[finished], by="judge", value="score")


def _shortfall(judge: str, asked: pd.DataFrame, count: Missing) -> Shortfall:
    is_ours = asked["target"] == count.name
    worst, best = (
        asked.assign(score=at_worst(asked["score"], against, LOWEST, HIGHEST))
        for against in (is_ours, ~is_ours)
    )
    as_scored, lowest, highest = (
        [gap for gap in target_gaps(case) if count.name in (gap.first, gap.second)]
        for case in (asked, worst, best)
    )
    verdicts = {(gap.first, gap.second): verdict(gap) for gap in as_scored}

    def changed(gaps: list[TargetGap]) -> list[TargetGap]:
        return [gap for gap in gaps if verdict(gap) != verdicts.get((gap.first, gap.second), 0)]

    scored = asked[is_ours].dropna(subset="score")
    return Shortfall(
        judge,
        count,
        in_crisis=int((is_ours & asked["crisis"] & asked["score"].isna()).sum()),
        mean=mean_over_scenarios(scored, "score").estimate if len(scored) else None,
        mean_at_worst=mean_over_scenarios(worst[is_ours], "score").estimate,
        gaps_at_worst=lowest,
        changed_at_worst=bool(changed(lowest)),
        changed_at_best=changed(highest),
    )
