"""Writes a report's files."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from empathykit.io import files
from empathykit.io.results import FORMAT, plain
from empathykit.io.tables import csv_text
from empathykit.parallel.workers import run_all
from empathykit.render import html, latex, markdown
from empathykit.render.canvas import saved
from empathykit.render.document import Block, Image, Table, tables, unfolded

_OURS = re.compile(r"(figures|tables)/[a-z0-9-]+\.(png|pdf|csv|tex)")


def write(
    folder: Path,
    results: object,
    blocks: list[Block],
    attachments: Mapping[str, str | bytes],
    share: bool = False,
) -> Path:
    """`results` is a typed result with a title.

    Everything is made before anything is written, and the page is written last.
    """
    every = list(unfolded(blocks))
    tasks = {block.name: partial(saved, block.draw) for block in every if isinstance(block, Image)}
    figures = dict(zip(tasks, run_all("Drawing figures", list(tasks.values()), share), strict=True))
    made: dict[str, str | bytes] = {
        f"figures/{name}.{kind}": formats[kind]
        for name, formats in figures.items()
        for kind in ("png", "pdf")
    }
    for table, subject in tables(blocks):
        made[f"tables/{table.name}.csv"] = _csv(records(table))
        made[f"tables/{table.name}.tex"] = latex.table(table, subject)
    dumped = {"format": FORMAT, **plain(results), "files": sorted(made)}
    made |= {
        **attachments,
        "report.md": markdown.document(dumped["title"], blocks),
        "results.json": json.dumps(dumped, indent=1, allow_nan=False) + "\n",
        "index.html": html.page(dumped["title"], blocks, figures),
    }
    for name in _written_before(folder) - made.keys():
        (folder / name).unlink(missing_ok=True)
    for name, content in made.items():
        with files.replacing(folder / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    return folder / "index.html"


def records(table: Table[Any]) -> list[dict[str, Any]]:
    """The unrounded rows of the table's CSV file."""
    rows: list[dict[str, Any]] = plain(table.records or table.rows)
    return rows


def _csv(rows: list[dict[str, Any]]) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(header, ([row.get(key) for key in header] for row in rows))


def _written_before(folder: Path) -> set[str]:
    """An earlier report's figures and tables. Any other file in the folder is the user's."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = json.loads((folder / "results.json").read_bytes())["files"]
        return {name for name in names if _OURS.fullmatch(name)}
    return set()
