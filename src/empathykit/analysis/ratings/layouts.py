"""Finds the ratings in a table: one to a row, or in columns whose headings say whose they are."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from empathykit.analysis.ratings.headed import Names, names_in_headings, no_source, texts_of
from empathykit.analysis.ratings.named import (
    MAIN,
    declared_columns,
    distinct,
    holds_prompts,
    prompts_name_items,
    roles_in,
)
from empathykit.analysis.ratings.options import Reading, Unclear, names_in
from empathykit.analysis.ratings.scales import HOW_TO_DECLARE, Scales, in_usual_order
from empathykit.analysis.ratings.second_factor import is_second_factor
from empathykit.analysis.ratings.strays import (
    ask_about_labels,
    ask_about_odd_columns,
    holds_ratings,
    is_bookkeeping,
    rated_cells,
)
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold

_MOST_TRIED = 50  # columns, in search of one to propose
_OF_A_RATER = ("group", "rater_kind", "teq", "guess")
_OF_A_RESPONSE = ("source_kind", "words", "refusal", "truncated", "text", "guess")


@dataclass(frozen=True)
class Needs:
    """What an analysis takes from a table."""

    optional: Sequence[str]  # roles
    compares_sources: bool  # if not, it compares raters
    raters: Collection[str] = ()  # those that options name


@dataclass(frozen=True)
class Layout:
    """Where in a table the ratings are, and what says whose and of what they are."""

    roles: dict[str, int]  # role -> its column
    ratings: list[int]  # the columns that hold them
    headed: Names = field(default_factory=dict)
    texts: dict[str, int] = field(default_factory=dict)  # source -> the column of its responses


def layout_of(table: Table, reading: Reading, scales: Scales, needs: Needs) -> Layout:
    declared = declared_columns(table, reading, needs.optional, scales)
    roles = roles_in(table, declared, needs.optional, scales)
    stated = names_in(reading.headings)
    chosen = declared.get("rating", [])
    rating = roles.pop("rating", None)
    if "source" in roles and "source" not in declared:
        taken = {rating, *roles.values(), *declared.get("ignore", ())}
        others = [at for at in range(len(table.header)) if at not in taken]
        is_wide = rating is None and len(chosen) != 1
        if is_second_factor(table, roles, others, scales, stated, is_wide):
            roles["condition"] = roles.pop("source")
    items_repeat = "rater" in roles or ("source" in roles and needs.compares_sources)
    if items_repeat and "item" not in declared and prompts_name_items(table, roles):
        roles["item"] = roles["prompt"]
    elif "prompt" not in declared and not holds_prompts(table, roles, scales):
        roles.pop("prompt", None)
    if not stated and (len(chosen) == 1 or rating is not None):
        columns = chosen if rating is None else [rating]
        _require(table, roles, columns, needs)
        return Layout(roles, columns)

    ignored = declared.get("ignore", [])
    ignored += [at for name in reading.kept if (at := table.find([name])) is not None]
    if "rater" not in roles:  # these could only describe a row's rater, and the row has several
        ignored += [roles.pop(role) for role in _OF_A_RATER if role in roles]
    free = [
        at
        for at, title in enumerate(table.header)
        if at not in (*roles.values(), *ignored) and not is_bookkeeping(title)
    ]
    columns = chosen or [at for at in free if holds_ratings(table, at, scales)]
    if not columns or (len(columns) == 1 and "rater" not in roles and not stated):
        raise _too_few(table, columns, free, scales)
    if "rater" in roles and "item" not in roles:
        _require(table, roles, columns, needs)
    _refuse_repeated_headings(table, columns)
    wording = [at for at in free if at not in columns and rated_cells(table, at, scales)]
    if not chosen:
        ask_about_labels(table, columns, wording, scales)
    names = names_in_headings(table, columns, wording, roles, stated, needs.compares_sources)
    if "dimension" in names:  # a rubric says which columns are meant, if it names any
        meant = [at for at, name in names["dimension"].items() if not scales.lacks(name)]
        names = {role: {at: names[role][at] for at in meant or names[role]} for role in names}
    if needs.compares_sources and "source" not in (*roles, *names):
        raise no_source(table, columns, wording, roles)
    columns = list(next(iter(names.values())))
    texts = texts_of(table, wording, set(names.get("source", {}).values()))
    role = "rater" if "rater" in names else next(iter(names))
    if not chosen:
        named = [*needs.raters, *names_in(reading.judges), *(f"*{name}*" for name in texts)]
        ask_about_odd_columns(table, names[role], role, roles, scales, named)
    if "source" in names:
        roles = {role: at for role, at in roles.items() if role not in _OF_A_RESPONSE}
    return Layout(roles, columns, names, texts)


def _require(table: Table, roles: dict[str, int], ratings: Sequence[int], needs: Needs) -> None:
    """Names all the roles that are lacking. For one, it proposes the columns that could have it."""
    wanted = MAIN[:3] if needs.compares_sources else MAIN[:2]
    if not (absent := [role for role in wanted if role not in roles]):
        return
    options = " ".join(f"--column {role}=NAME" for role in absent)
    problem = str(table.absent("' or '".join(absent), f"Add {options}."))
    keys = [roles[role] for role in (*MAIN[:3], "dimension") if role in roles]
    choices = {
        f"'{title}' is the {absent[0]}": ["--column", f"{absent[0]}={title}"]
        for at, title in enumerate(table.header[:_MOST_TRIED] if len(absent) == 1 else ())
        if at not in (*roles.values(), *ratings)
        and distinct(table, *keys, at) == len(table.rows) > distinct(table, at) > 1
    }
    raise Unclear(problem, choices)


def _refuse_repeated_headings(table: Table, columns: Sequence[int]) -> None:
    counts = Counter(fold(table.header[at]) for at in columns)
    for at in columns:
        if (count := counts[fold(table.header[at])]) > 1:
            raise EmpathyKitError(
                f"{table.name} has {count} columns named '{table.header[at]}'. Give each its own "
                "heading. If the headings take two rows, join them into one, as in 'Human R1'."
            )


def _too_few(
    table: Table, columns: Sequence[int], free: Sequence[int], scales: Scales
) -> EmpathyKitError:
    problem = (
        f"{table.name} has {'only one column' if columns else 'no columns'} of ratings; its "
        f"columns are {listing(table.header, 30)}. It needs a rater, an item and a rating, which "
        f"--column ROLE=NAME can name, or a column for each rater. Are the ratings words? "
        f"{HOW_TO_DECLARE}"
    )
    worded = [cells for at in free if in_usual_order(cells := rated_cells(table, at, scales))]
    if labels := in_usual_order({cell for cells in worded for cell in cells}):
        return Unclear(problem, {"these are the labels": ["--scale", ",".join(labels)]})
    return EmpathyKitError(problem)
