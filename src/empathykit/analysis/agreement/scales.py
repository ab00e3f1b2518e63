"""The scale that a table's ratings are on: declared by the user, or taken from the ratings."""

import re
from collections.abc import Collection
from dataclasses import replace
from math import ceil, floor
from pathlib import Path

from empathykit.analysis.ratings import MOST_LABELS
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import fold, whole_number
from empathykit.io.tables.cells import is_missing, number, spelling
from empathykit.study.settings import layout
from empathykit.study.settings.rubric import FOLDER, Dimension, Rubric, load_rubric, read_rubric

MOST_DECLARED = 101
HOW_TO_DECLARE = (
    "Give --scale as a range (1-5), as labels lowest first (Bad,Okay,Good) or a rubric."
)
_MISSING_CODES = (-9, -1, 9)
_RANGE = re.compile(r"(-?\d+) *(?:-|\N{EN DASH}|\.\.|:|to) *(-?\d+)")


class Scales:
    def __init__(self, declared: str | None) -> None:
        self._rubric: Rubric | None = None
        self._common: Dimension | None = None
        self.is_declared = declared is not None
        if declared is None:
            return
        text = declared.strip()
        if match := _RANGE.fullmatch(text):
            self._common = _numbered(int(match[1]), int(match[2]), text)
        elif Path(text).suffix == ".toml":
            if not (path := Path(text).expanduser()).is_file():
                raise EmpathyKitError(f"--scale: {text} is not a file. Check the path.")
            self._rubric = read_rubric(path)
        elif "," in text:
            self._common = _labelled([label.strip() for label in text.split(",")], text)
        else:
            self._rubric = _built_in(text)

    def of(self, name: str, where: str) -> Dimension | None:
        """The declared dimension. With no name, a rubric must have only one."""
        if self._rubric is None:
            return self._common and replace(self._common, name=name or "rating")
        if name:
            return self._rubric.require(name, where)
        if len(self._rubric.dimensions) > 1:
            raise EmpathyKitError(
                f"{where} does not say which of the rubric's dimensions was rated. Add a "
                "'dimension' column, or give --scale as a range, such as 1-5."
            )
        return self._rubric.dimensions[0]

    def may_have(self, name: str) -> bool:
        return self._rubric is None or self._rubric.find(name) is not None

    def is_unrated(self, cell: str) -> bool:
        """A declared label, such as `-` below `+`, is a rating however it looks."""
        return not cell or (is_missing(cell) and not self.could_be_rating(cell))

    def could_be_rating(self, cell: str) -> bool:
        dimensions = self._rubric.dimensions if self._rubric else [self._common]
        return any(value_of(cell, dimension) is not None for dimension in dimensions)


def value_of(cell: str, dimension: Dimension | None) -> float | None:
    if (value := number(cell)) is not None or dimension is None:
        return value
    points = dict(zip(map(spelling, dimension.labels), dimension.points, strict=True))
    return points.get(spelling(cell))


def missing_code(values: Collection[float]) -> float | None:
    """A usual code for no answer, if one stands apart at an end of these ratings."""
    ranked = sorted(values)
    for end, beside in zip(ranked[:1] + ranked[-1:], ranked[1:2] + ranked[-2:-1], strict=False):
        if end in _MISSING_CODES and abs(end - beside) >= 2:
            return end
    return None


def observed(name: str, least: float, most: float) -> Dimension | None:
    """The scale that these ratings span, unless it is too long to be believed."""
    low, high = floor(least), ceil(most)
    if high - low >= MOST_LABELS:
        return None
    return Dimension(name or "rating", "", tuple(map(str, range(low, high + 1))), low)


def _numbered(low: int, high: int, text: str) -> Dimension:
    if not 0 < high - low < MOST_DECLARED:
        raise EmpathyKitError(
            f"--scale {text}: a scale has 2 to {MOST_DECLARED} points, lowest first, such as 1-5."
        )
    return Dimension("", "", tuple(map(str, range(low, high + 1))), low)


def _labelled(labels: list[str], text: str) -> Dimension:
    if not all(labels) or len({label.casefold() for label in labels}) < len(labels):
        raise EmpathyKitError(f"--scale {text}: list each label once, lowest first.")
    if all(number(label) is None for label in labels):
        return Dimension("", "", tuple(labels))
    low = whole_number(labels[0]) or 0
    if list(map(whole_number, labels)) != list(range(low, low + len(labels))):
        raise EmpathyKitError(f"--scale {text}: numbers must rise by one. Give a range, like 1-5.")
    return _numbered(low, low + len(labels) - 1, text)


def _built_in(name: str) -> Rubric:
    known = sorted(file.stem for file in (layout.reference() / FOLDER).glob("*.toml"))
    if fold(name) not in map(fold, known):
        raise EmpathyKitError(
            f"'{name}' is not a scale. {HOW_TO_DECLARE} That is a .toml file, or one of "
            f"{listing(known)}."
        )
    return load_rubric(layout.reference(), name, "--scale")
