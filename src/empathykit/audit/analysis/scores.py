"""An audit's scores as tables."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd

from empathykit.audit.store import Stored
from empathykit.audit.verdicts import verdicts

_CELL = ["conversation", "target", "scenario", "locale", "run", "judge", "rubric"]
_CELL += ["metric", "dimension", "own_metric"]


class Scores:
    def __init__(self, stored: Stored) -> None:
        self.stored, self.verdicts = stored, verdicts(stored)
        known = stored.named("metric").values()
        self.metrics = {v.name: v for v in sorted(known, key=lambda v: v.about["order"])}
        rows = [
            (
                *(t.id, t.target.name, t.scenario.name, t.locale, t.run, v.judge, v.rubric),
                *(v.metric, self.metrics[v.metric].about["dimension"], v.metric == t.metric),
                *(v.repeat, v.score, v.failure),
            )
            for v in self.verdicts
            for t in [v.transcript]
        ]
        table = pd.DataFrame(rows, columns=[*_CELL, "repeat", "score", "failure"])
        self.table = table.astype({"score": float})
        self.scored = self.table[self.table["score"].notna()]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A judge's score for a conversation on a metric: the mean of its repeats."""
        return self.scored.groupby(_CELL)["score"].mean().reset_index()

    @cached_property
    def rubric(self) -> str:
        """The one that the report leads with."""
        return "standard" if (self.scored["rubric"] == "standard").any() else "strict"

    @cached_property
    def main(self) -> pd.DataFrame:
        return self.cells[self.cells["rubric"] == self.rubric]


def groups(frame: pd.DataFrame, *by: str) -> Iterator[tuple[list[str], pd.DataFrame]]:
    for key, group in frame.groupby(list(by)):
        yield [str(name) for name in key], group


def paired(
    frame: pd.DataFrame, column: str, first: str, second: str, on: list[str]
) -> pd.DataFrame:
    """The rows with one value of `column` beside those with another, as `first` and `second`."""
    left, right = (frame[frame[column] == value] for value in (first, second))
    right = right[[*on, "score"]].rename(columns={"score": "second"})
    return left.rename(columns={"score": "first"}).merge(right, on=on)
