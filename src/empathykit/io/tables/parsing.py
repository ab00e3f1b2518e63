"""From a file to a table: CSV in any dialect, gzipped or not, and XLSX."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.tables import limits
from empathykit.io.tables.cells import fold, tidy
from empathykit.io.tables.table import Table
from empathykit.io.tables.workbooks import Record, visible_sheets

_DELIMITERS = ",;\t|"
_JSON_START = re.compile(r"\s*(\[\s*)*(\{\s*[\"}]|\]\s*$)")
_HEADER_SEARCH_ROWS = 50
_LONGEST_NAME = 5000  # a longer cell is not compared with the expected names


def read_table(path: Path | str, expect: Collection[str] = ()) -> Table:
    """Read a table. Column names in `expect` help to tell the header from a title above it."""
    return parse_table(files.read_bytes(Path(path)), str(path), expect)


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def json_values(data: bytes, name: str) -> list[Any] | None:
    """The values in a JSON or JSON Lines file of records; None for any other file."""
    start = data[:2000].translate(None, b"\0\xef\xbb\xbf\xfe\xff")  # ASCII in any encoding
    if not _JSON_START.match(start.decode("latin-1")):
        return None
    text, values, at = files.decode(data, name), [], 0
    decoder, filled = json.JSONDecoder(), re.compile(r"\S")
    try:
        while found := filled.search(text, at):
            value, at = decoder.raw_decode(text, found.start())
            values.append(value)
    except RecursionError:
        raise limits.too_deep(name) from None
    except ValueError as error:
        where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise EmpathyKitError(
            f"{name}{where}: the JSON is damaged or cut short. Export the file again."
        ) from None
    limits.check_nesting(values, name)
    return values


def parse_table(
    data: bytes, name: str, expect: Collection[str] = (), anchors: Collection[str] = ()
) -> Table:
    """The first row with two of the `anchors` is the header, however like one the next may be."""
    wanted, sure = set(map(fold, expect)), set(map(fold, anchors))
    if is_workbook(data):
        # The sheet that has most of the expected columns, else the first with several rows.
        sheets = visible_sheets(data, name)
        best = max(sheets, key=lambda rows: (_most_wanted(rows, wanted), len(rows) > 1), default=[])
        return _shape(best, name, wanted, sure, None).checked()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise EmpathyKitError(f"{name} is an old or locked Excel file. Save it as .xlsx or CSV.")
    text = files.decode(data, name)
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise EmpathyKitError(f"{name} is JSON, not a table. Save it as CSV or .xlsx.")
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        delimiter, text = hint[1], text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda mark: _fit_of(text, mark, wanted))
    limits.check_shape(name, text.count("\n"), 1)
    if text.count(delimiter) > limits.MAX_CELLS:
        raise limits.too_many_cells(name)
    return _shape(list(_records(text, delimiter, name)), name, wanted, sure, delimiter)


def _records(text: str, delimiter: str, name: str, strict: bool = True) -> Iterator[Record]:
    """Rows that hold something, each with the line on which it starts."""
    csv.field_size_limit(limits.MAX_CELL_LENGTH if strict else len(text))
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    tidied = cache(tidy)  # so that the copies of a value are one string in memory
    try:
        for cells in reader:
            if len(cells) > limits.MAX_COLUMNS and strict:
                limits.check_shape(f"{name}, line {line}", 1, len(cells))
            row = list(map(tidied, cells))
            if any(row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            fix = "Shorten it or remove its column, or close any quotation mark that is left open."
            raise limits.too_long(f"{name}, line {line}", fix) from None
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
    return len(wanted & {fold(cell) for cell in set(row) if len(cell) <= _LONGEST_NAME})


def _most_wanted(records: list[Record], wanted: set[str]) -> int:
    return max((_wanted_in(row, wanted) for _, row in records[:_HEADER_SEARCH_ROWS]), default=0)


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
    header_line, titles = records[position]
    stated_width = len(titles)
    width = max(at for at, title in enumerate(titles, 1) if title)
    header = titles[:width]
    place = f"{name}, the header {'on line' if delimiter else 'in row'} {header_line}"
    body = records[position + 1 :]
    limits.check_short_rows(place, width, [len(row) for _, row in body])
    limits.check_shape(place, len(body), width)
    rows, lines = [], []
    for line, row in body:
        if len(row) != width:
            if delimiter and any(row[stated_width:]):
                raise EmpathyKitError(
                    f"{name}, line {line}: the row has {len(row)} cells, but the header has "
                    f"{stated_width}. Put quotation marks around any cell that contains "
                    f"{delimiter!r}."
                )
            row = (row + [""] * width)[:width]
        if row != header and any(row):  # joined files repeat the header
            rows.append(row)
            lines.append(line)
    if not rows:
        raise EmpathyKitError(f"{name} has a header but no rows. Check that it was saved whole.")
    return Table(name, header, rows, lines, delimiter)
