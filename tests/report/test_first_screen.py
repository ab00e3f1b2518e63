"""What a report says first, and how much it shows as it opens."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fakes import crowd_ratings, judge_ratings
from hypothesis import given
from hypothesis import strategies as st

from empathykit import analyse
from empathykit.render.document import Column, Folded, Heading, Table, Text, unfolded
from empathykit.render.length import words
from empathykit.report.first_screen.judges import toward_llms
from empathykit.report.first_screen.screen import Screen
from empathykit.report.results import Finding

pytestmark = pytest.mark.usefixtures("undrawn")


def plain(effects, **design):
    return crowd_ratings(effects, **design).drop(columns=["emotion", "valence"])


def test_the_answer_is_in_points_and_llms_that_go_opposite_ways_are_not_averaged_away(report):
    table = plain({"human": 0, "warm": 1.5, "cold": -1.5}, items=200)
    results, _, source = report(table)
    first, each = results["summary"][:2]
    assert first.startswith("People rated warm higher than human, but cold lower. Pooled, ")
    shares = table["rating"].eq(3).groupby(table["source"]).mean() * 100
    for name in ("warm", "cold"):
        numbers = re.search(rf"{name} (\S+) \((\S+) to (\S+)\)", each).groups()
        gap, low, high = (float(text.replace("\N{MINUS SIGN}", "-")) for text in numbers)
        assert low < gap < high
        assert gap == pytest.approx(shares[name] - shares["human"], abs=3)
    assert source.split("</header>")[0].count("<img") == 1
    assert f"from human, whose share of ratings of 3 is {shares['human']:.0f}%" in source

    sd = table.loc[table["source"] == "warm", "rating"].std()
    assert re.search(
        rf"warm \(M = \d\.\d\d, SD = {sd:.2f}\) were significantly higher than those of human"
        r", OR = [\d.]+, 95% CI \[[\d.]+, [\d.]+\], (z|t\(.*?\)) = [\d.]+, p\s[<=]\s\.00\d",
        results["results_paragraph"],
    )
    assert "not on record here: the corpus, the question asked, the generation settings" in source


def test_an_interval_that_disagrees_with_its_corrected_test_is_explained(report):
    effects = {"human": 0, "a": 0.2, "b": 0, "c": 0, "d": 0}
    results, text, _ = report(plain(effects, items=120))
    row = results["contrasts"][0]
    assert row["conf_low"] > 0 and row["p_adjusted"] > 0.05
    assert "For a, the uncorrected interval excludes zero, but" in " ".join(results["summary"])
    assert "† This interval is uncorrected" in text
    assert "and the intervals are not" in results["results_paragraph"]


def test_emotions_too_thin_to_test_alone_have_pooled_estimates(report, tmp_path):
    results, text, _ = report(crowd_ratings({"human": 0, "a": 1}, items=96, emotions=32))
    assert results["emotions"] is None
    assert "Each emotion's gap from human, partially pooled" in text
    table = pd.read_csv(tmp_path / "report/tables/people-emotions-pooled.csv")
    assert (
        table["odds_ratio"].between(table["odds_ratio_low"], table["odds_ratio_high"]).sum() == 32
    )


def with_lengths(table):
    """The LLMs write more, and only length decides a rating."""
    random = np.random.default_rng(0)
    size = random.normal(np.where(table["source_kind"] == "llm", 3.3, 2.4), 0.5)
    felt = 2 * (size - 3) + random.logistic(size=len(table))
    return table.assign(words=np.exp(size).round(), rating=1 + np.searchsorted([-1, 0.7], felt))


def figure_rows(findings):
    (image,) = (block for block in findings._report.blocks[0].blocks if hasattr(block, "draw"))
    return [row.source for row in image.draw.args[0]]


def test_on_a_fault_the_llms_do_best_where_they_are_rated_lowest():
    table = crowd_ratings({"human": 0, "a": 0}, items=120, emotions=4).drop(columns="valence")
    is_llm = table["source"] == "a"
    for emotion, rating in (("e0", 1), ("e1", 3)):
        table.loc[is_llm & (table["emotion"] == emotion) & (table.index % 5 > 0), "rating"] = rating
    judge = judge_ratings({"human": 0, "a": -3}, items=60, emotions=4).drop(columns="valence")
    found = analyse(pd.concat([table, judge]).assign(dimension="cold", higher_is_better=False))
    assert found.summary[1].startswith("This dimension marks a fault")
    assert "do best against human on e0" in " ".join(found.summary)
    assert found.results_paragraph.startswith("On this dimension, a higher rating marks a fault.")
    assert "by judge (with the scale reversed) was significantly higher" in found.results_paragraph


def test_the_pooled_gap_is_not_shown_as_a_gap_from_an_llm_baseline(tmp_path):
    (tmp_path / "plan.toml").write_text('baseline = "best"')
    table = plain({"human": -1.5, "best": 2, "a": 0}, items=100)
    found = analyse(table, plan=tmp_path / "plan.toml")
    assert found.summary[0].startswith("People rated LLM responses higher than human ones")
    assert "But" not in found.summary[0]
    assert figure_rows(found) == ["a", "human"]
    assert found.tables["people-main"]["source"].iloc[-1] == "All LLMs, against human responses"


def test_two_human_sources_are_named_and_their_lengths_are_not_the_llms():
    table = plain({"human": 0, "expert": 0, "a": 0}, items=100)
    table = with_lengths(table.assign(source_kind=np.where(table["source"] == "a", "llm", "human")))
    found = analyse(table)
    assert "than human ones (the mean of human and expert)" in found.summary[0]
    assert sorted(figure_rows(found)) == ["a", "expert"]
    words = table.groupby("source_kind")["words"].mean()
    lengths = (
        f"Human responses average {words['human']:.0f} words, and the LLMs' {words['llm']:.0f}"
    )
    assert lengths in " ".join(found.summary)


def test_long_names_do_not_push_a_gap_that_length_explains_off_the_first_screen():
    names = [f"Model {at} with a long and warm system prompt" for at in range(11)]
    found = analyse(with_lengths(plain(dict.fromkeys(["human", *names], 0), items=40)))
    assert found.summary[0].startswith("People rated LLM responses higher")
    first_screen = found._report.blocks[0]
    assert words([first_screen]) <= 200
    (warning,) = (b.text for b in first_screen.blocks if getattr(b, "style", "") == "warning")
    assert re.search(r"At equal length the gap is .*, which is not a clear difference", warning)
    assert re.search(r"Whether \d+ sources clearly differ from human depends on", warning)
    assert "To hold length constant" in found.methods_paragraph


def test_a_baseline_that_always_gets_the_top_label_is_named():
    table = plain({"human": 50, "a": 0}, items=40)
    assert "Every rating of human is 3" in analyse(table).summary[0]


@pytest.mark.parametrize(("half", "said"), [(0.2, "not clearly"), (1.0, "cannot tell")])
def test_a_judge_is_not_cleared_by_an_interval_that_allows_a_large_favour(half, said):
    row = SimpleNamespace(test="adjusted", estimate=0.1, p_adjusted=0.3, reference_gap=0.4)
    row.conf_low, row.conf_high = 0.1 - half, 0.1 + half
    assert toward_llms([row], through_second_judge=False) == said


def test_a_table_that_does_not_fit_leaves_its_sentence_and_follows():
    table = Table("judges", "Judges.", [Column("Judge", str)], ["a long name"] * 70)
    screen = Screen("A title", [], "The answer.", None, 0, [Finding("All fair.", "answer", table)])
    first_screen, *rest = screen.page([], [])
    assert "All fair." in str(first_screen)
    assert table in rest


FINDINGS = st.lists(st.tuples(st.integers(1, 40), st.sampled_from(["caution", "answer", "detail"])))


@given(FINDINGS, st.lists(st.integers(0, 900), max_size=12))
def test_the_limits_hold_and_nothing_is_lost(offered, lengths):
    findings = [Finding(f"f{at} " * n, rank) for at, (n, rank) in enumerate(offered[:12])]
    sections = [
        block
        for at, length in enumerate(lengths)
        for block in (Heading("Part", f"p{at}"), Text("Beware.", "warning"), Text("word " * length))
    ]
    screen = Screen("A title", [], "The answer.", None, 0, findings)
    page = screen.page([], sections)

    assert words(page[:1]) <= 200 and len(" ".join(screen.summary()).split()) <= 200
    assert words(page) <= 1500
    every = str([block for block in unfolded(page) if not isinstance(block, Folded)])
    assert all(finding.text in every for finding in findings)
    assert all(block in list(unfolded(page)) for block in sections)
    assert page.count(Text("Beware.", "warning")) == len(lengths)
    cautions = [finding.text for finding in findings if finding.rank == "caution"]
    if len(" ".join(cautions).split()) <= 190:
        assert all(text in str(page[0]) for text in cautions)
