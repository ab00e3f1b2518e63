import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli import reading as table
from empathykit.cli.options import HERE, StudyFolder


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
    column: table.Column = None,
    where: table.Where = None,
    codes: table.Codes = None,
    scale: table.Scale = None,
    missing: table.Missing = None,
    headings: table.Headings = None,
    judges: table.Judges = None,
) -> None:
    """Measure how well judges, crowds and experts agree, and whether a judge can be trusted."""
    from empathykit.api.study import Study
    from empathykit.report.agreement import agreement_in_table
    from empathykit.report.agreement.opening import who

    named = ",".join(experts or ())
    options = (column, where, codes, scale, missing, headings, judges)
    if ratings is not None:
        reading = table.reading_of(*options)
        with table.whole_commands():
            page = agreement_in_table(ratings, out or study, named, reading, epsilon)
    else:
        table.refuse_without("--ratings", *options)
        page = Study(study).agreement(out, experts=named, epsilon=epsilon)
    results = json.loads(page.with_name("results.json").read_bytes())
    if results["simulated"]:
        print("The crowd is simulated, so this says nothing about any judge's reliability.")
    notes = [] if ratings and sys.stdout.isatty() else results["notes"]  # the reader showed them
    print(who(results["members"]), *notes, "", *results["summary"], "", sep="\n")
    print(f"Report: {page}")
