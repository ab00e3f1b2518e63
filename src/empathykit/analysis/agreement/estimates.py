"""Each source's mean rating by people, and its gap, with a judge to fill in what they left."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.measures import Row
from empathykit.analysis.agreement.panel import Sheet
from empathykit.stats.agreement.ppi import FEWEST_UNRATED, Estimate, PoweredMean

FEWEST_RATED = 20
FEWEST_RATERS = 5  # with fewer, an interval over raters covers too seldom
_NOT_RANDOM = 0.001
_MOST_UNEVEN = 0.25
_NUMBERS = (
    *("estimate", "std_error", "df", "conf_low", "conf_high", "over_raters", "weight"),
    *("people_alone", "people_low", "people_high", "judge_alone", "ratings", "ratings_saved"),
)


@dataclass(frozen=True)
class _Found:
    powered: Estimate
    alone: Estimate
    judge: float
    ratings: int
    weight: float | None

    def __sub__(self, other: "_Found") -> "_Found":
        both = self.powered - other.powered, self.alone - other.alone
        return _Found(*both, self.judge - other.judge, self.ratings + other.ratings, None)

    @property
    def shares(self) -> "pd.Series[float]":
        """Each rater's part in the mean."""
        return pd.Series(self.alone.shares).groupby(self.alone.raters).sum()

    def numbers(self, over_raters: bool) -> Row:
        powered, alone = self.powered.summary(over_raters), self.alone.summary(over_raters)
        worth = (alone["std_error"] / powered["std_error"]) ** 2
        return powered | {
            "over_raters": over_raters,
            "weight": self.weight,
            "people_alone": alone["estimate"],
            "people_low": alone["conf_low"],
            "people_high": alone["conf_high"],
            "judge_alone": self.judge,
            "ratings": self.ratings,
            "ratings_saved": self.ratings * (worth - 1),
        }


def estimates(sheet: Sheet, group: str, judge: str, baseline: str | None) -> Iterator[Row]:
    """Nothing, if people left no responses for the judge to stand in on."""
    judged, people = sheet.named[judge], sheet.rows(group)
    people = people.assign(rater=pd.factorize(people["rater"])[0])
    left = ~np.isnan(judged)
    left[people["response"]] = False
    if left.sum() < FEWEST_UNRATED:
        return
    sources = sorted(set(sheet.sources[~np.isnan(judged)]), key=lambda s: (s != baseline, s))
    found = {source: _of_source(sheet, people, judge, source) for source in sources}
    about = {"judge": judge, "group": group}
    for source, own in found.items():
        row = own if isinstance(own, str) else own.numbers(len(own.shares) >= FEWEST_RATERS)
        yield about | {"kind": "mean", "source": source, "baseline": None} | _filled(row)
    for source in sources[1:]:
        row = _gap(found[source], found[sources[0]])
        yield about | {"kind": "gap", "source": source, "baseline": sources[0]} | _filled(row)


def _filled(row: Row | str) -> Row:
    return dict.fromkeys(_NUMBERS) | ({"note": row} if isinstance(row, str) else row | {"note": ""})


def _of_source(sheet: Sheet, people: pd.DataFrame, judge: str, source: str) -> _Found | str:
    judged, own = sheet.named[judge], sheet.sources == source
    rows, kept = people[own[people["response"]]], own & ~np.isnan(judged)
    if kept[rows["response"].unique()].sum() < FEWEST_RATED:
        return (
            f"A source needs {FEWEST_RATED} responses, drawn at random, that both the judge and a "
            "person rated."
        )
    # A judge may fail on the worst responses, so people's ratings of those must still count. Its
    # own mean stands in for it there, which tells the estimate nothing.
    usual = float(np.clip(judged[kept].mean(), judged[kept].min(), judged[kept].max()))
    kept[rows["response"]] = True
    items = (np.cumsum(kept) - 1)[rows["response"]]
    ratings = rows["rater"].to_numpy(), rows["rating"].to_numpy(dtype=float)
    mean = PoweredMean(
        np.nan_to_num(judged[kept], nan=usual), sheet.clusters[kept], items, *ratings
    )
    if mean.chance_of_subset() < _NOT_RANDOM:
        return (
            "The judge rates the responses that people saw unlike the rest, so they do not look "
            "like a random subset. Have people rate responses drawn at random."
        )
    both = mean.estimate(), mean.estimate(with_judge=False)
    if both[1].spread(over_raters=False)[0] < 1e-9:
        return "People rated every response alike, which leaves their mean's error unknown."
    return _Found(*both, usual, len(rows), mean.weight)


def _gap(one: _Found | str, baseline: _Found | str) -> Row | str:
    if isinstance(one, str) or isinstance(baseline, str):
        return "A gap needs the means of both sources."
    over_raters = min(len(one.shares), len(baseline.shares)) >= FEWEST_RATERS
    if (
        not over_raters
        and one.shares.sub(baseline.shares, fill_value=0).abs().sum() / 2 > _MOST_UNEVEN
    ):
        return (
            "A few people rated one source and others the other, so a gap cannot be told from "
            f"their leniency. Have the same people rate both, or {FEWEST_RATERS} or more each."
        )
    if (gap := one - baseline).alone.spread(over_raters)[0] < 1e-9:
        return "People's gap is the same for every item, which leaves its error unknown."
    return gap.numbers(over_raters)
