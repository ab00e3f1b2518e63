"""What `power` plans for: one of the rubric's dimensions, or a total of several."""

from dataclasses import dataclass
from typing import Self

from empathykit.analysis.scales.totals import totals_of
from empathykit.io.tables import fold
from empathykit.study.settings import PLAN, Settings
from empathykit.study.settings.plan import PlannedTotal
from empathykit.study.settings.rubric import Rubric


@dataclass(frozen=True)
class Measure:
    name: str
    labels: tuple[str, ...]  # none on a continuous scale
    span: float | None  # from one end of a continuous scale to the other

    @classmethod
    def of(cls, settings: Settings, name: str | None) -> Self:
        """By default the first in the report, which has the totals before the dimensions."""
        rubric = settings.rubric
        for total in totals_of(settings):
            if name is None or fold(name) == fold(total.name):
                low, high = total_bounds(rubric, total)
                return cls(total.name, (), high - low)
        dimension = rubric.require(name or rubric.dimensions[0].name, "--dimension")
        if slider := dimension.slider:
            return cls(dimension.name, (), slider.high - slider.low)
        return cls(dimension.name, dimension.labels, None)


def total_bounds(rubric: Rubric, total: PlannedTotal) -> tuple[float, float]:
    low, high = total.scale or rubric.require(total.of[0], PLAN).bounds
    parts = len(total.of) if total.combine == "sum" else 1
    return low * parts, high * parts
