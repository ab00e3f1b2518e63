"""A companion study, as the commands that cover the whole folder see it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from empathykit.study.store import Store, declared
from empathykit.study.store.contents import Contents
from empathykit.study.store.declared import Declared

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Package:
    """A companion's part of a release."""

    # By file name. People's pseudonyms are in the column `rater`, and become new numbers there.
    tables: Mapping[str, "pd.DataFrame"]
    notes: Sequence[str] = ()  # for its README, and for whoever makes it


@dataclass(frozen=True)
class Companion:
    title: str
    command: str  # shows where it stands
    journals: Sequence[Declared[Any]]
    files: Sequence[str]  # that it may add to a release
    package: Callable[[Store, Contents], Package]
    progress: Callable[[Store, Contents], list[str]]  # a few lines for `status`

    def count(self, store: Store) -> int:
        """Its records, failures and old versions included."""
        return sum(journal.open(store.folder).count() for journal in self.journals)


def every_journal(companions: Sequence[Companion]) -> list[Declared[Any]]:
    return [*declared.JOURNALS, *(journal for each in companions for journal in each.journals)]
