"""The answer of `power`, in sentences."""

from collections.abc import Iterator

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
    chi_square = found.chi_square
    yield (
        "With no effect at all, the chi-square test that ignores raters finds a difference between "
        f"two sources in {percent(chi_square.estimate)} ({span(chi_square)}) of these studies."
    )


def advice(results: PowerResults) -> Iterator[str]:
    if results.search and _report_is_stricter(results):
        yield "The report goes by corrected p-values. To plan for those, add --corrected."
    if results.search and results.search.find != "effect" and not results.baseline_raters:
        sample = results.answer.sample
        yield (
            f"To run this design, set count = {sample.prompts}, responses_per_rater = "
            f"{sample.per_rater}, overlap = {sample.overlap:g} and minutes = "
            f"{sample.spending.minutes:g} in {DESIGN}, before `empathykit items`."
        )


def percent(share: float) -> str:
    return f"{share:.1%}"


def span(share: Share | Summary) -> str:
    return f"{100 * share.conf_low:.1f} to {percent(share.conf_high)}"


def money(results: PowerResults, amount: float) -> str:
    return f"{results.currency} {amount:,.2f}"


def _answer(results: PowerResults, search: SearchResult) -> str:
    found, sample = results.answer.found, results.answer.sample
    target = f"{100 * results.target:g}% power"
    low, high = search.conf_low, search.conf_high
    if search.find == "effect":
        return (
            f"The smallest effect with {target} is about {number(found.effect)} log odds "
            f"(Monte Carlo interval {number(low)} to {number(high)})."
        )
    ends = f"{low:,} to {high:,}" if low and high else f"{low or sample.raters:,} or more"
    whose = results.source if results.baseline_raters else "each source"
    raters = f"about {sample.raters:,} raters for {whose} (Monte Carlo interval {ends})"
    if search.find == "raters":
        return f"{target} takes {raters}."
    return (
        f"The cheapest design found for {target} costs {money(results, sample.spending.cost)}: "
        f"{raters}, {counted(sample.per_rater, 'response')} each and an overlap of "
        f"{sample.overlap:.2f}."
    )


def _effect(results: PowerResults) -> str:
    start, found = results.top_share, results.answer.found
    whose = "the judge's share" if results.test == "self-favoring" else "the share"
    return (
        f"{number(found.effect)} log odds, which moves {whose} of {results.top_label} "
        f"from {percent(start)} to {percent(start + results.answer.points / 100)}"
    )


def _report_is_stricter(results: PowerResults) -> bool:
    return not results.is_corrected and results.correction != "none" and _family(results) > 1


def _family(results: PowerResults) -> int:
    return results.judges if results.test == "self-favoring" else len(results.sources) - 1


def _test(results: PowerResults) -> str:
    pair = f"{results.source} against {results.baseline}"
    within = (
        f"in {results.emotion}, the only emotion that has the effect"
        if results.emotion
        else "in any given emotion, where all have the effect"
    )
    what = {
        "source": f"{pair} in the ordinal model",
        "linear": f"{pair} in the linear model",
        "emotion": f"{pair} {within}",
        "self-favoring": "a judge's adjusted favour toward LLM responses",
    }[results.test]
    how = CORRECTIONS[results.correction if results.is_corrected else "none"]
    on = f" On the dimension {results.dimension}." if results.dimension else ""
    return f"{what}; two-sided at 5%, {how}.{on}"


def _design(results: PowerResults) -> str:
    sample, spending = results.answer.sample, results.answer.sample.spending
    arms = f"each of {len(results.sources)} sources"
    if others := results.baseline_raters:
        arms = f"{results.source}, beside the {others:,} of {results.baseline}"
    return (
        f"{sample.raters:,} raters for {arms}, with "
        f"{counted(sample.per_rater, 'response')} each, over {sample.prompts:,} prompts "
        f"with an overlap of {sample.overlap:.2f}: "
        f"{sample.ratings:,} ratings in all. {counted(spending.participants, 'participant')} "
        f"cost {money(results, spending.cost)}, at {spending.minutes:g} minutes each."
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
    effects = [f"{s} {number(e, signed=True)}" for s, e in results.other_effects.items() if e]
    if effects:
        return f"Other sources have the pilot's effects ({joined(effects)}), or else none."
    return "Any other source has no effect, which makes a correction as strict as it can be."
