"""The columns and words that the agreement report's sections share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from empathykit.analysis.agreement.panel import CROWD, EXPERTS
from empathykit.analysis.agreement.results import Agreement, Measure, Pair, Rater
from empathykit.errors import listing
from empathykit.render import columns
from empathykit.render.document import Blocks, Column, Folded, Row, Table, Text
from empathykit.render.words import capitalised, number


class OnDimension(Protocol):
    @property
    def dimension(self) -> str | None: ...


class OfRater(Protocol):
    @property
    def rater(self) -> str: ...


DimensionRow = TypeVar("DimensionRow", bound=OnDimension)

_MOST_UNFOLDED = 16
RATER: Column[OfRater] = columns.text("Rater", lambda row: row.rater)
ITEMS: Column[Rater | Pair] = columns.figure("Items", lambda row: row.measures.n, 0)


def title(dimension: str) -> str:
    return capitalised(dimension.replace("_", " "))


def with_interval(
    value: float | None, low: float | None, high: float | None, show: columns.Format
) -> str:
    return show(value) if low is None else f"{show(value)}\n[{show(low)}, {show(high)}]"


@dataclass(frozen=True)
class _CoefficientColumn(Column[Row]):
    reason: Callable[[Row], str] = lambda _: ""  # why a cell has no value or no interval


def coefficient(
    heading: str,
    of: Callable[[Row], Measure],
    show: columns.Format = number,
    bold: bool = False,
) -> Column[Row]:
    """A value over its interval. With `bold`, it is so where the interval leaves out zero."""

    def cell(row: Row) -> str:
        found = of(row)
        if found.value is None:
            return "undefined"
        return with_interval(found.value, found.low, found.high, show)

    return _CoefficientColumn(
        heading,
        cell,
        is_bold=lambda row: bold and side(of(row)) != 0,
        reason=lambda row: of(row).note,
    )


def side(found: Measure) -> int:
    """1 where the interval lies above zero, -1 where below, and otherwise 0."""
    if found.low is None or found.high is None:
        return 0
    return int(found.low > 0) - int(found.high < 0)


def table(
    results: Agreement,
    name: str,
    caption: str,
    shown: Sequence[Column[DimensionRow]],
    rows: Sequence[DimensionRow],
    folded: bool = False,
) -> Blocks:
    """A table, and why any of its coefficients has no value or no interval."""
    if not rows:
        return
    if len(results.dimensions) > 1:  # in the first column, since the tables are wide
        first, *rest = shown
        both: Column[DimensionRow] = columns.text(
            f"Dimension: {first.title.lower()}",
            lambda row: f"{title(row.dimension or '')}:\n{first.show(row)}",
        )
        shown = [both, *rest]
    folded = folded or len(rows) > _MOST_UNFOLDED
    yield Table(name, caption, shown, rows, folded=folded)
    if (notes := list(explained(shown, rows))) and folded:
        yield Folded("Why some of those cells have no number or no interval", notes)
    else:
        yield from notes


def explained(shown: Sequence[Column[Row]], rows: Sequence[Row]) -> Iterator[Text]:
    found: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        who = " with ".join(c.show(row).replace("\n", " ") for c in shown[:2] if c.is_text)
        for column in shown:
            if isinstance(column, _CoefficientColumn) and (reason := column.reason(row)):
                found[reason].append((column.title, who))
    for reason, cells in found.items():
        headings, places = map(dict.fromkeys, zip(*cells, strict=True))
        yield Text(f"{title(reason)} ({listing(places, 4)}).", "small", f"{listing(headings)}.")


def judge_called(name: str) -> str:
    """At the start of a sentence."""
    return f"The judge {name}" if name.casefold() != "judge" else "The judge"


def references(results: Agreement) -> list[str]:
    return sorted({d.reference for d in results.dimensions if d.reference}, reverse=True)


def people(results: Agreement) -> str:
    """What to call those against whom the others are measured."""
    if results.simulated:
        return "simulated raters"
    return "experts" if references(results) == [EXPERTS] else "people"


def one_of(results: Agreement) -> str:
    plural = people(results)
    return "one person" if plural == "people" else f"one {plural.removesuffix('s')}"


def consensus(results: Agreement) -> str:
    kinds = {EXPERTS: "the experts' median", CROWD: "people's mean"}
    if results.simulated:
        kinds[CROWD] = "the simulated crowd's mean"
    return " or, without experts, ".join(kinds[group] for group in references(results))


def values(measures: Iterable[Measure]) -> list[float]:
    return [measure.value for measure in measures if measure.value is not None]
