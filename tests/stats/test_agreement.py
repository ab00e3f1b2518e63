"""The coefficients against published tables and other libraries, and where they have no value."""

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap as scipy_bootstrap
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from empathykit.errors import EmpathyKitError
from empathykit.stats.agreement import (
    Resampling,
    bootstrap,
    cohen_kappa,
    gwet,
    icc,
    krippendorff_alpha,
    share_agreeing,
    spearman,
)

_ = None
LABELS = ["Bad", "Okay", "Good"]
# Krippendorff (2011), "Computing Krippendorff's alpha-reliability": 4 observers, 12 units.
TEXTBOOK = list(
    zip(
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
        strict=True,
    )
)
# Shrout and Fleiss (1979), table 2.
JUDGES = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]


def panel(seed, items=40, raters=2):
    random = np.random.default_rng(seed)
    latent = random.normal(3, 1, (items, 1)) + random.normal(0, 0.8, (items, raters))
    return latent.round().clip(1, 5)


@pytest.mark.parametrize(
    ("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_alpha_on_the_textbook_example(level, published):
    assert krippendorff_alpha(TEXTBOOK, level).value == pytest.approx(published, abs=5e-4)


def test_gwet_equals_irrcac_on_the_textbook_example():
    """The same table is `cac.raw4raters` in Gwet's R package irrCAC."""
    assert gwet(TEXTBOOK).value == pytest.approx(0.77544, abs=1e-5)
    assert gwet(TEXTBOOK, "quadratic").value == pytest.approx(0.914, abs=5e-4)


def test_gwet_on_the_table_where_kappa_collapses():
    """Gwet (2008), table 3."""
    table = [("+", "+")] * 118 + [("+", "-")] * 5 + [("-", "+")] * 2
    assert gwet(table).value == pytest.approx(0.9408, abs=1e-4)
    assert cohen_kappa(*zip(*table, strict=True)).value == pytest.approx(-0.0234, abs=1e-4)


@pytest.mark.parametrize(
    ("form", "expected"),
    [  # R: psych::ICC(JUDGES, lmer = FALSE)
        ("1,1", (0.1657418, -0.1329323, 0.7225601)),
        ("A,1", (0.2897638, 0.0187865, 0.7610844)),
        ("C,1", (0.7148407, 0.3424648, 0.9458583)),
        ("1,k", (0.4427971, -0.8844422, 0.9124154)),
        ("A,k", (0.6200505, 0.0711368, 0.9272320)),
        ("C,k", (0.9093155, 0.6756747, 0.9858917)),
    ],
)
def test_icc_equals_r(form, expected):
    found = icc(JUDGES, form)
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-6)


def test_one_way_icc_recovers_the_truth_when_each_item_has_other_raters():
    random = np.random.default_rng(0)
    values = random.normal(size=(3000, 1)) + random.normal(size=(3000, 8))
    values[random.random(values.shape) < 0.7] = np.nan
    found = icc(values, "1,1")
    assert found.low < 0.5 < found.high < found.low + 0.08
    assert "every rater" in icc(values, "A,1").reason


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_coefficients_equal_other_libraries(seed):
    values = panel(seed, raters=4)
    a, b = values[:, 0], values[:, 1]
    for weights in ("none", "linear", "quadratic"):
        theirs = None if weights == "none" else weights
        expected = cohen_kappa_score(a, b, labels=range(1, 6), weights=theirs)
        assert cohen_kappa(a, b, weights).value == pytest.approx(expected)
    assert spearman(a, b).value == pytest.approx(spearmanr(a, b).statistic)
    assert share_agreeing(a, b, within=1).value == pytest.approx(np.mean(abs(a - b) <= 1))
    values[np.random.default_rng(seed).random(values.shape) < 0.3] = np.nan
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(values.T, level_of_measurement=level)
        assert krippendorff_alpha(values, level).value == pytest.approx(expected)


def test_means_are_weighted_by_value():
    values = panel(1, raters=3)
    expert, crowd = values[:, 0], values[:, 1:].mean(axis=1)
    expected = cohen_kappa_score(2 * expert, 2 * crowd, labels=range(2, 11), weights="quadratic")
    assert cohen_kappa(expert, crowd, "quadratic").value == pytest.approx(expected)
    assert "not scale points" in gwet(np.c_[expert, crowd], categories=range(1, 6)).reason


def test_text_labels_take_the_declared_order_and_never_the_alphabet():
    a, b = [0, 1, 2, 2, 1, 0, 2, 1], [1, 2, 2, 1, 1, 0, 2, 0]
    words = [[LABELS[at] for at in own] for own in (a, b)]
    expected = cohen_kappa_score(a, b, weights="quadratic")
    assert cohen_kappa(*words, "quadratic", LABELS).value == pytest.approx(expected)
    with pytest.raises(EmpathyKitError, match="no known order"):
        cohen_kappa(*words, "quadratic")
    with pytest.raises(EmpathyKitError, match="'Okay' is not among"):
        cohen_kappa(*words, categories=["Bad", "OK", "Good"])


def test_constant_ratings_have_a_reason_and_raw_agreement():
    good = ["Good"] * 20
    table = list(zip(good, good, strict=True))
    for found in (
        cohen_kappa(good, good, "quadratic", LABELS),
        krippendorff_alpha(table, "ordinal", LABELS),
        gwet(table),
        icc([[3, 3]] * 20),
    ):
        assert (found.value, found.reason) == (None, "undefined: no variation")
    assert share_agreeing(good, good).value == gwet(table, categories=LABELS).value == 1


def test_one_rating_an_item_cannot_measure_agreement():
    table = [[1, _], [_, 2], [3, _]]
    for found in (icc(table), icc(table, "1,1"), krippendorff_alpha(table), gwet(table)):
        assert (found.value, found.reason) == (None, "undefined: no item has two ratings")
    assert cohen_kappa([], []).n == 0


def test_the_interval_equals_scipy_s_and_the_plain_bootstrap():
    a, b = panel(2, items=60).T
    found = cohen_kappa(a, b, "quadratic", resampling=Resampling(8000))

    def kappa(a, b, axis=-1):
        chance = a.var(axis) + b.var(axis) + (a.mean(axis) - b.mean(axis)) ** 2
        return 1 - ((a - b) ** 2).mean(axis) / chance

    random = np.random.default_rng(0)
    theirs = scipy_bootstrap((a, b), kappa, paired=True, method="percentile", random_state=random)
    plain = bootstrap(lambda rows: kappa(a[rows], b[rows]), 60)
    assert (found.low, found.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.01)
    assert (found.low, found.high) == pytest.approx((plain.low, plain.high), abs=0.015)


def test_copies_of_an_item_in_one_cluster_add_no_certainty():
    values = panel(3, items=60)
    copies, clusters = np.repeat(values, 5, axis=0), np.repeat(range(60), 5)
    once = spearman(*values.T, resampling=Resampling())
    together = spearman(*copies.T, resampling=Resampling(clusters=clusters))
    apart = spearman(*copies.T, resampling=Resampling())
    assert (together.low, together.high) == pytest.approx((once.low, once.high), abs=0.025)
    assert apart.high - apart.low < 0.6 * (once.high - once.low)


def test_an_interval_that_cannot_be_given_says_why():
    assert "under 10" in cohen_kappa([1, 2, 3], [1, 2, 2], resampling=Resampling()).reason
    rare = [1] * 30 + [2]
    found = cohen_kappa(rare, rare, resampling=Resampling())
    assert (found.value, found.low, found.reason) == (1, None, "no interval: too little variation")
