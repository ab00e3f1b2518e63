"""What a reader must know before trusting the answer."""

import re
from collections.abc import Iterator, Sequence

from empathykit.analysis.differences import Differences
from empathykit.analysis.ratings.notes import Limit
from empathykit.render.document import Text
from empathykit.render.words import counted, few
from empathykit.report.evaluators import evaluators
from empathykit.report.gaps import Gaps, overturned
from empathykit.report.results import Finding, Results


def not_real(simulated: bool, stand_ins: bool) -> list[Text]:
    found = []
    if simulated:
        text = "Its ratings are random draws, and say nothing about any model."
        found.append(Text(text, "warning", "The crowd is simulated."))
    if stand_ins:
        found.append(Text("", "warning", "The “human” replies are model-written stand-ins."))
    return found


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
    if not results.higher_is_better:
        yield "This dimension marks a fault, so a lower rating is the better one."
    if gaps.left_out:
        yield f"These comparisons leave out {few(gaps.left_out)}."
    if gaps.each and (ends := [r.source for r in found.contrasts or () if r.p_adjusted is None]):
        yield f"There is no estimate for {few(ends, 'or')}."
    if changes := overturned(found):
        sources = dict.fromkeys(source for source, _, _ in changes)
        titles = few(dict.fromkeys(f"“{title}”" for _, _, title in changes), "or", most=1)
        verdicts = {verdict for _, verdict, _ in changes}
        if len(sources) == len(verdicts) == 1:
            yield f"In the analysis {titles}, {few(sources)} is {verdicts.pop()}."
        else:
            yield f"The verdict on {few(sources)} changes in the analysis {titles}."
    every = [d for each in evaluators(results) for d in each.found.diagnostics.values()]
    if failed := sum(not diagnostics.converged for diagnostics in every):
        yield f"{failed} of {counted(len(every), 'model')} did not converge."
