"""Planted failures, and what the first paragraph of a report says of them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import completion, write_csv
from judged_studies import judged_study

import empathykit
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.favoring.second_judge import SHARED_TASTE
from empathykit.analysis.missing.in_study import absent_in_study
from empathykit.analysis.missing.losses import losses_of
from empathykit.analysis.missing.worst_cases import favoring_cases
from empathykit.analysis.plans import under_plan
from empathykit.analysis.ratings import Reading, dimensions_in
from empathykit.report.agreement import agreement_in_table
from empathykit.report.inputs import of_study
from empathykit.report.missing import first_paragraph
from empathykit.study.settings.plan import Plan

pytestmark = pytest.mark.usefixtures("undrawn", "short_bootstrap", "main_models_only")

LABELS = ["Bad", "Okay", "Good"]


def panel(raters=3, items=60, sources=("human", "gpt")):
    """People and a judge, who all follow each response's quality closely."""
    random = np.random.default_rng(0)
    responses = pd.MultiIndex.from_product([range(items), sources], names=["item", "source"])
    table = responses.to_frame(index=False).assign(truth=random.normal(3, 1.2, len(responses)))
    names = [*(f"p{at}" for at in range(raters)), "opal"]
    table = table.merge(pd.DataFrame({"rater": names}), "cross")
    table["rating"] = (table.pop("truth") + random.normal(0, 0.5, len(table))).round().clip(1, 5)
    return table.assign(rater_kind=np.where(table["rater"] == "opal", "llm", "human"))


def prompts(study):
    return pd.read_csv(study.path / "data/sample.csv")


def blanked(table, where):
    return table.assign(rating=table["rating"].mask(where))


def losses(table, plan=None, at=0):
    """Without the rest of a report, which takes longer."""
    read = under_plan(table, Reading(), plan or Plan(), "plan")
    return losses_of(read.parts[at], read.plan, [], share=False)


@pytest.fixture
def filtered(study, server, configure):
    """The source `a` is stopped by a filter on a quarter of the prompts, and else does better."""
    distressing = set(prompts(study)["utterance"][::4])

    def answer(request):
        is_stopped = any(text in request["messages"][-1]["content"] for text in distressing)
        return completion("", "content_filter") if is_stopped else completion("Zed hears you.")

    server.answer = answer
    configure()
    study.generate()
    configure(kind="judges")
    return study


def judging(unparsed=lambda text, label: False):
    def answer(request):
        text = request["messages"][-1]["content"]
        label = ["Bad", "Okay", "Good", "Good"][len(text) % 3 + ("Zed hears" in text)]
        return completion("I would rather not say." if unparsed(text, label) else label)

    return answer


def test_a_source_that_a_filter_stops_is_named_first(filtered, server):
    server.answer = judging()
    filtered.judge()
    found = filtered.results()
    first, answer, *_ = found.summary
    assert "The source a lacks 16 of 64 responses (25%: the provider's content filter" in first
    assert "rating of a against human from “clearly higher” to “not clear”" in first
    assert "rated a as more empathetic than human" in answer
    assert len(" ".join(found.summary).split()) <= 200 and first in found.results_paragraph
    page = found._repr_html_()
    assert page.index("lacks 16 of 64") < page.index("as more empathetic")


@pytest.fixture
def answered(study, tmp_path):
    rows = [[item, "Zed hears you."] for item in prompts(study)["id"]]
    study.import_responses(write_csv(tmp_path / "bot.csv", [["item", "text"], *rows]), "bot")
    return study


def test_a_judge_that_cannot_be_parsed_on_one_source_is_named_first(answered, server, configure):
    configure(kind="judges")
    server.answer = judging(lambda text, label: "Zed hears" not in text and label == "Good")
    answered.judge(limit=32)
    found = answered.results()
    assert "The judge a lacks" in found.summary[0] and "ratings of human" in found.summary[0]
    assert found.details.missing.ratings[0].overall.asked == 64
    assert "a is unfinished: it has not been run on 64 of 128" in " ".join(found.details.notes)


