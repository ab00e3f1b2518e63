import json
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.options import HERE, StudyFolder
from empathykit.errors import EmpathyKitError


def agreement(
    study: StudyFolder = HERE,
    ratings: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Use this table, long or wide, and not a study."),
    ] = None,
    experts: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="The experts, with commas; * is any text. In a study, ids or an imported file.",
        ),
    ] = None,
    judges: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="The LLM judges in --ratings.")
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(
            "--scale",
            metavar="SCALE",
            help="The scale of --ratings: 1-5, or Bad,Okay,Good, or a rubric.",
        ),
    ] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(
            metavar="E",
            help="A judge's allowance in the verdict (default: 0.2 against experts, else 0.1).",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write DIR/report/agreement/ (default: in the study)."),
    ] = None,
) -> None:
    """Measure how well judges, crowds and experts agree, and whether a judge can be trusted."""
    from empathykit.api.study import Study
    from empathykit.report.agreement import agreement_in_table
    from empathykit.report.agreement.opening import who

    named, judging = (",".join(names or ()) for names in (experts, judges))
    if ratings is not None:
        page = agreement_in_table(ratings, out or study, named, judging, scale, epsilon)
    elif judges or scale:
        raise EmpathyKitError("--judges and --scale go with --ratings. A study knows its own.")
    else:
        page = Study(study).agreement(out, experts=named, epsilon=epsilon)
    results = json.loads(page.with_name("results.json").read_bytes())
    if results["simulated"]:
        print("The crowd is simulated, so this says nothing about any judge's reliability.")
    print(who(results["members"]), *results["notes"], "", *results["summary"], "", sep="\n")
    print(f"Report: {page}")
