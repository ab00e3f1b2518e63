"""The agreement report's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from empathykit.render.canvas import GREY, WIDTH, canvas, marks, short
from empathykit.render.document import Findings
from empathykit.report.agreement.parts import by_rater, title

_ACROSS = 4


def dots(rows: list[Findings], key: str, label: str, band: str | None = None) -> Figure:
    """Values with intervals: a row for each rater, or a panel each and a row for each dimension."""
    raters, dimensions = by_rater(rows), list(by_rater(rows, "dimension"))
    if len(dimensions) == 1:
        figure, axes = canvas(0.8 + 0.35 * len(raters))
        for y, (row, mark) in enumerate(zip(rows, marks(), strict=False)):
            _dot(axes, y, row, key, band, mark)
        _rows(axes, list(raters))
        axes.set_xlabel(label)
        return figure
    figure, panels = _panels(raters, 0.6 + 0.24 * len(dimensions))
    for axes, own, mark in zip(panels, raters.values(), marks(), strict=False):
        for row in own:
            _dot(axes, dimensions.index(row["dimension"]), row, key, band, mark)
        _rows(axes, [title(name) for name in dimensions])
        axes.xaxis.set_major_locator(MaxNLocator(3 if len(raters) > 2 else 6, steps=[1, 2, 5, 10]))
    figure.supxlabel(label, fontsize=10)
    return figure


def tracking(rows: list[Findings], across: str, up: str) -> Figure:
    raters = by_rater([r for r in rows if r["kappa"] is not None and r["ceiling"] is not None])
    figure, panels = _panels(raters, 1.95 if len(raters) > 2 else 3)
    least = min(
        0, *(row[k] for own in raters.values() for row in own for k in ("kappa", "ceiling"))
    )
    for axes, own, mark in zip(panels, raters.values(), marks(), strict=False):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="--")
        x, y = ([row[key] for row in own] for key in ("ceiling", "kappa"))
        axes.plot(x, y, linestyle="", markersize=4, **mark)
        ends, ticks = (least - 0.05, 1.05), [0, 0.5, 1]
        axes.set(xlim=ends, ylim=ends, xticks=ticks, yticks=ticks, aspect="equal")
    figure.supxlabel(across, fontsize=10)
    figure.supylabel(up.replace(" with ", " with\n", 1), fontsize=10, ha="left", ma="center")
    return figure


def thresholds(rows: list[Findings]) -> Figure:
    figure, axes = canvas(3)
    raters = by_rater(rows)
    lines = [
        axes.plot([row["threshold"] for row in own], [row["f1"] for row in own], **mark)[0]
        for own, mark in zip(raters.values(), marks(), strict=False)
    ]
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(ylim=(-0.03, 1.03), ylabel="F1", xlabel="Lowest rating that counts as positive")
    figure.legend(lines, short(raters), loc="outside right center")
    return figure


def _panels(raters: dict[str, list[Findings]], height: float) -> tuple[Figure, list[Axes]]:
    down = -(-len(raters) // _ACROSS)
    figure = Figure((WIDTH, min(0.3 + down * height, 40)), layout="constrained")
    grid = figure.subplots(down, -(-len(raters) // down), sharex=True, sharey=True, squeeze=False)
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


def _dot(axes: Axes, y: int, row: Findings, key: str, band: str | None, mark: Findings) -> None:
    if band and row[band] is not None:
        if (low := row[f"{band}_low"]) is not None:
            axes.fill_between([low, row[f"{band}_high"]], y - 0.42, y + 0.42, color="#e2e2e2", lw=0)
        axes.plot([row[band]] * 2, [y - 0.42, y + 0.42], color=GREY, solid_capstyle="butt")
    if (low := row[f"{key}_low"]) is not None:
        ends = "|" if row[key] is None else ""
        axes.plot([low, row[f"{key}_high"]], [y, y], color=mark["color"], marker=ends)
    if row[key] is not None:
        axes.plot(row[key], y, markersize=4.5, **mark)
