"""Erases one participant: the only thing that ever removes a record."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.progress import say
from empathykit.study.companion import Companion, every_journal
from empathykit.study.privacy import release
from empathykit.study.privacy.traces import sweep
from empathykit.study.records import Batch
from empathykit.study.store import Store
from empathykit.study.store.declared import RATINGS, Declared, nobody
from empathykit.study.store.journal import R
from empathykit.study.store.private import Private, Unfinished
from empathykit.study.store.pseudonyms import Pseudonyms, clean_id


@dataclass(frozen=True)
class Withdrawal:
    """What was erased of one participant, and which of your own files still name them."""

    ratings: int
    other_records: int
    removed: list[Path]  # files that the kit had derived from them
    yours: list[Path]  # files that the kit did not write, and that still name them
    releases: list[str]  # written elsewhere
    keeps_id: bool = False

    def __str__(self) -> str:
        ratings, others = f"{self.ratings:,} ratings", f"{self.other_records:,} other records"
        erased = f"{ratings} and {others}" if self.keeps_id else f"{ratings}, {others} and the id"
        lines = [
            f"Erased {erased}. "
            "Later imports will drop this participant's rows, and the site will turn them away."
        ]
        if self.removed:
            lines.append(f"Removed, since they held that data: {listing(self.removed)}.")
        if self.yours:
            lines.append(f"These files of yours still name them: {listing(self.yours)}.")
        if self.releases:
            lines.append(f"Write these releases again: {listing(self.releases)}.")
        lines.append(
            "Run `empathykit report` again. The platform's exports, backups and copies that you "
            "have shared are yours to erase."
        )
        return "\n".join(lines)


def withdraw(
    store: Store, companions: Sequence[Companion], participant: str, keeps_id: bool = False
) -> Withdrawal:
    """Takes an id or a pseudonym.

    With `keeps_id`, the id alone stays in data/private/, so that they can still be paid.
    """
    with store.writing():
        return erase(store, companions, participant, keeps_id)


def finish_withdrawals(store: Store, companions: Sequence[Companion]) -> None:
    """Erase those who withdrew at the debriefing, and those whose erasing was interrupted."""
    with store.writing():
        for each in Private(store.folder).unfinished().values():
            erased = erase(store, companions, each.rater, each.keeps_id)
            say(f"Finished a withdrawal that had been interrupted. {erased}")
        for rater in store.site.withdrawing():
            erased = erase(store, companions, rater, keeps_id=True)
            say(f"Someone withdrew at the debriefing, and is still to be paid. {erased}")


def erase(
    store: Store, companions: Sequence[Companion], participant: str, keeps_id: bool
) -> Withdrawal:
    """For a caller that holds the write lock.

    The first write records the withdrawal, and the last says that it is finished. Every step
    between them can be done again.
    """
    name, contents = clean_id(participant), store.load(with_withdrawn=True)
    pseudonyms = Pseudonyms(store, contents)
    ids, marks = pseudonyms.ids(), pseudonyms.withdrawn()
    known = _people_in(store, companions) | ids.keys() | pseudonyms.unfinished().keys()
    rater = name if name in known or pseudonyms.mark(name) in marks else pseudonyms.of(name)
    is_new = pseudonyms.mark(rater) not in marks
    if rater not in known and is_new and not keeps_id:
        close = nearest(name, ids.values(), cutoff=0.85)
        raise EmpathyKitError(
            f"The study has no participant '{participant}', so nothing was erased. "
            + (f"Did you mean '{close}'?" if close else "Check the id, or import their file first.")
        )
    task = Unfinished(rater, keeps_id, secrets.token_hex(10) if is_new else None)
    if begun := pseudonyms.unfinished().get(rater):
        task = begun._replace(keeps_id=keeps_id and begun.keeps_id)
    removed: list[Path] = []
    elsewhere: list[str] = []
    pseudonyms.bar(rater, task)
    try:
        # What is derived goes first: it is what gets shared, and it frees space on a full disk.
        if rater in known:
            removed, elsewhere = release.recall(store, companions, pseudonyms)
        derived, yours = sweep(store, companions, {rater, name, ids.get(rater, rater)})
        if task.batch and task.batch not in contents.batches:
            count = sum(rating.rater == rater for rating in contents.ratings)
            details = {"ratings": count, "key_check": pseudonyms.key_check}
            store.batches.append(
                [Batch(id=task.batch, kind="withdrawal", origin="", details=details)]
            )
        ratings, others = _erase_records(store, companions, rater)
        # Erasing may have set aside a line of theirs that a crash had cut short.
        derived += sweep(store, companions, {rater}, within=store.folder)[0]
        if not task.keeps_id:
            pseudonyms.forget(rater)
        pseudonyms.bar(rater)
    except OSError as error:
        raise EmpathyKitError(
            "The withdrawal is recorded, and nothing will use this participant's data, but erasing "
            f"it stopped: {error}. Check the free space and the permissions, and run `empathykit "
            f"withdraw {rater}`. Until then, share no earlier report or release."
        ) from None
    return Withdrawal(ratings, others, removed + derived, yours, elsewhere, task.keeps_id)


def _of_people(companions: Sequence[Companion]) -> list[Declared[Any]]:
    return [each for each in every_journal(companions) if each.person is not nobody]


def _people_in(store: Store, companions: Sequence[Companion]) -> set[str]:
    """Undone imports and rejected work are in the files too, although not in the contents."""
    people: set[str | None] = {submission.rater for submission in store.site.read().submissions}
    for journal in _of_people(companions):
        people.update(map(journal.person, journal.with_withdrawn(store.folder).read()))
    return set(filter(None, people))


def _erase_records(store: Store, companions: Sequence[Companion], rater: str) -> tuple[int, int]:
    """Returns how many ratings, and how many other records."""

    def erase_from(journal: Declared[R]) -> int:
        whole = journal.with_withdrawn(store.folder)
        return whole.erase(lambda record: journal.person(record) == rater)

    erased = {journal.name: erase_from(journal) for journal in _of_people(companions)}
    site_ratings, site_others = store.site.erase(rater)
    return erased.pop(RATINGS.name) + site_ratings, sum(erased.values()) + site_others
