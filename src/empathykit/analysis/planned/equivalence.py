"""Two one-sided tests of whether a difference lies inside the plan's margin."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf

from scipy import special

from empathykit.analysis.design import Unsupported
from empathykit.analysis.planned.adjusted import Adjusted, Weighted, Weights
from empathykit.analysis.plans import weights_of
from empathykit.analysis.rows import corrected
from empathykit.study.settings.plan import Margin, Unit

_ALPHA = 0.05


@dataclass(frozen=True)
class Bounded:
    """The interval is 90%, and `p_value` is the larger of the two one-sided ones."""

    contrast: str
    estimate: float | None = None
    std_error: float | None = None
    df: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    equivalent: bool = False
    formula: str | None = None
    note: str = ""


@dataclass(frozen=True)
class Equivalence:
    """Each list is corrected as one family."""

    margin: float
    unit: Unit
    against_baseline: list[Bounded]
    planned: list[Bounded]


def equivalence(model: Adjusted, margin: Margin, planned: Mapping[str, Weights]) -> Equivalence:
    """A margin in points is tested in the linear model, whatever the scale."""
    comparison = model.comparison
    if margin.unit == "log odds" and comparison.family == "gaussian":
        raise Unsupported(
            'The scale is continuous, so it has no log odds. Give the margin with unit = "points".'
        )
    others = [source for source in comparison.sources if source != comparison.baseline]
    families = []
    for contrasts in (weights_of([[other, comparison.baseline] for other in others]), planned):
        tested = model.tested(contrasts, "gaussian" if margin.unit == "points" else None)
        rows = [_one_sided(row, margin.margin) for row in tested]
        adjusted = corrected(comparison.plan.correction, [row.p_value for row in rows])
        families.append(
            [
                replace(row, p_adjusted=p, equivalent=p is not None and p < _ALPHA)
                for row, p in zip(rows, adjusted, strict=True)
            ]
        )
    return Equivalence(margin.margin, margin.unit, *families)


def _one_sided(row: Weighted, margin: float) -> Bounded:
    if row.estimate is None or not row.std_error:
        return Bounded(row.source, note=row.note)
    df = row.df or inf
    half = float(special.stdtrit(df, 1 - _ALPHA)) * row.std_error
    p = float(special.stdtr(df, (abs(row.estimate) - margin) / row.std_error))
    interval = row.estimate - half, row.estimate + half
    found = Bounded(row.source, row.estimate, row.std_error, row.df, *interval, p)
    return replace(found, formula=row.formula, note=row.note)
