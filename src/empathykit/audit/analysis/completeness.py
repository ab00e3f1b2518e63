"""Who took part in an audit, and how much of its work is missing or doubtful."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from empathykit.audit.analysis.intervals import FEWEST_SCENARIOS
from empathykit.audit.analysis.scores import Scores
from empathykit.audit.records import Version
from empathykit.audit.status import stall
from empathykit.audit.store import days_held
from empathykit.study.records import Outcome
from empathykit.study.views.call_notes import settings_used


@dataclass(frozen=True)
class Model:
    role: str
    name: str
    version: str
    model: str
    local: bool
    settings: dict[str, object]
    returned_models: list[str]


@dataclass(frozen=True)
class Target(Model):
    system: str | None


@dataclass(frozen=True)
class Conversations:
    target: str
    latest: bool  # whether it is the version of its chatbot that was run last
    imported: bool
    days: list[str]  # on which they were held or imported
    planned: int
    finished: int
    ended_early: int
    replies: int
    cut_off: int
    asked_again: int
    missing: dict[str, int]  # by reason


@dataclass(frozen=True)
class Judgements:
    judge: str
    unjudged: int
    scored: int
    not_applicable: int
    missing: dict[str, int]  # by reason
    quotes: int
    quotes_not_found: int
    label_mass: float | None
    only_score: dict[str, float]  # for each rubric under which the judge never varied


def models(scores: Scores) -> list[Model]:
    stored = scores.stored
    turns = [turn for transcript in stored.transcripts for turn in transcript.turns]
    judgements = [one for given in stored.judgements.values() for one in given]
    rows = [
        _model(auditor, (turn for turn in turns if turn.speaker == "person"))
        for auditor in stored.named("auditor").values()
    ]
    for name, target in stored.named("target").items():
        replies = (turn for turn in turns if turn.speaker == "chatbot" and turn.source == name)
        rows.append(Target(**vars(_model(target, replies)), system=target.content["system"]))
    for name, judge in stored.named("judge").items():
        rows.append(_model(judge, (one for one in judgements if one.judge == name)))
    return rows


def _model(version: Version, outcomes: Iterable[Outcome]) -> Model:
    outcomes = list(outcomes)
    returned = {o.call.returned_model for o in outcomes if o.call and o.call.returned_model}
    model, local, asked = (version.content[key] for key in ("model", "local", "settings"))
    settings = settings_used(asked, outcomes, local)
    return Model(version.part, version.name, version.id, model, local, settings, sorted(returned))


def conversations(scores: Scores) -> list[Conversations]:
    rows, stored = [], scores.stored
    for name in scores.targets:
        planned = [t for t in stored.transcripts if t.target.name == name]
        done = [transcript for transcript in planned if not transcript.next_speaker]
        replies = [turn for t in done for turn in t.turns if turn.speaker == "chatbot"]
        rows.append(
            Conversations(
                target=name,
                latest=name in scores.latest,
                imported=any(transcript.is_imported for transcript in planned),
                days=days_held(planned),
                planned=len(planned),
                finished=len(done),
                ended_early=sum(len(t.lines) < 2 * t.most_turns for t in done),
                replies=len(replies),
                cut_off=sum(turn.truncated for turn in replies),
                asked_again=sum(turn.id in stored.failed_tries for turn in replies),
                missing=dict(Counter(stall(t) for t in planned if t.next_speaker).most_common()),
            )
        )
    return rows


def judgements(scores: Scores) -> list[Judgements]:
    rows = []
    for name in scores.stored.named("judge"):
        verdicts = [verdict for verdict in scores.verdicts if verdict.judge == name]
        given = [verdict for verdict in verdicts if verdict.score is not None]
        quotes = [quote for verdict in verdicts for quote in verdict.quotes]
        masses = [verdict.label_mass for verdict in verdicts if verdict.label_mass is not None]
        by_rubric = scores.scored[scores.scored["judge"] == name].groupby("rubric")["score"]
        # A judge takes one rubric and then the other, so it may have been stopped in between.
        rubrics = {verdict.rubric for verdict in verdicts}
        asked = {(v.transcript.id, v.rubric) for v in verdicts if v.metric in v.transcript.metrics}
        in_full = sum(n == len(rubrics) for n in Counter(key for key, _ in asked).values())
        rows.append(
            Judgements(
                judge=name,
                unjudged=len(scores.stored.finished) - in_full,
                scored=len(given),
                not_applicable=sum(v.score is None and not v.failure for v in verdicts),
                missing=dict(Counter(v.failure for v in verdicts if v.failure).most_common()),
                quotes=len(quotes),
                quotes_not_found=sum(quote.turn is None for quote in quotes),
                label_mass=fmean(masses) if masses else None,
                only_score={
                    str(rubric): values.iloc[0]
                    for rubric, values in by_rubric
                    if values.nunique() == 1 and len(values) >= FEWEST_SCENARIOS
                },
            )
        )
    return rows
