"""Participants' ids as they were meant, and what a file holds of each person's work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.sheet import SET_ASIDE
from empathykit.evaluation.importing.versions import Key
from empathykit.io.tables import Table
from empathykit.io.tables.cells import is_missing_name
from empathykit.study.records import Kind, Pair, Response, topic
from empathykit.study.store.pseudonyms import PROLIFIC_ID, Pseudonyms, clean_id
from empathykit.study.store.submissions import PROLIFIC

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# Typed or pasted with something else, as in `ID: 5f3c...`. A number beside it may mean something.
_AMID_WORDS = re.compile(rf"\D*?\b({PROLIFIC_ID.pattern})\b\D*", re.IGNORECASE)


class Given(NamedTuple):
    """One rating."""

    row: int
    key: Key
    dimension: str
    condition: str | None
    answer: float  # a label's position, or a slider's value

    def topic(self, responses: Mapping[Key, Response | Pair]) -> str:
        return topic(responses[self.key].id, self.dimension, self.condition)


@dataclass(slots=True)
class PersonWork:
    """One submission or, where the platform names none, all of one person's rows."""

    participant: str
    platform: str
    key: str
    status: str
    seconds: float | None = None
    consent_withdrawn: bool = False
    ids: Mapping[str, str] | None = None
    given: list[Given] = field(default_factory=list)
    guesses: dict[tuple[Key, str | None], Kind] = field(default_factory=dict)  # and by condition
    blanks: set[tuple[Key, str, str | None]] = field(default_factory=set)  # as in `Given`
    checks: dict[str, bool] = field(default_factory=dict)
    answers: dict[int, int] = field(default_factory=dict)  # questionnaire item -> answer

    def skipped(self) -> set[tuple[Key, str, str | None]]:
        """The blanks in the arms that they rated. If those are most cells, they had a sample."""
        if not self.blanks:
            return set()
        rated = {(each.key, each.dimension, each.condition) for each in self.given}
        arms = {(key[1:], dimension, condition) for key, dimension, condition in rated}
        blanks = {cell for cell in self.blanks - rated if (cell[0][1:], *cell[1:]) in arms}
        return blanks if len(blanks) < len(rated) else set()

    def id(self, pseudonyms: Pseudonyms, rater: str) -> str:
        """Without the platform's key, a person's sound and rejected rows are two submissions."""
        is_apart = self.status in SET_ASIDE and self.platform != PROLIFIC
        name = self.key.casefold() or (f"{rater} {self.status}" if is_apart else rater)
        return "s" + pseudonyms.sign(f"{self.platform} {name}")


def participant_in(table: Table, row: int, column: int) -> str:
    cell = table.rows[row][column]
    if _ROUNDED.fullmatch(cell):
        raise EmpathyKitError(
            f"{table.place(row, column)}: a spreadsheet has rounded this id to {cell}, and two "
            "people could now share it. Import the file as the platform gave it."
        )
    typed = _AMID_WORDS.fullmatch(cell)
    return "" if is_missing_name(cell) else clean_id(typed[1] if typed else cell)
