"""The judge's gap between LLM and human responses, less what its sensitivity to quality explains.

A judge that sees `slope * quality + shift` has a gap of `slope` times people's, whatever its
thresholds are. The slope shows in how it follows differences between responses of one source.
"""

from dataclasses import replace
from math import isnan, nan

from empathykit.analysis import design
from empathykit.analysis.design import Unsupported
from empathykit.analysis.favoring.gaps import ALL, AT_AN_END, FEWEST_PAIRED, SURE, Gaps
from empathykit.analysis.favoring.kin import Kin
from empathykit.analysis.favoring.results import Result
from empathykit.analysis.favoring.second_judge import SecondJudges
from empathykit.analysis.favoring.table import Table, Variant
from empathykit.stats.latent.estimate import Estimate


def adjusted(table: Table, judge: str, kin: Kin, variant: Variant) -> list[Result]:
    gaps = _comparable(table, judge, variant)
    humans = [source for source in table.names if source not in table.models]
    return beyond_sensitivity(table, gaps, judge, kin, humans)


def beyond_sensitivity(
    table: Table, gaps: Gaps, judge: str, kin: Kin, humans: list[str]
) -> list[Result]:
    """`gaps` are the judge's and people's."""
    judge_gaps = gaps.gaps(table.judges[judge], table.models, humans)
    people_gaps = gaps.gaps(table.people, table.models, humans)
    cautions = [
        *gaps.cautions(),
        *table.near_an_end(judge, gaps.rows & table.llm, "LLM responses"),
        *gaps.following(),
    ]
    try:
        if (twice := sum(gaps.paired(table.people, table.people))) >= FEWEST_PAIRED:
            measure: _SecondPeople | SecondJudges = _SecondPeople(table, gaps)
        else:
            measure = SecondJudges(table, gaps, judge, kin, twice)
    except Unsupported as reason:
        if ALL not in judge_gaps:
            raise
        pair = judge_gaps[ALL], people_gaps[ALL]
        beyond, bounds = _bounds(gaps, gaps.correlation(table.people), *pair)
        note = f"{reason} {_at_break_even(gaps, *pair)} {bounds}"
        results = {ALL: Result(beyond_range=beyond, note=note)}
    else:
        results = {e: measure.result(judge_gaps[e], people_gaps[e], e) for e in judge_gaps}
    return [
        replace(
            result,
            note=" ".join([result.note, *cautions]).strip(),
            emotion=emotion or None,
            judge_gap=judge_gaps[emotion].value,
            reference_gap=people_gaps[emotion].value,
            break_even=_break_even(judge_gaps[emotion].value, people_gaps[emotion].value),
        )
        for emotion, result in results.items()
    ]


def _comparable(table: Table, judge: str, variant: Variant) -> Gaps:
    """The judge's and people's means, if both have some for human and for LLM responses."""
    rows = table.judges[judge]
    shared = table.frame[table.people & (table.times_rated(rows) > 0)]
    design.require_both_kinds(shared)
    design.require_comparable(shared)
    gaps = Gaps(table, (rows, table.people), variant)
    gaps.require_rated(table.llm, ~table.llm)
    for side, responses in ((table.llm, "LLM responses"), (~table.llm, "human responses")):
        table.require_finite("The judge", rows, gaps.rated & side, responses)
        table.require_finite("People", table.people, gaps.rated & side, responses)
        if not (gaps.rows & side).any():
            raise Unsupported(AT_AN_END)
    return gaps


class _SecondPeople:
    """The judge's sensitivity, measured on the responses that two people rated."""

    def __init__(self, table: Table, gaps: Gaps) -> None:
        self._gaps, self._sensitivity = gaps, gaps.sensitivity(table.people)
        if not self._sensitivity.is_measured:
            raise Unsupported(
                "The judge's sensitivity cannot be measured, since two people's ratings of the "
                "same response do not clearly agree. More responses rated by two people may show "
                "it."
            )

    def result(self, judge_gap: Estimate, people_gap: Estimate, emotion: str) -> Result:
        sensitivity = self._sensitivity
        ratio = sensitivity.first / sensitivity.second
        remaining = judge_gap - people_gap * ratio
        error, df = self._gaps.error(remaining, emotion)
        note = " ".join(sensitivity.cautions("People"))
        return Result(remaining.value, error, sensitivity.df(df), note, sensitivity=ratio.value)


def _break_even(judge_gap: float, people_gap: float) -> float:
    return judge_gap / people_gap if judge_gap * people_gap > 0 else nan


def _at_break_even(gaps: Gaps, judge_gap: Estimate, people_gap: Estimate) -> str:
    if isnan(ratio := _break_even(judge_gap.value, people_gap.value)):
        text = "There is no break-even, as the two estimated gaps point in opposite directions."
    else:
        text = (
            f"The break-even is {ratio:.2f}: a judge with no bias would have this gap if it were "
            f"{ratio:.2f} times as sensitive to quality as one person."
        )
    if gaps.sign(judge_gap) and gaps.sign(people_gap):
        return text
    return f"{text} A gap is not clearly other than zero, so that could be chance."


def _bounds(
    gaps: Gaps, correlation: Estimate, judge_gap: Estimate, people_gap: Estimate
) -> tuple[int, str]:
    """The correlation is the product of two loadings on quality, and neither can exceed 1."""
    least = correlation.value - SURE * gaps.error(correlation)[0]
    if least < 0.02:
        return 0, "The judge's ratings do not clearly follow people's, so they set no bounds."
    signs = {gaps.sign(judge_gap - people_gap * ratio) for ratio in (least, 1 / least)}
    beyond = signs.pop() if len(signs) == 1 else 0
    return beyond, (
        f"Its correlation with people, {correlation.value:.2f}, allows a sensitivity from "
        f"{least:.2f} to {1 / least:.1f}, and {'no' if beyond else 'some'} value in that range "
        "could explain its gap."
    )
