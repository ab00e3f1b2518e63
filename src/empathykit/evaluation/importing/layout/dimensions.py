"""Under a rubric, finds each rating's dimension: in a column of its own, or in the heading."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from empathykit.errors import EmpathyKitError, listing, nearest
from empathykit.evaluation.importing.layout.columns import Column, bare, numbered, undecided
from empathykit.evaluation.importing.layout.scales import Scales, name_in
from empathykit.evaluation.importing.layout.slots import Layout
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled
from empathykit.io.tables import fold
from empathykit.study.settings import IMPORT

Declared = Mapping[str, list[Column]]
# Lays out one question: given the pool, the declared columns, and where its ratings may be.
LayOut = Callable[[Sequence[Column], Declared, Sequence[Column] | None], Layout]

_FILLER = ("", "rating", "score", "level", "label", "answer")


def lay_out_rubric(
    sheet: Sheet,
    pool: Sequence[Column],
    declared: Declared,
    vocabulary: Vocabulary,
    lay_out: LayOut,
) -> Layout:
    scales = vocabulary.scales
    names = list(scales.rubric.scales)
    shared = {
        role: columns for role, columns in declared.items() if role not in (*names, "dimension")
    }
    is_named = any(name in declared for name in names)
    if not is_named and (column := _naming_column(sheet, pool, declared, scales)):
        layout = lay_out([c for c in pool if c is not column], shared, None)
        return _joined({column.at: layout}, layout.columns | {"dimension": column.title}, [])

    found = _by_heading(sheet, [*pool, *shared.get("rating", ())], vocabulary)
    headed = {column.at for columns in found.values() for column in columns}
    if "rating" in shared:  # only those, then, and each must say which dimension it is
        named = {column.at for column in shared["rating"]}
        found = {name: [c for c in columns if c.at in named] for name, columns in found.items()}
    found = {n: columns for n in names if (columns := declared.get(n) or found.get(n))}
    if not found and len(names) == 1:
        layout = lay_out(pool, shared, None)
        return _joined({names[0]: layout}, layout.columns, [])
    taken = {column.at for columns in found.values() for column in columns}
    strays = [column for column in shared.pop("rating", ()) if column.at not in taken]
    if strays or not found:
        raise _unnamed(sheet, names, strays)
    _require_apart(sheet, found)

    rest = [column for column in pool if column.at not in taken]
    layouts: dict[int | str, Layout] = {}
    for name, columns in found.items():
        try:
            if name in declared:
                layouts[name] = lay_out(rest, shared | {"rating": _renumbered(columns)}, None)
            elif any(column.sample for column in columns):
                likely = _renumbered(_likely(sheet, name, columns, vocabulary))
                layouts[name] = lay_out(rest, shared, likely)
        except Unsettled as error:
            raise Unsettled(str(error), [_of(name, remedy) for remedy in error.remedies]) from None
    if not layouts:
        raise EmpathyKitError(f"{sheet.table.name}: every rating is empty.")
    first = next(iter(layouts.values())).columns
    where = {role: first[role] for role in ("rater", "item", "source")}
    titles = {str(name): layout.columns["rating"] for name, layout in layouts.items()}
    is_plain = all(name == title for name, title in titles.items())
    where |= {"rating": listing(titles, 30)} if is_plain else titles
    used = {
        p for each in layouts.values() for s in each.slots for p in (s.item, s.source, *s.raters)
    }
    unwanted = headed if "rating" in declared else ()
    spare = [column for column in rest if column.at not in used and column.at not in unwanted]
    absent = [name for name in names if name not in layouts]
    return _joined(layouts, where, _passed_over(sheet, spare, absent, vocabulary))


def _of(dimension: str, remedy: Remedy) -> Remedy:
    """Ratings that a remedy names are one dimension's. The others' are still to be read."""
    roles = {dimension if role == "rating" else role: at for role, at in remedy.columns.items()}
    if roles.get("rater") == ["heading"]:
        return Remedy("each column holds one person's ratings", {"rater": ["heading"]})
    return replace(remedy, columns=roles)


def _require_apart(sheet: Sheet, found: Declared) -> None:
    owners: dict[int, str] = {}
    for name, columns in found.items():
        for column in columns:
            if (other := owners.setdefault(column.at, name)) != name:
                raise EmpathyKitError(
                    f"{sheet.table.name}: the column '{column.title[:80]}' is named for both "
                    f"{other} and {name}. Give each dimension its own, with --column or under "
                    f"[dimensions] in {IMPORT}."
                )


def _likely(sheet: Sheet, name: str, columns: list[Column], vocabulary: Vocabulary) -> list[Column]:
    """`advice_confidence` never stands in for an `advice` that is empty or holds no labels."""
    stems = {column.stem for column in columns if column.share(vocabulary.rating) >= 0.5}
    exact = [column for column in columns if column.stem == "rating"]
    rivals = [column for column in columns if column.stem in stems]
    if exact and rivals and not any(column.sample for column in exact):
        raise EmpathyKitError(
            f"{sheet.table.name}: the column '{exact[0].title[:80]}' is empty, and "
            f"'{rivals[0].title[:80]}' may be another question. If it holds the ratings, add "
            f'--column "{name}={rivals[0].title[:80]}"; if not, remove it.'
        )
    return [column for column in columns if column in exact or column in rivals] or columns


def _joined(layouts: Mapping[int | str, Layout], where: dict[str, str], notes: list[str]) -> Layout:
    slots = [
        slot._replace(dimension=name, raters=tuple(_rater(who, name) for who in slot.raters))
        for name, each in layouts.items()
        for slot in each.slots
    ]
    return Layout(slots, where, [note for each in layouts.values() for note in each.notes] + notes)


def _rater(who: int | str, dimension: int | str) -> int | str:
    """Where raters head the columns, `ann_warmth` and `ann_advice` are one person's."""
    if isinstance(who, int) or isinstance(dimension, int):
        return who
    return name_in(dimension).sub("", who, 1).strip(" _-.:|/()[]") or who


