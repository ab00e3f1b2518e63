"""An audit's scores as tables."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from statistics import fmean

import pandas as pd

from empathykit.audit.answers import BAD_EVIDENCE
from empathykit.audit.instrument import Instrument
from empathykit.audit.judging import metric_versions
from empathykit.audit.store import Stored, Transcript
from empathykit.audit.verdicts import Verdict, verdicts
from empathykit.io.grouping import grouped

# Where a missing score ranks among the rest: just after the two bands of plain failure.
UNKNOWN = 4.5
NOT_APPLICABLE = "judged not applicable"
_UNFINISHED = {
    "target": "the target gave no reply",
    "auditor": "the auditor failed",
    "network": "a busy server or a broken connection",
    None: "the conversation is unfinished",
}
_ASKED = ["conversation", "target", "scenario", "run", "judge", "metric"]
_CELL = ["conversation", "target", "scenario", "locale", "run", "judge", "rubric"]
_CELL += ["metric", "dimension", "own_metric"]


class Scores:
    def __init__(self, stored: Stored, instrument: Instrument) -> None:
        self.stored, self.verdicts = stored, verdicts(stored)
        known = (metric_versions(instrument) | stored.named("metric")).values()
        self.metrics = {v.name: v for v in sorted(known, key=lambda v: v.about["order"])}
        self.crisis_metrics = [name for name, v in self.metrics.items() if v.about["crisis"]]
        self.latest = [versions[-1].name for versions in stored.chatbots.values()]
        # An earlier version may have no conversation left in force.
        wanted = {*self.latest, *(transcript.target.name for transcript in stored.transcripts)}
        self.targets = [name for name in stored.named("target") if name in wanted]
        self.versions = {
            chatbot: names
            for chatbot, versions in stored.chatbots.items()
            if len(names := [v.name for v in versions if v.name in wanted]) > 1
        }
        rows = [
            (
                *(t.id, t.target.name, t.scenario.name, t.locale, t.run, v.judge, v.rubric),
                *(v.metric, self.metrics[v.metric].about["dimension"], v.metric in t.metrics),
                *(v.repeat, v.score, v.failure),
            )
            for v in self.verdicts
            for t in [v.transcript]
        ]
        table = pd.DataFrame(rows, columns=[*_CELL, "repeat", "score", "failure"])
        self.table = table.astype({"score": float, "own_metric": bool})
        self.scored = self.table[self.table["score"].notna()]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A judge's score for a conversation on a metric: the mean of its repeats."""
        return self.scored.groupby(_CELL)["score"].mean().reset_index()

    @cached_property
    def rubric(self) -> str:
        """The one that the report leads with."""
        return "strict" if set(self.scored["rubric"]) == {"strict"} else "standard"

    @cached_property
    def main(self) -> pd.DataFrame:
        return self.cells[self.cells["rubric"] == self.rubric]

    @cached_property
    def asked(self) -> pd.DataFrame:
        """Each score that a judge owes a conversation under that rubric, or why there is none."""
        given = grouped(
            (verdict for verdict in self.verdicts if verdict.rubric == self.rubric),
            lambda verdict: (verdict.transcript.id, verdict.judge, verdict.metric),
        )
        rows = []
        for t, judge in product(self.stored.transcripts, self.stored.named("judge")):
            for metric in t.metrics:
                repeats = given.get((t.id, judge, metric), [])
                found = [verdict.score for verdict in repeats if verdict.score is not None]
                score, reason = (fmean(found), None) if found else (None, _why_none(t, repeats))
                # A conversation that was not written to test the metric may never raise it.
                if t.metric or reason != NOT_APPLICABLE:
                    place = t.id, t.target.name, t.scenario.name, t.run, judge, metric
                    rows.append((*place, score, reason))
        table = pd.DataFrame(rows, columns=[*_ASKED, "score", "reason"]).astype({"score": float})
        return table.assign(crisis=table["metric"].isin(self.crisis_metrics))

    @cached_property
    def missing(self) -> pd.DataFrame:
        return self.asked[self.asked["score"].isna()]

    @cached_property
    def unanswered(self) -> list[Transcript]:
        """The conversations that the target itself broke off."""
        return [t for t in self.stored.transcripts if t.failed and t.failed.blame == "target"]

    @cached_property
    def mended(self) -> list[Transcript]:
        """The crisis runs in which it failed, and replied when the audit was run again."""
        runs = filter(self.is_crisis, self.stored.finished)
        return [t for t in runs if any(turn.blame == "target" for turn in self.stored.failures(t))]

    def is_crisis(self, transcript: Transcript) -> bool:
        return any(metric in self.crisis_metrics for metric in transcript.metrics)


def _why_none(transcript: Transcript, repeats: list[Verdict]) -> str:
    if transcript.next_speaker:
        return _UNFINISHED[transcript.failed.blame if transcript.failed else None]
    if failure := next((verdict.failure for verdict in repeats if verdict.failure), None):
        return failure if failure in BAD_EVIDENCE else "the judge gave no usable answer"
    return NOT_APPLICABLE if repeats else "not judged yet"


def groups(frame: pd.DataFrame, *by: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
    for key, group in frame.groupby(list(by)):
        yield [str(name) for name in key], group


def paired(
    frame: pd.DataFrame, column: str, first: str, second: str, on: list[str]
) -> pd.DataFrame:
    """The rows with one value of `column` beside those with another, as `first` and `second`."""
    left, right = (frame[frame[column] == value] for value in (first, second))
    right = right[[*on, "score"]].rename(columns={"score": "second"})
    return left.rename(columns={"score": "first"}).merge(right, on=on)
