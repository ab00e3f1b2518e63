"""What the report says about placebos and second judges."""

import pytest
from judged_studies import judged_study

pytestmark = pytest.mark.usefixtures("undrawn")


def small(judges, **design):
    return judged_study(0, judges, 300, twice=0, **design).drop(columns=["emotion", "words"])


def test_placebos_are_drawn_and_a_second_judge_is_labelled_with_its_assumption(report):
    results, text, _ = report(small({"a": {"bias": 1}, "b": {"bias": -1}, "c": {}}))
    found = results["self_favoring"]
    pairs = [(row["judge"], row["source"]) for row in found["placebos"]]
    assert pairs == [(judge, model) for judge in "abc" for model in "abcd" if judge != model]
    assert "figures/own-model-placebos.png" in results["files"]

    fan, harsh, _ = (paragraph for paragraph in results["findings"] if "sensitivity" in paragraph)
    assert "a favours LLM responses more than people would" in fan
    assert "assumes that the judges share nothing but quality" in fan
    assert "a shared taste would give the same result, so whether it shows favour is open" in harsh
    assert "other judges were the instruments" in results["methods"]
    assert [row["through"] for row in found["instruments"]] == list("bcacab")
    assert f"{found['instruments'][0]['estimate']:+.2f}" in text


def test_the_findings_warn_of_too_few_placebos_and_of_a_judge_that_ignores_quality(report):
    table = small({"a": {"slope": 0}, "z": {}}, quality={"human": 0, "a": 0.4, "b": 0.2})
    results, _, _ = report(table)
    assert "cannot tell whether the judge a favours its own model" in " ".join(results["summary"])
    assert " ".join(results["findings"]).count("hardly follows people's ratings") == 1
    assert "figures/own-model-placebos.png" not in results["files"]
