"""data/private/: the study's key, and the marks of those who withdrew."""

import hmac
import json
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.progress import say

PAYMENTS = "payments"  # these lists are private, since they hold real ids
PAYMENT_LISTS = "prolific-approve.txt", "prolific-bonus.csv", "mturk-review.csv", "mturk-bonus.csv"

_WITHDRAWN = "withdrawn.json"  # a mark -> true, or what is left to do

T = TypeVar("T")


class Unfinished(NamedTuple):
    """A withdrawal that is recorded, and whose erasing has not ended."""

    rater: str
    keeps_id: bool
    batch: str | None  # the id of the record that counts it in the participant flow


class Private:
    def __init__(self, data: Path) -> None:
        self.folder = data / "private"
        path = self.folder / "key"
        self._key = path.read_bytes().strip() if os.access(path, os.R_OK) else b""

    def sign(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="replace"), "sha256").hex()[:15]

    def mark(self, rater: str) -> str:
        return self.sign(f"withdrawn {rater}")

    def withdrawn(self) -> set[str]:
        """Marks of those who withdrew, so that no old export or backup brings them back."""
        return set(self._marks())

    def unfinished(self) -> dict[str, Unfinished]:
        left = (Unfinished(*state) for state in self._marks().values() if state is not True)
        return {each.rater: each for each in left}

    def bar(self, rater: str, unfinished: Unfinished | None = None) -> None:
        self._keep(_WITHDRAWN, self._marks() | {self.mark(rater): unfinished or True})

    def without_withdrawn(self, records: list[T], person: Callable[[T], str | None]) -> list[T]:
        """Their records are passed over from the moment of the mark, erased yet or not."""
        if not (marks := self.withdrawn()):
            return records
        people = filter(None, set(map(person, records)))
        gone = {rater for rater in people if self.mark(rater) in marks}
        for rater in gone | self.unfinished().keys():
            _say_not_erased(self.folder, rater)
        return [record for record in records if person(record) not in gone]

    def write(self, name: str, text: str) -> None:
        with files.replacing(self.folder / name, mode=0o600) as file:
            file.write(text.encode())

    def _marks(self) -> dict[str, Any]:
        return self._read(_WITHDRAWN) if self._key else {}

    def _keep(self, name: str, entries: Mapping[str, object]) -> None:
        self.write(name, json.dumps(entries, indent=1, sort_keys=True))

    def _read(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (ValueError, TypeError):
            raise EmpathyKitError(f"{path} is damaged. Restore it from a backup.") from None


@cache  # once, however often the study is read
def _say_not_erased(folder: Path, rater: str) -> None:
    say(
        "Warning: someone who withdrew is still in the study's files. Their data is not used, and "
        f"`empathykit withdraw {rater}` erases it."
    )
