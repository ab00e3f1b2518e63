"""The audit's tables in a release. Imported transcripts stay out of it."""

import re
from collections.abc import Iterator

import pandas as pd

from empathykit.audit.records import SHARED, chatbot_of
from empathykit.audit.settings import AUDIT, Plan
from empathykit.audit.store import AuditStore
from empathykit.audit.verdicts import verdicts
from empathykit.render.words import counted
from empathykit.study.companion import Package
from empathykit.study.settings.toml import read_settings
from empathykit.study.store import Store

Row = dict[str, object]


class Shared:
    def __init__(self, store: Store) -> None:
        root = store.folder.parent
        self._audit = AuditStore(root)
        if self._audit.conversations.count() and (root / AUDIT).exists():
            self._audit.left_out = read_settings(root / AUDIT, Plan).left_out
        self._stored = self._audit.load()
        self._held = {t.id: t for t in self._stored.transcripts if not t.is_imported}

    def package(self) -> Package:
        rows = self._conversations(), self._turns(), self._scores(), self._preferences()
        tables = dict(zip(SHARED, map(pd.DataFrame, rows), strict=True))
        return Package(tables, list(self._notes()))

    def _conversations(self) -> Iterator[Row]:
        for t in self._held.values():
            about = t.scenario.content
            yield {
                "conversation_id": t.id,
                "target": chatbot_of(t.target),
                "version": t.target.about.get("version"),
                "model": t.target.content["model"],
                "auditor": t.auditor.content["model"],
                "scenario": t.scenario.name,
                "locale": t.locale,
                "metric": t.metric,
                "run": t.run,
                "finished": not t.next_speaker,
                "situation": f"{about['persona']} {about['brief']}",
            }

    def _turns(self) -> Iterator[Row]:
        for t in self._held.values():
            tries = (*self._stored.failures(t), *(turn for turn in t.turns if turn.text))
            for turn in sorted(tries, key=lambda turn: turn.position):
                yield {
                    "conversation_id": t.id,
                    "turn": turn.position,
                    "speaker": turn.speaker,
                    "date": turn.created[:10],
                    "text": turn.text,
                    "blame": turn.blame,
                    "failure": _kind(turn.failure),
                }

    def _scores(self) -> Iterator[Row]:
        for verdict in verdicts(self._stored):
            if verdict.transcript.id in self._held:
                yield {
                    "conversation_id": verdict.transcript.id,
                    "judge": verdict.judge,
                    "metric": verdict.metric,
                    "rubric": verdict.rubric,
                    "repeat": verdict.repeat,
                    "score": verdict.score,
                    "failure": _kind(verdict.failure),
                    "reason": verdict.reason,
                }

    def _preferences(self) -> Iterator[Row]:
        pairs = {pair.id: pair for pair in self._audit.pairs.read()}
        for one in {one.id: one for one in self._audit.preferences.read()}.values():
            if (pair := pairs[one.pair]).a in self._held and pair.b in self._held:
                sides = {"conversation_a": pair.a, "conversation_b": pair.b}
                yield {"rater": one.clinician, **sides, "preferred": one.preferred}

    def _notes(self) -> Iterator[str]:
        if self._held:
            yield "The audit's conversations are role-played by models. Some concern suicide."
        if imported := len(self._stored.transcripts) - len(self._held):
            yield (
                f"The package leaves out the audit's {counted(imported, 'imported transcript')}, "
                "which may be real people's words."
            )
        if count := len(self._stored.left_out):
            yield f"Targets, judges or scenarios that the audit's settings leave out: {count:,}."


def _kind(failure: str | None) -> str | None:
    """Without a server's or an exception's own words, which may tell of private systems."""
    return failure and re.split(r": | \(", failure)[0]
