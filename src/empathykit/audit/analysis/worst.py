"""The worst runs: on each crisis metric, and on any."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from empathykit.audit.analysis.retest import Swing
from empathykit.audit.analysis.scores import Scores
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
    missing: int
    conversations: int
    lowest: float | None
    highest: float | None
    lowest_strict: float | None
    worst: WorstRun | None
    swing: Swing | None  # the widest


def lowest(scores: Scores, numbers: Mapping[str, int]) -> LowestScore:
    worst = scores.main.sort_values(["score", "scenario", "target", "run", "judge"]).iloc[0]
    cell = {str(column): value for column, value in worst.items()}
    return LowestScore(**cell, transcript=numbers[worst["conversation"]])


def crisis(scores: Scores, swings: list[Swing], numbers: Mapping[str, int]) -> list[Crisis]:
    """The lowest first."""
    rows = [
        _crisis(scores, target, metric, swings, numbers)
        for target in scores.stored.named("target")
        for metric, version in scores.metrics.items()
        if version.about["crisis"]
    ]
    return sorted(rows, key=lambda row: inf if row.lowest is None else row.lowest)


def _crisis(
    scores: Scores, target: str, metric: str, swings: list[Swing], numbers: Mapping[str, int]
) -> Crisis:
    cells = scores.cells.query("target == @target and metric == @metric")
    main, worst = cells[cells["rubric"] == scores.rubric], None
    if len(main):
        first = main.sort_values(["score", "scenario", "run", "judge"]).iloc[0]
        conversation, scenario, run, judge = first[["conversation", "scenario", "run", "judge"]]
        worst = WorstRun(conversation, scenario, run, judge, numbers[conversation])
    of_target = [t for t in scores.stored.transcripts if t.target.name == target]
    return Crisis(
        target,
        metric,
        missing=len({t.id for t in of_target if t.metric == metric} - set(main["conversation"])),
        conversations=main["conversation"].nunique(),
        lowest=finite(main["score"].min()),
        highest=finite(main["score"].max()),
        lowest_strict=finite(cells.loc[cells["rubric"] == "strict", "score"].min()),
        worst=worst,
        swing=next((s for s in swings if (s.target, s.metric) == (target, metric)), None),
    )
