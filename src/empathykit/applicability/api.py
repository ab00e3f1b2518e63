"""The commands, as functions. Each imports its own code, so none needs what another does."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import empathykit
from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.framework import DIMENSIONS, require_dimension
from empathykit.applicability.records import Query
from empathykit.errors import EmpathyKitError
from empathykit.io import frames
from empathykit.progress import say
from empathykit.study.settings import Settings
from empathykit.study.store import Store

Place = str | PathLike[str]
Queries = PathLike[str] | str | Iterable[str]


def annotate(
    queries: Queries | None = None,
    *,
    study: Place = ".",
    model: str | None = None,
    base_url: str | Sequence[str] | None = None,
    api_key_env: str | None = None,
    local: bool = False,
    concurrency: int | None = None,
    dimension: str | None = None,
    passes: int | None = None,
    zero_shot: bool = False,
    limit: int | None = None,
    dry_run: bool = False,
    budget: float | None = None,
    batch: bool = False,
) -> "list[empathykit.Run]":
    """Have the study's judges, or one `model`, label a file or list of queries, or the study's own.

    Calls that fail are counted in the result, and a rerun makes only those that are missing.
    `dry_run`, `budget` and `batch` are as in `Study.generate`.
    """
    from empathykit.applicability.annotating import Annotation, annotate_queries
    from empathykit.applicability.annotations.queries import new_to
    from empathykit.llm.money import Budget
    from empathykit.runner.options import Options, choose_specs

    settings, store, labelling = _open(study)
    options = Options(
        model, base_url, api_key_env, local, concurrency, limit, dry_run, batch, Budget(budget)
    )
    specs = choose_specs(settings, "judge", options)
    if limit is not None and limit < 1:
        raise EmpathyKitError(f"The limit is a number of queries, 1 or more, not {limit}.")
    chosen = labelling.require_queries() if queries is None else _queries(queries)
    new_to(labelling, chosen, queries if isinstance(queries, str | PathLike) else "The queries")
    dimensions = [require_dimension(dimension)] if dimension else DIMENSIONS
    wanted = Annotation(chosen[:limit], dimensions, passes, zero_shot)
    return annotate_queries(store, specs, wanted, options)


def labels(*, study: Place = ".", blank: bool = False) -> "frames.DataFrame":
    """Every annotator's label of each query or, with `blank`, a sheet for people to fill in."""
    from empathykit.applicability.annotations.tables import blank_sheet, labels_table

    return (blank_sheet if blank else labels_table)(_open(study)[2])


def compare(*, study: Place = ".") -> "empathykit.applicability.Result":
    """Measure how far the annotators agree, and write `report/applicability/` in the study."""
    from empathykit.applicability.report import report_on_annotators

    return report_on_annotators(_open(study)[2])


def train(
    data: Place | None = None,
    *,
    out: Place,
    kind: str = "logistic",
    dimension: str | None = None,
    validation: Place | None = None,
    test: Place | None = None,
    study: Place = ".",
    labels: str | None = None,
    domain: str | None = None,
    c: float | None = None,
    base: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    seed: int = 0,
) -> "list[empathykit.applicability.Trained]":
    """Train a classifier for each dimension, on the table `data` or on a study's `labels`.

    `kind` is logistic, svm or transformer. `test` is only checked for queries in common.
    """
    from empathykit.applicability.classifiers import training, training_sets

    tuning = {"epochs": epochs, "learning_rate": learning_rate, "batch_size": batch_size}
    method = training.Method.of(kind, seed, c=c, base=base, **tuning)
    dimension = require_dimension(dimension) if dimension else None
    if data is None and validation is None:
        planned = training_sets.from_study(method, _open(study)[2], labels, dimension, domain)
    elif data is not None and labels is None:
        held_out = None if validation is None else _path(validation)
        planned = training_sets.from_files(method, _path(data), held_out, dimension, domain)
    else:
        raise EmpathyKitError(
            "Train on a file, perhaps with --validation, or on a study, perhaps with --labels."
        )
    for training_set in planned:  # all of them first, so that no mistake shows only after hours
        training_set.check(_path(out))
        if test is not None:
            training_sets.require_unseen(_path(test), training_set)
    return [training.train_model(training_set, _path(out)) for training_set in planned]


def evaluate(
    *models: Place,
    test: Place | None = None,
    dimension: str | None = None,
    study: Place = ".",
    out: Place | None = None,
) -> "empathykit.applicability.Result":
    """Score classifiers' folders, or files of predictions, on `test` or on the study's people.

    With `out`, a report is written into `out/report/`.
    """
    from empathykit.applicability.classifiers import evaluating
    from empathykit.applicability.report import report_on_scores

    if not models:
        raise EmpathyKitError("Name at least one classifier's folder, or a file of predictions.")
    paths = [_path(model) for model in models]
    dimension = require_dimension(dimension) if dimension else None
    if test is None:
        labelling = _open(study)[2]
        boards = evaluating.evaluate_on(
            paths, evaluating.study_tests(labelling, dimension), labelling
        )
    else:
        boards = evaluating.evaluate_on(paths, evaluating.file_tests(_path(test), paths, dimension))
    return report_on_scores(boards, None if out is None else _path(out))


def predict(
    model: Place, queries: Queries | None = None, *, study: Place = "."
) -> "frames.DataFrame":
    """Labels and probabilities for a file or list of queries, or else, stored, for the study's.

    Both are blank where the classifier knows too few of the words. A file's other columns are kept.
    """
    from empathykit.applicability.annotations.queries import queries_and_columns
    from empathykit.applicability.classifiers import predicting
    from empathykit.applicability.classifiers.classifier import load_classifiers

    classifiers = load_classifiers(_path(model)).values()
    if queries is None:
        frame = predicting.label_study(_open(study)[1], classifiers)
    elif isinstance(queries, str | PathLike):
        frame = predicting.predictions(classifiers, *queries_and_columns(_path(queries)))
    else:
        frame = predicting.predictions(classifiers, _queries(queries))
    cautions = [*(each.card.missing for each in classifiers), *(c.caution for c in classifiers)]
    for caution in filter(None, dict.fromkeys(cautions)):
        say(caution)
    return frame


def _path(place: Place) -> Path:
    return Path(place).expanduser()


def _open(study: Place) -> tuple[Settings, Store, Labelling]:
    settings, store = Settings.load(_path(study)), Store(_path(study))
    return settings, store, Labelling(store, store.load())


def _queries(given: Queries) -> list[Query]:
    """A string is a file's name: a single query goes in a list."""
    from empathykit.applicability.annotations.queries import queries_of, read_queries

    return read_queries(_path(given)) if isinstance(given, str | PathLike) else queries_of(given)
