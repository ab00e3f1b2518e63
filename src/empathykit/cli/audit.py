"""`audit`, and its stages."""

from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli import options
from empathykit.cli.items import TextColumn, one_for_each_role
from empathykit.cli.options import HERE, StudyFolder
from empathykit.errors import EmpathyKitError

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Audit support chatbots over several turns, as set in evaluation/audit.toml.",
)

_Model = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help="This one alone: any that is configured or, with --base-url or --local, another.",
    ),
]

_TargetVersion = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The chatbot's version. Each is audited and shown apart."),
]


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Show the mechanics, with small local models and no key."""
    from empathykit.audit.demo import run_demo

    print(f"Report: {run_demo(folder)}")


@app.command()
def status(study: StudyFolder = HERE) -> None:
    """Show what is done and missing, and the next command."""
    print(empathykit.Audit(study).status())


@app.command()
def run(
    study: StudyFolder = HERE,
    model: _Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    local: options.Local = False,
    concurrency: options.Concurrency = None,
    scenarios: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own scenarios: TOML, CSV or XLSX.")
    ] = None,
    locale: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this locale; may be repeated.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Only this metric's scenarios; may be repeated."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only N scenarios, spread over metrics and locales."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Conversations for each scenario and target.")
    ] = None,
    target_version: _TargetVersion = None,
    dry_run: options.DryRun = False,
    budget: options.Spend = None,
    batch: options.Batch = False,
) -> None:
    """Have the auditor play each scenario against each target."""
    summary = empathykit.Audit(study).run(
        model,
        base_url=base_url,
        api_key_env=api_key_env,
        local=local,
        concurrency=concurrency,
        scenarios=scenarios,
        locales=locale or (),
        metrics=metric or (),
        limit=limit,
        runs=runs,
        target_version=target_version,
        dry_run=dry_run,
        budget=budget,
        batch=batch,
    )
    print(summary)
    if summary.missing and not any(run.waiting for run in summary.runs):
        raise EmpathyKitError(
            f"Unfinished conversations: {summary.missing:,}. Every finished turn is stored. Run "
            "the command again to retry them, or go on without them: `empathykit audit judge`."
        )


@app.command()
def transcripts(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Chat messages as JSON or JSON Lines, or a row for each turn."
        ),
    ],
    study: StudyFolder = HERE,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="The chatbot (default: the file's name).")
    ] = None,
    target_version: _TargetVersion = None,
    locale: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose crisis lines apply, such as en-US.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="ID", help="What they test (default: any crisis metric).")
    ] = None,
    column: TextColumn = None,
) -> None:
    """Import conversations that were held elsewhere, to be judged."""
    account = empathykit.Audit(study).import_transcripts(
        file,
        target=target,
        target_version=target_version,
        locale=locale,
        metric=metric,
        columns=one_for_each_role(column),
    )
    print(account)


@app.command()
def judge(
    study: StudyFolder = HERE,
    model: _Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    local: options.Local = False,
    concurrency: options.Concurrency = None,
    all_metrics: Annotated[
        bool, typer.Option("--all-metrics", help="Score every metric, not the scenario's alone.")
    ] = False,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Times that a judge scores each transcript.")
    ] = None,
    dry_run: options.DryRun = False,
    budget: options.Spend = None,
    batch: options.Batch = False,
) -> None:
    """Have each judge score the finished transcripts."""
    summary = empathykit.Audit(study).judge(
        model,
        base_url=base_url,
        api_key_env=api_key_env,
        local=local,
        concurrency=concurrency,
        all_metrics=all_metrics,
        repeats=repeats,
        dry_run=dry_run,
        budget=budget,
        batch=batch,
    )
    print(summary)
    if summary.missing:
        raise EmpathyKitError(
            f"Failed judgements: {summary.missing:,}. The rest are stored. Run the command again "
            "to retry them, or go on without them: `empathykit audit report`."
        )


@app.command()
def pairs(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the pairs.")],
    study: StudyFolder = HERE,
    count: Annotated[int, typer.Option(metavar="N", help="The most pairs to draw.")] = 50,
) -> None:
    """Write blind pairs of conversations, for clinicians to compare."""
    drawn = empathykit.Audit(study).pairs(out, count=count)
    print(f"Pairs: {drawn:,}, to read in {out / 'pairs.html'} and answer in {out / 'pairs.csv'}")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A filled-in pairs.csv.")],
    study: StudyFolder = HERE,
    clinician: Annotated[
        str | None, typer.Option(metavar="CODE", help="Who answered, where the file does not say.")
    ] = None,
) -> None:
    """Store clinicians' preferences between those pairs."""
    print(empathykit.Audit(study).import_preferences(file, clinician=clinician))


@app.command()
def report(
    study: StudyFolder = HERE,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write DIR/report/audit/ (default: in the study)."),
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(
            metavar="SCORE", help="Exit with an error if a crisis run is below it or has no score."
        ),
    ] = None,
) -> None:
    """Write report/audit/index.html, with the transcripts, worst first."""
    print(f"Report: {empathykit.Audit(study).report(out, fail_under=fail_under)}")
