"""TF-IDF of word 1-3-grams with a logistic regression or a linear SVM, saved as plain JSON."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from empathykit.applicability.classifiers.card import Kind, Trial, best, trial
from empathykit.applicability.classifiers.examples import Examples, share_known
from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.stats.arrays import Floats

NAME = "weights.json"
NGRAMS = (1, 3)
FEATURES = 5000
_LEAST_SLOPE = 0.01


class Linear(msgspec.Struct):
    terms: list[str]
    idf: list[float]
    weights: list[float]
    intercept: float

    def __post_init__(self) -> None:
        if not 0 < len(set(self.terms)) == len(self.terms) == len(self.idf) == len(self.weights):
            raise ValueError("it needs one idf and one weight for each term")

    @classmethod
    def load(cls, folder: Path) -> "Linear":
        try:
            return msgspec.json.decode(files.read_text(folder / NAME), type=cls)
        except msgspec.DecodeError as error:
            raise EmpathyKitError(
                f"{folder / NAME} is damaged ({error}). Train the model again."
            ) from None

    def probabilities(self, texts: Sequence[str]) -> Floats:
        vectors = _vectors(self.terms, self.idf, texts)
        return np.asarray(expit(vectors @ self.weights + self.intercept))

    def shares_known(self, texts: Sequence[str]) -> Floats:
        terms = set(self.terms)
        return np.array([share_known(text.lower(), terms.__contains__) for text in texts])


def estimator(kind: Kind, c: float, seed: int) -> Any:
    method = LinearSVC if kind == "svm" else LogisticRegression
    return method(C=c, class_weight="balanced", max_iter=5000, random_state=seed)


def fit_linear(
    kind: Kind, train: Examples, validation: Examples, settings: dict[str, Any], out: Path
) -> list[Trial]:
    """Tries each C, and saves the model that does best on the validation split."""
    try:
        terms, idf, features = _features(tuple(train.texts))
    except ValueError:
        raise EmpathyKitError(f"{train.name} has no words to learn from. Check its text.") from None
    held_out = _vectors(terms, idf, validation.texts)
    models = {}
    for c in settings["c"]:
        fitted = estimator(kind, c, settings["seed"])
        margins = fitted.fit(features, train.labels).decision_function(held_out)
        slope = _slope(margins, validation.labels)
        model = Linear(
            terms, idf, (slope * fitted.coef_[0]).tolist(), float(slope * fitted.intercept_[0])
        )
        models[trial(c, validation.labels, expit(slope * margins))] = model
    with files.replacing(out / NAME) as file:
        file.write(msgspec.json.encode(models[best(list(models))]))
    return list(models)


@lru_cache(1)  # counting n-grams takes most of the time, and both dimensions have the same texts
def _features(texts: tuple[str, ...]) -> tuple[list[str], list[float], Any]:
    """The commonest terms, and all that tie with the last of them.

    Thousands may tie, and `max_features` picks among them by a sort that differs by processor.
    """
    counter = CountVectorizer(ngram_range=NGRAMS)
    counts = counter.fit_transform(texts)
    totals = np.asarray(counts.sum(axis=0)).ravel()
    kept = totals >= np.sort(totals)[-FEATURES:][0]
    weighting = TfidfTransformer().fit(counts[:, kept])
    terms = counter.get_feature_names_out()[kept].tolist()
    return terms, weighting.idf_.tolist(), weighting.transform(counts[:, kept])


def _vectors(terms: list[str], idf: list[float], texts: Sequence[str]) -> Any:
    vectoriser = TfidfVectorizer(ngram_range=NGRAMS, vocabulary=terms)
    vectoriser.idf_ = np.array(idf)
    return vectoriser.transform(texts)


def _slope(margins: Floats, labels: list[bool]) -> float:
    """Platt's scaling, with no intercept, so that no label changes.

    An SVM has no probabilities of its own, and a small C leaves a regression's all near a half.
    """
    size = float(np.sqrt(np.mean(margins**2))) or 1
    fitted = LogisticRegression(fit_intercept=False).fit(margins[:, None] / size, labels)
    return max(float(fitted.coef_[0, 0]), _LEAST_SLOPE) / size
