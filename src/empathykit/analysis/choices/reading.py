"""Reads a user's table of choices between two replies, from a file or a data frame."""

from collections.abc import Sequence

import pandas as pd

from empathykit.analysis.choices.layouts import ID_NAMES, as_long
from empathykit.analysis.choices.table import OPTIONAL, REQUIRED, WORDS, Choices, by_side
from empathykit.analysis.plans import resolved
from empathykit.analysis.ratings.kinds import humans_among, judges_among
from empathykit.analysis.ratings.layouts import Layout
from empathykit.analysis.ratings.long import ONE_RATER, Long, about_unused, row_name
from empathykit.analysis.ratings.named import declared_columns
from empathykit.analysis.ratings.notes import Limit
from empathykit.analysis.ratings.options import AS_FOUND, Reading, Unclear, names_in
from empathykit.analysis.ratings.reading import (
    by_dimension,
    check_described,
    is_simulated,
    read_typed,
)
from empathykit.analysis.ratings.scales import Scales
from empathykit.analysis.ratings.trials import conditions_of
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import id_key, is_missing_name
from empathykit.io.tables.choices import PAIR_ROLES, PairColumns, pair_columns, read_choices
from empathykit.io.tables.filters import filtered, filters_of
from empathykit.io.tables.roles import BARE_NAMES
from empathykit.progress import say
from empathykit.render.words import counted
from empathykit.study.records import HUMAN, PLAIN
from empathykit.study.settings.plan import Plan

_SIDES = {"first": ("first", "a", "left", "1"), "second": ("second", "b", "right", "2")}
_NAMES = {
    **ID_NAMES,
    **{role: BARE_NAMES.get(role, [role]) for role in ("rater_kind", *OPTIONAL)},
    **{f"{side}_kind": [f"{side}_kind"] for side in _SIDES},
    **{f"words_{side}": [f"words_{place}" for place in _SIDES[side]] for side in _SIDES},
    **{
        f"text_{side}": [f"{noun}_{place}" for noun in BARE_NAMES["text"] for place in places]
        for side, places in _SIDES.items()
    },
}
_READ_AS = dict.fromkeys(WORDS, "words") | {f"{side}_kind": "source_kind" for side in _SIDES}
_TRIAL = ["rater", "item", "first", "second", "condition", "dimension"]
_MOST_REPEATS = 0.02  # of the rows; more of them are a fault of the table
_MOST_LEVELS = 12  # of a column that could explain them


def has_choices(table: Table, reading: Reading) -> bool:
    """Whether the table is one of choices, and not of ratings."""
    roles = set(map(fold, reading.columns or ()))
    if roles & {"source", "rating"} or reading.headings:
        return bool(roles & set(PAIR_ROLES)) or None not in map(table.find, zip(PAIR_ROLES))
    return bool(roles & set(PAIR_ROLES)) or pair_columns(as_long(table, reading)[0]) is not None


def choices_in(given: Table, reading: Reading = AS_FOUND) -> list[Choices]:
    """Those of each dimension that has any, in the table's order."""
    whole, reading = as_long(given, reading)
    table, dropped = filtered(whole, reading.where)
    notes = [f"Rows {reason}: {count:,}." for reason, count in dropped.items()]
    if whole is not given:
        moved = [title for title in given.header if title not in whole.header]
        of = f", from the columns {listing(moved)}" if moved else ""
        notes.append(f"The table is rearranged into choices between two replies{of}.")
    columns, roles, ignored = _columns(table, reading)
    notes += _lost_raters(whole, table, roles, reading)
    used = {*columns.roles.values(), *roles.values(), *ignored}
    used |= {table.require([each.column]) for each in filters_of(reading.where)}
    unused = [at for at, title in enumerate(table.header) if at not in used and title]
    notes += about_unused(table, unused)

    frame = _frame(table, columns, roles, reading, notes)
    humans = _set_kinds(table, frame, reading, notes)
    long = Long(table, Layout(roles, []), Scales(reading), frame, unused, notes)
    pairs = [" and ".join(sorted(pair)) for pair in frame[["first", "second"]].to_numpy()]
    frame["condition"] = conditions_of(long, frame.assign(source=pairs, row=frame.index), notes)
    if len(levels := frame["condition"].dropna().unique()) > 1:
        title = table.header[roles["condition"]]
        notes.append(
            f"Win rates are given for each '{title}', and averaged over them. Position, length, "
            f"agreement and self-favoring pool them, and --where {title}={levels[0]} reads one."
        )
    frames = by_dimension(table, roles, frame, list(_SIDES))
    notes += _about_repeats(long, frame.dropna(subset="choice"))
    is_simulated(table, frame)

    parts = []
    for rows in frames:
        name = next(iter(rows["dimension"].dropna()), PLAIN)
        sources = {*rows["first"], *rows["second"]}
        order = sorted(sources, key=lambda s: (s not in humans, id_key(s) != HUMAN, s))
        dimension = name if name != PLAIN or len(frames) > 1 else None
        parts.append(Choices(rows, order, frozenset(humans & sources), notes, dimension))
    if not (parts := [part for part in parts if not part.counted.empty]):
        raise EmpathyKitError(f"{table.name} marks every choice as excluded. Correct that column.")
    _tell(table, columns.roles | roles, pd.concat([part.counted for part in parts]), notes)
    return parts


