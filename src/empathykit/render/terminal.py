"""A table as plain text, for a command's output."""

from empathykit.render.document import Row, Table


def aligned(table: Table[Row]) -> str:
    rows = [[c.title for c in table.columns], *([c for c, _ in row] for row in table.cells())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if column.is_text else cell.rjust(width)
            for cell, width, column in zip(row, widths, table.columns, strict=True)
        )
        for row in rows
    )
    return "\n".join([table.caption, *(f"  {line}".rstrip() for line in lines), *table.footnotes()])
