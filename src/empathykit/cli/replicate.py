from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from empathykit.errors import EmpathyKitError, suggest

_NAMES = ["welivita-pu", "kumar", "eaf", "empath", "mentalalign"]


def replicate(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {', '.join(_NAMES)}.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the results.")],
    path: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="A copy of the data, instead of downloading."),
    ] = None,
) -> None:
    """Recompute a published study from its data, and report on it."""
    if name not in _NAMES:
        raise EmpathyKitError(f"There is no data set '{name}'. {suggest(name, _NAMES)}")
    if name != "welivita-pu":
        print(import_module(f"empathykit.replication.{name}").replicate(out, path))
        return
    from empathykit.api.study import Study
    from empathykit.replication import welivita_pu

    print(welivita_pu.replicate(out, path))
    print(f"\nReport: {Study(out).report()}")
