"""Finds people's labels in a sheet: which columns hold them, whose they are, and of which query."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from empathykit.applicability.annotations.queries import ID_COLUMNS
from empathykit.applicability.classifiers.examples import TEXT_COLUMNS
from empathykit.applicability.framework import DIMENSIONS, INTERPRETATIONS, REACTIONS
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold

_EDGE = r"(?<![^\W_])(?:{})(?![^\W_])"
_DIMENSION = {
    REACTIONS: re.compile(_EDGE.format(r"emotional[\W_]?reactions?|EA"), re.IGNORECASE),
    INTERPRETATIONS: re.compile(_EDGE.format("interpretations?|IA"), re.IGNORECASE),
}
_CUE = re.compile(_EDGE.format(r"cues?|sub[\W_]?categor(?:y|ies)"), re.IGNORECASE)
_FILLER = re.compile(_EDGE.format("applicability|applicable|label"), re.IGNORECASE)
PLATFORM_PREFIX = re.compile(r"^(Input|Answer)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Slot:
    """A column of labels, and the columns that go with it."""

    label: int
    cue: int | None
    dimension: str | None  # None where a column called `dimension` says which
    rest: str = ""  # what else its heading says: a person's name, or else a query's id
    item: int | None = None
    text: int | None = None

    @property
    def has_query(self) -> bool:
        return self.item is not None or self.text is not None


def dimension_in(heading: str) -> str | None:
    named = [key for key in DIMENSIONS if _DIMENSION[key].search(heading)]
    return named[0] if len(named) == 1 else None


def find_slots(table: Table, item: int | None, is_label: Callable[[str], bool]) -> list[Slot]:
    if table.find(["dimension"]) is not None:
        label = table.require(["label", "rating", "answer"])
        slots = [Slot(label, table.find(["cue", "cues", "subcategory"]), None)]
    else:
        slots = list(_by_heading(table, is_label))
    if not slots:
        raise EmpathyKitError(
            f"{table.name} has no column of labels; its columns are {listing(table.header)}. "
            f"Name them {' and '.join(DIMENSIONS)}."
        )
    shared = table.find(ID_COLUMNS) if item is None else item, table.find(TEXT_COLUMNS)
    return [_placed(table, slot, *shared) for slot in slots]


def _placed(table: Table, slot: Slot, item: int | None, text: int | None) -> Slot:
    """`EA_2` goes with `item_2` or `query_2`, where a row has several queries."""
    if slot.rest.isdigit():
        pair = [table.find([n + slot.rest for n in names]) for names in (ID_COLUMNS, TEXT_COLUMNS)]
        if pair != [None, None]:
            return replace(slot, rest="", item=pair[0], text=pair[1])
    return replace(slot, item=item, text=text)


def _by_heading(table: Table, is_label: Callable[[str], bool]) -> Iterator[Slot]:
    labels: dict[tuple[str, str], tuple[int, str]] = {}
    cues: dict[tuple[str, str], int] = {}
    for at, heading in enumerate(table.header):
        if (dimension := dimension_in(heading)) is None:
            continue
        rest = _FILLER.sub("", _CUE.sub("", _DIMENSION[dimension].sub("", heading)))
        rest = re.sub(r"^[\W_]+|[\W_]+$", "", rest)
        key = dimension, fold(rest)
        if _CUE.search(heading):
            cues[key] = at
        elif not rest or any(is_label(row[at]) for row in table.rows):  # not `EA_comments`
            if key in labels:
                raise EmpathyKitError(
                    f"{table.name}: '{table.header[labels[key][0]]}' and '{heading}' both hold "
                    f"labels on {dimension}. Remove one, or add each person's name to theirs."
                )
            labels[key] = at, rest
    for key, (at, rest) in labels.items():
        yield Slot(at, cues.get(key), key[0], rest)
