"""A table as LaTeX, for a document that loads booktabs and longtable."""

import re
from dataclasses import replace
from textwrap import fill

from empathykit.render.document import Column, Row, Table

_COMMANDS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # or a row's end would take them for its own
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "\N{NO-BREAK SPACE}": "~",
    "\N{MINUS SIGN}": "$-$",
    "\N{DAGGER}": r"\dag{}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{GREEK SMALL LETTER CHI}": r"$\chi$",
    "\N{GREEK SMALL LETTER ETA}": r"$\eta$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
}
_LINE, _GAP, _WRAPPED, _NARROWEST = 80, 3, 22, 8  # in characters
# pdfLaTeX stops at a character that it has no glyph for, so such a one prints as its code point.
_FALLBACK = (
    r"\expandafter\providecommand\csname u8:\detokenize{%(mark)s}\endcsname{{[}U+%(code)04X{]}}"
)


def escaped(text: str) -> str:
    line = re.sub(r"[\x00-\x20\x7f]+", " ", text).strip()
    return re.sub("-(?=-)", "-{}", line.translate(str.maketrans(_COMMANDS)))


def table(block: Table[Row], subject: str) -> str:
    """`subject` begins the caption, since the table will stand away from its section."""
    if sum(_widths(block)) > _LINE:
        block = replace(block, columns=[_narrowed(column, block) for column in block.columns])
    titles = (_cell(column.title, False, column, "b") for column in block.columns)
    header = " & ".join(titles) + r" \\ \midrule"
    rows = [
        " & ".join(_cell(*cell, column) for cell, column in zip(row, block.columns, strict=True))
        + r" \\"
        for row in block.cells()
    ]
    caption = " ".join([f"{subject}.", block.caption, *block.footnotes()])
    lines = [
        f"\\begin{{longtable}}{{{_layout(block)}}}",
        f"\\caption{{{escaped(caption)}}}",
        f"\\label{{tab:{block.name}}} \\\\",
        f"\\toprule {header} \\endfirsthead",
        f"\\toprule {header} \\endhead",
        r"\bottomrule \endfoot",
        *rows,
        r"\end{longtable}",
        r"\endgroup",
    ]
    marks = sorted({mark for line in lines for mark in line if not mark.isascii()})
    fallbacks = [_FALLBACK % {"mark": mark, "code": ord(mark)} for mark in marks]
    start = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begingroup\small\setlength{\tabcolsep}{4pt}",
    ]
    return "\n".join([*start, *fallbacks, *lines]) + "\n"


def _cell(text: str, bold: bool, column: Column[Row], level: str = "t") -> str:
    lines = [escaped(line) for line in ([text] if column.is_text else text.split("\n"))]
    if bold:
        lines[0] = f"\\textbf{{{lines[0]}}}"
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{level}]{{@{{}}r@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _narrowed(column: Column[Row], block: Table[Row]) -> Column[Row]:
    """A column of numbers, with its title broken into lines no wider than they are."""
    if column.is_text:
        return column
    lines = [line for row in block.rows for line in column.show(row).split("\n")]
    width = max([_NARROWEST, *map(len, lines)])
    return replace(column, title=fill(column.title, width, break_long_words=False))


def _widths(block: Table[Row]) -> list[int]:
    return [
        max(
            len(line) for text in texts for line in ([text] if column.is_text else text.split("\n"))
        )
        + _GAP
        for column in block.columns
        for texts in [[column.title, *map(column.show, block.rows)]]
    ]


def _layout(block: Table[Row]) -> str:
    """Columns of long text become paragraphs, which share what the others leave of the line."""
    widths = _widths(block)
    wraps = [c.is_text and width > _WRAPPED for c, width in zip(block.columns, widths, strict=True)]
    left = _LINE - sum(_GAP if wrap else width for wrap, width in zip(wraps, widths, strict=True))
    share = max(left / _LINE / max(sum(wraps), 1), 0.15)
    paragraph = f"p{{{share:.2f}\\linewidth}}"
    return "".join(
        paragraph if wrap and sum(widths) > _LINE else "l" if column.is_text else "r"
        for column, wrap in zip(block.columns, wraps, strict=True)
    )
