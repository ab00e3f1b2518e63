"""`compare`: the report's main contrasts, without the report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import combinations
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from empathykit.analysis import contrasts, kinds
from empathykit.analysis.choices.preferences import Evaluator
from empathykit.analysis.choices.reading import choices_in, has_choices, plan_for_choices
from empathykit.analysis.choices.results import Advantage, LogOdds
from empathykit.analysis.choices.table import by_evaluator
from empathykit.analysis.comparison import Comparison, Contrast, comparison_of
from empathykit.analysis.conditions.cells import has_conditions, named, rated_cells
from empathykit.analysis.conditions.effects import INTERACTION, Effect, effects
from empathykit.analysis.design import Unsupported, family_of
from empathykit.analysis.planned import is_asked, planned
from empathykit.analysis.planned.adjusted import Adjusted
from empathykit.analysis.planned.equivalence import Bounded
from empathykit.analysis.plans import read_plan, under_plan, weights_of
from empathykit.analysis.ratings import Ratings, Reading
from empathykit.analysis.ratings.long import table_of
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table
from empathykit.study.records import PLAIN
from empathykit.study.settings.plan import Plan


@dataclass(frozen=True)
class Compared:
    term: str
    level: str
    versus: str
    estimate: float | None = None
    std_error: float | None = None
    conf_low: float | None = None
    conf_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    unit: str = ""
    formula: str | None = None
    df: float | None = None
    note: str = ""


_Parts = Iterator[tuple[str, str | None, Iterator[Compared]]]  # by evaluator and dimension
_UNITS = {"gaussian": "points", "binomial": "log odds", "ordinal": "log odds"}
_NUMBERS = ["estimate", "std_error", "conf_low", "conf_high", "p_value", "p_adjusted", "df"]


def compare(
    table: pd.DataFrame | str | PathLike[str],
    *,
    baseline: str | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    codes: Mapping[str, str] | None = None,
    missing: Sequence[str] | None = None,
    headings: Sequence[str] | None = None,
    scale: str | None = None,
    judges: Sequence[str] | None = None,
    humans: Sequence[str] | None = None,
    plan: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """Compare each source with the baseline, all LLMs with all human sources, and the conditions.

    The model follows the design that the table shows, as in the report.

    Args:
        table: The ratings table, or a file that holds it: rater, item, source and rating, and
            optionally rater_kind, source_kind, emotion, dimension and condition. A table of
            comparisons has first, second and choice in place of source and rating.
        baseline: The source that the others are compared with. By default the human one.
        columns, where, codes, missing, headings, scale, judges, humans: How to read the table, as
            the options of `report --ratings` say it.
        plan: An analysis plan's file. Its totals become dimensions, and its tests add the terms
            "planned", "adjusted", "equivalence" (with a 90% interval), "moderator" (the test of
            the interaction) and "source|COLUMN" (the contrasts at a moderator's levels).

    Returns:
        A row for each evaluator ("people" or a judge), dimension and contrast. `term` is "source",
        "source_kind" for the pooled one, "condition" for each pair of conditions, or
        "source:condition" for how a source's difference from the baseline changes between two
        conditions. One factor's contrasts average over the other. `estimate` is `level` less
        `versus`, in the `unit` "log odds" or "points" of the scale. Intervals are 95%
        and uncorrected; `p_adjusted` is corrected within a term, by default by Holm's method.
        A contrast that the ratings cannot support has no estimate, and its `note` says why.

        Comparisons also have the terms "position", where positive favours the first reply, and
        "length". Their rows are one Bradley-Terry model's, so where the table gives lengths, the
        contrasts are at equal length. Each `note` then has the estimate and the win rate of the
        replies as they are, which the report leads with.

    Raises:
        EmpathyKitError: If the table is faulty, or supports no contrast at all.
    """
    reading = Reading(columns, where, codes, scale, missing, headings, judges, humans)
    given = read_plan(None if plan is None else Path(plan).expanduser())
    if baseline is not None:
        given = given.model_copy(update={"baseline": baseline})
    cells = table_of(table, reading)
    rows_of = _rows_of_choices if has_choices(cells, reading) else _rows_of_ratings
    found = pd.DataFrame(
        [
            {"evaluator": evaluator, "dimension": dimension or PLAIN, **vars(row)}
            for evaluator, dimension, rows in rows_of(cells, reading, given, plan or "baseline")
            for row in rows
        ],
        columns=["evaluator", "dimension", *(field.name for field in fields(Compared))],
    )
    if found["estimate"].isna().all():
        raise EmpathyKitError(f"Nothing can be compared. {' '.join(found['note'].unique())}")
    return found.astype(dict.fromkeys(_NUMBERS, float))


def _rows_of_ratings(cells: Table, reading: Reading, plan: Plan, place: object) -> _Parts:
    read = under_plan(cells, reading, plan, place)
    for part in read.parts:
        for evaluator, frame in by_evaluator(part.in_order()):
            yield evaluator, part.dimension, main_contrasts(part, frame, read.plan)


def _rows_of_choices(cells: Table, reading: Reading, plan: Plan, place: object) -> _Parts:
    parts = choices_in(cells, reading)
    plan = plan_for_choices(plan, parts, place)
    for part in parts:
        for name, rows in part.evaluators():
            yield name, part.dimension, _of_choices(Evaluator(part, rows, plan), plan)


def _of_choices(evaluator: Evaluator, plan: Plan) -> Iterator[Compared]:
    found = evaluator.preferences()

    def row(term: str, level: str, versus: str, odds: LogOdds, *notes: str) -> Compared:
        note = " ".join([odds.note, *notes, *(found.notes if odds.std_error else ())]).strip()
        df = odds.df or (inf if odds.std_error else None)
        values: dict[str, Any] = vars(odds) | {"df": df, "note": note}
        return Compared(term, level, versus, unit="log odds", formula=found.formula, **values)

    for term, advantages in (
        ("source", found.sources),
        ("source_kind", [found.pooled]),
        ("planned", evaluator.pairs() if plan.contrasts else []),
    ):
        for each in advantages:
            odds = each.at_equal_length or each.log_odds
            yield row(term, each.source, each.versus, odds, *_about(each))
    with suppress(Unsupported):
        for change in evaluator.by("condition").changes:
            gap = f"{change.source} - {found.baseline} under"
            odds = change.at_equal_length or change.log_odds
            yield row(INTERACTION, f"{gap} {change.level}", f"{gap} {change.versus}", odds)
    yield row("position", "first", "second", found.position)
    yield row("length", "longer", "shorter", found.length)


def _about(advantage: Advantage) -> Iterator[str]:
    if advantage.at_equal_length:
        odds = advantage.log_odds
        yield (
            "The estimate is at equal length. For the replies as they are, it is "
            f"{odds.estimate:.3f} (SE {odds.std_error:.3f})."
        )
    if rate := advantage.win_rate:
        whose = "Their" if advantage.at_equal_length else "The"
        interval = f"{rate.conf_low:.1%} to {rate.conf_high:.1%}"
        yield f"{whose} win rate is {rate.estimate:.1%} ({interval})."


def main_contrasts(ratings: Ratings, frame: pd.DataFrame, plan: Plan) -> Iterator[Compared]:
    family = family_of(ratings)
    comparison, notes = comparison_of(frame, ratings.sources, plan, family)
    rated = [source for source in ratings.sources if source in set(frame["source"])]
    yield from (replace(row, unit=_UNITS[family]) for row in _of_sources(comparison, rated, notes))
    if has_conditions(frame):
        yield from _of_conditions(comparison, frame)
    for row in _of_plan(comparison, ratings.dimension or PLAIN):
        yield replace(row, unit=row.unit or _UNITS[family])


def _of_plan(comparison: Comparison, dimension: str) -> Iterator[Compared]:
    plan = comparison.plan
    if plan.contrasts and not plan.covariates:
        for pair in Adjusted(comparison).tested(weights_of(plan.contrasts)):
            yield _row("planned", (pair.source, ""), pair, pair.formula, [])
    if not is_asked(plan, dimension):
        return
    found, baseline = planned(comparison, dimension), comparison.baseline
    for weighted in found.contrasts:
        yield _row("planned", (weighted.source, ""), weighted, weighted.formula, [])
    for row in found.adjusted:
        formula = comparison.models.fits["adjusted"].formula
        yield _row("adjusted", (row.source, baseline), row, formula, [])
    if margin := found.equivalence:
        for each in (*margin.against_baseline, *margin.planned):
            tested = _row(
                "equivalence", (each.contrast, f"±{margin.margin:g}"), each, each.formula, []
            )
            yield replace(tested, unit=margin.unit)
    for moderator in found.moderators:
        column, test, formula = moderator.predictor.column, moderator.test, moderator.formula
        overall = Compared("moderator", column, "", p_value=test.p_value, formula=formula)
        yield replace(overall, p_adjusted=moderator.p_adjusted, note=moderator.note or test.note)
        for row in moderator.contrasts:
            at = row.level if moderator.predictor.sd is None else f"{float(row.level):+g} SD"
            compared = f"{row.source} at {at}", f"{baseline} at {at}"
            yield _row(f"source|{column}", compared, row, formula, [])
    for what, reason in found.left_out.items():
        yield Compared("planned", what, "", note=reason)


def _of_sources(comparison: Comparison, rated: list[str], notes: list[str]) -> Iterator[Compared]:
    try:
        found = {row.source: row for row in contrasts.odds(comparison)}
    except Unsupported as reason:
        found, notes = {}, [*notes, str(reason)]
    for source in rated:
        if source in found:
            yield _row(
                "source",
                (source, comparison.baseline),
                found[source],
                comparison.main().formula,
                notes,
            )
        elif source != comparison.baseline:
            yield Compared("source", source, comparison.baseline, note=" ".join(notes))
    if not found:
        yield Compared("source_kind", "llm", "human", note=" ".join(notes))
        return
    try:
        pooled = kinds.llms_against_people(comparison)
        yield _row(
            "source_kind", ("llm", "human"), pooled, kinds.with_kinds(comparison).formula, notes
        )
    except Unsupported as reason:
        yield Compared("source_kind", "llm", "human", note=str(reason))


def _of_conditions(comparison: Comparison, frame: pd.DataFrame) -> Iterator[Compared]:
    try:
        found = effects(comparison, frame)
    except Unsupported as reason:
        for versus, level in combinations(rated_cells(named(frame)), 2):
            yield Compared(
                "condition", level, versus, unit=_UNITS[comparison.family], note=str(reason)
            )
        return
    formula = comparison.models.fits[found.model].formula if found.model else None
    rows = [
        _row("condition", (row.level, row.versus), row, formula, found.cautions)
        for row in found.contrasts
    ]
    for row in found.interactions:
        gap = f"{row.within} - {found.baseline} under"
        compared = f"{gap} {row.level}", f"{gap} {row.versus}"
        rows.append(_row(INTERACTION, compared, row, formula, found.cautions))
    yield from (replace(row, unit=_UNITS[found.family]) for row in rows)


def _row(
    term: str,
    compared: tuple[str, str],
    contrast: Contrast | Effect | Bounded,
    formula: str | None,
    notes: list[str],
) -> Compared:
    return Compared(
        term,
        *compared,
        contrast.estimate,
        contrast.std_error,
        contrast.conf_low,
        contrast.conf_high,
        contrast.p_value,
        contrast.p_adjusted,
        formula=formula,
        df=contrast.df or inf,
        note=" ".join([contrast.note, *notes]).strip(),
    )
