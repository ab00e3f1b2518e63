from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder
from empathykit.cli.reading import Codes, Missing, Where, parse_codes, parse_columns
from empathykit.errors import EmpathyKitError
from empathykit.progress import say


def import_(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A platform's export, or a zip or folder of them."),
    ],
    study: StudyFolder = HERE,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print the ratings that count, and store nothing.")
    ] = False,
    codes: Codes = None,
    prolific: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Prolific's demographic export.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=NAME",
            help="The column for rater, item, source, rating, dimension, condition, guess, seconds "
            "or teq, for one of a rubric's dimensions by name, or for a pair's first, second or "
            "choice. * matches anything.",
        ),
    ] = None,
    where: Where = None,
    missing: Missing = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A practice or filler item, or a column, to leave out. * matches anything.",
        ),
    ] = None,
    save: Annotated[
        bool,
        typer.Option(
            "--save", help="Keep --codes, --column, --where, --missing and --skip in the study."
        ),
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source, for a file of one arm.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help="The condition, for a file of only one.")
    ] = None,
    design: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of what was shown, for a file with no ids."),
    ] = None,
    source_version: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="The version that raters saw, of a source generated more than once."
        ),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the import of FILE.")] = False,
) -> None:
    """Import people's ratings or choices from a crowd platform's export, or from any table."""
    from empathykit.api.study import Study
    from empathykit.io.tables import csv_text
    from empathykit.io.tables.filters import parse_where

    if undo:
        reading = (codes, column, where, missing, skip, source, condition, design, source_version)
        if any((preview, prolific, save, *reading)):
            raise EmpathyKitError("--undo takes only the file's name, or the import's id.")
        print(Study(study).undo_import(file))
        return
    result = Study(study).import_ratings(
        file,
        codes=parse_codes(codes),
        columns=parse_columns(column),
        where=parse_where(where),
        missing=[code.strip() for text in missing or () for code in text.split(",") if code],
        skip=skip or (),
        source=source,
        condition=condition,
        design=design,
        prolific=prolific,
        source_versions=source_version or [],
        preview=preview,
        save=save,
    )
    for line in result.understood:
        say(line)
    result = replace(result, notes=result.notes[len(result.understood) :])
    if preview:
        say(f"{result}\nThis was a preview: nothing was stored.")
        print(csv_text(result.header, result.ratings), end="")
    else:
        print(result)
