"""The table of comparisons that every analysis of choices starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

PEOPLE = "people"
WORDS = ("words_first", "words_second")
REQUIRED = ("rater", "rater_kind", "item", "first", "second", "choice")
FLAGS = ("simulated", "excluded", "inconsistent")  # the last marks two merged orders that differed
OPTIONAL = (*WORDS, "emotion", "valence", "dimension", "condition", "group", *FLAGS)


@dataclass(frozen=True)
class Choices:
    """The comparisons on one dimension.

    `frame` has the required columns and any of the optional ones. `first` and `second` are two
    different sources, and `choice` is "first", "second" or "tie", or else missing where one
    was asked for and not given.
    """

    frame: pd.DataFrame
    sources: list[str]  # in the order in which to show them, people's first
    humans: frozenset[str]  # the sources that people wrote
    notes: list[str] = field(default_factory=list)
    dimension: str | None = None  # unless the table has only the plain question
    question: str = ""

    @cached_property
    def every_row(self) -> pd.DataFrame:
        """Every column, in an order of rows that does not depend on when each choice arrived."""
        frame = self.frame.reindex(columns=list(dict.fromkeys([*REQUIRED, *OPTIONAL, *self.frame])))
        frame = frame.astype(dict.fromkeys(WORDS, float))
        flags = {flag: frame[flag].isin([True]) for flag in FLAGS}
        order = ["item", "first", "second", "choice", "rater", "condition"]
        return frame.assign(**flags).sort_values(order, ignore_index=True)

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The rows to analyse. An optional column that the table lacks is all missing."""
        return self.asked.dropna(subset="choice").reset_index(drop=True)

    @property
    def asked(self) -> pd.DataFrame:
        return self.every_row[~self.every_row["excluded"]]

    @property
    def simulated(self) -> bool:
        return bool(self.counted["simulated"].any())

    @property
    def judges(self) -> list[str]:
        return sorted(self.counted.loc[self.counted["rater_kind"] == "llm", "rater"].unique())

    def evaluators(self) -> Iterator[tuple[str, pd.DataFrame]]:
        return by_evaluator(self.counted)


def by_evaluator(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """All people's rows, if there are any, and then each judge's."""
    is_person = frame["rater_kind"] == "human"
    if is_person.any():
        yield PEOPLE, frame[is_person]
    for judge, rows in frame[~is_person].groupby("rater"):
        yield str(judge), rows


def by_side(frame: pd.DataFrame) -> pd.DataFrame:
    """Each row twice, once for each reply, with its `source`, `source_kind` and `words`."""
    sides = [
        frame.rename(
            columns={side: "source", f"{side}_kind": "source_kind", f"words_{side}": "words"}
        )
        for side in ("first", "second")
    ]
    return pd.concat(sides).sort_index(kind="stable")
