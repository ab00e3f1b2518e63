"""The agreement report's figures."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from empathykit.analysis.agreement.findings import kappas_and_ceilings
from empathykit.analysis.agreement.results import Measure, Rater, Threshold
from empathykit.io.grouping import grouped
from empathykit.render.canvas import GREY, WIDTH, canvas, marks, short
from empathykit.report.agreement.parts import title

_ACROSS = 4


@dataclass(frozen=True)
class Dot:
    rater: str
    dimension: str
    found: Measure
    band: Measure | None = None  # drawn behind it, in grey


def dots(rows: list[Dot], label: str) -> Figure:
    """Values with intervals: a row for each rater, or a panel each and a row for each dimension."""
    raters = grouped(rows, lambda row: row.rater)
    dimensions = list(dict.fromkeys(row.dimension for row in rows))
    if len(dimensions) == 1:
        figure, axes = canvas(0.8 + 0.35 * len(raters))
        for y, (row, mark) in enumerate(zip(rows, marks(), strict=False)):
            _dot(axes, y, row, mark)
        _rows(axes, list(raters))
        axes.set_xlabel(label)
        return figure
    figure, panels = _panels(raters, 0.6 + 0.24 * len(dimensions))
    for axes, of_rater, mark in zip(panels, raters.values(), marks(), strict=False):
        for row in of_rater:
            _dot(axes, dimensions.index(row.dimension), row, mark)
        _rows(axes, [title(name) for name in dimensions])
        axes.xaxis.set_major_locator(MaxNLocator(3 if len(raters) > 2 else 6, steps=[1, 2, 5, 10]))
    figure.supxlabel(label, fontsize=10)
    return figure


def tracking(rows: list[Rater], across: str, up: str) -> Figure:
    raters = kappas_and_ceilings(rows)
    figure, panels = _panels([rater for rater, _ in raters], 1.95 if len(raters) > 2 else 3)
    least = min(0, *(np.min(points) for points in raters.values()))
    for axes, points, mark in zip(panels, raters.values(), marks(), strict=False):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
        kappas, ceilings = zip(*points, strict=True)
        axes.plot(ceilings, kappas, linestyle="", markersize=4, **mark)
        ends, ticks = (least - 0.05, 1.05), [0, 0.5, 1]
        axes.set(xlim=ends, ylim=ends, xticks=ticks, yticks=ticks, aspect="equal")
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(up.replace(" with ", " with\n", 1), fontsize=10, ha="left", ma="center")
    return figure


def thresholds(rows: list[Threshold]) -> Figure:
    figure, axes = canvas(3)
    raters, lines = grouped(rows, lambda row: row.rater), []
    for of_rater, mark in zip(raters.values(), marks(), strict=False):
        scores = np.array([row.f1 for row in of_rater])
        lines += axes.plot([row.threshold for row in of_rater], scores, **mark)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(ylim=(-0.03, 1.03), ylabel="F1", xlabel="Lowest rating that counts as positive")
    figure.legend(lines, short(raters), loc="outside right center")
    return figure


def _panels(raters: Collection[str], height: float) -> tuple[Figure, list[Axes]]:
    down = ceil(len(raters) / _ACROSS)
    figure = Figure((WIDTH, min(0.3 + down * height, 40)), layout="constrained")
    grid = figure.subplots(down, ceil(len(raters) / down), sharex=True, sharey=True, squeeze=False)
    panels = list(np.ravel(grid))
    for axes, name in zip(panels, short(raters), strict=False):
        axes.set_title(name, fontsize=10 if len(name) < 14 or len(raters) < 3 else 7)
        axes.tick_params(labelsize=9, labelbottom=True)
    for axes in panels[len(raters) :]:
        axes.remove()
    return figure, panels[: len(raters)]


def _rows(axes: Axes, names: list[str]) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    axes.set_yticks(range(len(names)), short(names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _dot(axes: Axes, y: int, dot: Dot, mark: dict[str, Any]) -> None:
    found, band = dot.found, dot.band
    if band is not None and band.value is not None:
        if band.low is not None and band.high is not None:
            axes.fill_between([band.low, band.high], y - 0.42, y + 0.42, color="#e2e2e2", lw=0)
        axes.plot([band.value] * 2, [y - 0.42, y + 0.42], color=GREY, solid_capstyle="butt")
    if found.low is not None and found.high is not None:
        ends = "|" if found.value is None else ""
        axes.plot([found.low, found.high], [y, y], color=mark["color"], marker=ends)
    if found.value is not None:
        axes.plot(found.value, y, markersize=4.5, **mark)
