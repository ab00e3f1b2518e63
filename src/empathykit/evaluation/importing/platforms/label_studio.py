"""Label Studio exports: JSON with its nested annotations, and the flat JSON-MIN and CSV."""

import re
from dataclasses import replace
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.sheet import (
    SEVERAL,
    Sheet,
    Work,
    first_of,
    json_in,
    positions,
    rows_of,
    seconds_in,
    table_of,
    text_of,
)
from empathykit.io.tables import Table
from empathykit.io.tables.cells import TRUE

_META = (
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "was_cancelled",
)


def is_nested(records: list[dict[str, Any]]) -> bool:
    return any(
        isinstance(task.get("data"), dict) and {"annotations", "completions"} & task.keys()
        for task in records
    )


def is_flat(table: Table) -> bool:
    return len(positions(table, ("annotator", "annotation_id", "lead_time"))) >= 2


def read_nested(tasks: list[dict[str, Any]], name: str) -> Sheet:
    """One row for each annotation. Drafts and predictions are nobody's finished work."""
    records, places = [], []
    answered: set[str] = set()
    for number, task in enumerate(tasks, 1):
        place = f"task {task.get('id', number)}"
        try:
            data = {key: text_of(value) for key, value in task["data"].items()}
            annotations = task.get("annotations") or task.get("completions") or []
            for count, annotation in enumerate(annotations, 1):
                answers = _answers(annotation, data)
                answered.update(answers)
                records.append(data | answers | _about(annotation))
                places.append(f"{place}, annotation {annotation.get('id', count)}")
        except (AttributeError, KeyError, TypeError):
            raise EmpathyKitError(
                f"{name}, {place}: this is not a task as Label Studio writes it. Export the "
                "project again as JSON."
            ) from None
        if not annotations:
            records.append(data | dict.fromkeys(_META, ""))
            places.append(place)
    sheet = read_flat(table_of(name, records, places))
    inputs = (at for at, title in enumerate(sheet.table.header) if title not in answered)
    others = [task.get(kind) for task in tasks for kind in ("drafts", "predictions")]
    count = sum(len(each) for each in others if isinstance(each, list))
    notes = [f"Drafts and predictions, which are not read: {count:,}."] if count else []
    return replace(sheet, inputs=frozenset(inputs), notes=notes)


def _answers(annotation: dict[str, Any], data: dict[str, str]) -> dict[str, str]:
    chosen: dict[str, list[str]] = {}
    for result in annotation.get("result") or ():
        value = result.get("value") or {}
        found = value.get("choices", value.get("rating", value.get("number")))
        if value.get("selected") in ("left", "right"):  # the Pairwise tag
            found = value["selected"]
        if found is not None:
            name = result["from_name"]
            values = found if isinstance(found, list) else [found]
            chosen.setdefault(f"Answer.{name}" if name in data else name, []).extend(
                map(text_of, values)
            )
    return {name: SEVERAL.join(values) for name, values in chosen.items()}


def _about(annotation: dict[str, Any]) -> dict[str, str]:
    who = annotation.get("completed_by")
    return {
        "annotator": text_of(who.get("email") or who.get("id") if isinstance(who, dict) else who),
        "annotation_id": text_of(annotation.get("id")),
        "created_at": text_of(annotation.get("created_at")),
        "lead_time": text_of(annotation.get("lead_time")),
        "was_cancelled": text_of(annotation.get("was_cancelled") or annotation.get("skipped")),
    }


def read_flat(table: Table) -> Sheet:
    names = ("annotator", "annotation_id", "created_at", "lead_time", "was_cancelled")
    work = []
    for annotator, number, created, seconds, cancelled in rows_of(table, *names):
        # Numbers start again in each installation, so the time is part of the name.
        key = f"{number} {re.sub(r'[^0-9]', '', created)[:14]}" if number and created else ""
        if not annotator and not number:
            work.append(Work(dropped="task with no annotation"))
        else:
            status = "cancelled" if cancelled.casefold() in TRUE else "submitted"
            work.append(Work(key, status, seconds_in(seconds)))
    table = table.with_cells(_choices)
    return Sheet(
        "Label Studio",
        table,
        work,
        hidden=positions(table, _META),
        rater=first_of(table, "annotator"),
    )


def _choices(cell: str) -> str:
    """Several choices, a star rating, a number and a whole user are each written as JSON."""
    value = json_in(cell)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        keys = ("choices", "rating", "number", "email")
        if "selected" in value:  # "none" is a choice that was taken back, and not a tie
            return text_of(value["selected"]).replace("none", "")
        value = next((value[key] for key in keys if key in value), None)
        return cell if value is None else _joined(value)
    return _joined(value) if isinstance(value, list) else cell


def _joined(value: object) -> str:
    return SEVERAL.join(map(text_of, value)) if isinstance(value, list) else text_of(value)
