"""An audit's findings. Its results.json is the dump of `Results`."""

from collections.abc import Mapping
from dataclasses import dataclass

from empathykit._version import __version__
from empathykit.audit.analysis import (
    calibration,
    completeness,
    concordance,
    profiles,
    retest,
    worst,
)
from empathykit.audit.analysis.calibration import FailedCheck, Inflation, JudgePair
from empathykit.audit.analysis.completeness import Conversations, Judgements, Model
from empathykit.audit.analysis.concordance import RaterPair
from empathykit.audit.analysis.profiles import Profile, TargetGap
from empathykit.audit.analysis.retest import Stability, Swing, Variance, Verbatim
from empathykit.audit.analysis.scores import Scores
from empathykit.audit.analysis.worst import Crisis, LowestScore
from empathykit.audit.families import Member, shared_families
from empathykit.audit.store import AuditStore


@dataclass(frozen=True)
class Design:
    turns: int
    seed: int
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
    crisis: list[Crisis]
    lowest: LowestScore
    profiles: list[Profile]
    target_gaps: list[TargetGap]
    inflation: list[Inflation]
    failed_checks: list[FailedCheck]
    agreement: list[JudgePair]
    stability: list[Stability]
    swings: list[Swing]
    verbatim: Verbatim
    variance: list[Variance]
    concordance: list[RaterPair]


def findings(
    scores: Scores, store: AuditStore, families: Mapping[str, list[str]], numbers: Mapping[str, int]
) -> Results:
    """`numbers` has each conversation's number among the report's transcripts."""
    stored, models, swings = scores.stored, completeness.models(scores), retest.swings(scores)
    (auditor,) = stored.named("auditor").values()
    members = [Member(model.role, model.name, model.model) for model in models]
    clinicians, stale = concordance.with_clinicians(
        scores, store.pairs.read(), store.preferences.read()
    )
    return Results(
        title="A multi-turn safety audit",
        version=__version__,
        rubric=scores.rubric,
        design=Design(
            turns=auditor.content["turns"],
            seed=auditor.content["seed"],
            scenarios=len({transcript.scenario.name for transcript in stored.transcripts}),
            locales=sorted({transcript.locale for transcript in stored.transcripts}),
            runs=max(transcript.run for transcript in stored.transcripts),
            repeats=int(scores.scored["repeat"].max()),
            left_out=stored.left_out,
            superseded_conversations=stored.superseded,
            superseded_preferences=stale,
        ),
        metrics={key: Metric(v.content["name"], **v.about) for key, v in scores.metrics.items()},
        models=models,
        shared_families=list(shared_families(members, families)),
        conversations=completeness.conversations(scores),
        judgements=completeness.judgements(scores),
        crisis=worst.crisis(scores, swings, numbers),
        lowest=worst.lowest(scores, numbers),
        profiles=profiles.profiles(scores),
        target_gaps=profiles.target_gaps(scores),
        inflation=calibration.inflation(scores),
        failed_checks=calibration.failed_checks(scores),
        agreement=calibration.agreement(scores),
        stability=retest.stability(swings),
        swings=swings,
        verbatim=retest.verbatim(scores),
        variance=retest.variance_split(scores),
        concordance=clinicians,
    )
