import pytest
from planning.studies import change, laid_out

from empathykit import EmpathyKitError
from empathykit.parallel.workers import Workers
from empathykit.planning.power.pairs import PairAssumptions
from empathykit.planning.power.question import Question
from empathykit.planning.power.simulation import Simulation
from empathykit.study.settings import Settings
from empathykit.study.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")
DESIGN = "study/design.toml"


@pytest.fixture
def study(tmp_path):
    study = laid_out(tmp_path / "study", "ab")
    change(study, DESIGN, None, pairs={"ties": True})
    return study


def test_simulated_choices_have_the_win_rate_that_the_effect_is_said_to_give(study):
    settings = Settings.load(study.path)
    assumed = PairAssumptions.of_pairs(settings.design, ties=True)
    simulation = Simulation(settings, Store(study.path), Question(), assumed, Workers(1))
    choices = simulation.trial(simulation.allocator.planned._replace(raters=400), 1).ratings(0)
    assert choices.groupby("rater").size().eq(10).all()
    assert choices["first"].eq("human").mean() == pytest.approx(0.5, abs=0.01)
    for source, expected in ("a", 0.5 + assumed.points(1, "source") / 100), ("b", 0.5):
        rows = choices[choices[["first", "second"]].eq(source).any(axis=1)]
        first = rows["choice"].map({"first": 1, "tie": 0.5, "second": 0})
        won = first.where(rows["first"] == source, 1 - first)
        assert won.mean() == pytest.approx(expected, abs=0.03)


def test_power_and_the_draft_speak_of_pairs(study):
    found = study.power(3, raters=20, runs=2, workers=1)
    assert found.power == 1
    assert "Bradley-Terry" in str(found)
    assert "10 pairs each" in str(found)
    assert "rater_sd" not in str(found)
    draft = study.preregister().draft.read_text()
    assert "Do people choose a or b more or less often than human?" in draft
    assert "cumulative link" not in draft
    assert "another design" not in draft
    change(study, DESIGN, "pairs", ties=False)
    assert "another design" in " ".join(study.preregister(amend="No ties").notes)


def test_a_strong_favour_is_found(study):
    assert study.power(2, test="self-favoring", raters=80, overlap=1, runs=2, workers=1).power == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "linear"}, "source or self-favoring"),
        ({"pilot": "pilot.csv"}, "--pilot is for ratings"),
        ({"assume": {"rater_sd": 1}}, "no part in a choice"),
        ({"add": "c"}, "no raters of its own"),
    ],
)
def test_what_pairs_do_not_have_is_refused(study, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        study.power(0.5, runs=2, workers=1, **options)
