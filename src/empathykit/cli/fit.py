"""`empathykit fit`: one mixed model from a table."""

import json
from pathlib import Path
from typing import Annotated

import typer

from empathykit.cli.scale import Scheduler, Seed, WorkerCount
from empathykit.errors import EmpathyKitError
from empathykit.progress import say


def fit(
    table: Annotated[Path, typer.Argument(help="A CSV or .xlsx file with one row per rating.")],
    formula: Annotated[
        str, typer.Argument(help="As in lme4: 'rating ~ source + (1|rater) + (1|item)'.")
    ],
    family: Annotated[str, typer.Option(help="gaussian, binomial or ordinal.")] = "gaussian",
    link: Annotated[str | None, typer.Option(help="logit (the default) or probit.")] = None,
    method: Annotated[
        str, typer.Option(help="laplace, as in R, or ep: less biased if groups have few ratings.")
    ] = "laplace",
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=LEVEL", help="A factor's baseline. May be repeated."),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(metavar="LABELS", help="The outcome's labels, lowest first: Bad,Okay,Good."),
    ] = None,
    ml: Annotated[
        bool, typer.Option("--ml", help="Maximum likelihood, not REML, for a gaussian model.")
    ] = False,
    thresholds_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give its levels their own thresholds.")
    ] = None,
    scale_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give its levels their own latent scale.")
    ] = None,
    decimal: Annotated[
        str | None,
        typer.Option(metavar="point|comma", help="The decimal mark, if the file leaves it open."),
    ] = None,
    bootstrap: Annotated[
        int | None,
        typer.Option(metavar="RUNS", help="Add parametric bootstrap intervals from so many runs."),
    ] = None,
    seed: Seed = 0,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, and send the notes to stderr.")
    ] = False,
) -> None:
    """Fit one linear, binary or ordinal mixed model to a table."""
    from empathykit import stats
    from empathykit.io.results import plain
    from empathykit.stats.mixed.reading import read_frame

    if bootstrap is None and (workers, scheduler) != (None, None):
        raise EmpathyKitError("--workers and --scheduler share out a bootstrap. Add --bootstrap.")
    if family == "ordinal-probit" and link in (None, "probit"):  # as the JSON names it
        family, link = "ordinal", "probit"
    factors = [column for column in (thresholds_by, scale_by) if column]
    baselines = dict(_baseline(pair) for pair in reference or [])
    result = stats.fit(
        formula,
        read_frame(table, formula, factors, decimal, labelled=order is not None),
        family,
        link=link,
        reference=baselines,
        order=None if order is None else [label.strip() for label in order.split(",")],
        reml=False if ml else None,
        thresholds_by=thresholds_by,
        scale_by=scale_by,
        method=method,
    )
    found, text = result.to_dict(), result.summary()
    if bootstrap is not None and result.converged:
        drawn = result.bootstrap(runs=bootstrap, seed=seed, workers=workers, scheduler=scheduler)
        terms = plain(drawn.table.to_dict("records"))
        found["bootstrap"] = {"runs": bootstrap, "seed": seed, "failed": drawn.failed}
        found["bootstrap"]["terms"] = terms
        text += (
            f"\n\nBootstrap, with 95% percentile intervals ({bootstrap:,} runs, seed {seed}, "
            f"{drawn.failed:,} failed):\n{drawn.table.to_string(index=False, float_format='%.4f')}"
        )
    if as_json:
        print(json.dumps(found, indent=2))
        for note in result.notes:
            say(f"Note: {note}")
    else:
        print(text)
    if not result.converged:
        raise EmpathyKitError("The fit did not converge. The first note says why, and what to try.")


def _baseline(pair: str) -> tuple[str, str]:
    column, _, level = (part.strip() for part in pair.partition("="))
    if not column or not level:
        raise EmpathyKitError(f"--reference takes COLUMN=LEVEL, as in source=human, not '{pair}'.")
    return column, level