def plan_for_choices(plan: Plan, parts: Sequence[Choices], place: object) -> Plan:
    """As `resolved`. Unless the plan names one, the baseline is the first human source.

    Where there is none, it is the source that is compared most.
    """
    if beyond := beyond_choices(plan):
        raise EmpathyKitError(f"{place}: {beyond} Remove that from the plan.")
    sources = list(dict.fromkeys(source for part in parts for source in part.sources))
    if "baseline" not in plan.model_fields_set:
        humans = [source for source in sources if any(source in part.humans for part in parts)]
        shown = pd.concat([by_side(part.counted)["source"] for part in parts]).value_counts()
        baseline = humans[0] if humans else max(sources, key=lambda source: shown.get(source, 0))
        plan = plan.model_copy(update={"baseline": baseline})
    return resolved(plan, sources, sorted({j for part in parts for j in part.judges}), place)


def beyond_choices(plan: Plan) -> str:
    """A sentence on what the plan asks for that only ratings can give."""
    settings = ("groups", "weights", "equivalence", "moderators", "covariates", "totals")
    asked = [name for name in settings if getattr(plan, name)]
    return f"Choices between two replies are not analysed with {listing(asked)}." if asked else ""


def _columns(table: Table, reading: Reading) -> tuple[PairColumns, dict[str, int], list[int]]:
    """Those of the pair, those of the other roles, and those to ignore."""
    declared = declared_columns(table, reading, [*PAIR_ROLES, *_NAMES], Scales(AS_FOUND))
    ignored = declared.pop("ignore", [])
    refused = [f"--column {role}" for role in declared if role not in (*PAIR_ROLES, *_NAMES)]
    refused += [f"--{name}" for name in ("scale", "headings") if getattr(reading, name)]
    if refused:
        raise EmpathyKitError(
            f"{table.name} has choices between two replies, and {refused[0]} is for ratings. Leave "
            f"it out. The roles of --column are {listing([*PAIR_ROLES, *_NAMES], 30)}."
        )
    named = {role: found[0] for role, found in declared.items()}
    if (columns := pair_columns(table, named)) is None:
        raise table.absent("first", "Add --column first=NAME.")
    roles = {role: at for role, at in named.items() if role not in PAIR_ROLES}
    for role, names in _NAMES.items():
        taken = {None, *columns.roles.values(), *roles.values(), *ignored}
        free = (at for name in names if (at := table.find([name])) not in taken)
        if role not in roles and (at := next(free, None)) is not None:
            roles[role] = at
    return columns, roles, ignored


def _lost_raters(whole: Table, table: Table, roles: dict[str, int], reading: Reading) -> list[str]:
    """A filter on a column that describes people also removes a judge, whose cells are empty."""
    if (rater := roles.get("rater")) is None:
        return []
    notes: list[str] = []
    kept = {row[rater] for row in table.rows}
    for each in filters_of(reading.where):
        at = whole.require([each.column])
        lost = {row[rater] for row in whole.rows if is_missing_name(row[at])} - kept
        if lost and each.comparison == "=":
            note = (
                f"The filter {each} leaves out {listing(sorted(lost), 3)}, whose {each.column} is "
                f"empty. To keep such rows, name what to leave out: --where '{each.column}!=VALUE'."
            )
            notes.append(Limit(note))
    return notes


