import json
import re

import numpy as np
import pytest
from fakes import crowd_ratings, judge_ratings
from judged_studies import judged_study

from empathykit import EmpathyKitError
from empathykit.analysis import models

EFFECTS = {"human": 0.0, "better": 1.2, "same": 0.0, "worse": -1.2}


pytestmark = pytest.mark.usefixtures("undrawn")


def test_known_effects_are_recovered_and_put_into_words(report):
    people = crowd_ratings(EFFECTS, items=640)
    favouring = {source: effect + (source != "human") for source, effect in EFFECTS.items()}
    judges = judge_ratings(favouring, "fan", items=640), judge_ratings(EFFECTS, "fair", items=640)
    results, text, _ = report(people, *judges)

    for row in results["contrasts"]:
        assert abs(row["estimate"] - EFFECTS[row["source"]]) < 3 * row["std_error"]
    assert re.search(
        r"People rated better \(odds ratio \d\.\d\d, 95%.*?\) higher than human\.", text
    )
    assert re.search(r"People rated worse \(odds ratio 0\.\d\d, 95%.*?\) lower than human\.", text)
    assert re.search(r"People did not rate same \(.*?\) clearly higher or lower than human", text)
    assert results["counts"]["worse"] == [
        int((people.query("source == 'worse'")["rating"] == label).sum()) for label in (1, 2, 3)
    ]

    fan, fair = (results["judges"][name]["interaction"] for name in ("fan", "fair"))
    assert fan["conf_low"] < 1 < fan["conf_high"]
    assert fair["conf_low"] < 0 < fair["conf_high"]
    assert (
        text.count("LLM responses do better with the judge fan than with people") == 2
    )  # the summary, and the judge's section

    formulas = {name: model["formula"] for name, model in results["models"].items()}
    assert (
        formulas.items()
        >= {
            "main": "rating ~ source + (1|rater) + (1|item) + (1|emotion)",
            "linear": "rating ~ source + (1|rater) + (1|item) + (1|emotion)",
            "valence": "rating ~ source * valence + (1|rater) + (1|item) + (1|emotion)"
            " + (1|emotion:source)",
            "emotions": "rating ~ source * emotion + (1|rater) + (1|item)",
            "pooled_emotions": "rating ~ source + (1|rater) + (1|item) + (1|emotion)"
            " + (1|emotion:source)",
            "rater_variance": "rating ~ source + (0 + source||rater) + (1|item) + (1|emotion)",
        }.items()
    )
    own = results["judges"]["fan"]["models"]
    assert own["main"]["formula"] == "rating ~ source + (1|item) + (1|emotion)"
    assert own["interaction"]["formula"] == (
        "rating ~ source + evaluator * source_kind + (0 + person|rater) + (1|item) + (1|emotion)"
        " + (1|item:source)"
    )


def test_an_effect_in_one_valence_or_emotion_shows_there(report):
    null, strong = (crowd_ratings({"human": 0, "a": effect}, items=960) for effect in (0, 2))
    results, text, _ = report(null.mask(null["valence"] == "positive", strong))
    clear = {row["emotion"] for row in results["emotions"]["contrasts"] if row["p_adjusted"] < 0.05}
    assert clear == {"e0", "e2", "e4", "e6"}
    said = " ".join(results["summary"])
    assert re.search(r"The gaps vary across the 8 emotions \(.*?\) and with valence \(", said)
    assert re.search(r"best against human on e[0246], e[0246] and e[0246], and least well on", said)
    pooled, alone = (results[key]["contrasts"] for key in ("pooled_emotions", "emotions"))
    spreads = [np.std([row["estimate"] for row in rows]) for rows in (pooled, alone)]
    assert 0.7 < spreads[0] < spreads[1]
    assert "4 of 8 estimable comparisons clearly put a source above human, and none below" in text


def test_the_interaction_compares_the_same_responses(report):
    """The gap is wider on negative prompts, which only the judge rated."""
    narrow, wide = (judge_ratings({"human": 0, "a": effect}, items=960) for effect in (0, 3))
    people = crowd_ratings({"human": 0, "a": 0}, items=960).query("valence == 'positive'")
    results, _, _ = report(people, narrow.mask(narrow["valence"] == "negative", wide))
    test = results["judges"]["judge"]["interaction"]
    assert test["responses_in_common"] == 960
    assert test["conf_low"] < 0 < test["conf_high"]


def test_a_source_with_one_rater_is_left_out_and_the_rest_compared(report):
    results, text, _ = report(small(), small().head(1).assign(source="pilot", rater="me"))
    assert [row["source"] for row in results["contrasts"]] == ["a"]
    assert "The models leave out pilot" in text


def test_responses_rated_twice_get_their_own_random_effect(report):
    results, _, _ = report(crowd_ratings({"human": 0, "a": 1}, items=80, passes=2))
    assert results["models"]["main"]["formula"].endswith("(1|item:source)")


def small(**design):
    return crowd_ratings({"human": 0, "a": 1}, **{"items": 120} | design)


