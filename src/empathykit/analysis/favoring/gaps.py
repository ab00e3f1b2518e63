"""Evaluators' gaps between two sides of the sources, and their sensitivity to quality."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.design import Unsupported
from empathykit.errors import listing
from empathykit.stats.arrays import Floats, Ints, Mask
from empathykit.stats.latent.covariance import Pairs, Residuals, covariance
from empathykit.stats.latent.estimate import Clusters, Estimate, total
from empathykit.stats.latent.margin import Margin, NotEstimable

# Fewer responses rated by both of a pair say too little about how well the two agree.
FEWEST_PAIRED = 30
_TEN_PERCENT = 1.645  # a two-sided normal test at that level
_WEAK = 10**0.5  # the usual bound for a weak instrument, an F of 10
_MANY_RATERS = 30
ALL = ""  # stands for the emotion when a gap is taken over all prompts


@dataclass(frozen=True)
class Variant:
    length: bool = False
    by_emotion: bool = False


@dataclass(frozen=True)
class Sensitivity:
    """The evaluators' covariances with a witness. `strength` is the second's, in its errors."""

    first: Estimate
    second: Estimate
    strength: float

    @property
    def is_measured(self) -> bool:
        return self.strength > _TEN_PERCENT

    def df(self, otherwise: float) -> float:
        """A ratio's error is itself uncertain when its denominator is, so F caps the df."""
        return min(otherwise, self.strength**2)

    def cautions(self, pair: str) -> list[str]:
        if self.strength > _WEAK:
            return []
        return [f"{pair} agree only weakly on single responses, so the interval is approximate."]


