"""`power` and `preregister` follow the design that `assign` deals."""

import shutil
from collections import Counter
from itertools import product
from math import pi

import pandas as pd
import pytest
from evaluation.visitors import add_source
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from planning.studies import laid_out, simulation
from scipy import special

from empathykit import EmpathyKitError, Study, compare
from empathykit.planning.power.allocation import Size
from empathykit.planning.power.pilot import from_pilot, read_pilot
from empathykit.planning.power.trial import Trial
from empathykit.planning.report import methods
from empathykit.study.settings import DESIGN
from empathykit.study.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")
WAYS = ("between", "within")
SLIDER = "[scale]\nslider = [0, 100]\n"
TOTAL = """
labels = ["1", "2", "3", "4", "5"]
dimensions = [
    { name = "warm", question = "Warm?" },
    { name = "cold", question = "Cold?", higher_is_better = false },
]
totals = [{ name = "warmth", of = ["warm", "cold"], combine = "sum" }]
"""


def design(sources="between", conditions="between", more=""):
    """The conditions are not in alphabetical order, which is the report's."""
    return (
        f"[sources]\nvary = '{sources}'\n{more}\n[conditions]\nvary = '{conditions}'\n"
        "levels = { person = { text = 'A person.', claims = 'human' }, ai = { text = 'An AI.' } }\n"
    )


def declared(study, text):
    (study.path / DESIGN).write_text(text)
    return study


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """With one model and no prompts. Each test declares its own design."""
    return laid_out(tmp_path_factory.mktemp("designs") / "bare")


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    study = laid_out(tmp_path_factory.mktemp("designs") / "answered", "")
    study.items(study.path / "data/sample.csv", count=24)
    add_source(study, "a")
    return study


@pytest.fixture
def study(answered, tmp_path):
    return Study(shutil.copytree(answered.path, tmp_path / "study"))


@pytest.mark.parametrize(
    "text",
    [
        *(design(*ways) for ways in product(WAYS, WAYS)),
        design("within", more="repeat_prompts=true"),
    ],
)
def test_the_lists_and_the_cost_are_those_of_assign(study, text):
    def simulated():
        planner = simulation(study)
        allocation = planner.allocation(planner.allocator.planned)
        screens = allocation.frame.set_index("rater")[["emotion", "source", "condition"]]
        lists = (rows.itertuples(index=False) for _, rows in screens.groupby("rater"))
        return Counter(tuple(map(tuple, each)) for each in lists), allocation.sample.spending

    declared(study, "").assign()  # lists of another design, which must not be used
    declared(study, text + "[crowd]\nresponses_per_rater = 8")
    lists, spending = simulated()
    assignment, store = study.assign(), Store(study.path)
    contents = store.load()
    known = {r.id: (contents.items[r.item].emotion, r.source) for r in contents.every_response}
    stored = [each.shown for each in store.lists.read() if each.conditions]
    assert lists == Counter(tuple((*known[r], c) for r, c in shown) for shown in stored)
    assert (spending.participants, spending.cost) == (assignment.participants, assignment.cost)
    assert simulated() == (lists, spending)


@settings(max_examples=20)
@given(
    *[st.sampled_from(WAYS)] * 2,
    st.booleans(),
    st.integers(2, 30),
    st.integers(2, 6),
    st.floats(0, 2),
)
def test_any_size_is_balanced_and_can_be_set(
    bare, source, condition, repeat, raters, half, overlap
):
    assume(source == "within" or not repeat)
    declared(bare, design(source, condition, f"repeat_prompts = {str(repeat).lower()}"))
    allocator = simulation(bare, prompts=40).allocator
    allocation = allocator.allocate(Size(raters, 2 * half, overlap))
    frame, sample = allocation.frame, allocation.sample
    assert raters <= sample.raters < raters + allocator.step
    assert set(frame.groupby("source")["rater"].nunique()) == {sample.raters}
    assert frame["rater"].nunique() == sample.spending.participants
    assert set(frame.groupby("rater").size()) == {2 * half}
    cells = pd.crosstab(frame["item"], [frame["source"], frame["condition"]])
    assert cells.shape == (sample.prompts, 4)
    assert set(cells.nunique(axis=1)) == {1}
    advised = {"prompts": sample.prompts, "per_rater": 2 * half, "overlap": sample.overlap}
    assert simulation(bare, **advised).allocator.planned.raters == sample.raters


