import csv
import gzip
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from empathykit import EmpathyKitError
from empathykit.io import files
from empathykit.io.tables import csv_text, parse_table, read_table, tidy, whole_number

HEADER = ["id", "text", "rating"]
ROWS = [["12e3", 'Café, "quoted"\nand broken', "None"], ["007", "plain; text", "N/A"]]


def saved(rows=(HEADER, *ROWS), encoding="utf-8", **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue().encode(encoding)


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes on this file"])
    sheet = book.create_sheet()
    for row in (["A title"], [], HEADER, *ROWS):
        sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


FORMS = {
    "plain": saved(),
    "byte-order mark": saved(encoding="utf-8-sig"),
    "UTF-16 with tabs": saved(encoding="utf-16", delimiter="\t"),
    "UTF-16 with no mark": saved(encoding="utf-16-le"),
    "Windows": saved(encoding="cp1252").replace(b"\n", b"\r\n"),
    "old Mac": saved().replace(b"\n", b"\r"),
    "semicolons": saved(delimiter=";"),
    "separator line": b"sep=;\n" + saved(delimiter=";"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "title and gaps": saved([["Export, of Monday", "", ""], [], HEADER, ["", "", ""], *ROWS, []]),
    "spare columns": saved([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "stray spaces": saved([[f" {cell}\u00a0" for cell in row] for row in (HEADER, *ROWS)]),
    "joined files": saved([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "gzipped": gzip.compress(saved()),
    "workbook": workbook(),
}


@pytest.mark.parametrize("expect", [(), HEADER], ids=["unknown columns", "known columns"])
@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them_read_alike(tmp_path, form, expect):
    (tmp_path / "table").write_bytes(FORMS[form])
    table = read_table(tmp_path / "table", expect)
    assert (table.header, table.rows) == (HEADER, ROWS)


cell = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n\t",;'))


@given(
    rows=st.lists(st.tuples(st.uuids().map(str), cell, cell), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_comes_back(rows, delimiter, encoding):
    table = parse_table(saved([HEADER, *rows], encoding, delimiter=delimiter), "t", HEADER)
    assert table.rows == [[tidy(text) for text in row] for row in rows]


def test_rows_know_their_line_in_the_file():
    assert parse_table(saved(), "t.csv").place(1, 2) == "t.csv, line 4, column 'rating'"


def test_quotation_marks_inside_a_cell_are_kept():
    table = parse_table(b'id\ttext\n1\tShe said "Run"\n2\tnever "closed\n', "t")
    assert table.rows == [["1", 'She said "Run"'], ["2", 'never "closed']]


def test_a_file_in_two_encodings_is_read_as_windows_1252_and_that_is_said(capsys):
    table = parse_table(b"id,text\n1,caf\xc3\xa9\n2,caf\xe9\n", "t.csv")
    assert table.rows == [["1", "café".encode().decode("cp1252")], ["2", "café"]]
    assert "t.csv is not UTF-8" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["\N{MINUS SIGN}3", "£5", "naïve", "é charset=windows-1252"])
def test_a_few_signs_do_not_make_utf_8_another_encoding(text):
    assert parse_table(saved([HEADER, ["1", text, "2"]]), "t").rows == [["1", text, "2"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"id,text\n", "header but no rows"),
        (b'id,text\n1,ok\n2,"open, and\n3,swallowed\n', "line 3: a cell opens with a quotation"),
        (b"id,text\n1,ok\n2,one,too many\n", "line 3: the row has 3 cells"),
        (b'id\ttext\n1\t"Run" she said\n2\t"never closed\n', "line 2: a cell opens with a"),
        (b'id,text\n1,"padded" \n', "line 2: .*with no space after it"),
        (b'[{"id": 1}]', "is JSON"),
        (b"PK\x03\x04broken", "not a readable .xlsx"),
        (b"\xd0\xcf\x11\xe0", "old or locked Excel"),
        (b"%PDF-1.7 and then \x00 binary", "not a text file"),
    ],
)
def test_bad_files_are_refused_with_the_place(data, message):
    with pytest.raises(EmpathyKitError, match=f"t.csv.*{message}"):
        parse_table(data, "t.csv", HEADER)


def test_a_repeated_column_matters_only_if_it_is_needed():
    table = parse_table(b"Item ID,note,note\n1,a,b\n", "t")
    assert table.find(["item_id"]) == 0
    with pytest.raises(EmpathyKitError, match="2 columns named 'note'"):
        table.find(["note"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    (tmp_path / "big").write_bytes(pack(b"a,b\n" * 1000))
    with pytest.raises(EmpathyKitError, match="over the limit"):
        read_table(tmp_path / "big")


def test_whole_numbers_are_read_however_a_spreadsheet_wrote_them():
    assert {whole_number(cell) for cell in ("2", "+2", "2.0", "2,00", "2E+00", "02")} == {2}
    assert {whole_number(cell) for cell in ("2.5", "nan", "inf", "1_0", "", "two")} == {None}


def test_written_text_is_never_a_formula():
    assert csv_text(["a", "b"], [["=1+1", -2], [" @x", "a=b"]]) == "a,b\n'=1+1,-2\n' @x,a=b\n"
