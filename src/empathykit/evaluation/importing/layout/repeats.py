"""A long table may hold two questions for each response. The first is not always the rating."""

from collections.abc import Sequence

from empathykit.errors import listing
from empathykit.evaluation.importing.layout.slots import Slot
from empathykit.evaluation.importing.participants import PersonWork
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled
from empathykit.evaluation.importing.versions import Key

_FEWEST = 3  # repeats; fewer can share a value by chance
_MOST_KINDS = 10  # of row; a column with more values is a time or a counter


def require_one_question(
    sheet: Sheet, slots: Sequence[Slot], works: Sequence[PersonWork], offset: int
) -> None:
    """Stops where most responses have conflicting kinds of row, and a column tells them apart."""
    if sheet.is_survey or len(slots) > 1:
        return
    pairs, responses, conflicts = [], 0, False
    for work in works:
        first: dict[tuple[Key, str, str | None], tuple[int, float]] = {}
        for row, key, dimension, condition, value in work.given:
            earlier, its_value = first.setdefault((key, dimension, condition), (row, value))
            if earlier != row:
                pairs.append((earlier - offset, row - offset))
                conflicts = conflicts or value != its_value
        responses += len(first)
    if not conflicts or len(pairs) < _FEWEST or 2 * len(pairs) <= responses:
        return
    table = sheet.table
    for column, title in enumerate(table.header):
        if column == slots[0].rating or any(
            table.rows[earlier][column] == table.rows[later][column] for earlier, later in pairs
        ):
            continue
        kinds = list(dict.fromkeys(table.rows[row][column] for pair in pairs for row in pair))
        if len(kinds) <= min(_MOST_KINDS, len(pairs)):
            values = listing(f"'{kind[:60]}'" for kind in kinds)
            raise Unsettled(
                f"{table.place(pairs[0][1], column)}: most responses have several rows by one "
                f"rater, which this column tells apart as {values}. Say which rows are the "
                f'ratings, with --where "{title}=VALUE".',
                [
                    Remedy(f"they are the '{kind[:60]}' rows", where={title: [kind]})
                    for kind in kinds
                ],
            )
