"""Observed shares of choices: for the first place, the longer reply and a judge's own model."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from empathykit.analysis.choices.agreement import votes_of
from empathykit.analysis.choices.table import SCORES
from empathykit.io.results import PREFIXED
from empathykit.stats.agreement import Coefficient
from empathykit.stats.agreement.votes import share_of_votes
from empathykit.study.settings.plan import Plan


@dataclass(frozen=True)
class OwnPicks:
    """Where one of two replies was by the judge's own model. A tie counts as half a pick."""

    judge: str
    condition: str | None  # None for all of them
    share: Coefficient = field(metadata=PREFIXED)
    people: Coefficient = field(metadata=PREFIXED)  # for that reply, on the pairs that they saw too


def first_share(rows: pd.DataFrame) -> Coefficient:
    """This and the next are among the choices that are not ties."""
    decided = rows[rows["choice"] != "tie"]
    return _share(decided, pd.Series(True, decided.index))


def longer_share(rows: pd.DataFrame) -> Coefficient:
    gaps = rows["words_first"] - rows["words_second"]
    decided = rows[(rows["choice"] != "tie") & (gaps.abs() > 0)]
    return _share(decided, gaps[decided.index] > 0)


def own_picks(frame: pd.DataFrame, plan: Plan) -> Iterator[OwnPicks]:
    units, is_person = votes_of(frame, by_condition=False)["unit"], frame["rater_kind"] == "human"
    for judge in sorted(frame.loc[~is_person, "rater"].unique()):
        is_first, is_second = (frame[s].isin(plan.own_models[judge]) for s in ("first", "second"))
        is_own = frame["rater"].eq(judge) & (is_first != is_second)
        same_pairs = frame[units.isin(units[is_own])]
        conditions = sorted(frame.loc[is_own, "condition"].dropna().unique())
        if not is_own.any():
            continue
        for condition in [None, *conditions] if len(conditions) > 1 else [None]:
            rows = same_pairs[same_pairs["condition"] == condition] if condition else same_pairs
            groups = rows[rows["rater"] == judge], rows[rows["rater_kind"] == "human"]
            yield OwnPicks(judge, condition, *(_share(g, is_first[g.index]) for g in groups))


def _share(rows: pd.DataFrame, is_first: "pd.Series[bool]") -> Coefficient:
    """Of the picks for the first reply where `is_first` holds, and for the second elsewhere."""
    scores = rows["choice"].map(SCORES).astype(float)
    return share_of_votes(
        rows.rename(columns={"item": "prompt"}), scores.where(is_first, 1 - scores)
    )