def test_ratings_that_people_left_blank_count_until_they_are_given(answered, tmp_path):
    def lost_after(table, name):
        table.assign(item=prompts(answered)["id"][table["item"]].values).to_csv(tmp_path / name)
        answered.import_ratings(tmp_path / name, codes=dict(zip("123", LABELS, strict=True)))
        absent = absent_in_study(answered._store.load(), "empathy")
        return absent and absent.ratings["source"].tolist()

    table = panel(items=30, sources=("human", "bot")).query("rater != 'opal'")
    table = table.assign(rating=table["rating"].clip(2, 4) - 1).drop(columns="rater_kind")
    is_planned = PLANNED["two of three people rate each"](table)
    assert lost_after(blanked(table, is_planned), "a.csv") is None
    answered.undo_import("a.csv")
    is_bad = (table["source"] == "bot") & (table["rating"] == 1)
    assert lost_after(blanked(table, is_bad), "b.csv") == ["bot"] * is_bad.sum()
    read = of_study(answered._settings(), answered._store.load())
    first = first_paragraph(losses_of(read.parts[0], read.plan, [], share=False))
    assert f"People lack {is_bad.sum()} of 180 ratings" in first and "ratings of bot" in first
    assert lost_after(table[is_bad], "c.csv") is None


def test_many_blanks_by_people_are_missing_if_they_are_uneven():
    table = panel()
    lost = (table["rater"] == "p0") | (table["rater"] == "p1") & (table["source"] == "gpt")
    lost &= table["item"] % 2 == 0
    (read,) = dimensions_in(blanked(table, lost))
    assert len(read.absent.ratings) == lost.sum()


def test_a_disfavour_that_a_shared_taste_explains_is_no_verdict_to_change():
    seen = dict.fromkeys(FavoringTest.__annotations__) | {"test": "adjusted", "note": SHARED_TASTE}
    seen = FavoringTest(**seen | {"estimate": -1, "std_error": 0.3, "p_adjusted": 0.01})
    (case,) = favoring_cases([seen], lambda _: [replace(seen, estimate=-0.5, p_adjusted=0.1)])
    assert not case.changes


def test_an_imported_model_with_empty_cells_lacks_those_responses(study, tmp_path):
    items = prompts(study)["id"]
    rows = [[item, "" if at < 10 else "I hear you."] for at, item in enumerate(items)]
    study.import_responses(write_csv(tmp_path / "bot.csv", [["item", "text"], *rows]), "bot")
    asked = absent_in_study(study._store.load(), "empathy").responses
    assert set(asked.loc[asked["rating"].isna(), "item"]) == set(items[:10])


def test_a_judge_that_seems_to_favour_llms_by_failing_is_found_out():
    table = panel(raters=2)
    lost = (table["rater"] == "opal") & (table["source"] == "gpt") & (table["item"] < 40)
    table.loc[(table["rater"] == "opal") & (table["source"] == "gpt") & ~lost, "rating"] += 1.5
    found = empathykit.analyse(blanked(table.round().replace({"rating": {6: 5}}), lost))
    assert "The judge opal lacks" in found.summary[0] and "ratings of gpt" in found.summary[0]
    changed = {case.term: case.observed.verdict for case in found.details.missing.changed}
    assert "clear favour" in changed.values()


def test_a_few_failures_that_change_nothing_stand_further_down():
    table = judged_study(1, {}, 60, quality={"human": 0, "gpt": 1.5}).drop(
        columns=["words", "emotion"]
    )
    found = empathykit.analyse(blanked(table, table.index % 80 == 7))
    assert found.summary[0].startswith("People rated") and "lack" not in " ".join(found.summary)
    assert "People lack 3 of 240" in found.details.findings[0]


@pytest.mark.parametrize("form", ["blank", "absent", "wide"])
def test_a_table_lacks_the_same_responses_in_any_form(form):
    table = panel()
    lost = (table["source"] == "gpt") & (table["item"] % 4 == 0)
    table = table[~lost] if form == "absent" else blanked(table, lost)
    if form == "wide":
        table = table.pivot(index=["item", "source"], columns="rater", values="rating")
        table = table.reset_index()
    (read,) = dimensions_in(table, Reading(judges="opal"))
    asked = read.absent.responses
    assert asked.loc[asked["rating"].isna(), "source"].tolist() == ["gpt"] * 15
    assert read.absent.ratings.empty


