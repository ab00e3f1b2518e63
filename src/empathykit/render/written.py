"""Which files in a folder a report wrote. Any other is the user's, or another report's."""

import json
import re
from contextlib import suppress
from pathlib import Path

LISTING, PAGE = "results.json", "index.html"

_LISTED = re.compile(r"(figures|tables)/[a-z0-9-]+\.(png|pdf|csv|tex)")
_ATTACHED = re.compile(r"[\w-]+\.\w+")
_PART = re.compile(r"dimensions/[a-z0-9_-]+")


def written_in(folder: Path) -> list[str]:
    """The listing comes first, and the page last."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        results = json.loads((folder / LISTING).read_bytes())
        # An older report on ratings does not name its attachments.
        usual = ["ratings.csv", "refit.R"] if "provenance" in results else []
        names = [
            *filter(_LISTED.fullmatch, results["files"]),
            *filter(_ATTACHED.fullmatch, results.get("attachments", usual)),
        ]
        for part in _parts(results):
            names += [f"{part}/{name}" for name in written_in(folder / part)]
        return [LISTING, *names, "report.md", PAGE]
    return []


def _parts(results: dict[str, object]) -> list[str]:
    """The folders of an overview's reports."""
    dimensions = results.get("dimensions")
    described = dimensions.values() if isinstance(dimensions, dict) else ()
    places = (str(each.get("folder")) for each in described if isinstance(each, dict))
    return list(filter(_PART.fullmatch, places))
