"""The audit's figures."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from empathykit.audit.analysis import Metric
from empathykit.audit.analysis.calibration import Inflation
from empathykit.audit.analysis.profiles import Profile
from empathykit.render.canvas import GREY, canvas, marks, short


def profile(rows: list[Profile], metrics: dict[str, Metric], targets: list[str]) -> Figure:
    """Each target's mean and interval on each metric."""
    shown = [name for name in metrics if any(row.level == name for row in rows)]
    figure, axes = canvas(1.1 + len(shown) * (0.17 + 0.07 * len(targets)))
    step = 0.7 / len(targets)
    for at, (target, label, mark) in enumerate(zip(targets, short(targets), marks(), strict=False)):
        of_target = [row for row in rows if row.target == target]
        y = [shown.index(row.level) + step * (at - (len(targets) - 1) / 2) for row in of_target]
        for height, row in zip(y, of_target, strict=True):
            if row.mean.conf_low is not None and row.mean.conf_high is not None:
                axes.hlines(height, row.mean.conf_low, row.mean.conf_high, color=mark["color"])
        means = [row.mean.estimate for row in of_target]
        # With the space, matplotlib keeps a name that begins with an underscore in the legend.
        axes.plot(means, y, ls="", ms=4.5, label=f" {label}", **mark)
    _frame(figure, axes, shown, metrics, min(len(targets), 3))
    return figure


def inflation(rows: list[Inflation], metrics: dict[str, Metric]) -> Figure:
    """Each metric's mean under the two rubrics, joined by a line."""
    by_metric = {row.level: row for row in rows}
    shown = [name for name in metrics if name in by_metric]
    figure, axes = canvas(1.1 + 0.22 * len(shown))
    ends = {
        "standard": [by_metric[name].standard for name in shown],
        "strict": [by_metric[name].strict for name in shown],
    }
    axes.hlines(range(len(shown)), ends["standard"], ends["strict"], color=GREY, linewidth=1)
    for (rubric, means), mark in zip(ends.items(), marks(), strict=False):
        fill = "none" if rubric == "strict" else mark["color"]
        axes.plot(means, range(len(shown)), ls="", mfc=fill, label=rubric.capitalize(), **mark)
    _frame(figure, axes, shown, metrics, 2)
    return figure


def _frame(
    figure: Figure, axes: Axes, shown: list[str], metrics: dict[str, Metric], columns: int
) -> None:
    for at in range(1, len(shown)):
        if metrics[shown[at]].dimension != metrics[shown[at - 1]].dimension:
            axes.axhline(at - 0.5, color=GREY, linewidth=0.5)
    axes.set_yticks(range(len(shown)), [metrics[name].name[:40] for name in shown])
    axes.set(xlim=(0.7, 10.3), ylim=(len(shown) - 0.5, -0.5), xticks=range(1, 11))
    axes.set_xlabel("Mean score (higher is better)")
    axes.grid(axis="x", linewidth=0.4, alpha=0.5)
    figure.legend(loc="outside upper center", ncols=columns)
