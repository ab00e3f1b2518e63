"""Finds the ratings in a table: one to a row, or a column for each rater or each dimension."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from empathykit.analysis.agreement.scales import HOW_TO_DECLARE, Scales
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold

FLAGS = {"simulated": False, "excluded": False, "example": False, "higher_is_better": True}
ROLES = {
    "rater": ("rater", "rater_id", "annotator", "annotator_id", "coder", "worker", "worker_id"),
    "item": (
        *("item", "item_id", "conversation_id", "conv_id", "dialogue_id", "dialog_id"),
        *("response_id", "id", "conversation", "dialogue", "unit", "subject", "target"),
    ),
    "rating": ("rating", "score", "value", "label"),
    "dimension": ("dimension", "subcomponent", "criterion"),
    "group": ("group", "rater_group"),
    **{name: (name,) for name in ("source", "rater_kind", *FLAGS)},
}
HEADINGS = [name for names in ROLES.values() for name in names]
# The kit's own tables have these, and a saved data frame its row numbers.
_NEVER_RATINGS = re.compile(r"|index|unnamed\d+|words|teq|seconds|position|refusal|truncated")
_ID = re.compile(r"[\W_]id$", re.IGNORECASE)
_OF_A_RATER = ("group", "rater_kind")
_TWO_NAMES = (re.compile(r"(.+?)[_ .:]+(.+)"), re.compile(r"(.+)[_ .:]+(.+)"))
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "-", ".", "\N{EN DASH}", "\N{EM DASH}")


def is_summary(name: str) -> bool:
    """Whether a row or column of this name was computed from the others, as in a spreadsheet."""
    return fold(name) in ("total", "grandtotal", "sum", "mean", "average", "avg", "median", "sd")


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


@dataclass(frozen=True)
class Layout:
    roles: dict[str, int]
    columns: list[int]  # those that hold ratings
    headed_by: str | None  # "rater" or "dimension": what those columns' names say
    ignored: list[str]

    def cells(self, table: Table) -> Iterator[tuple[int, int]]:
        """The row and column of each rating."""
        for at, row in enumerate(table.rows):
            yield from ((at, column) for column in self.columns if not is_missing(row[column]))


def layout_of(table: Table, scales: Scales) -> Layout:
    roles = {role: at for role, names in ROLES.items() if (at := table.find(names)) is not None}
    if "rater" in roles:
        table.require(ROLES["item"])
        if "rating" in roles:
            return Layout(roles, [roles["rating"]], None, _unread(table, roles))
    headed_by = "dimension" if "rater" in roles else "rater"
    if headed_by == "rater" and "rating" in roles:
        table.require(ROLES["rater"])
    if headed_by in roles:
        table.require(ROLES["rating"])
    columns = [at for at in _others(table, roles) if _holds_ratings(table, at, scales)]
    if headed_by == "rater":  # these could only describe a row's rater, and the row has several
        roles = {role: at for role, at in roles.items() if role not in _OF_A_RATER}
    if headed_by == "dimension":  # a rubric says which columns are meant, if it names any
        columns = [at for at in columns if scales.may_have(table.header[at])] or columns
    if len(columns) < (2 if headed_by == "rater" else 1):
        raise EmpathyKitError(
            f"{table.name} has {'only one column' if columns else 'no columns'} of ratings; its "
            f"columns are {listing(table.header)}. It needs rater, item and rating columns, or "
            f"item and a column for each rater. Are the ratings words? {HOW_TO_DECLARE}"
        )
    for at in columns:
        table.find([table.header[at]])  # refuses a repeated name
    if headed_by == "rater" and "dimension" not in roles:
        _refuse_grid(table, [table.header[at] for at in columns])
    ignored = [table.header[at] for at in _others(table, roles) if at not in columns]
    return Layout(roles, columns, headed_by, ignored)


def _others(table: Table, roles: dict[str, int]) -> list[int]:
    return [
        at
        for at, title in enumerate(table.header)
        if at not in roles.values() and not _NEVER_RATINGS.fullmatch(fold(title))
    ]


def _unread(table: Table, roles: dict[str, int]) -> list[str]:
    """The other columns that differ between rows which are taken to be about one response."""
    keys = [roles[role] for role in ("item", "source") if role in roles]
    responses = [tuple(row[key] for key in keys) for row in table.rows]
    count = len(set(responses))
    return [
        table.header[at]
        for at in _others(table, roles)
        if len(set(zip(responses, (row[at] for row in table.rows), strict=True))) > count
    ]


def _holds_ratings(table: Table, column: int, scales: Scales) -> bool:
    """One stray word must be an error, and not the end of a rater."""
    if is_summary(title := table.header[column]) or _ID.search(title):
        return False
    cells = [row[column] for row in table.rows if not is_missing(row[column])]
    readable = {cell: scales.could_be_rating(cell) for cell in set(cells)}
    return 5 * sum(readable[cell] for cell in cells) > len(cells)


def _refuse_grid(table: Table, titles: list[str]) -> None:
    """Columns such as ann_warmth, ann_tact, bob_warmth and bob_tact are not four raters."""
    for pattern in _TWO_NAMES:
        parts = [match.groups() for title in titles if (match := pattern.fullmatch(title))]
        if len(parts) < len(titles) or any(len(own) < 2 or own.isdigit() for _, own in parts):
            continue
        firsts, seconds = (len(set(side)) for side in zip(*parts, strict=True))
        if min(firsts, seconds) > 1 and firsts * seconds == len(titles):
            raise EmpathyKitError(
                f"{table.name}: the columns {listing(titles, 4)} each seem to name a rater and a "
                "dimension. Give each dimension rows of its own, named in a 'dimension' column."
            )
