"""The mean rating of each source under each condition."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from empathykit.analysis.conditions.effects import CellMean
from empathykit.analysis.rows import or_nan
from empathykit.render.canvas import WIDTH, canvas, marks, short


def cell_means(
    rows: Sequence[CellMean], conditions: list[str], axis: str, width: float = WIDTH
) -> Figure:
    """A band for each source, with a point and an interval for each condition."""
    sources = list(dict.fromkeys(row.source for row in rows))
    across = 3 if width == WIDTH else 2
    legend_rows = -(-len(conditions) // across)
    band = 0.25 + 0.17 * len(conditions)
    figure, axes = canvas(0.8 + 0.25 * legend_rows + band * len(sources), width)
    step = 0.7 / len(conditions)
    for at, (condition, mark) in enumerate(zip(conditions, marks(), strict=False)):
        shown = [row for row in rows if row.condition == condition]
        y = [sources.index(row.source) + step * (at - (len(conditions) - 1) / 2) for row in shown]
        lows = [or_nan(row.conf_low) for row in shown]
        axes.hlines(y, lows, [or_nan(row.conf_high) for row in shown], color=mark["color"])
        axes.plot([or_nan(row.estimate) for row in shown], y, linestyle="", **mark)
    names = short(conditions)  # given outright, since a leading _ would hide a label
    figure.legend(list(axes.lines), names, loc="outside upper center", ncols=across)
    for at in range(1, len(sources)):
        axes.axhline(at - 0.5, color="#dddddd", linewidth=0.8)
    axes.set_yticks(range(len(sources)), short(sources))
    axes.set(ylim=(len(sources) - 0.5, -0.5), xlabel=axis)
    return figure
