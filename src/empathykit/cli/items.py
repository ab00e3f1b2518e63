from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder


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
) -> None:
    """Draw the prompts, balanced over emotions, with their human replies.

    Count, minimum and seed default to those in study/design.toml.
    """
    from empathykit.api.study import Study

    print(Study(study).items(path, count=count, min_words=min_words, seed=seed, replace=replace))
