"""Whether a judge's gap between LLM and human responses differs from people's."""

from dataclasses import dataclass, replace
from math import exp, inf, isfinite, nan
from statistics import fmean

import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.conditions import cells, repeats
from empathykit.analysis.conditions.alike import alike, condition_columns
from empathykit.analysis.design import Family, Unsupported, model_terms
from empathykit.analysis.favoring.results import FavoringTest, Result
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.models import Models
from empathykit.analysis.rows import or_nan
from empathykit.analysis.small_sample import allowance
from empathykit.io.results import finite, plain
from empathykit.stats import Fit
from empathykit.stats.arrays import Floats

_TERM = "evaluatorjudge:source_kindllm"
_LIMITS = (
    "Shows whether two gaps differ, not why: a judge that is only more decisive "
    "than people can differ too."
)


@dataclass(frozen=True)
class InteractionResult:
    term: str
    statistic: float | None
    estimate: float
    std_error: float | None
    p_value: float | None
    conf_low: float | None
    conf_high: float | None
    note: str
    ratio_of_odds_ratios: float | None  # None on a continuous scale
    baseline: str
    means: dict[str, dict[str, float]]  # by evaluator and kind of source
    responses_in_common: int
    spearman: float | None  # over those responses


class Interaction:
    """People's and one judge's ratings of the responses that both rated.

    On different responses, the gaps could differ for that reason alone. The model gives both
    evaluators the same noise, so it takes one of the judge's ratings of each response.
    """

    def __init__(
        self, people: pd.DataFrame, judge: pd.DataFrame, baseline: str, family: Family = "ordinal"
    ) -> None:
        self._family = family
        people, judge, self._notes = alike(people, judge)
        self._people = design.without_confounded(_of_responses_in(judge, people))[0]
        self._judge = repeats.once_each(_of_responses_in(self._people, judge))
        common = sorted(set(self._people["source"]))
        self._baseline = baseline if baseline in common else next(iter(common), "")
        levels = {"source": self._baseline, "evaluator": "people", "source_kind": "human"}
        self.models = Models(levels)
        self._both = pd.concat(
            [
                self._people.assign(evaluator="people", person=1.0),
                self._judge.assign(evaluator="judge", person=0.0),
            ],
            ignore_index=True,
        )

    def test(self, variant: Variant) -> list[Result]:
        design.require_both_kinds(self._people)
        design.require_comparable(self._people)
        design.require_comparable(self._judge)
        frame, name, added = self._both, "interaction", ["evaluator * source_kind"]
        if variant.by_emotion:
            frame = design.testable_emotions(frame, "source_kind", "human")
            favoured = frame["evaluator"].eq("judge") & frame["source_kind"].eq("llm")
            frame, name = frame.assign(favoured=favoured.astype(float)), f"{name}_by_emotion"
            added = ["emotion * source_kind", "emotion * evaluator", "emotion:favoured"]
        if variant.length:
            frame, name = design.with_length(frame), f"{name}_length"
            added.append("evaluator * length")
        if codes := _condition_codes(frame):
            frame = cells.named(frame).assign(**codes)
            added.append(f"({' + '.join(codes)}) * source_kind")
        else:
            frame = cells.pooled(frame)
        terms = model_terms(
            frame,
            added=added,
            emotion="none" if variant.by_emotion else "intercept",
            kinds=True,
            people=self._people,
        )
        fit = self.models.fit(name, terms, frame, self._family)
        results = _by_emotion(fit, frame) if variant.by_emotion else [self._overall(fit)]
        few = allowance(fit, frame[frame["evaluator"] == "people"], "source_kind")
        return [
            replace(
                row,
                std_error=row.std_error * few.widening,
                df=min(row.df, few.df),
                note=" ".join([row.note, *self._notes]),
            )
            for row in results
        ]

    def described(self, test: FavoringTest) -> InteractionResult:
        """The overall test, with plain means and the rank correlation."""
        by_response = self._both.pivot_table("rating", ["item", "source"], "evaluator")
        means = self._both.groupby(["evaluator", "source_kind"])["rating"].mean().unstack()
        estimate = or_nan(test.estimate)
        return InteractionResult(
            term=_TERM,
            statistic=finite(estimate / or_nan(test.std_error)),
            estimate=estimate,
            std_error=test.std_error,
            p_value=test.p_value,
            conf_low=test.conf_low,
            conf_high=test.conf_high,
            note=test.note,
            ratio_of_odds_ratios=None if self._family == "gaussian" else exp(estimate),
            baseline=self._baseline,
            means=plain(means.to_dict("index")),
            responses_in_common=len(by_response),
            spearman=finite(by_response.corr("spearman").to_numpy()[0, 1]),
        )

    def _overall(self, fit: Fit) -> Result:
        rows = {row["term"]: row for row in fit.coefficients.to_dict("records")}
        estimates = {term: row["estimate"] for term, row in rows.items()}
        if not isfinite(estimates.get(_TERM, nan)):
            raise Unsupported(
                "The judge or the people gave all responses of one kind the lowest or the highest "
                "label, so the gap has no finite estimate. More ratings may give one."
            )
        sources = self._people[["source", "source_kind"]].drop_duplicates()
        effects = [estimates.get(f"source{name}", 0.0) for name in sources["source"]]
        means = sources.assign(effect=effects).groupby("source_kind")["effect"].agg(fmean)
        gap = float(means["llm"] - means["human"])
        estimate, df = estimates[_TERM], rows[_TERM].get("df", inf)
        error = rows[_TERM]["std_error"]
        return Result(estimate, error, df, _LIMITS, judge_gap=gap + estimate, reference_gap=gap)


def _condition_codes(both: pd.DataFrame) -> dict[str, Floats]:
    """Each evaluator's conditions, coded so that its gap is the average over them."""
    if "condition" not in both:
        return {}
    return {
        f"{evaluator}_condition{at}": column
        for evaluator in ("people", "judge")
        for at, column in enumerate(
            condition_columns(both["condition"].where(both["evaluator"] == evaluator)), 1
        )
    }


def _by_emotion(fit: Fit, frame: pd.DataFrame) -> list[Result]:
    estimated = fit.coefficients.dropna(subset="estimate").to_dict("records")
    rows = {row["term"]: row for row in estimated}
    return [
        Result(row["estimate"], row["std_error"], row.get("df", inf), _LIMITS, emotion=emotion)
        for emotion in sorted(set(frame["emotion"]))
        if (row := rows.get(f"emotion{emotion}:favoured"))
    ]


def _of_responses_in(other: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.merge(other[["item", "source"]].drop_duplicates())
