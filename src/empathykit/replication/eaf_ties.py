"""The authors' TF-IDF baselines, which keep exactly 5,000 terms.

Some 2,000 terms tie for the last places. scikit-learn orders them differently on different
processors, and the scores move by up to 0.03, so one run cannot confirm or refute theirs.
"""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import f1_score

from empathykit.applicability.classifiers.card import Kind
from empathykit.applicability.classifiers.examples import Examples
from empathykit.applicability.classifiers.linear import FEATURES, NGRAMS, estimator

ORDERS = 40
_KINDS: tuple[Kind, ...] = ("logistic", "svm")

Scores = dict[str, list[tuple[float, float]]]  # kind -> accuracy and macro-F1 under each order


def over_tie_orders(train: Examples, test: Examples) -> Scores:
    counter = CountVectorizer(ngram_range=NGRAMS)
    known = counter.fit_transform(train.texts).tocsc()
    unseen = counter.transform(test.texts).tocsc()
    totals = np.asarray(known.sum(axis=0)).ravel()
    found: Scores = {kind: [] for kind in _KINDS}
    for seed in range(ORDERS):
        jitter = np.random.default_rng(seed).random(len(totals)) / 2
        kept = np.argsort(jitter - totals)[:FEATURES]
        weighting = TfidfTransformer().fit(known[:, kept])
        features, held_out = (weighting.transform(counts[:, kept]) for counts in (known, unseen))
        for kind in _KINDS:
            said = estimator(kind, c=1, seed=0).fit(features, train.labels).predict(held_out)
            accuracy = float(np.mean(said == test.labels))
            found[kind].append((accuracy, float(f1_score(test.labels, said, average="macro"))))
    return found
