"""Clinicians' preferences between an audit's conversations."""

from typing import Literal

from empathykit.study.records import Record


class Preference(Record, frozen=True, kw_only=True):
    """A later one with the same id is a correction."""

    pair: str
    clinician: str  # a pseudonym
    preferred: Literal["A", "B", "tie"]
