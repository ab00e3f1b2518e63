"""Makes two evaluators' gaps between sources comparable, when there are conditions."""

import numpy as np
import pandas as pd

from empathykit.analysis.conditions import cells
from empathykit.analysis.design import Unsupported
from empathykit.stats.arrays import Floats

_DIFFERENT = (
    "The two evaluators did not have the same conditions, so each one's gap is averaged over its "
    "own. A condition that helps one kind of response more than the other can pass for favour."
)


def alike(
    first: pd.DataFrame, second: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Each evaluator's ratings under the conditions that both had, if they share any, and notes.

    As in `cells.for_sources`, every source has every condition, or else the conditions are blank.
    """
    both = pd.concat([first, second])
    if not cells.has_conditions(both) or first.empty or second.empty:
        return first, second, []
    first, second = cells.named(first), cells.named(second)
    pairs = [pd.MultiIndex.from_frame(rows[["source", "condition"]]) for rows in (first, second)]
    shared = pairs[0].intersection(pairs[1])
    if set(shared.get_level_values("source")) == set(first["source"]) & set(second["source"]):
        first, second = first[pairs[0].isin(shared)], second[pairs[1].isin(shared)]
        return _crossed(first), _crossed(second), []
    if any(_goes_with_source(rows) for rows in (first, second)):
        raise Unsupported(
            "One evaluator had a different condition with each source, and the other did not, so "
            "their gaps could differ for that reason alone. Give both the same conditions."
        )
    return _crossed(first), _crossed(second), [_DIFFERENT]


def condition_columns(conditions: pd.Series) -> list[Floats]:
    """Sum-to-zero codes. Beside them and their products, an effect is the conditions' average."""
    levels = sorted(conditions.dropna().unique())
    return [
        np.asarray(conditions == level, float) - np.asarray(conditions == levels[0], float)
        for level in levels[1:]
    ]


def _crossed(frame: pd.DataFrame) -> pd.DataFrame:
    return cells.for_sources(frame, baseline="")[0]


def _goes_with_source(frame: pd.DataFrame) -> bool:
    return cells.has_conditions(frame) and max(map(len, cells.rated_cells(frame).values())) < 2
