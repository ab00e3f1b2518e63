"""What is found about agreement. A row is a line of the CSV table of the same name."""

from dataclasses import dataclass, field
from typing import Literal

from empathykit.io.results import INLINE, OPTIONAL, PREFIXED, finite
from empathykit.stats.agreement import Coefficient
from empathykit.stats.agreement.resampling import without_empty_interval


@dataclass(frozen=True)
class Measure:
    """A coefficient with its 95% interval. The note says why either is missing."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


def measure(found: Coefficient) -> Measure:
    found = without_empty_interval(found)
    return Measure(finite(found.value), finite(found.low), finite(found.high), found.reason)


@dataclass(frozen=True)
class Verdict:
    """The alternative annotator test of one judge. A report on one dimension names none."""

    dimension: str | None = field(metadata=OPTIONAL)
    judge: str
    against: str
    epsilon: float
    raters: int
    n: int
    winning_rate: float | None = None
    advantage: float | None = None
    constant: float | None = None
    constant_winning_rate: float | None = None
    constant_advantage: float | None = None
    verdict: str = ""
    note: str = ""


@dataclass(frozen=True)
class Measures:
    """How well two lists of ratings agree."""

    n: int
    kappa: Measure = field(metadata=PREFIXED)
    spearman: Measure = field(metadata=PREFIXED)
    ac1: Measure = field(metadata=PREFIXED)
    ac2: Measure = field(metadata=PREFIXED)
    exact: Measure = field(metadata=PREFIXED)
    within_one: Measure = field(metadata=PREFIXED)


@dataclass(frozen=True)
class Pair:
    dimension: str
    first: str
    second: str
    measures: Measures = field(metadata=INLINE)


@dataclass(frozen=True)
class Compared:
    """A judge, or a crowd beside experts, and the group that it is measured against."""

    dimension: str
    rater: str
    group: str
    against: str


@dataclass(frozen=True)
class Rater(Compared):
    measures: Measures = field(metadata=INLINE)
    kappa_single: Measure = field(metadata=PREFIXED)
    ceiling: Measure = field(metadata=PREFIXED)
    difference: Measure = field(metadata=PREFIXED)
    inflation: Measure = field(metadata=PREFIXED)


@dataclass(frozen=True)
class Threshold(Compared):
    threshold: int
    positives: int
    positive_share: float
    f1: float | None
    f1_note: str
    f1_always_positive: float


@dataclass(frozen=True)
class Group:
    dimension: str
    group: str
    raters: int
    n: int
    pooled: bool
    icc_form: str
    kappa: Measure = field(metadata=PREFIXED)
    alpha: Measure = field(metadata=PREFIXED)
    alpha_interval: Measure = field(metadata=PREFIXED)
    alpha_nominal: Measure = field(metadata=PREFIXED)
    icc: Measure = field(metadata=PREFIXED)
    icc_mean: Measure = field(metadata=PREFIXED)
    ac1: Measure = field(metadata=PREFIXED)
    ac2: Measure = field(metadata=PREFIXED)
    exact: Measure = field(metadata=PREFIXED)
    within_one: Measure = field(metadata=PREFIXED)


@dataclass(frozen=True)
class ScaleUse:
    dimension: str
    rater: str
    ratings: int
    mean: float


@dataclass(frozen=True)
class LabelShare(ScaleUse):
    point: int
    label: str
    share: float


@dataclass(frozen=True)
class PoweredEstimate:
    """A source's mean or its gap from the baseline, or else a note on why there is none."""

    dimension: str
    judge: str
    group: str
    kind: Literal["mean", "gap"]
    source: str
    baseline: str | None
    estimate: float | None = None
    std_error: float | None = None
    df: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    over_raters: bool | None = None
    weight: float | None = None
    people_alone: float | None = None
    people_low: float | None = None
    people_high: float | None = None
    judge_alone: float | None = None
    ratings: int | None = None
    ratings_saved: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Tracking:
    """How a rater's kappa follows the ceiling across dimensions."""

    rater: str
    group: str
    dimensions: int
    pearson: float | None
    spearman: float


@dataclass(frozen=True)
class RatedDimension:
    name: str
    points: list[float]  # a continuous scale has only its two ends
    higher_is_better: bool
    responses: int
    reference: str | None


@dataclass(frozen=True)
class Bootstrap:
    runs: int
    seed: int


@dataclass(frozen=True)
class Tables:
    verdicts: list[Verdict] = field(default_factory=list)
    raters: list[Rater] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    labels: list[LabelShare] = field(default_factory=list)
    thresholds: list[Threshold] = field(default_factory=list)
    estimates: list[PoweredEstimate] = field(default_factory=list)
    tracking: list[Tracking] = field(default_factory=list)


@dataclass(frozen=True)
class Agreement:
    simulated: bool
    bootstrap: Bootstrap
    notes: list[str]
    members: dict[str, list[str]]  # group -> raters
    dimensions: list[RatedDimension]
    tables: Tables = field(metadata=INLINE)
