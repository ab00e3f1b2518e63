from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder
from empathykit.cli.reading import Where, parse_columns
from empathykit.errors import EmpathyKitError

TextColumn = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=NAME", help="The table's column for a role."),
]


def one_for_each_role(texts: list[str] | None) -> dict[str, str]:
    columns = parse_columns(texts)
    for role, titles in columns.items():
        if len(titles) > 1:
            raise EmpathyKitError(f"--column {role}= is given twice. Name one column.")
    return {role: titles[0] for role, titles in columns.items()}


def items(
    study: StudyFolder = HERE,
    path: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="EmpatheticDialogues as an archive, folder or file, or your own table with the "
            "columns utterance and reply (and id, emotion, situation), or of whole "
            "conversations. By default the corpus is downloaded.",
        ),
    ] = None,
    count: Annotated[int | None, typer.Option(metavar="N", help="How many prompts.")] = None,
    min_words: Annotated[
        int | None, typer.Option(metavar="N", help="The shortest human reply to allow.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The seed of the draw.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace prompts that nothing has answered yet.")
    ] = False,
    column: TextColumn = None,
    where: Where = None,
) -> None:
    """Draw the prompts, balanced over emotions, with their human replies.

    Count, minimum and seed default to those in study/design.toml.
    """
    from empathykit.api.study import Study
    from empathykit.io.tables.filters import parse_where

    print(
        Study(study).items(
            path,
            count=count,
            min_words=min_words,
            seed=seed,
            replace=replace,
            columns=one_for_each_role(column),
            where=parse_where(where),
        )
    )
