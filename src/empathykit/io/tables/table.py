"""A table in which every cell is text, so that an id such as `12e3` or a label `None` survives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.io.tables import limits
from empathykit.io.tables.cells import fold, tidy

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    """A header and rows of the same width. `lines` says where in the file each row starts."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    delimiter: str | None  # None for a workbook
    places: list[str] | None = None  # in a file without lines, what each row is called
    is_frame: bool = False

    @staticmethod
    def of_frame(frame: "pd.DataFrame") -> "Table":
        """A data frame as if it had been saved. A named index is a column too."""
        limits.check_shape("The table", *frame.shape)
        if levels := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(levels)
        values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
        rows = [[tidy(str(value)) for value in row] for row in values]
        header = [tidy(str(title)) for title in frame.columns]
        lines = list(range(1, len(rows) + 1))
        return Table("The table", header, rows, lines, None, is_frame=True).checked()

    def checked(self) -> "Table":
        """This table, unless a cell is too long."""
        if max(map(len, self.header), default=0) > limits.MAX_CELL_LENGTH:
            raise limits.too_long(f"{self.name}, the header")
        for at, row in enumerate(self.rows):
            if (longest := max(map(len, row), default=0)) > limits.MAX_CELL_LENGTH:
                raise limits.too_long(self.place(at, list(map(len, row)).index(longest)))
        return self

    def only(self, rows: Sequence[int]) -> "Table":
        """These rows, which still know their places."""
        return replace(
            self,
            rows=[self.rows[at] for at in rows],
            lines=self.lines and [self.lines[at] for at in rows],
            places=self.places and [self.places[at] for at in rows],
        )

    def with_cells(self, change: Callable[[str], str]) -> "Table":
        return replace(self, rows=[list(map(change, row)) for row in self.rows])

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
                raise self.repeated(name, count)
            if count:
                return folded.index(fold(name))
        return None

    def require(self, names: Sequence[str], fix: str = "") -> int:
        if (position := self.find(names)) is None:
            raise self.absent(names[0], fix or f"Name one of them '{names[0]}'.")
        return position

    def filled(self, row: int, column: int) -> str:
        """A cell that may not be empty."""
        if cell := self.rows[row][column]:
            return cell
        raise EmpathyKitError(
            f"{self.place(row, column)}: the cell is empty. Fill it in, or remove the row."
        )

    def absent(self, name: str, fix: str) -> EmpathyKitError:
        close = nearest(name, self.header, cutoff=0.75)
        hint = f"Is '{close}' meant? " if close else ""
        return EmpathyKitError(
            f"{self.name} has no '{name}' column; its columns are {listing(self.header, 30)}. "
            f"{hint}{fix}"
        )

    def repeated(self, name: str, count: int) -> EmpathyKitError:
        return EmpathyKitError(
            f"{self.name} has {count} columns named '{name}'. Rename all but one."
        )
