"""The table of comparisons that every analysis of choices starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

PEOPLE = "people"
WORDS = ("words_first", "words_second")
REQUIRED = ("rater", "rater_kind", "item", "first", "second", "choice")
OPTIONAL = (*WORDS, "emotion", "valence", "dimension", "condition", "simulated", "excluded")


@dataclass(frozen=True)
class Choices:
    """The comparisons on one dimension.

    `frame` has the required columns and any of the optional ones. `first` and `second` are two
    different sources, and `choice` is "first", "second" or "tie".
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
        flags = {flag: frame[flag].isin([True]) for flag in ("simulated", "excluded")}
        order = ["item", "first", "second", "choice", "rater", "condition"]
        return frame.assign(**flags).sort_values(order, ignore_index=True)

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The rows to analyse. An optional column that the table lacks is all missing."""
        return self.every_row[~self.every_row["excluded"]].reset_index(drop=True)

    @property
    def simulated(self) -> bool:
        return bool(self.counted["simulated"].any())

    @property
    def judges(self) -> list[str]:
        return sorted(self.counted.loc[self.counted["rater_kind"] == "llm", "rater"].unique())

    def evaluators(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """All people's rows, if there are any, and then each judge's."""
        is_person = self.counted["rater_kind"] == "human"
        if is_person.any():
            yield PEOPLE, self.counted[is_person]
        for judge, rows in self.counted[~is_person].groupby("rater"):
            yield str(judge), rows
