"""What a report's results.json holds, and what another package can add to a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from empathykit.analysis.agreement.with_people import JudgeAgreement
from empathykit.analysis.choices.findings import ChoiceAnalysis
from empathykit.analysis.findings import Analysis
from empathykit.analysis.scales.guesses import Guesses
from empathykit.analysis.scales.totals import Score
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.render.document import Block, Table
from empathykit.report.provenance import Provenance, StudyDetails
from empathykit.study.views.flow import FlowStep

Rank = Literal["missing", "caution", "answer", "limit", "detail"]


@dataclass(frozen=True)
class Finding:
    """One or two sentences, of about 30 words at most, that a section offers to the first screen.

    A caution changes the conclusion, and has first claim on the room. Answers come next, then
    limits, and details last. What does not fit follows directly after the first screen. A limit
    is the start of a warning that stands there in full anyway. A paragraph on what is missing
    goes before the answer, unless the report has one of its own.
    """

    text: str
    rank: Rank = "detail"
    table: Table[Any] | None = None  # which the page shows in place of the text


@dataclass(frozen=True)
class Supplement:
    """A further result, with its points for the summary and its section of the page.

    One about the ratings follows the report's own tests. One about the whole study comes before
    the methods, and is on a rubric's overview too.
    """

    key: str  # of `result` in results.json
    result: object
    summary: Sequence[Finding]
    blocks: Sequence[Block]
    about: Literal["ratings", "study"]
    methods: Sequence[str] = ()  # sentences for the methods paragraph


@dataclass(frozen=True)
class RatedDimension:
    name: str
    question: str
    higher_is_better: bool


@dataclass(frozen=True, kw_only=True)
class _Reported:
    """What a report adds to an analysis, of ratings or of choices."""

    title: str
    notes: list[str]
    study: StudyDetails | None = field(metadata=INLINE)  # None for a bare table
    flow: list[FlowStep]
    # True for one dimension of a rubric, whose flow counts the others' ratings too.
    one_of_several: bool | None = field(metadata=OPTIONAL)
    supplements: dict[str, object] = field(metadata=INLINE)
    provenance: Provenance
    dimension: RatedDimension | None = field(metadata=OPTIONAL)
    summary: Sequence[str] = ()  # the first screen's findings, in 200 words at most
    findings: Sequence[str] = ()  # all of them, at length
    results_paragraph: str = ""
    methods: str = ""


@dataclass(frozen=True, kw_only=True)
class ChoiceResults(_Reported, ChoiceAnalysis):
    noun: ClassVar[str] = "choice"


@dataclass(frozen=True, kw_only=True)
class Results(_Reported, Analysis):
    noun: ClassVar[str] = "rating"
    agreement: list[JudgeAgreement]
    guesses: Guesses | None = field(default=None, metadata=OPTIONAL)  # over all dimensions
    total: Score | None = field(default=None, metadata=OPTIONAL)  # if this dimension is one

    @property
    def higher_is_better(self) -> bool:
        return self.dimension is None or self.dimension.higher_is_better


AnyResults = Results | ChoiceResults
