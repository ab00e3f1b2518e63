import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from closed_form import by_default
from evaluation.visitors import add_source
from fakes import crowd_ratings
from hypothesis import given, settings
from hypothesis import strategies as st
from planning.studies import change, laid_out, rate, simulation
from scipy.stats import binomtest
from typer.testing import CliRunner

from empathykit import EmpathyKitError, self_favoring
from empathykit.analysis import classical, contrasts, emotions
from empathykit.analysis.comparison import Comparison
from empathykit.cli import app
from empathykit.planning.power.allocation import Size
from empathykit.planning.power.assumptions import Assumptions
from empathykit.planning.power.pilot import from_pilot, read_pilot
from empathykit.planning.power.summary import share
from empathykit.planning.power.trial import Trial, pearson
from empathykit.study.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")
DESIGN = "study/design.toml"


@pytest.fixture
def study(tmp_path):
    return laid_out(tmp_path / "study")


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    return laid_out(tmp_path_factory.mktemp("power") / "study", "ab")


@pytest.fixture
def generated(tmp_path):
    """With 64 prompts, and responses from `a`."""
    study = laid_out(tmp_path / "study", "")
    study.items(study.path / "data/sample.csv")
    add_source(study, "a")
    return study


def test_the_defaults_are_the_published_fits(shared):
    main, valence = (
        json.loads((shared / f"reference/{name}.json").read_text())
        for name in ("ordinal", "ordinal_valence")
    )
    usual = Assumptions(9, 5)
    published = [main["random"][g]["sd"]["(Intercept)"] for g in ("rater", "item", "emotion")]
    published += [valence["random"]["emotion:source"]["sd"]["(Intercept)"]]
    published += [np.mean([row["estimate"] for row in main["coefficients"]])]
    published += [row["estimate"] for row in main["thresholds"]]
    sds = [usual.rater_sd, usual.item_sd, usual.emotion_sd, usual.emotion_source_sd]
    assert [*sds, usual.llm_gap, *usual.thresholds] == pytest.approx(published, abs=5e-4)


def test_the_command_prints_json_and_writes_the_page(study):
    words = "power --effect 0.5 --effect 1 --raters 10 --runs 4 --json --study"
    done = CliRunner().invoke(app, [*words.split(), str(study.path)])
    found = json.loads(done.stdout, parse_constant=pytest.fail)
    assert [(p["effect"], p["ratings"]) for p in found["simulated"]] == [(0.5, 200), (1, 200)]
    assert found["power"] == found["uncorrected"]["estimate"] == found["simulated"][0]["power"]
    assert (found["source"], found["baseline"], found["runs"]) == ("a", "human", 4)
    origins = {row["name"]: row["origin"] for row in found["assumptions"]}
    assert origins["response_ratio"] == "assumed"
    page = (study.path / "power/index.html").read_text()
    assert all(part in page for part in ("Power curves", "chi-square", "response_ratio"))


def test_the_linear_models_power_is_the_closed_forms(study):
    found = study.power(1, raters=20, overlap=0, test="linear", runs=80).to_dict()
    exact = by_default(1, 20, 10, 2)
    assert 0.5 < exact < 0.9
    assert binomtest(round(80 * found["power"]), 80, exact).pvalue > 0.01
    # The standard error is known far better than the power is, and so is the sharper check.
    assert by_default(1.96 * found["std_error"], 20, 10, 2) == pytest.approx(0.5, abs=0.05)
    assert found["chi_square"]["conf_low"] > 0.05


def test_the_lists_and_the_cost_are_those_of_assign(generated):
    def lists(frame):
        own = frame[frame["source"] == "a"].groupby("rater")["emotion"]
        return Counter(tuple(emotions) for _, emotions in own)

    planner = simulation(generated)
    before = planner.allocation(planner.allocator.planned)
    assignment = generated.assign()
    store = Store(generated.path)
    items = store.load().items
    stored = [own.dialogues for own in store.lists.read() if own.source == "a"]
    assert lists(before.frame) == Counter(tuple(items[i].emotion for i in own) for own in stored)
    assert before.sample.spending.cost == assignment.cost
    assert before.sample.spending.participants == assignment.participants

    change(generated, DESIGN, None, seed=2)  # too late: the lists that exist are the real ones
    planner = simulation(generated)
    assert lists(planner.allocation(planner.allocator.planned).frame) == lists(before.frame)


@settings(max_examples=25)
@given(st.integers(2, 40), st.integers(2, 12), st.floats(0, 3), st.integers(12, 150))
def test_any_size_is_dealt_in_full_and_can_be_set(unchanged, raters, length, overlap, prompts):
    allocator = simulation(unchanged, prompts=prompts).allocator
    allocation = allocator.allocate(Size(raters, length, overlap))
    frame, sample = allocation.frame, allocation.sample
    assert frame.groupby("rater")["item"].nunique().tolist() == [length] * (3 * raters)
    assert frame.groupby("rater")["source"].nunique().max() == 1
    assert frame.groupby("item")["source"].nunique().min() == 3
    assert sample.prompts <= prompts
    if sample.overlap <= 10:
        advised = {"prompts": sample.prompts, "per_rater": length, "overlap": sample.overlap}
        assert simulation(unchanged, **advised).allocator.planned.raters == raters


