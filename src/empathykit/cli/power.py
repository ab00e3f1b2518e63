"""`empathykit power` and `empathykit preregister`: planning a study."""

import json
from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli.options import HERE, StudyFolder
from empathykit.cli.scale import Scheduler, Seed, WorkerCount
from empathykit.errors import EmpathyKitError
from empathykit.progress import say


def power(
    study: StudyFolder = HERE,
    effect: Annotated[
        list[float] | None,
        typer.Option(metavar="LOG_ODDS", help="The effect to detect. May be repeated."),
    ] = None,
    points: Annotated[
        list[float] | None,
        typer.Option(metavar="N", help="Or in points: of a slider, or of the top label's share."),
    ] = None,
    raters: Annotated[
        list[int] | None,
        typer.Option(metavar="PER_SOURCE", help="By default the study's. May be repeated."),
    ] = None,
    per_rater: Annotated[
        int | None, typer.Option(metavar="N", help="Responses in a list, if not the study's.")
    ] = None,
    overlap: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Rated twice, if not the study's share.")
    ] = None,
    prompts: Annotated[
        int | None, typer.Option(metavar="N", help="Prompts at hand, if not the study's.")
    ] = None,
    test: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="source, linear, condition, interaction, emotion or self-favoring."
        ),
    ] = "source",
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Correct for multiple tests, as the report does.")
    ] = False,
    emotion: Annotated[
        str | None, typer.Option(metavar="NAME", help="Put the effect in this emotion alone.")
    ] = None,
    dimension: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A dimension or total of the rubric (default: the first)."
        ),
    ] = None,
    find: Annotated[
        str | None,
        typer.Option(
            metavar="WHAT", help="The smallest `effect`, fewest `raters` or cheapest `design`."
        ),
    ] = None,
    target: Annotated[float, typer.Option(metavar="POWER", help="What --find aims for.")] = 0.8,
    add: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Plan one more source; the others keep their raters."),
    ] = None,
    pilot: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Take the variances from this study or ratings table."),
    ] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Change an assumption. May be repeated."),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Simulated studies (default: 400, or 100 by emotion)."),
    ] = None,
    seed: Seed = 0,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write DIR/power/ (default: in the study).")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Simulate the study, for its power, smallest detectable effect or cheapest design.

    With no effect given, it finds the smallest one. If interrupted, it goes on where it stopped.
    """
    result = empathykit.Study(study).power(
        effect=effect,
        points=points,
        raters=raters,
        per_rater=per_rater,
        overlap=overlap,
        prompts=prompts,
        test=test,
        corrected=corrected,
        emotion=emotion,
        dimension=dimension,
        find=find,
        target=target,
        add=add,
        pilot=pilot,
        assume=dict(map(_assumption, assume or [])),
        runs=runs,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        out=out,
    )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
        say(f"Power curves: {result.page}")
    else:
        print(result)


def preregister(
    study: StudyFolder = HERE,
    amend: Annotated[
        str | None, typer.Option(metavar="REASON", help="Freeze a changed plan, and say why.")
    ] = None,
) -> None:
    """Draft a preregistration from the settings and the last `power`, and freeze the plan."""
    print(empathykit.Study(study).preregister(amend=amend))


def _assumption(pair: str) -> tuple[str, float]:
    name, _, value = pair.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise EmpathyKitError(
            f"--assume takes NAME=NUMBER, as in rater_sd=1.2, not '{pair}'."
        ) from None
