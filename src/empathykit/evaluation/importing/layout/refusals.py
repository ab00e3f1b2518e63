"""What to say when a sheet's layout is not certain: the cause, and the option that settles it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.layout.columns import Column, families, how_to_name
from empathykit.evaluation.importing.layout.roles import headed_columns, names_rater
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import SEVERAL, Sheet
from empathykit.evaluation.importing.unsettled import (
    Remedy,
    Unsettled,
    naming,
    quoted,
    skipping,
)
from empathykit.io.tables import whole_number
from empathykit.study.settings import IMPORT

IN_ORDER = (
    "Where the numbers differ, list both in order: --column rating=Q2,Q3 --column item=A1,A2."
)


BY_FILE = Remedy("each file is one person's, and named after them", {"rater": ["file"]})


def codes_for(labels: Sequence[str]) -> str:
    return "for example --codes " + ",".join(f"{n}={label}" for n, label in enumerate(labels, 1))


def lacks(sheet: Sheet, role: str, fix: str, remedies: Iterable[Remedy] = ()) -> Unsettled:
    titles = [title[:40] for at, title in enumerate(sheet.table.header) if at not in sheet.hidden]
    return Unsettled(
        f"{sheet.table.name} has no '{role}' column that the kit can be sure of; its columns are "
        f"{listing(titles, 20)}. {fix}",
        remedies,
    )


def lacks_raters(sheet: Sheet, pool: Sequence[Column], vocabulary: Vocabulary) -> Unsettled:
    asked = [column for column in pool if column.at not in sheet.inputs]
    numbers = [column for column in asked if _holds_points(column)]
    numbered = [column for column in numbers if names_rater(column, vocabulary)]
    headed = headed_columns(asked, vocabulary) or numbered or numbers
    remedies = [_by_heading(headed)] if len(headed) > 1 else []
    if not any(names_rater(column, vocabulary) for column in headed):
        remedies += [naming("rater", [c.title]) for c in pool if _holds_names(c, vocabulary)]
        remedies.append(BY_FILE)
    fix = (
        f"{how_to_name('rater')} If each column of ratings is one person's, add --column "
        "rater=heading and list them with --column rating=NAME. If each file is, add --column "
        "rater=file."
    )
    if any(SEVERAL in cell or cell[:1] == "[" for c in pool for cell in c.sample[:5]):
        fix += " A nested list of ratings needs a list of their raters beside it."
    return lacks(sheet, "rater", fix, remedies)


def _holds_names(column: Column, vocabulary: Vocabulary) -> bool:
    is_short = bool(column.sample) and max(map(len, column.sample)) < 60
    return is_short and not column.share(vocabulary.is_word)


def _holds_points(column: Column) -> bool:
    """Whether its cells could be the numbers of a scale."""
    return column.share(lambda cell: whole_number(cell) in range(11)) >= 0.5


def _by_heading(columns: Sequence[Column]) -> Remedy:
    titles = [column.title for column in columns]
    return Remedy(
        f"each of {quoted(titles, 12)} holds one person's ratings",
        {"rater": ["heading"], "rating": titles},
    )


def rater_is_rating(sheet: Sheet, columns: Sequence[Column]) -> Unsettled:
    return Unsettled(
        f"{sheet.table.name}: {quoted(column.title for column in columns)} holds ratings, not "
        "the raters' ids. If each column is one person's, use --column rater=heading.",
        [_by_heading(columns)],
    )


def lacks_items(sheet: Sheet, pool: Sequence[Column], vocabulary: Vocabulary) -> Unsettled:
    """An id such as `7` could be in a column by chance, so the kit asks."""
    holding = [c for c in pool if c.share(lambda cell: vocabulary.response(cell)[0]) >= 0.5]
    if holding:
        fix = f"Its ids are in {quoted(column.title for column in holding)}, perhaps by chance."
        remedies = [naming("item", [c.title for c in family]) for family in families(holding)]
        return lacks(sheet, "item", f"{fix} {how_to_name('item')}", remedies)
    fix = (
        "The item ids are missing: no column or heading has this study's, such as "
        f"'{vocabulary.items[0]}'. If another table says what was shown, add --design FILE."
    )
    title, count = Counter(sheet.table.header).most_common(1)[0]
    if count > 1 and title:
        fix += (
            f" {count} columns have the same heading, so give that table the columns column, "
            "position, item and source, with a row for each."
        )
    return lacks(sheet, "item", fix)


def lacks_ratings(
    sheet: Sheet, pool: Sequence[Column], items: Sequence[Column], vocabulary: Vocabulary
) -> Unsettled:
    labels = vocabulary.scales.rubric.dimensions[0].labels
    paired = f" and is numbered like '{items[0].title}'" if len(items) > 1 else ""
    groups = families(filter(_holds_points, pool))
    if slider := vocabulary.scales.rubric.dimensions[0].slider:
        cause = f"None holds numbers on {slider}{paired}."
    else:
        cause = (
            f"None holds {listing(vocabulary.scales.labels)}{paired}. Numbers are never guessed: "
            f"say what each means, {codes_for(labels)}."
        )
    return lacks(
        sheet,
        "rating",
        f"{cause} {how_to_name('rating')}" + (f" {IN_ORDER}" if paired else ""),
        [naming("rating", [column.title for column in group]) for group in groups],
    )


def misnumbered(
    sheet: Sheet, ratings: Sequence[Column], items: Sequence[Column]
) -> EmpathyKitError:
    rating, item = (listing((c.title for c in columns), 4) for columns in (ratings, items))
    return EmpathyKitError(
        f"{sheet.table.name}: the ratings ({rating}) are not numbered like the items ({item}), "
        f"and columns are never paired by their place. {IN_ORDER}"
    )


def unpaired(
    sheet: Sheet,
    rows: Sequence[int],
    column: Column,
    role: str,
    others: Sequence[Column],
    sources: Sequence[str] = (),
) -> Unsettled:
    remedies = [skipping([column.title])]
    first = next((row for row in rows if sheet.table.rows[row][column.at]), rows[0])
    if len(others) > 1:
        cause = f"no {role} column has its number, and columns are never paired by their place"
        fix = f"{IN_ORDER} If it is an attention check, declare it under [attention] in {IMPORT}."
        fix += " If it is for practice, leave it out with --skip."
    elif role == "source":
        remedies = [Remedy(f"all the ratings are of {name}", source=name) for name in sources]
        cause = "neither its heading nor any column names a source of this study"
        fix = (
            "If the file is of one source, add --source NAME. If a code stands for the source, "
            f"declare it under [sources] in {IMPORT}. If a column has it: {how_to_name(role)}"
        )
    else:
        cause = f"nothing names its {role}"
        fix = f"Add --design FILE. If a column has it: {how_to_name(role)}"
    return Unsettled(
        f"{sheet.table.place(first, column.at)}: this is a rating, but {cause}. {fix}", remedies
    )