def _random(table):
    return pd.Series(np.random.default_rng(0).random(len(table)), table.index)


PLANNED = {
    "people rate a sample": lambda t: (t["rater"] != "opal") & (_random(t) < 0.6),
    "two of three people rate each": lambda t: t["rater"] == "p" + (t["item"] % 3).astype(str),
    "each person has one source": lambda t: (
        (t["rater"] != "opal") & ((t["rater"] == "p0") == (t["source"] == "gpt"))
    ),
    "each prompt has one source": lambda t: (t["item"] % 2 == 0) == (t["source"] == "gpt"),
    "a source has a sample": lambda t: (t["source"] == "gpt") & (t["item"] % 3 > 0),
    "a judge is unfinished": lambda t: (t["rater"] == "opal") & (t["item"] >= 40),
}


@pytest.mark.parametrize("design", PLANNED)
@pytest.mark.parametrize("as_blanks", [True, False])
def test_planned_gaps_are_not_missing(design, as_blanks):
    table = panel()
    gaps = PLANNED[design](table)
    (read,) = dimensions_in(blanked(table, gaps) if as_blanks else table[~gaps])
    assert read.absent is None
    assert ("unfinished work" in " ".join(read.notes)) == ("unfinished" in design)


def test_the_worst_case_of_a_slider_under_conditions_bounds_the_truth():
    table = panel(raters=0, items=40).merge(pd.DataFrame({"condition": ["ai", "plain"]}), "cross")
    table["rating"] = (20 * table["rating"] - 19.5 * _random(table)).round(1)
    lost = (table["condition"] == "ai") & (table["rating"] < 35) & (table["item"] < 39)
    found = losses(blanked(table, lost))
    assert "ratings under ai" in first_paragraph(found)
    (case,) = [case for case in found.worst_cases if case.term == "condition"]
    truth = empathykit.compare(table).set_index("term").loc["condition", "estimate"]
    assert case.observed.estimate < truth <= case.worst.estimate


def test_an_equivalence_that_rests_on_failures_is_doubted():
    table = panel(raters=0, items=300)
    lost = (table["source"] == "gpt") & (table["item"] % 5 == 0)
    plan = Plan(equivalence={"margin": 0.5, "unit": "points"})
    (case,) = [c for c in losses(blanked(table, lost), plan).changed if c.term == "equivalence"]
    assert (case.observed.verdict, case.worst.verdict[:3]) == ("equivalent", "not")


def test_a_rubric_names_the_dimension_and_bounds_its_total_by_the_other_parts(tmp_path):
    warmth = panel(raters=0, items=40).assign(dimension="warmth")
    safety = warmth.assign(dimension="safety", rating=warmth["rating"].to_numpy()[::-1])
    lost = (safety["source"] == "gpt") & (safety["rating"] < 3)
    plan = tmp_path / "plan.toml"
    plan.write_text('[[totals]]\nname = "all"\nof = ["warmth", "safety"]\n')
    found = empathykit.analyse(pd.concat([warmth, blanked(safety, lost)]), plan=plan)
    assert "“safety”" in found.summary[0] and "The judge opal lacks" in found.summary[0]
    assert "warmth" not in found.summary[0]
    total = found.dimensions["all"]._report.ratings.absent.ratings
    assert len(total) == lost.sum() and (total["high"] - total["low"]).eq(2).all()


@pytest.mark.parametrize("as_blanks", [True, False])
def test_the_report_on_agreement_names_a_judge_that_fails_on_the_worst(tmp_path, as_blanks):
    table = panel(items=120, sources=["gpt"]).drop(columns="source")
    is_bad = table.groupby("item")["rating"].transform("mean") < 2.3
    lost = is_bad & (table["rater"] == "opal")
    path = tmp_path / "ratings.csv"
    (blanked(table, lost) if as_blanks else table[~lost]).to_csv(path, index=False)
    page = agreement_in_table(path, tmp_path, None, Reading(), None)
    first = json.loads(page.with_name("results.json").read_text())["summary"][0]
    assert f"The judge opal lacks {lost.sum()} of 120 ratings" in first
    assert "where people rated low" in first and "At worst" in first and "kappa" in first
