"""A rubric that mixes labels with a slider, on conversations that are shown under conditions."""

import json

import pytest
from evaluation.visitors import BY_AN_AI, CONDITIONS, Visitor, running
from fakes import completion, write_csv
from rubric_studies import QUESTIONS, RUBRIC, conversation_study

MIXED = RUBRIC.replace(
    'labels = ["Never", "Hardly", "Partly", "Mostly", "Fully"]\nlowest = 1',
    'labels = ["Never", "Fully"]\nslider = [0, 100]',
)
GIVEN = {"warmth": 2, "felt_heard": 63, "advice": 1}


@pytest.fixture
def study(tmp_path):
    study = conversation_study(tmp_path / "study", MIXED)
    with (study.path / "study/design.toml").open("a") as design:
        design.write(CONDITIONS)
    study.assign()
    return study


def test_the_site_an_import_and_a_judge_store_the_same_numbers(study, server):
    with running(study) as site:
        visitor = Visitor(site, 1).start()
        assert "About the supporter" in visitor.text and "wrote this" in visitor.text
        visitor.answer(**{"rating-warmth": 3, "rating-felt_heard": 63, "rating-advice": 2})

    header = ["rater", "item", "source", "condition", *GIVEN]
    row = ["p2", "talk-1", "human", "label-ai", "Much", "63", "Some"]
    study.import_ratings(write_csv(study.path / "data/in.csv", [header, row]))

    def answer(request):
        text = request["messages"][-1]["content"]
        label = 63 if QUESTIONS["felt_heard"] in text else "Much" if "Much" in text else "Some"
        return completion(json.dumps({"label": label}))

    server.answer = answer
    judge = f'[[judges]]\nname = "j"\nbase_url = "{server.url}"\nconditions = true\norder_check = 1'
    (study.path / "evaluation/judges.toml").write_text(judge)
    assert study.judge(limit=1)[0].new == 2 * 2 * 3 + 2 * 2  # a slider is never reversed

    table = study.table("ratings")
    assert table["rater"].nunique() == 3 and table["condition"].notna().all()
    assert set(zip(table["dimension"], table["rating"], strict=True)) == set(GIVEN.items())
    survey = (study.pack("qualtrics").folder / "survey.txt").read_text()
    assert f'<b>About the supporter</b><br><span dir="auto">{BY_AN_AI}' in survey
    assert "0 to 100. 0 = Never; 100 = Fully" in survey
