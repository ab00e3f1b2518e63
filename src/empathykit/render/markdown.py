"""The report as GitHub-flavoured Markdown, with its figures in files beside it."""

from empathykit.render.apa import italics
from empathykit.render.document import (
    Block,
    FirstScreen,
    Folded,
    Heading,
    Image,
    Link,
    Links,
    Points,
    Row,
    Table,
    Text,
)
from empathykit.render.escaping import escaped


def document(title: str, blocks: list[Block]) -> str:
    return "\n\n".join([f"# {escaped(title)}", *map(_block, blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, anchor):
            return f"{'##' if anchor else '###'} {escaped(text)}"
        case Text(text, "paper"):
            pieces = italics(escaped(text))
            return "> " + "".join(f"*{part}*" if is_symbol else part for part, is_symbol in pieces)
        case Text(text, style, lead):
            start = "" if style in ("plain", "small", "answer") else "> "
            return start + (f"**{escaped(lead)}** " if lead else "") + escaped(text)
        case Points(points):
            return "\n".join(f"- {escaped(point)}" for point in points)
        case Links(folders):
            return "\n".join(f"- [{escaped(text)}]({at}/report.md)" for at, text in folders.items())
        case Link(text, file):
            return f"[{escaped(text)}]({file})"
        case Folded(summary, blocks):
            return "\n\n".join([f"**{escaped(summary)}**", *map(_block, blocks)])
        case FirstScreen(blocks):
            return "\n\n".join(map(_block, blocks))
        case Image(name, caption):
            return f"![{name}](figures/{name}.png)\n\n*{escaped(caption)}*"
        case Table():
            return _table(block)


def _table(table: Table[Row]) -> str:
    lines = [
        [escaped(column.title) for column in table.columns],
        [":--" if column.is_text else "--:" for column in table.columns],
        *(
            [f"**{escaped(text)}**" if bold else escaped(text) for text, bold in row]
            for row in table.cells()
        ),
    ]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"*{escaped(table.caption)}*", body, *map(escaped, table.footnotes())])
