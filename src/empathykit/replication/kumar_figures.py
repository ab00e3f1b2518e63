"""Kumar et al.'s published figures, beside the same figures from their ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from empathykit.io.results import finite
from empathykit.render.words import number
from empathykit.replication.kumar_data import Data
from empathykit.report.published import Published
from empathykit.stats.agreement import cohen_kappa, krippendorff_alpha, spearman

EXPERTS = ["expert1", "expert2", "expert3"]
PAIRS = list(combinations(EXPERTS, 2))
MODELS = {"gemini": "Gemini 2.5 Pro", "gpt": "GPT-4o", "claude": "Claude 3.7 Sonnet"}
CONVENTIONS = ("rank", "value")
_FRAMEWORK_MEANS = (0.41, 0.46, 0.60, 0.55)  # in the order of kumar_data.FRAMEWORKS


@dataclass(frozen=True)
class Figure(Published):
    declared_scale: float | None  # the same figure with weights by value
    note: str


@dataclass(frozen=True)
class Median:
    pair: str
    rank: float | None
    value: float | None


class Figures:
    def __init__(self, data: Data) -> None:
        self._data, self._tables = data, {}
        for name, rows in data.panel.frame.groupby("dimension", sort=False):
            table = rows.pivot(index="item", columns="rater", values="rating")
            table = table.assign(experts=table[EXPERTS].median(axis=1), llm=table["gemini"])
            self._tables[str(name)] = table

    def kappa(self, dimension: str, first: str, second: str, by: str) -> float:
        """By `rank`, as the authors do, each distinct value to two decimals is a category."""
        pair = self._tables[dimension][[first, second]].to_numpy()
        if by == "rank":
            pair = np.unique(np.round(100 * pair), return_inverse=True)[1].reshape(pair.shape)
        value = cohen_kappa(pair[:, 0], pair[:, 1], "quadratic").value
        return np.nan if value is None else value

    def across(self, pairs: list[tuple[str, str]], by: str = "rank") -> pd.DataFrame:
        """Dimensions by pairs."""
        rows = [[self.kappa(name, *pair, by) for pair in pairs] for name in self._tables]
        return pd.DataFrame(rows, index=list(self._tables))

    def medians(self) -> list[Median]:
        groups = {"Expert with expert": PAIRS}
        groups |= {f"Experts with {name}": [("experts", key)] for key, name in MODELS.items()}
        groups["Experts with the crowd"] = [("experts", "crowd")]
        return [
            Median(name, *(finite(np.nanmedian(self.across(pairs, by))) for by in CONVENTIONS))
            for name, pairs in groups.items()
        ]

    def kappas(self) -> Iterator[Figure]:
        for kappa in self._data.kappas:
            pair = kappa.dimension, kappa.first, kappa.second
            rank, value = (self.kappa(*pair, by) for by in CONVENTIONS)
            name = f"Kappa, {kappa.dimension}, {kappa.first} with {kappa.second}"
            yield _figure(name, kappa.value, rank, declared=value)

    def headlines(self) -> Iterator[Figure]:
        experts, gemini, gpt, claude, crowd = self.medians()
        alone = (
            f"This is Gemini's alone: GPT-4o has {number(gpt.rank)}, and Claude "
            f"{number(claude.rank)}."
        )
        for name, published, median, note in (
            ("expert with expert", 0.58, experts, ""),
            ("experts with the LLM", 0.60, gemini, alone),
            ("experts with the crowd", 0.33, crowd, ""),
        ):
            yield _figure(f"Median kappa, {name}", published, median.rank, note, median.value)
        yield self._correlation()
        yield self._inflated()
        alphas = [krippendorff_alpha(t[EXPERTS], "interval").value for t in self._tables.values()]
        kappas, known = self.across(PAIRS), [alpha for alpha in alphas if alpha is not None]
        note = (
            "The experts' range is that of Krippendorff's interval alpha; their kappas run from "
            f"{number(np.nanmin(kappas))} to {number(np.nanmax(kappas))}."
        )
        yield _figure("Lowest alpha among experts", 0.29, min(known), note)
        yield _figure("Highest alpha among experts", 0.78, max(known), note)
        of_rubrics = [kappas.loc[list(rubric.scales)] for rubric in self._data.rubrics]
        note = (
            "The frameworks' means are those of experts 1 and 2 alone; over all three pairs they "
            f"are {', '.join(number(float(np.nanmean(part))) for part in of_rubrics)}."
        )
        for rubric, part, mean in zip(
            self._data.rubrics, of_rubrics, _FRAMEWORK_MEANS, strict=True
        ):
            yield _figure(
                f"Mean kappa of experts 1 and 2, {rubric.title}", mean, part[0].mean(), note
            )

    def _correlation(self) -> Figure:
        judge, experts = (
            [self.across(pairs, by).median(axis=1) for by in CONVENTIONS]
            for pairs in ([("experts", "llm")], PAIRS)
        )
        rank, value = (a.corr(b) for a, b in zip(judge, experts, strict=True))
        note = (
            "The authors' notebook does not compute r. Ours is Pearson's, between Gemini's kappa "
            "and the median of the experts' pairs; with the mean of their pairs it is "
            f"{number(judge[0].corr(self.across(PAIRS).mean(axis=1)))}, and Spearman's is "
            f"{number(spearman(judge[0], experts[0]).value)}."
        )
        return _figure(
            "Correlation r of the LLM's kappa with the experts'", 0.67, rank, note, value
        )

    def _inflated(self) -> Figure:
        means = pd.DataFrame([table.mean() for table in self._tables.values()])
        gaps = means["crowd"] - means["experts"]
        note = (
            "Ours counts where the crowd's mean is above that of the experts' medians. It is "
            f"{(gaps > 0.1 + 1e-9).sum()} if the gap must exceed 0.1, and "
            f"{(means['crowd'] > means[EXPERTS].mean(axis=1)).sum()} against the mean of all "
            "expert ratings."
        )
        name = f"Sub-components, of {len(means)}, that the crowd inflates"
        return _figure(name, 18, int((gaps > 0).sum()), note)


def _figure(
    name: str, published: float, found: float | None, note: str = "", declared: float | None = None
) -> Figure:
    """A figure matches if it rounds to the published one."""
    recomputed = found if isinstance(found, int) else finite(found)
    matches = recomputed is not None and bool(abs(recomputed - published) <= 0.005 + 1e-12)
    return Figure(name, published, recomputed, matches, finite(declared), note)
