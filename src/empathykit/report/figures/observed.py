"""Figures of the ratings as they were given."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from empathykit.analysis.differences import Differences
from empathykit.analysis.responses import LengthGroup
from empathykit.render.canvas import DIVERGING, GREY, canvas, ink, marks, short

_Values = Iterable[float | None]


def label_shares(counts: dict[str, list[int]], labels: list[str]) -> Figure:
    """Bars that diverge from the middle of the scale."""
    figure, axes = canvas(0.85 + 0.36 * len(counts) + 0.22 * (len(labels) // 7))
    table = np.array(list(counts.values()), float)
    shares = table / table.sum(axis=1, keepdims=True)
    below = (len(labels) / 2 - np.arange(len(labels))).clip(0, 1)
    starts = shares.cumsum(axis=1) - shares - (shares @ below)[:, None]
    low, high = starts.min(), starts[:, 0].max() + 1
    bars = []
    shades = np.linspace(0.12, 0.88, len(labels))
    for share, start, shade in zip(shares.T, starts.T, shades, strict=True):
        colour = "#e2e2e2" if abs(shade - 0.5) < 0.01 else DIVERGING(shade)
        bar = axes.barh(range(len(counts)), share, left=start, color=colour, edgecolor="white")
        texts = [f"{part:.0%}" if part >= 0.055 * (high - low) else "" for part in share]
        axes.bar_label(bar, texts, label_type="center", color=ink(shade), fontsize=9)
        bars.append(bar[0])
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(counts)), short(counts))
    axes.set(xlim=(low - 0.01, high + 0.01), ylim=(len(counts) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0%}"))
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    figure.legend(bars, short(labels), loc="outside upper center", ncols=min(len(labels), 6))
    return figure


def evaluator_by_source(means: dict[str, Differences], sources: list[str]) -> Figure:
    """Each evaluator's mean rating of each source, side by side."""
    figure, axes = canvas(3.2 + 0.22 * (len(means) // 4))
    lines = []
    step = min(0.08, 0.5 / len(means))
    for at, (found, mark) in enumerate(zip(means.values(), marks(), strict=False)):
        x = np.arange(len(sources)) + step * (at - (len(means) - 1) / 2)
        y = [found.means.get(source) for source in sources]
        margins = [found.spreads[s].margin if s in found.spreads else None for s in sources]
        lines.append(_with_bars(axes, x, y, margins, mark))
    names = short(sources)
    axes.set_xticks(range(len(sources)), names)
    if len(sources) * max(map(len, names)) > 64:
        axes.set_xticks(range(len(sources)), names, rotation=30, ha="right")
    axes.set(xlim=(-0.4, len(sources) - 0.6), ylabel="Mean rating")
    figure.legend(lines, short(means), loc="outside upper center", ncols=min(len(means), 3))
    return figure


def length_against_rating(rows: list[LengthGroup]) -> Figure:
    sources = list(dict.fromkeys(row.source for row in rows))
    figure, axes = canvas(max(3, 0.25 * len(sources)))
    lines = []
    for source, mark in zip(sources, marks(), strict=False):
        points = [(max(r.words, 1), r.rating, r.margin) for r in rows if r.source == source]
        words, ratings, margins = zip(*points, strict=True)
        lines.append(_with_bars(axes, words, ratings, margins, mark))
    axes.set(xscale="log", xlabel="Words in the response", ylabel="Mean rating")
    low, high = axes.get_xlim()
    steps = (1, 2, 5) if high > 12 * low else (1, 1.5, 2, 3, 4, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda words, _: f"{words:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    figure.legend(lines, short(sources), loc="outside right center")
    return figure


def _with_bars(
    axes: Axes, x: _Values, y: _Values, margins: _Values, mark: dict[str, Any]
) -> Line2D:
    across, means, half = (np.array(list(values), float) for values in (x, y, margins))
    axes.vlines(across, means - half, means + half, color=mark["color"], linewidth=1)
    return axes.plot(across, means, linewidth=1, markersize=4.5, **mark)[0]
