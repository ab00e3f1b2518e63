"""Each source's mean rating by people, and its gap, with a judge to fill in what they left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from empathykit.analysis.agreement.panel import Sheet
from empathykit.analysis.agreement.results import PoweredEstimate
from empathykit.io.results import finite
from empathykit.stats.agreement.ppi import FEWEST_UNRATED, Estimate, PoweredMean

FEWEST_RATED = 20
FEWEST_RATERS = 5  # with fewer, an interval over raters covers too seldom
_NOT_RANDOM = 0.001
_MOST_UNEVEN = 0.25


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

    def fill(self, row: PoweredEstimate, over_raters: bool) -> PoweredEstimate:
        powered, alone = self.powered.interval(over_raters), self.alone.interval(over_raters)
        worth = (alone.std_error / powered.std_error) ** 2
        return replace(
            row,
            estimate=self.powered.value,
            std_error=powered.std_error,
            df=powered.df,
            conf_low=powered.low,
            conf_high=powered.high,
            over_raters=over_raters,
            weight=self.weight,
            people_alone=self.alone.value,
            people_low=alone.low,
            people_high=alone.high,
            judge_alone=self.judge,
            ratings=self.ratings,
            ratings_saved=finite(self.ratings * (worth - 1)),
        )


def estimates(
    sheet: Sheet, group: str, judge: str, baseline: str | None
) -> Iterator[PoweredEstimate]:
    """Nothing, if people left no responses for the judge to stand in on."""
    judged, people = sheet.named[judge], sheet.rows(group)
    people = people.assign(rater=pd.factorize(people["rater"])[0])
    left = ~np.isnan(judged)
    left[people["response"]] = False
    if left.sum() < FEWEST_UNRATED:
        return
    sources = sorted(set(sheet.sources[~np.isnan(judged)]), key=lambda s: (s != baseline, s))
    found = {source: _of_source(sheet, people, judge, source) for source in sources}
    about = sheet.dimension.name, judge, group
    for source, mean in found.items():
        row = PoweredEstimate(*about, "mean", source, None)
        if isinstance(mean, str):
            yield replace(row, note=mean)
        else:
            yield mean.fill(row, len(mean.shares) >= FEWEST_RATERS)
    for source in sources[1:]:
        row = PoweredEstimate(*about, "gap", source, sources[0])
        yield _gap(row, found[source], found[sources[0]])


def _of_source(sheet: Sheet, people: pd.DataFrame, judge: str, source: str) -> _Found | str:
    judged, of_source = sheet.named[judge], sheet.sources == source
    rows, kept = people[of_source[people["response"]]], of_source & ~np.isnan(judged)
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


def _gap(row: PoweredEstimate, one: _Found | str, baseline: _Found | str) -> PoweredEstimate:
    if isinstance(one, str) or isinstance(baseline, str):
        return replace(row, note="A gap needs the means of both sources.")
    over_raters = min(len(one.shares), len(baseline.shares)) >= FEWEST_RATERS
    uneven = one.shares.sub(baseline.shares, fill_value=0).abs().sum() / 2
    if not over_raters and uneven > _MOST_UNEVEN:
        note = (
            "A few people rated one source and others the other, so a gap cannot be told from "
            f"their leniency. Have the same people rate both, or {FEWEST_RATERS} or more each."
        )
        return replace(row, note=note)
    if (gap := one - baseline).alone.spread(over_raters)[0] < 1e-9:
        note = "People's gap is the same for every item, which leaves its error unknown."
        return replace(row, note=note)
    return gap.fill(row, over_raters)
