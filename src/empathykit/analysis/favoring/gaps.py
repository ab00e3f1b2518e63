"""Evaluators' gaps between sources, and their sensitivity to quality."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.conditions.alike import condition_columns
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.errors import listing
from empathykit.stats.arrays import Floats, Ints, Mask
from empathykit.stats.latent.covariance import Pairs, Residuals, covariance
from empathykit.stats.latent.estimate import Estimate, total
from empathykit.stats.latent.margin import Margin, NotEstimable

# Fewer responses rated by both of a pair say too little about how well the two agree.
FEWEST_PAIRED = 30
_TEN_PERCENT = 1.645  # a two-sided normal test at that level
_WEAK = 10**0.5  # the usual bound for a weak instrument, an F of 10
_MANY_RATERS = 30
SURE = 1.96
_HARDLY = 0.1  # the usual lower bound for a small correlation
HARDLY_FOLLOWS = "The judge hardly follows people's ratings of single responses"
AT_AN_END = (
    "An evaluator gave each source on one side nothing but its lowest or its highest label, so the "
    "gap has no finite estimate. More ratings, or a finer scale, may give one."
)
ALL = ""  # stands for the emotion when a gap is taken over all prompts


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


def _is_crossed(sources: Ints, conditions: pd.Series) -> bool:
    return bool(conditions.notna().any() and pd.crosstab(sources, conditions).to_numpy().all())


class Gaps:
    """Two evaluators' means, on the responses that both rated.

    Human and LLM responses are the two sides. With `models_only` there is one side, and each
    source keeps a mean of its own within an emotion too, where else a side has one.
    """

    def __init__(
        self, table: Table, both: tuple[Mask, Mask], variant: Variant, *, models_only: bool = False
    ) -> None:
        self._table, self._variant, self._both = table, variant, both
        self._sides = table.llm.astype(np.intp)
        self._alike, self._conditions, self._notes = table.under_like_conditions(both)
        first, second = (table.times_rated(evaluator & self._alike) for evaluator in both)
        self.rows = self._alike & (first * second > 0)
        if models_only:
            self.rows &= table.llm
        if variant.length:
            self.rows &= table.frame["words"].notna().to_numpy()
        self._cells = table.sources
        if variant.by_emotion:
            within = table.sources if models_only else self._sides
            self._cells = table.emotions[0] * (within.max() + 1) + within
            self.rows &= self._cells >= 0
            sizes = pd.Series(table.items[self.rows]).groupby(self._cells[self.rows]).nunique()
            self.rows &= np.isin(self._cells, sizes.index[sizes >= design.MIN_ITEMS_PER_EMOTION])
        self.rated = self.rows  # with the cells that have no finite mean
        while (finite := self._finite(both[0]) & self._finite(both[1])).sum() < self.rows.sum():
            self.rows = finite
        self._fitted = table.fitted[variant, np.where(self.rows, self._cells, -1).tobytes()]

    @cached_property
    def cells(self) -> dict[str, dict[str, int]]:
        """By emotion, the cell of each source that has one."""
        table = self._table
        rows = np.flatnonzero(self.rows)
        codes = self._cells[rows] * len(table.names) + table.sources[rows]
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for row in rows[np.unique(codes, return_index=True)[1]]:
            emotion = table.emotions[1][table.emotions[0][row]] if self._variant.by_emotion else ALL
            found[emotion][table.names[table.sources[row]]] = int(self._cells[row])
        return dict(found)

    def sources(self, emotion: str) -> Collection[str]:
        """Those that have a mean."""
        return self.cells[emotion]

    def require_rated(self, *sides: Mask) -> None:
        if not all((self.rated & side).any() for side in sides):
            raise Unsupported(
                f"This needs at least {design.MIN_ITEMS_PER_EMOTION} rated prompts of an emotion."
                if self._variant.by_emotion
                else "This needs responses on both sides that both evaluators have rated."
            )

    def gaps(
        self, evaluator: Mask, upper: Collection[str], lower: Collection[str]
    ) -> dict[str, Estimate]:
        """By emotion, the upper sources' mean less the lower ones'. Cells weigh equally."""
        gaps = {}
        for emotion, cells in self.cells.items():
            above, below = ({cells[s] for s in side if s in cells} for side in (upper, lower))
            if above and below:
                weights = dict.fromkeys(above, 1 / len(above))
                weights |= dict.fromkeys(below, -1 / len(below))
                gaps[emotion] = self._residuals(evaluator).margin.mean(weights)
        return gaps

    def error(self, estimate: Estimate, emotion: str = ALL) -> tuple[float, float]:
        """The standard error and its degrees of freedom."""
        return self._table.clusters.error(estimate, *self._sizes(emotion))

    def sign(self, estimate: Estimate) -> int:
        """1 if it is clearly positive, -1 if clearly negative, and otherwise 0."""
        if abs(estimate.value) <= SURE * self.error(estimate)[0]:
            return 0
        return 1 if estimate.value > 0 else -1

    def _sizes(self, emotion: str) -> tuple[int, int]:
        """The fewest prompts, and the fewest people, behind any one mean."""
        if emotion not in self._fitted.sizes:
            table = self._table
            codes = self.cells[emotion].values() if emotion else np.unique(self._cells[self.rows])
            cells = [self.rows & (self._cells == code) for code in set(codes)]
            items = min(len(np.unique(table.items[cell])) for cell in cells)
            raters = min(len(np.unique(table.raters[cell & table.people])) for cell in cells)
            self._fitted.sizes[emotion] = max(items, 2), raters
        return self._fitted.sizes[emotion]

    def paired(self, evaluator: Mask, witness: Mask) -> list[int]:
        """For each side, the responses that the evaluator and a different witness both rated."""
        table = self._table
        rows = self.rows & evaluator & (table.raters_of(witness) > witness)
        sides = (table.responses[rows & (self._sides == side)] for side in (0, 1))
        return [int(np.count_nonzero(np.bincount(responses))) for responses in sides]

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
        found = [self._covariances(evaluator, witness, counts) for evaluator in self._both]
        same = [whole for whole, _ in found]
        across = [part for _, part in found if part is not None]
        if len(across) == len(same):
            mismatch = same[0] * across[1] - same[1] * across[0]
            share = self._share_to_correct(mismatch)
            same = [whole - part * share for whole, part in zip(same, across, strict=True)]
        return Sensitivity(same[0], same[1], same[1].value / max(self.error(same[1])[0], 1e-12))

    def cautions(self) -> list[str]:
        table, found = self._table, [*self._notes]
        at_an_end = [
            table.names[code] for code in np.unique(table.sources[self.rated & ~self.rows])
        ]
        if at_an_end and not self._variant.by_emotion:
            found.append(
                f"Left out, since an evaluator gave it only its lowest or highest label: "
                f"{listing(at_an_end)}."
            )
        if self._both[1] is self._table.people and self._sizes(ALL)[1] < design.FEW_RATERS:
            found.append("A source has few raters, so the result may not hold for other people.")
        return found

    def correlation(self, witness: Mask) -> Estimate:
        """Between the first evaluator and a witness, on responses from the same source."""
        pair = self._residuals(self._both[0]), self._residuals(witness)
        return covariance(*pair, [(1, self._table.responses)])

    def following(self) -> list[str]:
        """A warning unless the first evaluator, a judge, follows people on single responses."""
        people = self._table.people
        if sum(self.paired(self._both[0], people)) < FEWEST_PAIRED:
            return []
        correlation = self.correlation(people)
        sign = self.sign(correlation)
        if sign > 0 and correlation.value >= _HARDLY:
            return []
        if sign < 0:
            return [
                "The judge's ratings run against people's. Check that its scale is not reversed."
            ]
        return [
            f"{HARDLY_FOLLOWS} (a correlation of {correlation.value:.2f}), so its gaps may not be "
            "about quality at all."
        ]

    def _covariances(
        self, evaluator: Mask, witness: Mask, counts: Ints
    ) -> tuple[Estimate, Estimate | None]:
        """On the same response, with each side weighed by its count, and on the same prompt."""
        key = evaluator.tobytes(), witness.tobytes(), counts.tobytes()
        if key not in self._fitted.covariances:
            pair = self._residuals(evaluator), self._residuals(witness)
            alone = evaluator is witness
            parts = [
                covariance(*pair, self._same_response(side, alone)) * (count / counts.sum())
                for side, count in enumerate(counts)
                if count
            ]
            try:
                across = covariance(*pair, self._same_prompt(alone))
            except NotEstimable:  # no prompt has several rated responses
                across = None
            self._fitted.covariances[key] = total(parts), across
        return self._fitted.covariances[key]

    def _share_to_correct(self, departure: Estimate) -> float:
        """None of a departure that looks like chance, and nearly all of a plain one.

        This is Breiman's garrote. Always correcting in full would cost power.
        """
        chance = _TEN_PERCENT * self.error(departure)[0]
        return 1 - (chance / departure.value) ** 2 if abs(departure.value) > chance else 0

    def _same_response(self, side: int, alone: bool) -> Pairs:
        chosen = self._sides == side
        pairs = [(1, self._table.responses)]
        if alone:  # a rater is no witness to their own rating, under any condition
            pairs.append((-1, self._table.readings))
        return [(sign, np.where(chosen, codes, -1)) for sign, codes in pairs]

    def _same_prompt(self, alone: bool) -> Pairs:
        """Different responses to one prompt, and different raters."""
        table = self._table
        same_rater = [(-1, table.sessions), (1, table.readings)]
        return [(1, table.items), (-1, table.responses), *(same_rater if alone else [])]

    def _finite(self, evaluator: Mask) -> Mask:
        """The rows of the cells in which the evaluator did not keep to one end of its scale."""
        rows = self.rows & evaluator
        if not rows.any():
            return rows
        ratings, cells = self._table.ratings[rows], self._cells[rows]
        above, below = cells[ratings > ratings.min()], cells[ratings < ratings.max()]
        return self.rows & np.isin(self._cells, above) & np.isin(self._cells, below)

    def _covariates(self, rows: Ints) -> list[Floats]:
        """Length, conditions, and a small panel's leniencies, which would bias a covariance."""
        table = self._table
        found = [design.log_length(table.frame.iloc[rows])] if self._variant.length else []
        raters, sides = table.raters[rows], self._sides[rows]
        leniencies = []
        if len(np.unique(raters)) < _MANY_RATERS:
            panel = np.intersect1d(raters[sides == 0], raters[sides == 1])
            labels = pd.Series(table.ratings[rows]).groupby(raters).nunique()
            leniencies = [(raters == rater) * 1.0 for rater in panel if labels[rater] > 1][1:]
        conditions = self._conditions.reindex(rows)
        if _is_crossed(table.sources[rows], conditions):
            columns = condition_columns(conditions)
            # Where each person has one condition, the leniencies already hold its effect.
            if not leniencies or conditions.groupby(raters).nunique().max() > 1:
                found += columns
            if np.ptp(sides):
                found += [column * sides for column in columns]
        return found + leniencies

    def _residuals(self, evaluator: Mask) -> Residuals:
        if (key := evaluator.tobytes()) not in self._fitted.residuals:
            table = self._table
            rows = np.flatnonzero(self._finite(evaluator) & evaluator)
            if not len(rows):
                raise NotEstimable
            times = table.times_rated(evaluator & self._alike)[rows]
            # Each response weighs the same in a gap, however often it was rated. In a covariance
            # it weighs more, up to the limit that a correlation of a quarter sets.
            columns = table.ratings[rows], self._cells[rows], self._sides[rows], 1 / times
            margin = Margin(*columns, self._covariates(rows), rows, len(evaluator))
            if margin.has_spreads:
                margin.shrink_spreads(self._share_to_correct(margin.log_spread_ratio()))
            self._fitted.residuals[key] = Residuals(margin, 4 / (3 + times))
        return self._fitted.residuals[key]
