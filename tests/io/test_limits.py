import datetime
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from empathykit import EmpathyKitError
from empathykit.io.tables import Table, limits, parse_table


@pytest.fixture
def small(monkeypatch):
    sizes = {"MAX_COLUMNS": 6, "MAX_ROWS": 20, "MAX_CELLS": 40, "MAX_CELL_LENGTH": 10}
    for name, size in sizes.items():
        monkeypatch.setattr(limits, name, size)


def as_text(rows):
    return parse_table("".join(",".join(row) + "\n" for row in rows).encode(), "t", ["a", "b"])


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(out := io.BytesIO())
    return out.getvalue()


def as_workbook(rows):
    return parse_table(workbook(rows), "t", ["a", "b"])


def as_frame(rows):
    return Table.of_frame(pd.DataFrame(rows[1:]).reindex(columns=range(len(rows[0]))))


@pytest.mark.parametrize("read", [as_text, as_workbook, as_frame])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([list("abcdefg"), ["1"]], "7 columns are over the limit of 6. Remove"),
        ([["a"], *[["1"]] * 21], "rows are over the limit of 20. Split"),
        ([list("abcdef"), *[["1"]] * 7], r"6 columns by 7 rows\).*limit of 40 cells.*Remove"),
        ([["a", "b"], ["1", "x" * 11]], r"(line|row) \d.*limit of 10 characters. Shorten"),
    ],
)
def test_a_table_beyond_a_limit_is_refused(small, read, rows, message):
    with pytest.raises(EmpathyKitError, match=f"^(t|The table).*{message}"):
        read(rows)


@pytest.mark.parametrize("read", [as_text, as_workbook, as_frame])
def test_a_table_at_the_limits_is_read(small, read):
    rows = [["x" * 10, *"12345"]] * 5
    assert read([list("abcdef"), *rows]).rows == rows


@pytest.mark.parametrize("read", [as_text, as_workbook])
def test_a_wide_header_over_many_short_rows_is_refused(monkeypatch, read):
    monkeypatch.setattr(limits, "MAX_ABSENT_CELLS", 10)
    rows = [list("abcdefg"), ["1", "2"], ["3", "4"]]
    assert read(rows).rows[1] == ["3", "4", "", "", "", "", ""]
    with pytest.raises(EmpathyKitError, match=r"t, the header .* 1: .*lack 15 cells.*Remove"):
        read([*rows, ["5", "6"]])


def test_json_may_be_nested_up_to_the_limit():
    value = json.loads('{"a": [' * 50 + "1" + "]}" * 50)
    limits.check_nesting(value, "t.json")
    with pytest.raises(EmpathyKitError, match=r"t\.json: .*limit of 100 levels"):
        limits.check_nesting([value], "t.json")


def test_cells_with_only_a_format_do_not_count(small):
    def paint(sheet):
        for row in range(1, 200):
            for column in (2, 16384):
                sheet.cell(row, column).number_format = "0.00"

    table = parse_table(workbook([["a", "b", "c"], [1, None, 3], [], [4, 5, 6]], paint), "t")
    assert (table.rows, table.lines) == ([["1", "", "3"], ["4", "5", "6"]], [2, 4])


def test_an_empty_cell_still_gives_the_next_its_position():
    out = io.BytesIO()
    data = workbook([["a", "b", "c"], [1, None, 3]])
    with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(out, "w") as copy:
        for name in book.namelist():
            copy.writestr(name, book.read(name).replace(b'<c r="C2"', b'<c r="B2"/><c'))
    assert parse_table(out.getvalue(), "t").rows == [["1", "", "3"]]


def test_a_stray_cell_in_the_far_corner_is_harmless():
    data = workbook([["a", "b"], [1, 2]], lambda sheet: sheet.cell(1048576, 16384, "x"))
    assert parse_table(data, "t", ["a", "b"]).rows == [["1", "2"]]


def test_a_workbooks_cells_keep_their_meaning():
    row = [2.0, "007", True, datetime.datetime(2026, 1, 2, 3, 4), "#DIV/0!"]
    assert as_workbook([list("abcde"), row]).rows == [
        ["2", "007", "True", "2026-01-02 03:04:00", "#DIV/0!"]
    ]
