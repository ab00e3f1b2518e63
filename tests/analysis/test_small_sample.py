"""Each test gets the degrees of freedom of the units that it rests on."""

import pandas as pd
import pytest
from field_designs import Study

from empathykit import compare


@pytest.mark.parametrize("seed", range(3))
def test_one_stray_rating_leaves_a_between_subjects_study_its_few_raters(seed):
    table = Study("between", 8, 30, response=0).ratings(seed)
    stray = table.iloc[:1].assign(source="llm1", source_kind="llm")
    clean, mixed = compare(table).iloc[0], compare(pd.concat([table, stray])).iloc[0]
    assert mixed["df"] == pytest.approx(clean["df"], rel=0.25)
    assert mixed["std_error"] == pytest.approx(clean["std_error"], rel=0.1)
