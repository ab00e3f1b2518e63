"""Estimates with their intervals."""

from collections.abc import Sequence
from math import log
from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from empathykit.analysis.rows import or_nan
from empathykit.render.canvas import GREY, WIDTH, canvas, marks, short
from empathykit.render.columns import Estimated
from empathykit.render.words import is_clear
from empathykit.report.units import ODDS_RATIO, SHARE, Unit

HOLLOW = "A hollow mark means that the corrected test finds no clear difference."  # for captions
NARROW = 4.6  # inches, so that a phone shows the text at a size that can be read
_LARGEST_SHOWN = log(200)  # a longer interval runs off the edge


class Drawn(Estimated, Protocol):
    @property
    def source(self) -> str: ...
    @property
    def level(self) -> str: ...


def forest(
    rows: Sequence[Drawn],
    baseline: str,
    unit: Unit = ODDS_RATIO,
    width: float = WIDTH,
    pooled_first: bool = False,
) -> Figure:
    """A line for each source, with a mark for each level that it was compared within."""
    sources = list(dict.fromkeys(row.source for row in rows))
    levels = list(dict.fromkeys(row.level for row in rows))
    across = 4 if width == WIDTH else 2
    step = min(0.3, 0.75 / len(levels))
    legend_height = 0.1 + 0.22 * -(-len(levels) // across) if any(levels) else 0
    lines = (0.2 + 0.14 * len(levels)) * len(sources)
    if width == NARROW:
        lines = max(lines, min(2.4, 1.5 * lines))  # it has a screen to fill
    figure, axes = canvas(0.8 + legend_height + lines, width)
    ends, keys = [unit.neutral], []
    for at, (level, mark) in enumerate(zip(levels, marks(), strict=False)):
        shown = [row for row in rows if row.level == level and row.conf_low is not None]
        y = [sources.index(row.source) + step * (at - (len(levels) - 1) / 2) for row in shown]
        lows = [or_nan(row.conf_low) for row in shown]
        highs = [or_nan(row.conf_high) for row in shown]
        axes.hlines(y, lows, highs, color=mark["color"])
        fills = [mark["color"] if is_clear(row) else "white" for row in shown]
        x = [or_nan(row.estimate) for row in shown]
        axes.scatter(x, y, facecolors=fills, zorder=3, **mark)
        keys += axes.plot([], linestyle="", **mark)
        ends += lows + highs
    axes.axvline(unit.neutral, color=GREY, linewidth=0.8, linestyle="--")
    if pooled_first:
        axes.axhspan(-0.5, 0.5, color="#eef1f4", zorder=0)
    if unit == ODDS_RATIO:
        _in_odds(axes, min(ends), max(ends))
    else:
        times = 100 if unit.raw == SHARE.raw else 1
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _tick(times * x)))
    axes.set_yticks(range(len(sources)), short(sources))
    axes.set_ylim(len(sources) - 0.5, -0.5)
    axes.set_xlabel(f"{unit.axis} {short([baseline])[0]}", wrap=True)
    if any(levels):
        figure.legend(keys, short(levels), loc="outside upper center", ncols=across)
    return figure


def _tick(value: float) -> str:
    return f"{round(value, 9):zg}".replace("-", "\N{MINUS SIGN}")


def _in_odds(axes: Axes, low: float, high: float) -> None:
    low, high = max(low, -_LARGEST_SHOWN), min(high, _LARGEST_SHOWN)
    margin = 0.05 + 0.06 * (high - low)
    ticks = [0.01, 0.1, 1, 10, 100]
    if high - low < 6:
        ticks = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
    if high - low < 2:
        ticks += [0.15, 0.3, 0.7, 1.5, 3, 4, 7]
    ticks = [tick for tick in ticks if low - margin <= log(tick) <= high + margin]
    axes.set_xticks(np.log(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_xlim(low - margin, high + margin)
