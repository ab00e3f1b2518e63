"""A design file: says what was shown, for an export that does not say so itself."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.evaluation.importing.layout.columns import bare
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet, widened
from empathykit.io.tables import Table, fold, read_table, whole_number
from empathykit.io.tables.cells import spelling
from empathykit.io.tables.roles import EXPORT_NAMES

_ROLES = {fold(name) for role in ("item", "source") for name in EXPORT_NAMES[role]}


def read_design(path: Path, vocabulary: Vocabulary, checks: Collection[str]) -> Table:
    """Its ids are checked here, so that a mistake is reported in the file that has it."""
    design = read_table(path, ("column", "position", "HITId", "item_1", *_ROLES))
    gold = {check.casefold() for check in checks}
    for column, title in enumerate(design.header):
        stem = fold(bare(title)).rstrip("0123456789")
        is_item = stem in map(fold, EXPORT_NAMES["item"])
        if not is_item and stem != "source":
            continue
        for at, row in enumerate(design.rows):
            cell = row[column]
            known = vocabulary.response(cell)[0] if is_item else vocabulary.source(cell)
            if cell and not known and cell.casefold() not in gold:
                names = vocabulary.items if is_item else vocabulary.sources
                raise EmpathyKitError(
                    f"{design.place(at, column)}: this study has no '{cell[:200]}'. "
                    f"{suggest(cell[:200], names)}"
                )
    return design


def with_design(sheet: Sheet, rows: Sequence[int], design: Table) -> Sheet:
    column = design.find(["column"])
    if column is not None:
        return _keyed(sheet, design, column)
    return _joined(sheet, rows, design)


def _keyed(sheet: Sheet, design: Table, column: int) -> Sheet:
    """Each row of the design is a question, known by its name or by a code in its heading."""
    item, source = design.require(EXPORT_NAMES["item"]), design.find(EXPORT_NAMES["source"])
    shown: dict[str, str] = {}
    for at, row in enumerate(design.rows):
        text = " ".join(f"[{row[place]}]" for place in (item, source) if place is not None)
        if shown.setdefault(design.filled(at, column).casefold(), text) != text:
            raise _twice(design, at)
    texts = dict(sheet.texts)
    for at, title in enumerate(sheet.table.header):
        names = (title, bare(title), *segments(f"{title}|{texts.get(at, '')}"))
        if found := next(
            (shown[name.casefold()] for name in names if name.casefold() in shown), ""
        ):
            texts[at] = found
    if texts == sheet.texts:
        raise EmpathyKitError(
            f"{design.name} names none of the columns of {sheet.table.name}. Its 'column' should "
            "hold their names, or a code that is in brackets in their headings."
        )
    return replace(sheet, texts=texts)


def _joined(sheet: Sheet, rows: Sequence[int], design: Table) -> Sheet:
    """The two tables' shared columns, such as HITId, say which rows belong together."""
    table = sheet.table
    exported = {fold(bare(title)): at for at, title in reversed(list(enumerate(table.header)))}
    names = [fold(bare(title)) for title in design.header]
    shared = {at: exported[name] for at, name in enumerate(names) if name in exported}
    if not shared:
        raise EmpathyKitError(
            f"{design.name} shares no column with {table.name}, so their rows cannot be matched. "
            "Give it one, such as HITId, or a column named 'column' that names each question."
        )
    position = None if "position" in exported else design.find(["position"])
    shown: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for at, row in enumerate(design.rows):
        suffix = ""
        if position is not None:
            if (number := whole_number(row[position])) is None:
                raise EmpathyKitError(f"{design.place(at, position)}: write the rating's number.")
            suffix = f"_{number}"
        cells = shown[tuple(spelling(row[column]) for column in shared)]
        for column, title in enumerate(design.header):
            is_added = column not in shared and column != position
            if is_added and cells.setdefault(title + suffix, row[column]) != row[column]:
                raise _twice(design, at)

    added = [shown.get(tuple(spelling(row[c]) for c in shared.values()), {}) for row in table.rows]
    for at in rows:
        if not added[at]:
            key = listing(f"{table.header[c]} '{table.rows[at][c]}'" for c in shared.values())
            raise EmpathyKitError(
                f"{table.place(at)}: {design.name} has no row with {key}. Add it."
            )
    wide = widened(table, added)
    inputs = sheet.inputs | set(range(len(table.header), len(wide.header)))
    return replace(sheet, table=wide, inputs=inputs)


def _twice(design: Table, at: int) -> EmpathyKitError:
    return EmpathyKitError(
        f"{design.place(at)}: an earlier row says that something else was shown here. Keep one, "
        "or add a 'position' column with each rating's number."
    )
