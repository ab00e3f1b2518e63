"""Gathers what a classifier learns from: tables of labels, or a study's own."""

from pathlib import Path

from empathykit.applicability.analysis.missing import as_losses, tallies_of
from empathykit.applicability.annotations.labelling import Labelling, Panel
from empathykit.applicability.annotations.queries import read_queries
from empathykit.applicability.annotations.votes import decided
from empathykit.applicability.classifiers.examples import Examples, read_examples
from empathykit.applicability.classifiers.training import Method, TrainingSet
from empathykit.applicability.framework import APPLICABLE, DIMENSIONS, TITLES
from empathykit.render.words import percent
from empathykit.report.missing import lacks


def from_files(
    method: Method, train: Path, validation: Path | None, dimension: str | None, domain: str | None
) -> list[TrainingSet]:
    """Without a validation file, a tenth of the training file is held out."""
    training_sets = []
    for key, examples in read_examples(train, dimension).items():
        if validation:
            sets = examples, read_examples(validation, key)[key]
        else:
            sets = examples.part("train", "test"), examples.part("validation")
        training_sets.append(TrainingSet(key, method, *sets, train.name, domain))
    return training_sets


def from_study(
    method: Method, labelling: Labelling, who: str | None, dimension: str | None, domain: str | None
) -> list[TrainingSet]:
    """The test split is left untouched, for `evaluate`."""
    labelled = [
        key
        for key, panel in labelling.panels.items()
        if any(who is None or who.casefold() == name.casefold() for name in panel.by_annotator())
    ]
    training_sets = []
    for key in [dimension] if dimension else labelled or DIMENSIONS:
        name, examples = study_examples(labelling, key, who)
        sets = examples.part("train"), examples.part("validation")
        missing = _missing(labelling.panels[key], name, key, examples.labels)
        training_sets.append(TrainingSet(key, method, *sets, name, domain, missing))
    return training_sets


def _missing(panel: Panel, name: str, dimension: str, labels: list[bool]) -> str | None:
    if not (labels and (tally := tallies_of(panel).get(name))):
        return None
    seen = percent(sum(labels) / len(labels))
    most = percent((sum(labels) + tally.overall.missing) / tally.overall.asked)
    if most == seen:
        return None
    return (
        f"{lacks(as_losses([], []), tally)} So the classifier of {TITLES[dimension]} is neither "
        f"trained nor validated on those queries. It learns that {seen} are {APPLICABLE}, when up "
        f"to {most} could be."
    )


def study_examples(labelling: Labelling, dimension: str, who: str | None) -> tuple[str, Examples]:
    """In an order that does not depend on when each label arrived."""
    name, votes = labelling.of(dimension, who)
    pairs = ((labelling.queries[key].text, given) for key, given in sorted(decided(votes).items()))
    return name, Examples.of(f"the labels from {name} on {dimension}", pairs)


def require_unseen(test: Path, training_set: TrainingSet) -> None:
    """Only the file's queries are read, and never its labels."""
    texts = [query.text for query in read_queries(test)]
    unlabelled = Examples(str(test), texts, [])
    unlabelled.require_apart(training_set.train.fingerprints, "the training set")
    unlabelled.require_apart(training_set.validation.fingerprints, "the validation set")
