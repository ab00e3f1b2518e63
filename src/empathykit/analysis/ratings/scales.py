"""The scale that a table's ratings are on: declared by the user, or taken from the ratings."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from math import ceil, floor
from pathlib import Path

from empathykit.analysis.ratings.options import Reading, names_in
from empathykit.analysis.ratings.table import MOST_LABELS
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import fold, whole_number
from empathykit.io.tables.cells import is_missing, number, spelling
from empathykit.study.settings import layout
from empathykit.study.settings.rubric import (
    FOLDER,
    Dimension,
    Rubric,
    Total,
    load_rubric,
    read_rubric,
)
from empathykit.study.settings.slider import Slider

HOW_TO_DECLARE = (
    "Give --scale as a range (1-5, or slider:1-5), as labels lowest first (Bad,Okay,Good) or a "
    "rubric."
)
# Labels whose order is beyond doubt, lowest first.
_ORDERED = (
    "very bad,very poor,bad,poor,fair,okay,ok,acceptable,average,good,very good,excellent",
    "none,absent,very low,low,weak,medium,moderate,high,strong,very high",
    "strongly disagree,disagree,somewhat disagree,neutral,somewhat agree,agree,strongly agree",
    "not empathetic,slightly empathetic,moderately empathetic,empathetic,very empathetic",
    "no,yes",
)
_RANGE = re.compile(r"(slider:? *)?(-?\d+) *(?:-|\N{EN DASH}|\.\.|:|to) *(-?\d+)")


class Scales:
    def __init__(self, reading: Reading) -> None:
        self._codes = {spelling(str(c)): str(label) for c, label in (reading.codes or {}).items()}
        self._missing = set(map(spelling, names_in(reading.missing)))
        declared = reading.scale or _scale_of(self._codes)
        self._rubric: Rubric | None = None
        self._common: Dimension | None = None
        self.is_declared = declared is not None
        if declared is None:
            return
        text = declared.strip()
        if match := _RANGE.fullmatch(text):
            self._common = _numbered(int(match[2]), int(match[3]), text, is_slider=bool(match[1]))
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

    @property
    def totals(self) -> tuple[Total, ...]:
        return self._rubric.totals if self._rubric else ()

    def lacks(self, name: str) -> bool:
        """Whether a rubric was declared that has no such dimension."""
        return self._rubric is not None and self._rubric.find(name) is None

    def is_unrated(self, cell: str) -> bool:
        """A declared label, such as `-` below `+`, is a rating however it looks."""
        if not cell or (self._missing and spelling(cell) in self._missing):
            return True
        return is_missing(cell) and not self.could_be_rating(cell)

    def could_be_rating(self, cell: str) -> bool:
        dimensions = self._rubric.dimensions if self._rubric else [self._common]
        return any(self.value_of(cell, dimension) is not None for dimension in dimensions)

    def value_of(self, cell: str, dimension: Dimension | None) -> float | None:
        if self._codes:
            if spelling(cell) in self._codes:
                cell = self._codes[spelling(cell)]
            elif number(cell) is not None and any(number(code) is not None for code in self._codes):
                return None  # as a point of the scale, it could run against the codes
        if (value := number(cell)) is not None or dimension is None or dimension.slider:
            return value
        points = dict(zip(map(spelling, dimension.labels), dimension.points, strict=True))
        return points.get(spelling(cell))


def in_usual_order(labels: Collection[str]) -> list[str] | None:
    """These labels, lowest first, if they are all of one well-known scale."""
    given = {spelling(label): label for label in sorted(labels)}
    for scale in _ORDERED:
        if len(found := [given[word] for word in scale.split(",") if word in given]) == len(given):
            return found if len(found) > 1 else None
    return None


def _scale_of(codes: Mapping[str, str]) -> str | None:
    """The labels that --codes gives, if they are words: in their usual order, else by code."""
    if all(number(label) is not None for label in codes.values()):
        return None
    labels = dict.fromkeys(codes[code] for code in sorted(codes, key=lambda c: number(c) or 0))
    return ",".join(in_usual_order(labels) or labels)


def in_words(dimension: Dimension) -> str:
    ends = "{:g} to {:g}".format(*dimension.bounds)
    if dimension.slider:
        return f"{ends}, continuous"
    return ends if dimension.labels[-1] in ends else f"{ends}: {listing(dimension.labels)}"


def as_option(dimension: Dimension) -> str:
    return "{:.0f}..{:.0f}".format(*dimension.bounds)


def spanning(name: str, least: float, most: float) -> Dimension:
    """The whole numbers around these. With too many for an ordinal model, it is a slider."""
    low, high = floor(least), ceil(most)
    if high - low >= MOST_LABELS:
        return Dimension(name, "", (str(low), str(high)), slider=Slider(low, high))
    return Dimension(name, "", tuple(map(str, range(low, high + 1))), low)


def as_slider(dimension: Dimension) -> Dimension:
    return replace(dimension, slider=Slider(*dimension.bounds))


def _numbered(low: int, high: int, text: str, is_slider: bool = False) -> Dimension:
    if high <= low:
        raise EmpathyKitError(
            f"--scale {text}: a scale has two points or more, lowest first, such as 1-5."
        )
    return as_slider(spanning("", low, high)) if is_slider else spanning("", low, high)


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
