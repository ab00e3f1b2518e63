"""`compare`: the report's main contrasts, without the report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from math import inf
from os import PathLike

import pandas as pd

from empathykit.analysis import contrasts, kinds
from empathykit.analysis.comparison import Contrast, comparison_of
from empathykit.analysis.design import Unsupported, family_of
from empathykit.analysis.plans import plan_for_table
from empathykit.analysis.ratings import Ratings, Reading, dimensions_in
from empathykit.errors import EmpathyKitError
from empathykit.stats import Fit
from empathykit.study.records import PLAIN
from empathykit.study.settings.plan import Plan


@dataclass(frozen=True)
class _Row:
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
) -> pd.DataFrame:
    """Compare each source with the baseline, and all LLMs with all human sources.

    The model follows the design that the table shows, as in the report.

    Args:
        table: The ratings table, or a file that holds it: rater, item, source and rating, and
            optionally rater_kind, source_kind, emotion and dimension.
        baseline: The source that the others are compared with. By default the human one.
        columns, where, codes, missing, headings, scale, judges, humans: How to read the table, as
            the options of `report --ratings` say it.

    Returns:
        A row for each evaluator ("people" or a judge), dimension and contrast. `term` is "source",
        or "source_kind" for the pooled one, and `estimate` is `level` less `versus`. Intervals are
        95% and uncorrected; `p_adjusted` is corrected by Holm's method within a term. A contrast
        that the ratings cannot support has no estimate, and its `note` says why.

    Raises:
        EmpathyKitError: If the table is faulty, or supports no contrast at all.
    """
    reading = Reading(columns, where, codes, scale, missing, headings, judges, humans)
    parts = [part for part in dimensions_in(table, reading) if not part.in_order().empty]
    if not parts:
        raise EmpathyKitError("The table marks every rating as excluded. Correct that column.")
    plan = plan_for_table(
        Plan() if baseline is None else Plan(baseline=baseline), parts, "baseline"
    )
    found = pd.DataFrame(
        [
            {"evaluator": evaluator, "dimension": part.dimension or PLAIN, **vars(row)}
            | {"unit": "points" if part.continuous else "log odds"}
            for part in parts
            for evaluator, frame in _evaluators(part)
            for row in _rows(part, frame, plan)
        ],
        columns=["evaluator", "dimension", *(field.name for field in fields(_Row))],
    )
    if found["estimate"].isna().all():
        raise EmpathyKitError(f"The sources cannot be compared. {found['note'].iloc[0]}")
    return found.astype(dict.fromkeys(_NUMBERS, float))


def _evaluators(ratings: Ratings) -> Iterator[tuple[str, pd.DataFrame]]:
    frame = ratings.in_order()
    is_person = frame["rater_kind"] == "human"
    if is_person.any():
        yield "people", frame[is_person]
    for judge, rows in frame[~is_person].groupby("rater"):
        yield str(judge), rows


def _rows(ratings: Ratings, frame: pd.DataFrame, plan: Plan) -> Iterator[_Row]:
    family = family_of(ratings)
    comparison, notes = comparison_of(frame, ratings.sources, plan, family)
    try:
        found = {row.source: row for row in contrasts.odds(comparison)}
    except Unsupported as reason:
        found, notes = {}, [*notes, str(reason)]
    rated = set(frame["source"])
    for source in ratings.sources:
        if source in found:
            yield _row("source", found[source], comparison.main(), notes)
        elif source in rated and source != comparison.baseline:
            yield _Row("source", source, comparison.baseline, note=" ".join(notes))
    if not found:
        yield _Row("source_kind", "llm", "human", note=" ".join(notes))
        return
    try:
        pooled = kinds.llms_against_people(comparison)
        yield _row("source_kind", pooled, kinds.with_kinds(comparison), notes)
    except Unsupported as reason:
        yield _Row("source_kind", "llm", "human", note=str(reason))


def _row(term: str, contrast: Contrast, fit: Fit, notes: list[str]) -> _Row:
    return _Row(
        term,
        contrast.source,
        contrast.versus or "",
        contrast.estimate,
        contrast.std_error,
        contrast.conf_low,
        contrast.conf_high,
        contrast.p_value,
        contrast.p_adjusted,
        formula=fit.formula,
        df=contrast.df or inf,
        note=" ".join([contrast.note, *notes]).strip(),
    )
