"""Estimates with their intervals."""

from collections.abc import Sequence
from math import log

import numpy as np
from matplotlib.figure import Figure

from empathykit.analysis.comparison import Contrast
from empathykit.analysis.rows import or_nan
from empathykit.render.canvas import GREY, canvas, marks, short

_LARGEST_SHOWN = log(200)  # a longer interval runs off the edge


def forest(rows: Sequence[Contrast], baseline: str) -> Figure:
    """Odds ratios by source, side by side for each level that they were compared within."""
    sources = list(dict.fromkeys(row.source for row in rows))
    levels = sorted({row.level for row in rows}, reverse=True)
    step, legend_height = min(0.3, 0.75 / len(levels)), 0.3 if any(levels) else 0
    figure, axes = canvas(0.8 + legend_height + (0.2 + 0.14 * len(levels)) * len(sources))
    ends = [0.0]
    for at, (level, mark) in enumerate(zip(levels, marks(), strict=False)):
        shown = [row for row in rows if row.level == level and row.conf_low is not None]
        y = [sources.index(row.source) + step * (at - (len(levels) - 1) / 2) for row in shown]
        lows = [or_nan(row.conf_low) for row in shown]
        highs = [or_nan(row.conf_high) for row in shown]
        axes.hlines(y, lows, highs, color=mark["color"])
        axes.plot([or_nan(row.estimate) for row in shown], y, linestyle="", **mark)
        ends += lows + highs
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    low, high = max(min(ends), -_LARGEST_SHOWN), min(max(ends), _LARGEST_SHOWN)
    margin = 0.05 + 0.06 * (high - low)
    ticks = [0.01, 0.1, 1, 10, 100]
    if high - low < 6:
        ticks = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]
    if high - low < 2:
        ticks += [0.15, 0.3, 0.7, 1.5, 3, 4, 7]
    axes.set_xticks(np.log(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(sources)), short(sources))
    axes.set(xlim=(low - margin, high + margin), ylim=(len(sources) - 0.5, -0.5))
    axes.set_xlabel(f"Odds of a higher rating, relative to {short([baseline])[0]}")
    if any(levels):
        names = short(levels)  # given outright, since a leading _ would hide a label
        figure.legend(axes.lines[: len(levels)], names, loc="outside upper center", ncols=4)
    return figure
