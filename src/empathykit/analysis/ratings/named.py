"""The columns of a table that have a role: by --column, or else by their names."""

from collections.abc import Collection, Sequence

from empathykit.analysis.ratings.options import Reading
from empathykit.analysis.ratings.scales import Scales
from empathykit.analysis.ratings.strays import holds_ratings, is_bookkeeping, rated_cells
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import is_missing_name
from empathykit.io.tables.filters import matches
from empathykit.io.tables.headings import is_model, words_in
from empathykit.io.tables.roles import BARE_NAMES, EXPORT_NAMES
from empathykit.study.settings import require_name

MAIN = ("rater", "item", "source", "rating")
_SEVERAL = ("rating", "ignore")
_ROW_IDS = ("id", "responseid")


def declared_columns(
    table: Table, reading: Reading, optional: Collection[str], scales: Scales
) -> dict[str, list[int]]:
    """Those that --column names, by role."""
    known = list(dict.fromkeys([*MAIN, "ignore", "prompt", "text", *optional]))
    declared: dict[str, list[int]] = {}
    for given, names in (reading.columns or {}).items():
        role = require_name(given, known, f"--column: there is no role '{given}'.")
        found = [
            at
            for name in ([names] if isinstance(names, str) else names)
            for at in matching(table, name, scales if role == "rating" else None)
        ]
        declared[role] = list(dict.fromkeys(found))
        if len(declared[role]) > 1 and role not in _SEVERAL:
            raise EmpathyKitError(f"--column names several columns as the {role}. Name one.")
    ignored = declared.get("ignore", [])
    taken = [at for role in declared if role not in _SEVERAL for at in declared[role]]
    if "rating" in declared:
        declared["rating"] = [at for at in declared["rating"] if at not in (*ignored, *taken)]
    return declared


def matching(table: Table, name: str, scales: Scales | None = None) -> list[int]:
    """With `scales`, a `*` stands only for columns that may hold ratings."""
    if name in table.header or "*" not in name:
        exact = table.header.count(name) == 1
        return [table.header.index(name) if exact else table.require([name], "Correct --column.")]
    found = [at for at, title in enumerate(table.header) if matches(name, title)]
    if scales:
        found = [at for at in found if not is_bookkeeping(table.header[at])]
        found = [at for at in found if holds_ratings(table, at, scales)]
    if not found:
        raise table.absent(name, "Correct --column.")
    return found


def roles_in(
    table: Table, declared: dict[str, list[int]], optional: Collection[str], scales: Scales
) -> dict[str, int]:
    """Role -> its column."""
    roles = {role: found[0] for role, found in declared.items() if role not in _SEVERAL and found}
    taken = {at for found in declared.values() for at in found}
    folded = list(map(fold, table.header))

    def find(role: str, names: Sequence[str]) -> int | None:
        if role in ("prompt", "text"):  # a repeat of these is no reason to refuse the ratings
            names = [name for name in names if folded.count(fold(name)) == 1]
        columns = (table.find([name]) for name in ([] if role in declared else names))
        free = (at for at in columns if at is not None and at not in (*taken, *roles.values()))
        return next(free, None)

    for role in dict.fromkeys(("rater", "rating", "item", *optional, "prompt")):
        if role != "condition" and (at := find(role, BARE_NAMES.get(role, [role]))) is not None:
            roles[role] = at
    is_answer = "rating" in roles and fold(table.header[roles["rating"]]) == "answer"
    if is_answer and not holds_ratings(table, roles["rating"], scales):
        del roles["rating"]
    if (
        "prompt" not in roles
        and (at := find("prompt", [*filter(_is_prompt, table.header)])) is not None
    ):
        roles["prompt"] = at
    is_subject = "item" in roles and fold(table.header[roles["item"]]) == "subject"
    if is_subject and "rater" not in roles and "rating" in roles and "prompt" in roles:
        roles["rater"] = roles.pop("item")
    at = None if "rater" in roles else find("rater", EXPORT_NAMES["rater"])
    if at is not None and ("rating" in (*roles, *declared) or _rates(table, at, roles)):
        roles["rater"] = at
    at = find("source", BARE_NAMES["source"])
    if at is not None and _is_source(table, at, roles, scales):
        roles["source"] = at
    if "condition" in optional and (at := find("condition", ["condition"])) is not None:
        roles["condition"] = at
    if "guess" in roles and "guess" not in declared:
        is_graded = len(rated_cells(table, roles["guess"], scales)) > 2
        if is_graded and holds_ratings(table, roles["guess"], scales):
            del roles["guess"]
    at = find("text", BARE_NAMES["text"])
    if at is not None and "source" in roles and not holds_ratings(table, at, scales):
        roles["text"] = at
    return roles


def _is_prompt(title: str) -> bool:
    """As `Patient question` and `Prompt text` are, and `Question type` is not."""
    words = [word for word in words_in(title) if word != "text"]
    return 0 < len(words) < 4 and words[-1] in BARE_NAMES["prompt"]


def _rates(table: Table, participant: int, roles: dict[str, int]) -> bool:
    """Whether several participants have a row for one item. If not, they are what was rated."""
    item = roles.get("item", roles.get("prompt"))
    return item is not None and distinct(table, participant, item) > distinct(table, item) > 1


def _is_source(table: Table, column: int, roles: dict[str, int], scales: Scales) -> bool:
    """A column such as `model` may instead hold a model's ratings, or say which model rated."""
    if fold(table.header[column]) == "source":
        return True
    if any(is_missing_name(row[column]) for row in table.rows):
        return False
    if "rater" not in roles:
        return "rating" in roles or not holds_ratings(table, column, scales)
    rater, kind = roles["rater"], roles.get("rater_kind")
    if distinct(table, rater, column) > distinct(table, rater):
        return True
    rows = {row[rater]: row for row in table.rows}.values()
    of_judges = [
        row[column]
        for row in rows
        if (is_model(row[rater]) if kind is None else fold(row[kind]) == "llm")
    ]
    return not of_judges or len(set(of_judges)) < len(of_judges)


def prompts_name_items(table: Table, roles: dict[str, int]) -> bool:
    """They do where there is no id, or one that only numbers the rows while the prompts repeat."""
    if "prompt" not in roles or "item" not in roles:
        return "prompt" in roles
    item, rows = roles["item"], len(table.rows)
    if fold(table.header[item]) not in _ROW_IDS:
        return False
    return distinct(table, item) == rows > distinct(table, roles["prompt"])


def holds_prompts(table: Table, roles: dict[str, int], scales: Scales) -> bool:
    """Beside the items, a column of that name may instead be a factor, or hold ratings."""
    if "prompt" not in roles or "item" not in roles:
        return "prompt" in roles
    varies = 2 * distinct(table, roles["prompt"]) > distinct(table, roles["item"])
    return varies and not holds_ratings(table, roles["prompt"], scales)


def distinct(table: Table, *columns: int) -> int:
    return len({tuple(row[at] for at in columns) for row in table.rows})
