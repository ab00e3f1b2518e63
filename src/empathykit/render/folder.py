"""Writes a report's files."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from empathykit.io import folders
from empathykit.io.folders import Made
from empathykit.io.results import FORMAT, plain
from empathykit.io.tables import csv_text
from empathykit.parallel.workers import run_all
from empathykit.render import html, latex, markdown
from empathykit.render.canvas import saved
from empathykit.render.document import Block, Image, Table, tables, unfolded
from empathykit.render.written import LISTING, PAGE, written_in


def write(
    folder: Path, results: object, blocks: list[Block], attachments: Made, share: bool = False
) -> Path:
    return publish(folder, rendered(results, blocks, attachments, share))


def publish(folder: Path, made: Made) -> Path:
    """Whole or not at all, in place of the report that is there. Returns the path of the page."""
    folders.publish(folder, {LISTING: made[LISTING], **made}, written_in(folder))
    return folder / PAGE


def rendered(results: object, blocks: list[Block], attachments: Made, share: bool = False) -> Made:
    """A report's files, with the page last. `results` is a typed result with a title."""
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
    listed = {"files": sorted(made), "attachments": sorted(attachments)}
    dumped = {"format": FORMAT, **plain(results), **listed}
    return made | {
        **attachments,
        "report.md": markdown.document(dumped["title"], blocks),
        LISTING: json.dumps(dumped, indent=1, allow_nan=False) + "\n",
        PAGE: html.page(dumped["title"], blocks, figures),
    }


def records(table: Table[Any]) -> list[dict[str, Any]]:
    """The unrounded rows of the table's CSV file."""
    rows: list[dict[str, Any]] = plain(table.records or table.rows)
    return rows


def _csv(rows: list[dict[str, Any]]) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(header, ([row.get(key) for key in header] for row in rows))
