"""Emotions down, sources across."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from empathykit.analysis.emotions import Observed
from empathykit.render.canvas import DIVERGING, GREY, WIDTH, ink, short
from empathykit.render.words import number

MOST_EMOTIONS = 80
_MOST_ACROSS = 10  # cells, in a figure of the usual width
_LETTER = 0.075  # inches, about


class Cell(NamedTuple):
    estimate: float | None = None
    is_clear: bool = False


Cells = dict[tuple[str, str], Cell]  # by emotion and source


def emotion_map(observed: list[Observed], cells: Cells, title: str) -> Figure:
    """A panel for each valence, side by side if they fit. `observed` gives the layout."""
    valence = {row.emotion: row.valence or "other" for row in observed}
    sources = list(dict.fromkeys(row.source for row in observed))
    kinds = [kind for kind in ("positive", "negative", "other") if kind in valence.values()]
    groups = {kind: [emotion for emotion in valence if valence[emotion] == kind] for kind in kinds}
    reach = max((abs(c.estimate) for c in cells.values() if c.estimate is not None), default=0)

    names = short(sources)
    side_by_side = len(kinds) * (len(sources) + 1) <= _MOST_ACROSS
    across = len(sources) * (len(kinds) if side_by_side else 1)
    width = WIDTH * max(1, across / _MOST_ACROSS)
    longest = _LETTER * max(map(len, names))
    is_slanted = longest * across > 0.6 * width
    heading = 0.55 + (0.6 * longest if is_slanted else 0)
    lengths = list(map(len, groups.values()))
    if side_by_side:
        figure = Figure((width, 0.4 + heading + 0.21 * max(lengths)), layout="constrained")
        panels = figure.subplots(1, len(kinds), squeeze=False)
    else:
        height = 0.4 + heading * len(kinds) + 0.21 * sum(lengths)
        figure = Figure((width, height), layout="constrained")
        panels = figure.subplots(len(kinds), squeeze=False, height_ratios=lengths)
    slant = {"rotation": 35, "ha": "left", "rotation_mode": "anchor"} if is_slanted else {}
    for axes, (kind, emotions) in zip(panels.flat, groups.items(), strict=True):
        _panel(axes, [[cells.get((e, s), Cell()) for s in sources] for e in emotions], reach or 1)
        axes.set_ylim(max(lengths) if side_by_side else len(emotions), 0)
        axes.set_xticks(np.arange(len(sources)) + 0.5, names, fontsize=9, **slant)
        for y, name in enumerate(short(emotions)):  # ticks take several times as long to draw
            axes.text(0, y + 0.55, f"{name}\N{NO-BREAK SPACE}", ha="right", va="center", fontsize=9)
        if kinds != ["other"]:
            axes.set_xlabel(f"{kind.capitalize()} emotions", color=GREY)
    figure.supxlabel(title, fontsize="medium")
    return figure


def _panel(axes: Axes, cells: list[list[Cell]], reach: float) -> None:
    shades = np.array([[cell.estimate for cell in row] for row in cells], float)
    axes.pcolormesh(shades, cmap=DIVERGING, vmin=-reach, vmax=reach, edgecolor="white", lw=0.5)
    for (y, x), value in np.ndenumerate(shades):
        cell = cells[y][x]
        axes.text(
            x + 0.5,
            y + 0.55,
            number(cell.estimate, 1 if reach >= 10 else 2, True) + ("*" if cell.is_clear else ""),
            ha="center",
            va="center",
            fontsize=8,
            color=ink(0.5 + value / reach / 2),
            in_layout=False,
        )
    axes.yaxis.set_visible(False)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
