"""Tells the columns of ratings in a wide table from other columns of numbers."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.scales import Scales, in_usual_order
from empathykit.errors import listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import number
from empathykit.io.tables.filters import matches
from empathykit.io.tables.headings import is_numbered_rater, is_source, words_in

SUMS = ("total", "grandtotal", "sum", "mean", "average", "avg", "median", "sd")
# A heading that ends in one of the first, or is one of the second, heads no ratings.
LAST_WORDS = (
    "id number num nr no index idx count words tokens characters chars seconds ms order position"
)
WHOLE_NAMES = (
    "turn batch slide trial round block wave page session row list set version seed run phase "
    "condition age gender sex year week day time duration progress finished n teq refusal truncated"
)
_FEWEST_ROWS = 8  # for a pattern in a column to be more than chance


def is_summary(name: str) -> bool:
    """Whether a row or column of this name was computed from the others, as in a spreadsheet."""
    return fold(name) in SUMS


def is_bookkeeping(title: str) -> bool:
    words = words_in(title)
    if not words or words[0] == "unnamed" or title.endswith("#") or is_summary(title):
        return True
    return words[-1] in LAST_WORDS.split() or fold(title) in WHOLE_NAMES.split()


def holds_ratings(table: Table, column: int, scales: Scales) -> bool:
    """One stray word must be an error, and not the end of a rater, however often they wrote it."""
    cells = rated_cells(table, column, scales)
    counts = [count for cell, count in cells.items() if scales.could_be_rating(cell)]
    has_one_stray = scales.is_declared and len(cells) - 1 == len(counts) > 0
    return has_one_stray or 5 * sum(counts) > cells.total()


def rated_cells(table: Table, column: int, scales: Scales) -> Counter[str]:
    cells = Counter(row[column] for row in table.rows)
    return Counter({cell: count for cell, count in cells.items() if not scales.is_unrated(cell)})


def ask_about_odd_columns(
    table: Table,
    titles: Mapping[int, str],
    headed_by: str,
    roles: Mapping[str, int],
    scales: Scales,
    named: Collection[str],
) -> None:
    """Refuses a few columns that are unlike the rest, unless `named` or their names vouch.

    `titles` has the rater, source or dimension that each column's heading names.
    """
    columns = list(titles)
    known = [
        at
        for at, title in titles.items()
        if is_source(title)
        or is_numbered_rater(title)
        or any(word in fold(title) for word in ("judge", "crowd", "gold", "consensus", "majority"))
        or any(matches(name, title) for name in named)
    ]
    cells = {at: rated_cells(table, at, scales) for at in columns}
    numbers = {at: {n for cell in cells[at] if (n := number(cell)) is not None} for at in columns}
    worded = [at for at in columns if not numbers[at]]
    is_alike = is_source if headed_by == "source" else is_numbered_rater
    alike = sorted(set(filter(is_alike, titles.values()))) if headed_by != "dimension" else []

    def oddity(at: int) -> str | None:
        others = {value for other in columns if other != at for value in numbers[other]}
        if 2 * len(worded) >= len(columns) and len(numbers[at]) == len(cells[at]):
            return "holds numbers where the others hold labels"
        if len(alike) > 1:
            return f"is not named like {listing(alike, 3)}"
        if not others or not numbers[at] or len(table.rows) < _FEWEST_ROWS:
            return None
        if (min(numbers[at]), max(numbers[at])) == (min(others), max(others)):
            return None
        return _pattern(table, at, roles)

    odd = {table.header[at]: why for at in columns if at not in known and (why := oddity(at))}
    if odd and len(odd) < len(columns):
        found = listing(f"'{title}' {why}" for title, why in odd.items())
        raise Unclear(
            f"{table.name}: a column that would be read as a {headed_by} may be none: {found}.",
            {
                "it holds no ratings": _options("ignore", odd),
                f"it is a {headed_by}": _options("rating", [table.header[at] for at in columns]),
            },
        )


def ask_about_labels(
    table: Table, columns: Sequence[int], wording: Sequence[int], scales: Scales
) -> None:
    """Refuses to read a few columns of numbers while as many of well-known labels are left."""
    cells = {at: rated_cells(table, at, scales) for at in wording}
    worded = [at for at in wording if len(cells[at]) > 2 and in_usual_order(cells[at])]
    labels = in_usual_order({cell for at in worded for cell in cells[at]})
    if labels and len(worded) >= len(columns) and not scales.is_declared:
        numbers, words = ([table.header[at] for at in found] for found in (columns, worded))
        raise Unclear(
            f"{table.name}: the ratings may be the numbers in {listing(numbers)}, or the labels "
            f"in {listing(words)}.",
            {
                "they are the labels": ["--scale", ",".join(labels), *_options("ignore", numbers)],
                "they are the numbers": _options("ignore", words),
            },
        )


def _options(role: str, titles: Collection[str]) -> list[str]:
    return [word for title in titles for word in ("--column", f"{role}={title}")]


def _pattern(table: Table, column: int, roles: Mapping[str, int]) -> str | None:
    """How a column follows the order of the rows, or the raters or items, as no ratings do."""
    cells = [row[column] for row in table.rows]
    values = [value for cell in cells if (value := number(cell)) is not None]
    period = len(set(cells))
    if period < 2 or len(values) < len(cells):
        return None
    if all(a <= b for a, b in pairwise(values)):
        return "only rises from row to row"
    if 2 * period <= len(cells) and cells[period:] == cells[:-period]:
        return "repeats in a cycle"
    for role in ("rater", "item") if "rater" in roles else ():
        owners = [row[roles[role]] for row in table.rows] if role in roles else []
        count = len(set(owners))
        if 0 < 3 * count <= len(cells) and len(set(zip(owners, cells, strict=True))) == count:
            return f"has one value for each {role}"
    return None
