"""Replaces a set of files that belong together, such as a report, whole or not at all."""

import glob
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from empathykit.io import files

Made = Mapping[str, str | bytes]  # by the file's place in the folder


def publish(folder: Path, made: Made, earlier: Sequence[str], mode: int = 0o666) -> None:
    """`earlier` are the files that the new ones replace. Any other in the folder is left alone.

    The whole folder is swapped where it can be. Otherwise every old file leaves before a new one
    comes, so that even a kill never mixes them. Give both with the file that lists or marks the
    others first, and the one that people open last.
    """
    folder = folder.resolve()
    clear_drafts(folder)
    is_swapped = _holds_only(folder, earlier)
    draft = files.draft_of(folder if is_swapped else folder / folder.name)
    new, old = draft / "new", draft / "old"
    if is_swapped:
        moves = [(folder, old), (new, folder)]
    else:
        leaving = reversed(dict.fromkeys([*earlier, *made]))
        moves = [(folder / name, old / name) for name in leaving if (folder / name).is_file()]
        moves += [(new / name, folder / name) for name in made]
    try:
        new.mkdir(parents=True)
        for name, content in made.items():
            with files.creating(new / name, mode) as file:
                file.write(content.encode() if isinstance(content, str) else content)
        if is_swapped and folder.exists():
            shutil.copymode(folder, new)
        _move_all([(origin, place) for origin, place in moves if origin.exists()])
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    files.sync_folder(folder.parent if is_swapped else folder)
    _prune(folder, earlier)


def remove(folder: Path, names: Sequence[str]) -> None:
    """The first of them goes last, so that what a kill leaves can still be recognised."""
    for name in reversed(names):
        (folder / name).unlink(missing_ok=True)
    _prune(folder, names)


def clear_drafts(folder: Path) -> None:
    """Remove what a killed command had begun to write for this folder."""
    beside = folder.parent.glob(files.DRAFTS.replace("*", glob.escape(folder.name)))
    for path in [*folder.glob(files.DRAFTS), *beside]:
        remove_draft(path)


def remove_draft(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _holds_only(folder: Path, names: Sequence[str]) -> bool:
    """Whether another folder could take its place without anything being lost or stranded."""
    if not folder.exists():
        return True
    if Path.cwd().is_relative_to(folder) or folder.is_mount() or folder.is_file():
        return False
    ours = {folder / part for name in map(Path, names) for part in (name, *name.parents)}
    may_move = os.access(folder.parent, os.W_OK) and os.access(folder, os.W_OK)
    return may_move and all(path in ours for path in folder.rglob("*"))


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Or, after an error, none."""
    done = []
    try:
        for origin, place in moves:
            place.parent.mkdir(parents=True, exist_ok=True)
            origin.replace(place)
            done.append((origin, place))
    except BaseException:
        for origin, place in reversed(done):
            place.replace(origin)
        raise


def _prune(folder: Path, names: Sequence[str]) -> None:
    """Remove the inner folders that these files have left empty."""
    for inner in sorted({part for name in names for part in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / inner).rmdir()
