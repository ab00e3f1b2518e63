"""Which columns say who rated, and which item and source. It is inferred only where certain."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from empathykit.evaluation.importing.layout.columns import Column, bare, families, undecided, usual
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, is_distinctive
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.io.tables import fold
from empathykit.io.tables.headings import is_numbered_rater
from empathykit.study.store.pseudonyms import MTURK_ID, PROLIFIC_ID, clean_id

_ASKS_FOR_ID = re.compile(
    r"(prolific|mturk|worker|participant|subject|rater|annotator).{0,20}(\bid\b|code|number)", re.I
)
_ACCOUNTS = ("emailaddress", "email", "username")


def item_columns(sheet: Sheet, pool: Sequence[Column], vocabulary: Vocabulary) -> list[Column]:
    def is_item(column: Column, cell: str) -> bool:
        item = vocabulary.response(cell)[0]
        is_named = usual("item", column) is not None or column.stem == "id"
        is_id = item is not None and (is_named or not vocabulary.prompt(cell))
        return is_id and (is_named or is_distinctive(item or ""))

    return _holding(sheet, "item", pool, is_item)


def prompt_columns(sheet: Sheet, pool: Sequence[Column], vocabulary: Vocabulary) -> list[Column]:
    """With no ids, the prompts' own texts say which items were shown."""
    return _holding(sheet, "item", pool, lambda _, cell: vocabulary.prompt(cell) is not None)


def headed_columns(pool: Sequence[Column], vocabulary: Vocabulary) -> list[Column]:
    """Those that may each be one rater's. Beside labels, a column of numbers is not."""
    rated = [column for column in pool if column.share(vocabulary.rating) >= 0.5]
    worded = [column for column in rated if column.share(vocabulary.is_word)]
    found = worded or [column for column in rated if names_rater(column, vocabulary)]
    # A rater's column that holds something else stays in, so that it is an error and not a loss.
    named = [c for c in pool if found and c.sample and names_rater(c, vocabulary)]
    alike = [c for c in named if is_numbered_rater(vocabulary.source_and_rest(c.title)[1])]
    return [column for column in pool if column in found or column in alike]


def names_rater(column: Column, vocabulary: Vocabulary) -> bool:
    """As `rater_2` and `Human R1` do. Alone, `R1` or `rating_1` could be a question."""
    source, rest = vocabulary.source_and_rest(bare(column.title))
    is_numbered = any(map(is_numbered_rater, (rest, *re.split(r"[\W_]+", rest))))
    return is_numbered and (source is not None or usual("rater", column) is not None)


def holds_ratings(columns: Sequence[Column], vocabulary: Vocabulary) -> bool:
    return any(column.share(vocabulary.is_word) >= 0.5 for column in columns)


def source_columns(sheet: Sheet, pool: Sequence[Column], vocabulary: Vocabulary) -> list[Column]:
    pool = [column for column in pool if column.stem not in ("sourcekind", "raterkind")]
    return _holding(sheet, "source", pool, lambda _, cell: vocabulary.source(cell) is not None)


def _holding(
    sheet: Sheet, role: str, pool: Sequence[Column], test: Callable[[Column, str], bool]
) -> list[Column]:
    """The columns that hold the study's own ids. Between several, a usual name decides."""
    named: list[tuple[bool, int, list[Column]]] = []
    others = []
    for family in families(column for column in pool if column.sample):
        shares = [column.share(partial(test, column)) for column in family]
        if (rank := usual(role, family[0])) is not None:
            named.append((not any(shares), rank, _without_echoes(sheet, family)))
        elif hits := [c for c, share in zip(family, shares, strict=True) if share >= 0.5]:
            others.append(_without_echoes(sheet, hits))
    best = min(named, key=lambda entry: entry[:2], default=None)
    if best and best[1] and role == "source":  # `condition` and `model` are equally likely names
        rivals = [
            family for is_empty, _, family in named if not is_empty and len(family) == len(best[2])
        ]
        if len({str([column.sample for column in family]).casefold() for family in rivals}) > 1:
            raise undecided(sheet.table.name, role, rivals)
    if best and not (best[0] and others):
        # With none of the study's ids in it, reading will say which value is unknown.
        return best[2]
    # Several numbered columns say more than one that holds, say, the last item shown.
    widest = [family for family in others if len(family) == max(map(len, others))]
    if len({str([column.sample for column in family]) for family in widest}) > 1:
        raise undecided(sheet.table.name, role, widest)
    return widest[0] if widest else []


def _without_echoes(sheet: Sheet, family: list[Column]) -> list[Column]:
    """A form may send its inputs back as hidden answers."""
    inputs = {(c.number, c.source) for c in family if c.at in sheet.inputs}
    return [c for c in family if c.at in sheet.inputs or (c.number, c.source) not in inputs]


def rater_columns(sheet: Sheet, pool: Sequence[Column]) -> list[list[Column]]:
    """Best first. In a survey, the next is tried where one is empty."""
    filled = [column for column in pool if any(map(clean_id, column.sample))]
    named = [family for family in families(filled) if usual("rater", family[0]) is not None]
    named.sort(key=lambda family: usual("rater", family[0]) or 0)
    # Only Prolific's id joins to its statuses, so it comes before a number of the survey's own.
    sure = [
        family for family in named if family[0].stem.startswith("prolific") and _has_ids(family[0])
    ]
    if sure and not _has_ids(named[0][0]) and not named[0][0].stem.startswith("rater"):
        return [sure[0], named[0]] if _tells_apart(sheet, named[0][0]) else sure[:1]
    if named and not sheet.is_survey:
        return named[:1]
    rest = [column for column in filled if usual("rater", column) is None]
    asked = [c for c in rest if _asks_for_id(c) and _varies(c)]
    shaped = [c for c in rest if _has_ids(c) and _varies(c)]
    shaped = [c for c in shaped if not re.search("session|study|submission", c.stem)]
    found = [c for c in asked if c in shaped] or shaped or asked
    if named and len(found) == 1 and found[0] in asked:
        if found[0] in shaped and not _has_ids(named[0][0]):
            return [found, named[0]] if _tells_apart(sheet, named[0][0]) else [found]
        return [named[0], found]
    if named:
        return named[:1]
    found = found or [c for c in rest if sheet.is_survey and fold(c.title) in _ACCOUNTS]
    if len({str(list(map(clean_id, column.sample))) for column in found}) > 1:
        raise undecided(sheet.table.name, "rater", ([column] for column in found))
    return [found[:1]] if found else []


def _has_ids(column: Column) -> bool:
    return column.share(_is_platform_id) >= 0.5


def _tells_apart(sheet: Sheet, column: Column) -> bool:
    """A survey's `Subject` may be what people study, and not who they are."""
    return not sheet.is_survey or len(set(column.sample)) == len(column.sample)


def _is_platform_id(cell: str) -> bool:
    name = clean_id(cell)
    return bool(PROLIFIC_ID.fullmatch(name) or MTURK_ID.fullmatch(name))


def _varies(column: Column) -> bool:
    """A study's id is the same in every row; so is `Yes` to "Did you enter your Prolific ID?"."""
    distinct = set(column.sample)
    is_answer = {cell.casefold() for cell in distinct} <= {"yes", "no"}
    return not is_answer and (len(distinct) > 1 or len(column.sample) == 1 or _asks_for_id(column))


def _asks_for_id(column: Column) -> bool:
    return bool(_ASKS_FOR_ID.search(f"{column.title} {column.text}"))
