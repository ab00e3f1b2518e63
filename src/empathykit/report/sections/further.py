"""The sections that only some designs or plans have, in the order of the page."""

from typing import Protocol

from empathykit.render.document import Blocks
from empathykit.report.results import Finding, Results
from empathykit.report.sections import conditions, guesses, length, material, planned, totals


class Section(Protocol):
    """A module of this package. Both functions yield nothing where it has nothing to say.

    It may also have `paper` and `methods`, which take the results and give sentences for those
    paragraphs.
    """

    def findings(self, results: Results) -> list[Finding]: ...

    def section(self, results: Results) -> Blocks:
        """A heading with an anchor, about 120 words or a small table, and the rest in `Folded`."""


SECTIONS: list[Section] = [
    conditions,
    planned,
    totals,
    guesses,
    length,
    material,
]
