"""What each cell means on each dimension's scale, and which dimension a text names."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from empathykit.errors import EmpathyKitError
from empathykit.io.tables import fold
from empathykit.io.tables.cells import DECIMAL_MARKS, number, spelling, unguarded
from empathykit.io.tables.choices import SIDES, side_in_words, side_named
from empathykit.study.settings import IMPORT, require_name
from empathykit.study.settings.rubric import Dimension, Rubric
from empathykit.study.settings.slider import Slider

# These number the choices by themselves, from 0 or in the order in which they were typed.
OWN_NUMBERS = ("Qualtrics", "jsPsych")
_NUMBERED = ("{0} {1}", "{0}. {1}", "{0}: {1}", "{0} - {1}", "{0} = {1}", "{0} ({1})", "{1} ({0})")


class Scales:
    """A rubric declares its labels' numbers, so those need no codes. Any codes replace them."""

    def __init__(self, rubric: Rubric, codes: Mapping[str, str]) -> None:
        self.rubric, self.codes = rubric, codes
        self.sliders = {d.name: d.slider for d in rubric.dimensions if d.slider}
        self._labelled = [d for d in rubric.dimensions if not d.slider]
        self.labels = list(dict.fromkeys(label for d in self._labelled for label in d.labels))
        self._worded = {d.name: self._words(d) for d in self._labelled}
        self._numbered = {d.name: self._numbers(d) for d in self._labelled}
        if codes and not self._labelled:
            raise EmpathyKitError(
                "A slider's numbers are read as they are, so it takes no codes. Leave out --codes, "
                f"and any under [codes] in {IMPORT}."
            )
        for code, label in codes.items():
            self._declare(code, label)
        if codes:
            self._numbered = {name: {} for name in self._numbered}
        self.has_codes, self.took_numbers = bool(codes), False
        self.dimension = cache(self._dimension)

    def _words(self, dimension: Dimension) -> dict[str, int]:
        words = {spelling(label): at for at, label in enumerate(dimension.labels, 1)}
        numbered = {
            spelling(form.format(point, label)): point - dimension.lowest + 1
            for point, label in enumerate(dimension.labels, dimension.lowest)
            for form in (() if self.rubric.plain else _NUMBERED)
        }
        return numbered | words

    def _numbers(self, dimension: Dimension) -> dict[str, int]:
        return {} if self.rubric.plain else {str(n): at for at, n in enumerate(dimension.points, 1)}

    def _declare(self, code: str, label: str) -> None:
        """A code holds on each dimension that has the label, or a label of that number."""
        if not any(spelling(label) in numbers for numbers in self._numbered.values()):
            problem = f"The code {code} is declared to mean '{label}', which is not on the scale."
            label = require_name(label, self.labels, problem)
        elif spelling(label) not in (spelling(code), *map(spelling, self.labels)):
            self._require_one_start(code, label)
        for dimension in self._labelled:
            meanings = self._numbers(dimension) | self._words(dimension)
            if position := meanings.get(spelling(label)):
                self._worded[dimension.name][spelling(code)] = position

    def _require_one_start(self, code: str, number: str) -> None:
        """`2=1` puts a scale from 0 right, and would shift one from 1 that was right already."""
        shifted = any(
            {spelling(code), spelling(number)} <= n.keys() for n in self._numbered.values()
        )
        if shifted and len({dimension.lowest for dimension in self._labelled}) > 1:
            raise EmpathyKitError(
                f"The code {code} is declared to mean {number}, but the rubric's scales start at "
                "different numbers, so that could shift one of them. Give each code a label, and "
                "import one scale at a time with --column rating=NAME."
            )

    def on_slider(self, cell: str) -> float | None:
        """Its place on the first slider that has it, counted from 1 as labels are."""
        values = ((value_on(slider, cell), slider.low) for slider in self.sliders.values())
        return next((value - low + 1 for value, low in values if value is not None), None)

    def on_any(self, cell: str) -> float | None:
        """Its position on the first scale that has it: enough to tell a column of ratings."""
        spelt = spelling(cell)
        scales = (*self._worded.values(), *self._numbered.values())
        position = next((scale[spelt] for scale in scales if spelt in scale), None)
        return position or self.on_slider(cell)

    def reader(self, platform: str) -> Callable[[str, str], float | None]:
        """From a dimension and a cell to the position on its scale, or the value on its slider."""

        @cache
        def read(dimension: str, cell: str) -> float | None:
            if slider := self.sliders.get(dimension):
                return value_on(slider, cell)
            spelt = spelling(cell)
            if spelt in self._worded[dimension] or platform in OWN_NUMBERS:
                return self._worded[dimension].get(spelt)
            self.took_numbers |= spelt in self._numbered[dimension]
            return self._numbered[dimension].get(spelt)

        return read

    def numbers_in_words(self) -> str:
        spans = (
            f"{d.points[0]} = {d.labels[0]} to {d.points[-1]} = {d.labels[-1]}"
            for d in self._labelled
        )
        return f"Numbers were read as the rubric's: {'; '.join(dict.fromkeys(spans))}."

    def _dimension(self, cell: str) -> str | None:
        """The dimension that a cell names, by its name or its question."""
        dimensions = self.rubric.dimensions
        named = (d.name for d in dimensions if fold(cell) in (fold(d.name), fold(d.question)))
        return next(named, None)


class Sides(Scales):
    """The answers to a pair, as far as a cell tells without the sources of its row."""

    def __init__(self, rubric: Rubric, codes: Mapping[str, str]) -> None:
        super().__init__(rubric, {})
        self.codes = {spelling(code): meaning for code, meaning in codes.items()}

    def on_any(self, cell: str) -> float | None:
        """Any column may hold 1 and 2, so a number counts only as a code."""
        meaning = self.codes.get(spelling(cell))
        side = side_named(meaning) if meaning else side_in_words(cell)
        return SIDES.index(side) + 1 if side else None


def value_on(slider: Slider, cell: str) -> float | None:
    """With a decimal point or comma. None if the slider has both readings of 1,234, or neither."""
    readings = {number(unguarded(cell), mark) for mark in (None, *DECIMAL_MARKS)}
    values = [value for value in readings if value is not None and value in slider]
    return values[0] if len(values) == 1 else None


def name_in(dimension: str) -> re.Pattern[str]:
    """Matches `cared_for` in `m_caredfor` and `Cared for 2`, but not in `uncared_for`."""
    body = r"[\W_]?".join(map(re.escape, filter(None, dimension.split("_"))))
    end = r"(?![^\W_])" if dimension[-1].isdigit() else r"(?![^\W\d_])"
    return re.compile(rf"(?<![^\W\d_]){body}{end}", re.IGNORECASE)