@pytest.mark.parametrize(
    ("test", "analysis"),
    [
        ("source", contrasts.odds),
        ("linear", contrasts.linear),
        ("emotion", lambda comparison: emotions.unpooled(comparison).contrasts),
    ],
)
def test_a_run_has_the_reports_p_values(tmp_path, test, analysis):
    study = laid_out(tmp_path, "ab")
    change(study, "study/emotions.toml", None, positive=["glad"], negative=["sad", "mad"])
    trial = simulation(study, test=test).trial(Size(10, 10, 0.5), 0.8)
    rows = analysis(Comparison(trial.ratings(1), trial.sources, "human", trial.plan))
    wanted = [[row.p_value, row.p_adjusted] for row in rows if row.source == trial.tested]
    found = [test[2:] for test in trial(1)["tests"]]
    assert np.log(found) == pytest.approx(np.log(wanted), rel=0.03, abs=0.01)
    assert len(wanted) == (3 if test == "emotion" else 1)


def test_the_chi_square_is_the_reports(unchanged):
    trial = simulation(unchanged).trial(Size(10, 10, 0), 0.3)
    frame = trial.ratings(0)
    theirs = classical._chi_square(frame).p_value
    assert pearson(pd.crosstab(frame["source"], frame["rating"])) == pytest.approx(theirs)


def test_a_judges_bias_is_found_by_the_adjusted_test(unchanged):
    planner = simulation(unchanged, test="self-favoring", assume={"sensitivity": 2.2})
    for bias in (0, 1.5):
        trial = planner.trial(Size(200, 10, 1), bias)
        ((estimate, error, p, _),) = trial(0)["tests"]
        assert abs(estimate - bias * planner.assumptions.unit(bias, "self-favoring")) < 3 * error
    assert p == pytest.approx(self_favoring(trial.ratings(0), tests=["adjusted"])["p_value"][0])
    assert p < 0.001


@pytest.mark.parametrize("test", ["source", "self-favoring"])
def test_points_are_the_change_in_the_share_of_good(unchanged, test):
    planner = simulation(unchanged, test=test, assume={"emotion_sd": 0.05})
    assumed, size = planner.assumptions, Size(400, 10, 1)

    def good(effect):
        frame = pd.concat(map(planner.trial(size, effect).ratings, range(3)))
        frame = frame[frame["rater_kind"] == "llm"] if test == "self-favoring" else frame
        return frame.loc[frame["source"] == "a", "rating"].eq(3).mean()

    assert good(0) == pytest.approx(assumed.top_share(test), abs=0.025)
    assert good(assumed.effect(-12, test)) - good(0) == pytest.approx(-0.12, abs=0.012)


def test_an_effect_in_one_emotion_leaves_the_others_alone(unchanged):
    planner = simulation(unchanged, test="emotion", emotion="Sad")
    with_it, without = (planner.trial(Size(40, 10, 0), effect).ratings(0) for effect in (3, 0))
    moved = with_it[with_it["rating"] != without["rating"]]
    assert set(zip(moved["source"], moved["emotion"], strict=True)) == {("a", "sad")}


def test_an_added_source_leaves_the_others_their_raters(generated, tmp_path):
    rate(generated, tmp_path, ["human", "a"], raters=12)
    found = generated.power(0.5, add="sixth", raters=5, runs=2).to_dict()
    assert (found["source"], found["raters"], found["baseline_raters"]) == ("sixth", 5, 12)
    assert (found["participants"], found["ratings"]) == (5, 8 * (12 + 12 + 5))
    assert found["cost"] == pytest.approx(5 * 1.5 * 1.333, abs=0.01)
    with pytest.raises(EmpathyKitError, match="takes a new source"):
        generated.power(0.5, add="A")


def test_failed_fits_are_counted_as_finding_nothing(study):
    found = study.power(5, raters=2, per_rater=3, overlap=0, runs=12)
    results = found.to_dict()
    assert 0 < results["failed"] == sum(results["failures"].values())
    assert found.power <= 1 - results["failed"] / 12
    assert f"{results['failed']} gave no result" in str(found)
    assert "p-values are rough" in str(found)


def test_an_interrupted_simulation_resumes_to_the_same_numbers(study, tmp_path, monkeypatch):
    made, real = [], Trial.__call__

    def noted(trial, run):
        made.append(run)
        if len(made) == 4:
            raise KeyboardInterrupt
        return real(trial, run)

    def ask(study, **options):
        return study.power(0.5, raters=10, **{"runs": 6} | options).to_dict()

    monkeypatch.setattr(Trial, "__call__", noted)
    with pytest.raises(KeyboardInterrupt):
        ask(study)
    assert not (study.path / "power").exists()
    (kept,) = (study.path / "data/power").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])  # the third run, cut short
    resumed = ask(study)
    assert made == [0, 1, 2, 3, 2, 3, 4, 5]
    assert resumed == ask(laid_out(tmp_path / "other"))
    for other in ({"seed": 1}, {"assume": {"rater_sd": 0.5}}, {"per_rater": 9}):
        made[:] = [0] * 5
        ask(study, runs=2, **other)
        assert made[5:] == [0, 1]


