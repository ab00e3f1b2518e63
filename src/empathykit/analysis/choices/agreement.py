"""How often raters make the same choice, and how often a judge's depends on the order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from empathykit.analysis.choices.table import PEOPLE
from empathykit.io.results import PREFIXED
from empathykit.stats.agreement import Coefficient
from empathykit.stats.agreement.votes import agreeing, agreeing_beyond, share_of_votes

OTHER_JUDGES = "the other judges"
_MOST_GROUPS = 6


@dataclass(frozen=True)
class ChoiceAgreement:
    """Shares of all pairs of votes between the same two replies, whichever came first."""

    judge: str | None  # None for the people of `group` with each other
    group: str  # all people, some of them, or the other judges
    without_ties: Coefficient = field(metadata=PREFIXED)
    with_ties: Coefficient = field(metadata=PREFIXED)  # a tie agrees only with a tie
    # The judge's share less the people's own, without ties, on the pairs that have both.
    beyond_people: Coefficient | None = field(default=None, metadata=PREFIXED)


@dataclass(frozen=True)
class Flips:
    """Of the pairs that a judge saw in both orders."""

    judge: str
    pairs: int
    flipped: int  # the verdict changed, perhaps to or from a tie
    share: Coefficient = field(metadata=PREFIXED)
    # The flips in which the same place won both times. A table that merges the orders has none.
    first_both_times: int | None = None
    second_both_times: int | None = None


def agreement_of(frame: pd.DataFrame) -> list[ChoiceAgreement]:
    """For all people and each group of them: each judge with them, and they with each other."""
    is_person = frame["rater_kind"] == "human"
    # A judge that saw no condition chose between the texts alone, as people did under each one.
    is_blind = frame.loc[~is_person, "condition"].isna().any()
    votes, votes_under = votes_of(frame, by_condition=not is_blind), votes_of(frame)
    judges, rows = votes[~is_person], []
    for group, members in _groups(frame[is_person]):
        people = votes.loc[members]
        for judge, own in judges.groupby("rater"):
            beyond = agreeing_beyond(_decided(people), _decided(own))
            rows.append(ChoiceAgreement(str(judge), group, *_shares(people, own), beyond))
        rows.append(ChoiceAgreement(None, group, *_shares(votes_under.loc[members], None)))
    for judge, own in judges.groupby("rater"):
        others = judges.drop(index=own.index)
        rows.append(ChoiceAgreement(str(judge), OTHER_JUDGES, *_shares(own, others)))
    return [row for row in rows if row.with_ties.n]


def with_people(rows: Sequence[ChoiceAgreement]) -> list[ChoiceAgreement]:
    """The rows on all people, which come first."""
    return [r for r in rows if r.group == rows[0].group != OTHER_JUDGES and r.without_ties.n]


def flips_of(frame: pd.DataFrame) -> Iterator[Flips]:
    for judge, rows in frame[frame["rater_kind"] == "llm"].groupby("rater"):
        votes = votes_of(rows).assign(place=rows["choice"], first=rows["first"])
        pairs = votes.drop_duplicates(["unit", "first"])
        one, other = (
            pairs[pairs.duplicated("unit", keep=keep)].set_index("unit").sort_index()
            for keep in ("first", "last")
        )
        if len(one):
            flipped = one["vote"] != other["vote"]
            same = one.loc[one["place"] == other["place"], "place"].tolist()
            places = same.count("first"), same.count("second")
            yield Flips(
                str(judge), len(one), int(flipped.sum()), share_of_votes(one, flipped), *places
            )
        elif (flipped := rows["inconsistent"]).any():
            yield Flips(str(judge), len(rows), int(flipped.sum()), share_of_votes(votes, flipped))


def votes_of(frame: pd.DataFrame, by_condition: bool = True) -> pd.DataFrame:
    """A vote is 1 for the source whose name sorts first, -1 for the other and 0 for a tie."""
    is_sorted = frame["first"] < frame["second"]
    keys = [
        frame["item"],
        frame["first"].where(is_sorted, frame["second"]),
        frame["second"].where(is_sorted, frame["first"]),
    ]
    if by_condition:
        keys.append(frame["condition"])
    signs = frame["choice"].map({"first": 1, "tie": 0, "second": -1})
    return pd.DataFrame(
        {
            "unit": frame.groupby(keys, dropna=False).ngroup(),
            "prompt": frame["item"],
            "rater": frame["rater"],
            "vote": signs * np.where(is_sorted, 1, -1),
        }
    )


def _groups(people: pd.DataFrame) -> Iterator[tuple[str, pd.Index]]:
    """Where every person is of one group, its name stands for them."""
    groups = people.groupby("group").groups
    if len(people) and not any(len(rows) == len(people) for rows in groups.values()):
        yield PEOPLE, people.index
    if len(groups) <= _MOST_GROUPS:
        yield from ((str(name), rows) for name, rows in groups.items())


def _decided(votes: pd.DataFrame) -> pd.DataFrame:
    return votes[votes["vote"] != 0]


def _shares(votes: pd.DataFrame, others: pd.DataFrame | None) -> tuple[Coefficient, Coefficient]:
    decided = None if others is None else _decided(others)
    return agreeing(_decided(votes), decided), agreeing(votes, others)
