"""The Bradley-Terry model: against R, against known truths, and what it refuses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from choice_designs import FOR_R, Judge, Study, evaluator

from empathykit import EmpathyKitError, compare, fit
from empathykit.analysis.choices.design import choice_terms, is_entangled, with_columns
from empathykit.analysis.design import Unsupported
from empathykit.stats.solver.nearby import InVariances

R = json.loads((Path(__file__).parent / "answers/answers.json").read_text())
SIDES = "versus(first, second)"
RANDOM = f"(1|item:{SIDES}) + (1|rater:{SIDES}) + (1|rater)"
SMALL = Study(raters=8, items=40, strengths=(0, 0.6, 0))


def fitted(terms, table):
    family = "ordinal" if table["choice"].eq("tie").any() else "binomial"
    order = ["second", "tie", "first"]
    return fit(f"choice ~ {terms}", table, family, order=order, reference={"first": "human"})


def swapped(table, rows=slice(None)):
    other = table.rename(columns={"first": "second", "second": "first"})
    other["choice"] = table["choice"].replace({"first": "second", "second": "first"})
    table = table.copy()
    table.loc[rows] = other.loc[rows, table.columns]
    return table


@pytest.mark.parametrize(
    ("name", "table", "terms"),
    [
        ("plain", "binary", SIDES),
        ("ties", "ties", SIDES),
        ("no_position", "ties", f"0 + {SIDES}"),
        ("mixed", "binary", f"{SIDES} + {RANDOM}"),
    ],
)
def test_the_fit_equals_rs(name, table, terms):
    found, expected = fitted(terms, FOR_R[table].table(0)), R[name]
    rows = pd.concat([found.thresholds, found.coefficients]).tail(len(expected["estimate"]))
    assert found.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-3)
    for column in "estimate", "std_error":
        assert rows[column].tolist() == pytest.approx(expected[column], abs=1e-3)
    assert found.variances["sd"].tolist() == pytest.approx(expected.get("sd", []), abs=1e-3)


def test_between_two_sources_a_signed_term_is_a_slope_with_twice_the_variance():
    table = Study(strengths=(0, 0.5), taste=1, tie=0.5).table(0)
    table["x"] = np.where(table["first"] == "a", 1, -1)
    signed, slope = (
        fitted(t, table) for t in (f"{SIDES} + (1|rater:{SIDES})", "x + (0 + x|rater)")
    )
    assert signed.log_likelihood == pytest.approx(slope.log_likelihood)
    assert signed.variances["sd"][0] * 2**0.5 == pytest.approx(slope.variances["sd"][0], rel=1e-3)
    for random in "fitted", "average":
        assert np.allclose(signed.predict(random=random), slope.predict(random=random), atol=1e-4)
    assert set(signed.simulate(seed=0)) == {"first", "second", "tie"}
    with pytest.raises(EmpathyKitError, match="no marginal means"):
        signed.contrasts("first")
    with pytest.raises(EmpathyKitError, match="same level on both sides"):
        fitted(SIDES, table.assign(second=table["first"]))


def test_a_large_study_recovers_the_truth_and_its_win_rates_are_the_observed_shares():
    study = Study(
        100, 1000, (0, 1), times=2, taste=0.5, position=0.4, tie=0.5, length=3, longer=0.6
    )
    found = evaluator(study.table(0), method="ep").preferences()
    (row,) = found.sources
    for odds, truth in (row.at_equal_length, 1), (found.position, 0.4), (found.length, 3):
        assert abs(odds.estimate - truth) < 2.5 * odds.std_error
    assert row.log_odds.estimate > row.at_equal_length.estimate + 0.5
    assert row.win_rate.estimate == pytest.approx(row.observed.share, abs=0.01)
    assert row.win_rate.conf_low < row.observed.share < row.win_rate.conf_high
    assert row.win_rate_at_equal_length.conf_high < row.win_rate.conf_low


def test_swapping_every_pair_changes_only_the_sign_of_position():
    table = replace(SMALL, position=0.5, tie=0.4).table(1)
    one, other = (evaluator(t).preferences() for t in (table, swapped(table)))
    assert other.position.estimate == pytest.approx(-one.position.estimate, abs=1e-3)
    assert other.pooled.log_odds.p_value == pytest.approx(one.pooled.log_odds.p_value, rel=0.01)
    assert other.pooled.observed == one.pooled.observed


def test_tastes_widen_the_error_and_few_raters_lower_the_degrees_of_freedom():
    table = Study(4, 60, (0, 0), times=4, response=0, taste=1.5).table(3)
    odds = evaluator(table).preferences().sources[0].log_odds
    assert odds.std_error > 2 * fitted(SIDES, table).coefficients["std_error"][1]
    assert 3 <= odds.df < 4


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_judges_second_order_adds_next_to_nothing_if_it_repeats_the_first(noise):
    table = Study(0, 200, (0, 0.3), response=1).table(0, {"j": Judge(noise=noise)})
    (row,) = evaluator(table).preferences().sources
    independent = 2 * 1.96 * (0.25 / 400) ** 0.5
    assert 1.15 < (row.win_rate.conf_high - row.win_rate.conf_low) / independent < 1.45
    assert row.win_rate.estimate == pytest.approx(row.observed.share, abs=0.005)


def test_one_order_costs_only_the_position():
    table = replace(SMALL, all_pairs=True, tie=0.4).table(0)
    found = evaluator(swapped(table, table["first"] > table["second"])).preferences()
    assert found.position.estimate is None
    assert "hardly ever varies" in found.position.note
    assert found.formula.startswith("choice ~ 0 + ")
    expected = evaluator(table).preferences().sources[0].log_odds.estimate
    assert found.sources[0].log_odds.estimate == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("strength", "reason"), [(50, "b never loses"), (-50, "b never wins")])
def test_a_source_that_never_loses_costs_only_its_own_contrast(strength, reason):
    found = evaluator(replace(SMALL, strengths=(0, 0.6, strength)).table(0)).preferences()
    a, b = found.sources
    assert a.log_odds.p_value == a.log_odds.p_adjusted
    assert found.position.estimate is not None
    assert (b.log_odds.estimate, b.win_rate, b.observed.share) == (None, None, strength > 0)
    assert reason in b.log_odds.note
    assert reason in found.pooled.log_odds.note


def test_ties_give_odds_to_a_source_that_never_loses_only_beside_other_sources():
    table = replace(SMALL, tie=0.4).table(0)
    for side, other in ("first", "second"), ("second", "first"):
        table.loc[table[side].eq("b") & table["choice"].eq(other), "choice"] = side
    assert evaluator(table).preferences().sources[1].log_odds.conf_low > 0
    (alone,) = evaluator(table.query("first != 'a' and second != 'a'")).preferences().sources
    assert alone.log_odds.estimate is None
    assert "b never loses" in alone.log_odds.note


def test_replies_that_meet_the_human_one_just_once_have_no_effects_of_their_own():
    once, twice = (
        choice_terms(with_columns(replace(SMALL, times=times).table(0), ["human"])).random
        for times in (1, 2)
    )
    assert set(twice) - set(once) == {f"(1|item:{SIDES})"}


@pytest.mark.parametrize(
    ("raters", "prompts", "rows", "is_slow"),
    [
        (200, 1000, 2000, False),
        (200, 200, 20000, True),
        (50, 400, 20000, False),
        (900, 200, 4000, True),
    ],
)
def test_raters_lose_their_effects_only_where_the_fit_would_be_slow(raters, prompts, rows, is_slow):
    random = np.random.default_rng(0)
    first, second = random.permuted(np.tile(list("abcde"), (rows, 1)), axis=1).T[:2]
    rater, item = random.integers((raters, prompts), size=(rows, 2)).T
    table = pd.DataFrame({"rater": rater, "item": item, "first": first, "second": second})
    assert is_entangled(with_columns(table, [])) == is_slow


def test_a_search_in_variances_that_breaks_down_leaves_the_usual_search(monkeypatch):
    table = SMALL.table(0)
    expected = fitted(f"{SIDES} + {RANDOM}", table).log_likelihood
    monkeypatch.setattr(InVariances, "_step", lambda *_: np.linalg.inv(np.zeros((1, 1))))
    assert fitted(f"{SIDES} + {RANDOM}", table).log_likelihood == pytest.approx(expected)


def test_sources_that_are_never_linked_are_not_compared():
    table = SMALL.table(0)
    apart = table.replace({"human": "c", "a": "d", "b": "e"}).assign(rater_kind="human")
    found = evaluator(pd.concat([table, apart]))
    notes = {row.source: row.log_odds.note for row in found.preferences().sources}
    assert notes["a"] == ""
    assert "d and human are never compared" in notes["d"]
    assert next(r for r in found.pairs() if (r.source, r.versus) == ("d", "c")).win_rate


def test_compare_gives_the_rows_and_a_judge_that_always_picks_the_first_costs_only_its_own():
    table = replace(SMALL, length=2).table(0, {"stuck": Judge(position=99)})
    found = compare(table).set_index("evaluator")
    people = found.loc["people"]
    assert people["term"].tolist() == ["source", "source", "source_kind", "position", "length"]
    assert people["p_value"].notna().all()
    assert people["estimate"].iloc[2] == pytest.approx(people["estimate"].iloc[:2].mean())
    assert found.loc["stuck", "estimate"].isna().all()
    assert found.loc["stuck", "note"].str.contains("it was the first one").all()


def test_compare_does_not_take_a_liking_for_length_for_a_sources_strength():
    table = Study(40, 300, (0, 0), times=2, length=4, longer=0.6).table(0)
    found = compare(table).set_index("term")
    for term, truth in ("source", 0), ("length", 4):
        assert found.loc[term, "conf_low"] < truth < found.loc[term, "conf_high"]
    as_they_are = found.loc["source", "note"].split("as they are, it is ")[1].split()[0]
    assert float(as_they_are) > found.loc["source", "conf_high"]


def test_contrasts_by_valence_and_the_mean_over_conditions():
    parts = [
        replace(SMALL, strengths=(0, strength), items=items).table(0).assign(valence=name)
        for name, strength, items in (("negative", 2, 40), ("positive", -2, 120))
    ]
    table = pd.concat(parts).assign(item=lambda rows: rows["item"] + rows["valence"])
    by_valence = evaluator(table).by("valence")
    negative, positive = by_valence.sources
    assert negative.win_rate.conf_low > 0.5 > positive.win_rate.conf_high
    assert by_valence.test.p_value < 0.001
    (mean,) = evaluator(table.rename(columns={"valence": "condition"})).preferences().sources
    halfway = (negative.log_odds.estimate + positive.log_odds.estimate) / 2
    assert mean.log_odds.estimate == pytest.approx(halfway)
    with pytest.raises(Unsupported, match="at least 10 prompts"):
        evaluator(table.assign(emotion=table["item"])).by("emotion")
