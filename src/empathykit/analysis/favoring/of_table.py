"""`self_favoring`: the tests on a table of ratings or of comparisons, without the report."""

from collections.abc import Mapping, Sequence
from os import PathLike

import pandas as pd
from pydantic import ValidationError

from empathykit.analysis.choices.favoring import ChoiceJudges
from empathykit.analysis.choices.reading import choices_in, has_choices
from empathykit.analysis.choices.table import Choices
from empathykit.analysis.design import family_of
from empathykit.analysis.favoring.judges import TESTS, Judges
from empathykit.analysis.favoring.table import Variant
from empathykit.analysis.plans import resolved
from empathykit.analysis.ratings import Reading, ratings_in
from empathykit.analysis.ratings.long import table_of
from empathykit.errors import EmpathyKitError
from empathykit.io.tables import Table
from empathykit.study.settings import require_name
from empathykit.study.settings.plan import Plan


def self_favoring(
    ratings: pd.DataFrame | str | PathLike[str],
    *,
    tests: Sequence[str] = TESTS,
    length: bool = False,
    by_emotion: bool = False,
    own_models: Mapping[str, Sequence[str]] | None = None,
    families: Mapping[str, Sequence[str]] | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: Mapping[str, str | Sequence[str]] | None = None,
    codes: Mapping[str, str] | None = None,
    missing: Sequence[str] | None = None,
    headings: Sequence[str] | None = None,
    scale: str | None = None,
    judges: Sequence[str] | None = None,
    humans: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Test each LLM judge for favour toward LLM responses, and toward its own model's.

    Every result is relative. It cannot say which of the evaluators is the biased one.

    Args:
        ratings: The ratings table, or a file that holds it: rater, rater_kind, item, source,
            source_kind and rating, and optionally emotion and words. A table of comparisons has
            first, second and choice in place of source and rating.
        tests: Any of "interaction", "adjusted" and "own_model".
        length: Compare responses of equal length. Needs `words`.
        by_emotion: Give a row for each emotion. Needs `emotion`.
        own_models: A judge's name -> the sources that are its model. By default that is the
            source of the same name.
        families: A family's name -> its sources and judges.
        columns, where, codes, missing, headings, scale, judges, humans: How to read the table, as
            the options of `report --ratings` say it.

    Returns:
        A row for each judge and test, with judge, test, estimate, std_error, p_value and note
        first. A positive estimate is favour. A test that the design cannot support has no
        estimate, and its note says why.
    """
    reading = Reading(columns, where, codes, scale, missing, headings, judges, humans)
    cells = table_of(ratings, reading)
    read = _only(cells, reading) if has_choices(cells, reading) else ratings_in(cells, reading)
    if not read.judges:
        raise EmpathyKitError(
            "The table has no judge's ratings or choices. Mark them with 'llm' in a rater_kind "
            "column."
        )
    wanted = [require_name(t, TESTS, f"There is no test '{t}'.") for t in _listed(tests)]
    try:
        plan = Plan(
            baseline=read.sources[0],
            own_models={name: _listed(names) for name, names in (own_models or {}).items()},
            families={name: _listed(members) for name, members in (families or {}).items()},
        )
    except ValidationError as error:
        raise EmpathyKitError(f"own_models or families: {error.errors()[0]['msg']}") from None
    plan = resolved(plan, read.sources, read.judges, "own_models or families")
    if isinstance(read, Choices):
        table = ChoiceJudges(read, plan).test(Variant(length, by_emotion), wanted)
    else:
        tested = Judges(read.as_merit(read.in_order()), plan, family_of(read))
        table = tested.test(Variant(length, by_emotion), wanted)
    return table.assign(note=[" ".join([note, *read.notes]).strip() for note in table["note"]])


def _only(cells: Table, reading: Reading) -> Choices:
    choices, *others = choices_in(cells, reading)
    if others:
        raise EmpathyKitError(
            f"{cells.name} has several dimensions, which must not be pooled. Give the rows of one "
            "at a time."
        )
    return choices


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))
