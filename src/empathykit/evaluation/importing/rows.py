"""Each row of a sheet gives ratings, is dropped with a reason, or stops the import."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from empathykit.errors import EmpathyKitError, nearest, suggest
from empathykit.evaluation.importing.extras import Checks, Questionnaire
from empathykit.evaluation.importing.factors import Factors
from empathykit.evaluation.importing.layout.refusals import IN_ORDER, codes_for
from empathykit.evaluation.importing.layout.slots import Slot
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.participants import Given, PersonWork, participant_in
from empathykit.evaluation.importing.sheet import SET_ASIDE, SEVERAL, Sheet, Work, seconds_in
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled, numbering, quoted, skipping
from empathykit.evaluation.importing.versions import Key
from empathykit.io.tables import whole_number
from empathykit.io.tables.cells import could_be_thousands
from empathykit.io.tables.columns import lacks_id
from empathykit.study.records import digest
from empathykit.study.settings import DESIGN, IMPORT
from empathykit.study.store.pseudonyms import clean_id

_MOST_SKIPPED = 20  # unknown ids that a refusal offers to leave out


@dataclass
class SheetRatings:
    """What the sheets of one import have given so far."""

    rows: int = 0
    works: dict[tuple[str, ...], PersonWork] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)  # reason -> rows
    blanks: int = 0  # items shown but not rated, in rows that have other ratings
    skipped: int = 0  # ratings that --skip left out, in such rows
    first_seen: dict[Key, str] = field(default_factory=dict)  # response -> place


@dataclass
class RowReader:
    sheet: Sheet
    slots: Sequence[Slot]
    vocabulary: Vocabulary
    factors: Factors
    checks: Checks
    questionnaire: Questionnaire
    seconds: int | None
    source: str | None
    ratings: SheetRatings
    skips: bool

    def __post_init__(self) -> None:
        self._table = self.sheet.table
        self._key: Callable[[Key], Key] = cache(lambda key: key)  # one tuple for each response
        self._ids: dict[str, str] = {}
        self._anonymous: Counter[str] = Counter()
        self._sole = self._sole_rater()
        self._rubric = self.vocabulary.scales.rubric
        self._position = self.vocabulary.scales.reader(self.sheet.platform)
        first = self.slots[0].dimension
        self._checked = first if isinstance(first, str) else self._rubric.dimensions[0].name
        self.started: list[PersonWork] = []  # those that this sheet is the first to give
        by_response = defaultdict(list)
        for slot in self.slots:
            if isinstance(slot.item, int):
                by_response[slot.item, slot.source, slot.raters, slot.dimension].append(slot.rating)
        # Columns for the same response, as when each arm has its own copy of a question.
        self._copies = [(key[0], same) for key, same in by_response.items() if len(same) > 1]

    def read(self, row: int) -> None:
        stated = self.sheet.work_in(row)
        cells = self._table.rows[row]
        reason = SET_ASIDE.get(stated.status)
        works: dict[str, PersonWork] = {}
        given = blanks = skipped = 0
        why_none = "empty annotation" if self.sheet.platform == "Label Studio" else "no rating"
        raters = participant = None
        for slot in self.slots:
            if slot.raters != raters:
                raters, participant = slot.raters, self._participant(row, slot, stated)
                if participant and participant not in works:
                    works[participant] = self._work(participant, stated, row)
            item = cells[slot.item] if isinstance(slot.item, int) else slot.item
            if self.vocabulary.is_blank(cells[slot.rating]):
                if item and isinstance(slot.item, int):
                    blanks += 1
                    if participant:
                        self._note_blank(works[participant], row, slot, item)
            elif not item and self.sheet.has_other_trials:
                why_none = "a trial with no item, such as an instruction"
            elif self.skips and self._is_skipped(cells, slot, item):
                why_none = "left out by --skip"
                skipped += 1
            elif not participant:
                why_none = "no participant id"
                if not (reason or self.sheet.is_survey):
                    raise self._no_rater(row, slot)
            elif self.checks.items and (check := self.checks.items.get(item.casefold())):
                why_none = "an attention check"
                if not reason and self._dimension(row, slot) in (self._checked, None):
                    self.checks.mark(works[participant], check, row, slot.rating)
            else:
                try:
                    key = self._seen(row, slot, self._response(row, slot, item))
                    dimension, answer = self._rating(row, slot)
                    condition = self.factors.condition(row, slot, item)
                    guess = self.factors.guess(row, slot)
                except EmpathyKitError:
                    if reason:  # work that was set aside may hold anything
                        continue
                    raise
                work = works[participant]
                work.given.append(Given(self.ratings.rows + row, key, dimension, condition, answer))
                if guess:
                    work.guesses.setdefault((key, condition), guess)
                given += 1
        if not reason:
            for shown, columns in self._copies:
                self._require_one_answer(row, shown, columns)
                if cells[shown]:
                    blanks -= len(columns) - 1
        if reason or not given:
            self.ratings.dropped[reason or why_none] += 1
        else:
            self.ratings.blanks += blanks
            self.ratings.skipped += skipped
        seconds = stated.seconds if self.seconds is None else seconds_in(cells[self.seconds])
        if given and seconds is not None:
            for work in works.values():
                work.seconds = seconds + (0 if work.key else work.seconds or 0)

    def _note_blank(self, work: PersonWork, row: int, slot: Slot, item: str) -> None:
        with suppress(EmpathyKitError):  # with no rating, the row may name anything
            if dimension := self._dimension(row, slot):
                key = self._key(self._response(row, slot, item))
                work.blanks.add((key, dimension, self.factors.condition(row, slot, item)))

    def _is_skipped(self, cells: list[str], slot: Slot, item: str) -> bool:
        sources = (cells[at] if isinstance(at, int) else at for at in (slot.source, slot.second))
        return self.vocabulary.is_skipped(item, *filter(None, sources))

    def _require_one_answer(self, row: int, item: int, columns: list[int]) -> None:
        cells, header = self._table.rows[row], self._table.header
        filled = [column for column in columns if not self.vocabulary.is_blank(cells[column])]
        if len(filled) > 1:
            raise self._error(
                row,
                filled[1],
                f"this and '{header[filled[0]]}' are both ratings of the item in '{header[item]}'. "
                f"Name only one with --column rating=NAME. {IN_ORDER}",
            )

    def _work(self, participant: str, stated: Work, row: int) -> PersonWork:
        name = (participant.casefold(), self.sheet.platform, stated.key, stated.status)
        if (work := self.ratings.works.get(name)) is None:
            work = PersonWork(
                participant, self.sheet.platform, stated.key, stated.status, ids=stated.ids
            )
            self.ratings.works[name] = work
            self.started.append(work)
        if (self.checks.columns or self.questionnaire.scored) and stated.status not in SET_ASIDE:
            self.checks.read(work, row)
            self.questionnaire.read(work, row)
        return work

    def _participant(self, row: int, slot: Slot, stated: Work) -> str:
        cells = self._table.rows[row]
        for place in slot.raters:
            if isinstance(place, str):
                return clean_id(place)
            if (name := self._ids.get(cells[place])) is None:
                name = self._ids[cells[place]] = participant_in(self._table, row, place)
            if name:
                return name
        if slot.raters or stated.key:
            return self._sole if slot.raters else stated.key
        # Named by content, so that a later export, or one saved by a spreadsheet, agrees.
        minute = cells[0].split(":")[1][:2] if ":" in cells[0] else ""
        answers = [(s.item, s.source, self._answer(cells[s.rating])) for s in self.slots]
        name = digest(minute, [answer for answer in answers if answer[2]])[:10]
        self._anonymous[name] += 1
        return f"anonymous-{name}-{self._anonymous[name]}"

    def _answer(self, cell: str) -> object:
        return self.vocabulary.rating(cell)

    def _sole_rater(self) -> str:
        """A file of one person's trials may give their id in just one of them."""
        place = next(iter(self.slots[0].raters), None)
        if not self.sheet.has_other_trials or not isinstance(place, int):
            return ""
        names = {clean_id(cell) for cell in {row[place] for row in self._table.rows}} - {""}
        return names.pop() if len(names) == 1 else ""

    def _item(self, row: int, slot: Slot, cell: str) -> str:
        cells, vocabulary = self._table.rows[row], self.vocabulary
        if (item := vocabulary.response(cell)[0]) is None:
            raise self._unknown(row, int(slot.item), "an item", vocabulary.items)
        again = slot.item_again
        if again is not None and cells[again] and vocabulary.response(cells[again])[0] != item:
            raise self._disagrees(row, again, "item", item)
        return item

    def _response(self, row: int, slot: Slot, cell: str) -> Key:
        cells, vocabulary = self._table.rows[row], self.vocabulary
        item, source = self._item(row, slot, cell), vocabulary.response(cell)[1]
        if source is None:
            place = slot.source
            source = vocabulary.source(cells[place]) if isinstance(place, int) else place
            if source is None and isinstance(place, int):
                if self.source is None or (cells[place] and self._names_sources(place)):
                    raise self._unknown(row, place, "a source", vocabulary.sources)
                source = self.source
            elif source is None:
                raise self._error(row, int(slot.item), f"'{cell}' names no source. Add it.")
        again = slot.source_again
        if again is not None and vocabulary.source(cells[again]) not in (None, source):
            raise self._disagrees(row, again, "source", source)
        if self.source not in (None, source):
            raise self._error(
                row, slot.rating, f"this rating is of '{source}'. Leave out --source {self.source}."
            )
        return item, source

    def _seen(self, row: int, slot: Slot, key: Key) -> Key:
        if key not in self.ratings.first_seen:
            self.ratings.first_seen[key] = self._table.place(row, slot.rating)
        return self._key(key)

    def _names_sources(self, column: int) -> bool:
        """A column that is merely called `condition` gives way to --source."""
        return any(self.vocabulary.source(row[column]) for row in islice(self._table.rows, 50))

    def _dimension(self, row: int, slot: Slot) -> str | None:
        if isinstance(slot.dimension, str):
            return slot.dimension
        return self.vocabulary.scales.dimension(self._table.rows[row][slot.dimension])

    def _rating(self, row: int, slot: Slot) -> tuple[str, float]:
        column, cells = slot.rating, self._table.rows[row]
        if (dimension := self._dimension(row, slot)) is None:
            name = cells[int(slot.dimension)][:200]
            fix = f"{suggest(name, self._rubric.scales)} To leave such rows out, use --where."
            problem = f"'{name}' is not a dimension of this study. {fix}"
            raise self._error(row, int(slot.dimension), problem)
        if (rating := self._position(dimension, cell := cells[column])) is not None:
            return dimension, rating
        labels = self._rubric.scales[dimension]
        if SEVERAL in cell:
            raise self._error(row, column, f"there are several answers ({cell}). Keep one.")
        no_answer = Remedy(f"{quoted([cell])} means no answer", missing=[cell])
        fix = f"If it means no answer, add --missing {shlex.quote(cell[:60])}."
        if slider := self.vocabulary.scales.sliders.get(dimension):
            problem = f"'{cell[:200]}' is not a number on {slider}."
            if could_be_thousands(cell, ";") and slider.high >= 1000:
                problem = f"the mark in '{cell}' could set off decimals or thousands."
            raise self._error(row, column, f"{problem} Correct it, or [scale] in {DESIGN}. {fix}")
        if (number := whole_number(cell)) is not None:
            fix = f"Numbers are never guessed. Say what each means, {codes_for(labels)}. {fix}"
            remedies = [] if self.vocabulary.scales.has_codes else numbering(labels)
            # One or two above the top, it is more likely that the scale is another.
            remedies += [] if 0 < number <= len(labels) + 4 else [no_answer]
        else:
            correct = f"Correct it, or declare it under [codes] in {IMPORT}."
            fix = f"{suggest(cell, labels)} {correct} {fix}"
            remedies = [] if nearest(cell, labels) else [no_answer]
        scale = "the scale" if self._rubric.plain else f"the scale of {dimension}"
        raise self._error(row, column, f"'{cell[:200]}' is not a label of {scale}. {fix}", remedies)

    def _unknown(self, row: int, column: int, what: str, names: list[str]) -> EmpathyKitError:
        cell = self._table.rows[row][column]
        if not cell:
            return self._error(row, column, lacks_id(cell))
        table = "[attention] if it is a check" if what == "an item" else "[sources] if it is a code"
        is_known = self.vocabulary.source if what == "a source" else self._is_item
        cells = dict.fromkeys(cells[column] for cells in self._table.rows)
        unknown = [each for each in cells if each and not is_known(each)]
        return self._error(
            row,
            column,
            f"'{cell[:200]}' is not {what} of this study. {suggest(cell[:200], names)} "
            f"In {IMPORT}, declare it under {table}. If it is for practice or a filler, leave it "
            "out with --skip.",
            [skipping(unknown)] if len(unknown) <= _MOST_SKIPPED else [],
        )

    def _is_item(self, cell: str) -> bool:
        """Or a check, or skipped already."""
        is_aside = cell.casefold() in self.checks.items or self.vocabulary.is_skipped(cell)
        return is_aside or self.vocabulary.response(cell)[0] is not None

    def _disagrees(self, row: int, column: int, role: str, headed: str) -> EmpathyKitError:
        return self._error(
            row,
            column,
            f"this is not '{headed}', which the rating's heading names. If this column is right, "
            f"name it with --column {role}=NAME.",
        )

    def _no_rater(self, row: int, slot: Slot) -> EmpathyKitError:
        column = int(slot.raters[0])
        return self._error(row, column, lacks_id(self._table.rows[row][column]))

    def _error(
        self, row: int, column: int, problem: str, remedies: Sequence[Remedy] = ()
    ) -> EmpathyKitError:
        return Unsettled(f"{self._table.place(row, column)}: {problem}", remedies)
