"""What a sheet says of each rating beside its value: the condition, and the rater's guess."""

import re
from collections.abc import Callable, Mapping, Sequence

from empathykit.errors import EmpathyKitError, listing, suggest
from empathykit.evaluation.importing.layout.columns import Column, families, how_to_name, undecided
from empathykit.evaluation.importing.layout.slots import Slot
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled, quoted
from empathykit.io.tables import fold
from empathykit.io.tables.cells import id_key, spelling
from empathykit.io.tables.headings import is_source, is_undecided, kind_guessed, words_in
from empathykit.study.records import Kind
from empathykit.study.settings import DESIGN, IMPORT, SITE_TEXTS, Settings, require_name
from empathykit.study.settings.importing import Import
from empathykit.study.settings.site_texts import Site
from empathykit.study.settings.toml import read_settings
from empathykit.study.store.contents import Contents

_ASKS_WHO = re.compile(r"guess|\bwho\b.{0,30}\b(wrote|think)|\bwritten by\b.*\bor\b", re.I)
_SAYS_TOLD = re.compile(r"cond|label|told|shown|fram|claim|attribut|disclos|group", re.I)


def _is_an_author(cell: str) -> bool:
    return all(map(is_source, words_in(cell) or [cell]))


class Meanings:
    """Which condition a cell names, and which kind of author."""

    def __init__(
        self, settings: Settings, contents: Contents, options: Import, condition: str | None
    ) -> None:
        """`condition` is that of the whole file, if the user has given one."""
        self.levels = levels = settings.design.conditions.levels
        self.asks_guess = settings.design.scale.guess
        if not levels and (condition or options.columns.condition or options.conditions):
            raise EmpathyKitError(
                f"The study has no conditions. List them under [conditions.levels] in {DESIGN}, "
                "or choose one condition's rows with --where."
            )
        problem = f"--condition {condition}: the study has no such condition."
        self.fixed = condition and require_name(condition, levels, problem)
        texts = [spelling(level.text) for level in levels.values()]
        self._conditions = {
            text: name for text, name in zip(texts, levels, strict=True) if texts.count(text) == 1
        }
        self._conditions |= {spelling(name): name for name in levels}
        self._conditions.pop("", None)
        for code, name in options.conditions.items():
            problem = f"The code {code} is declared to mean '{name}', which is not a condition."
            self._conditions[spelling(code)] = require_name(name, levels, problem)

        self._kinds = {id_key(r.source): r.source_kind for r in contents.every_response}
        if self.asks_guess and (path := settings.root / SITE_TEXTS).exists():
            words = read_settings(path, Site).words
            self._kinds |= {id_key(words.guess_human): "human", id_key(words.guess_llm): "llm"}
        self._kinds |= {id_key(code): kind for code, kind in options.guesses.items()}

    def condition(self, cell: str) -> str | None:
        return self._conditions.get(spelling(cell))

    def kind(self, cell: str) -> Kind | None:
        return self._kinds.get(id_key(cell)) or kind_guessed(cell)


