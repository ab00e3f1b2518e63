"""The one reader of users' tables: CSV in any dialect, gzipped or not, and XLSX.

Every cell stays text, so that an id such as `12e3` or a label such as `None` survives.
"""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.io import files

if TYPE_CHECKING:
    import pandas as pd

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 50
_FORMULA_STARTS = ("=", "+", "-", "@")

Record = tuple[int, list[str]]


def fold(name: str) -> str:
    """A column name without the differences that people do not mean: `Item ID` is `item_id`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def tidy(text: str) -> str:
    """A cell without the spaces around it, the invisible ones included."""
    return text.strip().strip("\u200b\ufeff").strip()


def whole_number(cell: str) -> int | None:
    """The whole number in a cell, however a spreadsheet wrote it: 2, 2.0, 2,00 or 2E+00."""
    text = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if re.fullmatch(r"[+-]?\d{1,15}(\.\d+)?([eE][+-]?\d\d?)?", text) and float(text).is_integer():
        return int(float(text))
    return None


@dataclass(frozen=True)
class Table:
    """A header and rows of the same width. `lines` says where in the file each row starts."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str | None  # None for a workbook
    places: list[str] | None = None  # in a file without lines, what each row is called

    def place(self, row: int, column: int | None = None) -> str:
        unit = "line" if self.delimiter else "row"
        where = f"{self.name}, {self.places[row] if self.places else f'{unit} {self.lines[row]}'}"
        return where if column is None else f"{where}, column '{self.header[column]}'"

    def find(self, names: Sequence[str]) -> int | None:
        """The position of the first of `names` that heads a column."""
        folded = [fold(title) for title in self.header]
        for name in names:
            count = folded.count(fold(name))
            if count > 1:
                raise EmpathyKitError(
                    f"{self.name} has {count} columns named '{name}'. Rename all but one."
                )
            if count:
                return folded.index(fold(name))
        return None

    def require(self, names: Sequence[str], fix: str = "") -> int:
        position = self.find(names)
        if position is None:
            close = nearest(names[0], self.header, cutoff=0.75)
            raise EmpathyKitError(
                f"{self.name} has no '{names[0]}' column; its columns are {listing(self.header)}. "
                + (f"Is '{close}' meant? " if close else "")
                + (fix or f"Name one of them '{names[0]}'.")
            )
        return position

    def filled(self, row: int, column: int) -> str:
        """A cell that may not be empty."""
        if cell := self.rows[row][column]:
            return cell
        raise EmpathyKitError(
            f"{self.place(row, column)}: the cell is empty. Fill it in, or remove the row."
        )


def read_table(path: Path | str, expect: Collection[str] = ()) -> Table:
    """Read a table. Column names in `expect` help to tell the header from a title above it."""
    return parse_table(files.read_bytes(Path(path)), str(path), expect)


def parse_table(
    data: bytes, name: str, expect: Collection[str] = (), anchors: Collection[str] = ()
) -> Table:
    """The first row with two of the `anchors` is the header, however like one the next may be."""
    wanted, sure = set(map(fold, expect)), set(map(fold, anchors))
    if data.startswith(b"PK\x03\x04"):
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
    return _shape(_text_records(text, delimiter, name), name, wanted, sure, delimiter)


def _records(text: str, delimiter: str, **dialect: object) -> Iterator[Record]:
    """Rows that hold something, each with the line on which it starts."""
    csv.field_size_limit(files.MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **dialect)  # type: ignore[arg-type]
    line = 1
    tidied = cache(tidy)  # so that the copies of a value are one string in memory
    try:
        for cells in reader:
            row = list(map(tidied, cells))
            if any(row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(line) from None


def _text_records(text: str, delimiter: str, name: str) -> list[Record]:
    try:
        return list(_records(text, delimiter, strict=True))
    except csv.Error as error:
        line = error.args[0]
    # Two harmless causes: spaces after a closing quote, and a file that never quotes at all.
    with suppress(csv.Error):
        unpadded = re.sub(f'" +(?={re.escape(delimiter)}|\n|$)', '"', text)
        return list(_records(unpadded, delimiter, strict=True))
    literal = list(_records(text, delimiter, quoting=csv.QUOTE_NONE))
    if len({len(row) for _, row in literal}) == 1 and not literal[0][1][0].startswith('"'):
        return literal
    raise EmpathyKitError(
        f"{name}, line {line}: a cell opens with a quotation mark that does not close at the "
        'end of the cell. Close it, and write a mark inside a quoted cell twice ("").'
    )


def _fit_of(text: str, delimiter: str, wanted: set[str]) -> tuple[int, int, int]:
    """How well a delimiter splits the start of the text; higher is better."""
    start = list(islice(_records(text[:200_000], delimiter), _HEADER_SEARCH_ROWS))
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


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which a spreadsheet takes no text for a formula."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)
    return out.getvalue()


def frame_text(frame: "pd.DataFrame") -> str:
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return csv_text(list(frame.columns), rows)


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def unguarded(cell: str) -> str:
    """An id as it was before `csv_text` put an apostrophe in front of it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
