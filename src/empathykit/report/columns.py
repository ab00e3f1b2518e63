"""The columns and phrases that the tables of contrasts share."""

from collections.abc import Iterable
from math import isfinite
from typing import Protocol

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.contrasts import ProportionalOdds
from empathykit.analysis.rows import or_nan
from empathykit.render import columns
from empathykit.render.document import Column
from empathykit.render.words import number, p_equals, ratio
from empathykit.stats import JointTest


class OfSource(Protocol):
    @property
    def source(self) -> str: ...


SOURCE: Column[OfSource] = columns.text("Source", lambda row: row.source)
VERSUS: Column[Contrast] = columns.text("Versus", lambda row: row.versus)
ODDS = columns.estimate("Odds ratio", ratio)


def level(title: str) -> Column[Contrast]:
    return columns.text(title, lambda row: row.level)


def notes(rows: Iterable[Contrast]) -> str:
    return columns.notes(row.note for row in rows)


def joint_test(test: JointTest | ProportionalOdds, digits: int = 1) -> str:
    """The test's figures, or nothing if it could not be made."""
    if not isfinite(p := or_nan(test.p_value)):
        return ""
    if isinstance(test, JointTest) and test.denominator_df:
        df = f"{test.df}, {number(test.denominator_df, 1)}"
        return f"F({df}) = {number(test.statistic, digits)}, {p_equals(p)}"
    return f"χ²({test.df}) = {number(test.statistic, digits)}, {p_equals(p)}"
