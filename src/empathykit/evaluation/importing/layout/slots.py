"""Pairs each rating column with its rater, item and source: by number or heading, not by place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.layout import refusals, roles
from empathykit.evaluation.importing.layout.answers import Answers
from empathykit.evaluation.importing.layout.columns import (
    Column,
    how_to_name,
    sample_of,
    undecided,
)
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, is_distinctive
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import quoted
from empathykit.io.tables import fold
from empathykit.io.tables.headings import is_crossed, split_headings
from empathykit.study.records import PLAIN
from empathykit.study.settings import IMPORT


class Slot(NamedTuple):
    """One rating in each row. A number is a column, and text is the value for every row."""

    rating: int
    item: int | str
    source: int | str | None  # None: it is in the item's cell
    raters: tuple[int | str, ...]  # the first that is filled; none in an anonymous survey
    item_again: int | None  # columns that must agree with the heading
    source_again: int | None
    dimension: int | str = PLAIN
    second: int | str | None = None  # of a choice: the other source


@dataclass(frozen=True)
class Layout:
    slots: list[Slot]
    columns: dict[str, str]  # role -> where it is, in words
    notes: list[str]


def lay_out(
    sheet: Sheet,
    rows: Sequence[int],
    vocabulary: Vocabulary,
    source: str | None,
    raters_head_columns: bool,
    pool: Sequence[Column],
    declared: Mapping[str, list[Column]],
    likely: Sequence[Column] | None = None,
) -> Layout:
    """The ratings are among the `likely` columns, if any are given, and else in the pool."""
    taken = {column for columns in declared.values() for column in columns}
    pool = [c for c in pool if c not in taken and c.at not in sheet.hidden and c.at != sheet.rater]
    items = declared.get("item") or roles.item_columns(sheet, pool, vocabulary)
    pool = [column for column in pool if column not in items]
    sources = declared.get("source") or roles.source_columns(sheet, pool, vocabulary)
    pool = [column for column in pool if column not in sources]
    if sheet.has_other_trials and items:  # an instruction's "response" is no answer
        rows = [row for row in rows if any(sheet.table.rows[row][c.at] for c in items)]
    if not items and not any(column.item for column in pool):
        items = roles.prompt_columns(sheet, pool, vocabulary)
        pool = [column for column in pool if column not in items]
    raters = _raters(sheet, pool, declared, vocabulary) if not raters_head_columns else []
    is_unknown = not raters and sheet.rater is None and not sheet.is_survey
    if raters_head_columns or is_unknown:
        asked = [c for c in (pool if likely is None else likely) if c.at not in sheet.inputs]
        headed = declared.get("rating") or roles.headed_columns(asked, vocabulary)
        headed = headed or list(likely or ())  # under a rubric, each of these names its dimension
        are_named = [roles.names_rater(column, vocabulary) for column in headed]
        if any(are_named):
            _split(sheet, headed, vocabulary)  # says so if the others name an unknown source
        if not headed or not (raters_head_columns or all(are_named)):
            raise refusals.lacks_raters(sheet, [*pool, *(likely or ())], vocabulary)
        raters_head_columns, declared = True, {**declared, "rating": headed}
    pool = [column for column in pool if not any(column in family for family in raters)]
    pool = pool if likely is None else likely
    if sheet.has_other_trials:
        pool = [replace(c, sample=sample_of(sheet, rows, c.at, vocabulary)) for c in pool]

    # An id like `7` in a heading is a coincidence if there are columns of items.
    def named_item(column: Column) -> str | None:
        is_sure = (
            column.item and "item" not in declared and (not items or is_distinctive(column.item))
        )
        return column.item if is_sure else None

    sets = [
        family for family in (items, sources, *raters[:1]) if len({c.number for c in family}) > 1
    ]
    numbers = {column.number for column in sets[0] if column.number is not None} if sets else set()
    answers = Answers(sheet, rows, pool, vocabulary)
    ratings = declared.get("rating") or answers.naming_their_item(set(filter(named_item, pool)))
    if not ratings and not items:
        raise refusals.lacks_items(sheet, pool, vocabulary)
    ratings = ratings or answers.beside_their_item(numbers) or list(likely or ())
    if not ratings:
        raise refusals.lacks_ratings(sheet, pool, items, vocabulary)
    notes = [] if declared.get("rating") else answers.passed_over(ratings)

    loose = {c: vocabulary.source_in(c.text or c.title)[0] for c in ratings if not c.source}
    headings = _split(sheet, ratings, vocabulary) if raters_head_columns else {}
    if headings:
        loose = {column: named for column, (named, _) in headings.items()}
    elif len(set(loose.values()) - {None}) < 2:  # then "human" may be just a word in the question
        loose = {}
    only = vocabulary.sources[0] if len(vocabulary.sources) == 1 else None
    slots = []
    for column in sorted(ratings, key=lambda column: column.number or 0):
        item_column = partner(sheet, "item", items, column)
        item = named_item(column) or item_column
        if item is None and not items:
            raise refusals.lacks_items(sheet, pool, vocabulary)
        if item is None:
            raise refusals.unpaired(sheet, rows, column, "item", items)
        of: int | str | None = None if "source" in declared else column.source
        source_column = partner(sheet, "source", sources, column)
        if of is None:
            of = (loose.get(column) or source or only) if source_column is None else source_column
        if of is None and not any(vocabulary.response(cell)[1] for c in items for cell in c.sample):
            raise refusals.unpaired(sheet, rows, column, "source", sources, vocabulary.sources)
        who: list[int | str | None] = [partner(sheet, "rater", each, column) for each in raters]
        if who and who[0] is None:
            raise refusals.unpaired(sheet, rows, column, "rater", raters[0])
        if raters_head_columns:
            who = [headings[column][1] if headings else column.title]
        who = who or [sheet.rater]
        again = item_column if isinstance(item, str) and len(items) > 1 else None
        named = tuple(place for place in who if place is not None)
        is_known = column.source or loose.get(column) or vocabulary.key
        slots.append(Slot(column.at, item, of, named, again, source_column if is_known else None))
    used = {column for slot in slots for column in (slot.item, slot.item_again)}
    if len(items) > 1 and (spare := [c.title for c in items if c.at not in used and c.sample]):
        first = min(items, key=lambda column: column.number or 0)
        unanswered = {c.number for c in pool if c.stem == ratings[0].stem and not c.sample}
        if first.title in spare and first.number not in unanswered and not declared:
            raise refusals.misnumbered(sheet, ratings, items)
        notes.append(f"No rating belongs to the items in {listing(spare, 5)}.")
    return Layout(slots, _in_words(sheet, slots), notes)


def _raters(
    sheet: Sheet, pool: Sequence[Column], declared: Mapping[str, list[Column]], words: Vocabulary
) -> list[list[Column]]:
    """A column called `rater_1` may hold that rater's ratings, and not their name."""
    if "rater" in declared:
        if roles.holds_ratings(declared["rater"], words):
            raise refusals.rater_is_rating(sheet, declared["rater"])
        return [declared["rater"]]
    if sheet.rater is not None:
        return []
    found = roles.rater_columns(sheet, pool)
    if found and len(found[0]) > 1 and not sheet.is_survey:
        numbers = {column.number for column in found[0]}
        rated = [*declared.get("rating", ()), *pool]
        if not any(column.number in numbers and column not in found[0] for column in rated):
            return []
    return [family for family in found if not roles.holds_ratings(family, words)]


