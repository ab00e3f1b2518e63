from pathlib import Path
from typing import Annotated

import typer


def demo(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Run a whole small study, with local models and a simulated crowd.

    It needs no key. The first run downloads three small models, 2 GB in all.
    """
    from empathykit.api.demo import run_demo

    print(f"Report: {run_demo(folder)}")
