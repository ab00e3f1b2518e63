import json

import pandas as pd
import pytest
from evaluation.importing.layouts import csv_bytes
from evaluation.visitors import change
from fakes import completion, crowd_ratings, judge_ratings
from rubric_studies import ITEMS, SOURCES

import empathykit
from empathykit import EmpathyKitError
from empathykit.report import report_on_table

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def study(rubric_study):
    return rubric_study


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def crowd(effect, dimension, seed):
    table = crowd_ratings({"human": 0, "model": effect}, items=120, seed=seed)
    return table.drop(columns=["emotion", "valence"]).assign(dimension=dimension)


def test_each_dimension_gets_the_report_that_it_would_get_alone(report, tmp_path):
    warm, odd = crowd(2, "warmth", 1), crowd(-2, "../<b>Advice</b>", 2)
    odd = odd.assign(rating=odd["rating"] - 1, higher_is_better=False)
    results, text, source = report(warm, odd)
    assert "People rated model higher than human on warmth, and lower than human on ../" in text
    assert "Advice</b> (fault)" in text and "<b>" not in source
    folder = tmp_path / "report"
    assert [d["folder"] for d in results["dimensions"].values()] == [
        "dimensions/warmth",
        "dimensions/b-advice-b",
    ]
    assert 'href="dimensions/warmth/index.html"' in source
    own = results_in(folder / "dimensions/b-advice-b")
    assert own["label_values"] == [0, 1, 2]
    rows = sorted(results["evaluators"][0]["contrasts"], key=lambda row: row["p_value"])
    assert rows[0]["p_adjusted"] == pytest.approx(2 * rows[0]["p_value"], rel=1e-9, abs=0)

    (folder / "dimensions/warmth/notes.txt").write_text("mine")
    alone = report(odd)[0]
    assert (alone["counts"], alone["contrasts"]) == (own["counts"], own["contrasts"])
    left = [path.name for path in (folder / "dimensions").rglob("*")]
    assert sorted(left) == ["notes.txt", "warmth"]


def test_favour_on_a_fault_means_finding_less_of_it():
    people = crowd_ratings({"human": 0, "model": 0}, items=120)
    table = pd.concat([people, judge_ratings({"human": 0, "model": 2}, items=120)])
    merit, fault = (
        empathykit.self_favoring(table.assign(higher_is_better=flag), tests="interaction").iloc[0]
        for flag in (True, False)
    )
    assert merit["estimate"] > 1
    assert fault["estimate"] == pytest.approx(-merit["estimate"], abs=1e-3)
    with pytest.raises(EmpathyKitError, match="several dimensions"):
        empathykit.self_favoring(pd.concat([table.assign(dimension=d) for d in "ab"]))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"dimension": ""}, "line 6, column 'dimension'.*this rating has none"),
        ({"higher_is_better": "no"}, "line 6: higher_is_better differs"),
        ({"item": "i0"}, "line 6: this rater has rated this item and source in an earlier row"),
    ],
)
def test_a_faulty_table_of_dimensions_is_explained(tmp_path, changed, message):
    row = {"rater": "r", "source": "human", "rating": 1, "higher_is_better": "yes"}
    rows = [row | {"item": f"i{at}", "dimension": name} for at in range(3) for name in "ab"]
    rows[4] |= changed
    rows.append(rows[0] | {"rater": "s"})
    pd.DataFrame(rows).to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(EmpathyKitError, match=message):
        report_on_table(tmp_path / "table.csv", tmp_path)
    assert not (tmp_path / "report").exists()


def test_a_study_is_reported_on_its_declared_scales(study, tmp_path):
    rows = [
        [rater, item, source, (at + (source == "human")) % 2, "Some"]
        for rater in ("ann", "bo")
        for at, item in enumerate(ITEMS)
        for source in SOURCES
    ]
    path = tmp_path / "export.csv"
    path.write_bytes(csv_bytes([["rater", "item", "source", "warmth", "advice"], *rows]))
    study.import_ratings(path)
    change(study, "design", exclusions__straight_lining=True)
    folder = study.report().parent
    results = results_in(folder)
    assert results["dimensions"]["warmth"]["counts"] == {s: [6, 6, 0] for s in SOURCES}
    assert results["dimensions"]["advice"]["counts"] == {s: [0, 12] for s in SOURCES}
    assert "No rating counts yet on felt_heard" in results["notes"][-1]
    assert "Every rating is the same label" in results["evaluators"][0]["left_out"]["advice"]
    advice = (folder / "dimensions/advice/report.md").read_text()
    assert "How much advice is given?" in advice and "marks a fault" in advice
    assert "Seeker: My only one." in advice and "counted over all dimensions" in advice
    study.withdraw("ann")
    assert not (folder / "dimensions/advice/ratings.csv").exists()


def test_one_judges_examples_are_left_out_of_every_judges_agreement(study, server, tmp_path):
    change(study, "design", scale__dimensions=["warmth"])
    example = '[[examples]]\nitem = "talk-1"\nsource = "human"\nrating = 0'
    (study.path / "prompts/examples/experts.toml").write_text(example)
    judges = [f'[[judges]]\nname = "{name}"\nbase_url = "{server.url}"\n' for name in "ab"]
    (study.path / "evaluation/judges.toml").write_text("".join(judges) + 'examples = "experts"')
    server.answer = lambda _: completion("Some")
    study.judge()
    rows = [["ann", item, source, 1] for item in ITEMS for source in SOURCES]
    (tmp_path / "ann.csv").write_bytes(csv_bytes([["rater", "item", "source", "warmth"], *rows]))
    study.import_ratings(tmp_path / "ann.csv")
    results = results_in(study.report().parent)
    assert [row["n"] for row in results["agreement"]] == [10, 10]
    assert results["n"] == 12
    assert "Agreement leaves out the prompts that are a judge's examples: 1." in results["notes"]
