"""From a file to a table: CSV in any dialect, gzipped or not, and XLSX."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.tables.cells import fold, tidy
from empathykit.io.tables.table import Table

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 50

Record = tuple[int, list[str]]


def read_table(path: Path | str, expect: Collection[str] = ()) -> Table:
    """Read a table. Column names in `expect` help to tell the header from a title above it."""
    return parse_table(files.read_bytes(Path(path)), str(path), expect)


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def parse_table(
    data: bytes, name: str, expect: Collection[str] = (), anchors: Collection[str] = ()
) -> Table:
    """The first row with two of the `anchors` is the header, however like one the next may be."""
    wanted, sure = set(map(fold, expect)), set(map(fold, anchors))
    if is_workbook(data):
        return _shape(_sheet_records(data, name, wanted), name, wanted, sure, None)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise EmpathyKitError(f"{name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    text = files.decode(data, name)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise EmpathyKitError(f"{name} is JSON, not a table. Save it as CSV or .xlsx.")
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda mark: _fit_of(text, mark, wanted))
    return _shape(list(_records(text, delimiter, name)), name, wanted, sure, delimiter)


def _records(text: str, delimiter: str, name: str, strict: bool = True) -> Iterator[Record]:
    """Rows that hold something, each with the line on which it starts."""
    csv.field_size_limit(files.MAX_BYTES)
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    tidied = cache(tidy)  # so that the copies of a value are one string in memory
    try:
        for cells in reader:
            row = list(map(tidied, cells))
            if any(row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise EmpathyKitError(
            f"{name}, line {line}: a cell opens with a quotation mark that does not close at the "
            "end of the cell. Close it, with no space after it, and write a mark inside a quoted "
            'cell twice ("").'
        ) from None


def _fit_of(text: str, delimiter: str, wanted: set[str]) -> tuple[int, int, int]:
    """How well a delimiter splits the start of the text; higher is better."""
    records = _records(text[:200_000], delimiter, "", strict=False)
    start = list(islice(records, _HEADER_SEARCH_ROWS))
    widths = Counter(len(row) for _, row in start if len(row) > 1)
    width, count = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
    return _most_wanted(start, wanted), count, width


def _wanted_in(row: list[str], wanted: set[str]) -> int:
    return len(wanted.intersection(map(fold, row)))


def _most_wanted(records: list[Record], wanted: set[str]) -> int:
    return max((_wanted_in(row, wanted) for _, row in records[:_HEADER_SEARCH_ROWS]), default=0)


def _sheet_records(data: bytes, name: str, wanted: set[str]) -> list[Record]:
    """The rows of the visible sheet that has most of the expected columns, else of the first."""
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        files.check_size(sum(member.file_size for member in members), name)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = []
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some writers misstate them
                rows = ([_cell_text(value) for value in row] for row in sheet.values)
                sheets.append([(line, row) for line, row in enumerate(rows, 1) if any(row)])
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise EmpathyKitError(
            f"{name} is not a readable .xlsx workbook. Unpack it if it is a zip archive, "
            "or save it again as .xlsx or CSV."
        ) from None
    return max(sheets, key=lambda rows: (_most_wanted(rows, wanted), len(rows) > 1), default=[])


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else tidy(str(value).replace("_x000D_", "").replace("\r", ""))


def _header_position(records: list[Record], wanted: set[str], sure: set[str]) -> int:
    start = [row for _, row in records[:_HEADER_SEARCH_ROWS]]
    for at, row in enumerate(start if sure else ()):
        if _wanted_in(row, sure) > 1:
            return at
    if (best := _most_wanted(records, wanted)) > 1:
        return next(at for at, row in enumerate(start) if _wanted_in(row, wanted) == best)
    # A title fills fewer cells than the rows below it; a header may leave an index unnamed.
    filled = [sum(map(bool, row)) for row in start]
    usual = sorted(filled)[len(filled) // 2]
    return next(
        at for at, row in enumerate(start) if filled[at] + (not row[0] and filled[at] > 1) >= usual
    )


def _shape(
    records: list[Record], name: str, wanted: set[str], sure: set[str], delimiter: str | None
) -> Table:
    if not records:
        raise EmpathyKitError(f"{name} is empty. It needs a header and at least one row.")
    position = _header_position(records, wanted, sure)
    header = records[position][1]
    while not header[-1]:
        header = header[:-1]
    width = len(header)
    stated_width = len(records[position][1])
    rows, lines = [], []
    for line, row in records[position + 1 :]:
        if delimiter and any(row[stated_width:]):
            raise EmpathyKitError(
                f"{name}, line {line}: the row has {len(row)} cells, but the header has "
                f"{stated_width}. Put quotation marks around any cell that contains {delimiter!r}."
            )
        row = row if len(row) == width else (row + [""] * width)[:width]
        if row != header and any(row):  # joined files repeat the header
            rows.append(row)
            lines.append(line)
    if not rows:
        raise EmpathyKitError(f"{name} has a header but no rows. Check that it was saved whole.")
    return Table(name, header, rows, lines, delimiter)
