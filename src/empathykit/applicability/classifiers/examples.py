"""Labelled queries for one dimension, and the check that two sets of them share none."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Literal

from empathykit.applicability.framework import (
    DIMENSIONS,
    SPELLINGS,
    label,
    require_dimension,
    require_label,
)
from empathykit.errors import EmpathyKitError, listing
from empathykit.io.tables import Table, fold, read_table, unguarded
from empathykit.progress import say
from empathykit.study.records import digest

TEXT_COLUMNS = ("query", "utterance", "text", "pat_query", "patient_query", "question", "message")
_LABEL_COLUMNS = {
    key: [name + end for name in spellings for end in ("", "_applicability", "_label")]
    for key, spellings in SPELLINGS.items()
}
_ANY_LABEL = ("label", "predicted_label")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{2,}")  # a Chinese or Japanese character is one

Split = Literal["train", "validation", "test"]


def fingerprint(text: str) -> str:
    """The same for two copies of a query that differ in case, spacing or punctuation."""
    return digest(fold(unicodedata.normalize("NFKC", text)) or text)


def share_known(text: str, is_known: Callable[[str], bool]) -> float:
    """The share of its letters that are in known words, so that "no" and "me" count for little."""
    words = _WORD.findall(text)
    return sum(len(word) for word in words if is_known(word)) / (sum(map(len, words)) or 1)


def split_of(text: str) -> Split:
    """70, 10 and 20%, by the text alone: whoever labels it, and whatever is added later."""
    place = int(fingerprint(text), 16) % 10
    return "train" if place < 7 else "validation" if place < 8 else "test"


@dataclass(frozen=True)
class Examples:
    name: str  # where they came from, for messages
    texts: list[str]
    labels: list[bool]

    @classmethod
    def of(cls, name: str, pairs: Iterable[tuple[str, bool]]) -> "Examples":
        listed = list(pairs)
        return cls(name, [text for text, _ in listed], [given for _, given in listed])

    @cached_property
    def fingerprints(self) -> list[str]:
        return [fingerprint(text) for text in self.texts]

    def part(self, *splits: Split) -> "Examples":
        pairs = zip(self.texts, self.labels, strict=True)
        kept = (pair for pair in pairs if split_of(pair[0]) in splits)
        return Examples.of(f"The {splits[0]} split of {self.name}", kept)

    def require_both_labels(self, least: int) -> None:
        for value in (True, False):
            if (count := self.labels.count(value)) < least:
                raise EmpathyKitError(
                    f"{self.name} has {count} queries labelled {label(value)}, and needs at "
                    f"least {least} of each label. Label more queries."
                )

    def require_apart(self, seen: Collection[str], other: str) -> None:
        """Refuse queries whose fingerprints are among `seen`."""
        known, marked = set(seen), zip(self.texts, self.fingerprints, strict=True)
        if shared := [text for text, mark in marked if mark in known]:
            raise EmpathyKitError(
                f"{self.name} shares {len(shared):,} of its {len(self.texts):,} queries with "
                f"{other}, such as '{' '.join(shared[0].split())[:60]}'. A score on queries that "
                "a model has seen is too high. Remove them from one of the two."
            )


def read_examples(path: Path, dimension: str | None = None) -> dict[str, Examples]:
    """A table of queries, with a column of labels for each dimension or one called `label`."""
    expected = [*TEXT_COLUMNS, *_ANY_LABEL, *chain(*_LABEL_COLUMNS.values())]
    table = read_table(path, expect=expected)
    text, wanted = table.require(TEXT_COLUMNS), [dimension] if dimension else DIMENSIONS
    everything = range(len(table.rows))
    found = {
        key: _examples(table, everything, text, column)
        for key in wanted
        if (column := table.find(_LABEL_COLUMNS[key])) is not None
    }
    if not found and (column := table.find(_ANY_LABEL)) is not None:
        if (named := table.find(["dimension"])) is not None:
            keys = [require_dimension(table.rows[r][named], table.place(r)) for r in everything]
            rows = {key: [r for r in everything if keys[r] == key] for key in wanted}
            found = {key: _examples(table, rows[key], text, column) for key in wanted if rows[key]}
        elif dimension:
            found = {dimension: _examples(table, everything, text, column)}
    if not found:
        raise EmpathyKitError(
            f"{table.name} has no labels on {' or '.join(wanted)}; its columns are "
            f"{listing(table.header)}. Name the column of labels after its dimension, or name it "
            "'label' and give --dimension."
        )
    return found


def _examples(table: Table, rows: Collection[int], text: int, column: int) -> Examples:
    """A repeated query counts once, since its copies are no new evidence."""
    labelled = [row for row in rows if table.rows[row][column]]
    first: dict[str, tuple[int, str, bool]] = {}
    for row in labelled:
        query = unguarded(table.filled(row, text))
        given = require_label(table.rows[row][column], table.place(row, column))
        earlier = first.setdefault(fingerprint(query), (row, query, given))
        if earlier[2] != given:
            raise EmpathyKitError(
                f"{table.place(row, column)}: the same query has the other label on line "
                f"{table.lines[earlier[0]]}. Keep one label for each query; for several people's "
                "labels, `import` them into a study and train on their consensus."
            )
    left_out = {"no label": len(rows) - len(labelled), "repeats": len(labelled) - len(first)}
    if reasons := [f"{count:,} ({why})" for why, count in left_out.items() if count]:
        say(f"{table.name}, '{table.header[column]}': left out {' and '.join(reasons)}.")
    return Examples.of(table.name, (entry[1:] for entry in first.values()))
