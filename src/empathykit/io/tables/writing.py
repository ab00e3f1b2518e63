"""Tables as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from empathykit.io.tables.cells import FORMULA_STARTS

if TYPE_CHECKING:
    import pandas as pd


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
    risky = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
    return f"'{cell}" if risky else cell
