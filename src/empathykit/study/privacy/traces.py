"""The files in a study's folder, beside its records, that name a participant."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from empathykit.io import files, folders
from empathykit.render.written import written_in
from empathykit.study.companion import Companion, every_journal
from empathykit.study.store import Store
from empathykit.study.store.private import Private

_SEARCHED = (
    *(".csv", ".tsv", ".json", ".jsonl", ".txt", ".html", ".md", ".tex", ".toml"),
    *(".torn", files.DRAFT),
)


def sweep(
    store: Store, companions: Sequence[Companion], names: set[str], within: Path | None = None
) -> tuple[list[Path], list[Path]]:
    """Removes those that the kit derived. Returns them, and the ones that are the user's."""
    root, private = store.folder.parent, Private(store.folder).folder
    records = {journal.open(store.folder).path for journal in every_journal(companions)}
    records.update(private.glob("*.json"))
    removed, yours = [], []
    for path in list(_naming(within or root, names, records)):
        if not path.exists():  # it went with the rest of its report
            continue
        outer = [root / each for each in reversed(path.relative_to(root).parents)]
        if draft := next((each for each in outer[1:] if each.suffix == files.DRAFT), None):
            shutil.rmtree(draft)
            removed.append(draft)
        elif path.is_relative_to(root / "report"):
            removed.append(_remove_report(path, outer))
        elif path.suffix in (".torn", files.DRAFT) or path.is_relative_to(private):
            path.unlink()
            removed.append(path)
        else:
            yours.append(path)
    return removed, yours


def _remove_report(path: Path, outer: Sequence[Path]) -> Path:
    """The whole report that this file is part of, since all of it rests on their ratings."""
    for folder in outer:
        name = path.relative_to(folder).as_posix()
        if name in (written := written_in(folder)):
            # This file goes last, so that it is found again after a kill.
            folders.remove(folder, list(dict.fromkeys([name, *written])))
            return folder
    path.unlink()
    return path


def _naming(root: Path, names: set[str], but: set[Path]) -> Iterator[Path]:
    """The text files that hold one of the names. A short one could be any word."""
    sure = [re.escape(name.encode()) for name in names if len(name) > 5]
    pattern = re.compile(rb"(?<![0-9A-Za-z])(%b)(?![0-9A-Za-z])" % b"|".join(sure), re.IGNORECASE)
    plain = [name.lower().encode() for name in names]
    waiting = [root]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if path.is_symlink() or path in but:
                continue
            if path.is_dir():
                waiting += [] if path.name[0] == "." and path.suffix != files.DRAFT else [path]
            elif path.suffix in _SEARCHED and path.stat().st_size <= 2 * files.MAX_BYTES:
                data = path.read_bytes().replace(b"\0", b"").lower()  # UTF-16 too
                is_list = path.parent.name == "payments" and any(name in data for name in plain)
                if is_list or (any(name in data for name in plain) and pattern.search(data)):
                    yield path
