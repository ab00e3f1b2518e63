"""What a report says first, and how much it shows as it opens."""

import re

import pandas as pd
import pytest
from fakes import crowd_ratings
from hypothesis import given
from hypothesis import strategies as st

from empathykit.render.document import Folded, Heading, Text, unfolded
from empathykit.render.length import words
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
    assert f"For human it is {shares['human']:.0f}%" in source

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
    assert "intervals are uncorrected" in " ".join(results["summary"])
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
