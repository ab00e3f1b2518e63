"""Whether people can tell who wrote a response, and their ratings by the author they guessed."""

from empathykit.analysis.differences import Differences
from empathykit.analysis.rows import or_nan
from empathykit.analysis.scales.guesses import ByGuess, GuessedMean, Guesses, Index, Share
from empathykit.render.columns import figure, interval, text
from empathykit.render.document import Blocks, Column, Folded, Heading, Table, Text, left_out
from empathykit.render.words import ALPHA, counted, joined, number, p_equals
from empathykit.report.columns import SOURCE
from empathykit.report.evaluators import crowd
from empathykit.report.results import Finding, Results, Supplement
from empathykit.report.units import DIFFERENCE, ODDS_RATIO

_KINDS = {"human": "a person", "llm": "an LLM"}


def findings(results: Results) -> list[Finding]:
    if not results.guesses:
        return []
    said = _finding(results.guesses, results.simulated)
    return [Finding(said, "detail" if results.one_of_several else "answer")]


def section(results: Results) -> Blocks:
    if results.guesses:
        yield from _blocks(results.guesses)
    if results.guesses and isinstance(people := results.people, Differences):
        if people.by_guess:
            yield Folded("Ratings by guessed author", list(_by_guess(people.by_guess)))
        elif "by_guess" in people.left_out:
            yield Folded("Ratings by guessed author", [left_out(people.left_out["by_guess"])])


def on_overview(guesses: Guesses, simulated: bool) -> Supplement:
    said = _finding(guesses, simulated)
    return Supplement(
        "guesses", guesses, [Finding(said, "answer")], list(_blocks(guesses)), "study"
    )


def paper(results: Results) -> list[str]:
    if not (found := results.guesses):
        return []
    shares = joined(f"{_percent(row.share)} of responses by {row.source}" for row in found.shares)
    sentences = [f"Raters guessed the kind of author rightly for {shares}."]
    if found.d_prime and found.criterion:
        indices = (
            f"{name} = {number(index.estimate)}, 95% CI [{number(index.conf_low)}, "
            f"{number(index.conf_high)}]"
            for name, index in (("d\N{PRIME}", found.d_prime), ("c", found.criterion))
        )
        sentences.append("Sensitivity was {}, and the criterion was {}.".format(*indices))
    return sentences


def methods(results: Results) -> list[str]:
    if not (results.guesses and results.guesses.formula):
        return []
    return [
        "Sensitivity (d\N{PRIME}) and the criterion came from a probit mixed model of the "
        "guess on the true kind of author, with LLM authorship as the signal."
    ]


def _percent(share: float | None) -> str:
    return f"{or_nan(share):.1%}"


def _index(index: Index) -> str:
    return f"{number(index.estimate)} (95% interval {interval(index, number)})"


def _sign(index: Index) -> int:
    if not or_nan(index.p_value) < ALPHA:
        return 0
    return 1 if or_nan(index.estimate) > 0 else -1


def _finding(found: Guesses, simulated: bool) -> str:
    who = crowd(simulated).capitalize()
    right = sum(row.share * row.n for row in found.shares) / found.n
    if not (found.d_prime and found.criterion):
        return f"{who} guessed the author rightly in {right:.0%} of {counted(found.n, 'trial')}."
    could = {
        1: "could tell LLMs' responses from people's",
        0: "could not clearly tell LLMs' responses from people's",
        -1: "took LLMs' responses for people's, and the reverse, more often than by chance",
    }[_sign(found.d_prime)]
    lean = {
        1: f" They leaned toward “a person” ({1 - found.said_llm:.0%} of guesses).",
        0: "",
        -1: f" They leaned toward “an LLM” ({found.said_llm:.0%} of guesses).",
    }[_sign(found.criterion)]
    return f"{who} {could}: {right:.0%} right, d\N{PRIME} {_index(found.d_prime)}.{lean}"


def _blocks(found: Guesses) -> Blocks:
    yield Heading("Guesses at the author", "guesses")
    if found.d_prime and found.criterion:
        yield Text(
            f"Sensitivity (d\N{PRIME}) is {_index(found.d_prime)}, where 0 is chance. The "
            f"criterion is {_index(found.criterion)}. Above 0, it shows a lean toward “a person”."
        )
    else:
        yield left_out(found.note)
    shown: list[Column[Share]] = [
        SOURCE,
        figure("Guesses", lambda row: row.n, 0),
        Column("Right", lambda row: _percent(row.share)),
        Column("95% interval", lambda row: interval(row, _percent)),
    ]
    caption = (
        "Right guesses. A lean toward one answer raises one kind's share and lowers the other's."
    )
    yield Table("guesses", caption, shown, found.shares)
    details = [
        f"{counted(found.raters, 'rater')} made {counted(found.n, 'guess', 'guesses')}, of which "
        f"{_percent(found.said_llm)} were “an LLM”. The intervals of the shares allow for raters "
        "and prompts, and are not corrected for multiple comparisons."
    ]
    if found.unanswered:
        details.append(f"Trials with no guess are left out: {found.unanswered:,}.")
    if by_condition := found.said_llm_by_condition:
        shares = joined(f"{_percent(share)} under {name}" for name, share in by_condition.items())
        details.append(
            f"The answer was “an LLM” in {shares}. d\N{PRIME} and the criterion average over these."
        )
    if found.formula:
        details.append(
            f"d\N{PRIME} and the criterion are for a typical rater and response, in the probit "
            f"model {found.formula}."
        )
    yield Folded("How the guesses were analysed", [Text(" ".join(details))])


def _by_guess(found: ByGuess) -> Blocks:
    row = found.contrast
    if row.p_value is None:
        yield left_out(row.note)
    else:
        unit = DIFFERENCE if row.odds_ratio is None else ODDS_RATIO
        name, show = unit.name, unit.show
        yield Text(
            "Within a source, for responses that were taken for an LLM's against those taken for "
            f"a person's, the {name} is {show(row.estimate)} (95% interval {interval(row, show)}, "
            f"{p_equals(row.p_value)})."
        )
    yield Text(
        "Raters chose their own guesses, so this does not show that the guess changed the rating. "
        "The rating may have led to the guess, or something in the response to both. A label that "
        "is assigned at random would show a cause.",
        "aside",
        "This is observational.",
    )
    shown: list[Column[GuessedMean]] = [
        SOURCE,
        text("Taken for", lambda row: _KINDS[row.guess]),
        figure("Ratings", lambda row: row.n, 0),
        figure("Mean", lambda row: row.mean),
    ]
    yield Table("people-by-guess", "Mean ratings by guessed author.", shown, found.means)
