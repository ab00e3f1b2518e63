"""The columns and words that the agreement report's sections share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from empathykit.analysis.agreement.panel import CROWD, EXPERTS
from empathykit.errors import listing
from empathykit.render import keyed_columns as columns
from empathykit.render.document import Blocks, Column, Findings, Folded, Table, Text
from empathykit.render.words import number

_MOST_UNFOLDED = 16
DIMENSION: Column[Findings] = Column("Dimension", lambda row: title(row["dimension"]), is_text=True)
RATER = columns.text("Rater")
ITEMS = columns.figure("Items", "n", 0)


def title(dimension: str) -> str:
    words = dimension.replace("_", " ")
    return words[:1].upper() + words[1:]


def percent(share: float | None) -> str:
    return number(share) if share is None else f"{share:.0%}"


@dataclass(frozen=True)
class Measure(Column[Findings]):
    key: str = ""  # a row says under this key, with `_note`, why a number is missing


def coefficient(
    heading: str, key: str, show: Callable[[float | None], str] = number, bold: bool = False
) -> Measure:
    """A value over its interval. With `bold`, it is so where the interval leaves out zero."""

    def cell(row: Findings) -> str:
        if row[key] is None:
            return "undefined"
        low, high = row.get(f"{key}_low"), row.get(f"{key}_high")
        return show(row[key]) + ("" if low is None else f"\n[{show(low)}, {show(high)}]")

    return Measure(heading, cell, is_bold=lambda row: bold and side(row, key) != 0, key=key)


def side(row: Findings, key: str) -> int:
    """1 where the interval lies above zero, -1 where below, and otherwise 0."""
    low, high = row[f"{key}_low"], row[f"{key}_high"]
    return 0 if low is None else int(low > 0) - int(high < 0)


def table(
    results: Findings,
    name: str,
    caption: str,
    shown: Sequence[Column[Findings]],
    rows: list[Findings],
    folded: bool = False,
) -> Blocks:
    """A table, and why any of its coefficients has no value or no interval."""
    if not rows:
        return
    if len(results["dimensions"]) > 1:  # in the first column, since the tables are wide
        first, *rest = shown
        heading = f"Dimension: {first.title.lower()}"
        both: Column[Findings] = Column(
            heading, lambda row: f"{DIMENSION.show(row)}:\n{first.show(row)}", True
        )
        shown = [both, *rest]
    folded = folded or len(rows) > _MOST_UNFOLDED
    yield Table(name, caption, shown, rows, folded=folded)
    if (notes := list(explained(shown, rows))) and folded:
        yield Folded("Why some of those cells have no number or no interval", notes)
    else:
        yield from notes


def explained(shown: Sequence[Column[Findings]], rows: list[Findings]) -> Iterator[Text]:
    found: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        who = " with ".join(c.show(row).replace("\n", " ") for c in shown[:2] if c.is_text)
        for column in shown:
            if isinstance(column, Measure) and (reason := row[f"{column.key}_note"]):
                found[reason].append((column.title, who))
    for reason, cells in found.items():
        headings, places = map(dict.fromkeys, zip(*cells, strict=True))
        yield Text(f"{title(reason)} ({listing(places, 4)}).", "small", f"{listing(headings)}.")


def judge_called(name: str) -> str:
    """At the start of a sentence."""
    return f"The judge {name}" if name.casefold() != "judge" else "The judge"


def references(results: Findings) -> list[str]:
    return sorted({own["reference"] for own in results["dimensions"]} - {None}, reverse=True)


def people(results: Findings) -> str:
    """What to call those against whom the others are measured."""
    if results["simulated"]:
        return "simulated raters"
    return "experts" if references(results) == [EXPERTS] else "people"


def one_of(results: Findings) -> str:
    return {"people": "one person"}.get(people(results), f"one {people(results)[:-1]}")


def consensus(results: Findings) -> str:
    kinds = {EXPERTS: "the experts' median", CROWD: "people's mean"}
    if results["simulated"]:
        kinds[CROWD] = "the simulated crowd's mean"
    return " or, without experts, ".join(kinds[group] for group in references(results))


def by_rater(rows: list[Findings], key: str = "rater") -> dict[str, list[Findings]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return dict(groups)
