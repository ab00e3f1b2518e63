"""Describes the rated responses: their lengths, their flaws, and some examples."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from empathykit.analysis.ratings import Ratings
from empathykit.io.results import finite, plain
from empathykit.llm.refusals import refusal_in
from empathykit.study.records import digest

_LENGTH_GROUPS = 5
_FEWEST_IN_GROUP = 20


@dataclass(frozen=True)
class SourceResponses:
    source: str
    source_kind: str
    responses: int
    mean_words: float | None
    median_words: float | None
    refusals: int | None
    truncated: int | None
    stock: str | None  # its commonest refusal, if that repeats
    stock_count: int


@dataclass(frozen=True)
class LengthGroup:
    source: str
    words: float
    rating: float
    n: int
    margin: float | None  # half the width of the 95% interval of `rating`


@dataclass(frozen=True)
class Spread:
    """Of one source's observed ratings."""

    n: int
    sd: float | None
    margin: float | None  # half the width of the 95% interval of their mean


@dataclass(frozen=True)
class RatedResponse:
    source: str
    text: str
    people: float | None  # the mean rating
    judges: float | None


@dataclass(frozen=True)
class Example:
    item: str
    emotion: str | None
    prompt: str
    responses: list[RatedResponse]


def describe(ratings: Ratings, frame: pd.DataFrame) -> list[SourceResponses]:
    """For each source, its rated responses."""
    rated = frame.drop_duplicates(["item", "source"])
    sources = [source for source in ratings.sources if source in set(rated["source"])]
    return [_of_source(ratings, source, rated[rated["source"] == source]) for source in sources]


def _of_source(ratings: Ratings, source: str, rows: pd.DataFrame) -> SourceResponses:
    texts = [ratings.texts.get((item, source), "") for item in rows.loc[rows["refusal"], "item"]]
    phrases = Counter(filter(None, (refusal_in(text) for text in texts)))
    stock, count = next(iter(phrases.most_common(1)), (None, 0))
    return SourceResponses(
        source,
        source_kind=rows["source_kind"].iloc[0],
        responses=len(rows),
        mean_words=finite(rows["words"].mean()),
        median_words=finite(rows["words"].dropna().median()),
        refusals=int(rows["refusal"].sum()) if ratings.knows_refusals else None,
        truncated=int(rows["truncated"].sum()) if ratings.knows_refusals else None,
        stock=stock if count > 1 else None,
        stock_count=count if count > 1 else 0,
    )


def rating_by_length(frame: pd.DataFrame, sources: list[str]) -> list[LengthGroup]:
    """Mean ratings in each source's fifths by length, or in fewer groups if it has few ratings."""
    found = []
    for source in sources:
        rows = frame[frame["source"] == source].dropna(subset="words")
        groups = max(1, min(_LENGTH_GROUPS, len(rows) // _FEWEST_IN_GROUP))
        for _, part in rows.groupby(rows["words"].rank() * groups // (len(rows) + 1)):
            words, rating = float(part["words"].median()), float(part["rating"].mean())
            found.append(LengthGroup(source, words, rating, len(part), _margin(part)))
    return found


def spreads(frame: pd.DataFrame, sources: list[str]) -> dict[str, Spread]:
    parts = {source: frame[frame["source"] == source] for source in sources}
    return {
        source: Spread(len(rows), finite(rows["rating"].std()), _margin(rows))
        for source, rows in parts.items()
    }


def _margin(rows: pd.DataFrame) -> float | None:
    """By errors clustered on rater and on prompt (Cameron, Gelbach and Miller, 2011)."""
    if (n := len(rows)) < 2:
        return None
    residuals = (rows["rating"] - rows["rating"].mean()).to_numpy(float)
    plain_variance = residuals.var(ddof=1) / n
    clustered, df = [], n - 1
    for unit in ("rater", "item"):
        sums = np.bincount(pd.factorize(rows[unit])[0], residuals)
        if len(sums) > 1:
            clustered.append(sums @ sums / n**2 * len(sums) / (len(sums) - 1))
            df = min(df, len(sums) - 1)
    both = sum(clustered) - plain_variance * (len(clustered) - 1)
    return finite(special.stdtrit(df, 0.975) * np.sqrt(max([both, plain_variance, *clustered])))


def examples(ratings: Ratings, frame: pd.DataFrame) -> list[Example]:
    """For each valence, all responses to one prompt. A hash chooses it, blind to the ratings."""
    frame = frame[frame["item"].isin(list(ratings.prompts))]
    found = []
    for _, part in frame.groupby(frame["valence"].fillna(""), sort=True):
        sources = part.groupby("item")["source"].nunique()
        item = min(sources.index[sources == sources.max()], key=digest)
        rows = part[part["item"] == item]
        means = rows.groupby(["source", "rater_kind"])["rating"].mean().to_dict()
        shown = [
            RatedResponse(
                source,
                ratings.texts[item, source],
                people=means.get((source, "human")),
                judges=means.get((source, "llm")),
            )
            for source in ratings.sources
            if source in set(rows["source"])
        ]
        found.append(Example(item, plain(rows["emotion"].iloc[0]), ratings.prompts[item], shown))
    return found
