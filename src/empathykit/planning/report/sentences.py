"""The answer of `power`, in sentences."""

from collections.abc import Iterator
from math import comb

from empathykit.evaluation.assignment.pairing import Pairing
from empathykit.planning.power.question import OF_CONDITIONS
from empathykit.planning.power.results import PowerResults, SearchResult
from empathykit.planning.power.summary import Share, Summary
from empathykit.render.words import CORRECTIONS, counted, joined, number
from empathykit.study.settings import DESIGN


def summary(results: PowerResults) -> Iterator[str]:
    found = results.answer.found
    if results.search:
        yield _answer(results, results.search)
    what = "power" if found.effect else "the false-positive rate"
    effect = f" for an effect of {_effect(results)}" if found.effect else ""
    yield (
        f"{what.capitalize()} is {percent(found.power)} (95% Monte Carlo interval "
        f"{span(found)}){effect}."
    )
    yield f"Test: {_test(results)}"
    yield f"Design: {_design(results)}"
    if _report_is_stricter(results):
        corrected = found.corrected
        yield (
            f"As in the report, {CORRECTIONS[results.correction]} over {_family(results)} "
            f"{'judges' if results.test == 'self-favoring' else 'comparisons'}, {what} is "
            f"{percent(corrected.estimate)} ({span(corrected)})."
        )
    yield _runs(found, results.seed)
    if chi_square := found.chi_square:
        yield (
            "With no effect at all, the chi-square test that ignores raters finds a difference "
            f"between two sources in {percent(chi_square.estimate)} ({span(chi_square)}) of these "
            "studies."
        )


def advice(results: PowerResults) -> Iterator[str]:
    if results.search and _report_is_stricter(results):
        yield "The report goes by corrected p-values. To plan for those, add --corrected."
    if results.search and results.search.find != "effect" and not results.baseline_raters:
        sample = results.answer.sample
        yield (
            f"To run this design, set count = {sample.prompts}, responses_per_rater = "
            f"{sample.per_rater}, overlap = {sample.overlap:g} and minutes = "
            f"{round(sample.spending.minutes, 1):g} in {DESIGN}, before `empathykit items`."
        )


def percent(share: float) -> str:
    return f"{share:.1%}"


def span(share: Share | Summary) -> str:
    return f"{100 * share.conf_low:.1f} to {percent(share.conf_high)}"


def money(results: PowerResults, amount: float) -> str:
    return f"{results.currency} {amount:,.2f}"


def unit_of(results: PowerResults) -> tuple[float, str]:
    """That in which effects are shown: how many there are in one log odds, and its name."""
    slope = results.points_per_log_odds
    return (slope, "points") if slope else (1, "log odds")


def whose(results: PowerResults) -> str:
    """What the number of raters is, to follow "raters"."""
    if results.baseline_raters:
        return f"for {results.source}"
    return "in all" if _is_shared(results) else "for each source"


def _units(results: PowerResults) -> tuple[str, str]:
    """What a rater is shown, and what they give."""
    return ("pair", "choice") if isinstance(results.design, Pairing) else ("response", "rating")


def _is_shared(results: PowerResults) -> bool:
    """Whether everyone rates every source."""
    return len(results.sources) == 1 or bool(results.design and results.design.sources_within)


def _answer(results: PowerResults, search: SearchResult) -> str:
    found, sample = results.answer.found, results.answer.sample
    target = f"{100 * results.target:g}% power"
    low, high = search.conf_low, search.conf_high
    if search.find == "effect":
        times, unit = unit_of(results)
        size, least, most = (number(n and n * times) for n in (found.effect, low, high))
        return (
            f"The smallest effect with {target} is about {size} {unit} "
            f"(Monte Carlo interval {least} to {most})."
        )
    ends = f"{low:,} to {high:,}" if low and high else f"{low or sample.raters:,} or more"
    raters = f"about {sample.raters:,} raters {whose(results)} (Monte Carlo interval {ends})"
    if search.find == "raters":
        return f"{target} takes {raters}."
    return (
        f"The cheapest design found for {target} costs {money(results, sample.spending.cost)}: "
        f"{raters}, {counted(sample.per_rater, _units(results)[0])} each and an overlap of "
        f"{sample.overlap:.2f}."
    )


