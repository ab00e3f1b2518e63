from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli import reading as table
from empathykit.cli.options import HERE, StudyFolder
from empathykit.errors import EmpathyKitError


def report(
    study: StudyFolder = HERE,
    ratings: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Report on this table of ratings or choices."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write DIR/report/ (default: in the study).")
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The analysis plan for --ratings.")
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
    """Fit the mixed models, and write report/index.html with its tables and figures."""
    from empathykit.api.study import Study
    from empathykit.report import report_on_table

    options = (column, where, codes, scale, missing, headings, judges, humans)
    if ratings is not None:
        with table.whole_commands():
            page = report_on_table(ratings, out or study, plan, table.reading_of(*options))
    elif plan is not None:
        raise EmpathyKitError("--plan goes with --ratings. A study's plan is analysis/plan.toml.")
    else:
        table.refuse_without("--ratings", *options)
        page = Study(study).report(out)
    print(f"Report: {page}")
