"""What raters are asked: one or more dimensions, each a question with its own scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from empathykit.errors import EmpathyKitError, suggest
from empathykit.io.tables import fold
from empathykit.study.records import PLAIN
from empathykit.study.settings.section import Section, Text, refuse_repeats
from empathykit.study.settings.slider import Slider, SliderKeys
from empathykit.study.settings.toml import read_settings

FOLDER = "prompts/rubrics"

_NUMBER = re.compile(r"[-+]?[0-9]{1,9}")
_ROLES = ("rater", "item", "source", "rating", "dimension", "seconds", "teq")  # of `--column`


@dataclass(frozen=True)
class Dimension:
    name: str
    question: str
    labels: tuple[str, ...]  # a slider's are its anchors, evenly spaced from end to end
    lowest: int = 1
    guidance: str = ""
    higher_is_better: bool = True
    slider: Slider | None = None

    @property
    def scale(self) -> tuple[str, ...]:
        """What a record keeps of the scale on which it was given."""
        return (str(self.slider), *self.labels) if self.slider else self.labels

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest number in tables."""
        if self.slider:
            return self.slider.low, self.slider.high
        return self.points[0], self.points[-1]

    def number(self, answer: float) -> float:
        """A record's `answer` as tables give it."""
        return answer if self.slider else self.lowest + answer - 1

    @property
    def points(self) -> range:
        """Each label's number in tables. A record holds the position, from 1."""
        return range(self.lowest, self.lowest + len(self.labels))

    @property
    def anchors(self) -> list[tuple[float, str]]:
        """A slider's labels, each with the number at which it stands."""
        low, high = self.bounds
        gap = (high - low) / (len(self.labels) - 1)
        return [(round(low + at * gap, 2), label) for at, label in enumerate(self.labels)]

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Total:
    """A score made of several dimensions. Those on which higher is worse are reversed."""

    name: str
    of: tuple[str, ...]
    combine: Literal["mean", "sum"] = "mean"


@dataclass(frozen=True)
class Rubric:
    name: str | None  # its file's; a study's plain question and labels have none
    title: str
    description: str
    dimensions: tuple[Dimension, ...]
    totals: tuple[Total, ...] = ()

    @classmethod
    def of_one(cls, question: str, labels: Sequence[str], slider: Slider | None = None) -> Self:
        return cls(None, "", "", (Dimension(PLAIN, question, tuple(labels), slider=slider),))

    @property
    def plain(self) -> bool:
        return self.name is None

    @property
    def scales(self) -> dict[str, tuple[str, ...]]:
        """Each dimension's labels, lowest first, as records keep them."""
        return {dimension.name: dimension.scale for dimension in self.dimensions}

    def labels_of(self, dimension: str) -> str:
        """Where they are set, for the start of a message."""
        if self.plain:
            return "The labels in study/design.toml"
        return f"The labels of '{dimension}' in {FOLDER}/{self.name}.toml"

    def find(self, text: str) -> Dimension | None:
        """The dimension that `text` names, whatever its case, spaces and hyphens."""
        wanted = fold(text)
        return next((d for d in self.dimensions if fold(d.name) == wanted), None)

    def require(self, text: str, where: str) -> Dimension:
        if (dimension := self.find(text)) is None:
            whose = f"The rubric {self.name}" if self.name else "The study"
            raise EmpathyKitError(
                f"{where}: {whose} has no dimension '{text}'. {suggest(text, list(self.scales))}"
            )
        return dimension

    def only(self, names: Sequence[str], where: str) -> Self:
        """In the file's order, whatever that of `names`. A total stays if all its parts do."""
        kept = {self.require(name, where).name for name in names}
        return replace(
            self,
            dimensions=tuple(d for d in self.dimensions if d.name in kept),
            totals=tuple(total for total in self.totals if kept.issuperset(total.of)),
        )


class _Scaled(SliderKeys):
    labels: list[Text] | None = Field(default=None, min_length=2, max_length=11)
    lowest: int | None = Field(default=None, ge=-10, le=10)

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: list[str]) -> list[str]:
        refuse_repeats(labels, "List each label once, lowest first")
        return labels