def test_a_pilot_gives_back_the_figures_that_made_it(unchanged, tmp_path):
    truth = {"rater_sd": 0.5, "item_sd": 0.7, "response_ratio": 0.9, "sensitivity": 2, "llm_gap": 1}
    planner = simulation(unchanged, test="self-favoring", assume=truth)
    planner.trial(Size(120, 25, 2), 0).ratings(0).to_csv(tmp_path / "pilot.csv", index=False)
    pilot = read_pilot(tmp_path / "pilot.csv", "empathy")
    found, notes = from_pilot(Assumptions(9, 5), pilot, "human", "self-favoring")
    assert {name: getattr(found, name) for name in truth} == pytest.approx(truth, rel=0.2)
    assert np.diff(found.thresholds) == pytest.approx(
        np.diff(Assumptions(9, 5).thresholds), rel=0.1
    )
    assert set(found.effects) == {"a", "b"}
    assert all(found.origins[name].startswith("the pilot") for name in truth)
    assert not notes


def test_a_small_pilot_study_is_used_with_a_caution(generated, tmp_path):
    with pytest.raises(EmpathyKitError, match="has no ratings yet"):
        generated.power(0.5, pilot=generated.path)
    rate(generated, tmp_path, ["human", "a"], raters=8)
    found = generated.power(0.5, raters=10, runs=2, pilot=generated.path, assume={"item_sd": 1})
    origins = {row["name"]: row["origin"] for row in found.to_dict()["assumptions"]}
    wanted = {"rater_sd": "the pilot", "item_sd": "given", "response_ratio": "assumed"}
    assert wanted.items() <= origins.items()
    assert "only 16 raters" in str(found)


def test_a_pilot_with_other_names_says_how_it_was_read(tmp_path):
    crowd_ratings({"ref": 0, "x": 0.5, "x..": 0.5}, items=60).to_csv(tmp_path / "pilot.csv")
    pilot = read_pilot(tmp_path / "pilot.csv", "empathy")
    _, notes = from_pilot(Assumptions(9, 5), pilot, "human", "source")
    assert "no source human, so the thresholds are ref's" in notes[0]
    assert "look alike" in notes[1]


def test_another_scale_gets_equally_common_labels(study):
    change(study, DESIGN, "scale", labels=["1", "2", "3", "4", "<b>5"])
    found = study.power(points=10, raters=10, runs=2)
    assert found.to_dict()["top_share"] == pytest.approx(0.2, abs=0.015)
    assert found.to_dict()["points"] == pytest.approx(10, abs=1e-3)
    assert "share of &lt;b&gt;5" in found.page.read_text()


@given(st.integers(0, 60), st.integers(2, 60))
def test_the_interval_is_wilsons(hits, misses):
    found = share(np.array([1.0] * hits + [0.0] * misses))
    wanted = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert (found.conf_low, found.conf_high) == pytest.approx(tuple(wanted), abs=1e-9)


def test_the_interval_of_dependent_tests_covers_the_truth():
    random = np.random.default_rng(0)
    found = [share(random.binomial(32, random.beta(6, 4, 30)) / 32) for _ in range(500)]
    assert 0.92 < np.mean([own.conf_low < 0.6 < own.conf_high for own in found]) < 0.98


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effect": 8}, "For percentage points, use --points"),
        ({"effect": float("nan")}, "log odds, from -5 to 5"),
        ({"points": 70}, "starts at 48%"),
        ({"effect": 1, "points": 5}, "not both"),
        ({"raters": 1}, "at least 2"),
        ({"raters": 10**9}, "up to 5,000 participants"),
        ({"runs": 0}, "at least 2 and at most"),
        ({"seed": -1}, "0 or more"),
        ({"target": 80}, "such as 0.8"),
        ({"test": "emotions"}, "Did you mean 'emotion'"),
        ({"find": "raters"}, "needs one effect"),
        ({"assume": {"raters_sd": 1}}, "Did you mean 'rater_sd'"),
        ({"assume": {"fixed_minutes": 11}}, "from 0 to 10"),
        ({"dimension": "warmth"}, "no dimension 'warmth'"),
        ({"test": "emotion", "raters": 10}, "at least 10 rated prompts.*--raters"),
        ({"test": "emotion", "emotion": "sadd"}, "Did you mean 'sad'"),
        ({"test": "self-favoring", "overlap": 0}, "rated by two people.*--overlap"),
        ({"pilot": "absent.csv"}, "absent.csv does not exist"),
        ({"scheduler": ""}, "not a scheduler's address"),
        ({"workers": 0}, "number of processes"),
    ],
)
def test_what_cannot_be_answered_is_refused_before_anything_is_written(unchanged, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        unchanged.power(**options)
    assert not list(unchanged.path.glob("**/power"))
