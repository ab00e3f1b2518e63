"""Emotions down, sources across."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from empathykit.analysis.emotions import Observed
from empathykit.render.canvas import DIVERGING, GREY, WIDTH, ink, short
from empathykit.render.words import number

MOST_EMOTIONS = 80
_MOST_SIDE_BY_SIDE = 10


class Cell(NamedTuple):
    estimate: float | None = None
    is_clear: bool = False


Cells = dict[tuple[str, str], Cell]  # by emotion and source


def emotion_map(observed: list[Observed], panels: dict[str, Cells], scale: str) -> Figure:
    """A panel of estimates for each title, on one colour scale. `observed` gives the layout."""
    valence = {row.emotion: row.valence or "other" for row in observed}
    sources = list(dict.fromkeys(row.source for row in observed))
    kinds = [kind for kind in ("positive", "negative", "other") if kind in valence.values()]
    groups = [[emotion for emotion in valence if valence[emotion] == kind] for kind in kinds]
    values = [cell.estimate for cells in panels.values() for cell in cells.values()]
    reach = max((abs(value) for value in values if value is not None), default=0) or 1.0
    across = len(sources) * len(panels)
    width = WIDTH * max(1, across / _MOST_SIDE_BY_SIDE)

    longest = max(map(len, short(sources)))
    crowded = across * longest > 64
    slanted_names = 0.035 * longest if crowded else 0
    height = 1.4 + slanted_names + 0.225 * max(len(valence), 4 * len(groups))
    figure = Figure((width, height), layout="constrained")
    heights = list(map(len, groups))
    grid = figure.subplots(len(groups), len(panels), squeeze=False, height_ratios=heights)
    for column, (title, cells) in zip(grid.T, panels.items(), strict=True):
        for axes, group in zip(column, groups, strict=True):
            rows = [[cells.get((emotion, s), Cell()) for s in sources] for emotion in group]
            mesh = _panel(axes, rows, reach)
        slant = {"rotation": 30, "ha": "left", "rotation_mode": "anchor"} if crowded else {}
        column[0].xaxis.tick_top()
        column[0].set_xticks(np.arange(len(sources)) + 0.5, short(sources), fontsize=9, **slant)
        column[0].set_title(title, fontsize=10, fontweight="bold")
    for axes, group, kind in zip(grid[:, 0], groups, kinds, strict=True):
        axes.set_yticks(np.arange(len(group)) + 0.5, short(group), fontsize=9)
        axes.set_ylabel(kind if kinds != ["other"] else "", color=GREY)
    figure.align_ylabels()
    figure.colorbar(mesh, ax=grid, location="bottom", aspect=45, pad=0.015, label=scale)
    return figure


def _panel(axes: Axes, cells: list[list[Cell]], reach: float) -> QuadMesh:
    shades = np.array([[cell.estimate for cell in row] for row in cells], float)
    mesh = axes.pcolormesh(
        shades, cmap=DIVERGING, vmin=-reach, vmax=reach, edgecolor="white", linewidth=0.5
    )
    for (y, x), value in np.ndenumerate(shades):
        cell = cells[y][x]
        axes.text(
            x + 0.5,
            y + 0.55,
            number(cell.estimate, signed=True) + ("*" if cell.is_clear else ""),
            ha="center",
            va="center",
            fontsize=8,
            color=ink(0.5 + value / reach / 2),
            fontweight="bold" if cell.is_clear else "normal",
            in_layout=False,
        )
    axes.set(xticks=[], yticks=[], ylim=(len(cells), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return mesh
