"""Tables of raters in groups: their layouts, scales and faults."""

import numpy as np
import pandas as pd
import pytest

from empathykit.analysis.agreement.findings import analyse
from empathykit.analysis.agreement.reading import read_panel
from empathykit.analysis.ratings import Reading
from empathykit.errors import EmpathyKitError

LONG = "item,rater,rating\n"


@pytest.fixture
def read(tmp_path):
    def reading(text, experts=(), **options):
        (path := tmp_path / "table.csv").write_text(text, "utf-8")
        return read_panel(path, experts, Reading(**options))

    return reading


def cells(panel):
    columns = ["dimension", "item", "rater", "group", "rating"]
    return sorted(panel.frame[columns].itertuples(index=False, name=None))


def groups(panel):
    return dict(zip(panel.frame["rater"], panel.frame["group"], strict=True))


def test_every_layout_gives_the_same_ratings(read, wide):
    parts = [wide(seed, 8).assign(dimension=name) for seed, name in enumerate(("tact", "warmth"))]
    by_rater = pd.concat(parts)
    long = by_rater.melt(["item", "dimension"], var_name="rater", value_name="rating")
    by_dimension = long.pivot(index=["item", "rater"], columns="dimension", values="rating")
    expected = cells(read(long.to_csv(index=False)))
    assert len(expected) == 2 * 8 * 6
    assert cells(read(by_rater.assign(text="So sorry.").to_csv())) == expected
    assert cells(read(by_dimension.to_csv(sep=";", decimal=","))) == expected
    assert cells(read_panel(by_dimension)) == expected


def test_rows_are_items_where_no_column_names_them_and_gaps_are_missing(read):
    panel = read("ann,bob,note\n1,2,\nNA,3,odd\n2,,\n")
    assert panel.frame.groupby("item").size().tolist() == [2, 1, 1]
    assert "not read as ratings: note" in panel.notes[0]


def test_a_spreadsheet_s_own_sums_are_not_raters_or_items(read):
    panel = read("item,expert1,expert2,Expert median,Mean\na,1,2,1.5,1.5\nTotal,1,2,1.5,1.5\n")
    assert [(item, rater) for _, item, rater, *_ in cells(panel)] == [
        ("a", "expert1"),
        ("a", "expert2"),
    ]
    assert panel.notes[:2] == [
        "These columns were not read as ratings: Mean.",
        "These rows were not read as items: Total.",
    ]
    assert "one more of their group: Expert median." in panel.notes[3]


@pytest.mark.parametrize("name", ["Mean", "consensus", "human_mean", "Majority vote", "crowd"])
def test_a_summary_of_people_is_not_one_more_of_them(read, name):
    for text in (f"ann,bob,{name}\n1,3,2\n", f"{LONG}a,ann,1\na,bob,3\na,{name},2\n"):
        panel = read(text)
        assert list(groups(panel)) == ["ann", "bob"]
        assert name in panel.notes[0]


def test_a_summary_stands_for_a_group_whose_members_are_not_given(read):
    found = groups(read("expert1,expert2,experts,crowd_mean,llm_majority\n1,2,1.5,2.25,3\n"))
    assert list(found) == ["expert1", "expert2", "crowd_mean", "llm_majority"]
    assert len(groups(read("Goldberg,A2AVG3K,ann,bob\n1,2,3,4\n"))) == 4


def test_ids_and_groups_that_are_numbers_are_not_raters(read):
    panel = read("item,Response ID,group,ann,david\n1,1,2,3,4\n")
    assert list(groups(panel)) == ["ann", "david"]
    assert "not read as ratings: Response ID, group." in panel.notes[0]
    assert groups(read("ann,expertise\n1,2\n"))["expertise"] != "experts"


def test_an_id_is_the_same_with_a_decimal_point(read):
    assert read(LONG + "7,p,1\n7.0,q,2\n7.1,q,2\n").frame["item"].tolist() == ["7", "7", "7.1"]


def test_a_long_table_s_unread_columns_are_named_if_they_could_matter(read):
    text = "item,text,model,rater,fluency,score\na,Hi,x,p,1,2\na,Hi,y,q,3,4\n"
    first, second = read(text).notes
    assert "not used: fluency." in first
    assert read(text).frame["source"].tolist() == ["x", "y"]
    assert "the range of the ratings is used: 2 to 4." in second


def test_a_model_that_counts_as_a_person_is_pointed_out(read):
    panel = read("ann,claude,gpt\n1,2,3\n", judges=["gpt"])
    assert "named like models: claude." in panel.notes[0]
    text = "item,rater,group,rating\na,p,nurses,1\na,gpt,automatic,2\na,claude,crowd,2\n"
    assert "named like models: gpt." in read(text, experts=["nurses"]).notes[0]


def test_labels_take_the_declared_order(read):
    panel = read("item,ann,bob\na,Good,okay\nb,Bad,2\n", scale="Bad, Okay, Good")
    assert panel.frame["rating"].tolist() == [3, 2, 1, 2]


def test_a_rubric_gives_each_dimension_its_scale(read):
    panel = read("item,rater,Explorations,age\na,ann,Strong,31\na,bob,0,45\n", scale="epitome")
    assert [(d.name, d.points) for d in panel.dimensions] == [("explorations", range(3))]
    assert panel.frame["rating"].tolist() == [2, 0]


