"""jsPsych and Gorilla, which write a row for every trial or event, instructions included."""

from collections.abc import Sequence
from dataclasses import replace

from empathykit.evaluation.importing.layout.vocabulary import Vocabulary, is_distinctive
from empathykit.evaluation.importing.sheet import (
    Sheet,
    Work,
    cells_of,
    first_of,
    json_in,
    positions,
    seconds_in,
    text_of,
    widened,
)
from empathykit.io.tables import Table

HEADINGS = ("trial_type", "trial_index", "Participant Private ID", "Participant Public ID")

_JSPSYCH = (
    *("trial_type", "trial_index", "time_elapsed", "internal_node_id", "plugin_version"),
    *("rt", "question_order", "view_history", "study_id", "session_id"),
)
_GORILLA = (
    *("Event Index", "Trial Number", "Screen Number", "Spreadsheet Row", "Reaction Time"),
    *("Attempt", "Correct", "Incorrect", "Dishonest", "Timed Out", "Repeat Key", "Screen Counter"),
    *("Experiment Version", "Task Version", "Participant External Session ID"),
)


def is_jspsych(table: Table) -> bool:
    return len(positions(table, ("trial_type", "trial_index", "time_elapsed"))) >= 2


def read_jspsych(table: Table) -> Sheet:
    """A survey trial's answers become columns `response.NAME`; a lone one also fills `response`."""
    column = first_of(table, "response", "responses")
    if column is not None:
        rows, added = [], []
        for row in table.rows:
            answers = json_in(row[column])
            cells = (
                {f"response.{name}": text_of(value) for name, value in answers.items()}
                if isinstance(answers, dict)
                else {}
            )
            if isinstance(answers, dict):
                lone = next(iter(cells.values())) if len(cells) == 1 else ""
                row = [*row[:column], lone, *row[column + 1 :]]
            rows.append(["" if cell in ("null", "undefined") else cell for cell in row])
            added.append(cells)
        table = widened(replace(table, rows=rows), added)
    work = [Work(seconds=seconds_in(cell, 1000)) for cell in cells_of(table, "rt")]
    return Sheet("jsPsych", table, work, hidden=positions(table, _JSPSYCH), has_other_trials=True)


def is_gorilla(table: Table) -> bool:
    return bool(positions(table, ("Participant Private ID", "Participant Public ID")))


def read_gorilla(table: Table, is_filtered: bool) -> Sheet:
    """Without a row filter of the user's, the events that Gorilla calls responses are taken."""
    kinds = [cell.casefold() for cell in cells_of(table, "Response Type", "Zone Type")]
    sifts = not is_filtered and any(kind.startswith("response") for kind in kinds)
    work = []
    for row, kind, time in zip(table.rows, kinds, cells_of(table, "Reaction Time"), strict=True):
        if row[0].casefold() == "end of file":
            work.append(Work(dropped="the end-of-file mark"))
        elif sifts and not kind.startswith("response"):
            work.append(Work(dropped="an event other than a response"))
        else:
            work.append(Work(seconds=seconds_in(time, 1000)))
    public = {cell.casefold() for cell in cells_of(table, "Participant Public ID")}
    name = "Participant Public ID" if public - {"", "blinded"} else "Participant Private ID"
    return Sheet(
        "Gorilla",
        table,
        work,
        hidden=positions(table, _GORILLA),
        inputs=positions(table, ["ANSWER"]),  # the spreadsheet's correct answer
        rater=first_of(table, name),
        has_other_trials=True,
    )


def without_rated_trials(sheets: Sequence[Sheet], vocabulary: Vocabulary) -> list[bool]:
    """Which files have nothing where the others have items, as when someone left early."""
    filled, for_items = [], set()
    for sheet in sheets:
        cells = {
            title: {row[at] for row in sheet.table.rows} - {""}
            for at, title in enumerate(sheet.table.header)
            if sheet.has_other_trials
        }
        filled.append({title for title in cells if cells[title]})
        for title in cells:
            if any(is_distinctive(vocabulary.response(cell)[0] or "") for cell in cells[title]):
                for_items.add(title)
    return [bool(titles and for_items) and titles.isdisjoint(for_items) for titles in filled]
