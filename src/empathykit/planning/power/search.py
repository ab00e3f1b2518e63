"""Finds the smallest effect, or the fewest raters, at which the power reaches its target.

Power takes hundreds of runs to measure, but a standard error only a few. So a search gets a rough
answer from errors and the normal approximation, and then simulates it in full. If it is not borne
out, the measured power corrects the approximation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf, sqrt

import scipy
from scipy import special

from empathykit.errors import EmpathyKitError
from empathykit.io.results import finite
from empathykit.planning.power.allocation import Size
from empathykit.planning.power.question import LARGEST_EFFECT
from empathykit.planning.power.simulation import Simulation
from empathykit.planning.power.summary import Summary

_ROUGH_RUNS = {"emotion": 3, "self-favoring": 12}  # for the other tests, 6
_SETTLED = 0.15  # a step that is smaller than this share ends the rough search
_LONGEST_STEP = 3
_MOST_STEPS, _MOST_CHECKS = 8, 4
_FIRST_RATERS, _FIRST_EFFECT = 60, 0.4
_UNLIMITED = 1e7  # raters

Checked = list[tuple[Size, Summary]]


@dataclass(frozen=True)
class Found:
    """`checked` has every full simulation, the answer first. The interval is the true answer's."""

    checked: Checked
    conf_low: float | None
    conf_high: float | None


