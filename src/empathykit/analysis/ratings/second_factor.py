"""Tells a `condition` column that is the table's word for the source from a second factor.

A label read as the source would give the label's effect as that of who wrote the response.
"""

from collections.abc import Mapping, Sequence

from empathykit.analysis.ratings.named import distinct
from empathykit.analysis.ratings.options import Unclear
from empathykit.analysis.ratings.scales import Scales
from empathykit.analysis.ratings.strays import holds_ratings
from empathykit.analysis.ratings.table import MOST_SOURCES
from empathykit.errors import listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.headings import is_model, is_source, without_filler, words_in

_ABOUT_RATERS = {"rater", "judge", "evaluator", "annotator", "guess", "guessed", "perceived"}
_LONGEST_NAME = 60


def is_second_factor(
    table: Table,
    roles: Mapping[str, int],
    others: Sequence[int],
    scales: Scales,
    stated: Sequence[str],
    is_wide: bool,
) -> bool:
    """Of the column that was found for the source. `others` are the columns with no role yet."""
    column = roles["source"]
    if fold(table.header[column]) != "condition":
        return False
    if "source" in map(fold, stated):
        return True
    if is_wide and "rater" in roles:
        titles = [table.header[at] for at in others if holds_ratings(table, at, scales)]
        if len(titles) > 1 and any(map(_is_a_source, titles)):
            return True
    for at in others:
        if names := _crossed_sources(table, at, column):
            title, condition = table.header[at], table.header[column]
            raise Unclear(
                f"{table.name}: either '{condition}' or '{title}' ({listing(names)}) could say "
                "who really wrote each response.",
                {
                    f"'{title}' does": ["--column", f"source={title}"],
                    f"'{condition}' does": ["--column", f"source={condition}"],
                },
            )
    return False


def _is_a_source(title: str) -> bool:
    """As `gpt-4o` and `Human score` are, and `human_likeness` is not."""
    return is_model(title) or all(map(is_source, words_in(without_filler(title)) or [title]))


def _crossed_sources(table: Table, column: int, condition: int) -> list[str]:
    """The column's values, if they are named like sources and vary apart from the condition."""
    names = list(dict.fromkeys(row[column] for row in table.rows))
    if _ABOUT_RATERS & set(words_in(table.header[column])) or len(names) > MOST_SOURCES:
        return []
    if max(map(len, names)) > _LONGEST_NAME or not any(map(is_source, names)):
        return []
    is_crossed = distinct(table, column, condition) > max(len(names), distinct(table, condition))
    return names if is_crossed else []