def _split(
    sheet: Sheet, ratings: Sequence[Column], vocabulary: Vocabulary
) -> dict[Column, tuple[str | None, str]]:
    """Source and rater, if the headings name both: `Human R1` and `GPT R1` are one person's."""
    split = {column: vocabulary.source_and_rest(column.title) for column in ratings}
    sources = {source for source, _ in split.values()}
    is_numbered = all(roles.names_rater(column, vocabulary) for column in ratings)
    if None not in sources and all(rater for _, rater in split.values()):
        return split if len(sources) > 1 or is_numbered else {}
    if is_crossed(list(split_headings([column.title for column in ratings]).values())):
        unknown = [column.title for column, (source, _) in split.items() if source is None]
        raise EmpathyKitError(
            f"{sheet.table.name}: each of {quoted(unknown)} seems to name a rater and something "
            f"else, which is not a source of this study ({listing(vocabulary.sources)}). If it "
            f"stands for one, declare it under [sources] in {IMPORT}. If not, import one column "
            "for each rater, with --column rating=NAME."
        )
    return {}


def lay_out_coded(
    sheet: Sheet,
    pairs: Sequence[tuple[int, int | str, str]],
    pool: Sequence[Column],
    declared: Mapping[str, list[Column]],
) -> Layout:
    """A pack's codes give each rating's item and source, so only the rater is left to find."""
    used = {place for pair in pairs for place in pair[:2]} | sheet.hidden
    if "rater" in declared or sheet.rater is None:
        pool = [column for column in pool if column.at not in used]
        found = [declared["rater"]] if "rater" in declared else roles.rater_columns(sheet, pool)
        raters = tuple(family[0].at for family in found)
    else:
        raters = (sheet.rater,)
    if not raters and not sheet.is_survey:
        raise refusals.lacks(sheet, "rater", how_to_name("rater"), [refusals.BY_FILE])
    slots = [Slot(rating, code, None, raters, None, None, name) for rating, code, name in pairs]
    by_code = dict.fromkeys(("item", "source"), "the pack's codes")
    return Layout(slots, _in_words(sheet, slots) | by_code, [])


def partner(sheet: Sheet, role: str, columns: Sequence[Column], rating: Column) -> int | None:
    fitting = [column for column in columns if column.source in (None, rating.source)]
    if len({column.number for column in fitting}) > 1:
        fitting = [column for column in fitting if column.number == rating.number]
    if len(fitting) > 1:
        if len({fold(column.title) for column in fitting}) == 1:
            raise sheet.table.repeated(fitting[0].title, len(fitting))
        raise undecided(sheet.table.name, role, ([column] for column in fitting))
    return fitting[0].at if fitting else None


def titles_of(sheet: Sheet, places: Sequence[int | str | None]) -> str:
    columns = [at for at in dict.fromkeys(places) if isinstance(at, int)]
    titles = [" ".join(sheet.table.header[at].split())[:80] for at in columns]
    if len(titles) > 3:
        return f"{titles[0]} ... {titles[-1]} ({len(titles):,} columns)"
    return " and ".join(titles)


def _in_words(sheet: Sheet, slots: Sequence[Slot]) -> dict[str, str]:
    def names(places: Sequence[int | str | None], fixed: str, otherwise: str) -> str:
        is_fixed = any(isinstance(place, str) for place in places)
        return titles_of(sheet, places) or (fixed if is_fixed else otherwise)

    sources = listing(dict.fromkeys(str(slot.source) for slot in slots))
    raters = [rater for slot in slots for rater in slot.raters]
    is_headed = any(isinstance(rater, str) for rater in raters)  # then the names are people's
    return {
        "rater": names(raters, "in the headings", "one for each submission"),
        "item": names([slot.item for slot in slots], "in the headings", ""),
        "source": names([slot.source for slot in slots], sources, "in the item's cell"),
        "rating": f"{len(slots)} columns"
        if is_headed
        else names([s.rating for s in slots], "", ""),
    }