class Factors:
    """Finds one sheet's columns for the two, pairs them with its ratings, and reads them."""

    def __init__(
        self,
        sheet: Sheet,
        columns: Sequence[Column],
        declared: Mapping[str, list[Column]],
        meanings: Meanings,
        vocabulary: Vocabulary,
    ) -> None:
        self._sheet, self._meanings, self._vocabulary = sheet, meanings, vocabulary
        named = [column for each in declared.values() for column in each]
        self._by_place = {column.at: column for column in (*columns, *named)}
        taken = {column.at for column in named} | sheet.hidden
        pool = [column for column in columns if column.at not in taken]
        self.guesses = declared.get("guess") or self._found(pool, self._holds_guesses)
        pool = [column for column in pool if column not in self.guesses]
        self.conditions = declared.get("condition") or self._found(pool, self._holds_conditions)
        self._unasked = [c for c in pool if c.stem == "condition" and not meanings.levels]
        self._condition_of: dict[Slot, int | str | None] = {}
        self._guess_of: dict[Slot, int | None] = {}
        self._by_code: Mapping[str, str | None] = {}

    @staticmethod
    def _found(pool: Sequence[Column], test: Callable[[Column], bool]) -> list[Column]:
        """`label_3` goes with `label_1` even if it is empty, but `Q3` need not go with `Q1`."""
        found = []
        for family in families(pool):
            hits = list(filter(test, family))
            is_whole = hits and all(column in hits or not column.sample for column in family)
            found += family if is_whole else hits
        return found

    def _holds_guesses(self, column: Column) -> bool:
        """A column called `author` may be the true source, so the heading must speak of a guess."""
        asks, is_named = self._meanings.asks_guess, column.stem == "guess"
        if is_named and asks:  # reading will say which value is unknown
            return True
        is_asked = asks and _ASKS_WHO.search(f"{column.title} {column.text}")
        return bool(is_named or is_asked) and column.share(self._meanings.kind) >= 0.5

    def _holds_conditions(self, column: Column) -> bool:
        if not self._meanings.levels or column.stem in ("sourcekind", "raterkind"):
            return False
        named = column.share(self._meanings.condition)
        sources = column.share(self._vocabulary.source)
        if column.stem == "condition":  # which may be the file's word for the source
            return named >= sources
        # Conditions called `human` and `ai` look like the true author, or a guess at it.
        heading = f"{column.title} {column.text}"
        if column.share(_is_an_author) >= 0.5 and not _SAYS_TOLD.search(heading):
            return False
        return named >= 0.5 and named > sources

    def pair(self, slots: Sequence[Slot]) -> None:
        is_long = len({(slot.item, slot.source, slot.raters) for slot in slots}) == 1
        usual = [column for column in self.conditions if column.stem == "condition"]
        conditions = usual or self.conditions
        for slot in slots:
            self._guess_of[slot] = self._partner("guess", self.guesses, slot, is_long)
            place = self._partner("condition", conditions, slot, len(conditions) == 1)
            self._condition_of[slot] = self._in_heading(slot) if place is None else place

    def pair_coded(
        self,
        slots: Sequence[Slot],
        conditions: Mapping[str, str | None],
        guesses: Mapping[str, int],
    ) -> None:
        """A pack's codes say under which condition each response was shown."""
        self.conditions, self._by_code = [], conditions
        self.guesses = [self._by_place[at] for at in guesses.values()] or self.guesses
        self.pair(slots)
        if guesses:
            self._guess_of = {slot: guesses.get(str(slot.item)) for slot in slots}

    def _partner(self, role: str, columns: list[Column], slot: Slot, is_shared: bool) -> int | None:
        """The column with the rating's item in its heading, or else with its number."""
        rating = self._by_place[slot.rating]
        item = self._by_place[slot.item] if isinstance(slot.item, int) else rating
        number = rating.number if item.number is None else item.number
        fitting = [
            column
            for column in columns
            if (not column.source or column.source == slot.source or is_shared)
            and (
                column.item == slot.item
                if column.item
                else is_shared
                or (column.number == number and (number is not None or column.source))
            )
        ]
        if len({str(column.sample) for column in fitting if column.sample}) > 1:
            raise undecided(self._sheet.table.name, role, ([column] for column in fitting))
        return max(fitting, key=lambda column: bool(column.sample)).at if fitting else None

    def _in_heading(self, slot: Slot) -> str | None:
        column = self._by_place[slot.rating]
        parts = segments(f"{column.title}|{column.text}")
        words = (x for x in parts if not x.isdigit() and not self._vocabulary.source(x))
        named = set(filter(None, map(self._meanings.condition, words)))
        return named.pop() if len(named) == 1 else None

    def condition(self, row: int, slot: Slot, item: str) -> str | None:
        """`item` is the item's cell, which may be a pack's code."""
        meanings, table = self._meanings, self._sheet.table
        if not (meanings.levels or self._by_code):
            return None
        place, fixed = self._condition_of[slot], meanings.fixed
        if item.casefold() in self._by_code:
            name = self._by_code[item.casefold()]
            if name not in (meanings.levels or [None]):
                raise EmpathyKitError(
                    f"{table.place(row, slot.rating)}: the pack showed this under "
                    f"{name or 'no condition'}, which {DESIGN} no longer has. Change it back."
                )
        elif isinstance(place, int):
            cell = table.rows[row][place]
            if not (cell or fixed):
                raise EmpathyKitError(
                    f"{table.place(row, place)}: the cell is empty. Fill in one of "
                    f"{listing(meanings.levels, 12)}, even if no label was shown."
                )
            if not (name := meanings.condition(cell) if cell else fixed):
                raise EmpathyKitError(
                    f"{table.place(row, place)}: '{cell[:200]}' is not a condition of this study. "
                    f"{suggest(cell[:200], meanings.levels)} If it is a code, declare it under "
                    f"[conditions] in {IMPORT}. To leave such rows out, use --where."
                )
        elif not (name := place or fixed):
            raise Unsettled(
                f"{table.place(row, slot.rating)}: the study has conditions, and nothing says "
                "under which this was rated. If the file is of one, add --condition NAME. If a "
                f"column has it: {how_to_name('condition')}",
                [Remedy(f"all were rated under {x}", under=x) for x in meanings.levels],
            )
        if fixed and name != fixed:
            raise EmpathyKitError(
                f"{table.place(row, slot.rating)}: this was rated under '{name}'. Leave out "
                f"--condition {fixed}."
            )
        return name

    def guess(self, row: int, slot: Slot) -> Kind | None:
        if not self.guesses or (place := self._guess_of[slot]) is None:
            return None
        cell = self._sheet.table.rows[row][place]
        if self._vocabulary.is_blank(cell) or is_undecided(cell):
            return None
        if (kind := self._meanings.kind(cell)) is None:
            raise EmpathyKitError(
                f"{self._sheet.table.place(row, place)}: the guess '{cell[:200]}' is neither a "
                f'person nor an AI. Say which under [guesses] in {IMPORT}, as in 1 = "human" and '
                '2 = "llm". If it means no answer, add --missing.'
            )
        return kind

    def in_words(self) -> dict[str, str]:
        """Where each of the two was found."""
        header, found = self._sheet.table.header, {}
        for role, places in (("condition", self._condition_of), ("guess", self._guess_of)):
            titles = [
                header[at][:80] for at in dict.fromkeys(places.values()) if isinstance(at, int)
            ]
            if titles:
                many = f"{titles[0]} ... {titles[-1]} ({len(titles):,} columns)"
                found[role] = many if len(titles) > 3 else " and ".join(titles)
        if self._meanings.levels and "condition" not in found:
            elsewhere = "the pack's codes" if self._by_code else "in the headings"
            found["condition"] = self._meanings.fixed or elsewhere
        return found

    def notes(self, rows: Sequence[int]) -> list[str]:
        notes, paired = [], set(self._guess_of.values())
        loose = [c.title for c in self.guesses if c.sample and c.at not in paired]
        if loose and not self._by_code:
            notes.append(f"Not read, since they belong to no one rating: {quoted(loose)}.")
        elif self._meanings.asks_guess and not self.guesses:
            notes.append(f"This file has no guesses at the author. {how_to_name('guess')}")
        for column in self._unasked:
            cells = {self._sheet.table.rows[row][column.at] for row in rows}
            levels = {fold(cell) for cell in cells if not self._vocabulary.is_blank(cell)}
            if len(levels) > 1 and not column.share(self._vocabulary.source):
                notes.append(
                    f"Warning: the ratings of every '{column.title}' are pooled, since {DESIGN} "
                    "lists no [conditions.levels]."
                )
        return notes
