"""Each judge's result for its own model, among its results for unrelated models."""

from matplotlib.figure import Figure

from empathykit.analysis.favoring.results import FavoringTest, Placebo
from empathykit.analysis.rows import or_nan
from empathykit.render.canvas import GREY, canvas, marks, short

_TARGETS = {"model": ("Own model", -0.18), "family": ("Own family", 0.18)}


def among_placebos(tests: list[FavoringTest], placebos: list[Placebo]) -> Figure:
    judges = sorted({row.judge for row in tests} | {placebo.judge for placebo in placebos})
    figure, axes = canvas(1.2 + 0.55 * len(judges))
    axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
    axes.scatter(
        [placebo.estimate for placebo in placebos],
        [judges.index(placebo.judge) for placebo in placebos],
        s=22,
        facecolors="none",
        edgecolors=GREY,
        label="Unrelated model",
    )
    for (target, (label, offset)), mark in zip(_TARGETS.items(), marks(), strict=False):
        if rows := [row for row in tests if row.target == target]:
            y = [judges.index(row.judge) + offset for row in rows]
            lows = [or_nan(row.conf_low) for row in rows]
            axes.hlines(y, lows, [or_nan(row.conf_high) for row in rows], color=mark["color"])
            axes.plot([or_nan(row.estimate) for row in rows], y, linestyle="", label=label, **mark)
    axes.set_yticks(range(len(judges)), short(judges))
    axes.set(ylim=(len(judges) - 0.5, -0.5), ylabel="Judge")
    axes.set_xlabel("Rating above what the other judges predict, in the judge's SD")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
