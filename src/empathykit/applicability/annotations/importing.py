"""`import` of people's labels of whether queries call for empathy: all of a file, or none of it."""

import hashlib
import io
import secrets
import zipfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from empathykit.applicability.annotations.labelling import Labelling
from empathykit.applicability.annotations.layouts import dimension_in
from empathykit.applicability.annotations.queries import new_to
from empathykit.applicability.annotations.reading import Given, LabelReader
from empathykit.applicability.framework import APPLICABLE, NOT_APPLICABLE, label
from empathykit.applicability.records import Label, LabelStore
from empathykit.errors import EmpathyKitError, listing
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.opening import parts_in, sheets_in
from empathykit.evaluation.importing.request import Request
from empathykit.evaluation.importing.sheet import Sheet
from empathykit.evaluation.importing.stage import Imported, before_storing, storing, without_ids
from empathykit.io import files
from empathykit.io.tables import Table, fold
from empathykit.io.tables.parsing import is_workbook
from empathykit.progress import say
from empathykit.study.records import Batch, digest
from empathykit.study.settings import Settings
from empathykit.study.settings.importing import Import
from empathykit.study.settings.rubric import Rubric
from empathykit.study.store import Store
from empathykit.study.store.pseudonyms import Pseudonyms

_WORDS = {fold(APPLICABLE), fold(NOT_APPLICABLE)}


def import_labels(
    settings: Settings, store: Store, request: Request, preview: bool
) -> Imported | None:
    """None if the file holds no such labels. Unless it is a `preview`, hold the write lock."""
    parts = parts_in(request.path)
    on_scale = {fold(name) for scale in settings.rubric.scales.values() for name in scale}
    coded = {fold(meaning) for meaning in (request.codes or {}).values()}
    is_declared = bool(coded & _WORDS - on_scale)
    if not is_declared and (coded or not any(_mentions_a_label(data) for _, data in parts)):
        return None
    contents = store.load()
    scale = Rubric.of_one("", [NOT_APPLICABLE, APPLICABLE])
    with before_storing():
        sheets = list(sheets_in(parts, Import(), Vocabulary(contents, scale, Import())))
        if not is_declared and not any(_holds_labels(sheet.table, on_scale) for sheet in sheets):
            return None
        extras = (request.where, request.source, request.design, request.prolific, request.versions)
        if any((*extras, request.missing, request.skip)) or request.columns.keys() - {
            "rater",
            "item",
        }:
            raise EmpathyKitError(
                f"{request.path} holds applicability labels, which take only --codes, --preview, "
                "--column rater=NAME and --column item=NAME."
            )
        reader = LabelReader(Labelling(store, contents), request)
        for sheet in sheets:
            reader.read(sheet)
    sha256 = hashlib.sha256(b"".join(data for _, data in parts)).hexdigest()
    is_seen = any(batch.details.get("sha256") == sha256 for batch in contents.imports)
    pseudonyms = Pseudonyms(store, contents, create=not preview)
    return _merge(store, reader, sheets, pseudonyms, sha256, is_seen, preview)


def _mentions_a_label(data: bytes) -> bool:
    """Spares a large file of ratings from being parsed twice."""
    if is_workbook(data):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as book:
            if sum(member.file_size for member in book.infolist()) <= files.MAX_BYTES:
                data = b"".join(map(book.read, book.namelist()))
    return b"applicable" in data.translate(None, b"\0").lower()


def _holds_labels(table: Table, on_scale: set[str]) -> bool:
    """A question in a survey of ratings may offer "Not applicable" too, but never its opposite."""
    columns = [
        {fold(c) for c in set(cells) if len(c) < 80} for cells in zip(*table.rows, strict=True)
    ]
    has_labels = fold(APPLICABLE) not in on_scale and any(
        fold(APPLICABLE) in cells
        or (dimension_in(title) and cells - {""} == {fold(NOT_APPLICABLE)})
        for title, cells in zip(table.header, columns, strict=True)
    )
    words = {name for name in on_scale if not name.isdigit()}
    has_ratings = table.find(["source"]) is not None and table.find(["rating"]) is not None
    if has_labels and (
        has_ratings or any(cells & words and cells <= words | {""} for cells in columns)
    ):
        say(f"{table.name} is read as ratings. Import its applicability labels as a file apart.")
        return False
    return has_labels


def _merge(
    store: Store,
    reader: LabelReader,
    sheets: Sequence[Sheet],
    pseudonyms: Pseudonyms,
    sha256: str,
    is_seen: bool,
    preview: bool,
) -> Imported:
    """A person's first label of a query stands. Repeats are stored too, in case it is undone."""
    batch_id, barred, path = secrets.token_hex(10), pseudonyms.withdrawn(), reader.request.path
    standing = {record.id: record for record in reader.labelling.records}
    records, kept, new, skipped = [], [], 0, Counter[str]()
    for given in reader.given:
        rater = pseudonyms.of(given.person)
        if barred and pseudonyms.mark(rater) in barred:
            skipped["the participant withdrew"] += 1
            continue
        record = _record(given, rater, batch_id)
        first = standing.setdefault(record.id, record)
        records.append(record)
        kept.append(given)
        if first is record:
            new += 1
        elif (first.applicable, first.cues) == (record.applicable, record.cues):
            skipped["given already"] += 1
        else:
            skipped["differs from this person's first label, which stands (see --undo)"] += 1
    queries = new_to(reader.labelling, [given.query for given in kept], path)

    layout = listing(dict.fromkeys(sheet.platform for sheet in sheets))
    counts = (reader.rows, reader.rows - reader.dropped.total(), new, dict(reader.dropped))
    if records and not preview and (new or not is_seen):
        details = dict(zip(("rows", "kept", "new", "dropped"), counts, strict=True))
        key = {"key_check": pseudonyms.key_check}
        batch = Batch(
            id=batch_id,
            kind="import",
            origin=without_ids(path.absolute().name, {given.person for given in reader.given}),
            details=details | {"layout": layout, "sha256": sha256, "unit": "labels"} | key,
        )
        pseudonyms.remember({given.person for given in kept}, {})
        with storing(store, batch):
            LabelStore(store).labels.append_all(records)
            if queries:
                LabelStore(store).queries.append_all(replace(q, batch=batch_id) for q in queries)
    people = listing(dict.fromkeys(given.person for given in kept))
    notes = [f"Labelled by: {people}."] if kept else []
    if queries:
        notes.append(f"Queries that are new to the study: {len(queries):,}.")
    shown: list[tuple[str, ...]] = [
        (g.person, g.query.name, g.dimension, label(g.applicable)) for g in kept if preview
    ]
    return Imported(str(path), layout, *counts, dict(skipped), notes, shown, unit="labels")


def _record(given: Given, rater: str, batch: str) -> Label:
    return Label(
        id=digest("label", rater, given.query.id, given.dimension),
        item=given.query.id,
        source=rater,
        kind="human",
        dimension=given.dimension,
        applicable=given.applicable,
        cues=given.cues,
        batch=batch,
    )