def _effect(results: PowerResults) -> str:
    start, found = results.top_share, results.answer.found
    if start is None:
        return (
            f"{number(results.answer.points)} points of the scale ({number(found.effect)} log odds)"
        )
    share = "the judge's share" if results.test == "self-favoring" else "the share"
    return (
        f"{number(found.effect)} log odds, which moves {share} of {results.top_label} "
        f"from {percent(start)} to {percent(start + results.answer.points / 100)}"
    )


def _report_is_stricter(results: PowerResults) -> bool:
    return not results.is_corrected and results.correction != "none" and _family(results) > 1


def _family(results: PowerResults) -> int:
    pairs, others = comb(len(_conditions(results)), 2), len(results.sources) - 1
    sizes = {"self-favoring": results.judges, "condition": pairs, "interaction": pairs * others}
    return sizes.get(results.test, others)


def _conditions(results: PowerResults) -> list[str]:
    return list(filter(None, results.design.conditions)) if results.design else []


def _test(results: PowerResults) -> str:
    pair = f"{results.source} against {results.baseline}"
    within = (
        f"in {results.emotion}, the only emotion that has the effect"
        if results.emotion
        else "in any given emotion, where all have the effect"
    )
    is_linear = results.test == "linear" or results.points_per_log_odds
    model = f"in the {'linear' if is_linear else 'ordinal'} model"
    if isinstance(results.design, Pairing):
        model = "in the Bradley-Terry model"
    conditions = _conditions(results)
    if results.test == "condition":
        averaged = ", averaged over the sources," if len(results.sources) > 1 else ""
        what = f"{conditions[1]} against {conditions[0]}{averaged} {model}"
    elif results.test == "interaction":
        what = f"the change from {conditions[0]} to {conditions[1]} in the gap of {pair}, {model}"
    elif results.test == "emotion":
        what = f"{pair} {within}"
    elif results.test == "self-favoring":
        what = "a judge's adjusted favour toward LLM responses"
    else:
        what = f"{pair}{', averaged over the conditions,' if conditions else ''} {model}"
    how = CORRECTIONS[results.correction if results.is_corrected else "none"]
    on = f" On the dimension {results.dimension}." if results.dimension else ""
    return f"{what}; two-sided at 5%, {how}.{on}"


def _design(results: PowerResults) -> str:
    sample, spending = results.answer.sample, results.answer.sample.spending
    arms = "in all" if _is_shared(results) else f"for each of {len(results.sources)} sources"
    if others := results.baseline_raters:
        arms = f"for {results.source}, beside the {others:,} of {results.baseline}"
    shown, given = _units(results)
    each = f"Each rates {results.design}. " if results.design else ""
    return (
        f"{sample.raters:,} raters {arms}, with "
        f"{counted(sample.per_rater, shown)} each, over {sample.prompts:,} prompts "
        f"with an overlap of {sample.overlap:.2f}: "
        f"{counted(sample.ratings, given)} in all. {each}"
        f"{counted(spending.participants, 'participant')} cost {money(results, spending.cost)}, "
        f"at {round(spending.minutes, 1):g} minutes each."
    )


def _runs(found: Summary, seed: int) -> str:
    text = f"Of {found.runs:,} simulated studies (seed {seed}), "
    if found.failed:
        reason = next(iter(found.failures))
        text += f"{found.failed:,} gave no result, and count as not significant. {reason}"
    else:
        text += "no fit failed."
    if found.wrong_sign >= 0.0005:
        text += f" In {percent(found.wrong_sign)}, a significant estimate had the wrong sign."
    return text


def others(results: PowerResults) -> str:
    """What the simulation takes the untested sources to be like."""
    if results.test == "self-favoring":
        return "Every LLM source has the same gap from human responses, and the judge rates all."
    if results.test in OF_CONDITIONS:
        cell = f"{results.source} under " if results.test == "interaction" else ""
        return f"The effect lies in {cell}{_conditions(results)[1]} alone."
    effects = [f"{s} {number(e, signed=True)}" for s, e in results.other_effects.items() if e]
    if effects:
        return f"Other sources have the pilot's effects ({joined(effects)}), or else none."
    return "Any other source has no effect, which makes a correction as strict as it can be."
