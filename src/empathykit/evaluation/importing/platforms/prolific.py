"""Prolific's demographic export, old and new. Only statuses, times and consent are taken."""

import re
from collections.abc import Iterator

from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, is_distinctive
from empathykit.evaluation.importing.participants import PersonWork, participant_in
from empathykit.evaluation.importing.platforms.qualtrics import elapsed
from empathykit.evaluation.importing.sheet import cells_of, positions, seconds_in, unknown_status
from empathykit.io.tables import Table, fold
from empathykit.study.store.submissions import NO_OUTCOME, PAID, PROLIFIC, UNPAID

HEADINGS = ("Submission id", "session_id", "Participant id", "Time taken", "Status")

_TELLING = (
    *("Submission id", "Time taken", "Completion code", "Total approvals", "Reviewed at"),
    *("started_datetime", "entered_code", "num_approvals", "prolific_score"),
)
_STATUSES = {fold(status): status for status in (*PAID, *UNPAID, "active", *NO_OUTCOME)}
_STATUSES["awaitingreview"] = "submitted"
_REVOKED = re.compile(r"consent[ _]revoked", re.IGNORECASE)


def is_export(table: Table, vocabulary: Vocabulary) -> bool:
    """A table of ratings that the export was merged into is a table of ratings."""
    if len(positions(table, ("Participant id", "Status"))) < 2 or not positions(table, _TELLING):
        return False
    items = (vocabulary.mention(cell).item for cell in (*table.header, *table.rows[0]))
    has_items = any(item and is_distinctive(item) for item in items)
    return not has_items and not positions(table, ("rating", "rating_1", "item", "item_1"))


def read(table: Table) -> Iterator[PersonWork | None]:
    """Each row's submission; None where the row has no participant."""
    (column, *_) = sorted(positions(table, ["Participant id"]))
    columns = zip(
        cells_of(table, "Submission id", "session_id"),
        cells_of(table, "Status"),
        cells_of(table, "Time taken"),
        cells_of(table, "Started at", "started_datetime"),
        cells_of(table, "Completed at", "completed_date_time"),
        strict=True,
    )
    for at, (key, word, taken, start, end) in enumerate(columns):
        if not (participant := participant_in(table, at, column)):
            yield None
            continue
        if (status := _STATUSES.get(fold(word))) is None:
            known = (*PAID, "awaiting review", *UNPAID, "active", *NO_OUTCOME)
            raise unknown_status(table, at, "Status", map(str.upper, known))
        work = PersonWork(participant, PROLIFIC, key, status)
        work.consent_withdrawn = any(map(_REVOKED.fullmatch, table.rows[at]))
        # The clock of someone who never finished runs on for days.
        if status in (*PAID, "submitted", "rejected") and not work.consent_withdrawn:
            work.seconds = seconds_in(taken) or elapsed(start, end)
        yield work
