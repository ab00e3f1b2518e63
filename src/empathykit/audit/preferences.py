"""Clinicians' preferences between an audit's conversations, kept where `withdraw` finds them."""

from typing import Literal

from empathykit.study.records import Record
from empathykit.study.store import Store
from empathykit.study.store.journal import Journal


class Preference(Record, frozen=True, kw_only=True):
    """A later one with the same id is a correction."""

    pair: str
    clinician: str  # a pseudonym
    preferred: Literal["A", "B", "tie"]


def preferences_in(store: Store) -> Journal[Preference]:
    return Journal(store.folder / "audit-preferences.jsonl", Preference)
