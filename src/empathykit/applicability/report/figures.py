"""Cue overlap as an UpSet plot, disagreement by cue, and classifiers' scores."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from empathykit.applicability.analysis.annotators import CueDisagreements, CueSet
from empathykit.applicability.classifiers.scores import BASELINES, Score
from empathykit.applicability.cues import CUES
from empathykit.applicability.framework import label
from empathykit.render.canvas import GREY, WIDTH, canvas, short

MOST_SETS = 16
_MATCHES = {"all": "#0072B2", "some": "#56B4E9", "none": "#D55E00"}
KINDS = {"spread": "Annotator spread", "adds": "LLM adds", "omits": "LLM omits"}
_KIND_COLOURS = {"spread": "#999999", "adds": "#0072B2", "omits": "#D55E00"}


def upset(dimension: str, sets: Sequence[CueSet]) -> Figure:
    sets, cues = sets[:MOST_SETS], CUES[dimension]
    figure = Figure((WIDTH, 4.6), layout="constrained")
    bars, dots = figure.subplots(2, sharex=True, height_ratios=(1, 1))
    x, bottom = np.arange(len(sets)), np.zeros(len(sets))
    stacks = {match: [row.cited[match] for row in sets] for match in sets[0].cited}
    for key, heights in (stacks or {"all": [row.n for row in sets]}).items():
        colour = _MATCHES[key]
        drawn = bars.bar(x, heights, 0.7, bottom=bottom, color=colour, label=key.capitalize())
        bottom = bottom + heights
    bars.bar_label(drawn, [f"{row.n:,}" for row in sets], fontsize=8, padding=1)
    if stacks:
        bars.legend(
            title="Of these, the LLM cited", loc="lower right", bbox_to_anchor=(1, 1), ncols=3
        )
    bars.set(ylabel="Queries", ylim=(0, 1.12 * bottom.max()))
    bars.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    bars.tick_params(bottom=False)

    dots.axhspan(3.5, 7.5, color="#f2f2f2", linewidth=0)
    for at, row in enumerate(sets):
        cited = [y for y, cue in enumerate(cues) if cue.name in row.cues]
        dots.plot([at] * len(cues), range(len(cues)), "o", color="#d4d4d4", markersize=6)
        dots.plot([at] * len(cited), cited, "o-", color="black", markersize=6)
    dots.set_yticks(range(len(cues)), [cue.title for cue in cues])
    dots.set(xticks=[], ylim=(len(cues) - 0.5, -0.5), xlim=(-0.6, max(len(sets), 6) - 0.4))
    dots.set_xlabel("The cues that people cited")
    dots.spines[:].set_visible(False)
    dots.tick_params(left=False)
    _name_halves(dots)
    return figure


def _name_halves(axes: Axes) -> None:
    for y, applicable in ((0.75, True), (0.25, False)):
        text = axes.text(1.01, y, label(applicable), color=GREY, fontsize=8, va="center")
        text.set(transform=axes.transAxes, rotation=-90)


def disagreement(dimension: str, rows: Sequence[CueDisagreements]) -> Figure:
    figure, axes = canvas(3.3)
    left = np.zeros(len(rows))
    axes.axhspan(3.5, 7.5, color="#f2f2f2", linewidth=0)
    for kind in rows[0].counts:
        widths = [row.counts[kind] for row in rows]
        axes.barh(range(len(rows)), widths, 0.7, left, color=_KIND_COLOURS[kind], label=KINDS[kind])
        left = left + widths
    axes.set_yticks(range(len(rows)), [cue.title for cue in CUES[dimension]])
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, 1.04 * max(left.max(), 1)))
    axes.set_xlabel("Disagreements in which the cue was cited")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _name_halves(axes)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def macro_f1(rows: Sequence[Score]) -> Figure:
    figure, axes = canvas(0.8 + 0.26 * len(rows))
    for y, row in enumerate(rows):
        colour = GREY if row.system in BASELINES else _MATCHES["all"]
        if row.macro_f1_low is not None and row.macro_f1_high is not None:
            axes.hlines(y, row.macro_f1_low, row.macro_f1_high, color=colour)
        if row.macro_f1 is not None:
            axes.plot(row.macro_f1, y, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(rows)), short(row.system for row in rows))
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlim=(0, 1), xlabel="Macro-F1")
    axes.grid(axis="x", color="#e6e6e6")
    return figure
