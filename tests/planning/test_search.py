"""The searches, on a stand-in for the fits whose true answers are known."""

import numpy as np
import pytest
from planning.studies import change, laid_out
from scipy import special

from empathykit import EmpathyKitError
from empathykit.planning.power.trial import Trial

pytestmark = pytest.mark.usefixtures("undrawn")
DISTANCE = special.ndtri(0.975) + special.ndtri(0.8)


def error(raters, others, length):
    return ((0.3 + 6 / length) * (1 / raters + 1 / others)) ** 0.5


@pytest.fixture
def fits(monkeypatch):
    """Counts the runs. `seen` is the share of the effect that the estimates show."""

    def run(trial, number):
        if trial.key not in sizes:
            raters = trial.frame.groupby("source")["rater"].nunique()
            length = len(trial.frame) / raters.sum()
            sizes[trial.key] = error(raters[trial.tested], raters["human"], length)
        fits.count, se = fits.count + 1, sizes[trial.key]
        z = fits.seen * trial.effect / se + np.random.default_rng([trial.seed, number]).normal()
        p = 2 * special.ndtr(-abs(z))
        return {"chi_square": [1, 1], "tests": [[z * se, se, p, min(4 * p, 1)]]}

    fits, sizes = type("Fits", (), {"count": 0, "seen": 1.0}), {}
    monkeypatch.setattr(Trial, "__call__", run)
    return fits


@pytest.fixture
def study(tmp_path):
    study = laid_out(tmp_path)
    change(study, "study/design.toml", "items", count=480)  # which makes 60 raters
    return study


def is_near(found, key, truth):
    """It reaches the target, and its interval holds the truth or all but does."""
    search = found.to_dict()["search"]
    reaches = (
        found.power >= 0.8 and search["conf_low"] <= getattr(found, key) <= search["conf_high"]
    )
    return reaches and 0.95 * search["conf_low"] <= truth <= 1.05 * search["conf_high"]


def test_with_no_effect_given_the_smallest_is_found_in_few_runs(study, fits):
    found = study.power()
    assert is_near(found, "effect", DISTANCE * error(60, 60, 10))
    assert fits.count <= 2 * 400 + 18
    assert str(found).startswith("The smallest effect with 80% power")


def test_a_correction_calls_for_a_larger_effect(study, fits):
    distance = special.ndtri(1 - 0.025 / 4) + special.ndtri(0.8)
    assert is_near(study.power(corrected=True), "effect", distance * error(60, 60, 10))


@pytest.mark.parametrize("seen", [1, 0.7, 1.4])
def test_the_fewest_raters_are_found_even_if_the_errors_mislead(study, fits, seen):
    fits.seen = seen
    truth = (DISTANCE * error(1, 1, 10) / (0.6 * seen)) ** 2
    assert is_near(study.power(-0.6, find="raters"), "raters", truth)


def test_an_added_source_cannot_make_up_for_the_baseline(study, fits):
    truth = 1 / ((0.55 / DISTANCE) ** 2 / 0.9 - 1 / 60)
    assert is_near(study.power(0.55, add="b", find="raters"), "raters", truth)
    with pytest.raises(EmpathyKitError, match="No number of raters for b"):
        study.power(0.3, add="b", find="raters")


def test_a_hopeless_search_ends_after_a_few_runs(study, fits):
    with pytest.raises(EmpathyKitError, match=r"would take about [\d,]+ raters"):
        study.power(0.02, find="raters")
    assert fits.count == 6


@pytest.mark.parametrize(("fixed_minutes", "length"), [(0.5, 5), (3.5, 10), (9.8, 40)])
def test_the_cheapest_design_follows_the_pay(study, fits, fixed_minutes, length):
    def minutes(n):
        return fixed_minutes + (10 - fixed_minutes) * n / 10

    lengths = (5, 7, 10, 15, 20, 30, 40)
    assert length == min(lengths, key=lambda n: error(1, 1, n) ** 2 * minutes(n))
    assume = {"fixed_minutes": fixed_minutes, "hourly_pay": 12}
    found = study.power(0.55, find="design", overlap=0, assume=assume, prompts=2000, runs=200)
    assert found.to_dict()["per_rater"] == length
    assert found.to_dict()["search"]["designs"][0]["cost"] == found.cost
    assert found.cost == pytest.approx(2 * found.raters * minutes(length) / 5 * 1.333, rel=0.01)
    assert f"responses_per_rater = {length}," in str(found)


def test_the_search_stops_at_a_sound_number_of_raters(study, fits):
    found = study.power(3, find="raters", runs=50)
    assert found.raters == 10
    assert "power to spare" in str(found)
