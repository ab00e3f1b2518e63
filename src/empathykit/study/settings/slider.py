"""A scale on which any number between two ends can be chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from typing import Self

from pydantic import Field, FiniteFloat, model_validator

from empathykit.study.settings.section import Section

_MOST_STEPS = 100_000
_NAME = "a slider from "


def is_slider(scale: Sequence[str]) -> bool:
    """Whether a record's scale is a slider's, which starts with its description."""
    return scale[0].startswith(_NAME)


@dataclass(frozen=True)
class Slider:
    low: float
    high: float
    step: float = 1

    def __contains__(self, number: float) -> bool:
        return self.low <= number <= self.high

    def __str__(self) -> str:
        return f"{_NAME}{self.low:g} to {self.high:g}"

    @property
    def ends(self) -> tuple[str, str]:
        """Its anchors, where it is given no labels."""
        return f"{self.low:g}", f"{self.high:g}"


class SliderKeys(Section):
    """The keys that make a scale a slider, in [scale] and in a rubric alike."""

    slider: list[FiniteFloat] | None = None
    step: FiniteFloat = Field(default=1, gt=0)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.slider is None:
            if "step" in self.model_fields_set:
                raise ValueError("`step` belongs to a slider. Put `slider = [0, 100]` beside it")
            return self
        if len(self.slider) != 2 or self.slider[0] >= self.slider[1]:
            raise ValueError("`slider` is its two ends, the lower first, as in slider = [0, 100]")
        steps = (self.slider[1] - self.slider[0]) / self.step
        if not 2 <= steps <= _MOST_STEPS or not isclose(steps, round(steps)):
            raise ValueError(
                f"steps of {self.step:g} must divide {self.as_slider()} into 2 to "
                f"{_MOST_STEPS:,} equal parts. Choose another `step`"
            )
        return self

    def as_slider(self) -> Slider | None:
        return Slider(self.slider[0], self.slider[1], self.step) if self.slider else None