class Table:
    """Ratings by all evaluators, coded once. An evaluator is a mask over its rows."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.people: Mask = frame["rater_kind"].eq("human").to_numpy()
        self.ratings: Ints = frame["rating"].to_numpy(int)
        self.items, self.sources = self.codes("item"), self.codes("source")
        self.responses, self.raters = self.codes("item", "source"), self.codes("rater")
        self.sessions = self.codes("item", "rater")
        self.names: list[str] = sorted(frame["source"].unique())
        judges = sorted(frame.loc[~self.people, "rater"].unique())
        self.judges = {name: self.where("rater", [name]) for name in judges}
        self.clusters = Clusters(self.items, np.where(self.people, self.raters, -1))

    def codes(self, *columns: str) -> Ints:
        codes = self.frame.groupby(list(columns)).ngroup()
        return np.asarray(codes.fillna(-1), dtype=np.intp)

    def where(self, column: str, values: list[str]) -> Mask:
        return self.frame[column].isin(values).to_numpy()

    def times_rated(self, evaluator: Mask) -> Ints:
        """For every row, how often the evaluator rated its response."""
        counts = np.bincount(self.responses[evaluator], minlength=self.responses.max() + 1)
        return counts[self.responses]


class Gaps:
    """Compares `upper` sources with `lower` ones, on responses that both evaluators rated."""

    def __init__(
        self, table: Table, both: tuple[Mask, Mask], upper: Mask, lower: Mask, variant: Variant
    ) -> None:
        self._table, self._variant, self._sides = table, variant, upper.astype(np.intp)
        self._both = both
        self._rows = (upper | lower) & (table.times_rated(both[0]) * table.times_rated(both[1]) > 0)
        self._cells = table.sources
        if variant.length:
            self._rows &= table.frame["words"].notna().to_numpy()
        if variant.by_emotion:
            self._cells = 2 * table.codes("emotion") + self._sides
            self._rows &= self._cells >= 0
            sizes = pd.Series(table.items[self._rows]).groupby(self._cells[self._rows]).nunique()
            self._rows &= np.isin(self._cells, sizes.index[sizes >= design.MIN_ITEMS_PER_EMOTION])
        if len(set(self._sides[self._rows])) < 2:
            raise Unsupported(
                f"This needs at least {design.MIN_ITEMS_PER_EMOTION} rated prompts of an emotion."
                if variant.by_emotion
                else "This needs responses on both sides that both evaluators have rated."
            )
        before = self._rows
        while (finite := self._finite(both[0]) & self._finite(both[1])).sum() < self._rows.sum():
            self._rows = finite
        self._at_an_end = sorted(set(table.frame["source"][before & ~self._rows]))
        if len(set(self._sides[self._rows])) < 2:
            raise Unsupported(
                "An evaluator gave one side nothing but its lowest or its highest label, so the "
                "gap has no finite estimate. More ratings, or a finer scale, may give one."
            )
        self._fitted: dict[bytes, Residuals] = {}
        self._counted: dict[str, tuple[int, int]] = {}

    @cached_property
    def _groups(self) -> dict[str, Mask]:
        if not self._variant.by_emotion:
            return {ALL: self._rows}
        emotions = sorted(set(self._table.frame["emotion"][self._rows]))
        groups = {name: self._rows & self._table.where("emotion", [name]) for name in emotions}
        return {name: rows for name, rows in groups.items() if len(set(self._sides[rows])) > 1}

    def gaps(self, evaluator: Mask) -> dict[str, Estimate]:
        """By emotion, the upper side's mean less the lower's. Sources weigh equally."""
        margin, gaps = self._residuals(evaluator).margin, {}
        for name, rows in self._groups.items():
            lower, upper = (set(self._cells[rows & (self._sides == side)]) for side in (0, 1))
            weights = dict.fromkeys(upper, 1 / len(upper)) | dict.fromkeys(lower, -1 / len(lower))
            gaps[name] = margin.mean(weights)
        return gaps

    def error(self, estimate: Estimate, emotion: str = ALL) -> tuple[float, float]:
        """The standard error and its degrees of freedom."""
        return self._table.clusters.error(estimate, *self._sizes(emotion))

    def _sizes(self, emotion: str) -> tuple[int, int]:
        """The fewest prompts, and the fewest people, behind any one mean."""
        if emotion not in self._counted:
            table, rows = self._table, self._groups.get(emotion, self._rows)
            cells = [rows & (self._cells == cell) for cell in np.unique(self._cells[rows])]
            items = min(len(np.unique(table.items[cell])) for cell in cells)
            raters = min(len(np.unique(table.raters[cell & table.people])) for cell in cells)
            self._counted[emotion] = max(items, 2), raters
        return self._counted[emotion]

    def paired(self, evaluator: Mask, witness: Mask) -> list[int]:
        """For each side, the responses that the evaluator and a different witness both rated."""
        table = self._table
        rows = self._rows & evaluator & (table.times_rated(witness) > witness)
        return [len(np.unique(table.responses[rows & (self._sides == side)])) for side in (0, 1)]

    def sensitivity(self, witness: Mask) -> Sensitivity:
        """Both evaluators' covariances with a witness, on responses from the same source.

        The witness's errors are its own, so these stand in the ratio of the evaluators' slopes on
        quality. But a judge can follow a prompt's mood without seeing quality at all. So as far
        as the ratio is another across prompts than within them, only the part within is used,
        since that is where sources are compared.
        """
        counts = np.min([self.paired(evaluator, witness) for evaluator in self._both], axis=0)
        counts[counts < FEWEST_PAIRED / 2] = 0
        if not counts.any():
            raise NotEstimable
        same, across = [], []
        for evaluator in self._both:
            pair = self._residuals(evaluator), self._residuals(witness)
            alone = evaluator is witness
            parts = [
                covariance(*pair, self._same_response(side, alone)) * (count / counts.sum())
                for side, count in enumerate(counts)
                if count
            ]
            same.append(total(parts))
            try:
                across.append(covariance(*pair, self._same_prompt(alone)))
            except NotEstimable:  # no prompt has several rated responses
                continue
        if len(across) == len(same):
            mismatch = same[0] * across[1] - same[1] * across[0]
            share = self._share_to_correct(mismatch)
            same = [whole - part * share for whole, part in zip(same, across, strict=True)]
        return Sensitivity(same[0], same[1], same[1].value / max(self.error(same[1])[0], 1e-12))

    def cautions(self) -> list[str]:
        found = []
        if self._at_an_end and not self._variant.by_emotion:
            found.append(
                f"Left out, since an evaluator gave it only its lowest or highest label: "
                f"{listing(self._at_an_end)}."
            )
        if self._both[1] is self._table.people and self._sizes(ALL)[1] < design.FEW_RATERS:
            found.append("A source has few raters, so the result may not hold for other people.")
        return found

    def correlation(self) -> Estimate:
        """Between the two evaluators, on responses from the same source."""
        first, second = map(self._residuals, self._both)
        return covariance(first, second, [(1, self._table.responses)])

    def _share_to_correct(self, departure: Estimate) -> float:
        """None of a departure that looks like chance, and nearly all of a plain one.

        This is Breiman's garrote. Always correcting in full would cost power.
        """
        chance = _TEN_PERCENT * self.error(departure)[0]
        return 1 - (chance / departure.value) ** 2 if abs(departure.value) > chance else 0

    def _same_response(self, side: int, alone: bool) -> Pairs:
        chosen = self._sides == side
        pairs = [(1, self._table.responses)]
        if alone:  # a rating is no pair with itself
            pairs.append((-1, np.arange(len(chosen))))
        return [(sign, np.where(chosen, codes, -1)) for sign, codes in pairs]

    def _same_prompt(self, alone: bool) -> Pairs:
        """Different responses to one prompt, and different raters."""
        table = self._table
        same_rater = [(-1, table.sessions), (1, np.arange(len(table.items)))]
        return [(1, table.items), (-1, table.responses), *(same_rater if alone else [])]

    def _finite(self, evaluator: Mask) -> Mask:
        """The rows of the cells in which the evaluator did not keep to one end of its scale."""
        rows = self._rows & evaluator
        ratings = pd.Series(self._table.ratings[rows])
        cells = ratings.groupby(self._cells[rows])
        finite = (cells.max() > ratings.min()) & (cells.min() < ratings.max())
        return self._rows & np.isin(self._cells, finite.index[finite])

    def _covariates(self, rows: Ints) -> list[Floats]:
        """Length, and the leniencies of a small panel, which would else bias a covariance."""
        table = self._table
        found = [design.log_length(table.frame.iloc[rows])] if self._variant.length else []
        raters, sides = table.raters[rows], self._sides[rows]
        if len(np.unique(raters)) < _MANY_RATERS:
            panel = np.intersect1d(raters[sides == 0], raters[sides == 1])
            labels = pd.Series(table.ratings[rows]).groupby(raters).nunique()
            found += [(raters == rater) * 1.0 for rater in panel if labels[rater] > 1][1:]
        return found

    def _residuals(self, evaluator: Mask) -> Residuals:
        if (key := evaluator.tobytes()) not in self._fitted:
            table = self._table
            rows = np.flatnonzero(self._finite(evaluator) & evaluator)
            if not len(rows):
                raise NotEstimable
            times = table.times_rated(evaluator)[rows]
            # Each response weighs the same in a gap, however often it was rated. In a covariance
            # it weighs more, up to the limit that a correlation of a quarter sets.
            columns = table.ratings[rows], self._cells[rows], self._sides[rows], 1 / times
            margin = Margin(*columns, self._covariates(rows), rows, len(evaluator))
            if margin.has_spreads:
                margin.shrink_spreads(self._share_to_correct(margin.log_spread_ratio()))
            self._fitted[key] = Residuals(margin, 4 / (3 + times))
        return self._fitted[key]
