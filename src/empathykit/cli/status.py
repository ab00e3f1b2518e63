import gc
import json
from dataclasses import asdict
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder


def status(
    study: StudyFolder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what is done, missing and failed, and the next command."""
    gc.disable()  # collecting, while tens of thousands of records are made, is all wasted time
    from empathykit.api.study import Study

    found = Study(study).status()
    print(json.dumps(asdict(found), indent=2) if as_json else found)
