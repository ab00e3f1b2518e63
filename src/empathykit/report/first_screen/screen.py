"""Chooses the findings that fit on a first screen, and in the summary of results.json."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from empathykit.render.document import Block, Blocks, FirstScreen, Heading, Image, Points, Text
from empathykit.render.length import folded_to, words
from empathykit.report.results import Finding, Rank

MOST_WORDS = 200
MOST_WORDS_OPEN = 1500  # on the whole page, before any fold is opened


@dataclass(frozen=True)
class Screen:
    title: str
    warnings: Sequence[Text]
    answer: str
    figure: Image | None
    words_in_figure: int
    findings: Sequence[Finding]
    missing: str = ""  # what is missing, if a reader must know that before the answer

    def summary(self) -> list[str]:
        warnings = [f"{text.lead} {text.text}".strip() for text in self.warnings]
        start = list(filter(None, [self.missing, self.answer, *warnings]))
        room = MOST_WORDS - words([Points(start)])
        chosen = self._chosen(room, lambda finding: len(finding.text.split()))
        return [*start, *(finding.text for finding in chosen)]

    def page(self, below: Blocks, sections: Blocks) -> list[Block]:
        """`below` joins the findings that did not fit, under the first heading."""
        start: list[Block] = [*self.warnings, Text(self.answer, "answer")]
        if self.missing:
            start.insert(0, Text(self.missing, "warning"))
        if self.figure:
            start.append(self.figure)
        title = len(self.title.split())
        room = MOST_WORDS - title - words(start)
        chosen = self._chosen(room, lambda finding: words(_blocks([finding])), self.words_in_figure)
        rest = [
            finding
            for finding in self.findings
            if finding not in chosen and finding.rank != "limit"
        ]
        blocks = [
            FirstScreen([*start, *_blocks(chosen)]),
            Heading("Further findings", "further-findings"),
            *_blocks(rest),
            *below,
            *sections,
        ]
        return folded_to(MOST_WORDS_OPEN - title - self.words_in_figure, blocks)

    def _chosen(self, room: int, cost: Callable[[Finding], int], drawn: int = 0) -> list[Finding]:
        """The words that are `drawn` in the figure take room from limits and details alone.

        Where a finding's table does not fit, its sentences may.
        """
        chosen = {}
        ranks = get_args(Rank)
        for at, finding in sorted(enumerate(self.findings), key=lambda f: ranks.index(f[1].rank)):
            free = room if finding.rank in ("missing", "caution", "answer") else room - drawn
            for form in (finding, replace(finding, table=None)):
                if cost(form) <= free:
                    chosen[at] = form
                    room -= cost(form)
                    break
        return [chosen[at] for at in sorted(chosen)]


def _blocks(findings: Sequence[Finding]) -> Blocks:
    if warnings := [
        finding for finding in findings if finding.rank in ("missing", "caution", "limit")
    ]:
        yield Text(" ".join(finding.text for finding in warnings), "warning")
    if points := [f.text for f in findings if f not in warnings and not f.table]:
        yield Points(points)
    yield from (finding.table for finding in findings if finding.table)
