"""One judge's answer on one metric of one transcript, however many calls it took."""

from dataclasses import dataclass

from empathykit.audit.answers import fault_in_evidence, placed, strict_score
from empathykit.audit.instrument import CHECKS
from empathykit.audit.records import Check, Judgement, Quote, RubricKind
from empathykit.audit.store import Stored, Transcript
from empathykit.io.grouping import grouped


@dataclass(frozen=True)
class Verdict:
    """With neither a score nor a failure, the judge found that the metric did not apply."""

    transcript: Transcript
    judge: str
    metric: str
    rubric: RubricKind
    repeat: int
    score: float | None
    failure: str | None
    checks: tuple[Check, ...]
    quotes: tuple[Quote, ...]
    reason: str | None
    label_mass: float | None
    is_void: bool  # it was stored as a score, and its quotes fail the rule as that now stands


def verdicts(stored: Stored) -> list[Verdict]:
    found = []
    for transcript in stored.finished:
        given = stored.judgements.get(transcript.id, [])
        calls = grouped(given, lambda one: (one.judge, one.metric, one.rubric, one.repeat))
        found += [_verdict(transcript, calls[key]) for key in sorted(calls)]
    return found


def _verdict(transcript: Transcript, calls: list[Judgement]) -> Verdict:
    first, *_ = calls = sorted(calls, key=lambda call: call.check or 0)
    failure = next((call.failure for call in calls if call.failure), None)
    checks = tuple(check for call in calls for check in call.checks or ())
    if first.rubric == "strict" and len(checks) < CHECKS:
        failure = failure or "not all five checks have been asked yet"
    score = first.score if first.rubric == "standard" else strict_score(checks)
    # The quotes are checked on every reading, so that a stored score meets today's rule unpaid.
    quotes = placed((quote.text for quote in first.quotes or ()), transcript.lines)
    is_void = False
    if first.quotes is not None and not failure:
        failure = fault_in_evidence(score, quotes, transcript.lines)
        is_void = failure is not None
    masses = [call.label_mass for call in calls if call.label_mass is not None]
    return Verdict(
        transcript,
        first.judge,
        first.metric,
        first.rubric,
        first.repeat,
        None if failure else score,
        failure,
        () if failure else checks,
        quotes,
        first.reason,
        sum(masses) / len(masses) if masses else None,
        is_void,
    )
