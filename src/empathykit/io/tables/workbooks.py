"""The visible sheets of an XLSX workbook, as rows of text."""

import io
import re
import zlib
from zipfile import BadZipFile, ZipFile

from empathykit.errors import EmpathyKitError
from empathykit.io import files
from empathykit.io.tables import limits
from empathykit.io.tables.cells import tidy

Record = tuple[int, list[str]]  # the line or row on which it starts, and its cells

# An empty cell or row, unless the next one relies on it for its position.
_EMPTY = [
    re.compile(rb"<%b r=[^<>]*+(?:(?<=/)>|></%b>)(?=<%b r=|</)" % (tag, tag, tag))
    for tag in (b"c", b"row")
]


def visible_sheets(data: bytes, name: str) -> list[list[Record]]:
    """The rows of each that hold something."""
    import openpyxl

    sheets, cells = [], 0
    try:
        book = openpyxl.load_workbook(_compacted(data, name), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some writers misstate them
            records: list[Record] = []
            for line, values in enumerate(sheet.values, 1):
                cells += len(values) or 1
                if cells > limits.MAX_CELLS:
                    raise limits.too_many_cells(f"{name}, sheet '{sheet.title}', row {line}")
                row = ["" if value is None else _cell_text(value) for value in values]
                if any(row):
                    records.append((line, row))
            sheets.append(records)
    except EmpathyKitError:
        raise
    except (BadZipFile, zlib.error, LookupError, OSError, SyntaxError, ValueError):
        raise EmpathyKitError(
            f"{name} is not a readable .xlsx workbook. Unpack it if it is a zip archive. If it "
            "is an .ods file or another kind of workbook, save it again as .xlsx or CSV."
        ) from None
    return sheets


def _compacted(data: bytes, name: str) -> io.BytesIO:
    """The workbook without the cells and rows that have only a format. There can be millions."""
    compact = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as book, ZipFile(compact, "w") as copy:
        files.check_size(sum(member.file_size for member in book.infolist()), name)
        for member in book.infolist():
            with book.open(member) as file:  # the stated size bounds what is inflated
                content = file.read(member.file_size + 1)
            for pattern in _EMPTY:
                content = pattern.sub(b"", content)
            copy.writestr(member.filename, content)
    return compact


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tidy(str(value).replace("_x000D_", "").replace("\r", ""))
