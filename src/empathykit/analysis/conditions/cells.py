"""Which cells of source by condition can be compared, and what to say of the others."""

import pandas as pd

from empathykit.analysis.design import Unsupported, confounded
from empathykit.errors import listing
from empathykit.io.tables.cells import number

NO_CONDITION = "(none)"
_UNITS = {"rater": "person", "item": "prompt"}


def has_conditions(frame: pd.DataFrame) -> bool:
    """Whether one evaluator's ratings were given under several. Having none counts as one."""
    return "condition" in frame and frame["condition"].nunique(dropna=False) > 1


def named(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(condition=frame["condition"].astype(object).fillna(NO_CONDITION))


def pooled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(condition=None)


def rated_cells(frame: pd.DataFrame) -> dict[str, frozenset[str]]:
    """For each condition, the sources that were rated under it. Numbers are in their own order."""
    rated = {str(name): frozenset(rows) for name, rows in frame.groupby("condition")["source"]}
    return {name: rated[name] for name in sorted(rated, key=lambda name: number(name) or 0)}


def separable(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Without the conditions that cannot be told from one person or one prompt, and a note."""
    frame, notes = named(frame), []
    for unit, noun in _UNITS.items():
        if alone := confounded(frame, "condition", unit):
            reason = (
                f"Only one {noun} had {'each of ' if len(alone) > 1 else ''}{listing(alone)}, so "
                f"the condition cannot be told from the {noun}. Give each condition to several "
                f"{unit}s, or give each {unit} several conditions."
            )
            frame = frame[~frame["condition"].isin(alone)]
            if not has_conditions(frame):
                raise Unsupported(reason)
            notes.append(f"The models leave out {listing(alone)}. {reason}")
        cells = frame.assign(cell=frame.groupby(["source", "condition"]).ngroup())
        if len(confounded(cells, "cell", unit)) == cells["cell"].nunique():
            raise Unsupported(
                f"Each source had one {noun} for each condition, so a condition cannot be told "
                f"from the {noun}. Each source and condition needs several {unit}s."
            )
    return frame, notes


def for_sources(frame: pd.DataFrame, baseline: str) -> tuple[pd.DataFrame, list[str]]:
    """The ratings in which sources can be compared under equal conditions, with notes.

    Every source in them has every condition, or else the conditions are blank.
    """
    if not has_conditions(frame):
        return frame, []
    try:
        frame, notes = separable(frame)
    except Unsupported:  # the conditions' own analysis says why
        return pooled(frame), []
    cells = rated_cells(frame)
    sources = max(cells.values(), key=lambda rated: (len(rated) > 1, baseline in rated, len(rated)))
    if len(sources) == 1 < frame["source"].nunique():
        return pooled(frame), [
            *notes,
            "No two sources were rated under the same condition, so a difference between sources "
            "may be an effect of their conditions. To tell, rate each source under each condition.",
        ]
    if partial := [name for name, rated in cells.items() if not sources <= rated]:
        notes.append(
            f"Sources are compared without the ratings under {listing(partial)}, under which not "
            "every source was rated."
        )
    if apart := sorted(set(frame["source"]) - sources):
        notes.append(
            f"The comparison of sources leaves out {listing(apart)}, for want of a condition "
            "shared with all the others. If the condition is a way of prompting, make each model "
            "and style a source, such as gpt-warm, and compare them by a plan's groups."
        )
    return frame[frame["source"].isin(sources) & ~frame["condition"].isin(partial)], notes


def like(frame: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """Other ratings, cut to the sources and conditions that `for_sources` left in `model`."""
    frame = frame[frame["source"].isin(model["source"])]
    if "condition" not in model or model["condition"].isna().all():
        return pooled(frame)
    frame = named(frame)
    return frame[frame["condition"].isin(model["condition"])]
