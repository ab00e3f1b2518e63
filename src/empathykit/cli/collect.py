from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli.options import HERE, StudyFolder


class _Platform(StrEnum):
    qualtrics = "qualtrics"
    mturk = "mturk"
    label_studio = "label-studio"


def assign(
    study: StudyFolder = HERE,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the numbers and the cost; store nothing.")
    ] = False,
) -> None:
    """Deal the responses into blind lists, one for each participant."""
    print(empathykit.Study(study).assign(dry_run=dry_run))


def serve(
    study: StudyFolder = HERE,
    port: Annotated[int, typer.Option(metavar="N", help="The port; 0 takes a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    preview: Annotated[
        bool, typer.Option("--preview", help="Try the site; nothing is stored.")
    ] = False,
) -> None:
    """Run the rating site for participants."""
    empathykit.Study(study).serve(port, host=host, preview=preview)


def pack(
    platform: Annotated[_Platform, typer.Argument(help="Where the rating will be done.")],
    study: StudyFolder = HERE,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder (default: data/packs/PLATFORM/)."),
    ] = None,
) -> None:
    """Write the lists as files for Qualtrics or Label Studio. (MTurk has closed.)"""
    print(empathykit.Study(study).pack(platform.value, out))
