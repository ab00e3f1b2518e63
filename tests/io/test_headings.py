"""Headings that hold two names, and values that look like a code for no answer."""

from collections import Counter

import pytest

from empathykit.io.tables.headings import is_crossed, split_headings
from empathykit.io.tables.missing_codes import codes_apart, suspected_codes


@pytest.mark.parametrize("form", ["{} {}", "{}_{}", "{} score ({})", "Rating of {} - {}"])
@pytest.mark.parametrize("raters", [["R1", "R2"], ["Rater 1", "Rater 2"], ["Ann Lee", "Bo"]])
@pytest.mark.parametrize("step", [1, -1])
def test_a_heading_is_cut_between_its_two_names(form, raters, step):
    pairs = [(s, r)[::step] for s in ("Human", "gpt-4o", "gpt-3.5") for r in raters]
    found = split_headings([*(form.format(*pair) for pair in pairs), "slide number"])
    assert list(found.values()) == pairs
    assert is_crossed(pairs)


@pytest.mark.parametrize(
    ("values", "apart", "suspected"),
    [
        ([-1, 1, 2, 5], [-1], [-1]),
        ([-99, 1, 7, 9, 999], [-99, 9, 999], [-99, 9, 999]),
        ([0, 1, 3, 5], [], [0]),
        ([-1, 0, 4], [], [-1]),
        ([0, 1, 2], [], []),
        ([-1, 1], [], []),
        ([-2, -1, 0, 3], [], []),
        ([1, 8, 9], [], []),
        ([3, 50, 90, 99], [], []),
    ],
)
def test_codes_for_no_answer_are_told_from_a_scale_s_own_points(values, apart, suspected):
    assert (codes_apart(values), suspected_codes(Counter(values))) == (apart, suspected)
