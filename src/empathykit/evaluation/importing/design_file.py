"""A design file: says what was shown, for an export that does not say so itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.evaluation.importing.layout.columns import bare
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet, widened
from empathykit.evaluation.importing.unsettled import Unsettled, skipping
from empathykit.io.tables import Table, fold, read_table, whole_number
from empathykit.io.tables.cells import spelling
from empathykit.io.tables.roles import EXPORT_NAMES

_ROLES = {fold(name) for role in ("item", "source") for name in EXPORT_NAMES[role]}
# What pandas, R and spreadsheets add to a heading that is there already.
_COPY = re.compile(r"(\.+\d+|[ _]\d+| \(\d+\))$")


def read_design(path: Path, vocabulary: Vocabulary, checks: Collection[str]) -> Table:
    """Its ids are checked here, so that a mistake is reported in the file that has it."""
    design = read_table(path, ("column", "position", "HITId", "item_1", *_ROLES))
    gold = {check.casefold() for check in checks}
    for column, title in enumerate(design.header):
        stem = fold(bare(title)).rstrip("0123456789")
        is_item = stem in map(fold, EXPORT_NAMES["item"])
        if not is_item and stem not in ("source", "first", "second"):
            continue
        for at, row in enumerate(design.rows):
            cell = row[column]
            known = vocabulary.response(cell)[0] if is_item else vocabulary.source(cell)
            if cell and not (known or cell.casefold() in gold or vocabulary.is_skipped(cell)):
                names = vocabulary.items if is_item else vocabulary.sources
                raise Unsettled(
                    f"{design.place(at, column)}: this study has no '{cell[:200]}'. "
                    f"{suggest(cell[:200], names)} To leave it out, use --skip.",
                    [skipping([cell])],
                )
    return design


def with_design(sheet: Sheet, rows: Sequence[int], design: Table, vocabulary: Vocabulary) -> Sheet:
    if (column := design.find(["column"])) is not None:
        return _by_question(sheet, design, column, vocabulary)
    exported = {fold(bare(title)): at for at, title in reversed([*enumerate(sheet.table.header)])}
    names = [fold(bare(title)) for title in design.header]
    shared = {at: exported[name] for at, name in enumerate(names) if name in exported}
    if shared:
        return _joined(sheet, rows, design, shared)
    for column, name in enumerate(names):  # such as `code` or `question`
        if name not in _ROLES and all(fold(row[column]) in exported for row in design.rows):
            return _by_question(sheet, design, column, vocabulary)
    if "position" in names:
        return _joined(sheet, rows, design, {})
    item, source = design.find(EXPORT_NAMES["item"]), design.find(EXPORT_NAMES["source"])
    if item is None or source is None:
        raise EmpathyKitError(
            f"{design.name} shares no column with {sheet.table.name}, so their rows cannot be "
            "matched. Give it one, such as HITId, or a column named 'column' that names each "
            "question."
        )
    vocabulary.learn_key(_key(design, item, source, vocabulary))
    return sheet


def _key(design: Table, item: int, source: int, vocabulary: Vocabulary) -> dict[str, str]:
    """The export names the items, and each was shown with one source's response."""
    key: dict[str, str] = {}
    for at in range(len(design.rows)):
        shown = vocabulary.response(design.filled(at, item))[0]
        of = vocabulary.source(design.filled(at, source))
        if shown and of and key.setdefault(shown, of) != of:
            raise EmpathyKitError(
                f"{design.place(at)}: an earlier row gives '{shown}' another source, and nothing "
                "says who saw which. Add a column that the export has too, such as the list."
            )
    return key


def _by_question(sheet: Sheet, design: Table, column: int, vocabulary: Vocabulary) -> Sheet:
    """Each row of the design is a question, known by its name or by a code in its heading."""
    item, source = design.require(EXPORT_NAMES["item"]), design.find(EXPORT_NAMES["source"])
    others = (design.find([role]) for role in ("first", "second", "condition"))
    places = [at for at in (item, source, *others) if at is not None]
    places = list(dict.fromkeys(places))
    position = design.find(["position"])
    order: Sequence[int] = range(len(design.rows))
    if position is not None:
        order = sorted(order, key=lambda at: whole_number(design.rows[at][position]) or 0)
    shown: dict[str, dict[str, int]] = defaultdict(dict)  # heading -> position -> row
    for at in order:
        place = "" if position is None else design.rows[at][position]
        first = shown[design.filled(at, column).casefold()].setdefault(place, at)
        if any(design.rows[first][c] != design.rows[at][c] for c in places):
            raise _twice(design, at)
    headed = defaultdict(list)
    for at, title in enumerate(sheet.table.header):
        names = [title, bare(title), *segments(f"{title}|{sheet.texts.get(at, '')}")]
        if len(shown.get(original := _COPY.sub("", title).casefold(), ())) > 1:
            names.append(original)
        if name := next((name for name in map(str.casefold, names) if name in shown), None):
            headed[name].append(at)

    texts, hidden = dict(sheet.texts), set(sheet.hidden)
    for name, columns in headed.items():
        rows = list(shown[name].values())
        is_repeated = len({sheet.table.header[at] for at in columns}) < len(columns)
        if len(rows) != len(columns) and (len(rows) > 1 or is_repeated):
            raise EmpathyKitError(
                f"{design.place(rows[0])}: {sheet.table.name} has {len(columns)} columns with "
                f"this same heading, and the design has {len(rows)}. Give each a row, and "
                "number them from the left in a column 'position'."
            )
        for at, row in zip(columns, cycle(rows)):
            cells = [design.rows[row][place] for place in places]
            texts[at] = " ".join(f"[{cell}]" for cell in cells)
            if vocabulary.is_skipped(*cells):
                hidden.add(at)
    if texts == sheet.texts:
        raise EmpathyKitError(
            f"{design.name} names none of the columns of {sheet.table.name}. Its 'column' should "
            "hold their names, or a code that is in brackets in their headings."
        )
    return replace(sheet, texts=texts, hidden=frozenset(hidden))


def _joined(sheet: Sheet, rows: Sequence[int], design: Table, shared: dict[int, int]) -> Sheet:
    """The two tables' shared columns, such as HITId, say which rows belong together."""
    table = sheet.table
    position = design.find(["position"])
    position = None if position in shared else position
    if position is not None:
        table = replace(table, header=_numbered(table.header))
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


def _numbered(header: list[str]) -> list[str]:
    """Columns with the same heading, numbered from the left as the design's positions are."""
    copies = {_COPY.sub("", title) for title in header if re.search(r"\.1$", title)} & {*header}
    header = [_COPY.sub("", title) if _COPY.sub("", title) in copies else title for title in header]
    times, seen = Counter(header), Counter[str]()
    numbered = []
    for title in header:
        seen[title] += 1
        numbered.append(f"{title} {seen[title]}" if title and times[title] > 1 else title)
    return numbered


def _twice(design: Table, at: int) -> EmpathyKitError:
    return EmpathyKitError(
        f"{design.place(at)}: an earlier row says that something else was shown here. Keep one, "
        "or add a 'position' column with each rating's number."
    )