@pytest.mark.parametrize(
    ("table", "analysis", "reason"),
    [
        (lambda: small().query("source == 'a'"), "contrasts", "Only one source"),
        (lambda: small().assign(rating=3), "contrasts", "Every rating is the same"),
        (lambda: small().assign(rater=lambda t: t["source"]), "contrasts", "at least two raters"),
        (lambda: small().query("item == 'i0'").assign(rating=[1, 2]), "contrasts", "one prompt"),
        (lambda: small().drop(columns=["emotion", "valence"]), "emotions", "several emotions"),
        (lambda: small().query("valence == 'positive'"), "valence", "both positive and negative"),
        (lambda: small(emotions=2), "valence", "only one emotion"),
        (lambda: small(emotions=32), "emotions", "at least 10 rated prompts"),
    ],
)
def test_what_the_design_cannot_support_is_refused_with_the_reason(report, table, analysis, reason):
    results, text, _ = report(table())
    assert results[analysis] is None
    assert reason in results["left_out"][analysis]
    assert results["left_out"][analysis] in text


def test_a_source_that_always_gets_the_top_label_has_no_odds_ratio(report):
    table = crowd_ratings({"human": 0, "a": 1, "perfect": 50}, items=120)
    results, text, _ = report(table)
    assert [row["estimate"] is None for row in results["contrasts"]] == [False, True]
    assert "no odds ratio against human can be estimated for perfect" in text
    assert "and 3.00 for perfect." in results["findings"][0]
    assert "leave out perfect. Every rating of perfect is 3" in " ".join(results["summary"])


def test_nothing_is_concluded_from_a_fit_that_did_not_converge(report, monkeypatch):
    def failing(*args, fit=models.fit, **options):
        fitted = fit(*args, **options)
        fitted.converged = False
        return fitted

    monkeypatch.setattr(models, "fit", failing)
    results, text, _ = report(small())
    assert results["contrasts"] is None
    assert "did not converge" in text
    assert "higher than human" not in text


def test_nothing_is_concluded_from_a_variance_that_runs_away(report):
    table = judged_study(1, None, 60, quality={"human": 0, "a": 0.5, "b": 0.3}, emotions=3)
    results, _, _ = report(table[table["item"].isin([f"i{number}" for number in range(5)])])
    assert not re.search("clearly negative|sources depend", " ".join(results["findings"]))


def test_judges_alone_and_a_judge_with_one_label_still_get_a_report(report):
    judge = judge_ratings({"human": 0, "a": 1}, items=120)
    results, text, _ = report(judge)
    assert results["counts"] == {}
    assert results["judges"]["judge"]["contrasts"][0]["estimate"] > 0
    assert "No people's ratings are included" in text
    assert "Self-favoring by the judge judge could not be tested." in text

    results, _, _ = report(small(), judge.assign(rating=3))
    assert "same label" in results["judges"]["judge"]["left_out"]["interaction"]


def test_the_order_of_rows_changes_nothing(report):
    table = small()
    assert report(table) == report(table.sample(frac=1, random_state=1))


def test_a_scale_may_start_anywhere(report):
    usual, _, _ = report(small())
    shifted, _, _ = report(small().assign(rating=lambda table: table["rating"] - 2))
    assert shifted["labels"] == ["-1", "0", "1"]
    assert shifted["contrasts"] == usual["contrasts"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rating": "Good"}, "line 3, column 'rating': 'Good' is not a number"),
        ({"rating": -99}, "run from -99 to 3"),
        ({"rater_kind": "lmm"}, "line 3, column 'rater_kind'.*Did you mean 'llm'"),
        ({"emotion": "other"}, "line 3: the item 'i0' has another emotion"),
        ({"source": "human", "source_kind": "human", "rater": "x"}, "line 3: this rater has rated"),
        ({"simulated": True}, "mixes simulated ratings with real"),
    ],
)
def test_a_bad_table_is_refused_and_no_report_is_written(report, tmp_path, change, message):
    table = small().assign(simulated=False).astype(object)
    table.loc[0, "rater"] = "x"
    for column, value in change.items():
        table.loc[1, column] = value
    with pytest.raises(EmpathyKitError, match=message):
        report(table)
    assert not (tmp_path / "report").exists()


def test_a_study_follows_its_plan_and_says_what_is_missing(study, server, tmp_path):
    with pytest.raises(EmpathyKitError, match="no ratings yet"):
        study.report()
    for name in ("a", "unrated"):
        study.generate(name, base_url=server.url)
    table = crowd_ratings({"human": 0, "a": 1}, items=64)
    items = dict(
        zip(table["item"].unique(), study.table("responses")["item"].unique(), strict=True)
    )
    table.assign(item=table["item"].map(items)).to_csv(tmp_path / "crowd.csv")
    study.import_ratings(tmp_path / "crowd.csv", codes={"1": "Bad", "2": "Okay", "3": "Good"})

    (study.path / "analysis/plan.toml").write_text('baseline = "humna"')
    with pytest.raises(EmpathyKitError, match=r"plan\.toml.*Did you mean 'human'"):
        study.report()
    (study.path / "analysis/plan.toml").write_text('baseline = "a"')
    page = study.report()
    results = json.loads(page.with_name("results.json").read_text())
    assert [(row["source"], row["versus"]) for row in results["contrasts"]] == [("human", "a")]
    assert results["notes"] == ["Nobody has rated unrated yet, so it is left out."]
    assert "model-written stand-ins" in page.read_text("utf-8")
    assert study.status().next == f"read {page}"
