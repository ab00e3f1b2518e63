"""A saved classifier. Loading one runs no code of its own, and unpickles nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from empathykit.applicability.classifiers.card import NAME, Card, read_card
from empathykit.applicability.framework import DIMENSIONS, unvalidated
from empathykit.llm import require_local_extra
from empathykit.progress import meter
from empathykit.stats.arrays import Floats

ABSTAINED = "it knows too few of the words"
_USUALLY_KNOWN = 0.9  # the share of an English query that RoBERTa knows


@dataclass(frozen=True)
class Classifier:
    name: str
    folder: Path
    card: Card

    @property
    def caution(self) -> str:
        return f"{self.card.missing or ''} {unvalidated(self.name, self.card.domain)}".strip()

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Of Applicable, which is the label wherever this is over a half. NaN where it abstains."""
        if not texts:
            return np.empty(0)
        if self.card.kind != "transformer":
            from empathykit.applicability.classifiers.linear import Linear

            return Linear.load(self.folder).probabilities(texts)
        require_local_extra("A fine-tuned transformer")
        from empathykit.applicability.classifiers.transformer import Transformer

        model = Transformer.saved(self.folder / "weights")
        with meter(f"{self.name}, {self.card.dimension}", len(texts)) as advance:
            found = model.score(model.encode(texts), advance)
        usual = self.card.settings.get("known", _USUALLY_KNOWN)
        return np.where(model.shares_known(texts) < usual / 2, np.nan, found)


def load_classifiers(path: Path) -> dict[str, Classifier]:
    """By dimension, from a folder that `train` wrote or from one dimension's folder in it."""
    begun = [path / key for key in DIMENSIONS if any((path / key).glob("[!.]*"))]
    folders = begun if begun and not (path / NAME).exists() else [path]
    place = path.resolve()
    name = place.parent.name if place.name in DIMENSIONS else place.name
    found = (Classifier(name, folder, read_card(folder)) for folder in folders)
    return {classifier.card.dimension: classifier for classifier in found}
