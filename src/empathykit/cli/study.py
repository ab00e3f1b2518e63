"""The demo, and the commands that show what a study holds."""

import gc
import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli.options import HERE, StudyFolder
from empathykit.errors import EmpathyKitError


class _Table(StrEnum):
    responses = "responses"
    ratings = "ratings"
    comparisons = "comparisons"
    participants = "participants"
    unrated = "unrated"


def demo(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Run a whole small study, with local models and a simulated crowd.

    It needs no key. The first run downloads three small models, 2 GB in all.
    """
    from empathykit.api.demo import run_demo

    print(f"Report: {run_demo(folder)}")


def status(
    study: StudyFolder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what is done, missing and failed, and the next command."""
    gc.disable()  # collecting, while tens of thousands of records are made, is all wasted time
    found = empathykit.Study(study).status()
    print(json.dumps(asdict(found), indent=2) if as_json else found)
    gc.freeze()  # and so is the collection that Python makes on its way out


def export(
    table: Annotated[_Table, typer.Argument(help="Which table.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The CSV file to write.")],
    study: StudyFolder = HERE,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE if it exists.")] = False,
) -> None:
    """Write the responses, ratings, comparisons, participants or unrated responses as CSV."""
    from empathykit.io import files, tables

    if file.suffix.lower() != ".csv":
        raise EmpathyKitError(
            f"{file}: the table is written as CSV. Name a file that ends in .csv."
        )
    if file.exists() and not force:
        raise EmpathyKitError(f"{file} exists. Name a new file, or add --force to overwrite it.")
    frame = empathykit.Study(study).table(table.value)
    # Without the byte-order mark, Excel garbles every character beyond ASCII.
    files.write_text(file, "\ufeff" + tables.frame_text(frame))
    print(f"Wrote {len(frame):,} rows to {file}.")