class _Named(Section):
    name: Text

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise ValueError(
                "it names columns and files, so write it like cared_for: a letter, and then up "
                "to 39 letters, digits and underscores"
            )
        if fold(name) in _ROLES:
            raise ValueError(f"the kit's tables have a column '{name}' already. Choose another")
        return name


class _Block(_Named, _Scaled):
    question: Text
    guidance: str = ""
    higher_is_better: bool = True


class _Total(_Named):
    of: list[Text] = Field(min_length=2)
    combine: Literal["mean", "sum"] = "mean"

    @field_validator("of")
    @classmethod
    def _distinct(cls, names: list[str]) -> list[str]:
        refuse_repeats(map(fold, names), "List each dimension once")
        return names


class _File(_Scaled):
    title: Text | None = None
    description: str = ""
    dimensions: list[_Block] = Field(min_length=1, max_length=30)
    totals: list[_Total] = Field(default=[], max_length=30)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        refuse_repeats((fold(d.name) for d in self.dimensions), "Name each dimension once")
        names = (fold(each.name) for each in (*self.dimensions, *self.totals))
        refuse_repeats(names, "Give each total a name of its own")
        for block in self.dimensions:
            if not (block.labels or self.labels or block.slider or self.slider):
                raise ValueError(
                    f"the dimension '{block.name}' has no scale. Give it `labels` or a `slider`, "
                    "or put `labels` above the first [[dimensions]] block for all of them"
                )
        return self


def read_rubric(path: Path) -> Rubric:
    file = read_settings(path, _File)
    dimensions = tuple(_dimension(block, file, path) for block in file.dimensions)
    rubric = Rubric(path.stem, file.title or path.stem, file.description.strip(), dimensions)
    return replace(rubric, totals=tuple(_total(block, rubric, path) for block in file.totals))


def _dimension(block: _Block, file: _File, path: Path) -> Dimension:
    slider = block.as_slider() or file.as_slider()
    labels = tuple(block.labels or file.labels or (slider.ends if slider else ()))
    lowest = 1
    if not slider:
        lowest = next((n for n in (block.lowest, file.lowest) if n is not None), _first(labels))
        for point, label in enumerate(labels, lowest):
            if _NUMBER.fullmatch(label) and int(label) != point:
                raise EmpathyKitError(
                    f"{path}: the label '{label}' of '{block.name}' is at point {point} of its "
                    "scale, so a number could mean either. Count in steps of 1 from `lowest`, "
                    "or use words."
                )
    guidance = block.guidance.strip()
    return Dimension(
        block.name, block.question, labels, lowest, guidance, block.higher_is_better, slider
    )


def _total(block: _Total, rubric: Rubric, path: Path) -> Total:
    where = f"{path}, the total '{block.name}'"
    first, *others = parts = [rubric.require(name, where) for name in block.of]
    for other in others:
        if other.bounds != first.bounds:
            ranges = [f"'{d.name}' from {d.bounds[0]:g} to {d.bounds[1]:g}" for d in (first, other)]
            raise EmpathyKitError(
                f"{where}: its dimensions have different scales, {' and '.join(ranges)}, so one "
                "would outweigh the other. Give them the same scale, or leave one out."
            )
    return Total(block.name, tuple(part.name for part in parts), block.combine)


def _first(labels: Sequence[str]) -> int:
    return int(labels[0]) if _NUMBER.fullmatch(labels[0]) else 1


def load_rubric(root: Path, name: str, named_in: str) -> Rubric:
    """The rubric of this name in a study's folder, or in `layout.reference()` for the kit's own."""
    folder = root / FOLDER
    known = sorted(file.stem for file in folder.glob("*.toml"))
    stem = name.removesuffix(".toml")
    found = stem if stem in known else next((k for k in known if fold(k) == fold(stem)), "")
    if not found:
        fix = suggest(stem, known) if known else "`empathykit init` on the study adds the kit's."
        raise EmpathyKitError(f"{named_in}: there is no rubric '{name}' in {folder}. {fix}")
    return read_rubric(folder / f"{found}.toml")
