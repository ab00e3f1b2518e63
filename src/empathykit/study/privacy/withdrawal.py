"""Erases one participant: the only thing that ever removes a record."""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.io import files
from empathykit.study.companion import Companion, every_journal
from empathykit.study.privacy import release
from empathykit.study.records import Batch
from empathykit.study.store import Store
from empathykit.study.store.declared import RATINGS, Declared, nobody
from empathykit.study.store.journal import R
from empathykit.study.store.pseudonyms import Pseudonyms, clean_id

_SEARCHED = (
    *(".csv", ".tsv", ".json", ".jsonl", ".txt", ".html", ".md", ".tex", ".toml"),
    *(".torn", ".part"),
)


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
    """Takes an id or a pseudonym. After a crash, running it again finishes the job.

    With `keeps_id`, the id alone stays in data/private/, so that they can still be paid.
    """
    with store.writing():
        return erase(store, companions, participant, keeps_id)


def erase(
    store: Store, companions: Sequence[Companion], participant: str, keeps_id: bool
) -> Withdrawal:
    """The same, for a caller that holds the write lock."""
    name = clean_id(participant)
    journals = [each for each in every_journal(companions) if each.person is not nobody]
    contents = store.load()
    pseudonyms = Pseudonyms(store, contents)
    ids = pseudonyms.ids()
    # Undone imports and rejected work are in the files too, although not in the contents.
    known = {person for journal in journals for person in _people_in(journal, store)}
    known |= ids.keys() | {submission.rater for submission in store.site.read().submissions}
    marks = pseudonyms.withdrawn()
    rater = name if name in known or pseudonyms.mark(name) in marks else pseudonyms.of(name)
    if rater not in known and pseudonyms.mark(rater) not in marks and not keeps_id:
        close = nearest(name, ids.values(), cutoff=0.85)
        raise EmpathyKitError(
            f"The study has no participant '{participant}', so nothing was erased. "
            + (f"Did you mean '{close}'?" if close else "Check the id, or import their file first.")
        )
    if pseudonyms.mark(rater) not in marks:
        pseudonyms.bar(rater)
        count = sum(rating.rater == rater for rating in contents.ratings)
        details = {"ratings": count, "key_check": pseudonyms.key_check}
        batch = Batch(id=secrets.token_hex(10), kind="withdrawal", origin="", details=details)
        store.batches.append([batch])

    names = {rater, name, ids.get(rater, rater)}
    removed: list[Path] = []
    elsewhere: list[str] = []
    if rater in known:
        removed, elsewhere = release.recall(store, companions, pseudonyms)
    erased = {journal.name: _erase(journal, store, rater) for journal in journals}
    site_ratings, site_others = store.site.erase(rater)
    ratings = erased.pop(RATINGS.name) + site_ratings
    others = sum(erased.values()) + site_others
    ours = {journal.open(store.folder).path for journal in every_journal(companions)}
    yours = []
    for path in _naming(store.folder.parent, names):
        if path.parent == pseudonyms.folder and path.suffix == ".json":
            continue
        if path.suffix in (".torn", ".part") or _is_derived(path, store, pseudonyms):
            path.unlink()
            removed.append(path)
        elif path not in ours:
            yours.append(path)
    if not keeps_id:
        pseudonyms.forget(rater)
    return Withdrawal(ratings, others, removed, yours, elsewhere, keeps_id)


def _people_in(journal: Declared[R], store: Store) -> set[str]:
    return set(filter(None, map(journal.person, journal.open(store.folder).read())))


def _erase(journal: Declared[R], store: Store, rater: str) -> int:
    return journal.open(store.folder).erase(lambda record: journal.person(record) == rater)


def _is_derived(path: Path, store: Store, pseudonyms: Pseudonyms) -> bool:
    return any(map(path.is_relative_to, (store.folder.parent / "report", pseudonyms.folder)))


def _naming(root: Path, names: set[str]) -> Iterator[Path]:
    """The study's text files that hold one of the names. A short one could be any word."""
    sure = [re.escape(name.encode()) for name in names if len(name) > 5]
    pattern = re.compile(rb"(?<![0-9A-Za-z])(%b)(?![0-9A-Za-z])" % b"|".join(sure), re.IGNORECASE)
    plain = [name.lower().encode() for name in names]
    waiting = [root]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if path.is_symlink():
                continue
            if path.is_dir():
                waiting += [] if path.name.startswith(".") else [path]
            elif path.suffix in _SEARCHED and path.stat().st_size <= 2 * files.MAX_BYTES:
                data = path.read_bytes().replace(b"\0", b"").lower()  # UTF-16 too
                is_list = path.parent.name == "payments" and any(name in data for name in plain)
                if is_list or (any(name in data for name in plain) and pattern.search(data)):
                    yield path
