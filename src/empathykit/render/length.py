"""How many words a page shows as it opens, and how it is kept within a limit."""

from empathykit.render.document import (
    Block,
    Blocks,
    FirstScreen,
    Folded,
    Heading,
    Image,
    Link,
    Links,
    Points,
    Table,
    Text,
)

_OPEN = "Show this section"


def words(blocks: Blocks) -> int:
    """Every number counts as a word, and a fold as its one line."""
    return sum(len(text.split()) for block in blocks for text in _shown(block))


def _shown(block: Block) -> list[str]:
    match block:
        case Heading(text, anchor):
            return [text, text] if anchor else [text]  # a section is in the contents too
        case Text(text, _, lead):
            return [lead, text]
        case Points(points):
            return points
        case Links(folders):
            return list(folders.values())
        case Link(text, _) | Folded(text, _) | Image(_, text):
            return [text]
        case FirstScreen(blocks):
            return [text for inner in blocks for text in _shown(inner)]
        case Table():
            if block.folded:
                return [block.caption]
            cells = [text for row in block.cells() for text, _ in row]
            return [block.caption, *(c.title for c in block.columns), *cells, *block.footnotes()]


def folded_to(limit: int, blocks: Blocks) -> list[Block]:
    """Folds the longest sections until the page is short enough. Warnings stay in view."""
    sections: list[list[Block]] = [[]]
    for block in blocks:
        if isinstance(block, Heading) and block.anchor:
            sections.append([])
        sections[-1].append(block)
    savings = {at: words(part) - words(_folded(part)) for at, part in enumerate(sections) if at}
    for at in sorted(savings, key=lambda at: -savings[at]):
        if savings[at] > 0 and sum(map(words, sections)) > limit:
            sections[at] = _folded(sections[at])
    return [block for section in sections for block in section]


def _folded(section: list[Block]) -> list[Block]:
    heading, *body = section
    warnings = [block for block in body if isinstance(block, Text) and block.style == "warning"]
    return [heading, *warnings, Folded(_OPEN, [block for block in body if block not in warnings])]
