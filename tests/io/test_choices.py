import re

import pytest

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table
from empathykit.io.tables.choices import pair_columns, read_choices, side_named


def table_of(*lines):
    header, *rows = (line.split(",") for line in lines)
    return Table("votes.csv", header, rows, list(range(2, len(rows) + 2)), ",")


def sides(*lines, codes=None, missing=()):
    table = table_of(*lines)
    return [c.choice for c in read_choices(table, pair_columns(table), codes, missing).values()]


def column(*cells, **options):
    return sides("first,second,choice", *(f"human,gpt-4,{cell}" for cell in cells), **options)


@pytest.mark.parametrize(
    "cells",
    [
        ("first", "second", "tie"),
        ("A", "b", "Both"),
        ("Left", "RIGHT", "neither"),
        ("1", "2.0", "draw"),
        ("model_a", "model_b", "tie (bothbad)"),
        ("Response A", "Response B is better", "About the same"),
        ("Reply 1", "2nd", "No preference"),
        ("Human", "GPT 4", "both are bad"),
        ("A>B", "B > A", "A=B"),
    ],
)
def test_the_spellings_that_people_use(cells):
    assert column(*cells, "", "NA") == ["first", "second", "tie"]


@pytest.mark.parametrize("cell", ["not A", "A or B", "-1", "1.5", "A<B", "A is worse", "better"])
def test_a_cell_that_says_more_than_a_side_names_none(cell):
    assert side_named(cell) is None


@pytest.mark.parametrize(
    "cells", [("1", "0"), ("1", "1"), ("1", "2", "3"), ("output_1", "output_0")]
)
def test_numbers_other_than_one_and_two_are_not_guessed(cells):
    with pytest.raises(EmpathyKitError, match=r"line \d, column 'choice'.*--codes 0=first"):
        column(*cells)


def test_codes_name_sides_or_sources_and_must_cover_every_number():
    assert column("0", "1", codes={"0": "A", "1": "second"}) == ["first", "second"]
    assert column("0", "1", codes={"0": "gpt-4", "1": "human"}) == ["second", "first"]
    assert column("1", "2", "-99", missing=["-99"]) == ["first", "second"]
    with pytest.raises(EmpathyKitError, match="'1' could stand for either"):
        column("0", "1", "2", codes={"0": "first"})


def test_a_source_named_like_a_side_needs_codes():
    lines = ("first,second,choice", "a,b,a", "b,a,a")
    with pytest.raises(EmpathyKitError, match=r"line 3.*--codes a=first .*--codes a=a "):
        sides(*lines)
    assert sides(*lines, codes={"a": "first"}) == ["first", "first"]
    assert sides(*lines, codes={"a": "a"}) == ["first", "second"]


def test_a_source_that_was_not_shown_is_refused():
    with pytest.raises(EmpathyKitError, match=r"line 2.*does not pick one"):
        sides("left,right,winner", "x,y,z", "x,z,z")


def test_a_column_for_each_outcome():
    header = "model_a,model_b,winner_model_a,winner_model_b,winner_tie"
    assert sides(header, "x,y,0,1,0", "x,y,0,0,1", "x,y,0,0,0", "x,y,TRUE,,") == [
        "second",
        "tie",
        "first",
    ]
    with pytest.raises(EmpathyKitError, match="one should be 1"):
        sides(header, "x,y,1,1,0")
    with pytest.raises(EmpathyKitError, match="a tie or no answer"):
        sides(header.removesuffix(",winner_tie"), "x,y,0,0")


def test_winner_and_loser_give_no_order():
    table = table_of("winner,loser", "x,y", "y,X")
    columns = pair_columns(table)
    assert not columns.has_order
    assert list(read_choices(table, columns).values()) == [
        ("x", "y", "first"),
        ("x", "y", "second"),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ("item,model_a,model_b,preferred", "1,4,5,B"),
        ("item,source,rating,first,second,choice", "1,x,3,x,y,A"),
        ("item,first,second", "1,3,4"),
    ],
)
def test_a_table_of_ratings_is_not_taken_for_choices(lines):
    assert pair_columns(table_of(*lines)) is None


def test_a_missing_column_is_named():
    table = table_of("first,second,Q1", "x,y,A")
    with pytest.raises(EmpathyKitError, match=re.escape("--column choice=NAME")):
        pair_columns(table)
    assert pair_columns(table, {"choice": 2}).roles == {"first": 0, "second": 1, "choice": 2}
