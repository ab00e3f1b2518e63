"""How well a group's members agree with each other, and an outsider with one of them."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from empathykit.analysis.agreement.panel import Sheet
from empathykit.stats.agreement import Coefficient
from empathykit.stats.agreement.typical import among, between, median_kappa
from empathykit.stats.arrays import Floats, Mask

_FEWEST_SHARED = 10


class Ceiling:
    """In a panel, where every two members share items, kappas are medians over its pairs.

    Otherwise all pairs of ratings are pooled, whoever gave them.
    """

    def __init__(self, sheet: Sheet, group: str) -> None:
        self._resampling, slots = sheet.resampling, sheet.slots(group)
        columns = [sheet.named[name] for name in sheet.members[group] if name in sheet.named]
        pairs = [between(a, b[:, None]) for a, b in combinations(columns, 2)]
        self._rated = ~np.isnan(slots[:, 0])
        enough = min(_FEWEST_SHARED, self._rated.sum())
        self.is_panel = bool(pairs) and all(pair[:, 0].sum() >= enough for pair in pairs)
        self._inside = pairs if self.is_panel else [among(slots)]
        self._members = [rated[:, None] for rated in columns] if self.is_panel else [slots]
        self.kappa = median_kappa(self._inside, self._resampling)

    def with_one(self, ratings: Floats) -> Coefficient:
        return median_kappa(self._outside(ratings), self._resampling)

    def beside(self, ratings: Floats) -> Coefficient:
        """The ceiling on the responses that these ratings cover."""
        covered = ~np.isnan(ratings)
        if covered[self._rated].all():
            return self.kappa
        return median_kappa(self._on(covered), self._resampling)

    def difference(self, ratings: Floats) -> Coefficient:
        """`with_one` less `beside`, from the same resamples."""
        ceiling, outside = self.beside(ratings), self._outside(ratings)
        for part in (ceiling, median_kappa(outside)):
            if part.value is None:
                return part
        inside = self._on(~np.isnan(ratings))
        if ceiling.low is None:  # the judge's many items cannot make up for the ceiling's few
            return replace(median_kappa(outside, less=inside), reason=ceiling.reason)
        return median_kappa(outside, self._resampling, less=inside)

    def _outside(self, ratings: Floats) -> list[Floats]:
        return [between(ratings, member) for member in self._members]

    def _on(self, covered: Mask) -> list[Floats]:
        return [pairing * covered[:, None] for pairing in self._inside]
