"""A saved classifier. Loading one runs no code of its own, and unpickles nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from empathykit.applicability.classifiers.card import NAME, Card, read_card
from empathykit.applicability.framework import DIMENSIONS, unvalidated
from empathykit.llm import require_local_extra
from empathykit.progress import meter
from empathykit.stats.arrays import Floats

ABSTAINED = "it knows too few of the words"
_LEAST_KNOWN = 1 / 3  # of a text, for a linear model
_USUALLY_KNOWN = 0.9  # the share of an English query that RoBERTa knows


@dataclass(frozen=True)
class Classifier:
    name: str
    folder: Path
    card: Card

    @property
    def caution(self) -> str:
        return unvalidated(self.name, self.card.domain)

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Of Applicable, which is the label wherever this is over a half. NaN where it abstains."""
        guesses, abstains = self.guesses(texts)
        return np.where(abstains, np.nan, guesses)

    def guesses(self, texts: Sequence[str]) -> tuple[Floats, NDArray[np.bool_]]:
        """The model's probability for every text, and whether it knows too little of that text."""
        if not texts:
            return np.empty(0), np.empty(0, bool)
        if self.card.kind != "transformer":
            from empathykit.applicability.classifiers.linear import Linear

            linear = Linear.load(self.folder)
            return linear.probabilities(texts), linear.shares_known(texts) < _LEAST_KNOWN
        require_local_extra("A fine-tuned transformer")
        from empathykit.applicability.classifiers.transformer import Transformer

        model = Transformer.saved(self.folder / "weights")
        with meter(f"{self.name}, {self.card.dimension}", len(texts)) as advance:
            found = model.score(model.encode(texts), advance)
        usual = self.card.settings.get("known", _USUALLY_KNOWN)
        return found, model.shares_known(texts) < usual / 2


def load_classifiers(path: Path) -> dict[str, Classifier]:
    """By dimension, from a folder that `train` wrote or from one dimension's folder in it."""
    begun = [path / key for key in DIMENSIONS if any((path / key).glob("[!.]*"))]
    folders = begun if begun and not (path / NAME).exists() else [path]
    place = path.resolve()
    name = place.parent.name if place.name in DIMENSIONS else place.name
    found = (Classifier(name, folder, read_card(folder)) for folder in folders)
    return {classifier.card.dimension: classifier for classifier in found}
