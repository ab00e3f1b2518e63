"""From a table, long or wide, to one row for each rating, with an account of how it was read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

import pandas as pd

from empathykit.analysis.ratings.layouts import Layout, Needs, layout_of
from empathykit.analysis.ratings.named import MAIN, distinct
from empathykit.analysis.ratings.notes import Limit
from empathykit.analysis.ratings.options import Reading, Unclear
from empathykit.analysis.ratings.scales import Scales
from empathykit.analysis.ratings.strays import is_summary
from empathykit.analysis.ratings.table import DIRECTION, FLAGS, OPTIONAL
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold, read_table
from empathykit.io.tables.cells import is_missing, number
from empathykit.io.tables.choices import CHOICE_HEADINGS
from empathykit.io.tables.columns import read_flags, read_ids, read_names
from empathykit.io.tables.filters import filtered, filters_of
from empathykit.io.tables.roles import BARE_NAMES
from empathykit.progress import say

Given = Table | pd.DataFrame | str | PathLike[str]

ONE_RATER = "rater"
_IDS = ("rater", "item", "source")
_FLAGS = (*FLAGS, DIRECTION, "simulated", "example", "inconsistent")
_TEXTS = ("prompt", "text")
# The kit's own tables have these, and a saved data frame its row numbers.
_UNREMARKABLE = (
    "index unnamed0 seconds position words teq refusal truncated emotion valence sourcekind "
    "example expected labelmass reason pfirst ptie psecond screen"
)
_EXPERIMENTS = ("experiment", "exp", "study")
_MOST_LEVELS = 6  # of a column that looks like a second factor
_MOST_CODES = 3  # of such a column of numbers


@dataclass(frozen=True)
class Long:
    """`frame` has each rating's `row`, `column` and `cell`, still text, and a value per role."""

    table: Table
    layout: Layout
    scales: Scales
    frame: pd.DataFrame
    unused: list[int]
    notes: list[str]
    blanks: Sequence[tuple[int, int]] = ()  # the row and column of each cell with no rating

    def tell(self, frame: pd.DataFrame, scales: Sequence[str], notes: Sequence[str]) -> None:
        """Says what was understood, given the ratings that count."""
        header, layout = self.table.header, self.layout
        roles = [f"{role} from '{header[at]}'" for role, at in layout.roles.items()]
        roles += [f"{source}'s text from '{header[at]}'" for source, at in layout.texts.items()]
        if "item" not in layout.roles:
            roles.append("an item in each row")
        titles = listing((f"'{header[at]}'" for at in layout.ratings), 6)
        named = f", whose headings name the {' and '.join(layout.headed)}" if layout.headed else ""
        counts = []
        for role in ("rater", "item", "source", "condition", "dimension"):
            if names := [
                name for name in frame[role].dropna().unique() if name not in ("", "rating")
            ]:
                is_shown = role != "item" and (role != "rater" or role in layout.headed)
                shown = f" ({listing(names)})" if is_shown else ""
                counts.append(f"{len(names):,} {role}{'s' if len(names) > 1 else ''}{shown}")
        lines = [
            f"Read {self.table.name}: {listing(roles, 30)}; ratings from {titles}{named}.",
            f"{len(frame):,} ratings: {', '.join(counts)}.",
            f"Scale: {'; '.join(dict.fromkeys(scales))}"
            f"{'' if self.scales.is_declared else ', the range of the ratings'}.",
        ]
        say("\n  ".join([*lines, *dict.fromkeys(notes)]))

    def repeated(self, row: int, problem: str) -> Unclear:
        """The error for a repeated rating. It proposes the unused columns that explain them all."""
        table, roles = self.table, self.layout.roles
        keys = [roles[role] for role in (*_IDS, "condition", "dimension") if role in roles]
        choices = {}
        for at in self.unused:
            title, levels = table.header[at], distinct(table, at)
            if 2 * levels > len(table.rows) or distinct(table, *keys, at) < len(table.rows):
                continue
            if list(self.layout.headed) == ["rater"] and "item" in roles and "source" in roles:
                choices[f"'{title}' is the rater"] = ["--column", f"rater={title}"]
            for role in ("source", "condition", "dimension"):
                if role not in (*roles, *self.layout.headed) and levels <= 2 * _MOST_LEVELS:
                    choices[f"'{title}' is the {role}"] = ["--column", f"{role}={title}"]
            if value := table.rows[0][at]:
                choices[f"only one '{title}' is wanted"] = ["--where", f"{title}={value}"]
        return Unclear(f"{table.place(row)}: {problem}", choices)


