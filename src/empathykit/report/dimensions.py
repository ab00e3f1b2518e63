"""Where each dimension's report goes."""

import re
from collections.abc import Sequence

from empathykit.study.records import digest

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
