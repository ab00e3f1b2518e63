"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HERE = Path()

StudyFolder = Annotated[
    Path,
    typer.Option(
        "--study", metavar="DIR", show_default=False, help="The study's folder (default: here)."
    ),
]

Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="Run this model alone: a configured one or, with --base-url or --local, "
        "any other under the default template.",
    ),
]
BaseUrl = Annotated[
    list[str] | None,
    typer.Option(
        "--base-url", metavar="URL", help="Its OpenAI-compatible endpoint; repeat for replicas."
    ),
]
ApiKeyEnv = Annotated[
    str | None,
    typer.Option(
        "--api-key-env", metavar="VARIABLE", help="The environment variable with that one's key."
    ),
]
Local = Annotated[
    bool, typer.Option("--local", help="Run it on this machine, through transformers.")
]
Concurrency = Annotated[
    int | None, typer.Option("--concurrency", metavar="N", help="Calls to an endpoint at a time.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be sent, and its cost; call nothing.")
]
Spend = Annotated[
    float | None,
    typer.Option(
        "--budget", metavar="AMOUNT", help="Stop before this command spends more, at your prices."
    ),
]
Batch = Annotated[
    bool,
    typer.Option("--batch", help="Submit to OpenAI's Batch API. Run it again later to collect."),
]
