"""A judge that rates each response under every condition, and mostly gives it the same rating.

A model of labels takes each rating to have noise of its own. With almost none, the responses'
variance grows without bound. So the sources are then compared on one rating of each response, and
the conditions by a linear model of all ratings.
"""

import pandas as pd

from empathykit.analysis.design import Family

_RESPONSE = ["item", "source"]
_CONSISTENT = 0.6  # the Laplace approximation starts to fail a little above this
_EXACT = 1 - 1e-9
ONE_RATING = (
    "Each response got much the same rating under every condition, so the sources are compared on "
    "one rating of each, with the conditions taken in turn."
)


def under_every_condition(frame: pd.DataFrame) -> pd.DataFrame:
    """The ratings of the responses that were rated under each condition that their source has."""
    had = frame.groupby(_RESPONSE)["condition"].transform("nunique")
    return frame[had.eq(frame.groupby("source")["condition"].transform("nunique")) & had.gt(1)]


def is_too_consistent(frame: pd.DataFrame, family: Family) -> bool:
    """For a model of this family that holds all the ratings."""
    return _consistency(frame) > (_EXACT if family == "gaussian" else _CONSISTENT)


def once_each(frame: pd.DataFrame) -> pd.DataFrame:
    """One of a judge's ratings of each response. The prompts take the conditions in turn."""
    if "condition" not in frame or frame["condition"].nunique() < 2:
        return frame
    responses = frame.sort_values("condition").groupby(_RESPONSE)
    turn = frame.groupby("source")["item"].transform(lambda items: pd.factorize(items, True)[0])
    wanted = turn % responses["rating"].transform("size")
    return frame[responses.cumcount().eq(wanted).reindex(frame.index)]


def _consistency(frame: pd.DataFrame) -> float:
    """The correlation of one rater's ratings of a response, apart from the conditions' effects."""
    if "condition" not in frame or frame["condition"].nunique() < 2 or frame["rater"].nunique() > 1:
        return 0
    rows = under_every_condition(frame)
    if 2 * len(rows) <= len(frame):
        return 0
    left = rows["rating"] - rows.groupby(["source", "condition"])["rating"].transform("mean")
    noise = left.groupby([rows[column] for column in _RESPONSE]).var().mean()
    return 1 - float(noise / left.var()) if left.var() > 1e-12 else 1