def test_groups_come_from_options_then_columns_then_names(read):
    text = "item,Expert A,Claude,gpt-4o,ann\na,1,2,3,1\n"
    assert list(groups(read(text)).values()) == ["experts", "judges", "judges", "crowd"]
    assert "Expert A, Claude, gpt-4o were taken from their names" in read(text).notes[0]
    named = read(text, experts=["claude", "A*"], judges=["gpt*"])
    assert list(groups(named).values()) == ["crowd", "experts", "judges", "experts"]
    assert set(groups(read("judge1,judge2\n1,2\n")).values()) == {"crowd"}
    kinds = "item,rater,rater_kind,rating\na,claude,human,1\na,x,LLM,2\n"
    assert groups(read(kinds)) == {"claude": "crowd", "x": "judges"}
    stated = "item,rater,group,rating\na,p,nurses,1\na,q,students,2\na,r,Judges,2\n"
    assert list(groups(read(stated, experts=["nurses"])).values()) == ["experts", "crowd", "judges"]


def test_examples_and_excluded_ratings_are_left_out(read):
    text = "item,rater,rating,example,excluded\na,p,1,yes,\na,q,1,,\nb,p,2,,\nb,q,3,,TRUE\n"
    assert cells(read(text)) == [("rating", "b", "p", "crowd", 2)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG + "a,p,1\na,q,Good\n", {}, r"line 3, column 'rating': 'Good' is not a n.*--scale"),
        ("item,p,q\na,1,2\nb,2,x\nc,1,1\n", {}, "line 3, column 'q': 'x' is not a number"),
        ("item,p,q\na,Good,Bad\n", {}, "no columns of ratings.*Bad,Okay,Good"),
        (LONG + "a,p,1\na,q,7\n", {"scale": "1-5"}, r"line 3.*not on the scale \(1 to 5\)"),
        (LONG + "a,p,1\na,q,2\nb,q,99\n", {}, "line 4.*99 is far from the other"),
        (LONG + "a,p,1\na,q,5\nb,q,9\n", {}, "line 4.*9 is far from the other"),
        (LONG + "a,p,1\na,q,-1\nb,q,3\n", {}, "line 3.*-1 is far from the other"),
        ("r_1_tact,r_1_care,r_2_tact,r_2_care\n1,2,3,4\n", {}, "a rater and a dimension"),
        ("tact_r1,tact_r2,care_r1,care_r2\n1,2,3,4\n", {}, "a rater and a dimension"),
        (LONG + "a,p,1\na,P,2\n", {}, "line 3: an earlier row has this rater's"),
        (LONG + "a,,1\n", {}, "line 2, column 'rater': the cell is empty"),
        (LONG + "a,p,\n", {}, "no ratings that count"),
        ("rater,rating\np,1\n", {}, "no 'item' column"),
        ("item,who,rating\na,p,1\n", {}, "no 'rater' column"),
        ("item,p,p\na,1,2\n", {}, "2 columns named 'p'"),
        ("item,ann_tact,ann_care,bob_tact,bob_care\na,1,2,3,4\n", {}, "a rater and a dimension"),
        ("item,rater,group,rating\na,p,nurses,1\n", {}, "line 2: 'nurses' is not a group"),
        ("item,rater,rater_kind,rating\na,p,robot,1\n", {}, "line 2.*Write human or llm"),
        ("item,rater,group,rating\na,p,crowd,1\nb,p,expert,1\n", {}, "line 3.*another group"),
        ("item,rater,rating,simulated\na,p,1,true\na,q,1,\n", {}, "mixes simulated and real"),
        (LONG + "a,anna,1\n", {"experts": ["ana"]}, "Did you mean 'anna'"),
        (LONG + "a,p,1\n", {"experts": ["p"], "judges": ["*"]}, "both name p"),
        (LONG + "a,p,1\n", {"scale": "5-1"}, "lowest first"),
        (LONG + "a,p,1\n", {"scale": "1,2,4"}, "rise by one"),
        (LONG + "a,p,1\n", {"scale": "five"}, "not a scale.*epitome"),
        (LONG + "a,p,1\n", {"scale": "epitome"}, "which of the rubric's dimensions"),
        (LONG + "a,p,1\n", {"scale": "mine.toml"}, "not a file"),
        (LONG + "".join(f"a,llm{n},1\n" for n in range(21)), {}, "21 judges"),
    ],
)
def test_bad_input_is_refused_with_its_place(read, text, options, message):
    with pytest.raises(EmpathyKitError, match=message):
        read(text, **options)


def _two_people_and_a_judge(**columns):
    draw = np.random.default_rng(0)
    truth = draw.uniform(0.1, 0.9, 40)
    frames = [
        pd.DataFrame({"rater": name, "item": range(40), "rating": truth + draw.normal(0, 0.03, 40)})
        for name in ("ann", "bob", "gpt-4o")
    ]
    return pd.concat(frames).round(2).assign(source="human", **columns)


def test_a_slider_is_not_rounded_to_categories():
    table = _two_people_and_a_judge()
    found = analyse(read_panel(table)).tables
    (group,) = found.groups
    ann, bob = (table.loc[table["rater"] == name, "rating"].to_numpy() for name in ("ann", "bob"))
    spread = ann.var() + bob.var() + (ann.mean() - bob.mean()) ** 2
    assert group.kappa.value == pytest.approx(2 * np.cov(ann, bob, ddof=0)[0, 1] / spread)
    assert (group.exact.value, group.ac1.value, found.thresholds) == (None, None, [])
    assert 0.1 < found.verdicts[0].constant < 0.9


def test_ratings_are_compared_under_the_same_condition():
    table = _two_people_and_a_judge()
    people, judge = table[table["rater"] != "gpt-4o"], table[table["rater"] == "gpt-4o"]
    turned = people.assign(condition="b", rating=1 - people["rating"])
    found = analyse(read_panel(pd.concat([people.assign(condition="a"), turned, judge]))).tables
    assert found.groups[0].n == found.raters[0].measures.n == 80
    assert found.groups[0].kappa.value > 0.9 > 0.1 > abs(found.raters[0].measures.kappa.value)
