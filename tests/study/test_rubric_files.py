import pytest
from evaluation.visitors import change
from rubric_studies import RUBRIC, SCALES

from empathykit import EmpathyKitError
from empathykit.study.settings import Settings
from empathykit.study.settings.layout import reference
from empathykit.study.settings.rubric import load_rubric, read_rubric


@pytest.fixture
def study(rubric_study):
    return rubric_study


def test_the_four_frameworks_have_their_21_dimensions_and_ranges():
    names = ("empathetic-dialogues", "EPITOME", "Perceived Empathy", "lend-an-ear.toml")
    rubrics = [load_rubric(reference(), name, "") for name in names]
    assert [len(rubric.dimensions) for rubric in rubrics] == [3, 3, 9, 6]
    ranges = [{(d.points[0], d.points[-1]) for d in rubric.dimensions} for rubric in rubrics]
    assert ranges == [{(1, 5)}, {(0, 2)}, {(1, 7)}, {(1, 5)}]
    faults = [d.name for rubric in rubrics for d in rubric.dimensions if not d.higher_is_better]
    assert faults == ["advice_giving", "self_oriented", "dismissing_emotions"]
    assert all(r.description and all(d.guidance for d in r.dimensions) for r in rubrics)


def test_the_default_local_judge_can_tell_every_bundled_label_by_its_first_token(hub_model):
    name = hub_model("google/flan-t5-base")
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(name)
    for path in (reference() / "prompts/rubrics").glob("*.toml"):
        for labels in read_rubric(path).scales.values():
            starts = {tokenizer.encode(label).tokens[0].lstrip("▁") for label in labels}
            assert len(starts - {""}) == len(labels), path


def test_a_study_picks_a_rubric_and_some_of_its_dimensions(study):
    assert Settings.load(study.path).rubric.scales == SCALES
    change(study, "design", scale__dimensions=["Advice", "felt heard"])
    assert list(Settings.load(study.path).rubric.scales) == ["felt_heard", "advice"]
    change(study, "design", scale__dimensions=["advise"])
    with pytest.raises(EmpathyKitError, match=r"design.toml.*no dimension 'advise'.*mean 'advice'"):
        study.status()
    change(study, "design", scale__rubric="epitomy")
    with pytest.raises(EmpathyKitError, match=r"no rubric 'epitomy'.*mean 'epitome'"):
        study.status()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"advice"', '"Felt_Heard"', "Name each dimension once"),
        ('"advice"', '"../advice"', r"line 19: 'name' in entry 3.*like cared_for"),
        ('"advice"', '"source"', "have a column 'source' already"),
        ('labels = ["None", "Some", "Much"]', "", "'warmth' has no scale"),
        ('["Little", "Some"]', '["Some", "some"]', "List each label once"),
        ('["Little", "Some"]', '["1", "2"]', "label '1' of 'advice' is at point 0"),
        ("guidance", "guidence", "line 10.*Did you mean 'guidance'"),
    ],
)
def test_a_faulty_rubric_is_explained(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(RUBRIC.replace(old, new))
    with pytest.raises(EmpathyKitError, match=f"own.toml.*{message}"):
        read_rubric(tmp_path / "own.toml")
