"""Finds the ratings in a table: one to a row, or a column for each rater or each dimension."""

import re

from empathykit.analysis.agreement.scales import HOW_TO_DECLARE, Scales
from empathykit.analysis.ratings.long import Layout
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.roles import BARE_NAMES

FLAGS = {"simulated": False, "excluded": False, "example": False, "higher_is_better": True}
ROLES = BARE_NAMES | {name: [name] for name in ("rater_kind", *FLAGS)}
HEADINGS = [name for names in ROLES.values() for name in names]
# The kit's own tables have these, and a saved data frame its row numbers.
_NEVER_RATINGS = re.compile(r"|index|unnamed\d+|words|teq|seconds|position|refusal|truncated")
_ID = re.compile(r"[\W_]id$", re.IGNORECASE)
_OF_A_RATER = ("group", "rater_kind")
_TWO_NAMES = (re.compile(r"(.+?)[_ .:]+(.+)"), re.compile(r"(.+)[_ .:]+(.+)"))


def is_summary(name: str) -> bool:
    """Whether a row or column of this name was computed from the others, as in a spreadsheet."""
    return fold(name) in ("total", "grandtotal", "sum", "mean", "average", "avg", "median", "sd")


def layout_of(table: Table, scales: Scales) -> Layout:
    roles = {role: at for role, names in ROLES.items() if (at := table.find(names)) is not None}
    if "rater" in roles:
        table.require(ROLES["item"])
        if "rating" in roles:
            return Layout(roles, [roles["rating"]])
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
    return Layout(roles, columns, headed_by)


def _others(table: Table, roles: dict[str, int]) -> list[int]:
    return [
        at
        for at, title in enumerate(table.header)
        if at not in roles.values() and not _NEVER_RATINGS.fullmatch(fold(title))
    ]


def unread(table: Table, layout: Layout) -> list[str]:
    """The columns with no role. In a long table, only those that differ within a response."""
    roles = layout.roles
    if layout.headed_by:
        return [table.header[at] for at in _others(table, roles) if at not in layout.ratings]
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
    cells = [row[column] for row in table.rows if not scales.is_unrated(row[column])]
    readable = {cell: scales.could_be_rating(cell) for cell in set(cells)}
    return 5 * sum(readable[cell] for cell in cells) > len(cells)


def _refuse_grid(table: Table, titles: list[str]) -> None:
    """Columns such as ann_warmth, ann_tact, bob_warmth and bob_tact are not four raters."""
    for pattern in _TWO_NAMES:
        parts = [match.groups() for title in titles if (match := pattern.fullmatch(title))]
        if len(parts) < len(titles) or any(len(end) < 2 or end.isdigit() for _, end in parts):
            continue
        firsts, seconds = (len(set(side)) for side in zip(*parts, strict=True))
        if min(firsts, seconds) > 1 and firsts * seconds == len(titles):
            raise EmpathyKitError(
                f"{table.name}: the columns {listing(titles, 4)} each seem to name a rater and a "
                "dimension. Give each dimension rows of its own, named in a 'dimension' column."
            )
