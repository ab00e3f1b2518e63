import pytest

from empathykit.errors import EmpathyKitError
from empathykit.study.records import PLAIN, split_topic, topic
from empathykit.study.settings import DESIGN, Settings
from empathykit.study.settings.rubric import Total, read_rubric
from empathykit.study.settings.slider import Slider

RUBRIC = """
slider = [0, 10]
step = 0.1
[[dimensions]]
name = "warm"
question = "Warm?"
[[dimensions]]
name = "cold"
question = "Cold?"
labels = ["Not at all", "Very"]
higher_is_better = false
[[dimensions]]
name = "long"
question = "Long?"
slider = [0, 100]
[[totals]]
name = "warmth"
of = ["warm", "Cold"]
"""


def load(study, design):
    (study.path / DESIGN).write_text(design)
    return Settings.load(study.path)


def test_a_slider_has_its_ends_as_anchors_unless_it_is_given_labels(empty_study):
    (bare,) = load(empty_study, "[scale]\nslider = [0, 100]").rubric.dimensions
    assert (bare.slider, bare.labels, bare.number(0)) == (Slider(0, 100), ("0", "100"), 0)
    (other,) = load(
        empty_study, "[scale]\nslider = [1, 7]\nlabels = ['0', '100']"
    ).rubric.dimensions
    assert other.bounds == (1, 7)
    assert other.scale != bare.scale


def test_a_study_misleads_if_a_claim_can_be_false(empty_study):
    design = "[conditions.levels]\nnone = {}\nai = { text = 'By an AI.', claims = 'llm' }"
    conditions = load(empty_study, design).design.conditions
    assert conditions.misleads(["human", "llm"])
    assert not conditions.misleads(["llm"])


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ("[sources]\nvary = 'inside'", "line 2: 'sources.vary' has an unknown value"),
        ("[sources]\nrepeat_prompts = true", 'needs vary = "within"'),
        ("[conditions]\nvary = 'within'", r"List them under \[conditions.levels\]"),
        ("[conditions.levels]\nai = { txt = 'AI' }", "Did you mean 'text'"),
        ("[conditions.levels]\nai = { claims = 'llm' }", "has no `text`"),
        ("[conditions.levels]\n'=1' = {}", "write it like label-ai"),
        ("[conditions.levels]\nai = {}\nAI = {}", "Name each condition once"),
        ("[scale]\nslider = [100, 0]", "the lower first"),
        ("[scale]\nslider = [0, inf]", "finite"),
        ("[scale]\nslider = [0, 1]", "Choose another `step`"),
        ("[scale]\nslider = [0, 10]\nstep = 3", "Choose another `step`"),
        ("[scale]\nstep = 0.5", "belongs to a slider"),
        ("[scale]\nslider = [0, 10]\nrubric = 'epitome'", "Move `slider`"),
    ],
)
def test_a_wrong_design_is_explained(empty_study, design, message):
    with pytest.raises(EmpathyKitError, match=message):
        load(empty_study, design)


def test_a_rubric_has_sliders_and_totals(tmp_path):
    (tmp_path / "r.toml").write_text(RUBRIC)
    rubric = read_rubric(tmp_path / "r.toml")
    assert [d.slider for d in rubric.dimensions] == [Slider(0, 10, 0.1)] * 2 + [Slider(0, 100)]
    assert rubric.totals == (Total("warmth", ("warm", "cold"), "mean"),)
    assert rubric.only(["warm", "cold"], "").totals
    assert not rubric.only(["warm", "long"], "").totals


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Cold"]', '"colt"]', "the total 'warmth'.*Did you mean 'cold'"),
        ('"Cold"]', '"long"]', "'warm' from 0 to 10 and 'long' from 0 to 100"),
        ('"Cold"]', '"Warm"]', "List each dimension once"),
        ('"warmth"', '"long"', "a name of its own"),
    ],
)
def test_a_wrong_total_is_explained(tmp_path, old, new, message):
    (tmp_path / "r.toml").write_text(RUBRIC.replace(old, new))
    with pytest.raises(EmpathyKitError, match=message):
        read_rubric(tmp_path / "r.toml")


@pytest.mark.parametrize("dimension", [PLAIN, "warm"])
@pytest.mark.parametrize("condition", [None, "label-ai"])
def test_a_topic_splits_into_what_it_was_made_of(dimension, condition):
    assert split_topic(topic("r1", dimension, condition)) == ("r1", dimension, condition)