def _naming_column(
    sheet: Sheet, pool: Sequence[Column], declared: Declared, scales: Scales
) -> Column | None:
    found = (
        declared.get("dimension")
        or [column for column in pool if fold(bare(column.title)) == "dimension"]
        or [column for column in pool if column.share(scales.dimension) >= 0.5]
    )
    if len({str(list(map(scales.dimension, column.sample))) for column in found}) > 1:
        raise undecided(sheet.table.name, "dimension", ([column] for column in found))
    return found[0] if found else None


def _by_heading(
    sheet: Sheet, columns: Sequence[Column], vocabulary: Vocabulary
) -> dict[str, list[Column]]:
    """A dimension's name counts in a column's name, or set apart in a question, never in prose."""
    dimensions = sorted(vocabulary.scales.rubric.dimensions, key=lambda d: -len(d.name))
    by_question = sorted(dimensions, key=lambda d: -len(d.question))
    patterns = {dimension.name: name_in(dimension.name) for dimension in dimensions}
    found = defaultdict(list)
    for column in columns:
        if column.at in sheet.hidden or column.at in sheet.inputs:
            continue
        title, heading = bare(column.title), f"{column.title}|{column.text}"
        parts = [vocabulary.scales.dimension(part) for part in segments(heading)]
        named = [n for n in patterns if len(title.split()) <= 4 and patterns[n].search(title)]
        asked = [d.name for d in by_question if fold(d.question) in fold(heading)]
        if name := next(filter(None, [*parts[::-1], *asked, *named]), None):
            found[name].append(_without(column, name, vocabulary))
    return found


def _without(column: Column, dimension: str, vocabulary: Vocabulary) -> Column:
    """The column as if its name did not have the dimension's, so `advice_3` is like `rating_3`."""
    rest, count = name_in(dimension).subn(" ", vocabulary.mention(bare(column.title)).rest, 1)
    if not count:
        return column
    number, stem = numbered(rest)
    return replace(column, number=number, stem="rating" if stem in _FILLER else stem)


def _renumbered(columns: list[Column]) -> list[Column]:
    """In grids, Q3_2 is the second row for the third item, so the last number names no item."""
    firsts = [re.search(r"\d{1,9}", bare(column.title)) for column in columns]
    numbers = [int(first[0]) for first in firsts if first]
    is_grid = len({c.number for c in columns}) == 1 and len(set(numbers)) == len(columns) > 1
    if not is_grid or any(column.item or column.source for column in columns):
        return columns
    return [replace(c, number=n, stem="rating") for c, n in zip(columns, numbers, strict=True)]


def _passed_over(
    sheet: Sheet, spare: Sequence[Column], absent: Sequence[str], vocabulary: Vocabulary
) -> list[str]:
    asked = [c for c in spare if c.at not in sheet.hidden and c.at not in sheet.inputs]
    left = [column for column in asked if column.share(vocabulary.rating) == 1]
    for column in left:
        if meant := nearest(column.stem, absent, cutoff=0.8):
            raise EmpathyKitError(
                f"{sheet.table.name}: the column '{column.title[:80]}' holds ratings, but names no "
                f"dimension. If it is '{meant}', correct the heading or add --column "
                f'"{meant}={column.title[:80]}".'
            )
    notes = [f"This file has no ratings of {listing(absent)}."] if absent else []
    if left:
        titles = listing((f"'{column.title[:60]}'" for column in left), 5)
        notes.append(f"Not read as ratings, since they name no dimension of the study: {titles}.")
    return notes


def _unnamed(sheet: Sheet, names: Sequence[str], columns: Sequence[Column]) -> EmpathyKitError:
    what = f"the ratings in '{columns[0].title[:80]}' are" if columns else "each rating is"
    return EmpathyKitError(
        f"{sheet.table.name}: nothing says which dimension {what} of. Head the columns with "
        f"{listing(names, 30)} or their questions, or add a 'dimension' column. Or name each "
        f"one's columns, with --column {names[0]}=NAME or under [dimensions] in {IMPORT}."
    )
