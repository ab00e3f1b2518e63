"""Power against the effect, and against the number of raters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import special

from empathykit.render.canvas import GREY, WIDTH, marks, short
from empathykit.render.document import Findings
from empathykit.stats.arrays import Floats

_MOST_LINES = 7
_LIKELY_MISFIT = 0.2  # the SD of the calibration's log, before any run is seen


def curves(results: Findings) -> Figure:
    figure = Figure((WIDTH, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    points, kept = results["simulated"], results["baseline_raters"]
    factor = _calibration(points)

    def error(point: Findings) -> float:
        return float(factor * (point["std_error"] or np.nan))

    def weight(raters: Any) -> Any:
        return 1 / raters + 1 / (kept or raters)

    reach = np.nan_to_num([4.2 * error(point) for point in points], nan=1).min()
    effects = np.linspace(0, max(reach, *(1.15 * abs(point["effect"]) for point in points)), 120)
    most = max(point["raters"] for point in points)
    raters = np.linspace(2, most * (2 if len({p["raters"] for p in points}) < 3 else 1.15), 120)

    def by_effect(own: list[Findings]) -> Floats:
        errors = np.interp(effects, [abs(p["effect"]) for p in own], [error(p) for p in own])
        return np.asarray(effects / errors)

    def by_raters(own: list[Findings]) -> Floats:
        units = [error(p) / weight(p["raters"]) ** 0.5 for p in own]
        errors = np.interp(raters, [p["raters"] for p in own], units) * np.sqrt(weight(raters))
        return np.asarray(abs(own[0]["effect"]) / errors)

    _panel(left, points, "effect", "raters", effects, by_effect)
    left.set(xlabel="Size of the effect, in log odds", ylabel="Power", ylim=(0, 1.02))
    left.yaxis.set_major_formatter(PercentFormatter(1))
    _panel(right, points, "raters", "effect", raters, by_raters)
    right.set_xlabel(f"Raters for {short([results['source']])[0] if kept else 'each source'}")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for axes in (left, right):
        axes.axhline(results["target"], color=GREY, linewidth=0.8, linestyle="--")
    return figure


def _calibration(points: list[Findings]) -> float:
    """The factor on the fitted errors that best explains the simulated powers, drawn toward 1."""

    def misfit(log_factor: float) -> float:
        total = (log_factor / _LIKELY_MISFIT) ** 2 / 2
        for point in (point for point in points if point["std_error"]):
            distance = abs(point["effect"]) / point["std_error"] / np.exp(log_factor)
            expected = np.clip(_approximate(distance, point["critical"]), 1e-3, 1 - 1e-3)
            seen = point["power"]
            total -= point["runs"] * (seen * np.log(expected) + (1 - seen) * np.log1p(-expected))
        return float(total)

    return float(np.exp(min(np.linspace(-1, 1, 201), key=misfit)))


def _approximate(distance: Any, critical: float) -> Any:
    """The power of a two-sided normal test, when the truth lies so many errors from zero."""
    return special.ndtr(distance - critical) + special.ndtr(-distance - critical)


def _panel(
    axes: Axes,
    points: list[Findings],
    along: str,
    by: str,
    x: Floats,
    distances: Callable[[list[Findings]], Floats],
) -> None:
    """A line for each value of `by`. `distances` gives the effect along it, in errors."""
    levels = sorted({point[by] for point in points})
    if len(levels) > _MOST_LINES:
        levels = [levels[round(at)] for at in np.linspace(0, len(levels) - 1, _MOST_LINES)]
    for level, mark in zip(levels, marks(), strict=False):
        own = sorted((p for p in points if p[by] == level), key=lambda p: abs(p[along]))
        anchor = min(own, key=lambda point: abs(point["power"] - 0.7))
        axes.plot(x, _approximate(distances(own), anchor["critical"]), color=mark["color"])
        at = [abs(point[along]) for point in own]
        lows, highs = ([point[end] for point in own] for end in ("conf_low", "conf_high"))
        axes.vlines(at, lows, highs, color=mark["color"], clip_on=False)
        label = f"{level:,} raters" if by == "raters" else f"{level:.3g} log odds"
        powers = [point["power"] for point in own]
        axes.plot(at, powers, linestyle="", markersize=4, label=label, clip_on=False, **mark)
    axes.set_xlim(0, x[-1])
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")
