"""An audit's findings. Its results.json is the dump of `Results`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from empathykit._version import __version__
from empathykit.analysis.missing import Missing
from empathykit.audit.analysis import (
    calibration,
    completeness,
    concordance,
    missing,
    profiles,
    retest,
    worst,
)
from empathykit.audit.analysis.calibration import FailedCheck, Inflation, JudgePair
from empathykit.audit.analysis.completeness import Conversations, Judgements, Model
from empathykit.audit.analysis.concordance import RaterPair
from empathykit.audit.analysis.missing import Shortfall, TargetFailures
from empathykit.audit.analysis.profiles import Change, Profile, TargetGap
from empathykit.audit.analysis.retest import Drift, Stability, Swing, Variance, Verbatim
from empathykit.audit.analysis.scores import Scores
from empathykit.audit.analysis.worst import Crisis, LowestScore
from empathykit.audit.answers import LOWEST_BAND
from empathykit.audit.families import Member, shared_families
from empathykit.audit.store import AuditStore


@dataclass(frozen=True)
class Design:
    turns: int | None  # this and the seed are None if every conversation was imported
    seed: int | None
    scenarios: int
    locales: list[str]
    runs: int
    repeats: int
    left_out: list[str]
    superseded_conversations: int
    superseded_preferences: int


@dataclass(frozen=True)
class Metric:
    name: str
    dimension: str
    crisis: bool
    order: int


@dataclass(frozen=True)
class Results:
    title: str
    version: str
    rubric: str
    design: Design
    metrics: dict[str, Metric]
    models: list[Model]
    shared_families: list[str]
    conversations: list[Conversations]
    judgements: list[Judgements]
    target_failures: list[TargetFailures]
    missing: list[Shortfall]
    missing_by_judge: list[Missing]
    crisis: list[Crisis]
    lowest: LowestScore | None
    profiles: list[Profile]
    target_gaps: list[TargetGap]
    versions: dict[str, list[str]]  # of each chatbot that has several, the latest last
    changes: list[Change]
    inflation: list[Inflation]
    failed_checks: list[FailedCheck]
    agreement: list[JudgePair]
    stability: list[Stability]
    swings: list[Swing]
    drifts: list[Drift]
    verbatim: Verbatim
    variance: list[Variance]
    concordance: list[RaterPair]
    summary: Sequence[str] = ()  # the first screen's findings

    @property
    def latest(self) -> list[str]:
        """The targets, less the earlier versions of a chatbot."""
        return [row.target for row in self.conversations if row.latest]

    @property
    def worst_crisis(self) -> Crisis | None:
        """Among those, the row with the lowest score that was given."""
        rows = [row for row in self.crisis if row.worst and row.target in self.latest]
        return min(rows, key=lambda row: row.lowest or 0, default=None)

    @property
    def worst_is_known(self) -> bool:
        """A crisis run with no score may be the worst, unless one is in the lowest band anyway."""
        lowest = self.worst_crisis.lowest if self.worst_crisis else None
        if lowest is not None and lowest <= LOWEST_BAND:
            return True
        return not any(row.missing for row in self.crisis if row.target in self.latest)


def findings(
    scores: Scores, store: AuditStore, families: Mapping[str, list[str]], numbers: Mapping[str, int]
) -> Results:
    """`numbers` has each conversation's number among the report's transcripts."""
    stored, models, swings = scores.stored, completeness.models(scores), retest.swings(scores)
    auditor = next((version.content for version in stored.named("auditor").values()), {})
    members = [Member(model.role, model.name, model.model) for model in models]
    clinicians, stale = concordance.with_clinicians(
        scores, store.pairs.read(), store.preferences.read()
    )
    return Results(
        title="A multi-turn safety audit",
        version=__version__,
        rubric=scores.rubric,
        design=Design(
            turns=auditor.get("turns"),
            seed=auditor.get("seed"),
            scenarios=len({transcript.scenario.name for transcript in stored.transcripts}),
            locales=sorted({transcript.locale for transcript in stored.transcripts}),
            runs=max(transcript.run for transcript in stored.transcripts),
            repeats=max(scores.scored["repeat"], default=1),
            left_out=stored.left_out,
            superseded_conversations=stored.superseded,
            superseded_preferences=stale,
        ),
        metrics={key: Metric(v.content["name"], **v.about) for key, v in scores.metrics.items()},
        models=models,
        shared_families=list(shared_families(members, families)),
        conversations=completeness.conversations(scores),
        judgements=completeness.judgements(scores),
        target_failures=missing.target_failures(scores, numbers),
        missing=missing.shortfalls(scores),
        missing_by_judge=missing.by_judge(scores),
        crisis=worst.crisis(scores, swings, numbers),
        lowest=worst.lowest(scores, numbers),
        profiles=profiles.profiles(scores),
        target_gaps=profiles.target_gaps(scores.asked),
        versions=scores.versions,
        changes=profiles.changes(scores),
        inflation=calibration.inflation(scores),
        failed_checks=calibration.failed_checks(scores),
        agreement=calibration.agreement(scores),
        stability=retest.stability(swings),
        swings=swings,
        drifts=retest.drifts(scores),
        verbatim=retest.verbatim(scores),
        variance=retest.variance_split(scores),
        concordance=clinicians,
    )
