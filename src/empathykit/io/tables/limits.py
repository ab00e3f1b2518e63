"""How large a table may be. Beyond these sizes, reading it would use up the time or the memory."""

from empathykit.errors import EmpathyKitError

MAX_COLUMNS = 100_000
MAX_ROWS = 10_000_000
MAX_CELLS = 100_000_000
MAX_ABSENT_CELLS = 20_000_000  # in rows that end before the header does
MAX_CELL_LENGTH = 2_000_000
MAX_NESTING = 100


def check_shape(place: str, rows: int, columns: int) -> None:
    """To be called before the cells are made. Empty cells count."""
    if columns > MAX_COLUMNS:
        raise EmpathyKitError(
            f"{place}: {columns:,} columns are over the limit of {MAX_COLUMNS:,}. "
            "Remove the columns that are not needed, or give each rating its own row."
        )
    if rows > MAX_ROWS:
        raise EmpathyKitError(
            f"{place}: {rows:,} rows are over the limit of {MAX_ROWS:,}. Split the table."
        )
    if rows * columns > MAX_CELLS:
        raise too_many_cells(f"{place} ({columns:,} columns by {rows:,} rows)")


def check_short_rows(place: str, columns: int, widths: list[int]) -> None:
    """Short rows are filled up with empty cells, so a small file could make a vast table."""
    absent = columns * len(widths) - sum(widths)
    if absent > MAX_ABSENT_CELLS:
        raise EmpathyKitError(
            f"{place}: it has {columns:,} columns, but the rows end sooner. They lack {absent:,} "
            f"cells, and the limit is {MAX_ABSENT_CELLS:,}. Remove the headings that have no data."
        )


def check_nesting(value: object, place: str) -> None:
    """For a value that was read from JSON."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        groups = [
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, list | dict)
        ]
        if not groups:
            return
        level = [inner for group in groups for inner in group]
    raise too_deep(place)


def too_many_cells(place: str) -> EmpathyKitError:
    return EmpathyKitError(
        f"{place}: the table is over the limit of {MAX_CELLS:,} cells, counting empty ones. "
        "Remove stray cells and the columns that are not needed, or split it."
    )


def too_long(place: str, fix: str = "Shorten it, or remove its column.") -> EmpathyKitError:
    return EmpathyKitError(
        f"{place}: a cell is over the limit of {MAX_CELL_LENGTH:,} characters. {fix}"
    )


def too_deep(place: str) -> EmpathyKitError:
    return EmpathyKitError(
        f"{place}: the JSON is nested beyond the limit of {MAX_NESTING} levels. "
        "Remove the field that is nested so deeply, or export the file as CSV."
    )
