"""Choices between two replies: the columns that hold them, and what a cell of them means."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables.cells import fold, is_missing, number, spelling, truth
from empathykit.io.tables.columns import first_spelling, read_ids
from empathykit.io.tables.headings import is_person, words_in
from empathykit.io.tables.table import Table

Side = Literal["first", "second", "tie"]
SIDES: tuple[Side, ...] = ("first", "second", "tie")
PAIR_ROLES = ("first", "second", "choice")

_PLACES = (("first", "second"), ("a", "b"), ("left", "right"), ("1", "2"))
_SOURCE_NOUNS = ("source", "model", "system", "arm", "generator", "", "option", "response", "reply")
# Folded names for the two columns of sources, and for the choice. The earlier are taken first.
SOURCE_HEADINGS = [
    names
    for noun in _SOURCE_NOUNS
    for first, second in _PLACES
    for names in ((noun + first, noun + second), (first + noun, second + noun))
]
CHOICE_HEADINGS = ("choice", "winner", "preference", "preferred", "chosen", "vote", "verdict")
_OTHER_FILLER = "answer output assistant conversation text the i prefer is are better wins st nd"
# Words that change nothing, as in "Response A is better" or "winner_model_a".
_FILLER = {*_SOURCE_NOUNS, *CHOICE_HEADINGS, *_OTHER_FILLER.split()}
_TIES = (
    "tie tied draw equal same aboutsame both neither none nopreference nodifference bothgood "
    "bothbad tiebothbad tiebothgood equallygood equallybad bothequal empate ninguna"
)
_SPELLINGS: dict[str, Side] = {
    **{first: "first" for first, _ in _PLACES},
    **{second: "second" for _, second in _PLACES},
    **dict.fromkeys(_TIES.split(), "tie"),
}
_SIGNS: dict[str, Side] = {"a>b": "first", "b>a": "second", "a=b": "tie", "=": "tie"}
# Answers that say whether the chosen reply is a person's.
_IS_HUMAN = {"human": True, "person": True, "ai": False, "llm": False, "chatbot": False}


def side_named(cell: str) -> Side | None:
    """The side that a cell names by its place, whatever the sources are called."""
    if number(cell) is not None:
        return _SPELLINGS.get(spelling(cell))
    if signed := _SIGNS.get("".join(cell.casefold().split())):
        return signed
    plain = "".join(word for word in words_in(cell) if word not in _FILLER)
    return _SPELLINGS.get(fold(cell)) or _SPELLINGS.get(plain)


def side_in_words(cell: str) -> Side | None:
    """The same where the replies were not numbered, so that a number may be a score."""
    return None if _is_numbered(cell) else side_named(cell)


class ChoiceReader:
    """Reads the cells of a column of choices. It is given all of them, to see how they count.

    `sources` has the source for each name that one goes by. A code stands for a side or a source.
    """

    def __init__(
        self,
        cells: Iterable[str],
        sources: Mapping[str, str],
        codes: Mapping[str, str] | None = None,
    ) -> None:
        self._sources = {_name(name): source for name, source in sources.items()}
        self._sources |= {spelling(name): source for name, source in sources.items()}
        self._codes = {spelling(code): meaning for code, meaning in (codes or {}).items()}
        numbered = {side_named(cell) for cell in set(cells) if _is_numbered(cell)}
        # Without a 2, a 1 may be counted from 0. Once one number is declared, all must be.
        self._counts_from_one = "second" in numbered and not any(map(_is_numbered, self._codes))
        self.side = cache(self._side)

    def _side(self, cell: str, first: str, second: str) -> Side:
        shown = zip(SIDES, (first, second), strict=False)
        meaning = self._codes.get(spelling(cell))
        said = meaning or cell
        if meaning and (stated := meaning.casefold()) in SIDES:
            return _SPELLINGS[stated]
        named = self._sources.get(spelling(said)) or self._sources.get(_name(said))
        by_name = [side for side, source in shown if source == named]
        by_place = side_named(said)
        if named:
            if by_place and not meaning and by_name != [by_place]:
                raise EmpathyKitError(
                    f"'{cell}' could be a side or the source of that name. Say what each such "
                    f"cell means: {_codes(f'{cell}={by_place}')} for the side, or "
                    f"{_codes(f'{cell}={cell}')} for the source."
                )
            if len(by_name) != 1:
                raise EmpathyKitError(
                    f"'{cell}' does not pick one of the two sources shown, '{first}' and "
                    f"'{second}'. Correct the row."
                )
            return by_name[0]
        if fold(said) in _IS_HUMAN and is_person(first) != is_person(second):
            return "first" if is_person(first) == _IS_HUMAN[fold(said)] else "second"
        if by_place and (meaning or self._counts_from_one or not _is_numbered(cell)):
            return by_place
        if _is_numbered(cell) and not meaning:
            raise EmpathyKitError(
                f"'{cell[:200]}' could stand for either reply. Say what each number means, as in "
                "--codes 0=first,1=second or --codes 1=first,2=second,3=tie."
            )
        raise EmpathyKitError(
            f"'{said[:200]}' is not a choice. Write first, second, tie or the name of "
            f"the source that was chosen, or say what it means, as in "
            f"{_codes(f'{cell[:60]}=tie')}. If it means no answer, add --missing "
            f"{shlex.quote(cell[:60])}."
        )


def _name(cell: str) -> str:
    """`GPT 4` is `gpt-4`, but `gpt-4.1` is not `gpt-41`."""
    return spelling(cell) if number(cell) is not None else " ".join(words_in(cell.casefold()))


def _is_numbered(cell: str) -> bool:
    words = [word for word in words_in(cell) if word not in _FILLER]
    return number(cell) is not None or (len(words) == 1 and words[0].isdigit())


def _codes(text: str) -> str:
    return f"--codes {shlex.quote(text)}"


class PairColumns(NamedTuple):
    first: int
    second: int
    choice: int | None  # None where a column for each side is ticked, or `first` is the winner
    ticks: Mapping[Side, int] = {}

    @property
    def has_order(self) -> bool:
        """Whether the table says which reply was shown first. Winner and loser do not."""
        return self.choice is not None or bool(self.ticks)

    @property
    def roles(self) -> dict[str, int]:
        """Every column that is read, by what it holds."""
        named = ("first", "second", "choice") if self.has_order else ("winner", "loser")
        roles = {role: at for role, at in zip(named, self[:3], strict=False) if at is not None}
        return roles | {f"choice of {side}": at for side, at in self.ticks.items()}


class Compared(NamedTuple):
    first: str
    second: str
    choice: Side


def pair_columns(table: Table, named: Mapping[str, int] | None = None) -> PairColumns | None:
    """The columns of a table of choices, or None for another table. `named` has the user's."""
    named = {role: at for role, at in (named or {}).items() if role in PAIR_ROLES}
    if not named and None not in (table.find(["source"]), table.find(["rating"])):
        return None
    found: dict[str, int] = source_columns(table) | named
    for role in ("first", "second") if named else ():
        if role not in found and (at := table.find([role])) is not None:
            found[role] = at
    ticks = {
        side: at
        for at, title in enumerate(table.header)
        if "choice" not in named and "winner" in words_in(title) and (side := side_named(title))
    }
    if {"first", "second"} <= found.keys():
        if (choice := named.get("choice", table.find(CHOICE_HEADINGS))) is not None:
            return PairColumns(found["first"], found["second"], choice)
        if {"first", "second"} <= ticks.keys():
            return PairColumns(found["first"], found["second"], None, ticks)
    if named or (found and _holds_sides(table, found.values())):
        role = next(role for role in PAIR_ROLES if role not in found or role == "choice")
        raise table.absent(role, f"A table of choices needs one. Add --column {role}=NAME.")
    winner, loser = table.find(["winner"]), table.find(["loser"])
    return None if winner is None or loser is None else PairColumns(winner, loser, None)


