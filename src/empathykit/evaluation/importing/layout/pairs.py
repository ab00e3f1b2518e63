"""The layout of choices: that of ratings, with the source of a second reply beside each."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.layout import refusals
from empathykit.evaluation.importing.layout.columns import (
    Column,
    bare,
    families,
    how_to_name,
    undecided,
)
from empathykit.evaluation.importing.layout.dimensions import LayOut
from empathykit.evaluation.importing.layout.slots import Layout, Slot, partner, titles_of
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet, widened
from empathykit.evaluation.importing.unsettled import naming
from empathykit.io.tables import fold, whole_number
from empathykit.io.tables.choices import (
    CHOICE_HEADINGS,
    SOURCE_HEADINGS,
    PairColumns,
    choice_cells,
    pair_columns,
)
from empathykit.study.settings import DESIGN

_BY_ITSELF = "`empathykit report --ratings FILE --out DIR` analyses such a table by itself."
_IF_RATINGS = (
    f"If these are ratings of single replies, they need a study without [pairs] in {DESIGN}. "
    + _BY_ITSELF
)
ONLY_IN_PAIRS = (
    f"the study asks for ratings of single replies. If nobody has rated yet, add [pairs] to "
    f"{DESIGN}; otherwise, `empathykit init` a new study for the choices. {_BY_ITSELF}"
)


def as_table_of_choices(sheet: Sheet) -> PairColumns | None:
    """Its columns, if it has one choice a row under usual names."""
    with suppress(EmpathyKitError):
        return pair_columns(replace(sheet.table, header=list(map(bare, sheet.table.header))))
    return None


def with_choice_column(sheet: Sheet) -> Sheet:
    """Turns a column for each outcome, such as `winner_tie`, into one."""
    columns, table = as_table_of_choices(sheet), sheet.table
    if columns and not columns.has_order:
        raise EmpathyKitError(
            f"{table.name} names a winner and a loser, but a study also needs the order in which "
            f"they were shown. Give it the columns first, second and choice. {_BY_ITSELF}"
        )
    if not columns or not columns.ticks:
        return sheet
    added = [{"choice": cell} for cell in choice_cells(table, columns)]
    return replace(
        sheet, table=widened(table, added), hidden=sheet.hidden.union(columns.ticks.values())
    )


def lay_out_pairs(
    sheet: Sheet,
    pool: Sequence[Column],
    declared: Mapping[str, list[Column]],
    vocabulary: Vocabulary,
    of_ratings: LayOut,
) -> Layout:
    """`of_ratings` finds the raters, items and answers, and takes the first for the source."""
    pool = [column for column in pool if column.at not in sheet.hidden]
    firsts, seconds = _sources(pool, vocabulary)
    firsts, seconds = declared.get("first", firsts), declared.get("second", seconds)
    is_headed = any(_in_heading(column, vocabulary) for column in pool)
    if not (firsts and seconds) and not is_headed:
        raise _lacks_sources(sheet, "second" if firsts else "first")
    pool = [column for column in pool if column not in (*firsts, *seconds)]
    asked = [column for column in pool if column.sample and column.at not in sheet.inputs]
    named = [c for name in CHOICE_HEADINGS for c in _called(name, asked)]
    answers = declared.get("choice") or declared.get("rating")
    answers = answers or [column for column in named if column.stem == named[0].stem]
    columns = {column.at: column for column in (*pool, *answers)}
    if not answers and not any(column.share(vocabulary.rating) >= 0.5 for column in asked):
        short = [c for c in asked if max(map(len, c.sample)) < 40 and len(set(c.sample)) < 10]
        fix = f"None holds A and B, left and right, or the like. {how_to_name('choice')}"
        ways = [naming("choice", [c.title for c in family]) for family in families(short)]
        raise refusals.lacks(sheet, "choice", f"{fix} {_IF_RATINGS}", ways)
    layout = of_ratings(pool, {**declared, "source": firsts, "rating": answers}, None)
    if not answers:
        used = {place for slot in layout.slots for place in (slot.item, *slot.raters)}
        inferred = [columns[slot.rating] for slot in layout.slots]
        _require_no_rival(sheet, inferred, [c for c in asked if c.at not in used], vocabulary)

    def paired(slot: Slot) -> Slot:
        answer = columns[slot.rating]
        first = partner(sheet, "first", firsts, answer)
        second = partner(sheet, "second", seconds, answer)
        if first is not None and second is not None:
            return slot._replace(source=first, second=second, source_again=None)
        if headed := _in_heading(answer, vocabulary):
            return slot._replace(source=headed[0], second=headed[1], source_again=None)
        raise EmpathyKitError(
            f"{sheet.table.name}: '{answer.title[:200]}' holds choices, but neither its heading "
            "nor columns with its number name two sources. List the columns in order, as in "
            "--column choice=Q2,Q3 --column first=L1,L2 --column second=R1,R2, or leave it out "
            "with --skip."
        )

    slots = list(map(paired, layout.slots))
    found = {role: layout.columns[role] for role in ("rater", "item")}
    found["first"] = titles_of(sheet, [slot.source for slot in slots]) or "in the headings"
    found["second"] = titles_of(sheet, [slot.second for slot in slots]) or "in the headings"
    return Layout(slots, found | {"choice": layout.columns["rating"]}, layout.notes)


def _require_no_rival(
    sheet: Sheet, inferred: list[Column], asked: Sequence[Column], vocabulary: Vocabulary
) -> None:
    """A and B may be two lists, while the choices are numbers or the sources' names."""

    def could_choose(cell: str) -> bool:
        is_code = whole_number(cell) in range(4)
        return bool(is_code or vocabulary.source(cell) or vocabulary.rating(cell))

    for family in families(column for column in asked if column not in inferred):
        cells = {cell for column in family for cell in column.sample}
        if len(family) == len(inferred) and len(cells) > 1 and all(map(could_choose, cells)):
            raise undecided(sheet.table.name, "choice", [inferred, family])


def _called(name: str, pool: Sequence[Column]) -> list[Column]:
    """`left` stands for `left_1` and `left_2` too, and `source_1` for `source_1_7`."""
    return [column for column in pool if name in (fold(bare(column.title)), column.stem)]


def _sources(pool: Sequence[Column], vocabulary: Vocabulary) -> tuple[list[Column], list[Column]]:
    """`left` and `right` may hold the replies themselves, so the study's names decide."""
    found = [(_called(first, pool), _called(second, pool)) for first, second in SOURCE_HEADINGS]
    found = [sides for sides in found if all(sides)]
    known = [sides for sides in found if any(c.share(vocabulary.source) for c in sides[0])]
    short = [sides for sides in found if sides[0][0].share(lambda cell: " " in cell) < 0.5]
    return next(iter(known or short), ([], []))


def _in_heading(column: Column, vocabulary: Vocabulary) -> list[str]:
    """Two sources that a heading sets apart, in the order shown: `[item] [human] [gpt-4]`."""
    for heading in (column.text, column.title):
        words = (part for part in segments(heading) if not part.isdigit())
        if len(sources := list(filter(None, map(vocabulary.source, words)))) == 2:
            return sources
    return []


def _lacks_sources(sheet: Sheet, role: str) -> EmpathyKitError:
    return refusals.lacks(
        sheet,
        role,
        "The study compares pairs, so a choice needs the sources of both replies. Name their "
        "columns with --column first=NAME --column second=NAME or, if another table says what "
        f"was shown, add --design FILE. {_IF_RATINGS}",
    )
