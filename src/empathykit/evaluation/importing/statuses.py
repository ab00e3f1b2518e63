"""Columns that say whether a row counts, in a table that its platform's ids no longer mark."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from empathykit.evaluation.importing.layout.columns import bare
from empathykit.evaluation.importing.platforms import qualtrics
from empathykit.evaluation.importing.sheet import Sheet, Work, first_of
from empathykit.evaluation.importing.unsettled import Remedy, Unsettled, quoted
from empathykit.io.tables import Table, fold
from empathykit.io.tables.cells import truth

_REJECTED, _UNFINISHED = Work(status="rejected"), Work(status="unfinished")
_MEANINGS = {
    word: work
    for words, work in (
        ("rejected returned timedout screenedout", _REJECTED),
        ("unfinished incomplete partial inprogress draft abandoned notfinished", _UNFINISHED),
        ("discarded cancelled canceled skipped", Work(status="cancelled")),
        ("spam", Work(status="spam")),
        ("preview surveypreview", qualtrics.PREVIEW),
        ("test surveytest", qualtrics.TEST_DATA),
    )
    for word in words.split()
}
_SOUND = {
    *("", "submitted", "approved", "accepted", "complete", "completed", "finished", "done"),
    *("awaitingreview", "partiallyapproved", "pending", "ipaddress", "normal"),
}
_STATUS_NAMES = ("state", "distributionchannel", "responsetype")  # and any that ends in `status`
# Columns of true and false: the name, the value that sets the row aside, and as what.
_FLAGS = {
    **dict.fromkeys(("finished", "complete", "completed", "submitted"), (False, _UNFINISHED)),
    **dict.fromkeys(("approved", "accepted"), (False, _REJECTED)),
    **{
        word: (True, _MEANINGS[word])
        for word in ("rejected", "draft", "preview", "spam", "cancelled", "discarded")
    },
}
_PRACTICE = ("practice", "filler", "warmup")
_MOST_KINDS = 12  # of value, in a column that sorts rows into kinds


def with_statuses(sheet: Sheet, settled: Collection[int]) -> Sheet:
    """The user has skipped the `settled` columns, or said which of their values to read."""
    table, read, notes = sheet.table, set(), list(sheet.notes)
    work: list[Work] = []
    for column, title in enumerate(table.header):
        name = fold(bare(title))
        is_status = name.endswith("status") or name in _STATUS_NAMES
        is_of_task = column in sheet.inputs and sheet.platform != "table"
        if column in sheet.hidden or column in settled or is_of_task:
            continue
        if not is_status and _flag(name) not in _FLAGS:
            continue
        cells = sorted({row[column] for row in table.rows})
        meanings = {cell: _meaning(table, name, cell) for cell in cells}
        unknown = [cell for cell in cells if not meanings[cell] and fold(cell) not in _SOUND]
        if name.endswith("status") and unknown and len(cells) > 1 and not sheet.is_survey:
            notes.append(
                f"Note: rows count although their '{title}' is {quoted(unknown)}. To leave any "
                "out, use --where."
            )
        if not any(meanings.values()):
            continue
        read.add(column)
        work = work or [sheet.work_in(at) for at in range(len(table.rows))]
        for at, row in enumerate(table.rows):
            if (meant := meanings[row[column]]) and not work[at].dropped:
                work[at] = work[at]._replace(status=meant.status, dropped=meant.dropped)
    if read:
        notes.append(f"Statuses are from {quoted(table.header[at] for at in sorted(read))}.")
    return replace(sheet, work=work or sheet.work, hidden=sheet.hidden | read, notes=notes)


def _flag(name: str) -> str:
    return name.removeprefix("is").removeprefix("was")


def _meaning(table: Table, name: str, cell: str) -> Work | None:
    """None where the row counts."""
    if _flag(name) in _FLAGS:
        value, work = _FLAGS[_flag(name)]
        return work if truth(cell) is value else None
    if name == "status" and cell.isdecimal() and first_of(table, *qualtrics.TELLING) is not None:
        return qualtrics.flagged(int(cell[:9]))
    return _MEANINGS.get(fold(cell))


def require_no_practice(table: Table, rows: Sequence[int], unused: Collection[int]) -> None:
    """A practice trial may show one of the study's responses, and then only a column tells."""
    for column in sorted(unused):
        title, cells = table.header[column], {table.rows[row][column] for row in rows}
        if not 1 < len(cells) <= _MOST_KINDS:
            continue
        is_boolean = all(truth(cell) is not None for cell in cells if cell)
        is_flag = is_boolean and _flag(fold(title)).startswith(_PRACTICE)
        marks = sorted(c for c in cells if (truth(c) if is_flag else fold(c).startswith(_PRACTICE)))
        if marks:
            first = next(row for row in rows if table.rows[row][column] in marks)
            raise Unsettled(
                f"{table.place(first, column)}: this rating seems to be of a practice or filler "
                "trial. Leave such rows out with --where or, to keep them, --skip the column.",
                [
                    Remedy("they should be left out", where={f"{title} !=": marks}),
                    Remedy("they count", skip=[title]),
                ],
            )
