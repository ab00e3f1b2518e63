"""Reads everything that one import names, and checks it against the study. Nothing is stored."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing import raters
from empathykit.evaluation.importing.coded import Coded, read_coded, require_same
from empathykit.evaluation.importing.design_file import read_design, with_design
from empathykit.evaluation.importing.extras import Checks, Questionnaire
from empathykit.evaluation.importing.factors import Factors, Meanings
from empathykit.evaluation.importing.layout.columns import Column, describe
from empathykit.evaluation.importing.layout.dimensions import LayOut, lay_out_rubric
from empathykit.evaluation.importing.layout.pairs import (
    ONLY_IN_PAIRS,
    as_table_of_choices,
    lay_out_pairs,
    with_choice_column,
)
from empathykit.evaluation.importing.layout.repeats import require_one_question
from empathykit.evaluation.importing.layout.slots import Layout, lay_out, lay_out_coded
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, segments
from empathykit.evaluation.importing.opening import parts_in, sheets_in
from empathykit.evaluation.importing.pairs import PairReader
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
from empathykit.evaluation.importing.sheet import SET_ASIDE, WITHDREW, Sheet
from empathykit.evaluation.importing.statuses import require_no_practice, with_statuses
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled, quoted
from empathykit.evaluation.importing.versions import Key, replies_in, responses_seen, shown_for
from empathykit.io.tables import Table
from empathykit.io.tables.cells import FALSE, id_key
from empathykit.io.tables.choices import PAIR_ROLES
from empathykit.io.tables.filters import Filter, filters_of
from empathykit.progress import counted
from empathykit.study.records import Pair, Response
from empathykit.study.settings import IMPORT, Settings, require_name
from empathykit.study.settings.importing import Columns, Import
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store.contents import Contents
from empathykit.study.store.submissions import PROLIFIC


@dataclass
class Reading:
    ratings: SheetRatings = field(default_factory=SheetRatings)
    rated: set[tuple[str, str]] = field(default_factory=set)  # item and source, in sound work
    responses: dict[Key, Response | Pair] = field(default_factory=dict)
    prolific: list[PersonWork | None] = field(default_factory=list)  # one for each row
    platforms: Counter[str] = field(default_factory=Counter)  # -> files
    columns: dict[str, str] = field(default_factory=dict)  # role -> where it is
    codes: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sha256: str = ""
    unused: dict[str, None] = field(default_factory=dict)  # headings, in order
    filters: dict[Filter, EmpathyKitError | None] = field(default_factory=dict)  # if it is idle

    def in_words(self, rubric: Rubric) -> list[str]:
        """What was understood."""
        if not self.columns:
            return []
        works = [w for w in self.ratings.works.values() if w.given and w.status not in SET_ASIDE]
        raters = {work.participant.casefold() for work in works}
        items = {item for item, _ in self.rated}
        sources = sorted({source for _, source in self.rated})
        scales = dict.fromkeys(str(d.slider or " < ".join(d.labels)) for d in rubric.dimensions)
        scale = "" if "choice" in self.columns else f"Scale: {'; '.join(scales)}. "
        lines = [
            "Columns: " + "; ".join(f"{role} = {at}" for role, at in self.columns.items()),
            f"{scale}Raters: {len(raters):,}. Items: {len(items):,}. "
            f"Sources: {len(sources):,} ({listing(sources)}).",
        ]
        if self.codes:
            lines.append("Codes: " + ", ".join(f"{c} = {to}" for c, to in self.codes.items()))
        if self.missing:
            lines.append(f"No answer: {listing(self.missing)}.")
        if self.unused:
            lines.append(f"Columns not used: {quoted(self.unused, 20)}.")
        return lines


def read_export(request: Request, settings: Settings, contents: Contents) -> Reading:
    contents.first_items()  # a study without prompts has nothing to rate
    contents.require_rubric(settings.rubric)
    options = request.over(settings.importing, settings.rubric)
    vocabulary = Vocabulary(contents, settings.rubric, options)
    _require_design(request, options, vocabulary.of_pairs)
    meanings = Meanings(settings, contents, options, request.condition)
    if request.source is not None:
        problem = f"--source {request.source}: the study has no such source."
        request = replace(request, source=require_name(request.source, vocabulary.sources, problem))
    design = read_design(request.design, vocabulary, options.attention) if request.design else None

    reading, content = Reading(codes=options.codes, missing=options.missing), hashlib.sha256()
    shown: list[Response] = []  # those that a pack's codes name
    for path in filter(None, (request.path, request.prolific)):
        parts = parts_in(path)
        for _, data in parts:
            content.update(data)
        sheets = list(sheets_in(parts, options, vocabulary))
        if [name.casefold() for name in options.columns.rater] == [FILE]:
            sheets = raters.named_by_file(sheets)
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
                _read_sheet(
                    coded.sheet, request, options, vocabulary, meanings, None, reading, coded
                )
            else:
                _read_sheet(sheet, request, options, vocabulary, meanings, design, reading)
    reading.sha256 = content.hexdigest()
    if vocabulary.scales.took_numbers:
        reading.notes.insert(0, vocabulary.scales.numbers_in_words())
    _require_effect(request, reading, vocabulary)
    works = reading.ratings.works.values()
    if not options.columns.rater:
        reading.notes += raters.require_one_installation(
            works, reading.platforms, settings, contents
        )
    reading.notes = list(dict.fromkeys([*reading.notes, *raters.named_like_models(works)]))

    keys = {each.key for work in works if work.status not in SET_ASIDE for each in work.given}
    reading.rated = rated = {reply for key in keys for reply in replies_in(key)}
    versions = {*request.versions, *(response.recipe for response in shown if response.recipe)}
    seen = responses_seen(contents, rated, versions)
    require_same(shown, seen, request.path)
    for key, place in reading.ratings.first_seen.items():
        for item, source in replies_in(key):
            if key in keys and (item, source) not in seen:
                raise EmpathyKitError(
                    f"{place}: the study has no response from '{source}' to '{item}'. "
                    "Check that the ratings belong to this study."
                )
    for source in sorted({source for _, source in rated}.intersection(contents.retired)):
        reading.notes.append(
            f"Note: the ratings of {source}, which is retired, are kept but do not count."
        )
    reading.responses = shown_for(reading.ratings.first_seen, contents.responses | seen)
    return reading


def _require_design(request: Request, options: Import, of_pairs: bool) -> None:
    if not of_pairs and (role := next(filter(options.columns.of, PAIR_ROLES), None)):
        raise EmpathyKitError(f"A '{role}' column belongs to choices, and {ONLY_IN_PAIRS}")
    if of_pairs and (request.source or options.columns.source):
        raise EmpathyKitError(
            "The study compares pairs, so a choice has two sources. In place of one source, name "
            "their columns with --column first=NAME --column second=NAME."
        )


def _require_effect(request: Request, reading: Reading, vocabulary: Vocabulary) -> None:
    """An option that leaves nothing out of any file was probably mistyped."""
    if request.where and (idle := next(filter(None, reading.filters.values()), None)):
        raise idle
    if unmatched := [name for name in request.skip if name not in vocabulary.skipped]:
        raise EmpathyKitError(
            f"--skip {unmatched[0]}: no rated item, source or column of {request.path} is called "
            "that. Correct it, or leave the option out."
        )


def _read_sheet(
    sheet: Sheet,
    request: Request,
    options: Import,
    vocabulary: Vocabulary,
    meanings: Meanings,
    design: Table | None,
    reading: Reading,
    coded: Coded | None = None,
) -> None:
    if vocabulary.of_pairs and not options.columns.choice:
        sheet = with_choice_column(sheet)
    ratings, header = reading.ratings, sheet.table.header
    finder = Finder(sheet.table, describe(sheet, (), vocabulary), reading.notes)
    filters = [
        (each, column.at)
        for each in filters_of(options.where)
        for column in finder.find([each.column], is_saved=not request.where)
    ]
    skipped = {
        column.at
        for column in (finder.columns if options.skip else ())
        if vocabulary.is_skipped(column.title, *segments(f"{column.title}|{column.text}"))
    }
    chosen = {column for each, column in filters if each.comparison == "="}
    sheet = with_statuses(replace(sheet, hidden=sheet.hidden | skipped), chosen)
    if options.keep_unfinished and sheet.work:
        work = [
            w._replace(status="submitted") if w.status == "unfinished" else w for w in sheet.work
        ]
        sheet = replace(sheet, work=work)
    if coded and coded.withdrawn:
        work = list(sheet.work or ())
        for row in coded.withdrawn:
            work[row] = work[row]._replace(status=WITHDREW)
        sheet = replace(sheet, work=work)
    rows = _rows_to_read(sheet, filters, reading)
    _refuse_machine_ratings(sheet.table, rows)
    sound = [row for row in rows if sheet.work_in(row).status not in SET_ASIDE]
    if design:
        sheet = with_design(sheet, sound, design, vocabulary)
    # Rejected work is looked at only when there is nothing else: it may hold anything.
    columns = [c for c in describe(sheet, sound or rows, vocabulary) if c.at not in skipped]

    finder = Finder(sheet.table, columns, reading.notes)
    is_headed = [name.casefold() for name in options.columns.rater] == [HEADING]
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
    for role in declared.keys() & {"rating", "choice", *options.dimensions}:
        declared[role] = [c for c in declared[role] if c not in checks.columns]
    numbered_in_order(declared, options)
    factors = Factors(sheet, columns, declared, meanings, vocabulary)
    apart.update(factors.conditions, factors.guesses)
    pool = [column for column in columns if column not in apart]

    reading.platforms[sheet.platform] += 1
    if rows:
        if coded:
            checks.expect(coded.checks, coded.slider)
            layout = lay_out_coded(sheet, coded.pairs, pool, declared)
            factors.pair_coded(layout.slots, coded.conditions, coded.guesses)
            apart.update(factors.guesses)
        else:
            # A choice's sources are put in afterwards, so any name will do until then.
            source = "either" if vocabulary.of_pairs else request.source
            of_one = partial(lay_out, sheet, sound or rows, vocabulary, source, is_headed)
            layout = _layout(sheet, pool, declared, vocabulary, of_one)
            factors.pair(layout.slots)
        timer = seconds[0].at if len(seconds) == 1 else None
        reader = (PairReader if vocabulary.of_pairs else RowReader)(
            sheet,
            layout.slots,
            vocabulary,
            factors,
            checks,
            teq,
            timer,
            request.source,
            ratings,
            bool(options.skip),
        )
        for row in counted(rows, "Reading rows"):
            reader.read(row)
        require_one_question(sheet, layout.slots, reader.started, ratings.rows)
        used = {p for slot in layout.slots for p in (*slot, *slot.raters) if isinstance(p, int)}
        used.update(column.at for column in apart if column not in declared.get("rating", ()))
        used.update(sheet.hidden, (column for _, column in filters))
        unused = [c.at for c in columns if c.at not in used and c.sample and c.at < len(header)]
        if not sheet.is_survey and unused:
            given = (each.row - ratings.rows for w in reader.started for each in w.given)
            require_no_practice(sheet.table, list(given), unused)
        reading.unused |= dict.fromkeys(header[at] or f"column {at + 1}" for at in unused)
        by_key = {"source": design.name} if design and vocabulary.key else {}
        found_in = layout.columns | by_key | factors.in_words() | _extras(checks, teq)
        reading.columns = reading.columns or found_in
        reading.notes += [*sheet.notes, *layout.notes, *factors.notes(sound or rows), *teq.notes]
        reading.notes += [
            f"The attention check '{check}', in {IMPORT}, is not in this file."
            for check in sorted(checks.unseen)
        ]
    ratings.rows += len(sheet.table.rows)


def _layout(
    sheet: Sheet,
    pool: list[Column],
    declared: dict[str, list[Column]],
    vocabulary: Vocabulary,
    of_one: LayOut,
) -> Layout:
    if vocabulary.of_pairs:
        return lay_out_pairs(sheet, pool, declared, vocabulary, of_one)
    try:
        if vocabulary.scales.rubric.plain:
            return of_one(pool, declared, None)
        return lay_out_rubric(sheet, pool, declared, vocabulary, of_one)
    except EmpathyKitError:
        if as_table_of_choices(sheet) and not any(c.share(vocabulary.is_word) for c in pool):
            raise EmpathyKitError(
                f"{sheet.table.name} holds choices between two replies, and {ONLY_IN_PAIRS}"
            ) from None
        raise


def _rows_to_read(
    sheet: Sheet, filters: Sequence[tuple[Filter, int]], reading: Reading
) -> Sequence[int]:
    """Those that neither the platform nor a filter drops."""
    table, dropped = sheet.table, reading.ratings.dropped
    rows: Sequence[int] = range(len(table.rows))
    if work := sheet.work:
        dropped.update(filter(None, (each.dropped for each in work)))
        rows = [row for row in rows if not work[row].dropped]
    for each, column in filters:
        if each.comparison != "!=" or each.named_cells(table, column):
            reading.filters[each] = None
        else:
            reading.filters.setdefault(each, each.never(table, column))
        kept = each.kept(table, column, rows)
        dropped[f"left out by the filter on {table.header[column]}"] += len(rows) - len(kept)
        rows = kept
    return rows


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
            if (cell := table.rows[at][column].casefold()) and id_key(cell) not in allowed:
                raise Unsettled(
                    f"{table.place(at, column)}: this rating is not a person's, and `import` "
                    f"takes only people's. Remove such rows, or filter on {name} with --where. "
                    "`empathykit report --ratings` reads judges' rows too.",
                    [Remedy("only people's ratings are wanted", where={f"{name} !=": [cell]})],
                )
