import sys
from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli.options import HERE, StudyFolder


def participants(study: StudyFolder = HERE) -> None:
    """Show who counts, who is left out and why, and whom to recruit."""
    print(empathykit.Study(study).participants())


def payments(
    study: StudyFolder = HERE,
    bonus: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Also list a bonus for each person.")
    ] = None,
) -> None:
    """Write approval and bonus lists, and show how to send them to Prolific."""
    print(empathykit.Study(study).payments(bonus))


def withdraw(
    participant: Annotated[str, typer.Argument(metavar="ID", help="Their id or pseudonym.")],
    study: StudyFolder = HERE,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase one participant's data for good."""
    opened = empathykit.Study(study)
    if not yes and sys.stdin.isatty():
        question = f"Erase {participant} for good? If they are owed pay, settle that first."
        typer.confirm(question, abort=True, err=True)
    print(opened.withdraw(participant))


def release(
    study: StudyFolder = HERE,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder (default: release/ in the study)."),
    ] = None,
    no_texts: Annotated[
        bool, typer.Option("--no-texts", help="Leave out the prompts' and responses' words.")
    ] = False,
) -> None:
    """Write a de-identified data package, with its codebook."""
    print(empathykit.Study(study).release(out, texts=not no_texts))
