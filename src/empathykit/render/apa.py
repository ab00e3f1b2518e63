"""Statistics as the APA's Publication Manual writes them."""

import re
from math import isfinite
from typing import Protocol

from empathykit.render.columns import Estimated, Format
from empathykit.render.words import number, p_equals

# A symbol that stands before its value, in plain text or in Markdown.
_SYMBOL = re.compile(r"(?<![^\s(])(SD|SE|OR|[MNnbdprtzF])(?=\s(?:[=<>]|&[lg]t;)\s|\([\d., ]+\) =)")


class Test(Estimated, Protocol):
    @property
    def std_error(self) -> float | None: ...
    @property
    def df(self) -> float | None: ...


def mean(value: float | None, sd: float | None) -> str:
    return f"M = {number(value)}" + ("" if sd is None else f", SD = {number(sd)}")


def percentage_points(share: float | None) -> str:
    return number(None if share is None else 100 * share, 1)


def interval(row: Estimated, show: Format = number) -> str:
    return f"95% CI [{show(row.conf_low)}, {show(row.conf_high)}]"


def tested(row: Test, symbol: str = "b", show: Format = number) -> str:
    """As in "OR = 1.90, 95% CI [1.52, 2.37], z = 5.60, p < .001", with the corrected p-value."""
    parts = [f"{symbol} = {show(row.estimate)}", interval(row, show)]
    if row.estimate is not None and row.std_error and row.p_adjusted is not None:
        name = f"t({number(row.df, 1)})" if row.df and isfinite(row.df) else "z"
        parts += [f"{name} = {number(row.estimate / row.std_error)}", p_equals(row.p_adjusted)]
    return ", ".join(parts)


def italics(text: str) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a statistical symbol."""
    return [(piece, at % 2 == 1) for at, piece in enumerate(_SYMBOL.split(text))]
