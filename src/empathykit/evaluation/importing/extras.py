"""What a row holds beside ratings: attention checks and the questionnaire."""

from collections.abc import Sequence

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation import questionnaire
from empathykit.evaluation.attention import is_near
from empathykit.evaluation.importing.layout.columns import Column, called, families
from empathykit.evaluation.importing.layout.scales import value_on
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.participants import PersonWork
from empathykit.io.tables import Table
from empathykit.io.tables.cells import number, spelling
from empathykit.study.settings import IMPORT, require_name
from empathykit.study.settings.importing import Import
from empathykit.study.settings.slider import Slider


class Checks:
    """An attention check is a column, or an item whose rating is known."""

    def __init__(
        self, table: Table, columns: Sequence[Column], options: Import, vocabulary: Vocabulary
    ) -> None:
        self._table, self._right, self._vocabulary = table, options.attention, vocabulary
        self.columns = {c: name for name in self._right for c in called(name, columns, table)}
        self.items = {name.casefold(): name for name in self._right}
        self.unseen = set(self._right) - set(self.columns.values())
        self._sliders: dict[str, Slider | None] = {}

    def expect(self, right: dict[str, list[str]], slider: Slider | None) -> None:
        """Add a pack's own checks, which stand among its items, and may be on a slider."""
        self._sliders = dict.fromkeys(right, slider)
        self._right = self._right | right
        self.items |= {code: code for code in right}

    def read(self, work: PersonWork, row: int) -> None:
        for column, name in self.columns.items():
            self.mark(work, name, row, column.at)

    def mark(self, work: PersonWork, name: str, row: int, column: int) -> None:
        """An empty answer neither passes nor fails: the check may not have been shown."""
        cell, right = self._table.rows[row][column], self._right[name]
        self.unseen.discard(name)
        if not cell:
            return
        rating = self._vocabulary.rating(cell)
        is_number = [number(text) is not None for text in (cell, *right)]
        is_label = any(map(self._vocabulary.is_word, right))
        if is_number[0] and not any(is_number[1:]) and not (is_label and rating):
            raise EmpathyKitError(
                f"{self._table.place(row, column)}: the answer is the number {cell}, and numbers "
                f"are never guessed. Give the right one for '{name}' under [attention] in "
                f"{IMPORT}."
            )
        passed = spelling(cell) in map(spelling, right) or (
            is_label and rating is not None and rating in map(self._vocabulary.rating, right)
        )
        if (slider := self._sliders.get(name)) and (value := value_on(slider, cell)) is not None:
            passed = is_near(slider, float(right[0]), value)
        work.checks[name] = work.checks.get(name, True) and passed


class Questionnaire:
    """Sixteen columns that are declared, or named teq_1 to teq_16."""

    def __init__(
        self, table: Table, columns: Sequence[Column], declared: list[Column], options: Import
    ) -> None:
        self._table = table
        self._meanings = {spelling(word): at for at, word in enumerate(questionnaire.ANSWERS)}
        for code, word in options.teq_codes.items():
            problem = f"The code {code} under [teq_codes] in {IMPORT} means '{word}'."
            word = require_name(word, questionnaire.ANSWERS, problem)
            self._meanings[spelling(code)] = questionnaire.ANSWERS.index(word)
        self.notes: list[str] = []
        self.columns = declared or [c for c in columns if c.stem in ("teq", "teqq", "toronto")]
        numbers = sorted(column.number or 0 for column in self.columns)
        is_numbered = numbers in (list(range(16)), list(range(1, 17)))
        if is_numbered and len(options.columns.teq) < 2:  # a list is in order already
            self.columns.sort(key=lambda column: column.number or 0)
        if declared and len(declared) != questionnaire.ITEMS:
            raise EmpathyKitError(
                f"{table.name}: the questionnaire has {questionnaire.ITEMS} items, but the teq "
                f"columns are {len(declared)}: {listing(c.title[:40] for c in declared)}. "
                "Name them all, in the published order."
            )
        self.scored = self.columns if declared or is_numbered else []
        if not declared:
            self._infer(columns)

    def _infer(self, columns: Sequence[Column]) -> None:
        def is_answer(cell: str) -> bool:
            return spelling(cell) in self._meanings

        if self.scored and not any(column.share(is_answer) for column in self.scored):
            self.scored = []
            self.notes.append(
                "The questionnaire was not scored, since its answers are not Never to Always. "
                f"Say what they mean under [teq_codes] in {IMPORT}, and import again."
            )
        if self.columns:
            return
        for family in families(columns):
            if len(family) == questionnaire.ITEMS and all(c.share(is_answer) for c in family):
                self.notes.append(
                    f"If '{family[0].title}' starts the Toronto Empathy Questionnaire, name its "
                    "columns with --column teq=PATTERN to have it scored."
                )

    def read(self, work: PersonWork, row: int) -> None:
        for item, column in enumerate(self.scored):
            if cell := self._table.rows[row][column.at]:
                if (answer := self._meanings.get(spelling(cell))) is None:
                    raise EmpathyKitError(
                        f"{self._table.place(row, column.at)}: '{cell}' is not one of "
                        f"{listing(questionnaire.ANSWERS)}. Say what it means under [teq_codes] "
                        f"in {IMPORT}."
                    )
                work.answers.setdefault(item, answer)
