"""What a reader must know before trusting the answer."""

import re
from collections.abc import Iterator, Sequence

from empathykit.analysis.differences import Differences
from empathykit.analysis.ratings.notes import Limit
from empathykit.render.document import Text
from empathykit.render.words import counted
from empathykit.report.evaluators import evaluators
from empathykit.report.gaps import (
    Gaps,
    checks_made,
    named,
    overturned,
    reversed_in,
    why_no_estimate,
)
from empathykit.report.results import Finding, Results


def not_real(simulated: bool, stand_ins: bool, noun: str = "rating") -> list[Text]:
    found = []
    if simulated:
        text = f"Its {noun}s are random draws, and say nothing about any model."
        found.append(Text(text, "warning", "The crowd is simulated."))
    if stand_ins:
        found.append(Text("", "warning", "The “human” replies are model-written stand-ins."))
    return found


def of_fault(results: Results) -> Iterator[Finding]:
    if not results.higher_is_better:
        text = "This dimension marks a fault, so a lower rating is the better one."
        yield Finding(text, "caution")


def of_results(results: Results, found: Differences, gaps: Gaps) -> list[Finding]:
    return [
        *(Finding(text, "caution") for text in _sentences(results, found, gaps)),
        *limits(results.notes, found.cautions),
    ]


def limits(notes: Sequence[str], cautions: Sequence[str]) -> list[Finding]:
    """The first sentence of each."""
    texts = [*(note for note in notes if isinstance(note, Limit)), *cautions]
    return [Finding(re.split(r"(?<=\.) (?=[A-Z])", text)[0], "limit") for text in texts]


def _sentences(results: Results, found: Differences, gaps: Gaps) -> Iterator[str]:
    if gaps.left_out:
        yield f"These comparisons leave out {named(gaps.left_out)}."
    if gaps.each and (ends := [r.source for r in found.contrasts or () if r.p_adjusted is None]):
        why = why_no_estimate(results, found, ends)
        yield f"These comparisons leave out {named(ends)}. {why}".strip()
    if overturned(found):
        yield _on_robustness(found)
    every = [d for each in evaluators(results) for d in each.found.diagnostics.values()]
    if failed := sum(not diagnostics.converged for diagnostics in every):
        yield not_converged(failed)


def not_converged(count: int) -> str:
    are = "is" if count == 1 else "are"
    return f"{counted(count, 'statistical model')} did not converge, and {are} not used."


def _on_robustness(found: Differences) -> str:
    changes = overturned(found)
    sources = dict.fromkeys(source for source, _, _ in changes)
    first, *others = dict.fromkeys(title for _, _, title in changes)
    checks = f"{1 + len(others)} of {counted(len(checks_made(found)), 'robustness check')}"
    text = (
        f"Whether {named(sources)} clearly differ{'s' if len(sources) == 1 else ''} from "
        f"{found.baseline} depends on the analysis: the answer changes in {checks}"
    )
    if turned := reversed_in(found):
        return f"{text}, and “{turned[0][1]}” reverses the gap of {turned[0][0]}."
    return f"{text}." if others else f"{text} (“{first}”)."