@pytest.mark.parametrize(
    ("test", "term", "sign"),
    [
        ("source", "source", 1),
        ("condition", "condition", -1),
        ("interaction", "source:condition", -1),
    ],
)
def test_a_run_has_the_reports_test_and_the_effects_sign(bare, test, term, sign):
    declared(bare, design("within") + SLIDER)
    trial = simulation(bare, test=test).trial(Size(16, 6, 0), 3)
    ((estimate, error, p, _),) = trial(0)["tests"]
    table = compare(trial.ratings(0), scale="-200..200")
    row = table[table["term"] == term].iloc[0]
    assert [estimate, error] == pytest.approx([sign * row["estimate"], row["std_error"]], rel=1e-3)
    assert p == pytest.approx(row["p_value"], abs=1e-3)
    assert estimate > 2 * error


def test_a_slider_has_the_assumed_sd_and_the_effect_in_its_points(bare):
    declared(bare, design("within") + SLIDER)
    planner = simulation(bare, test="interaction", assume={"rating_sd": 18})
    without, with_it = (
        planner.trial(Size(400, 10, 0), effect).ratings(0)
        for effect in (0, planner.assumptions.effect(5, "interaction"))
    )
    assert without["rating"].std() == pytest.approx(18, rel=0.04)
    moved = (with_it["rating"] - without["rating"]).groupby(
        [without["source"], without["condition"]]
    )
    assert moved.mean().round(3).to_dict() == dict.fromkeys(moved.groups, 0) | {("a", "ai"): 5}


def test_a_within_designs_error_is_the_closed_forms(bare):
    """Each prompt is rated once with each source, so leniency and prompts cancel."""
    found = declared(bare, "[sources]\nvary = 'within'\n" + SLIDER).power(
        points=5, raters=60, overlap=0, runs=20
    )
    stretch = (1 + 0.55**2) ** 0.5
    noise = (pi**2 / 3 + (1.7 * 0.55) ** 2) / stretch**2
    results = found.to_dict()
    assert results["std_error"] == pytest.approx(
        (2 * 0.3**2 / 60 + 2 * noise / 300) ** 0.5, rel=0.06
    )
    assert (results["chi_square"], results["participants"]) == (None, 60)
    assert "5.00 points of the scale" in str(found)
    (for_a_paper,) = methods.supplements(bare.path, None)
    assert "of 5.00 points of the scale, with 60 raters in all and no " in for_a_paper.methods[0]


def test_a_search_gives_whole_blocks_and_lists_with_room_for_every_cell(bare, monkeypatch):
    def run(trial, number):
        error = (20 / len(trial.frame) + 0.1 / trial.frame["rater"].nunique()) ** 0.5
        z = trial.effect / error + special.ndtri((number * 0.618 + 0.5) % 1)
        return {"tests": [[z * error, error, *[2 * special.ndtr(-abs(z))] * 2]]}

    monkeypatch.setattr(Trial, "__call__", run)
    declared(bare, design("within", "within", "repeat_prompts = true") + "[items]\ncount = 200")
    found = bare.power(0.4, test="condition", find="design", runs=40, out=bare.path / "out")
    designs = found.to_dict()["search"]["designs"]
    assert len(designs) > 3
    assert all(row["raters"] % 2 == row["per_rater"] % 2 == 0 for row in designs)
    assert min(row["per_rater"] for row in designs) == 4
    assert "raters in all" in str(found)


