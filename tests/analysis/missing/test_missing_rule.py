"""The rule that every report follows for what was asked and not given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from empathykit.analysis.missing import at_worst, count_missing, lacking


def asked(size, **missing):
    rows = [
        (name, np.nan if at < count else 2, "content filter" if at < count else None)
        for name, count in missing.items()
        for at in range(size)
    ]
    return pd.DataFrame(rows, columns=["source", "rating", "reason"])


def test_the_group_that_stands_out_is_named_with_its_reason():
    rows = count_missing(asked(200, a=1, b=40, c=0), "source")
    assert [(row.name, row.missing, row.uneven) for row in rows] == [
        ("b", 40, True),
        ("a", 1, False),
        ("c", 0, False),
    ]
    assert lacking(rows, "response") == "b lacks 40 of 200 responses (20%: content filter)"


def test_where_none_stands_out_all_that_lack_anything_are_named():
    rows = count_missing(asked(200, a=3, b=2, c=1, d=1, e=0).drop(columns="reason"), "source")
    assert lacking(rows, "reply", "replies") == (
        "a lacks 3 of 200 replies (2%); b lacks 2 of 200 replies (1%); c and d lack 2 more"
    )


@pytest.mark.parametrize("count", range(2, 12))
def test_uneven_follows_fishers_test(count):
    p = fisher_exact([[count, 20 - count], [1, 19]], alternative="greater").pvalue
    assert count_missing(asked(20, a=count, b=1), "source")[0].uneven == (p < 0.025)


def test_groups_that_fail_alike_do_not_hide_each_other():
    rows = count_missing(asked(100, a=25, b=25, c=25, d=25, human=0), "source")
    assert [row.name for row in rows if not row.uneven] == ["human"]


def test_a_clear_but_slight_excess_is_not_uneven():
    assert not count_missing(asked(2000, a=40, b=0), "source")[0].uneven


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 5), st.booleans(), st.booleans()), min_size=1))
def test_no_truth_is_worse_than_the_worst_case(rows):
    truth, is_lost, against = (pd.Series(column) for column in zip(*rows, strict=True))
    worst = at_worst(truth.mask(is_lost), against, 1, 5)
    assert (worst <= truth)[against].all() and (worst >= truth)[~against].all()
    assert (worst == truth)[~is_lost].all()
