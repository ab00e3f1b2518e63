"""What each column of a sheet is called and holds, and which ones the user has named."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from empathykit.errors import listing
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import Unsettled, naming
from empathykit.io.tables import Table, fold
from empathykit.io.tables.filters import matches
from empathykit.io.tables.roles import EXPORT_NAMES
from empathykit.study.settings import IMPORT

_SAMPLE = 400  # cells that inference looks at; reading checks them all


@dataclass(frozen=True, eq=False)
class Column:
    at: int
    title: str  # as in the file
    text: str  # the question, where the file gives one
    item: str | None  # named in the heading
    source: str | None
    number: int | None  # the 3 of rating_3, Q2_3 and 3_Q2
    stem: str  # the name without its item, source and number
    frame: str  # the heading, with line breaks in place of the item and source
    sample: list[str]  # filled cells

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in self.sample) / max(len(self.sample), 1)

    def is_called(self, pattern: str) -> bool:
        """By name, question or grid row, in any case. `*` stands for anything."""
        headings = (self.title, bare(self.title), self.text)
        if "*" in pattern:
            return any(matches(pattern, heading) for heading in headings if heading)
        return (fold(pattern) or pattern) in {fold(heading) or heading for heading in headings}


def bare(title: str) -> str:
    return re.sub(r"^(Input|Answer|response)\.", "", title, flags=re.IGNORECASE)


def describe(sheet: Sheet, rows: Sequence[int], vocabulary: Vocabulary) -> list[Column]:
    columns = []
    for at, title in enumerate(sheet.table.header):
        text = sheet.texts.get(at, "")
        in_name, in_text = vocabulary.mention(bare(title)), vocabulary.mention(text)
        rest = in_name.rest
        number, stem = numbered(rest)
        item = in_name.item or in_text.item
        columns.append(
            Column(
                at,
                title,
                text,
                item,
                in_name.source or in_text.source or vocabulary.key.get(item or ""),
                number,
                stem,
                in_text.rest if in_text.item and not in_name.item else rest,
                sample_of(sheet, rows, at, vocabulary),
            )
        )
    return columns


def numbered(name: str) -> tuple[int | None, str]:
    """A name's number, and the rest of it. A loop's number comes first; any other, last."""
    found = re.match(r"\d{1,9}(?=_)", name) or re.search(r"\d{1,9}(?=\D*$)", name)
    if found is None:
        return None, fold(name)
    return int(found[0]), fold(name[: found.start()] + name[found.end() :])


def sample_of(sheet: Sheet, rows: Iterable[int], column: int, vocabulary: Vocabulary) -> list[str]:
    cells = filter(None, (sheet.table.rows[row][column] for row in rows))
    return [cell for cell in islice(cells, _SAMPLE) if not vocabulary.is_blank(cell)]


def families(columns: Iterable[Column]) -> list[list[Column]]:
    """Columns that differ only in their number, item or source."""
    found = defaultdict(list)
    for column in columns:
        found[column.stem].append(column)
    return list(found.values())


def usual(role: str, column: Column) -> int | None:
    """How usual a name the column has for the role; lower is more so."""
    names = [fold(name) for name in EXPORT_NAMES[role]]
    return names.index(column.stem) if column.stem in names else None


def called(pattern: str, columns: Sequence[Column], table: Table) -> list[Column]:
    """The columns that a name or pattern stands for. A name comes before a question."""
    if "*" in pattern:
        return [column for column in columns if column.is_called(pattern)]
    exact = [c for c in columns if c.title.casefold() == pattern.casefold()]
    named = exact or [c for c in columns if fold(pattern) in (fold(c.title), fold(bare(c.title)))]
    if len(named) > 1:
        raise table.repeated(named[0].title, len(named))
    return (
        named
        or [c for c in columns if c.is_called(pattern)]
        or [c for c in columns if fold(pattern) in map(fold, segments(f"{c.title}|{c.text}"))]
    )


def how_to_name(role: str) -> str:
    return f"Name it with --column {role}=NAME, or under [columns] in {IMPORT}."


def undecided(name: str, role: str, rivals: Iterable[Sequence[Column]]) -> Unsettled:
    """Each rival is a column, followed by those that would have the role with it."""
    groups = [[column.title for column in group] for group in rivals]
    titles = listing(f"'{group[0][:80]}'" for group in groups)
    return Unsettled(
        f"{name}: the {role} could be in more than one column: {titles}. {how_to_name(role)} "
        "In NAME, * stands for anything.",
        [naming(role, group) for group in groups],
    )
