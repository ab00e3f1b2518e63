"""Opens what the user named, and tells by its content which platform wrote it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.platforms import (
    label_studio,
    mturk,
    nested,
    potato,
    prolific,
    qualtrics,
    trials,
)
from empathykit.evaluation.importing.sheet import Sheet, table_of, text_of
from empathykit.io.archives import Part, parts_of
from empathykit.io.tables import Table, fold, parse_table
from empathykit.io.tables.choices import CHOICE_HEADINGS, PAIR_ROLES
from empathykit.io.tables.parsing import json_values
from empathykit.io.tables.roles import EXPORT_NAMES
from empathykit.study.settings.importing import Import
from empathykit.study.store.submissions import PROLIFIC

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
_HEADINGS = (*qualtrics.HEADINGS, *mturk.HEADINGS, *prolific.HEADINGS, *trials.HEADINGS)
_TIMESTAMP = {
    *("timestamp", "zeitstempel", "horodateur", "marcatemporal", "carimbodedatahora"),
    *("informazionicronologiche", "tijdstempel", "sygnaturaczasowa", "タイムスタンプ", "时间戳记"),
}
_FORMS_TIME = re.compile(r"\d{4}/\d\d/\d\d \d+:\d\d:\d\d ")


def parts_in(path: Path) -> list[Part]:
    if parts := parts_of(path, _SUFFIXES):
        return parts
    raise EmpathyKitError(f"{path} holds no CSV, TSV, XLSX or JSON file. Name the export itself.")


def sheets_in(parts: list[Part], options: Import, vocabulary: Vocabulary) -> Iterator[Sheet]:
    expected = [name for names in EXPORT_NAMES.values() for name in names]
    expected += [name for role in (*EXPORT_NAMES, *PAIR_ROLES) for name in options.columns.of(role)]
    expected += CHOICE_HEADINGS
    rubric = vocabulary.scales.rubric
    expected += [] if rubric.plain else ["dimension", *rubric.scales]
    for name, data in parts:
        if records := _json_records(name, data):
            if label_studio.is_nested(records):
                yield label_studio.read_nested(records, name)
                continue
            if potato.is_nested(records):
                yield potato.read_nested(records, name)
                continue
            rows = [{key: text_of(value) for key, value in record.items()} for record in records]
            table = table_of(name, rows, [f"record {at}" for at in range(1, len(rows) + 1)])
        else:
            table = parse_table(data, name, [*expected, *_HEADINGS], qualtrics.ANCHORS)
        yield _recognised(table, options, vocabulary)


def _json_records(name: str, data: bytes) -> list[dict[str, Any]] | None:
    """The objects in a JSON or JSON Lines file; None for any other file."""
    if (values := json_values(data, name)) is None:
        return None
    for _ in range(2):  # a list of records, or a list of each participant's list
        values = [inner for v in values for inner in (v if isinstance(v, list) else [v])]
    if len(values) == 1 and isinstance(values[0], dict) and len(values[0]) == 1:
        (inner,) = values[0].values()  # as in {"trials": [...]}
        values = inner if isinstance(inner, list) else values
    if not values or not all(isinstance(value, dict) for value in values) or not any(values):
        raise EmpathyKitError(f"{name} is JSON, but not a list of records. Export the file again.")
    return values


def _recognised(table: Table, options: Import, vocabulary: Vocabulary) -> Sheet:
    if qualtrics.is_export(table, vocabulary):
        return qualtrics.read(table, vocabulary)
    if mturk.is_export(table):
        return mturk.read(table, vocabulary)
    if prolific.is_export(table, vocabulary):
        return Sheet(PROLIFIC, table)
    if label_studio.is_flat(table):
        return label_studio.read_flat(table)
    if potato.is_flat(table):
        return potato.read_flat(table)
    if trials.is_jspsych(table):
        return trials.read_jspsych(table)
    if trials.is_gorilla(table):
        return trials.read_gorilla(table, bool(options.where))
    is_stamped = fold(table.header[0]) in _TIMESTAMP or _FORMS_TIME.match(table.rows[0][0])
    if is_stamped and any(" " in title for title in table.header[1:]):  # questions, not names
        return Sheet("Google Forms", table, hidden=frozenset([0]), is_survey=True)
    if nested.is_nested(table, vocabulary):
        return nested.read(table, vocabulary)
    return Sheet("table", table)
