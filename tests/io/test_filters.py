import pytest

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import parse_table
from empathykit.io.tables.filters import filtered, parse_where

TABLE = parse_table(
    b"id,Phase,age,day\n"
    b"a,pilot,9,2025-01-31 23:00\nb,Main,10.0,2025-02-01 09:00\n"
    b"c,main,100,2025-02-02 09:00\nd,pilot 2,NA,\ne,,0.50,\n",
    "t.csv",
)


def kept(*texts):
    table, dropped = filtered(TABLE, parse_where(texts))
    assert len(table.rows) + sum(dropped.values()) == len(TABLE.rows)
    return "".join(row[0] for row in table.rows)


@pytest.mark.parametrize(
    ("texts", "ids"),
    [
        (["phase=main"], "bc"),
        (["phase == main", "phase=pilot"], "abc"),
        (["phase!=pilot"], "bcde"),
        (["phase!=pilot*"], "bce"),
        (["phase != pilot", "phase!=main"], "de"),
        (["age>=10"], "bc"),
        (["age>10"], "c"),
        (["age<10"], "ae"),
        (["age<=10", "age>9"], "b"),
        (["age=.5"], "e"),
        (["day<=2025-02-01"], "ab"),
    ],
)
def test_each_comparison_keeps_its_rows(texts, ids):
    assert kept(*texts) == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("phase<>pilot", "one of = != <"),
        ("phase~=pilot", "one of = != <"),
        ("phase", "give both sides"),
        ("age=>10", "is never >10"),
        ("stage=main", "no 'stage' column"),
        ("phase!=pilto", "leaves out no row.*Did you mean 'pilot'"),
        ("phase>3", "line 2, column 'Phase'.*cannot compare 'pilot'"),
        ("age>100", "no row is left"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(text, message):
    with pytest.raises(EmpathyKitError, match=message):
        kept(text)
