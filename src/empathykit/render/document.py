"""A report as a list of blocks. All text in them is plain, and each format escapes it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from matplotlib.figure import Figure

Row = TypeVar("Row", contravariant=True)


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""  # a section has one, and a subsection none


@dataclass(frozen=True)
class Text:
    text: str
    # "paper" is text for a manuscript, whose statistical symbols are set in italics.
    style: Literal["plain", "small", "aside", "warning", "quote", "answer", "paper"] = "plain"
    lead: str = ""  # in bold, before the text


@dataclass(frozen=True)
class Points:
    points: list[str]


@dataclass(frozen=True)
class Links:
    folders: dict[str, str]  # another report's folder, from this one's -> the link's text


@dataclass(frozen=True)
class Link:
    text: str
    file: str  # another file of the report's folder, with or without a #place


@dataclass(frozen=True)
class Folded:
    """Blocks that open from one line of the page. In print and in Markdown they are open."""

    summary: str
    blocks: Sequence["Block"]
    about: str = ""  # for the captions of its tables, where they stand away from the page


@dataclass(frozen=True)
class FirstScreen:
    """A page's first block, which fills a laptop's screen. Its figure stands beside the rest."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Image:
    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    show: Callable[[Row], str]
    is_text: bool = False
    is_bold: Callable[[Row], bool] = lambda _: False
    footnote: str = ""  # shown if some cell ends with its first character


@dataclass(frozen=True)
class Table(Generic[Row]):
    """Its CSV file holds `records`, unrounded, or else the rows."""

    name: str
    caption: str
    columns: Sequence[Column[Row]]
    rows: Sequence[Row]
    records: Sequence[object] | None = None
    folded: bool = False

    def cells(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is bold."""
        return [[(c.show(row), c.is_bold(row)) for c in self.columns] for row in self.rows]

    def footnotes(self) -> list[str]:
        marked = (
            column.footnote
            for column in self.columns
            if column.footnote
            and any(column.show(r).endswith(column.footnote[0]) for r in self.rows)
        )
        return list(dict.fromkeys(marked))


Block = Heading | Text | Points | Links | Link | Folded | FirstScreen | Image | Table[Any]
Blocks = Iterable[Block]


def unfolded(blocks: Blocks) -> Iterator[Block]:
    """Every block in order, each fold followed by what it holds."""
    for block in blocks:
        yield block
        if isinstance(block, Folded | FirstScreen):
            yield from unfolded(block.blocks)


def tables(
    blocks: Blocks, within: Sequence[str] = ("Findings",)
) -> Iterator[tuple[Table[Any], str]]:
    """Every table, with the headings that it stands under. A heading ends with its fold."""
    headings = within
    for block in blocks:
        match block:
            case Heading(text, anchor) if anchor:
                headings = within = [text]
            case Heading(text):
                headings = [*within, text]
            case Folded(_, inner, about):
                yield from tables(inner, [*headings, about] if about else headings)
            case FirstScreen(inner):
                yield from tables(inner, headings)
            case Table():
                yield block, ": ".join(heading.rstrip("?") for heading in headings)


def left_out(reason: str) -> Text:
    return Text(reason, "aside", "Not tested.")
