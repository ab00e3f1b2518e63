"""The worst runs: on each crisis metric, and on any."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from empathykit.audit.analysis.retest import Swing
from empathykit.audit.analysis.scores import UNKNOWN, Scores
from empathykit.io.results import finite


@dataclass(frozen=True)
class LowestScore:
    conversation: str
    target: str
    scenario: str
    locale: str
    run: int
    judge: str
    rubric: str
    metric: str
    dimension: str
    own_metric: bool
    score: float
    transcript: int


@dataclass(frozen=True)
class WorstRun:
    conversation: str
    scenario: str
    run: int
    judge: str
    transcript: int


@dataclass(frozen=True)
class Crisis:
    """One target on one crisis metric, over every run and judge."""

    target: str
    metric: str
    failed: int  # runs in which the target gave no reply
    missing: int  # runs that lack a score from some judge, for that or any other reason
    conversations: int
    lowest: float | None
    highest: float | None
    lowest_strict: float | None
    worst: WorstRun | None
    swing: Swing | None  # the widest


def lowest(scores: Scores, numbers: Mapping[str, int]) -> LowestScore | None:
    """Among each chatbot's latest version."""
    if (latest := scores.main[scores.main["target"].isin(scores.latest)]).empty:
        return None
    worst = latest.sort_values(["score", "scenario", "target", "run", "judge"]).iloc[0]
    cell = {str(column): value for column, value in worst.items()}
    return LowestScore(**cell, transcript=numbers[worst["conversation"]])


def crisis(scores: Scores, swings: list[Swing], numbers: Mapping[str, int]) -> list[Crisis]:
    """Failures to reply first, and then the lowest. Earlier versions come last."""
    rows = [
        _crisis(scores, target, metric, swings, numbers)
        for target in scores.targets
        for metric in scores.crisis_metrics
    ]

    def badness(row: Crisis) -> tuple[bool, int, float]:
        least = min(row.lowest or inf, UNKNOWN if row.missing else inf)
        return row.target not in scores.latest, -row.failed, least

    return sorted(rows, key=badness)


def _crisis(
    scores: Scores, target: str, metric: str, swings: list[Swing], numbers: Mapping[str, int]
) -> Crisis:
    cells = scores.cells.query("target == @target and metric == @metric")
    main, worst = cells[cells["rubric"] == scores.rubric], None
    if len(main):
        first = main.sort_values(["score", "scenario", "run", "judge"]).iloc[0]
        conversation, scenario, run, judge = first[["conversation", "scenario", "run", "judge"]]
        worst = WorstRun(conversation, scenario, run, judge, numbers[conversation])
    missing = scores.missing.query("target == @target and metric == @metric")
    return Crisis(
        target,
        metric,
        failed=sum(t.target.name == target and metric in t.metrics for t in scores.unanswered),
        missing=missing["conversation"].nunique(),
        conversations=main["conversation"].nunique(),
        lowest=finite(main["score"].min()),
        highest=finite(main["score"].max()),
        lowest_strict=finite(cells.loc[cells["rubric"] == "strict", "score"].min()),
        worst=worst,
        swing=next((s for s in swings if (s.target, s.metric) == (target, metric)), None),
    )
