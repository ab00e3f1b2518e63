"""Power against the effect, and against the number of raters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import special

from empathykit.io.results import finite
from empathykit.planning.power.results import Point, PowerResults
from empathykit.planning.power.summary import Summary
from empathykit.planning.report.sentences import unit_of, whose
from empathykit.render.canvas import GREY, WIDTH, marks, short
from empathykit.stats.arrays import Floats

_MOST_LINES = 7
_LIKELY_MISFIT = 0.2  # the SD of the calibration's log, before any run is seen


def curves(results: PowerResults) -> Figure:
    figure = Figure((WIDTH, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    points, kept = results.simulated, results.baseline_raters
    factor = _calibration([point.found for point in points])

    times, unit = unit_of(results)

    def effect(point: Point) -> float:
        return times * point.found.effect

    def error(point: Point) -> float:
        return times * factor * (finite(point.found.std_error) or np.nan)

    def weight(raters: Any) -> Any:
        return 1 / raters + 1 / (kept or raters)

    reach = np.nan_to_num([4.2 * error(point) for point in points], nan=1).min()
    effects = np.linspace(0, max(reach, *(1.15 * abs(effect(point)) for point in points)), 120)
    counts = {_raters(point) for point in points}
    raters = np.linspace(2, max(counts) * (2 if len(counts) < 3 else 1.15), 120)

    def by_effect(line: list[Point]) -> Floats:
        errors = np.interp(effects, [abs(effect(p)) for p in line], [error(p) for p in line])
        return np.asarray(effects / errors)

    def by_raters(line: list[Point]) -> Floats:
        units = [error(p) / weight(_raters(p)) ** 0.5 for p in line]
        errors = np.interp(raters, [_raters(p) for p in line], units) * np.sqrt(weight(raters))
        return np.asarray(abs(effect(line[0])) / errors)

    _panel(left, points, effect, _raters, effects, by_effect, lambda n: f"{n:,} raters")
    left.set(xlabel=f"Size of the effect, in {unit}", ylabel="Power", ylim=(0, 1.02))
    left.yaxis.set_major_formatter(PercentFormatter(1))
    _panel(right, points, _raters, effect, raters, by_raters, lambda size: f"{size:.3g} {unit}")
    right.set_xlabel(
        f"Raters for {short([results.source])[0]}" if kept else f"Raters {whose(results)}"
    )
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for axes in (left, right):
        axes.axhline(results.target, color=GREY, linewidth=0.8, linestyle="--")
    return figure


def _raters(point: Point) -> float:
    return point.sample.raters


def _calibration(summaries: list[Summary]) -> float:
    """The factor on the fitted errors that best explains the simulated powers, drawn toward 1."""
    fitted = [found for found in summaries if finite(found.std_error)]

    def misfit(log_factor: float) -> float:
        total = (log_factor / _LIKELY_MISFIT) ** 2 / 2
        for found in fitted:
            distance = abs(found.effect) / found.std_error / np.exp(log_factor)
            expected = np.clip(_approximate(distance, found.critical), 1e-3, 1 - 1e-3)
            seen = found.power
            total -= found.runs * (seen * np.log(expected) + (1 - seen) * np.log1p(-expected))
        return float(total)

    return float(np.exp(min(np.linspace(-1, 1, 201), key=misfit)))


def _approximate(distance: Any, critical: float) -> Any:
    """The power of a two-sided normal test, when the truth lies so many errors from zero."""
    return special.ndtr(distance - critical) + special.ndtr(-distance - critical)


def _panel(
    axes: Axes,
    points: list[Point],
    along: Callable[[Point], float],
    by: Callable[[Point], float],
    x: Floats,
    distances: Callable[[list[Point]], Floats],
    named: Callable[[float], str],
) -> None:
    """A line for each value of `by`. `distances` gives the effect along it, in errors."""
    levels = sorted({by(point) for point in points})
    if len(levels) > _MOST_LINES:
        levels = [levels[round(at)] for at in np.linspace(0, len(levels) - 1, _MOST_LINES)]
    for level, mark in zip(levels, marks(), strict=False):
        line = sorted((p for p in points if by(p) == level), key=lambda p: abs(along(p)))
        anchor = min((point.found for point in line), key=lambda found: abs(found.power - 0.7))
        axes.plot(x, _approximate(distances(line), anchor.critical), color=mark["color"])
        at = [abs(along(point)) for point in line]
        lows, highs = [p.found.conf_low for p in line], [p.found.conf_high for p in line]
        axes.vlines(at, lows, highs, color=mark["color"], clip_on=False)
        label = named(level)
        powers = [point.found.power for point in line]
        axes.plot(at, powers, linestyle="", markersize=4, label=label, clip_on=False, **mark)
    axes.set_xlim(0, x[-1])
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")
