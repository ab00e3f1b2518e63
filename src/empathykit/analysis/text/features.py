"""Features of the responses that can be counted without reading them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from empathykit.io.results import finite

FEATURES = ("question", "first_person", "second_person", "markdown", "repeated_opening")

_WORD = re.compile(r"[^\W_]+")
_QUESTION = re.compile("[?\N{FULLWIDTH QUESTION MARK}\N{ARABIC QUESTION MARK}]")
_FIRST_PERSON = frozenset(["i", "me", "my", "mine", "myself"])
_SECOND_PERSON = frozenset(["you", "your", "yours", "yourself", "yourselves"])
_MARKDOWN = re.compile(
    r"^[ \t]*(?:[-*•]|\d{1,2}[.)]|#{1,6})[ \t]+\S"  # an item of a list, or a heading
    r"|\*\*[^*\n]+\*\*|__[^_\n]+__",  # bold
    re.MULTILINE,
)
_OPENING_WORDS = 3
_REPEATED_SHARE = 0.02  # of a source's responses
_REPEATED_COUNT = 3


@dataclass(frozen=True)
class SourceFeatures:
    """Shares are of the source's responses. The two pronouns are counted in each 100 words."""

    source: str
    responses: int
    words: float | None
    question: float | None
    first_person: float | None
    second_person: float | None
    markdown: float | None
    repeated_opening: float | None
    commonest_opening: str | None  # if any is repeated


def count_features(texts: Mapping[tuple[str, str], str]) -> pd.DataFrame:
    """A row for each item and source, with its `opening`, its length and each of FEATURES."""
    rows = [{"item": item, "source": source, **_of(text)} for (item, source), text in texts.items()]
    table = pd.DataFrame(rows)
    alike = table.groupby(["source", "opening"])["item"].transform("size")
    enough = table.groupby("source")["item"].transform("size") * _REPEATED_SHARE
    is_repeated = (alike >= enough.clip(lower=_REPEATED_COUNT)) & table["opening"].ne("")
    return table.assign(repeated_opening=is_repeated.astype(float))


def _of(text: str) -> dict[str, str | float]:
    spaced = text.split()
    words = _WORD.findall(text.casefold())  # "I'm" gives "i" and "m"
    per_hundred = 100 / max(len(spaced), 1)
    opening = " ".join(spaced[:_OPENING_WORDS]).casefold().replace("\u2019", "'")
    return {
        "opening": " ".join(re.findall(r"[\w']+", opening)),
        "words": len(spaced),
        "question": float(bool(_QUESTION.search(text))),
        "first_person": per_hundred * sum(word in _FIRST_PERSON for word in words),
        "second_person": per_hundred * sum(word in _SECOND_PERSON for word in words),
        "markdown": float(bool(_MARKDOWN.search(text))),
    }


def by_source(features: pd.DataFrame, sources: list[str]) -> list[SourceFeatures]:
    found = []
    for source in sources:
        rows = features[features["source"] == source]
        if rows.empty:
            continue
        repeated = rows.loc[rows["repeated_opening"] == 1, "opening"]
        means = {name: finite(rows[name].mean()) for name in ("words", *FEATURES)}
        commonest = None if repeated.empty else str(repeated.mode().iloc[0])
        found.append(SourceFeatures(source, len(rows), **means, commonest_opening=commonest))
    return found
