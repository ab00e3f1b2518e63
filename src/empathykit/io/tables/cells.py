"""What one cell means: nothing, a number, a truth value or an id. Every reader asks here."""

import re
from math import isfinite
from unicodedata import normalize

FORMULA_STARTS = ("=", "+", "-", "@")

# As R, Excel, pandas and databases write it. Case matters, since Na and Nan are people's names.
_NO_NAME = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
# People type these too. "None" is not among them, since it may be a scale's lowest point.
MISSING = {mark.casefold() for mark in _NO_NAME} | {"n.a.", "missing", "?", ".", "-", "--"}
MISSING |= {"\N{EN DASH}", "\N{EM DASH}"}

# Excel writes these in the language that it runs in.
TRUE = {"true", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "yes"}
FALSE = {"false", "0", "0.0", "falsch", "faux", "falso", "onwaar", "no"}

DECIMAL_MARKS = ("point", "comma")
_GROUPING = {"point": "[, ']", "comma": "[. ']", None: "(?!)"}  # the last matches nothing
_DECIMAL = {"point": r"\.", "comma": ",", None: "[.,]"}
_NUMBER = r"[+-]?((\d+|[1-9]\d{{0,2}}({0}\d{{3}})+)({1}\d*)?|{1}\d+)([eE][+-]?\d{{1,3}})?"
_NUMBERS = {mark: re.compile(_NUMBER.format(_GROUPING[mark], _DECIMAL[mark])) for mark in _DECIMAL}
_LONGEST_NUMBER = 1000  # characters; searching a long text for a number is slow
_PLAIN_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{FULLWIDTH FULL STOP}": ".",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    }
)


def fold(name: str) -> str:
    """A column name without the differences that people do not mean: `Item ID` is `item_id`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def tidy(text: str) -> str:
    """A cell without the spaces around it, the invisible ones included."""
    return text.strip().strip("\u200b\ufeff").strip()


def unguarded(cell: str) -> str:
    """A text as it was before `csv_text` put an apostrophe in front of it."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def is_missing(cell: str) -> bool:
    """Whether a cell that should hold a value says that there is none."""
    return cell.casefold() in MISSING


def is_missing_name(cell: str) -> bool:
    """The same for an id or a factor's level, which may well be `-` or `Nan`."""
    return cell in _NO_NAME


def truth(cell: str) -> bool | None:
    word = cell.casefold()
    return word in TRUE if word in TRUE or word in FALSE else None


def number(cell: str, decimal: str | None = None) -> float | None:
    """The number in a cell. Thousands may be grouped only where the `decimal` mark is known."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    text = cell.translate(_PLAIN_SIGNS)
    if not _NUMBERS[decimal].fullmatch(text):
        return None
    value = float(re.sub(_GROUPING[decimal], "", text).replace(",", "."))
    return value if isfinite(value) else None


def whole_number(cell: str) -> int | None:
    """However a spreadsheet wrote it: 2, 2.0, 2,00 or 2E+00. Longer runs of digits are ids."""
    value = number(cell)
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e15 else None


def could_be_thousands(cell: str, delimiter: str | None) -> bool:
    """1,234 could. 1.234 could only where semicolons suggest a country that writes them so."""
    point, comma = (number(cell, mark) for mark in DECIMAL_MARKS)
    return None not in (point, comma) and point != comma and ("," in cell or delimiter == ";")


def plain_id(cell: str) -> str:
    """An id without what saving it added. A column of numbers with a gap is saved as 1.0, 2.0."""
    text = unguarded(tidy(normalize("NFKC", cell)))
    whole = re.fullmatch(r"(\d+)[.,]0+", text)
    return whole[1] if whole else text


def id_key(cell: str) -> str:
    """Two cells with the same key name the same rater, item or source."""
    return plain_id(cell).casefold().removesuffix(".")


def spelling(cell: str) -> str:
    """A label or code without the differences that people and spreadsheets do not mean."""
    whole = whole_number(key := plain_id(cell).casefold())
    return " ".join(key.split()) if whole is None else str(whole)
