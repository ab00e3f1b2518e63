"""Scores classifiers, stored predictions and a study's LLM annotators on one test set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.queries import read_queries
from empathykit.applicability.annotations.votes import PEOPLE, decided
from empathykit.applicability.classifiers.classifier import Classifier, load_classifiers
from empathykit.applicability.classifiers.examples import Examples, fingerprint, read_examples
from empathykit.applicability.classifiers.scores import Scoreboard, System, scoreboard
from empathykit.applicability.classifiers.training_sets import study_examples
from empathykit.applicability.framework import TITLES
from empathykit.applicability.records import query_key
from empathykit.errors import EmpathyKitError
from empathykit.progress import say
from empathykit.stats.arrays import Floats


def of_classifier(classifier: Classifier, test: Examples) -> System:
    card, name = classifier.card, classifier.name
    test.require_apart(card.train, f"the training set of {name}")
    test.require_apart(card.validation, f"the validation set of {name}")
    about = f"{card.settings.get('base', card.kind)}, trained on {card.labels}"
    if card.missing:
        say(card.missing)
    return _system(name, about, classifier.probabilities(test.texts), test)


def _system(name: str, about: str, probabilities: Floats, test: Examples) -> System:
    """An abstention counts as wrong, since a score on the easier queries alone would flatter."""
    abstains = np.isnan(probabilities)
    if count := abstains.sum():
        said = f"gives no label for {count:,} of {len(abstains):,} queries, which count as wrong"
        say(f"{name} {said}.")
        about += f"; it {said}"
    return System(name, about, np.where(abstains, np.logical_not(test.labels), probabilities > 0.5))


def of_predictions(
    name: str, about: str, given: Examples, test: Examples, listed: Sequence[str] = ()
) -> System:
    """`listed` has all the file's queries, those with a blank label included."""
    said = dict.fromkeys(map(fingerprint, listed), np.nan)
    said |= zip(given.fingerprints, given.labels, strict=True)
    if missing := sum(mark not in said for mark in test.fingerprints):
        raise EmpathyKitError(
            f"{given.name} has no prediction for {missing:,} of the {len(test.texts):,} queries in "
            f"{test.name}. Scores on different queries cannot be compared: predict them all."
        )
    return _system(name, about, np.array([said[mark] for mark in test.fingerprints], float), test)


def evaluate_on(
    paths: Sequence[Path], tests: Mapping[str, Examples], labelling: Labelling | None = None
) -> dict[str, Scoreboard]:
    """A folder is a classifier, and a file holds predictions. By dimension."""
    models = {path: load_classifiers(path) for path in paths if not path.is_file()}
    for path, classifiers in models.items():
        if not classifiers.keys() & tests.keys():
            raise EmpathyKitError(
                f"{path} predicts {' and '.join(TITLES[key] for key in classifiers)}, and the "
                "test set has no labels on that. Give a test set that has."
            )
    found = {}
    for key, test in tests.items():
        if models and not any(key in classifiers for classifiers in models.values()):
            continue
        test.require_both_labels(1)
        systems = []
        for path in paths:
            if path not in models:
                given = read_examples(path, key)[key]
                listed = [query.text for query in read_queries(path)]
                systems.append(of_predictions(path.stem, "stored predictions", given, test, listed))
            elif key in models[path]:
                systems.append(of_classifier(models[path][key], test))
        if labelling:
            systems += _annotators(labelling, key, test)
        found[key] = scoreboard(test, systems)
    return found


def file_tests(test: Path, paths: Sequence[Path], dimension: str | None) -> dict[str, Examples]:
    """A column that is only called `label` is of the classifiers' dimension, if they have one."""
    predicted = {key for path in paths if not path.is_file() for key in load_classifiers(path)}
    return read_examples(test, dimension or (predicted.pop() if len(predicted) == 1 else None))


def study_tests(labelling: Labelling, dimension: str | None) -> dict[str, Examples]:
    """People's consensus on the queries that `train` leaves untouched."""
    panels = labelling.panels
    keys = [key for key in panels if panels[key].people and dimension in (None, key)]
    if not keys:
        raise EmpathyKitError(
            "The study has no people's labels to test on. `empathykit import` some, or name a "
            "table of labels with --test FILE."
        )
    return {key: study_examples(labelling, key, PEOPLE)[1].part("test") for key in keys}


def _annotators(labelling: Labelling, dimension: str, test: Examples) -> list[System]:
    systems, keys = [], [query_key(text) for text in test.texts]
    for name, votes in labelling.panels[dimension].models.items():
        if labelling.versions[name, dimension].kind != "llm":
            continue
        said = decided(votes)
        if missing := sum(key not in said for key in keys):
            say(f"{name} is left out on {dimension}: {missing:,} test queries lack its label.")
        else:
            systems.append(System(name, "LLM annotator", np.array([said[key] for key in keys])))
    return systems
