import json

import pandas as pd
import pytest
from fakes import crowd_ratings

import empathykit
from empathykit import EmpathyKitError

pytestmark = pytest.mark.usefixtures("undrawn")


def crowd(effect, seed=0, name="model"):
    table = crowd_ratings({"human": 0, name: effect}, items=120, seed=seed)
    return table.drop(columns=["emotion", "valence"])


def test_the_findings_are_the_reports_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = crowd(1.5)
    findings = empathykit.analyse(table)
    assert list(tmp_path.iterdir()) == []

    folder = findings.write("out").parent
    written = json.loads((folder / "results.json").read_text())
    assert findings.summary == written["summary"]
    assert findings.results_paragraph == written["results_paragraph"]
    assert findings.methods_paragraph == written["methods"]
    assert findings.details.people.contrasts[0].estimate == written["contrasts"][0]["estimate"]
    assert findings.tables.keys() == {path.stem for path in folder.glob("tables/*.csv")}
    main = findings.tables["people-main"].set_index("source")
    on_disk = pd.read_csv(folder / "tables/people-main.csv", index_col="source")
    pd.testing.assert_frame_equal(
        main.select_dtypes("number"), on_disk[main.select_dtypes("number").columns]
    )
    assert main.loc["model", "estimate"] == pytest.approx(empathykit.compare(table)["estimate"][0])
    assert findings.ratings["rating"].sum() == table["rating"].sum()
    assert findings.dimensions == {}


def test_a_notebook_shows_the_first_screen_with_names_as_text():
    findings = empathykit.analyse(crowd(1.5, name="<i>$5 bot$"))
    shown = findings._repr_html_()
    assert "&lt;i&gt;$5 bot$" in shown and "<i>" not in shown
    assert "<img" in shown and "<html" not in shown
    assert findings.summary[0] in repr(findings)


def test_each_dimension_has_findings_of_its_own():
    warmth, advice = crowd(2, 1).assign(dimension="warmth"), crowd(-2, 2).assign(dimension="advice")
    findings = empathykit.analyse(pd.concat([warmth, advice]))
    gaps = {
        name: each.tables["people-main"].set_index("source").loc["model", "estimate"]
        for name, each in findings.dimensions.items()
    }
    assert gaps["advice"] < -1 and gaps["warmth"] > 1
    assert findings.ratings["dimension"].value_counts().to_dict() == {"warmth": 240, "advice": 240}
    assert "warmth" in findings._repr_html_()
    with pytest.raises(EmpathyKitError, match=r"findings.dimensions\['warmth'\].results_paragraph"):
        findings.results_paragraph  # noqa: B018
