"""What to say when a sheet's layout is not certain: the cause, and the option that settles it."""

from collections.abc import Sequence

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.layout.columns import Column, how_to_name
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.study.settings import IMPORT

IN_ORDER = (
    "Where the numbers differ, list both in order: --column rating=Q2,Q3 --column item=A1,A2."
)


def codes_for(labels: Sequence[str]) -> str:
    return "for example --codes " + ",".join(f"{n}={label}" for n, label in enumerate(labels, 1))


def lacks(sheet: Sheet, role: str, fix: str) -> EmpathyKitError:
    titles = [title[:40] for at, title in enumerate(sheet.table.header) if at not in sheet.hidden]
    return EmpathyKitError(
        f"{sheet.table.name} has no '{role}' column that the kit can be sure of; its columns are "
        f"{listing(titles, 20)}. {fix}"
    )


def lacks_items(sheet: Sheet) -> EmpathyKitError:
    return lacks(
        sheet,
        "item",
        "The item ids are missing: no cell or heading has one of this study's. If another table "
        f"says what was shown, add --design FILE. If a column does: {how_to_name('item')}",
    )


def lacks_ratings(sheet: Sheet, items: Sequence[Column], vocabulary: Vocabulary) -> EmpathyKitError:
    example = codes_for(vocabulary.scales.rubric.dimensions[0].labels)
    paired = f" and is numbered like '{items[0].title}'" if len(items) > 1 else ""
    return lacks(
        sheet,
        "rating",
        f"None holds {listing(vocabulary.scales.labels)}{paired}. Numbers are never guessed: "
        f"say what each means, {example}. {how_to_name('rating')}"
        + (f" {IN_ORDER}" if paired else ""),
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
    sheet: Sheet, rows: Sequence[int], column: Column, role: str, others: Sequence[Column]
) -> EmpathyKitError:
    first = next((row for row in rows if sheet.table.rows[row][column.at]), rows[0])
    if len(others) > 1:
        cause = f"no {role} column has its number, and columns are never paired by their place"
        fix = f"{IN_ORDER} If it is an attention check, declare it under [attention] in {IMPORT}."
    elif role == "source":
        cause = "neither its heading nor any column names a source of this study"
        fix = (
            "If the file is of one source, add --source NAME. If a code stands for the source, "
            f"declare it under [sources] in {IMPORT}. If a column has it: {how_to_name(role)}"
        )
    else:
        cause = f"nothing names its {role}"
        fix = f"Add --design FILE. If a column has it: {how_to_name(role)}"
    return EmpathyKitError(
        f"{sheet.table.place(first, column.at)}: this is a rating, but {cause}. {fix}"
    )