class Search:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self.allocator = simulation, simulation.allocator
        question = simulation.question
        self._target, self._runs = question.target, question.run_count
        self.rough_runs = _ROUGH_RUNS.get(question.test, 6)
        self._by_emotion = question.test == "emotion"
        # A little high, so that chance seldom leaves the check under the target and costs another.
        effective_runs = self._runs * (10 if self._by_emotion and not question.emotion else 1)
        error = sqrt(self._target * (1 - self._target) / effective_runs)
        self._aim = self._target + min(error, (1 - self._target) / 3)

    def effect(self, size: Size) -> Found:
        def rounded(wanted: float) -> float:
            if wanted > LARGEST_EFFECT:
                raise EmpathyKitError(
                    f"This design has {self._target:.0%} power for no effect of up to "
                    f"{LARGEST_EFFECT:g} log odds. Give it more --raters."
                )
            return float(f"{wanted:.3g}")

        effect = _FIRST_EFFECT
        for _ in range(_MOST_STEPS):
            (rough,) = self._simulation.run("Searching", [(size, effect)], self.rough_runs)
            last, effect = effect, rounded(effect * min(self._gain_needed(rough), _LONGEST_STEP))
            if abs(effect / last - 1) < 2 * _SETTLED:  # the error hardly depends on the effect
                break

        def step(size: Size, summary: Summary, gain: float) -> tuple[Size, float]:
            return size, rounded(summary.effect * gain)

        checked = self._check(size, effect, step)
        summary = checked[0][1]
        return Found(checked, *(finite(summary.effect * gain) for gain in self._gains(summary)))

    def raters(self, size: Size, effect: float) -> Found:
        """Starting from a `rough_size`."""

        def step(size: Size, summary: Summary, gain: float) -> tuple[Size, float]:
            wanted = self._raters_for(size.raters, gain)
            self._require_reach(size, wanted)
            return self.within_limits(size, min(wanted, size.raters * _LONGEST_STEP)), effect

        checked = self._check(size, effect, step)
        size, summary = checked[0]
        ends = (self._raters_for(size.raters, gain) for gain in self._gains(summary))
        return Found(checked, *(None if end == inf else round(end) for end in ends))

    def rough_size(self, size: Size, effect: float) -> Size:
        """This kind of list, with about as many raters as it needs."""
        size = self.within_limits(size, _FIRST_RATERS)
        for _ in range(_MOST_STEPS):
            (wanted,) = self.needed([size], effect, self.rough_runs)
            self._require_reach(size, wanted)
            last = size
            size = self.within_limits(size, min(abs(wanted), size.raters * _LONGEST_STEP))
            if abs(size.raters / last.raters - 1) < _SETTLED:
                break
        return size

    def needed(self, sizes: list[Size], effect: float, runs: int) -> list[float]:
        """The raters that each size's errors call for; minus infinity where most runs fail."""
        summaries = self._simulation.run("Searching", [(size, effect) for size in sizes], runs)
        return [
            self._raters_for(size.raters, self._gain_needed(s)) if s.std_error < inf else -inf
            for size, s in zip(sizes, summaries, strict=True)
        ]

    def within_limits(self, size: Size, raters: float) -> Size:
        fewest = self.allocator.fewest_raters(size, self._by_emotion)
        most = self.allocator.most_raters(size.per_rater)
        wanted = ceil(min(max(raters, fewest), most))
        return size._replace(raters=self.allocator.in_whole_blocks(wanted))

    def _check(
        self, size: Size, effect: float, step: Callable[[Size, Summary, float], tuple[Size, float]]
    ) -> Checked:
        """Until the power reaches the target, and is not clearly over the aim."""
        done: dict[tuple[Size, float], Summary] = {}
        while (size, effect) not in done and len(done) < _MOST_CHECKS:
            title = f"Checking {size.raters:,} raters at {effect:.3g} log odds"
            (summary,) = self._simulation.run(title, [(size, effect)], self._runs)
            done[size, effect] = summary
            if summary.power >= self._target and summary.conf_low <= self._aim:
                break
            size, effect = step(size, summary, _gain(summary, summary.power, self._aim))

        def shortfall_and_size(case: tuple[Size, Summary]) -> tuple[float, float]:
            size, summary = case
            return max(self._target - summary.power, 0), size.raters * abs(summary.effect)

        return sorted(
            ((size, summary) for (size, _), summary in done.items()), key=shortfall_and_size
        )

    def _gain_needed(self, rough: Summary) -> float:
        """How many times as far from zero, in errors, the effect must lie."""
        wanted = rough.critical + float(special.ndtri(self._aim))
        return wanted * rough.std_error / abs(rough.effect)

    def _gains(self, summary: Summary) -> list[float]:
        """The interval's ends, as gains. It is widened to hold the answer, if it just misses."""
        ends = summary.conf_high, min(summary.conf_low, self._target)
        return [_gain(summary, end, self._target) for end in ends]

    def _raters_for(self, raters: int, gain: float) -> float:
        """The raters at which the error is `gain` times as small, if there is such a number."""
        weight = self.allocator.weight
        if weight(_UNLIMITED) >= (wanted := weight(raters) / gain**2):
            return inf
        if weight(1) <= wanted:
            return 1
        return scipy.optimize.brentq(lambda count: weight(count) - wanted, 1, _UNLIMITED)

    def _require_reach(self, size: Size, wanted: float) -> None:
        """Far beyond the limit, a rough figure is enough to give up by."""
        most, allocator = self.allocator.most_raters(size.per_rater), self.allocator
        if wanted == -inf and size.raters == most:
            raise EmpathyKitError(
                f"Most runs give no result, even with {most:,} raters for a source. To see why, "
                "leave out --find and give a few --runs."
            )
        if wanted <= most or (size.raters < most and wanted < _LONGEST_STEP * most):
            return
        if wanted == inf and allocator.added:
            if size.raters < min(allocator.planned.raters, most):
                return
            raise EmpathyKitError(
                f"No number of raters for {allocator.added} gives {self._target:.0%} power, since "
                f"the ratings of {allocator.baseline} stay as uncertain as they are. Plan for a "
                "larger effect, or leave out --add to plan new raters for every source."
            )
        count = f"about {wanted:,.0f}" if wanted < inf else "millions of"
        raise EmpathyKitError(
            f"{self._target:.0%} power would take {count} raters for a source, and `power` can "
            f"simulate {most:,}. Plan for a larger effect, or a lower --target."
        )


def _gain(summary: Summary, measured: float, wanted: float) -> float:
    """How many times as far from zero the effect must lie, to turn one power into the other."""
    now, then = (
        summary.critical + special.ndtri(min(max(p, 0.1), 0.999)) for p in (measured, wanted)
    )
    return float(then / now)
