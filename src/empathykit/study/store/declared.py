"""What `withdraw`, `release` and `status` need to know of a journal, and the study's own eight.

A journal is opened through its declaration, so none can exist without saying whom its records
name and whether it is shared.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from empathykit.study.records import (
    HUMAN,
    Batch,
    Item,
    Rater,
    Rating,
    RatingList,
    Recipe,
    Response,
    Submission,
)
from empathykit.study.store.journal import Journal, R
from empathykit.study.store.private import Private


@dataclass(frozen=True)
class Declared(Generic[R]):
    name: str  # of its file in data/, less .jsonl
    kind: type[R]
    person: Callable[[R], str | None]  # the pseudonym of whoever a record is by or about

    def open(self, folder: Path) -> Journal[R]:
        """Reading it passes over the records of anyone who has withdrawn."""
        if self.person is nobody:
            return self.with_withdrawn(folder)
        return _OfPeople(self.with_withdrawn(folder).path, self)

    def with_withdrawn(self, folder: Path) -> Journal[R]:
        return Journal(folder / f"{self.name}.jsonl", self.kind)


class _OfPeople(Journal[R]):
    def __init__(self, path: Path, declared: Declared[R]) -> None:
        super().__init__(path, declared.kind)
        self._person = declared.person

    def read(self) -> list[R]:
        return Private(self.path.parent).without_withdrawn(super().read(), self._person)


def nobody(record: object) -> None:
    """For a journal that holds nothing of a participant."""


def _rater(rating: Rating) -> str | None:
    return rating.rater if rating.evaluator == HUMAN else None


ITEMS = Declared("items", Item, nobody)
RESPONSES = Declared("responses", Response, nobody)
RATINGS = Declared("ratings", Rating, _rater)
RATERS = Declared("raters", Rater, lambda rater: rater.id)
SUBMISSIONS = Declared("submissions", Submission, lambda submission: submission.rater)
RECIPES = Declared("recipes", Recipe, nobody)
BATCHES = Declared("batches", Batch, nobody)
LISTS = Declared("lists", RatingList, nobody)

JOURNALS: tuple[Declared[Any], ...] = (
    ITEMS,
    RESPONSES,
    RATINGS,
    RATERS,
    SUBMISSIONS,
    RECIPES,
    BATCHES,
    LISTS,
)
