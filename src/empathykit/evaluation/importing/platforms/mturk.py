"""MTurk batch results. However the form wrote its answers, each question becomes one column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import (
    Sheet,
    Work,
    collapsed,
    first_of,
    json_in,
    positions,
    rows_of,
    seconds_in,
    text_of,
    unknown_status,
    widened,
)
from empathykit.io.tables import Table
from empathykit.io.tables.cells import FALSE, TRUE
from empathykit.io.tables.roles import EXPORT_NAMES
from empathykit.study.store.submissions import MTURK

HEADINGS = ("HITId", "AssignmentId", "WorkerId", "AssignmentStatus")

_STATUSES = ("submitted", "approved", "rejected")
_BOOLEANS = TRUE | FALSE | {"on", ""}


def is_export(table: Table) -> bool:
    has_answers = any(_is(title, "answer") for title in table.header)
    has_inputs = any(_is(title, "input") for title in table.header)
    # The ids may have been deleted, to make the file anonymous.
    return has_answers and len(positions(table, HEADINGS)) >= (1 if has_inputs else 3)


def _is(title: str, kind: str) -> bool:
    return title.casefold().startswith(f"{kind}.")


def read(table: Table, vocabulary: Vocabulary) -> Sheet:
    table = table.with_cells(lambda cell: "" if cell == "{}" else cell)
    work = _work(table)
    table = _unpacked(table, work)
    table = collapsed(table, _options(table, vocabulary))
    header = [re.sub(r"(?i)^(answer\..+)\.label$", r"\1", title) for title in table.header]
    inputs = frozenset(at for at, title in enumerate(header) if _is(title, "input"))
    answers = {at for at, title in enumerate(header) if _is(title, "answer")}
    hidden = frozenset(range(len(header))) - inputs - answers
    if len(positions(table, HEADINGS)) < len(HEADINGS):  # edited: the rest may be the user's
        hidden -= positions(table, chain(*EXPORT_NAMES.values())) - positions(table, HEADINGS)
    return Sheet(
        MTURK,
        replace(table, header=header),
        work,
        hidden=hidden,
        inputs=inputs,
        rater=first_of(table, "WorkerId"),
    )


def _work(table: Table) -> list[Work]:
    names = ("HITId", "AssignmentId", "AssignmentStatus", "WorkTimeInSeconds")
    work = []
    for at, (hit, assignment, status, seconds) in enumerate(rows_of(table, *names)):
        status = status.casefold() or "submitted"
        if status not in _STATUSES:
            raise unknown_status(table, at, "AssignmentStatus", map(str.title, _STATUSES))
        ids = {"HITId": hit, "AssignmentId": assignment} if assignment else None
        work.append(Work(assignment, status, seconds_in(seconds), ids=ids))
    return work


def _unpacked(table: Table, work: list[Work]) -> Table:
    """A crowd form's one JSON cell, as the columns that other forms give."""
    column = first_of(table, "Answer.taskAnswers")
    if column is None:
        return table
    added = []
    for at, row in enumerate(table.rows):
        answers = json_in(row[column] or "[]")
        forms = answers if isinstance(answers, list) else [answers]
        if all(isinstance(form, dict) for form in forms):
            added.append({name: cell for form in forms for name, cell in _flat("Answer", form)})
        elif work[at].status == "rejected":
            added.append({})
        else:
            raise EmpathyKitError(
                f"{table.place(at, column)}: this is not the JSON that a crowd form writes; a "
                "spreadsheet may have cut it. Download the results again."
            )
    return widened(table, added, without=[column])


def _flat(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < 4:
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}", inner, depth + 1)
    else:
        yield name, text_of(value)


def _options(table: Table, vocabulary: Vocabulary) -> dict[int, tuple[str, str]]:
    """The true-or-false columns that stand for one value of a question."""
    options = {}
    for at, title in enumerate(table.header):
        if not _is(title, "answer"):
            continue
        cells = {row[at].casefold() for row in table.rows}
        if cells - _BOOLEANS and "false" in cells and vocabulary.is_word(title.rpartition(".")[2]):
            row = next(n for n, r in enumerate(table.rows) if r[at].casefold() not in _BOOLEANS)
            raise EmpathyKitError(
                f"{table.place(row, at)}: '{table.rows[row][at]}' is neither true nor false. "
                "Correct it, or download the results again."
            )
        if cells - _BOOLEANS or title.casefold().endswith(".label"):
            continue
        name = title[len("Answer.") :]
        question, _, value = name.rpartition(".")
        if question and value.casefold() != "on":
            options[at] = f"Answer.{question}", value
        elif question or not cells.isdisjoint({"true", "false", "on"}):
            options[at] = _named_button(question or name, vocabulary)
    # Buttons that each have their own name, and a value too: `good_1.Good`.
    sizes = Counter(question for question, _ in options.values())
    for at, (question, _) in list(options.items()):
        button = _named_button(question.removeprefix("Answer."), vocabulary)
        if sizes[question] == 1 and vocabulary.is_word(button[1]):
            options[at] = button
    # A lone box, such as one for consent, is a question of its own.
    sizes = Counter(question for question, _ in options.values())
    return {
        at: (question, value)
        for at, (question, value) in options.items()
        if sizes[question] > 1 or vocabulary.is_word(value)
    }


def _named_button(name: str, vocabulary: Vocabulary) -> tuple[str, str]:
    """A button with no value has it in its name: `Good`, `rating_1_Good` or `good_1`."""
    if vocabulary.is_word(name):
        return "Answer.rating", name
    marks = [found.start() for found in re.finditer(r"[_\-. ]", name)]
    splits = [(name[:mark], name[mark + 1 :]) for mark in marks]
    for before, after in splits:
        if vocabulary.is_word(after):
            return f"Answer.{before}", after
    for before, after in reversed(splits):
        if vocabulary.is_word(before):
            return f"Answer.rating_{after}", before
    before, after = splits[-1] if splits else (name, name)
    return f"Answer.{before}", after
