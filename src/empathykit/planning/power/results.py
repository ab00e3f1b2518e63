"""What `power` finds. Their dump is its results.json."""

from dataclasses import dataclass, field

from empathykit.evaluation.assignment.counterbalance import Counterbalance
from empathykit.io.results import INLINE, OPTIONAL
from empathykit.planning.power.allocation import SampleSize, Spending
from empathykit.planning.power.assumptions import Assumption
from empathykit.planning.power.summary import Summary


@dataclass(frozen=True)
class Point:
    """One full simulation, of one effect and one sample size."""

    found: Summary = field(metadata=INLINE)
    points: float  # the effect, as a change in the top label's share or on a continuous scale
    sample: SampleSize = field(metadata=INLINE)


@dataclass(frozen=True)
class Candidate:
    """A design that has about the target power."""

    raters: int
    per_rater: int
    overlap: float
    spending: Spending = field(metadata=INLINE)


@dataclass(frozen=True)
class SearchResult:
    """The interval is that of the effect or the raters found. An open end is None."""

    find: str
    conf_low: float | None
    conf_high: float | None
    designs: list[Candidate]


@dataclass(frozen=True)
class PowerResults:
    answer: Point = field(metadata=INLINE)  # the first of `simulated`
    title: str
    test: str
    is_corrected: bool
    correction: str
    target: float
    source: str
    baseline: str
    baseline_raters: int | None  # where they are fixed, and a source is added
    sources: list[str]
    other_effects: dict[str, float | None]
    judges: int
    emotion: str | None
    top_label: str | None  # like `top_share`, None on a continuous scale
    dimension: str | None
    top_share: float | None
    points_per_log_odds: float | None = field(metadata=OPTIONAL)  # on a continuous scale
    design: Counterbalance | None = field(metadata=OPTIONAL)  # unless it is the reference study's
    currency: str
    seed: int
    search: SearchResult | None
    simulated: list[Point]
    assumptions: list[Assumption]
    notes: list[str]
    version: str
    summary: list[str] = field(default_factory=list)  # written from the rest
