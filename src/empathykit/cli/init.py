import shlex
from pathlib import Path
from typing import Annotated

import typer

from empathykit.errors import listing


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the study goes.")],
) -> None:
    """Lay out a study folder with the reference settings.

    Files that are there already are left alone.
    """
    from empathykit.study.settings import DESIGN, JUDGES, MODELS
    from empathykit.study.settings.layout import lay_out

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
