from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder
from empathykit.errors import EmpathyKitError


class _Table(StrEnum):
    responses = "responses"
    ratings = "ratings"
    participants = "participants"
    unrated = "unrated"


def export(
    table: Annotated[_Table, typer.Argument(help="Which table.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The CSV file to write.")],
    study: StudyFolder = HERE,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE if it exists.")] = False,
) -> None:
    """Write the responses, ratings, participants or unrated responses as CSV."""
    from empathykit.api.study import Study
    from empathykit.io import files, tables

    if file.suffix.lower() != ".csv":
        raise EmpathyKitError(
            f"{file}: the table is written as CSV. Name a file that ends in .csv."
        )
    if file.exists() and not force:
        raise EmpathyKitError(f"{file} exists. Name a new file, or add --force to overwrite it.")
    frame = Study(study).table(table.value)
    # Without the byte-order mark, Excel garbles every character beyond ASCII.
    files.write_text(file, "\ufeff" + tables.frame_text(frame))
    print(f"Wrote {len(frame):,} rows to {file}.")
