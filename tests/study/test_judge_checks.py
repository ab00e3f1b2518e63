import krippendorff
import numpy as np
import pytest

from empathykit.study.views.judge_checks import _alpha


@pytest.mark.parametrize(
    "repeats",
    [[[1, 1, 2], [3, 3], [2, 3, 3, 3], [1, 1]], [[1, 5], [5, 1], [2, 2, 2]], [[1, 2, 2]]],
)
def test_the_retest_alpha_equals_the_packages_however_many_repeats(repeats):
    counts = np.array([[given.count(point) for point in range(1, 6)] for given in repeats])
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal")
    assert _alpha(repeats, "ordinal") == f"ordinal Krippendorff's alpha {expected:z.2f}"


def test_there_is_no_alpha_for_a_judge_that_never_varies():
    assert "undefined" in _alpha([[2, 2], [2, 2, 2]], "ordinal")
