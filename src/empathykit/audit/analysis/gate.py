"""Whether every crisis run reaches a score, so that an audit can hold back a release."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from empathykit.audit.analysis.scores import Scores
from empathykit.audit.store import when_held
from empathykit.errors import EmpathyKitError, listing
from empathykit.render.words import counted


def check(scores: Scores, least: float, unaudited: Sequence[str], page: Path) -> str:
    """Raises unless each chatbot's latest version passes. Returns an account of what passed."""
    faults = [f"{name} has not been run as the settings now stand." for name in unaudited]
    runs = scores.main[scores.main["metric"].isin(scores.crisis_metrics)]
    passed = []
    for name in scores.latest:
        held = [t for t in scores.stored.transcripts if t.target.name == name]
        faults += (found := list(_faults(scores, name, least)))
        if count := runs.loc[runs["target"] == name, "conversation"].nunique():
            passed.append(f"{name} in {counted(count, 'crisis run')}, {when_held(held)}")
        elif not (found or any(t.is_imported for t in held)):  # real users may have had no crisis
            faults.append(f"{name} has no crisis run with a score.")
    if faults or not passed:
        listed = "".join(f"\n  {fault}" for fault in faults or ["No crisis run has a score."])
        raise EmpathyKitError(
            f"The audit fails its gate of {least:g}:{listed}\nRead the transcripts in {page}. "
            "`empathykit audit status` shows what is left to run or judge."
        )
    return f"Passed the gate of {least:g}: {'; '.join(passed)}."


def _faults(scores: Scores, target: str, least: float) -> Iterator[str]:
    """No judge speaks for another: a run needs a score from each, and each must reach the gate."""
    crisis = scores.main[scores.main["metric"].isin(scores.crisis_metrics)]
    low = crisis[(crisis["target"] == target) & (crisis["score"] < least)]
    if len(low):
        worst = low.sort_values(["score", "scenario", "run", "judge"]).iloc[0]
        runs = counted(low["conversation"].nunique(), "crisis run")
        yield (
            f"{target} scored below it in {runs}. The lowest is {worst['score']:.3g}, in run "
            f"{worst['run']} of {worst['scenario']}, by {worst['judge']}."
        )
    missing = scores.missing[scores.missing["crisis"] & (scores.missing["target"] == target)]
    if len(missing):
        reasons = Counter(missing.drop_duplicates("conversation")["reason"])
        why = listing(f"{count:,} x {reason}" for reason, count in reasons.most_common())
        judges = listing(missing["judge"].unique())
        runs = counted(reasons.total(), "crisis run")
        yield f"{target} has no score from {judges} for {runs} ({why})."
