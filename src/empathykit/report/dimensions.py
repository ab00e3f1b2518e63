"""Where each dimension's report goes, and how those of an earlier run are cleared away."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from empathykit.study.records import digest

_FOLDER = re.compile(r"dimensions/[a-z0-9_-]+")
_MADE = re.compile(r"(figures|tables)/[a-z0-9-]+\.\w+")
_ATTACHED = ("ratings.csv", "refit.R")
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # on Windows


def folders_for(names: Sequence[str]) -> list[str]:
    """A table's dimensions may be called anything."""
    slugs = [re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:40] for name in names]
    return [
        f"dimensions/{slug}"
        if slug and slugs.count(slug) == 1 and not _RESERVED.fullmatch(slug)
        else f"dimensions/{slug}-{digest(name)[:6]}"
        for name, slug in zip(names, slugs, strict=True)
    ]


def clear_earlier(folder: Path, kept: Collection[str]) -> None:
    """Only what an earlier report lists as its own. Any other file is the user's."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        earlier = json.loads((folder / "results.json").read_bytes())
        if kept and "provenance" in earlier:  # a report on one question, whose files are in the way
            for name in _ATTACHED:
                (folder / name).unlink(missing_ok=True)
        for place in (dimension["folder"] for dimension in earlier["dimensions"].values()):
            if place not in kept and _FOLDER.fullmatch(place):
                _remove(folder / place)
        (folder / "dimensions").rmdir()


def _remove(folder: Path) -> None:
    with suppress(OSError):
        listed = json.loads((folder / "results.json").read_bytes())["files"]
        pages = ("index.html", "report.md", "results.json")
        for name in (*filter(_MADE.fullmatch, listed), *_ATTACHED, *pages):
            (folder / name).unlink(missing_ok=True)
    for empty in (folder / "figures", folder / "tables", folder):
        with suppress(OSError):
            empty.rmdir()
