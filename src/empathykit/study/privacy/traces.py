"""The files in a study's folder, beside its records, that name a participant."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from empathykit.io import files, folders
from empathykit.render.written import LISTING, PAGE, written_in
from empathykit.study.companion import Companion, every_journal
from empathykit.study.store import Store
from empathykit.study.store.private import PAYMENT_LISTS, PAYMENTS, Private

_SEARCHED = (
    *(".csv", ".tsv", ".json", ".jsonl", ".txt", ".html", ".md", ".tex", ".toml"),
    *(".torn", files.DRAFT),
)
# Under report/, these are the kit's even where no listing has them, as in an older report.
_REPORTED = (LISTING, PAGE, "report.md", "ratings.csv", "comparisons.csv", "labels.csv")


def sweep(
    store: Store, companions: Sequence[Companion], names: set[str], within: Path | None = None
) -> tuple[list[Path], list[Path]]:
    """Removes those that the kit derived. Returns them, and the ones that are the user's."""
    root, private = store.folder.parent, Private(store.folder).folder
    journals = {journal.open(store.folder).path for journal in every_journal(companions)}
    payments = {private / PAYMENTS / name for name in PAYMENT_LISTS}
    derived = payments | {path.with_suffix(".torn") for path in journals}
    records = journals | set(private.glob("*.json"))
    # These three are the study's own even as links, such as to an encrypted disk.
    linked = [each for each in (root / "report", store.folder, private) if each.is_symlink()]
    searched = {path for top in (within or root, *linked) for path in _text_files(top)} - records
    naming = {path for path in searched if _has_name(path, names, is_list=path in payments)}
    reported = {p for p in searched if p.is_relative_to(root / "report") and p.name in _REPORTED}
    reports = sorted(p.parent for p in reported if p.name == LISTING and not _draft_around(p, root))
    removed, yours = _remove_reports(reports, naming), []
    for path in sorted(naming):
        if not path.exists():  # it went with the rest of its report or draft
            continue
        if draft := _draft_around(path, root):
            folders.remove_draft(draft)
            removed.append(draft)
        elif path in derived or path in reported:
            path.unlink()
            removed.append(path)
        else:
            yours.append(path)
    return removed, yours


def _draft_around(path: Path, root: Path) -> Path | None:
    inside = path.relative_to(root)
    return next((root / p for p in (inside, *inside.parents) if p.match(files.DRAFTS)), None)


def _remove_reports(reports: Sequence[Path], naming: set[Path]) -> list[Path]:
    """Each report that names them, whole, since all of it rests on their ratings.

    One without its page goes too: a kill may have stopped this after the file that named them.
    """
    removed = []
    for folder in reports:
        written = written_in(folder)
        is_theirs = any(folder / name in naming for name in written)
        if is_theirs or (written and not (folder / PAGE).exists()):
            folders.remove(folder, written)
            removed.append(folder)
    return removed


def _text_files(top: Path) -> Iterator[Path]:
    """Links, hidden folders and whatever may not be read are passed over."""
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name[0] != "." or name.endswith(files.DRAFT)]
        for path in (Path(folder, name) for name in names):
            if path.suffix in _SEARCHED and not path.is_symlink() and os.access(path, os.R_OK):
                yield path


def _has_name(path: Path, names: set[str], is_list: bool) -> bool:
    """Outside a list of ids, a short name could be any word."""
    if path.stat().st_size > 2 * files.MAX_BYTES:
        return False
    data = path.read_bytes().replace(b"\0", b"").lower()  # UTF-16 too
    for name in (name.encode().lower() for name in names if is_list or len(name) > 5):
        if name in data and re.search(rb"(?<![0-9a-z])%b(?![0-9a-z])" % re.escape(name), data):
            return True
    return False