def _frame(
    table: Table, columns: PairColumns, roles: dict[str, int], reading: Reading, notes: list[str]
) -> pd.DataFrame:
    """Indexed by the table's rows. A pair that was shown stays in it even without a choice."""
    chosen = read_choices(table, columns, reading.codes, names_in(reading.missing))
    frame = pd.DataFrame(list(chosen.values()), list(chosen), list(PAIR_ROLES))
    if blank := len(table.rows) - len(frame):
        notes.append(f"Rows of the table with no choice are left out: {blank:,}.")
        frame = pd.concat([frame, _unanswered(table, columns, roles, frame)]).sort_index()
    if same := (frame["first"] == frame["second"]).sum():
        notes.append(f"Rows that set a source against itself are left out: {same:,}.")
        frame = frame[frame["first"] != frame["second"]]
    if frame["choice"].isna().all():
        raise EmpathyKitError(f"{table.name} has no choices that count. Check its columns.")

    rows = frame.index.tolist()
    values = {
        role: read_typed(table, _READ_AS.get(role, role), at, rows)
        for role, at in roles.items()
        if not role.startswith("text_")
    }
    for side in _SIDES:
        if (at := roles.get(f"text_{side}")) is not None and f"words_{side}" not in roles:
            values[f"words_{side}"] = [len(table.rows[row][at].split()) or None for row in rows]
    if "item" not in roles:
        values["item"] = list(map(row_name, rows))
        note = (
            "No column names the prompt, so the intervals are too narrow if prompts repeat. Name "
            "one with --column item=NAME."
        )
        notes.append(Limit(note))
    if "rater" not in roles:
        kinds = values.get("rater_kind", ["human"] * len(rows))
        values["rater"] = ["judge" if kind == "llm" else ONE_RATER for kind in kinds]
        notes.append("No column names a rater, so people's choices are taken to be one's.")
    frame = pd.concat([frame, pd.DataFrame(values, rows)], axis=1)
    return frame.reindex(columns=list(dict.fromkeys([*REQUIRED, *OPTIONAL, *frame])))


def _unanswered(
    table: Table, columns: PairColumns, roles: dict[str, int], answered: pd.DataFrame
) -> pd.DataFrame:
    """The rows without a choice that still say who was shown what."""
    sources = {id_key(name): name for name in {*answered["first"], *answered["second"]}}
    needed = [at for role, at in roles.items() if role in ("rater", "item") or "_kind" in role]
    pairs = {
        row: [sources.get(id_key(cells[at])) for at in columns[:2]]
        for row, cells in enumerate(table.rows)
        if row not in answered.index and not any(is_missing_name(cells[at]) for at in needed)
    }
    return pd.DataFrame(list(pairs.values()), list(pairs), list(_SIDES)).dropna()


def _set_kinds(table: Table, frame: pd.DataFrame, reading: Reading, notes: list[str]) -> set[str]:
    """Fills in `rater_kind`, and returns the human sources. Options count above columns."""
    if (named := names_in(reading.judges)) or frame["rater_kind"].isna().all():
        judges = judges_among(by_side(frame), named, notes)
        frame["rater_kind"] = ["llm" if name in judges else "human" for name in frame["rater"]]
    replies = by_side(frame)
    if (named := names_in(reading.humans)) or not {"first_kind", "second_kind"} <= set(frame):
        humans = humans_among(list(replies["source"].unique()), named, notes, "first_kind")
        replies["source_kind"] = None
    else:
        humans = set(replies.loc[replies["source_kind"] == "human", "source"])
    check_described(table, replies)
    return humans


def _about_repeats(long: Long, frame: pd.DataFrame) -> list[str]:
    """A few are kept. Many would count as evidence that is not there."""
    table, repeats = long.table, frame.duplicated(_TRIAL)
    is_person = frame["rater_kind"] == "human"
    if frame.loc[is_person, "rater"].nunique() == 1 and (pooled := (repeats & is_person).sum()):
        repeats &= ~is_person
        long.notes.append(
            "All people's choices are under one id, so further choices between the same two "
            f"replies are taken to be other people's: {pooled:,}."
        )
    if not (count := repeats.sum()):
        return []
    if count <= _MOST_REPEATS * len(frame):
        return [f"Repeats by one rater of one pair in one order are kept: {count:,}."]
    choices = {}
    for at in long.unused:
        title, cells = table.header[at], [table.rows[row][at] for row in frame.index]
        left = frame[_TRIAL].assign(further=cells).duplicated() & repeats
        if len(set(cells)) <= _MOST_LEVELS and left.sum() <= _MOST_REPEATS * len(frame):
            for role in [
                role for role in ("condition", "dimension") if role not in long.layout.roles
            ]:
                choices[f"'{title}' is the {role}"] = ["--column", f"{role}={title}"]
            choices[f"only one '{title}' is wanted"] = ["--where", f"{title}={cells[0]}"]
    raise Unclear(
        f"{table.place(frame.index[repeats][0])}: this rater chose between these replies, in this "
        f"order, in an earlier row too, and the table has {counted(count, 'such repeat')}. Keep "
        "one of each, since a repeat would count as new evidence.",
        choices,
    )


def _tell(table: Table, roles: dict[str, int], frame: pd.DataFrame, notes: list[str]) -> None:
    read = listing((f"{role} from '{table.header[at]}'" for role, at in roles.items()), 30)
    replies = by_side(frame)
    counts = [counted(frame[role].nunique(), role) for role in ("rater", "item")]
    counts += [
        f"{counted(len(names), role)} ({listing(names)})"
        for role in ("source", "condition", "dimension")
        if len(names := replies[role].dropna().unique()) > 1
    ]
    size = f"{counted(len(frame), 'choice')}: {', '.join(counts)}."
    say("\n  ".join([f"Read {table.name}: {read}.", size, *notes]))
