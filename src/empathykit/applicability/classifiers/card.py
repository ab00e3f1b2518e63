"""`model.json`: what a saved classifier is, and what it learnt from. It is written last."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from empathykit.applicability.framework import require_dimension
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.stats.arrays import Floats

NAME = "model.json"
Kind = Literal["logistic", "svm", "transformer"]


class Trial(Struct, frozen=True, kw_only=True):
    """One candidate's scores on the validation split."""

    value: float  # the epoch, or a linear model's C
    macro_f1: float
    log_loss: float


class Card(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    key: str  # of the data and settings
    version: str
    kind: Kind
    dimension: str
    labels: str  # whose labels it learnt, or from which file
    domain: str | None = None  # what kind of text it learnt from
    missing: str | None = None  # says which labels its annotator failed to give
    settings: dict[str, Any]
    trials: list[Trial]
    chosen: float
    train: list[str]  # fingerprints of the queries, so that a test on them can be refused
    validation: list[str]


def trial(value: float, truth: Sequence[bool], probabilities: Floats) -> Trial:
    from sklearn.metrics import f1_score, log_loss

    return Trial(
        value=value,
        macro_f1=float(f1_score(truth, probabilities > 0.5, average="macro")),
        log_loss=float(log_loss(truth, probabilities, labels=[False, True])),
    )


def best(trials: list[Trial]) -> Trial:
    """By macro-F1; a small validation split often ties, and then by log loss."""
    return max(trials, key=lambda trial: (round(trial.macro_f1, 9), -trial.log_loss))


def read_card(folder: Path) -> Card:
    if not (folder / NAME).is_file():
        fix = (
            "Its training is unfinished: run the same `train` command again."
            if (folder / "checkpoint").is_dir()
            else "Name a folder that `empathykit applicability train` wrote."
        )
        raise EmpathyKitError(f"{folder} holds no classifier ({NAME} is missing). {fix}")
    try:
        card = msgspec.json.decode(files.read_text(folder / NAME), type=Card)
    except msgspec.DecodeError as error:
        raise EmpathyKitError(
            f"{folder / NAME} is damaged or from a later version ({error}). "
            "Upgrade empathykit, or train the model again."
        ) from None
    require_dimension(card.dimension, str(folder / NAME))
    return card


def write_card(folder: Path, card: Card) -> None:
    files.write_text(folder / NAME, msgspec.json.format(msgspec.json.encode(card).decode()) + "\n")
