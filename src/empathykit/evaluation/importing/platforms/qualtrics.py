"""Qualtrics exports: the current, 2016 and legacy layouts, with one to three header rows."""

import html
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import (
    Sheet,
    Work,
    cells_of,
    first_of,
    json_in,
    positions,
    rows_of,
    seconds_in,
    unknown_status,
)
from empathykit.io.tables import Table, fold, whole_number
from empathykit.io.tables.cells import FALSE, TRUE

_LEGACY = (
    *("ResponseID", "ResponseSet", "Name", "ExternalDataReference", "EmailAddress"),
    *("IPAddress", "Status", "StartDate", "EndDate", "Finished"),
)
_METADATA = (
    *_LEGACY,
    *("Progress", "Duration (in seconds)", "RecordedDate", "DistributionChannel", "UserLanguage"),
    *("RecipientLastName", "RecipientFirstName", "RecipientEmail", "ExternalReference"),
    *("LocationLatitude", "LocationLongitude", "LocationAccuracy", "STUDY_ID", "SESSION_ID"),
)
HEADINGS = ("StartDate", "EndDate", "ResponseId", "Finished", "V9", "V10")
TELLING = ("Finished", "Progress", "Duration (in seconds)", "RecordedDate", "StartDate", "EndDate")
_OLD_NAMES = {f"v{number}": name for number, name in enumerate(_LEGACY, 1)}
ANCHORS = (*HEADINGS, *_OLD_NAMES)  # the row under these is never the header

_SECOND_HEADER = [("status", "responsetype"), *((fold(name), fold(name)) for name in TELLING)]

PREVIEW, TEST_DATA = Work(dropped="survey preview"), Work(dropped="generated test data")

_BOOKKEEPING = re.compile(
    r"(First Click|Last Click|Page Submit|Click Count)$|_DO($|[_-])|^DO-", re.I
)
_IMPORT_ID = re.compile(r"""\{.*["']ImportId["']\s*:\s*["']([^"']*)""", re.I | re.S)
_UNANSWERED = -99

# A numeric status is a sum of flags: 1 preview, 2 test, 4 imported, 8 spam, 16 offline.
_FLAGS = {
    "preview": 1,
    "test": 2,
    "spam": 8,
    "ipaddress": 0,
    "normal": 0,
    "import": 4,
    "offline": 16,
}


def is_export(table: Table, vocabulary: Vocabulary) -> bool:
    """Any of its own columns may have been deleted, to make the file anonymous."""
    if _is_legacy(table) or _is_ids(table.rows[min(1, len(table.rows) - 1)]):
        return True
    standard = positions(table, ("StartDate", "EndDate", "ResponseId", "Finished"))
    return len(standard) >= 3 or _has_second_header(table, vocabulary)


def _has_second_header(table: Table, vocabulary: Vocabulary) -> bool:
    """Under a column of its own Qualtrics repeats the name, and above ratings the question."""
    if len(table.rows) < 2:
        return False
    columns = list(zip(table.header, *table.rows[:2], strict=True))
    echoes = sum(fold(title) == fold(text) != fold(cell) != "" for title, text, cell in columns)
    is_asked = any("?" in text[10:] and vocabulary.is_word(cell) for _, text, cell in columns)
    has_rating = any(vocabulary.rating(text) for _, text, _ in columns)
    pairs = {(fold(title), fold(text)) for title, text, _ in columns}
    is_standard = any(pair in pairs for pair in _SECOND_HEADER)
    return (echoes > 1 or is_asked or is_standard) and not has_rating


def _is_legacy(table: Table) -> bool:
    names = [fold(title) for title in table.header[:10]]
    if names == list(_OLD_NAMES) and any(row[0][:2] in ("R_", "r_") for row in table.rows[:2]):
        return True
    texts = zip(names, table.rows[0], strict=False)
    return any(name in _OLD_NAMES and fold(_OLD_NAMES[name]) == fold(text) for name, text in texts)


def _is_ids(row: list[str]) -> bool:
    return sum(bool(_IMPORT_ID.match(cell)) for cell in row[:4]) >= min(2, len(row))


