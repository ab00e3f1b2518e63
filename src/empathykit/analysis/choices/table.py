"""The table of comparisons that every analysis of choices starts from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from empathykit.analysis.ratings import Ratings

PEOPLE = "people"
SCORES = {"first": 1, "tie": 0.5, "second": 0}  # of the first reply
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
    texts: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and source
    prompts: dict[str, str] = field(default_factory=dict)  # by item
    flaws: pd.DataFrame | None = None  # whether each reply is a `refusal`, or `truncated`
    responses: pd.DataFrame | None = None  # that sources were asked for, as in `Absent`

    @cached_property
    def every_row(self) -> pd.DataFrame:
        """Every column, in an order of rows that does not depend on when each choice arrived."""
        frame = self.frame.reindex(columns=list(dict.fromkeys([*REQUIRED, *OPTIONAL, *self.frame])))
        frame = frame.astype(dict.fromkeys(WORDS, float))
        flags = {flag: frame[flag].isin([True]) for flag in FLAGS}
        is_misnamed = (frame["rater"] == PEOPLE) & (frame["rater_kind"] == "llm")
        frame["rater"] = frame["rater"].mask(is_misnamed, f"{PEOPLE} (LLM)")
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

    def table(self) -> pd.DataFrame:
        """Every row as it can be saved and read again, without the columns that say nothing."""
        frame = self.every_row
        for side in ("first", "second"):
            frame = frame.assign(**{f"{side}_kind": self._kinds(frame[side])})
        unused = [flag for flag in FLAGS if flag != "excluded" and not frame[flag].any()]
        return frame.drop(columns=unused).dropna(axis=1, how="all")

    def _kinds(self, sources: "pd.Series[str]") -> "pd.Series[str]":
        return sources.isin(self.humans).map({True: "human", False: "llm"})

    def as_ratings(self) -> Ratings:
        """To describe the replies, and not for a model: a win is 1, a tie a half and a loss 0."""
        frame = by_side(self.counted)
        scores = frame["choice"].map(SCORES).astype(float)
        frame = frame.assign(
            rating=scores.where(frame["first"].isna(), 1 - scores),
            source_kind=self._kinds(frame["source"]),
        )
        frame = frame if self.flaws is None else frame.merge(self.flaws)
        labels = {0: "lost", 1: "won"}
        return Ratings(frame, labels, self.sources, self.simulated, [], self.texts, self.prompts)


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