def test_a_pilot_on_a_slider_gives_back_the_figures_that_made_it(bare, tmp_path):
    declared(bare, design("within") + SLIDER)
    truth = {"rater_sd": 0.6, "preference_sd": 0.8, "condition_sd": 0.7, "rating_sd": 12}
    planner = simulation(bare, assume=truth | {"response_ratio": 0.8})
    ratings = planner.trial(Size(120, 20, 3), 0).ratings(0)
    ratings["rating"] = (ratings["rating"] + 50).clip(0, 100).round(1)
    ratings.drop(columns="emotion").to_csv(tmp_path / "pilot.csv", index=False)
    pilot = read_pilot(tmp_path / "pilot.csv", "empathy")
    span = pilot.ratings.bounds[1] - pilot.ratings.bounds[0]
    found, _ = from_pilot(simulation(bare).assumptions, pilot, "human", "source", span)
    assert {name: getattr(found, name) for name in truth} == pytest.approx(truth, rel=0.2)
    assert found.response_ratio == pytest.approx(0.8, rel=0.25)
    assert not found.thresholds


def test_labels_on_one_source_can_be_planned_and_preregistered(study):
    declared(study, design(more="retired = ['human']") + "[crowd]\nresponses_per_rater = 6")
    with pytest.raises(EmpathyKitError, match="give --test condition"):
        study.power(1)
    found = study.power(1, test="condition", runs=2)
    assert (found.raters, found.to_dict()["failed"]) == (10, 0)
    done = study.preregister()
    assert "with condition as a fixed effect" in done.draft.read_text()
    assert not done.notes


def test_the_tested_source_is_a_model_and_an_awaited_human_arm_is_paid_for(bare):
    allocator = simulation(declared(bare, "[sources]\nhuman = ['nurses']")).allocator
    assert (allocator.tested, allocator.humans) == ("a", ["human", "nurses"])
    assert allocator.spending(Size(10, 10, 0)).participants == 30


def test_an_added_source_is_rated_under_every_condition(bare):
    planner = simulation(declared(bare, design() + "[items]\ncount = 40"), add="new")
    frame = planner.allocation(Size(6, 10, 0)).frame
    raters = frame.groupby(["source", "condition"])["rater"].nunique()
    assert (set(raters["new"]), set(raters["human"]), len(raters)) == ({3}, {5}, 6)


def test_the_draft_describes_the_design_and_sees_a_power_result_for_another(study):
    (study.path / "prompts/rubrics/warmth.toml").write_text(TOTAL)
    (study.path / "analysis/plan.toml").write_text("[equivalence]\nmargin = 0.3\nunit = 'log odds'")
    scale = "[scale]\nrubric = 'warmth'\nguess = true\n"
    found = declared(study, design("within") + scale).power(points=1, runs=2).to_dict()
    assert found["dimension"] == "warmth"
    assert {row["name"]: row["value"] for row in found["assumptions"]}["rating_sd"] == 2
    done = study.preregister()
    wanted = (
        "The source varies within subjects, and the condition between subjects",
        "12 raters whose ratings count, 6 under each condition",
        "with the text “An AI.”",
        "debriefed",
        "the sum of warm and cold, with cold reversed",
        "rater by source",
        "two one-sided tests",
        "probit",
    )
    assert [words for words in wanted if words not in done.draft.read_text()] == done.notes == []
    assert study.preregister().draft is None
    declared(study, design("within", "within") + scale)
    with pytest.raises(EmpathyKitError, match=r"conditions\.vary"):
        study.preregister()
    assert "for another design" in str(study.preregister(amend="Cheaper"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {"test": "interaction"}, "needs two conditions"),
        ("", {"assume": {"rating_sd": 9}}, "for a study with a slider"),
        (SLIDER, {"points": 90}, "SD is taken to be 25"),
        (design("within"), {"add": "new"}, "no raters of its own"),
        (design("within", "within"), {"per_rater": 3}, "room for only 3"),
        (design(), {"raters": 2}, "several raters in each arm"),
    ],
)
def test_what_the_design_cannot_answer_is_refused(bare, text, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        declared(bare, text).power(**options)