def read_long(given: Given, reading: Reading, needs: Needs) -> Long:
    scales = Scales(reading)
    table, dropped = filtered(table_of(given, reading, needs.optional), reading.where)
    notes = [f"Rows {reason}: {count:,}." for reason, count in dropped.items()]
    layout = layout_of(table, reading, scales, needs)
    used = {*layout.roles.values(), *layout.ratings, *layout.texts.values()}
    used |= {table.require([each.column]) for each in filters_of(reading.where)}
    used |= {at for name in reading.kept if (at := table.find([name])) is not None}
    unused = [at for at, title in enumerate(table.header) if at not in used and title]
    notes += about_unused(table, unused, bool(layout.headed))
    table = _without_sums(table, layout, needs, notes)

    is_unrated = cache(scales.is_unrated)
    cells = [(row, at, cells[at]) for row, cells in enumerate(table.rows) for at in layout.ratings]
    frame = pd.DataFrame(
        [found for found in cells if not is_unrated(found[2])], columns=["row", "column", "cell"]
    )
    if frame.empty:
        raise EmpathyKitError(f"{table.name} has no ratings that count. Check its columns.")
    gaps = Counter(cell for *_, cell in cells if is_unrated(cell))
    if coded := [f"{n:,} of {cell}" for cell, n in gaps.items() if cell and not is_missing(cell)]:
        notes.append(f"Codes for no answer are left out: {listing(coded)}.")
    if blank := sum(count for cell, count in gaps.items() if is_missing(cell)):
        unit = "Cells" if layout.headed else "Rows"
        notes.append(f"{unit} of the table with no rating are left out: {blank:,}.")
    rows = frame["row"].tolist()
    for role, column in layout.roles.items():
        if role not in _TEXTS:
            frame[role] = pd.Series(list(read_role(table, role, column, rows)))
    for role, names in layout.headed.items():
        frame[role] = frame["column"].map(names)
    if "item" not in frame:
        frame["item"] = list(map(row_name, rows))
    if "rater" not in frame:
        frame["rater"] = ONE_RATER
        notes.append("No column or heading names a rater, so all ratings are taken to be one's.")
    blanks = [(row, at) for row, at, cell in cells if cell in gaps]
    return Long(table, layout, scales, frame, unused, notes, blanks)


def row_name(row: int) -> str:
    """Names an item in a table that has no column of items."""
    return f"row {row + 1:06}"


def table_of(given: Given, reading: Reading, optional: Sequence[str] = OPTIONAL) -> Table:
    """The cells of a table of ratings or of choices. `optional` has the further roles."""
    if isinstance(given, Table):
        return given
    if isinstance(given, pd.DataFrame):
        return Table.of_frame(given)
    if not isinstance(given, str | PathLike):
        raise EmpathyKitError(f"The table is a {type(given).__name__}. Give a DataFrame or a path.")
    expected = [name for role in (*MAIN, *optional) for name in BARE_NAMES.get(role, [role])]
    expected += CHOICE_HEADINGS
    for names in (reading.columns or {}).values():
        expected += [names] if isinstance(names, str) else names
    return read_table(Path(given).expanduser(), expected)


def about_unused(table: Table, unused: Sequence[int], is_wide: bool = False) -> list[str]:
    return [*_about_experiments(table, unused), *_about_factors(table, unused, is_wide)]


def _about_experiments(table: Table, unused: Sequence[int]) -> list[str]:
    return [
        Limit(
            f"The table pools {count} experiments, by its column '{table.header[at]}'. Their "
            "people were not randomised against each other, and their ids may repeat. --where "
            f"{table.header[at]}={table.rows[0][at]} reads one."
        )
        for at in unused
        if fold(table.header[at]) in _EXPERIMENTS and (count := distinct(table, at)) > 1
    ]


def _about_factors(table: Table, unused: Sequence[int], is_wide: bool) -> list[str]:
    shown = [at for at in unused if fold(table.header[at]) not in _UNREMARKABLE.split()]
    if not shown:
        return []
    titles = listing((table.header[at] for at in shown), 30)
    note = f"These columns were not {'read as ratings' if is_wide else 'used'}: {titles}."
    factors = []
    for at in shown:
        sizes = Counter(row[at] for row in table.rows)
        is_even = min(sizes.values()) >= max(2, len(table.rows) / len(sizes) / 2)
        is_numbers = all(number(cell) is not None for cell in sizes)
        most = _MOST_CODES if is_numbers else _MOST_LEVELS
        if 1 < len(sizes) <= most and is_even and "" not in sizes:
            factors.append(f"'{table.header[at]}' ({listing(level[:30] for level in sizes)})")
    if factors:
        note += (
            f" If {' or '.join(factors[:3])} is a second factor of the study, note that it is not "
            "analysed: the results pool its levels. --column condition=NAME analyses it, and "
            "--where reads one level at a time."
        )
    return [note]


def _without_sums(table: Table, layout: Layout, needs: Needs, notes: list[str]) -> Table:
    """In a comparison of sources, a rater such as `SD` who gives only whole numbers is a person."""
    roles = layout.roles
    for role in ("item" if "item" in roles else "prompt", "rater"):
        names = dict.fromkeys(row[roles[role]] for row in table.rows) if role in roles else {}
        sums = [name for name in names if is_summary(name)]
        if sums and role == "rater" and needs.compares_sources:
            with_decimals = {
                row[roles[role]]
                for row in table.rows
                if any((number(row[at]) or 0) % 1 for at in layout.ratings)
            }
            sums = [name for name in sums if name in with_decimals and len(names) > 1]
        if sums:
            column = roles[role]
            table = table.only([at for at, row in enumerate(table.rows) if row[column] not in sums])
            notes.append(f"These rows were not read as {role}s: {listing(sums)}.")
    return table


def read_role(table: Table, role: str, column: int, rows: Sequence[int]) -> Sequence[object]:
    if role in _IDS:
        return read_ids(table, column, rows)
    if role in _FLAGS:
        return read_flags(table, column, rows)
    if role == "dimension":
        return read_names(table, column, rows, lambda name: fold(name) or name)
    return read_names(table, column, rows)
