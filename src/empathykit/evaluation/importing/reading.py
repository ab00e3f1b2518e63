"""Reads everything that one import names, and checks it against the study. Nothing is stored."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath

from empathykit.errors import EmpathyKitError, suggest
from empathykit.evaluation.importing.coded import Coded, read_coded, require_same
from empathykit.evaluation.importing.design_file import read_design, with_design
from empathykit.evaluation.importing.extras import Checks, Questionnaire
from empathykit.evaluation.importing.layout.columns import Column, describe, matches
from empathykit.evaluation.importing.layout.dimensions import lay_out_rubric
from empathykit.evaluation.importing.layout.repeats import require_one_question
from empathykit.evaluation.importing.layout.slots import lay_out, lay_out_coded
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.opening import parts_in, sheets_in
from empathykit.evaluation.importing.participants import PersonWork
from empathykit.evaluation.importing.platforms import prolific, trials
from empathykit.evaluation.importing.request import (
    FILE,
    HEADING,
    Finder,
    Request,
    numbered_in_order,
)
from empathykit.evaluation.importing.rows import RowReader, SheetRatings
from empathykit.evaluation.importing.sheet import SET_ASIDE, Sheet, widened
from empathykit.evaluation.importing.versions import Key, responses_seen
from empathykit.io.tables import Table
from empathykit.io.tables.cells import FALSE, spelling
from empathykit.progress import counted
from empathykit.study.records import Response
from empathykit.study.settings import IMPORT, Settings, require_name
from empathykit.study.settings.importing import Columns, Import
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import PROLIFIC


@dataclass
class Reading:
    ratings: SheetRatings = field(default_factory=SheetRatings)
    responses: dict[Key, Response] = field(default_factory=dict)
    prolific: list[PersonWork | None] = field(default_factory=list)  # one for each row
    platforms: Counter[str] = field(default_factory=Counter)  # -> files
    columns: dict[str, str] = field(default_factory=dict)  # role -> where it is
    codes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sha256: str = ""


def read_export(request: Request, settings: Settings, contents: Contents) -> Reading:
    contents.first_items()  # a study without prompts has nothing to rate
    contents.require_rubric(settings.rubric)
    options = request.over(settings.importing, settings.rubric)
    vocabulary = Vocabulary(contents, settings.rubric, options)
    if request.source is not None:
        problem = f"--source {request.source}: the study has no such source."
        request = replace(request, source=require_name(request.source, contents.sources, problem))
    design = read_design(request.design, vocabulary, options.attention) if request.design else None

    reading, content = Reading(codes=options.codes), hashlib.sha256()
    shown: list[Response] = []  # those that a pack's codes name
    for path in filter(None, (request.path, request.prolific)):
        parts = parts_in(path)
        for _, data in parts:
            content.update(data)
        sheets = list(sheets_in(parts, options, vocabulary))
        for sheet, is_idle in zip(
            sheets, trials.without_rated_trials(sheets, vocabulary), strict=True
        ):
            if sheet.platform == PROLIFIC:
                reading.prolific += prolific.read(sheet.table)
            elif path is request.prolific:
                raise EmpathyKitError(
                    f"{sheet.table.name} is not Prolific's demographic export, which has "
                    "Participant id, Status and Time taken. Download it from the study's page."
                )
            elif is_idle:
                reading.ratings.rows += len(sheet.table.rows)
                reading.ratings.dropped["in a file with no rated trial"] += len(sheet.table.rows)
            elif coded := read_coded(sheet, settings, contents, request.codes is not None):
                shown += coded.responses.values()
                vocabulary.learn({c: (r.item, r.source) for c, r in coded.responses.items()})
                _read_sheet(coded.sheet, request, options, vocabulary, None, reading, coded)
            else:
                _read_sheet(sheet, request, options, vocabulary, design, reading)
    reading.sha256 = content.hexdigest()
    if vocabulary.scales.took_numbers:
        reading.notes.insert(0, vocabulary.scales.numbers_in_words())
    reading.notes = list(dict.fromkeys(reading.notes))

    works = reading.ratings.works.values()
    rated = {each[1] for work in works if work.status not in SET_ASIDE for each in work.given}
    versions = {*request.versions, *(response.recipe for response in shown if response.recipe)}
    reading.responses = responses_seen(contents, rated, versions)
    require_same(shown, reading.responses, request.path)
    for key, place in reading.ratings.first_seen.items():
        if key in rated and key not in reading.responses:
            raise EmpathyKitError(
                f"{place}: the study has no response from '{key[1]}' to '{key[0]}'. "
                "Check that the ratings belong to this study."
            )
    reading.responses = contents.responses | reading.responses
    return reading


def _read_sheet(
    sheet: Sheet,
    request: Request,
    options: Import,
    vocabulary: Vocabulary,
    design: Table | None,
    reading: Reading,
    coded: Coded | None = None,
) -> None:
    ratings, name = reading.ratings, sheet.table.name
    if options.keep_unfinished and sheet.work:
        work = [
            w._replace(status="submitted") if w.status == "unfinished" else w for w in sheet.work
        ]
        sheet = replace(sheet, work=work)
    who = [pattern.casefold() for pattern in options.columns.rater]
    if who == [FILE] and sheet.table.find([FILE]) is None:
        stem = PurePath(name.replace(": ", "/").removesuffix(".gz")).stem  # maybe in an archive
        sheet = replace(sheet, table=widened(sheet.table, [{FILE: stem}] * len(sheet.table.rows)))
    rows = _rows_to_read(sheet, request, options, vocabulary, reading)
    _refuse_machine_ratings(sheet.table, rows)
    sound = [row for row in rows if sheet.work_in(row).status not in SET_ASIDE]
    if design:
        sheet = with_design(sheet, sound, design)
    # Rejected work is looked at only when there is nothing else: it may hold anything.
    columns = describe(sheet, sound or rows, vocabulary)

    finder = Finder(sheet.table, columns, reading.notes)
    is_headed = who == [HEADING]
    declared = {
        role: found
        for role in (*Columns.model_fields, *options.dimensions)
        if not (role == "rater" and is_headed)
        and (found := finder.find(options.named(role), role not in request.columns))
    }
    checks = Checks(sheet.table, columns, options, vocabulary)
    teq = Questionnaire(sheet.table, columns, declared.pop("teq", []), options)
    seconds = declared.pop("seconds", None) or [c for c in columns if c.stem == "seconds"]
    apart = set(checks.columns).union(teq.columns, seconds, *declared.values())
    for role in declared.keys() & {"rating", *options.dimensions}:
        declared[role] = [c for c in declared[role] if c not in checks.columns]
    numbered_in_order(declared, options)
    pool = [column for column in columns if column not in apart]

    reading.platforms[sheet.platform] += 1
    if rows:
        if coded:
            checks.expect(coded.checks)
            layout = lay_out_coded(sheet, coded.pairs, pool, declared)
        else:
            of_one = partial(lay_out, sheet, sound or rows, vocabulary, request.source, is_headed)
            if vocabulary.scales.rubric.plain:
                layout = of_one(pool, declared)
            else:
                layout = lay_out_rubric(sheet, pool, declared, vocabulary, of_one)
        timer = seconds[0].at if len(seconds) == 1 else None
        reader = RowReader(
            sheet, layout.slots, vocabulary, checks, teq, timer, request.source, ratings
        )
        for row in counted(rows, "Reading rows"):
            reader.read(row)
        require_one_question(sheet, layout.slots, reader.started, ratings.rows)
        reading.columns = reading.columns or layout.columns | _extras(checks, teq)
        reading.notes += [*sheet.notes, *layout.notes, *teq.notes]
        reading.notes += [
            f"The attention check '{check}', in {IMPORT}, is not in this file."
            for check in sorted(checks.unseen)
        ]
    ratings.rows += len(sheet.table.rows)


def _rows_to_read(
    sheet: Sheet, request: Request, options: Import, vocabulary: Vocabulary, reading: Reading
) -> Sequence[int]:
    """Those that neither the platform nor the row filter drops."""
    table, dropped = sheet.table, reading.ratings.dropped
    rows: Sequence[int] = range(len(table.rows))
    if work := sheet.work:
        dropped.update(filter(None, (each.dropped for each in work)))
        rows = [row for row in rows if not work[row].dropped]
    for name, values in options.where.items():
        finder = Finder(table, describe(sheet, (), vocabulary), reading.notes)
        for column in finder.find([name], is_saved=not request.where):
            wanted = _wanted(table, column, values)
            kept = [row for row in rows if table.rows[row][column.at] in wanted]
            dropped[f"left out by the filter on {column.title}"] += len(rows) - len(kept)
            rows = kept
    return rows


def _wanted(table: Table, column: Column, values: Sequence[str]) -> set[str]:
    cells = {row[column.at] for row in table.rows} - {""}
    found = {c for c in cells for v in values if spelling(c) == spelling(v) or matches(v, c)}
    if not found:
        raise EmpathyKitError(
            f"{table.name}: the filter keeps no row, since '{column.title}' is never "
            f"{' or '.join(values)}. {suggest(values[0], sorted(cells)[:1000])}"
        )
    return found


def _extras(checks: Checks, teq: Questionnaire) -> dict[str, str]:
    found = {"attention": " and ".join(column.title[:80] for column in checks.columns)}
    if teq.scored:
        found["teq"] = f"{teq.scored[0].title[:80]} ... {teq.scored[-1].title[:80]}"
    return {role: titles for role, titles in found.items() if titles}


def _refuse_machine_ratings(table: Table, rows: Sequence[int]) -> None:
    """A table that `export` wrote may hold judges' or simulated ratings; they are not people's."""
    for name, allowed in (("rater_kind", {"human"}), ("simulated", FALSE)):
        if (column := table.find([name])) is None:
            continue
        for at in rows:
            if (cell := table.rows[at][column].casefold()) and cell not in allowed:
                raise EmpathyKitError(
                    f"{table.place(at, column)}: this rating is not a person's, and `import` "
                    f"takes only people's. Remove such rows, or filter on {name} with --where."
                )
