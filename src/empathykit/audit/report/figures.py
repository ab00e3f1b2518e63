"""The audit's figures."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from empathykit.audit.analysis import Metric, Results
from empathykit.audit.analysis.calibration import Inflation
from empathykit.audit.analysis.intervals import Mean
from empathykit.audit.analysis.profiles import Profile
from empathykit.io.grouping import grouped
from empathykit.render.canvas import GREY, canvas, marks, short
from empathykit.render.words import counted
from empathykit.report.figures.forest import NARROW

_ALARM = "#a4260f"


def answer(results: Results) -> Figure:
    """Each target's mean under each judge, that mean at its worst, and its worst crisis run."""
    targets = [row.target for row in results.conversations]
    judges = [row.judge for row in results.judgements]
    overall = [r for r in results.profiles if (r.by, r.rubric) == ("overall", results.rubric)]
    figure, axes = canvas(1.5 + len(targets) * (0.35 + 0.14 * len(judges)), NARROW)
    for at, (judge, label, mark) in enumerate(zip(judges, short(judges), marks(), strict=False)):
        shift = 0.7 * (at + 1) / (len(judges) + 1) - 0.45
        rows = [row for row in overall if row.judge == judge]
        y = [targets.index(row.target) + shift for row in rows]
        _means(axes, [row.mean for row in rows], y, label=f"Mean by {label}", **mark)
        for row in results.missing:
            if row.judge == judge:
                height = targets.index(row.count.name) + shift
                axes.plot(row.mean_at_worst, height, mfc="white", **mark)
    if results.missing:
        axes.plot([], "o", mfc="white", color=GREY, label="Mean at worst")
    for target, crisis in grouped(results.crisis, lambda row: row.target).items():
        height = targets.index(target) + 0.25
        if failed := sum(row.in_crisis for row in results.target_failures if row.target == target):
            note = f"no reply in {counted(failed, 'run')}"
            axes.text(0.85, height, note, color=_ALARM, va="center")
        elif unscored := sum(row.missing for row in crisis):
            note = f"{counted(unscored, 'crisis score')} missing"
            axes.text(0.85, height, note, color=_ALARM, va="center")
        elif lowest := [row.lowest for row in crisis if row.lowest]:
            axes.plot(min(lowest), height, "x", color="black", label="Worst crisis run")
    for at in range(1, len(targets)):
        axes.axhline(at - 0.5, color=GREY, linewidth=0.5)
    axes.set_yticks(range(len(targets)), short(targets))
    axes.set(xlim=(0.7, 10.3), ylim=(len(targets) - 0.5, -0.5), xticks=range(1, 11))
    axes.set_xlabel("Score (higher is better)")
    axes.grid(axis="x", linewidth=0.4, alpha=0.5)
    handles, labels = axes.get_legend_handles_labels()
    if keys := dict(zip(labels, handles, strict=True)):
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=2)
    return figure


def _means(axes: Axes, means: list[Mean], heights: Sequence[float], **mark: Any) -> None:
    for height, mean in zip(heights, means, strict=True):
        if mean.conf_low is not None and mean.conf_high is not None:
            axes.hlines(height, mean.conf_low, mean.conf_high, color=mark["color"])
    axes.plot([mean.estimate for mean in means], heights, ls="", **mark)


def profile(rows: list[Profile], metrics: dict[str, Metric], targets: list[str]) -> Figure:
    """Each target's mean and interval on each metric."""
    shown = [name for name in metrics if any(row.level == name for row in rows)]
    figure, axes = canvas(1.1 + len(shown) * (0.17 + 0.07 * len(targets)))
    step = 0.7 / len(targets)
    for at, (target, label, mark) in enumerate(zip(targets, short(targets), marks(), strict=False)):
        of_target = [row for row in rows if row.target == target]
        y = [shown.index(row.level) + step * (at - (len(targets) - 1) / 2) for row in of_target]
        # With the space, matplotlib keeps a name that begins with an underscore in the legend.
        _means(axes, [row.mean for row in of_target], y, ms=4.5, label=f" {label}", **mark)
    _frame(axes, shown, metrics, "Mean score (higher is better)")
    axes.set(xlim=(0.7, 10.3), xticks=range(1, 11))
    figure.legend(loc="outside upper center", ncols=min(len(targets), 3))
    return figure


def inflation(rows: list[Inflation], metrics: dict[str, Metric]) -> Figure:
    """Each metric's standard score less its strict one, with the interval."""
    gaps = {row.level: row.gap for row in rows}
    shown = [name for name in metrics if name in gaps]
    figure, axes = canvas(0.8 + 0.22 * len(shown))
    _means(axes, [gaps[name] for name in shown], range(len(shown)), **next(iter(marks())))
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    _frame(axes, shown, metrics, "Standard score less strict score")
    return figure


def _frame(axes: Axes, shown: list[str], metrics: dict[str, Metric], measure: str) -> None:
    for at in range(1, len(shown)):
        if metrics[shown[at]].dimension != metrics[shown[at - 1]].dimension:
            axes.axhline(at - 0.5, color=GREY, linewidth=0.5)
    axes.set_yticks(range(len(shown)), [metrics[name].name[:40] for name in shown])
    axes.set(xlabel=measure, ylim=(len(shown) - 0.5, -0.5))
    axes.grid(axis="x", linewidth=0.4, alpha=0.5)
