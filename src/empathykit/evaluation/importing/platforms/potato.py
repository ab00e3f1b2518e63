"""Potato: each rater's `user_state.json`, the CSV export, and version 1's JSON Lines."""

from collections.abc import Iterable
from typing import Any

from empathykit.errors import EmpathyKitError
from empathykit.evaluation.importing.sheet import (
    SEVERAL,
    Sheet,
    collapsed,
    first_of,
    positions,
    table_of,
    text_of,
)
from empathykit.io.tables import Table
from empathykit.io.tables.cells import FALSE

_STATE = "instance_id_to_label_to_value"
_VERSION_1 = "label_annotations"

Choice = tuple[str, str, object]  # schema, label and value


def is_nested(records: list[dict[str, Any]]) -> bool:
    return any(_STATE in record or _VERSION_1 in record for record in records)


def is_flat(table: Table) -> bool:
    has_labels = any("." in title for title in table.header)
    return has_labels and len(positions(table, ("instance_id", "user_id"))) == 2


def read_nested(records: list[dict[str, Any]], name: str) -> Sheet:
    # Version 1 names the rater only by the folder that the file is in.
    folder = name.replace("\\", "/").replace(": ", "/").split("/")[-2:-1] or [""]
    rows = []
    try:
        for record in records:
            user = record.get("user_id", folder[0])
            for instance, pairs in record.get(_STATE, {}).items():
                choices = ((label["schema"], label["name"], value) for label, value in pairs)
                rows.append(_row(user, instance, choices))
            if _VERSION_1 in record:
                schemas = record[_VERSION_1].items()
                choices = ((s, *pair) for s, labels in schemas for pair in labels.items())
                rows.append(_row(user, record.get("instance_id", record.get("id")), choices))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise EmpathyKitError(
            f"{name}: these are not annotations as Potato writes them. Export them again."
        ) from None
    rows = rows or [_row(user, "", ())]  # someone who signed in and left
    table = table_of(name, rows, [f"instance {row['instance_id']}" for row in rows])
    return Sheet("Potato", table, rater=first_of(table, "user_id"))


def _row(user: object, instance: object, choices: Iterable[Choice]) -> dict[str, str]:
    chosen: dict[str, list[str]] = {}
    for schema, label, value in choices:
        cell = text_of(value).casefold()
        if cell and (cell not in FALSE or cell == text_of(label).casefold()):
            chosen.setdefault(schema, []).append(text_of(label))
    answers = {schema: SEVERAL.join(labels) for schema, labels in chosen.items()}
    return {"user_id": text_of(user), "instance_id": text_of(instance), **answers}


def read_flat(table: Table) -> Sheet:
    split = {at: title.partition(".") for at, title in enumerate(table.header) if "." in title}
    table = collapsed(table, {at: (schema, label) for at, (schema, _, label) in split.items()})
    return Sheet("Potato", table, rater=first_of(table, "user_id"))
