"""Codes must count as pandas' groupby does, whatever was counted before."""

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from empathykit.stats.codes import Codes

ROWS = st.lists(st.tuples(st.sampled_from(["a", "b", "c", None]), st.integers(0, 3)), min_size=1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(ROWS)
def test_groups_are_numbered_and_counted_as_by_pandas(rows):
    frame = pd.DataFrame(rows, columns=["rater", "item"])
    codes, by_rater = Codes(frame), frame.groupby("rater", dropna=False)
    assert list(codes.of("rater")) == list(by_rater.ngroup())
    assert codes.count("rater", "item") == len(set(rows))
    assert list(codes.distinct(["item"], within=["rater"])) == list(by_rater["item"].nunique())
    assert codes.has_missing("rater") == frame["rater"].hasnans


def test_a_column_that_was_changed_in_place_is_read_again():
    frame = pd.DataFrame({"rater": ["a", "b", "b"]})
    assert Codes(frame).count("rater") == 2
    frame.loc[2, "rater"] = "c"
    assert Codes(frame).count("rater") == 3
