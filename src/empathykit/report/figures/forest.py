"""Estimates with their intervals."""

from math import log

import numpy as np
from matplotlib.figure import Figure

from empathykit.render.canvas import GREY, canvas, marks, short
from empathykit.render.document import Findings

_LARGEST_SHOWN = log(200)  # a longer interval runs off the edge


def forest(rows: list[Findings], baseline: str, by: str | None = None) -> Figure:
    """Odds ratios by source, side by side for each level of `by`."""
    sources = list(dict.fromkeys(row["source"] for row in rows))
    groups = sorted({row[by] for row in rows}, reverse=True) if by else [None]
    step = min(0.3, 0.75 / len(groups))
    figure, axes = canvas(0.8 + 0.3 * bool(by) + (0.2 + 0.14 * len(groups)) * len(sources))
    shown = [row for row in rows if row["conf_low"] is not None]
    for at, (group, mark) in enumerate(zip(groups, marks(), strict=False)):
        own = [row for row in shown if by is None or row[by] == group]
        y = [sources.index(row["source"]) + step * (at - (len(groups) - 1) / 2) for row in own]
        lows, highs = ([row[end] for row in own] for end in ("conf_low", "conf_high"))
        axes.hlines(y, lows, highs, color=mark["color"])
        axes.plot([row["estimate"] for row in own], y, linestyle="", **mark)
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    ends = [0, *(row[end] for row in shown for end in ("conf_low", "conf_high"))]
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
    if by:
        names = short(map(str, groups))  # given outright, since a leading _ would hide a label
        figure.legend(axes.lines[: len(groups)], names, loc="outside upper center", ncols=4)
    return figure
