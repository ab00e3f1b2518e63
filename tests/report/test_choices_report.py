"""The report on choices between two replies."""

import re

import numpy as np
import pandas as pd
import pytest
from choice_designs import Judge, Study
from evaluation.visitors import add_source
from fakes import completion
from pair_studies import pair_study

import empathykit
from empathykit.evaluation.simulate import store_simulated_crowd
from empathykit.render.length import words
from empathykit.study.settings import Settings
from empathykit.study.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")

PLAIN = Study(raters=10, items=40, strengths=(0, 2, -2), tie=0.4)


def people(seed=0):
    return PLAIN.table(seed).drop(columns="valence")


def test_a_table_gives_the_whole_folder_which_can_be_read_again(tmp_path, page_of):
    table = PLAIN.table(0, {"gpt<b>": Judge(position=2.5)})
    findings = empathykit.analyse(table)
    results, text = page_of(page := findings.write(tmp_path))
    assert "preferred a to human, and preferred human to b" in results["summary"][0]
    assert re.search("Position bias: the first .* is ..% for gpt<b>", " ".join(results["summary"]))
    assert "gpt<b>" not in page.read_text("utf-8")
    assert words(findings._report.blocks[:1]) < 200
    assert {"figures/answer.png", "tables/people-by-valence.tex"} < set(results["files"])
    assert "Not tested for People, gpt<b>." in text  # for length, with no counts of words
    assert "Bradley-Terry" in results["methods"]
    assert "win rate of" in results["results_paragraph"]

    rows = findings.tables["people-main"].set_index("source")
    counts = rows.loc["a", ["wins", "ties", "losses"]]
    assert counts.sum() == 80
    assert rows.loc["a", "estimate"] == pytest.approx(counts @ [1, 0.5, 0] / 80, abs=0.03)
    again = empathykit.agreement(page.with_name("comparisons.csv"))["agreement"]
    assert list(again["with_ties"]) == [row["with_ties"] for row in results["agreement"]]


def test_what_cannot_be_estimated_is_said_with_the_reason():
    table = people()
    has_a = table[["first", "second"]].eq("a")
    winning = table["choice"].mask(has_a["first"], "first").mask(has_a["second"], "second")
    assert "for a. a never loses." in " ".join(
        empathykit.analyse(table.assign(choice=winning)).summary
    )
    stuck = empathykit.analyse(table.assign(choice="first")).summary
    assert "no win rate can be estimated" in stuck[0]
    assert "first reply's share of picks is 100% for people" in " ".join(stuck)


def test_the_first_screen_says_what_the_answer_rests_on():
    table = PLAIN.table(0, {"people": Judge()}).drop(columns="valence")
    has_b = table[["first", "second"]].eq("b").any(axis=1)
    is_seen = (
        (table["first"] == "human") & ~has_b & table["rater"].isin(table["rater"].unique()[:3])
    )
    findings = empathykit.analyse(table[is_seen | (table["rater_kind"] == "llm")])
    said = " ".join(findings.details.findings)
    assert "People saw no reply of b" in said
    assert "The order of the replies hardly varies" in said
    assert "With only 3 raters" in said
    assert "LLM judges give" not in said  # whose mean is over a and b
    assert list(findings.details.judges) == ["people (LLM)"]


def test_dimensions_are_never_pooled(tmp_path, page_of):
    table = people()[lambda rows: rows[["first", "second"]].ne("b").all(axis=1)]
    turned = table.replace({"choice": {"first": "second", "second": "first"}})
    both = pd.concat([table.assign(dimension="warmth"), turned.assign(dimension="advice")])
    results, _ = page_of(empathykit.analyse(both).write(tmp_path))
    assert results["summary"] == [
        "People preferred a to human on warmth, and preferred human to a on advice."
    ]
    part, _ = page_of(tmp_path / "report/dimensions/advice/index.html")
    assert part["people"]["n"] == len(table)


def test_choices_that_are_missing_unevenly_come_first():
    table = people()
    lost = table[["first", "second"]].eq("a").any(axis=1) & (np.arange(len(table)) % 4 == 0)
    findings = empathykit.analyse(table.assign(choice=table["choice"].mask(lost)))
    assert findings.summary[0].startswith(
        "Data are missing unevenly. People lack 40 of 160 choices"
    )
    case = next(c for c in findings.details.missing.worst_cases if c.level == "a")
    assert case.changes
    assert case.worst.estimate == pytest.approx(case.observed.estimate / 2)


def test_a_study_reports_its_simulated_crowd_and_its_judges_failures(empty_study, server, page_of):
    study = pair_study(empty_study, count=12)
    add_source(study, "shy", failing=4)
    with pytest.raises(empathykit.EmpathyKitError, match="no choices yet"):
        study.report()
    answers = iter(["A", "B", "A", "no idea"] * 16)
    server.answer = lambda _: completion(next(answers))
    study.judge("arbiter", base_url=server.url, concurrency=1)
    sources = [
        source for source in study.table("responses")["source"].unique() if source != "human"
    ]
    effects = dict.fromkeys(sources, 1.0)
    store_simulated_crowd(Settings.load(study.path), Store(study.path), effects, 2, seed=0)

    results, text = page_of(study.report())
    assert "The source shy lacks 4 of 12 responses" in results["summary"][0]
    assert "The judge arbiter lacks 16 of 64 choices" in text
    assert "The crowd is simulated. Its choices are random draws" in text
    assert "Which reply is more empathetic?" in results["methods"]
    assert "unfinished" not in text
    assert (results["judges"]["arbiter"]["n"], results["flips"][0]["pairs"]) == (48, 16)
    agreement, _ = page_of(study.agreement())
    assert agreement["dimensions"]["empathy"]["agreement"] == results["agreement"]


def test_mt_bench_gives_the_published_agreement_and_no_position_bias(shared):
    where = {"turn": "1", "rater_group !=": "author"}
    findings = empathykit.analyse(shared / "data/mtbench/comparisons.csv", where=where)
    shares = [(row.judge, row.without_ties) for row in findings.details.agreement]
    assert [(judge, round(share.value, 3), share.n) for judge, share in shares] == [
        ("gpt-4", 0.846, 859),
        (None, 0.810, 479),
    ]
    said = " ".join([*findings.details.findings, findings.results_paragraph])
    assert "84.6% for gpt-4; among them it is 81.0%" in " ".join(findings.summary)
    assert "Position bias" not in said
    assert list(findings.tables["position"]["evaluator"]) == ["People"]


def test_panickssery_gives_gpt_4s_own_picks_and_flags_llama_and_the_confound(shared, monkeypatch):
    from empathykit.analysis.choices.model import Strengths
    from empathykit.analysis.design import Unsupported

    def without_random_effects(*_):  # they take most of the time, and change none of this
        raise Unsupported("")

    monkeypatch.setattr(Strengths, "_mixed", without_random_effects)
    table = pd.read_csv(shared / "data/panickssery/comparisons.csv.gz").iloc[:, :6]
    table["condition"] = table["item"].str.split("-").str[0]
    summary = " ".join(empathykit.analyse(table[table["rater"] != "gpt35"]).summary)
    assert "gpt4, 92.2% in cnn and 70.6% in xsum" in summary
    assert "Position bias: the first reply's share of picks is 93% for llama" in summary
    assert "Favour and quality are confounded" in summary
