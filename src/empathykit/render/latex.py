"""A table as LaTeX, for a document that loads booktabs and longtable."""

import re
from dataclasses import dataclass
from itertools import takewhile
from textwrap import fill

from empathykit.render.document import Row, Table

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
_LINE, _GAP, _WRAPPED, _NARROWEST = 73, 2, 16, 8  # in digits' widths, on an article's page
_WIDTHS = dict.fromkeys(" .,:;'()-iljft|", 0.7) | dict.fromkeys("mw%+<>=~\N{MINUS SIGN}", 1.7)
# pdfLaTeX stops at a character that it has no glyph for, so such a one prints as its code point.
_FALLBACK = (
    r"\expandafter\providecommand\csname u8:\detokenize{%(mark)s}\endcsname{{[}U+%(code)04X{]}}"
)


def escaped(text: str) -> str:
    line = re.sub(r"[\x00-\x20\x7f]+", " ", text).strip()
    return re.sub("-(?=-)", "-{}", line.translate(str.maketrans(_COMMANDS)))


@dataclass(frozen=True)
class _Column:
    cells: list[tuple[str, bool]]  # the title first, each with whether it is bold
    is_text: bool

    @property
    def width(self) -> float:
        lines = (line for text, _ in self.cells for line in self.lines(text))
        return max(map(_width, lines)) + _GAP

    @property
    def least(self) -> float:
        """Text can wrap, and numbers cannot."""
        return min(self.width, _WRAPPED) if self.is_text else self.width

    def lines(self, text: str) -> list[str]:
        return [text] if self.is_text else text.split("\n")

    def narrowed(self) -> "_Column":
        """Numbers with their intervals below them, and the title broken to their width."""
        if self.is_text:
            return self
        (title, _), *rest = self.cells
        rest = [(text.replace(" (", "\n("), bold) for text, bold in rest]
        lines = (line for text, _ in rest for line in text.split("\n"))
        words = (word[:_WRAPPED] for word in re.split("(?<=-)| ", title))
        longest = max(_NARROWEST, *map(len, (*lines, *words)))
        return _Column([(fill(title, longest), False), *rest], is_text=False)


def table(block: Table[Row], subject: str) -> str:
    """`subject` begins the caption, since the table will stand away from its section.

    A table that is too wide for the page even with its text wrapped is continued below.
    """
    rows = block.cells()
    columns = [
        _Column([(column.title, False), *(row[at] for row in rows)], column.is_text)
        for at, column in enumerate(block.columns)
    ]
    if sum(column.width for column in columns) > _LINE:
        columns = [column.narrowed() for column in columns]
    caption = escaped(" ".join([f"{subject}.", block.caption, *block.footnotes()]))
    heading = f"\\caption{{{caption}}}\n\\label{{tab:{block.name}}} \\\\"
    lines = []
    for part in _parts(columns):
        lines += _longtable(part, heading)
        heading = r"\caption[]{(continued)} \\"
        lines.append(r"\addtocounter{table}{-1}")
    lines[-1] = r"\endgroup"
    marks = sorted({mark for line in lines for mark in line if not mark.isascii()})
    fallbacks = [_FALLBACK % {"mark": mark, "code": ord(mark)} for mark in marks]
    start = [
        r"% Needs \usepackage{booktabs,longtable}",
        r"\begingroup\small\setlength{\tabcolsep}{4pt}",
    ]
    return "\n".join([*start, *fallbacks, *lines]) + "\n"


def _width(text: str) -> float:
    """In digits' widths, about. A character with no glyph prints as its code point."""
    return sum(
        _WIDTHS.get(mark) or (1.6 if mark.isupper() else 1 if ord(mark) < 0x2300 else 9)
        for mark in text
    )


def _parts(columns: list[_Column]) -> list[list[_Column]]:
    """Each begins with the columns of text that name the rows."""
    names = [columns[0], *takewhile(lambda column: column.is_text, columns[1:2])]
    parts = [list(names)]
    for column in columns[len(names) :]:
        if len(parts[-1]) > len(names) and sum(c.least for c in (*parts[-1], column)) > _LINE:
            parts.append(list(names))
        parts[-1].append(column)
    return parts


def _longtable(columns: list[_Column], heading: str) -> list[str]:
    spare = max(_LINE - sum(column.least for column in columns), 0)
    wanted = sum(column.width - column.least for column in columns)
    layout, cells = "", []
    for column in columns:
        if wanted > spare and column.width > column.least:
            width = column.least + (column.width - column.least) * spare / wanted - _GAP
            layout += f"p{{{width / _LINE:.3f}\\linewidth}}"
            cells.append([_paragraph(text, bold, width) for text, bold in column.cells])
        else:
            layout += "l" if column.is_text else "r"
            cells.append([_cell(*cell, column, not at) for at, cell in enumerate(column.cells)])
    header, *rows = (" & ".join(row) + r" \\" for row in zip(*cells, strict=True))
    return [
        f"\\begin{{longtable}}{{{layout}}}",
        heading,
        f"\\toprule {header} \\midrule \\endfirsthead",
        f"\\toprule {header} \\midrule \\endhead",
        r"\bottomrule \endfoot",
        *rows,
        r"\end{longtable}",
    ]


def _paragraph(text: str, bold: bool, width: float) -> str:
    """Ragged, and a word that is wider than the column may break anywhere."""
    words = (
        r"\allowbreak{}".join(map(escaped, word)) if _width(word) > width else escaped(word)
        for word in text.split()
    )
    body = " ".join(words)
    return r"\setlength{\rightskip}{0pt plus 1fil}" + (f"\\textbf{{{body}}}" if bold else body)


def _cell(text: str, bold: bool, column: _Column, is_title: bool) -> str:
    lines = [escaped(line) for line in column.lines(text)]
    if bold:
        lines[0] = f"\\textbf{{{lines[0]}}}"
    if len(lines) == 1:
        return lines[0]
    start = rf"\begin{{tabular}}[{'b' if is_title else 't'}]{{@{{}}r@{{}}}}"
    return start + r"\\".join(lines) + r"\end{tabular}"
