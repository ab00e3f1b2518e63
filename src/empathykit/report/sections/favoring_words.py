"""The self-favoring results as sentences."""

from collections.abc import Iterator

from empathykit.analysis.design import Family
from empathykit.analysis.favoring.gaps import HARDLY_FOLLOWS
from empathykit.analysis.favoring.results import FavoringTest
from empathykit.analysis.rows import or_nan
from empathykit.render.columns import interval, signed
from empathykit.render.words import (
    number,
    p_equals,
    ratio,
    verdict,
)
from empathykit.report.evaluators import crowd
from empathykit.report.results import Results

RELATIVE = "Such results are relative: they cannot say which side is the biased one."


def summary(results: Results) -> list[str]:
    paragraphs = [" ".join(about(results, judge)) for judge in results.judges]
    if any(row.estimate is not None for row in results.self_favoring.tests or ()):
        paragraphs[-1] += f" {RELATIVE}"
    return paragraphs


def about(results: Results, judge: str) -> Iterator[str]:
    people = crowd(results.simulated)
    plain, with_length, _ = results.self_favoring.of_judge(judge)
    if all(row.p_adjusted is None and row.beyond_range is None for row in plain):
        yield f"Self-favoring by the judge {judge} could not be tested. {plain[0].note}"
    for row, at_equal_length in zip(plain, with_length, strict=True):
        if row.beyond_range is not None:
            yield _unmeasured(row, people, differs=bool(verdict(plain[0])))
        if row.p_adjusted is None:
            if row.test == "own_model" and row.judge_gap is not None:
                yield (
                    f"Whether {judge} favours {_whose(row)} is open: with so few unrelated models, "
                    "taste and favour cannot be told apart."
                )
            continue
        if row.test == "own_model":
            yield _own_model(row, results.higher_is_better)
        elif row.test == "interaction":
            yield _interaction(row, people, results.judges[judge].family)
        elif results.self_favoring.has_second_judge(judge):
            yield _through_second_judge(row, people)
        else:
            yield _adjusted(row, people)
        if at_equal_length.p_adjusted is not None and verdict(at_equal_length) != verdict(row):
            change = {0: "is not clear", 1: "is clearly positive", -1: "is clearly negative"}
            yield f"At equal length, that result {change[verdict(at_equal_length)]}."
    if any(HARDLY_FOLLOWS in row.note for row in plain):
        yield f"{HARDLY_FOLLOWS}, so these results may not be about quality at all."


def _interaction(row: FavoringTest, people: str, family: Family) -> str:
    name, show = ("difference", signed) if family == "gaussian" else ("ratio of odds ratios", ratio)
    figures = f"{name} {show(row.estimate)}, 95% interval {interval(row, show)}, {_p(row)}"
    if not verdict(row):
        return (
            f"The gap that the judge {row.judge} sees between LLM and human responses is not "
            f"clearly different from that of {people} ({figures})."
        )
    return (
        f"Against human responses, LLM responses do {'better' if verdict(row) > 0 else 'worse'} "
        f"with the judge {row.judge} than with {people} ({figures}), which a different use of "
        "the scale can cause too."
    )


def _adjusted(row: FavoringTest, people: str) -> str:
    start = f"Allowing for its thresholds and sensitivity, {row.judge}"
    if not verdict(row):
        return f"{start} shows no clear favour either way ({_in_deviations(row)})."
    kind = "LLM" if verdict(row) > 0 else "human"
    return f"{start} favours {kind} responses more than {people} would ({_in_deviations(row)})."


def _through_second_judge(row: FavoringTest, people: str) -> str:
    """A shared taste moves the estimate against people's gap, so that way there is no verdict."""
    if verdict(row) * or_nan(row.reference_gap) >= 0:
        return (
            f"{_adjusted(row, people)} A second judge measured that sensitivity, which assumes "
            "that the judges share nothing but quality."
        )
    kind = "LLM" if verdict(row) > 0 else "human"
    return (
        f"With its sensitivity measured through a second judge, {row.judge} seems to lean toward "
        f"{kind} responses ({_in_deviations(row)}). That assumes that the judges share nothing but "
        "quality, and a shared taste would give the same result, so whether it shows favour is "
        "open."
    )


def _whose(row: FavoringTest) -> str:
    return "its own model" if row.target == "model" else "other models of its family"


def _own_model(row: FavoringTest, is_merit: bool) -> str:
    how = {1: "rates", 0: "does not clearly rate", -1: "rates"}[verdict(row)]
    up, down = ("higher", "lower") if is_merit else ("better", "worse")
    way = {1: up, 0: f"{up} or {down}", -1: down}[verdict(row)]
    return (
        f"The judge {row.judge} {how} {_whose(row)} {way} than the other judges' ratings "
        f"predict ({_in_deviations(row)})."
    )


def _unmeasured(row: FavoringTest, people: str, differs: bool) -> str:
    start = f"The sensitivity of {row.judge} to quality could not be measured"
    if row.beyond_range:
        kind = "LLM" if row.beyond_range > 0 else "human"
        return (
            f"{start}, but at any value that the ratings allow, it favours {kind} responses more "
            f"than {people} would."
        )
    if not differs or row.break_even is None:
        return f"{start}, so whether it shows favour is open."
    return (
        f"{start}, so whether it shows favour is open: with no bias, it would need to be "
        f"{number(row.break_even)} times as sensitive as {people} to give its gap."
    )


def _in_deviations(row: FavoringTest) -> str:
    return f"{signed(row.estimate)} SD, 95% interval {interval(row, signed)}, {_p(row)}"


def _p(row: FavoringTest) -> str:
    corrected = "" if row.p_adjusted == row.p_value else "corrected "
    return corrected + p_equals(or_nan(row.p_adjusted))
