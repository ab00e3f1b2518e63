"""The effects of the conditions, their interaction with the source, and the cells' means."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product
from math import nan

import pandas as pd

from empathykit.analysis import design
from empathykit.analysis.comparison import Comparison, with_odds_ratios
from empathykit.analysis.conditions import cells, repeats
from empathykit.analysis.design import Design, Family, Layout, Unsupported, model_terms
from empathykit.analysis.models import Models
from empathykit.analysis.rows import corrected, records
from empathykit.analysis.small_sample import Allowance, of_means
from empathykit.errors import listing
from empathykit.io.results import OPTIONAL
from empathykit.stats import Fit, JointTest
from empathykit.stats.mixed.weighted import Weights, outcome_means, weighted_sums

INTERACTION = "source:condition"
_EXACT = "Every response of a source changed by the same amount, so there is no error to test by."

Cell = tuple[str, str]  # a source and a condition


@dataclass(frozen=True, kw_only=True)
class Effect:
    """`level` less `versus`, in the model's unit. Each list of these is corrected as one family."""

    level: str
    versus: str
    within: str | None = field(default=None, metadata=OPTIONAL)  # a level of the other factor
    estimate: float | None
    std_error: float | None
    df: float | None = field(default=None, metadata=OPTIONAL)
    statistic: float | None
    p_value: float | None
    p_adjusted: float | None
    conf_low: float | None
    conf_high: float | None
    note: str
    odds_ratio: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_low: float | None = field(default=None, metadata=OPTIONAL)
    odds_ratio_high: float | None = field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class CellMean:
    """The mean rating that the model expects, over all raters and prompts."""

    source: str
    condition: str
    n: int
    raters: int
    observed: float
    estimate: float | None
    std_error: float | None
    conf_low: float | None
    conf_high: float | None


@dataclass(frozen=True)
class Conditions:
    """With one source, there is only the conditions' test, `contrasts` and `means`."""

    levels: list[str]
    baseline: str  # among the sources
    design: Layout  # of raters and items against the conditions
    family: Family  # that of the scale, or "gaussian" for a very consistent judge
    model: str | None  # "main" if that has all these ratings; None if nothing is left to chance
    cautions: list[str]
    tests: dict[str, JointTest]  # of source, condition and source:condition
    contrasts: list[Effect]  # every pair of conditions, averaged over the sources
    interactions: list[Effect]  # the same pairs, in a source's difference from the baseline
    within_sources: list[Effect]  # every pair of conditions, for each source
    within_conditions: list[Effect]  # each source against the baseline, under each condition
    means: list[CellMean]

    @property
    def has_every_cell(self) -> bool:
        return len(self.means) == len(self.levels) * len({mean.source for mean in self.means})


@dataclass(frozen=True)
class _Wanted:
    level: str
    versus: str
    within: str | None
    weights: dict[Cell, float]
    note: str = ""


def effects(comparison: Comparison, frame: pd.DataFrame) -> Conditions:
    """`frame` has all of the evaluator's ratings, of which the comparison may lack some cells."""
    frame, notes = _testable(frame)
    rated = cells.rated_cells(frame)
    sources = list(dict.fromkeys([*comparison.sources, *frame["source"]]))
    sources = [source for source in sources if source in set(frame["source"])]
    baseline = comparison.baseline if comparison.baseline in sources else sources[0]
    pairs = [(later, earlier) for earlier, later in combinations(rated, 2)]
    main_effects = [_main_effect(*pair, rated, sources) for pair in pairs]
    untested = Conditions(
        levels=list(rated),
        baseline=baseline,
        design=Design(frame).layout_of("condition"),
        family="gaussian",
        model=None,
        tests={},
        contrasts=[],
        interactions=[],
        within_sources=[],
        within_conditions=[],
        means=[],
        cautions=[*notes, *_cautions(frame, rated, sources)],
    )
    if repeats.is_too_consistent(frame, "gaussian"):
        return _exact(untested, repeats.under_every_condition(frame), main_effects)
    design.require_variation(frame)
    family = (
        "gaussian" if repeats.is_too_consistent(frame, comparison.family) else comparison.family
    )
    is_main = frame.index.equals(comparison.frame.index) and frame["source"].nunique() > 1
    name = "main" if is_main and cells.has_conditions(comparison.frame) else "conditions"
    fit = comparison.models.fit(name, model_terms(frame), frame, family)
    others = [source for source in sources if source != baseline]
    allowances = allowances_for(comparison.models, fit, with_sources=bool(others))

    def tested(term: str, wanted: list[_Wanted]) -> list[Effect]:
        if not (wanted and term in allowances):
            return []
        return _tested(fit, wanted, rated, allowances[term], comparison.plan.correction)

    in_sources = [
        _Wanted(level, versus, source, {(source, level): 1, (source, versus): -1})
        for source, (level, versus) in product(sources if others else [], pairs)
    ]
    in_conditions = [
        _Wanted(source, baseline, level, {(source, level): 1, (baseline, level): -1})
        for level, source in product(rated, others)
    ]
    crossed = [_interaction(source, baseline, *pair) for source, pair in product(others, pairs)]
    return replace(
        untested,
        family=family,
        model=name,
        tests={term: few.of_test(fit.joint_test(term)) for term, few in allowances.items()},
        contrasts=tested("condition", main_effects),
        interactions=tested(INTERACTION, crossed),
        within_sources=tested("condition", in_sources),
        within_conditions=tested("source", in_conditions),
        means=_means(fit, frame, sources),
    )


