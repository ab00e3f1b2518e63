"""A classifier's labels: for new text, or stored for a study's own prompts."""

from collections.abc import Iterable, Sequence
from math import isnan, nan

import pandas as pd

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.storing import enrol, require_free_name
from empathykit.applicability.classifiers.classifier import ABSTAINED, Classifier
from empathykit.applicability.classifiers.examples import fingerprint
from empathykit.applicability.framework import TITLES, label
from empathykit.applicability.records import Annotator, Label, LabelStore, Query
from empathykit.io.tables import fold
from empathykit.progress import say
from empathykit.study.records import digest
from empathykit.study.store import Store

_STORED_AT_ONCE = 512


def predictions(
    classifiers: Iterable[Classifier],
    queries: Sequence[Query],
    others: Sequence[tuple[str, list[str]]] = (),
) -> pd.DataFrame:
    """`others` are the user's further columns. One whose name is taken gains `_given`."""
    texts = [query.text for query in queries]
    frame = pd.DataFrame({"item": [query.name for query in queries], "query": texts})
    for classifier in classifiers:
        _add(frame, classifier, classifier.probabilities(texts).tolist())
    for at, (title, cells) in enumerate(others, 2):
        while fold(title) in map(fold, frame.columns):
            title += "_given"
        frame.insert(at, title, cells)
    return frame


def label_study(store: Store, classifiers: Iterable[Classifier]) -> pd.DataFrame:
    """Stores a label for each of the study's queries that this classifier has not labelled."""
    labelling = Labelling(store, store.load())
    queries = labelling.require_queries()
    frame = predictions([], queries)
    for classifier in classifiers:
        require_free_name(labelling, classifier.name, "classifier")
        version = _version(classifier)
        known = {r.item: r for r in labelling.records if r.recipe == version.id}
        waiting = [query for query in queries if query.id not in known]
        learnt = {*classifier.card.train, *classifier.card.validation}
        with store.writing():
            enrol(store, labelling, [version])
        for start in range(0, len(waiting), _STORED_AT_ONCE):
            chunk = waiting[start : start + _STORED_AT_ONCE]
            guesses, abstains = classifier.guesses([query.text for query in chunk])
            made = [
                _label(version, query.id, guess, is_unknown, fingerprint(query.text) in learnt)
                for query, guess, is_unknown in zip(chunk, guesses.tolist(), abstains, strict=True)
            ]
            known |= {record.item: record for record in made}
            with store.writing():
                LabelStore(store).labels.append(made)
        say(
            f"{TITLES[version.dimension]}: {len(waiting):,} new labels are stored as "
            f"'{version.name}', and {len(queries) - len(waiting):,} were already."
        )
        records = [known[query.id] for query in queries]
        _add(frame, classifier, [nan if r.failure else r.probability or 0.0 for r in records])
    return frame


def _add(frame: pd.DataFrame, classifier: Classifier, probabilities: list[float]) -> None:
    dimension = classifier.card.dimension
    frame[dimension] = [None if isnan(p) else label(p > 0.5) for p in probabilities]
    frame[f"{dimension}_probability"] = probabilities
    if count := sum(map(isnan, probabilities)):
        say(
            f"{TITLES[dimension]}: {classifier.name} gives no label for {count:,} of "
            f"{len(probabilities):,} queries, since {ABSTAINED}. Have people label those."
        )


def _version(classifier: Classifier) -> Annotator:
    card = classifier.card
    # The validation scores tell apart two fine-tunes that differ only in the machine they ran on.
    return Annotator(
        id=digest("classify", classifier.name, card.key, [trial.log_loss for trial in card.trials]),
        name=classifier.name,
        kind="classifier",
        dimension=card.dimension,
        model=card.settings.get("base", card.kind),
        settings=card.settings,
        domain=card.domain,
    )


def _label(version: Annotator, query: str, probability: float, abstains: bool, seen: bool) -> Label:
    """An abstention keeps the model's guess on record, but is a failure and so never counts."""
    return Label(
        id=digest(version.id, query),
        item=query,
        source=version.name,
        kind="classifier",
        dimension=version.dimension,
        applicable=probability > 0.5,
        probability=probability,
        failure=ABSTAINED if abstains else None,
        seen=seen or None,
        recipe=version.id,
    )
