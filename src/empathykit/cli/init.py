import shlex
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli import reading as table
from empathykit.errors import listing


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the study goes.")],
    sheet: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="SHEET",
            help="Fill it from a table of prompts, responses and ratings.",
        ),
    ] = None,
    column: table.Column = None,
    where: table.Where = None,
    codes: table.Codes = None,
    scale: table.Scale = None,
    missing: table.Missing = None,
    headings: table.Headings = None,
    judges: table.Judges = None,
    humans: table.Humans = None,
) -> None:
    """Lay out a study folder with the reference settings.

    Files that are there already are left alone.
    """
    from empathykit.study.settings import DESIGN, JUDGES, MODELS
    from empathykit.study.settings.layout import lay_out

    options = (column, where, codes, scale, missing, headings, judges, humans)
    if sheet is not None:
        from empathykit.api.sheet import study_from_sheet

        with table.whole_commands():
            print(study_from_sheet(folder, sheet, table.reading_of(*options)))
        print(
            f"Put the question that your raters were asked in {DESIGN}, and choose {JUDGES}.\n"
            f"Next: cd {shlex.quote(str(folder))} && empathykit judge"
        )
        return
    table.refuse_without("--from", *options)
    written = lay_out(folder)
    if DESIGN not in written:
        restored = f"Restored {listing(written)}." if written else "Nothing was changed."
        print(f"{folder} is a study already. {restored}")
        return
    print(
        f"Made a study in {folder}. To fit it to your question, edit\n"
        f"  {DESIGN:<24}the number of prompts, the seed and the scale\n"
        f"  {MODELS:<24}the models that write responses\n"
        f"  {JUDGES:<24}the models that rate them\n"
        f"Next: cd {shlex.quote(str(folder))} && empathykit items"
    )
