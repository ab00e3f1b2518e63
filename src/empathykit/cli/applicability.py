"""`applicability`: does this query call for empathy?"""

from pathlib import Path
from typing import Annotated

import typer

from empathykit import applicability
from empathykit.cli import options
from empathykit.cli.options import HERE, StudyFolder
from empathykit.cli.runs import show_runs
from empathykit.errors import EmpathyKitError
from empathykit.io import frames

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Decide whether queries call for empathy: label, compare, train and predict.",
)

Dimension = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only emotional_reactions (EA) or interpretations (IA)."),
]
Queries = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FILE]",
        help="A table with a column 'query', or a .txt file with one on each line. "
        "By default, the study's own.",
    ),
]
CsvFile = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Write the CSV here, not to the screen."),
]


@app.command()
def annotate(
    file: Queries = None,
    study: StudyFolder = HERE,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    local: options.Local = False,
    concurrency: options.Concurrency = None,
    dimension: Dimension = None,
    passes: Annotated[
        int | None, typer.Option(metavar="N", help="Calls to vote over (5; 1 for --zero-shot).")
    ] = None,
    zero_shot: Annotated[
        bool, typer.Option("--zero-shot", help="The baseline: ask without the framework.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Only the first N queries.")
    ] = None,
    dry_run: options.DryRun = False,
    budget: options.Spend = None,
    batch: options.Batch = False,
) -> None:
    """Have the study's judges label queries, with their cues."""
    runs = applicability.annotate(
        file,
        study=study,
        model=model,
        base_url=base_url or None,
        api_key_env=api_key_env,
        local=local,
        concurrency=concurrency,
        dimension=dimension,
        passes=passes,
        zero_shot=zero_shot,
        limit=limit,
        dry_run=dry_run,
        budget=budget,
        batch=batch,
    )
    show_runs(runs)


@app.command()
def labels(
    study: StudyFolder = HERE,
    blank: Annotated[
        bool, typer.Option("--blank", help="An empty sheet, for people to fill in and `import`.")
    ] = False,
    out: CsvFile = None,
) -> None:
    """Show every annotator's labels, as CSV."""
    _show(applicability.labels(study=study, blank=blank), out)


@app.command()
def compare(study: StudyFolder = HERE) -> None:
    """Report how far people and models agree, on labels and on cues."""
    print(applicability.compare(study=study))


@app.command()
def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the classifier.")],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Labelled queries. By default, the study's."),
    ] = None,
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help="logistic, svm or transformer.")
    ] = "logistic",
    dimension: Dimension = None,
    validation: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="To choose C or the epoch on (default: a tenth of FILE)."
        ),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Refuse to train on any query in this file.")
    ] = None,
    study: StudyFolder = HERE,
    labels: Annotated[
        str | None,
        typer.Option(metavar="WHO", help="In a study: 'people', or an LLM annotator's name."),
    ] = None,
    domain: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="What the texts are, such as 'health queries'."),
    ] = None,
    c: Annotated[
        float | None, typer.Option("--c", metavar="C", help="Linear: fix C (else 0.1, 1 or 10).")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Transformer: where to start (FacebookAI/roberta-base)."),
    ] = None,
    epochs: Annotated[int | None, typer.Option(metavar="N", help="Transformer: (10).")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(metavar="RATE", help="Transformer: at its peak (2e-5).")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(metavar="N", help="Transformer: (8).")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the training.")] = 0,
) -> None:
    """Train a classifier for each dimension. Run it again to resume."""
    trained = applicability.train(
        file,
        out=out,
        kind=kind,
        dimension=dimension,
        validation=validation,
        test=test,
        study=study,
        labels=labels,
        domain=domain,
        c=c,
        base=base,
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        seed=seed,
    )
    print(*trained, sep="\n")
    print("For a fair score, run `empathykit applicability evaluate` on queries it has not seen.")


@app.command()
def evaluate(
    models: Annotated[
        list[Path],
        typer.Argument(metavar="MODEL...", help="Classifiers' folders, or files of predictions."),
    ],
    test: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Labelled queries (default: the study's test split)."),
    ] = None,
    dimension: Dimension = None,
    study: StudyFolder = HERE,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write DIR/report/ too.")] = None,
) -> None:
    """Score classifiers against baselines and each other."""
    print(applicability.evaluate(*models, test=test, dimension=dimension, study=study, out=out))


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A classifier's folder.")],
    file: Queries = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="QUERY", help="A query; repeat it for several.")
    ] = None,
    study: StudyFolder = HERE,
    out: CsvFile = None,
) -> None:
    """Label text with a classifier, with probabilities.

    With no FILE or --text, the study's own queries are labelled, and the labels stored.
    """
    if text and file:
        raise EmpathyKitError("Give a file or --text, not both.")
    if out and file and out.resolve() == file.resolve():
        raise EmpathyKitError(f"--out would overwrite {file}. Name another file.")
    _show(applicability.predict(model, text or file, study=study).round(4), out)


def _show(frame: "frames.DataFrame", out: Path | None) -> None:
    from empathykit.io import files
    from empathykit.io.tables import frame_text

    if out is None:
        print(frame_text(frame), end="")
    else:
        files.write_text(out, frame_text(frame))
        print(f"Wrote {out}: {len(frame):,} rows.")