def source_columns(table: Table) -> dict[str, int]:
    """Two columns named alike but for the place. If they hold numbers, those may be ratings."""
    headings = set(map(fold, table.header))
    for names in filter(headings.issuperset, SOURCE_HEADINGS):
        first, second = (table.require([name]) for name in names)
        cells = {row[at] for row in table.rows for at in (first, second)}
        is_names = any(number(cell) is None and not is_missing(cell) for cell in cells)
        if is_names or "source" in names[0] or names[0] == "first":
            return {"first": first, "second": second}
    return {}


def _holds_sides(table: Table, apart: Collection[int]) -> bool:
    """Whether some other column has nothing but choices in words."""
    for at in set(range(len(table.header))).difference(apart):
        cells = {row[at] for row in table.rows[:50] if not is_missing(row[at])}
        if cells and all(map(side_in_words, cells)):
            return True
    return False


def read_choices(
    table: Table,
    columns: PairColumns,
    codes: Mapping[str, str] | None = None,
    missing: Collection[str] = (),
) -> dict[int, Compared]:
    """The choice in each row that has one. A winner and a loser are put in the order of names."""
    cells = choice_cells(table, columns)
    unanswered = set(map(spelling, missing))
    answers = {c for c in set(cells) if not is_missing(c) and spelling(c) not in unanswered}
    rows = [row for row, cell in enumerate(cells) if cell in answers]
    spell = cache(first_spelling())
    firsts, seconds = (list(map(spell, read_ids(table, at, rows))) for at in columns[:2])
    reader = ChoiceReader(answers, {name: name for name in {*firsts, *seconds}}, codes)
    compared = {}
    for row, first, second in zip(rows, firsts, seconds, strict=True):
        try:
            side = reader.side(cells[row], first, second)
        except EmpathyKitError as error:
            raise EmpathyKitError(f"{table.place(row, columns.choice)}: {error}") from None
        if columns.has_order or first <= second:
            compared[row] = Compared(first, second, side)
        else:
            compared[row] = Compared(second, first, "second")
    return compared


def choice_cells(table: Table, columns: PairColumns) -> Sequence[str]:
    """Each row's choice as one cell, whichever way the table has it."""
    if columns.choice is not None:
        return [row[columns.choice] for row in table.rows]
    if not columns.ticks:
        return ["first" if row[columns.first] else "" for row in table.rows]
    return [_ticked(table, row, columns.ticks) for row in range(len(table.rows))]


def _ticked(table: Table, row: int, ticks: Mapping[Side, int]) -> str:
    cells = {side: table.rows[row][at] for side, at in ticks.items()}
    ticked = [side for side, cell in cells.items() if truth(cell)]
    if len(ticked) > 1 or any(truth(c) is None and not is_missing(c) for c in cells.values()):
        titles = listing(table.header[at] for at in ticks.values())
        raise EmpathyKitError(
            f"{table.place(row)}: of {titles}, one should be 1 and the others 0. Correct the row."
        )
    if not ticked and "tie" not in ticks and not any(map(is_missing, cells.values())):
        raise EmpathyKitError(
            f"{table.place(row)}: neither reply is the winner, which could mean a tie or no "
            "answer. Add a column named winner_tie that says which."
        )
    return ticked[0] if ticked else ""
