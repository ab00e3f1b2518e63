"""The ratings table that every analysis starts from."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from empathykit.study.settings.rubric import Dimension

MOST_LABELS = 21
MOST_SOURCES = 100

REQUIRED = ("rater", "item", "source", "rating")
RESPONSE = ["item", "source"]
FLAGS = ("refusal", "truncated", "excluded")
NUMBERS = ("words", "teq")
DIRECTION = "higher_is_better"
_ABOUT = ("rater_kind", "source_kind", "emotion", "valence", "dimension", "simulated")
OPTIONAL = (*_ABOUT, *NUMBERS, *FLAGS, DIRECTION, "condition", "guess")


def labels_of(dimension: Dimension) -> dict[Any, str]:
    """For `Ratings.labels`. Only a slider's ends can be other than whole numbers."""
    if not dimension.slider:
        return dict(zip(dimension.points, dimension.labels, strict=True))
    low, high = (int(end) if end % 1 == 0 else end for end in dimension.bounds)
    return {low: dimension.labels[0], high: dimension.labels[-1]}


@dataclass(frozen=True)
class Absent:
    """What was asked for and not given. Each table has a `reason`."""

    responses: pd.DataFrame  # each item and source that was asked; `rating` is NaN if none came
    # The trials with no rating, and their `rater_kind`. Those of a total have a `low` and a `high`.
    ratings: pd.DataFrame


@dataclass(frozen=True)
class Ratings:
    """`frame` has the columns of the ratings table, of which the optional ones may be absent."""

    frame: pd.DataFrame
    labels: dict[int, str]  # lowest first; a continuous scale has only its two ends
    sources: list[str]  # in the order in which to show them
    simulated: bool
    notes: list[str]
    texts: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and source
    prompts: dict[str, str] = field(default_factory=dict)  # by item
    dimension: str | None = None  # unless it is the plain question of a study with no rubric
    question: str = ""
    higher_is_better: bool = True
    example_items: frozenset[str] = frozenset()  # agreement is measured without these
    continuous: bool = False  # a slider, a total, or a scale with decimals or very many points
    is_total: bool = False  # of other dimensions
    columns: tuple[str, ...] = ()  # further ones of `frame`, which the plan names
    absent: Absent | None = None

    @property
    def bounds(self) -> tuple[int, int]:
        return min(self.labels), max(self.labels)

    def as_merit(self, frame: pd.DataFrame) -> pd.DataFrame:
        """These rows, on a scale that is turned round if a high rating marks a fault."""
        if self.higher_is_better:
            return frame
        return frame.assign(rating=sum(self.bounds) - frame["rating"])

    @property
    def knows_refusals(self) -> bool:
        return bool(self.frame.reindex(columns=["refusal", "truncated"]).notna().any(axis=None))

    @property
    def judges(self) -> list[str]:
        return sorted(self.frame.loc[self.frame["rater_kind"] == "llm", "rater"].unique())

    def in_order(self, with_excluded: bool = False) -> pd.DataFrame:
        """Every column, in an order of rows that does not depend on when each rating arrived."""
        frame = self.frame.reindex(
            columns=list(dict.fromkeys([*REQUIRED, *OPTIONAL, *self.columns]))
        )
        frame = frame.astype(dict.fromkeys(NUMBERS, float))
        frame = frame.assign(**{flag: frame[flag].isin([True]) for flag in FLAGS})
        frame[DIRECTION] = None if self.higher_is_better else False
        # What one row says of a response holds for everyone's rating of it.
        known = frame.groupby(["item", "source"])[["words", "refusal", "truncated"]].transform(
            "max"
        )
        frame = frame.assign(**{name: known[name] for name in known.columns})
        frame = frame if with_excluded else frame[~frame["excluded"]]
        order = ["source", "item", "rating", "rater", "condition"]
        return frame.sort_values(order, ignore_index=True)
