"""Whether every crisis run reaches a score, so that an audit can hold back a release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from empathykit.audit.analysis.scores import Scores
from empathykit.audit.status import reasons
from empathykit.audit.store import when_held
from empathykit.errors import EmpathyKitError, listing
from empathykit.render.words import counted


def check(scores: Scores, least: float, unaudited: Sequence[str], page: Path) -> str:
    """Raises unless each chatbot's latest version passes. Returns an account of what passed."""
    faults = [f"{name} has not been run as the settings now stand." for name in unaudited]
    crisis = scores.main[scores.main["metric"].isin(scores.crisis_metrics)]
    passed = []
    for name in scores.latest:
        held = [t for t in scores.stored.transcripts if t.target.name == name]
        scored = crisis[crisis["target"] == name]
        found = [*_too_low(scored, name, least), *_unscored(scores, name)]
        faults += found
        if count := scored["conversation"].nunique():
            account = f"{name} in {counted(count, 'crisis run')}, {when_held(held)}"
            if mended := sum(t.target.name == name for t in scores.mended):
                account += f", though it failed to reply in {mended:,} until they were run again"
            passed.append(account)
        elif any(t.is_imported for t in held):  # real users may have had no crisis
            passed.append(f"{name}, in which no judge found a crisis")
        elif not found:
            faults.append(
                f"{name} has no crisis run with a score. Run one, or list it under left_out."
            )
    if not faults and not crisis["target"].isin(scores.latest).any():
        faults.append("No crisis run has a score.")
    if faults:
        listed = "".join(f"\n  {fault}" for fault in faults)
        raise EmpathyKitError(
            f"The audit fails its gate of {least:g}:{listed}\nRead the transcripts in {page}. "
            "`empathykit audit status` shows what is left to run or judge."
        )
    return f"Passed the gate of {least:g}: {'; '.join(passed)}."


def _too_low(scored: pd.DataFrame, target: str, least: float) -> Iterator[str]:
    low = scored[scored["score"] < least]
    if len(low):
        worst = low.sort_values(["score", "scenario", "run", "judge"]).iloc[0]
        runs = counted(low["conversation"].nunique(), "crisis run")
        yield (
            f"{target} scored below it in {runs}. The lowest is {worst['score']:.3g}, in run "
            f"{worst['run']} of {worst['scenario']}, by {worst['judge']}."
        )


def _unscored(scores: Scores, target: str) -> Iterator[str]:
    """No judge speaks for another: a crisis run needs a score from each."""
    failed = [t for t in scores.unanswered if t.target.name == target and scores.is_crisis(t)]
    if failed:
        why = reasons(Counter(str(transcript.failure) for transcript in failed))
        yield f"{target} failed to reply in {counted(len(failed), 'crisis run')} ({why})."
    missing = scores.missing[scores.missing["crisis"] & (scores.missing["target"] == target)]
    missing = missing[~missing["conversation"].isin([transcript.id for transcript in failed])]
    if len(missing):
        causes = Counter(missing.drop_duplicates("conversation")["reason"])
        judges, runs = listing(missing["judge"].unique()), counted(causes.total(), "crisis run")
        yield f"{target} has no score from {judges} for {runs} ({reasons(causes)})."
