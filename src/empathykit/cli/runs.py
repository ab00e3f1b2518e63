"""`generate` and `judge`, which take nearly the same options."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import empathykit
from empathykit.cli import options
from empathykit.cli.items import TextColumn, one_for_each_role
from empathykit.cli.reading import Where
from empathykit.errors import EmpathyKitError

Limit = Annotated[
    int | None, typer.Option(metavar="N", help="Only the first N prompts, balanced over emotions.")
]


def generate(
    study: options.StudyFolder = options.HERE,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    local: options.Local = False,
    concurrency: options.Concurrency = None,
    limit: Limit = None,
    dry_run: options.DryRun = False,
    budget: options.Spend = None,
    batch: options.Batch = False,
    path: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="TABLE",
            help="Store responses that were made elsewhere, as the source that --model names.",
        ),
    ] = None,
    column: TextColumn = None,
    where: Where = None,
) -> None:
    """Have each model answer the prompts that it has not yet."""
    if path is not None:
        from empathykit.io.tables.filters import parse_where

        if any((base_url, api_key_env, local, concurrency, limit, dry_run, budget, batch)):
            raise EmpathyKitError("--from calls no model, so it goes with --model NAME alone.")
        columns, filters = one_for_each_role(column), parse_where(where)
        print(
            *empathykit.Study(study).import_responses(path, model, columns=columns, where=filters),
            sep="\n",
        )
        return
    if column or where:
        raise EmpathyKitError("--column and --where go with --from TABLE.")
    show_runs(
        empathykit.Study(study).generate(
            model,
            base_url=base_url or None,
            api_key_env=api_key_env,
            local=local,
            concurrency=concurrency,
            limit=limit,
            dry_run=dry_run,
            budget=budget,
            batch=batch,
        )
    )


def judge(
    study: options.StudyFolder = options.HERE,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    local: options.Local = False,
    concurrency: options.Concurrency = None,
    limit: Limit = None,
    dry_run: options.DryRun = False,
    budget: options.Spend = None,
    batch: options.Batch = False,
) -> None:
    """Have each judge rate the responses that it has not yet."""
    show_runs(
        empathykit.Study(study).judge(
            model,
            base_url=base_url or None,
            api_key_env=api_key_env,
            local=local,
            concurrency=concurrency,
            limit=limit,
            dry_run=dry_run,
            budget=budget,
            batch=batch,
        )
    )


def show_runs(runs: Sequence["empathykit.Run"]) -> None:
    from empathykit.runner.calls import describe, failed_calls

    print(describe(runs))
    if failed := failed_calls(runs):
        raise EmpathyKitError(
            f"{failed:,} calls failed; the rest is stored. Run the command again to retry them."
        )