def read(table: Table, vocabulary: Vocabulary) -> Sheet:
    if _is_legacy(table):
        renamed = [_OLD_NAMES.get(fold(title), title) for title in table.header[:10]]
        table = replace(table, header=[*renamed, *table.header[10:]])
    ids = next((row for row in table.rows[:2] if _is_ids(row)), None)
    first = table.rows[0]
    has_texts = _is_questions(table, ids) or _has_second_header(table, vocabulary)
    texts = first if has_texts and first is not ids else None
    body = [at for at, row in enumerate(table.rows) if row != ids and row != texts]
    if not body:
        raise EmpathyKitError(f"{table.name} has Qualtrics's header but no responses.")
    table = table.only(body)
    if not any(_UNANSWERED in slider for slider in vocabulary.scales.sliders.values()):
        table = table.with_cells(_answered)
    hidden = set(positions(table, _METADATA))
    hidden.update(at for at, title in enumerate(table.header) if _BOOKKEEPING.search(title))
    hidden.update(at for at, text in enumerate(texts or ()) if text.startswith("Timing"))
    return Sheet(
        "Qualtrics",
        table,
        _work(table),
        texts={at: _plain(text) for at, text in enumerate(texts or ())},
        hidden=frozenset(hidden),
        inputs=frozenset(at for at, cell in enumerate(ids or ()) if _is_typed(cell)),
        is_survey=True,
    )


def _is_questions(table: Table, ids: list[str] | None) -> bool:
    """Whether the row under the names is question text, in any language, and not a person."""
    if ids is not None:
        return True
    if any(fold(table.header[at]) == fold(table.rows[0][at]) for at in positions(table, _LEGACY)):
        return True
    dates = [table.rows[0][at] for at in positions(table, ("StartDate", "EndDate", "Progress"))]
    return any(dates) and not any(re.search(r"[\d#]", cell) for cell in dates)


def _is_typed(cell: str) -> bool:
    """The 2016 layout's cells have single quotes, and are not JSON."""
    parsed = json_in(cell)
    if isinstance(parsed, dict):
        return str(parsed.get("ImportId")).endswith("TEXT")
    return bool((found := _IMPORT_ID.match(cell)) and found[1].endswith("TEXT"))


def _answered(cell: str) -> str:
    is_negative = cell.startswith(("-", "\N{MINUS SIGN}"))  # much quicker than reading a number
    return "" if is_negative and whole_number(cell) == _UNANSWERED else cell


def _plain(text: str) -> str:
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]{0,500}>", "\n", text)).strip()


def _work(table: Table) -> list[Work]:
    names = ("ResponseId", "Status", "DistributionChannel", "Finished", "Progress")
    work, durations = [], _durations(table)
    for at, (key, status, channel, finished, progress) in enumerate(rows_of(table, *names)):
        flags = whole_number(status or "0")
        if flags is None:
            found = [flag for word, flag in _FLAGS.items() if word in fold(status)]
            if not found and channel.casefold() in ("", "preview", "test"):
                raise unknown_status(table, at, "Status", ("IP Address", "Survey Preview", "Spam"))
            flags = sum(found)  # in another language, the channel still tells a preview
        if finished and finished.casefold() not in TRUE | FALSE:
            raise unknown_status(table, at, "Finished", ("True", "False"))
        flags |= {"preview": 1, "test": 2}.get(channel.casefold(), 0)
        is_short = not finished and whole_number(progress) not in (None, 100)
        is_unfinished = finished.casefold() in FALSE or is_short
        stated = flagged(flags) or Work(status="unfinished" if is_unfinished else "submitted")
        work.append(stated if stated.dropped else Work(key, stated.status, durations[at]))
    return work


def flagged(flags: int) -> Work | None:
    """What a numeric status sets a response aside as, if anything."""
    if flags & 3:
        return PREVIEW if flags & 1 else TEST_DATA
    return Work(status="spam") if flags & 8 else None


def _durations(table: Table) -> list[float | None]:
    if first_of(table, "Duration (in seconds)") is not None:
        return [seconds_in(cell) for cell in cells_of(table, "Duration (in seconds)")]
    return list(map(elapsed, cells_of(table, "StartDate"), cells_of(table, "EndDate")))


def elapsed(start: str, end: str) -> float | None:
    """Only ISO times are read: in 01/02/2024, nothing says which number is the month."""
    with suppress(ValueError, TypeError):
        seconds = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
        return seconds if seconds >= 0 else None
    return None
