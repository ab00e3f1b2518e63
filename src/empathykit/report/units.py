"""The units in which a difference is shown, which follow from the model's family."""

from dataclasses import dataclass

from empathykit.analysis.design import Family
from empathykit.render import apa
from empathykit.render.columns import Estimated, Format, estimate, interval, signed
from empathykit.render.document import Column
from empathykit.render.words import number, percent, points, ratio


@dataclass(frozen=True)
class Unit:
    name: str  # of one estimate, in mid-sentence
    show: Format
    axis: str  # a figure's title for it, to be followed by the baseline's name
    symbol: str  # in a paper
    raw: str  # what the unrounded estimate is in
    neutral: float = 0  # the estimate that means no difference

    @property
    def columns(self) -> list[Column[Estimated]]:
        return estimate(self.name.capitalize(), self.show)

    def with_interval(self, row: Estimated) -> str:
        return f"{self.show(row.estimate)} ({interval(row, self.show)})"

    def tested(self, row: apa.Test) -> str:
        """For a paper, which puts no plus sign before a number."""
        return apa.tested(row, self.symbol, number if self == DIFFERENCE else self.show)

    @property
    def plural(self) -> str:
        """At the start of a sentence."""
        return f"{self.name.capitalize()}s"


ODDS_RATIO = Unit("odds ratio", ratio, "Odds of a higher rating, relative to", "OR", "log odds")
DIFFERENCE = Unit("difference", signed, "Points of the scale above", "b", "scale points")
SHARE = Unit("point", points, "Percentage points above", "", "shares")
WIN_RATE = Unit("win rate", percent, "Win rate (%) against", "", "shares", neutral=0.5)

MODELS: dict[Family, str] = {"ordinal": "ordinal", "binomial": "logistic", "gaussian": "linear"}


def unit_of(family: Family) -> Unit:
    return DIFFERENCE if family == "gaussian" else ODDS_RATIO
