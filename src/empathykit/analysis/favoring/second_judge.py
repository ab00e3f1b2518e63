"""The adjusted test where each response has one person's rating, through other judges.

A second judge stands in for the second person: it is an instrument. That is sound only if it shares
nothing but quality with the tested judge, which the ratings cannot show. Where several instruments
disagree, some of them do share more, so their spread is added to the error.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import FEWEST_PAIRED, Gaps, Sensitivity
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.results import Instrument, Result
from empathykit.analysis.favoring.table import Table
from empathykit.errors import listing
from empathykit.stats.latent.estimate import Estimate, total
from empathykit.stats.latent.margin import NotEstimable

SHARED_TASTE = "A shared taste could explain this estimate, given its sign."
_ASSUMPTION = (
    "Too few responses were rated by two people, so a second judge measures the sensitivity. That "
    "assumes that the judges share nothing but quality. A taste that they share overstates the "
    "sensitivity, and moves the estimate against the side that people prefer."
)


class SecondJudges:
    """The judge's sensitivity through each unrelated judge. Two people rated `twice` responses."""

    def __init__(self, table: Table, gaps: Gaps, judge: str, kin: Kin, twice: int) -> None:
        self._gaps, self._judge = gaps, judge
        others = kin.unrelated(table.judges, kin.of(judge))
        self._through: dict[str, Sensitivity] = {}
        for name in others:
            if sum(gaps.paired(table.people, table.judges[name])) >= FEWEST_PAIRED:
                with suppress(NotEstimable):
                    if (sensitivity := gaps.sensitivity(table.judges[name])).is_measured:
                        self._through[name] = sensitivity
        self._notes = []
        if unfit := [name for name in others if name not in self._through]:
            self._notes.append(
                f"As a second judge, {listing(unfit)} cannot serve: that takes {FEWEST_PAIRED} of "
                "the same responses, and ratings that clearly follow people's."
            )
        if not self._through:
            reason = (
                "The judge's sensitivity cannot be measured: that needs responses rated by two "
                f"people, at least {FEWEST_PAIRED} and better a thousand, and here there are "
                f"{twice or 'none'}. A second judge, of another family, can stand in for them."
            )
            raise Unsupported(" ".join([reason, *self._notes]))

    def result(self, judge_gap: Estimate, people_gap: Estimate, emotion: str) -> Result:
        """An instrument weighs by the square of its covariance with people."""
        found = self._through.values()
        weight = total([each.second * each.second for each in found])
        ratio = total([each.first * each.second for each in found]) / weight
        pooled = judge_gap - people_gap * ratio
        error, df = self._gaps.error(pooled, emotion)
        df = max(each.df(df) for each in found)
        instruments, departures = [], []
        for name, sensitivity in self._through.items():
            its_ratio = sensitivity.first / sensitivity.second
            estimate = judge_gap - people_gap * its_ratio
            its_error = self._gaps.error(estimate, emotion)[0]
            instruments.append(
                Instrument(self._judge, name, its_ratio.value, estimate.value, its_error)
            )
            departures.append(estimate - pooled)
        if spread := self._spread(departures, emotion):
            variance = error**2 + spread
            df = variance**2 / (error**4 / df + spread**2 / (len(found) - 1))  # Satterthwaite's
            error = variance**0.5
        note = self._note(instruments, spread)
        if pooled.value * people_gap.value < 0:
            note += f" {SHARED_TASTE}"
        result = Result(pooled.value, error, df, note, sensitivity=ratio.value)
        return replace(result, instruments=tuple(instruments))

    def _spread(self, departures: list[Estimate], emotion: str) -> float:
        """The variance among the instruments' estimates, beyond chance.

        It is not divided by their number, since what they share does not average out.
        """
        if len(departures) < 2:
            return 0
        weights = np.array([each.second.value**2 for each in self._through.values()])
        weights /= weights.sum()
        excess = [each.value**2 - self._gaps.error(each, emotion)[0] ** 2 for each in departures]
        return max(float(weights @ excess / (1 - weights @ weights)), 0)

    def _note(self, instruments: list[Instrument], spread: float) -> str:
        estimates = listing(f"{each.estimate:+.2f} through {each.through}" for each in instruments)
        if len(instruments) == 1:
            check = "With one second judge, nothing checks that assumption."
        elif spread:
            check = f"Their spread, an SD of {spread**0.5:.2f} beyond chance, widens the interval."
        else:
            check = "They differ no more than by chance."
        strongest = max(self._through, key=lambda name: self._through[name].strength)
        weak = self._through[strongest].cautions(f"{strongest} and people")
        return " ".join([_ASSUMPTION, f"The estimate is {estimates}.", check, *self._notes, *weak])
