"""Choices in the form that the self-favoring tests of ratings take.

A pair of replies stands for a response, a pair of sources for a source, and the verdict on the pair
for a rating. The order in which the pair was shown is a covariate, so every gap is net of position.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from empathykit.analysis.choices.design import order_varies, verdicts, with_columns
from empathykit.analysis.choices.length import length_difference
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import ALL, Gaps
from empathykit.analysis.favoring.table import Table
from empathykit.stats.arrays import Floats, Ints, Mask
from empathykit.stats.codes import Codes
from empathykit.stats.latent.covariance import covariance
from empathykit.stats.latent.estimate import Estimate
from empathykit.stats.latent.margin import NotEstimable


class PairTable(Table):
    """`sides` has the two sources behind each name. A high verdict is a win for the first."""

    def __init__(self, rows: pd.DataFrame, humans: Collection[str]) -> None:
        frame = with_columns(rows.reset_index(drop=True), humans)
        is_sorted = frame["order"] > 0
        one, other = (
            frame["first"].where(is_sorted, frame["second"]),
            frame["second"].where(is_sorted, frame["first"]),
        )
        frame = frame.assign(source=one + " against " + other, source_kind="llm", condition=None)
        super().__init__(
            frame.assign(rating=verdicts(frame), words=length_difference(frame) * frame["order"])
        )
        self.sides = dict(zip(frame["source"], zip(one, other, strict=True), strict=True))
        self.models = sorted({*one, *other} - set(humans))

    def of_sources(self, names: list[str]) -> Mask:
        return self.where("first", names) | self.where("second", names)

    def near_an_end(self, judge: str, rows: Mask, responses: str) -> list[str]:
        return []

    def require_finite(self, name: str, evaluator: Mask, rows: Mask, responses: str) -> None:
        """Pairs of sources with one verdict throughout are left out, and `cautions` names them."""


class PairGaps(Gaps):
    """Two evaluators' mean verdicts on each pair of sources, from the pairs that both judged."""

    _table: PairTable

    def sources(self, emotion: str) -> Collection[str]:
        return {source for name in self.cells[emotion] for source in self._table.sides[name]}

    def gaps(
        self, evaluator: Mask, upper: Collection[str], lower: Collection[str]
    ) -> dict[str, Estimate]:
        """The sources' strengths are those that fit the pairs' means best, by least squares."""
        gaps, sizes = {}, np.bincount(self._cells[self.rows & self._both[0]])
        for emotion, cells in self.cells.items():
            sources = np.array(sorted(self.sources(emotion)))
            above, below = (np.isin(sources, list(side)) for side in (upper, lower))
            if not (above.any() and below.any()):
                continue
            sides = np.array([self._table.sides[name] for name in cells])
            design = (sides[:, :1] == sources) * 1.0 - (sides[:, 1:] == sources)
            wanted, root = (
                above / above.sum() - below / below.sum(),
                sizes[[*cells.values()]] ** 0.5,
            )
            weights = root * np.linalg.lstsq(design.T * root, wanted, rcond=1e-10)[0]
            if np.allclose(weights @ design, wanted):  # or else the sources are not linked
                margin = self._residuals(evaluator).margin
                gaps[emotion] = margin.mean(dict(zip(cells.values(), weights, strict=True)))
        if not gaps:
            raise Unsupported(
                "This needs pairs that link the sources concerned, that both evaluators judged, "
                "and that neither always decided for one source or for one place."
            )
        return gaps

    def error(self, estimate: Estimate, emotion: str = ALL) -> tuple[float, float]:
        """People's tastes do not cancel in a gap, and a few people can seem alike by chance."""
        error, df = super().error(estimate, emotion)
        people = self._sizes(emotion)[1] if self._both[1] is self._table.people else 0
        if people < 2:
            return error, df
        return error * (people / (people - 1)) ** 0.5, min(df, people - 1)  # as a jackknife's

    def cautions(self) -> list[str]:
        table = self._table
        found = super().cautions()
        if not all(order_varies(table.frame[self.rows & each]) for each in self._both):
            found.append(
                "An evaluator's pairs hardly ever come in both orders. Unless its choices are "
                "already merged over both, any liking for one place is part of its gap."
            )
        return found

    def _covariances(
        self, evaluator: Mask, witness: Mask, counts: Ints
    ) -> tuple[Estimate, Estimate | None]:
        """Between two people, less their covariance on different prompts.

        That is negative in a small panel, since its members' tastes add up to zero.
        """
        table, pair = self._table, (self._residuals(evaluator), self._residuals(witness))
        same = covariance(*pair, self._same_response(1, evaluator is witness))
        if evaluator is not witness:
            return same, None
        tastes = Codes(table.frame).of("source", "rater")
        apart = [(1, table.sources), (-1, table.responses), (-1, tastes), (1, table.readings)]
        return same - covariance(*pair, apart), None

    def _covariates(self, rows: Ints) -> list[Floats]:
        frame = self._table.frame.iloc[rows]
        if not {-1, 1} <= set(frame["rating"].unique()):
            raise NotEstimable
        columns = ["order"] if order_varies(frame) else []
        if self._variant.length:
            columns.append("words")
        return [frame[column].to_numpy(float) for column in columns]