def allowances_for(models: Models, fit: Fit, with_sources: bool = True) -> dict[str, Allowance]:
    """For few raters or items, in the test of each term."""
    of_condition = models.allowance(fit, "condition")
    if not with_sources:
        return {"condition": of_condition}
    return {
        "source": models.allowance(fit),
        "condition": of_condition,
        INTERACTION: models.allowance(fit, by="condition", interaction=True),
    }


def _exact(untested: Conditions, frame: pd.DataFrame, wanted: list[_Wanted]) -> Conditions:
    """A condition moved every rating of a source by the same amount, so there is no error."""
    seen = _observed(frame)
    means = seen.set_index(["source", "condition"])["observed"].to_dict()
    table = pd.DataFrame(map(vars, wanted)).assign(note=_EXACT)
    table["estimate"] = [
        round(sum(weight * means.get(cell, nan) for cell, weight in row.weights.items()), 9)
        for row in wanted
    ]
    unknown = dict.fromkeys(["std_error", "conf_low", "conf_high"])
    return replace(
        untested,
        contrasts=records(
            table.assign(**unknown, statistic=None, p_value=None, p_adjusted=None), Effect
        ),
        means=records(seen.assign(estimate=seen["observed"], **unknown), CellMean),
    )


def _testable(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if frame["source"].nunique() > 1:
        frame = frame[~frame["source"].isin(design.confounded(frame))]
    if not cells.has_conditions(frame):
        raise Unsupported(
            "This needs two conditions, and sources that can be told from their raters."
        )
    frame, notes = cells.separable(frame)
    if frame.groupby("source")["condition"].nunique().max() < 2:
        raise Unsupported(
            "Each source was rated under one condition only, so the condition cannot be told from "
            "the source. Rate each source under each condition."
        )
    return frame, notes


def _main_effect(
    level: str, versus: str, rated: dict[str, frozenset[str]], sources: list[str]
) -> _Wanted:
    """Averaged with equal weights over the sources that were rated under both conditions."""
    shared = [source for source in sources if source in rated[level] & rated[versus]] or sources
    weights = {(source, level): 1 / len(shared) for source in shared}
    weights |= {(source, versus): -1 / len(shared) for source in shared}
    note = ""
    if shared != sources:
        note = f"{level} is compared with {versus} for {', '.join(shared)} only."
    return _Wanted(level, versus, None, weights, note)


def _interaction(source: str, baseline: str, level: str, versus: str) -> _Wanted:
    weights = {(source, level): 1.0, (baseline, level): -1.0}
    weights |= {(source, versus): -1.0, (baseline, versus): 1.0}
    return _Wanted(level, versus, source, weights)


def _tested(
    fit: Fit,
    wanted: list[_Wanted],
    rated: dict[str, frozenset[str]],
    allowance: Allowance,
    correction: str,
) -> list[Effect]:
    columns = _factors(rated)
    sums: list[Weights] = [
        {cell if len(columns) > 1 else cell[1]: weight for cell, weight in row.weights.items()}
        for row in wanted
    ]
    table = allowance.of_table(weighted_sums(fit, columns, sums))
    notes = []
    for row, note in zip(wanted, table["note"], strict=True):
        empty = [f"{s} was not rated under {c}." for s, c in row.weights if s not in rated[c]]
        notes.append(" ".join(empty) or note or row.note)
    table = table.assign(
        level=[row.level for row in wanted],
        versus=[row.versus for row in wanted],
        within=pd.Series([row.within for row in wanted], dtype=object),
        p_adjusted=pd.Series(corrected(correction, list(table["p_value"])), dtype=float),
        note=notes,
    )
    return records(with_odds_ratios(table, fit), Effect)


def _factors(rated: dict[str, frozenset[str]]) -> list[str]:
    return ["source", "condition"] if len(frozenset().union(*rated.values())) > 1 else ["condition"]


def _observed(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.groupby(["source", "condition"], as_index=False).agg(
        n=("rating", "size"), raters=("rater", "nunique"), observed=("rating", "mean")
    )


def _means(fit: Fit, frame: pd.DataFrame, sources: list[str]) -> list[CellMean]:
    few, factors = of_means(fit, frame), list(Design(frame).factors)
    table = _observed(frame).merge(outcome_means(fit, factors, few.df, few.widening), on=factors)
    return sorted(records(table, CellMean), key=lambda row: sources.index(row.source))


def _cautions(
    frame: pd.DataFrame, rated: dict[str, frozenset[str]], sources: list[str]
) -> list[str]:
    found = []
    if empty := [f"{s} under {c}" for s in sources for c in rated if s not in rated[c]]:
        found.append(
            f"There is no rating of {listing(empty)}, so the comparisons that need it have no "
            "estimate."
        )
    if count := int(frame["condition"].eq(cells.NO_CONDITION).sum()):
        found.append(
            f"{count:,} ratings have no condition, and count as a condition of their own, "
            f"{cells.NO_CONDITION}. If they were collected apart from the others, they may differ "
            "for that reason."
        )
    fewest = frame.groupby("condition")["rater"].nunique().min()
    if frame["rater"].nunique() > 1 and fewest < design.FEW_RATERS:
        found.append(
            f"A condition has as few as {fewest} {'rater' if fewest == 1 else 'raters'}, so the "
            "intervals are wide, and only a large effect can be clear."
        )
    return found
