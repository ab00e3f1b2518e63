"""Trains one classifier into a folder. Nothing here ever sees a test label."""

import shutil
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any, cast, get_args

from filelock import FileLock, Timeout

from empathykit._version import __version__
from empathykit.applicability.classifiers.card import NAME, Card, Kind, best, read_card, write_card
from empathykit.applicability.classifiers.examples import Examples
from empathykit.applicability.framework import TITLES
from empathykit.errors import EmpathyKitError
from empathykit.llm import require_local_extra
from empathykit.progress import say
from empathykit.study.records import digest
from empathykit.study.settings import require_name

_TRANSFORMER = {
    "base": "FacebookAI/roberta-base",
    "epochs": 10,
    "learning_rate": 2e-5,
    "batch_size": 8,
}
_LINEAR = {"c": [0.1, 1.0, 10.0]}
# Any other setting enters a model's key only where it is not at its default.
_ALWAYS_IN_KEY = ("base", "epochs", "learning_rate", "batch_size", "c", "seed")


@dataclass(frozen=True)
class Method:
    kind: Kind
    settings: dict[str, Any]

    @classmethod
    def of(cls, name: str, seed: int = 0, **options: float | str | None) -> "Method":
        """The kind's defaults, changed by the options that are not None."""
        kind = cast(Kind, require_name(name, get_args(Kind), f"There is no kind '{name}'."))
        settings: dict[str, Any] = dict(_TRANSFORMER if kind == "transformer" else _LINEAR)
        for key, value in options.items():
            flag = "--" + key.replace("_", "-")
            if value is None:
                continue
            if key not in settings:
                raise EmpathyKitError(f"{flag} does not apply to --kind {kind}. Remove one.")
            if not isinstance(value, str) and not (isfinite(value) and value > 0):
                raise EmpathyKitError(f"{flag} is a number above 0, not {value}.")
            settings[key] = [float(value)] if key == "c" else value
        if not 0 <= seed < 2**32:
            raise EmpathyKitError(f"--seed is a whole number from 0 to {2**32 - 1}, not {seed}.")
        if kind == "transformer":
            require_local_extra("Fine-tuning a transformer")
        return cls(kind, settings | {"seed": seed})


@dataclass(frozen=True)
class TrainingSet:
    """One classifier to be trained."""

    dimension: str
    method: Method
    train: Examples
    validation: Examples
    labels: str  # whose they are
    domain: str | None = None
    missing: str | None = None  # says which labels their annotator failed to give

    @property
    def key(self) -> str:
        sets = self.train.texts, self.train.labels, self.validation.texts, self.validation.labels
        defaults = _TRANSFORMER | _LINEAR
        settings = {
            name: value
            for name, value in self.method.settings.items()
            if name in _ALWAYS_IN_KEY or value != defaults[name]
        }
        return digest(self.method.kind, self.dimension, settings, *sets)

    def check(self, out: Path) -> None:
        try:
            self.train.require_both_labels(2)
            self.validation.require_both_labels(1)
        except EmpathyKitError as error:
            raise EmpathyKitError(f"{self.missing or ''} {error}".strip()) from None
        self.validation.require_apart(self.train.fingerprints, "the training set")
        folder = out / self.dimension
        if out.is_file():
            raise EmpathyKitError(f"{out} is a file. Name a folder for the model.")
        if (folder / NAME).exists() and read_card(folder).key != self.key:
            raise EmpathyKitError(
                f"{folder} holds a model that was trained on other data or with other settings. "
                "Name a new folder with --out, or delete that one."
            )


@dataclass(frozen=True)
class Trained:
    """A saved classifier. Its `card` says how it was trained and how it scored."""

    folder: Path
    card: Card

    def __str__(self) -> str:
        card, chosen = self.card, best(self.card.trials)
        what = "epoch " if card.kind == "transformer" else "C = "
        among = f" (the best of {len(card.trials)})" if len(card.trials) > 1 else ""
        trained = (
            f"{TITLES[card.dimension]}: {card.kind} on {len(card.train):,} queries, in "
            f"{self.folder}. With {what}{chosen.value:g}{among}, macro-F1 is "
            f"{chosen.macro_f1:.3f} on the {len(card.validation):,} validation queries."
        )
        return f"{card.missing}\n{trained}" if card.missing else trained


def train_model(training_set: TrainingSet, out: Path) -> Trained:
    """Into `out/DIMENSION`. A finished model is reused, and an unfinished one resumed."""
    training_set.check(out)
    folder = out / training_set.dimension
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            if not (folder / NAME).exists():
                write_card(folder, _train(training_set, folder))
            shutil.rmtree(folder / "checkpoint", ignore_errors=True)
    except Timeout:
        raise EmpathyKitError(
            f"Another command is training into {folder}. Wait for it, or name another folder."
        ) from None
    return Trained(folder, read_card(folder))


def _train(training_set: TrainingSet, folder: Path) -> Card:
    kind, settings = training_set.method.kind, training_set.method.settings
    train, validation = training_set.train, training_set.validation
    if kind == "transformer":
        from empathykit.applicability.classifiers.finetuning import fine_tune

        if training_set.missing:  # before the hours of work, and not only after
            say(training_set.missing)
        trials, how = fine_tune(train, validation, settings, training_set.key, folder)
    else:
        from empathykit.applicability.classifiers.linear import fit_linear

        trials, how = fit_linear(kind, train, validation, settings, folder), {}
    return Card(
        key=training_set.key,
        version=__version__,
        kind=kind,
        dimension=training_set.dimension,
        labels=training_set.labels,
        domain=training_set.domain,
        missing=training_set.missing,
        settings=settings | how,
        trials=trials,
        chosen=best(trials).value,
        train=train.fingerprints,
        validation=validation.fingerprints,
    )
