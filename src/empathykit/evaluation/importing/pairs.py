"""Reads the rows of a sheet of choices. All but the pair and the answer is as with ratings."""

import shlex

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.layout.scales import OWN_NUMBERS
from empathykit.evaluation.importing.layout.slots import Slot
from empathykit.evaluation.importing.rows import RowReader
from empathykit.evaluation.importing.sheet import SET_ASIDE
from empathykit.evaluation.importing.unsettled import Remedy, quoted
from empathykit.evaluation.importing.versions import Key
from empathykit.io.tables import whole_number
from empathykit.io.tables.cells import spelling
from empathykit.io.tables.choices import ChoiceReader
from empathykit.study.settings import DESIGN


class PairReader(RowReader):
    def __post_init__(self) -> None:
        super().__post_init__()
        answers = {
            cells[slot.rating]
            for row, cells in enumerate(self._table.rows)
            if self.sheet.work_in(row).status not in SET_ASIDE
            for slot in self.slots
        }
        answers = {cell for cell in answers if not self.vocabulary.is_blank(cell)}
        self._numbers = sorted({n for n in map(whole_number, answers) if n is not None})
        codes = self.vocabulary.scales.codes
        # A platform's own numbers follow the order in which the answers were typed.
        counted = () if self.sheet.platform in OWN_NUMBERS else answers
        self._reader = ChoiceReader(counted, self.vocabulary.source_names, codes)

    def _response(self, row: int, slot: Slot, cell: str) -> Key:
        item = self._item(row, slot, cell)
        first, second = self._sources(row, slot)
        if first == second:
            raise self._error(
                row, slot.rating, f"both replies are from '{first}'. Correct or remove the row."
            )
        return item, first, second

    def _sources(self, row: int, slot: Slot) -> list[str]:
        sources = []
        for place in (slot.source, slot.second):
            source = place if isinstance(place, str) else None
            if isinstance(place, int):
                source = self.vocabulary.source(self._table.rows[row][place])
            if source is None:
                raise self._unknown(row, int(place or 0), "a source", self.vocabulary.sources)
            sources.append(source)
        return sources

    def _rating(self, row: int, slot: Slot) -> tuple[str, float]:
        cell, dimension = self._table.rows[row][slot.rating], self._rubric.dimensions[0]
        no_answer = Remedy(f"{quoted([cell])} means no answer", missing=[cell])
        try:
            side = self._reader.side(cell, *self._sources(row, slot))
        except EmpathyKitError as error:
            ways = [no_answer] if whole_number(cell) is None else self._numberings()
            raise self._error(row, slot.rating, str(error), ways) from None
        if side not in dimension.labels:
            raise self._error(
                row,
                slot.rating,
                f"'{cell}' is a tie, and the study offers none. Set `ties = true` under [pairs] in "
                f"{DESIGN}, or leave the ties out with --missing {shlex.quote(cell)}.",
            )
        return dimension.name, dimension.labels.index(side) + 1

    def _numberings(self) -> list[Remedy]:
        """The usual meanings of the file's numbers, which only the user can choose between."""
        orders = {
            2: ["first second", "second first"],
            3: ["first second tie", "first tie second", "tie first second", "second tie first"],
        }
        codings = [
            dict(zip(map(str, self._numbers), order.split(), strict=True))
            for order in orders.get(len(self._numbers), ())
        ]
        return [
            Remedy(", ".join(map(" is ".join, codes.items())), codes=codes) for codes in codings
        ]

    def _answer(self, cell: str) -> object:
        return not self.vocabulary.is_blank(cell) and spelling(cell)
