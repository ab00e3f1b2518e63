"""Ratings inside JSON, in records or in cells: Argilla's exports, and people's own.

An object's fields become columns. A list of annotations becomes a row for each.
"""

import ast
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from empathykit.evaluation.importing.layout.vocabulary import Vocabulary
from empathykit.evaluation.importing.sheet import SEVERAL, Sheet, json_in, text_of, widened
from empathykit.io.tables import Table, fold, limits
from empathykit.io.tables.roles import EXPORT_NAMES

_RATERS = {*map(fold, EXPORT_NAMES["rater"]), "user", "username", "completedby"}
_RATINGS = {*map(fold, EXPORT_NAMES["rating"]), "value"}
_ABOUT = ("meta", "metadata", "info")  # may name the rater of a rating that is outside it
_SAMPLE = 200  # rows

# How many lists of annotations a field is in, and its keys from the innermost of them.
Field = tuple[int, tuple[str, ...]]
Row = dict[Field, str]
_RATER = ("",)  # the keys of an annotation's rater, whatever the file calls it


def is_nested(table: Table, vocabulary: Vocabulary) -> bool:
    """A table that has its raters, items and ratings in plain cells is read by those."""
    cells = {cell for row in table.rows[:_SAMPLE] for cell in row}
    if not any(_value(cell) is not cell for cell in cells):
        return False
    is_whole = (
        any(fold(title) in _RATERS for title in table.header)
        and any(vocabulary.is_word(cell) for cell in cells)
        and any(vocabulary.response(cell)[0] for cell in cells)
    )
    return not is_whole


def read(table: Table, vocabulary: Vocabulary) -> Sheet:
    # A model's suggestion is nobody's rating.
    suggested = {title for title in table.header if "suggestion" in title.casefold()}
    spread, rows, origins = _Spreader(vocabulary, {}), [], []
    fields: dict[Field, str] = {}
    for at, cells in enumerate(table.rows):
        pairs = zip(table.header, cells, strict=True)
        record = {title: _value(cell) for title, cell in pairs if title not in suggested}
        limits.check_nesting([record], table.place(at))
        for row in spread.rows(record, ()):
            rows.append(row)
            origins.append(at)
            fields.update(row)
        limits.check_shape(table.name, len(rows), len(fields))
    names = _names(list(fields), next(iter(spread.rater_keys), ""))
    named = [{names[field]: cell for field, cell in row.items()} for row in rows]
    flat = widened(table.only(origins), named, without=range(len(table.header)))
    # What stands outside each rater's annotation was not their answer.
    depth = max((depth for depth, keys in names if keys == _RATER), default=0)
    outside = {name for field, name in names.items() if field[0] < depth}
    notes = ["Nested values were spread into columns, with a row for each annotation."]
    if suggested:
        notes.append("Suggestions, which are not people's ratings, were not read.")
    inputs = frozenset(at for at, title in enumerate(flat.header) if title in outside)
    rater = flat.header.index(names[depth, _RATER]) if depth else None
    return Sheet("table", flat, inputs=inputs, rater=rater, notes=notes)


def _value(cell: str) -> object:
    """The object or list in a cell, as JSON or as pandas writes it; otherwise the cell."""
    if not cell.startswith(("{", "[")):
        return cell
    if (value := json_in(cell)) is None:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = json_in(text_of(ast.literal_eval(cell)))
    return cell if value is None else value


def _names(fields: list[Field], rater: str) -> dict[Field, str]:
    """A field goes by its last key where it can. An annotation's own fields choose first."""
    sharing = Counter((depth, fold(keys[-1])) for depth, keys in fields)
    names: dict[Field, str] = {}
    taken: set[str] = set()
    for depth, keys in sorted(fields, key=lambda field: (-field[0], len(field[1]))):
        name = rater if keys == _RATER else keys[-1]
        if len(keys) > 1 and (sharing[depth, fold(name)] > 1 or name in taken):
            name = ".".join(keys)
        while name in taken:
            name = f"record.{name}"
        taken.add(name)
        names[depth, keys] = name
    return names


@dataclass(frozen=True)
class _Spreader:
    vocabulary: Vocabulary
    rater_keys: dict[str, None]

    def rows(self, record: dict[str, Any], keys: tuple[str, ...], depth: int = 0) -> list[Row]:
        shared: Row = {}
        groups = []
        for key, value in _listed(record).items():
            path = keys if key == "value" and keys else (*keys, key)  # Argilla's {"value": 3}
            if fold(key) in _RATERS and depth:
                is_first = (depth, _RATER) not in shared
                shared[depth, _RATER if is_first else path] = _person(value)
                self.rater_keys.setdefault(key)
            elif isinstance(value, dict):
                inner = self.rows(value, path, depth)
                if len(inner) == 1:
                    shared |= inner[0]
                else:
                    groups.append(inner)
            elif self._are_annotations(value):
                named = ({key if k == "value" else k: v for k, v in one.items()} for one in value)
                groups.append([row for one in named for row in self.rows(one, (), depth + 1)])
            elif isinstance(value, list) and all(isinstance(each, str) for each in value):
                shared[depth, path] = SEVERAL.join(value)
            else:
                shared[depth, path] = text_of(value)
        rows = _by_rater(groups, depth + 1)
        limits.check_shape("The JSON", len(rows), len(shared))
        return [shared | row for row in rows] or [shared]

    def _are_annotations(self, value: object) -> bool:
        if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
            return False
        return any(
            fold(key) in _RATERS | _RATINGS
            or self._are_annotations(inner)
            or (isinstance(inner, str) and self._is_known(inner))
            for each in value
            for key, inner in each.items()
        )

    def _is_known(self, text: str) -> bool:
        return self.vocabulary.is_word(text) or self.vocabulary.response(text)[0] is not None


def _listed(record: dict[str, Any]) -> dict[str, Any]:
    """The record, with two other ways of writing annotations turned into lists of objects."""
    record = dict(record)
    # Side by side, as `annotators` and `labels`, or as Argilla's `q.responses[.users]`.
    for key, raters in list(record.items()):
        prefix, _, last = key.rpartition(".")
        is_list = isinstance(raters, list) and raters and not isinstance(raters[0], dict)
        if is_list and key in record and fold(last).removesuffix("s") in _RATERS:
            beside = [
                name
                for name, each in record.items()
                if name.startswith(prefix) and isinstance(each, list) and len(each) == len(raters)
            ]
            lists = {name.removeprefix(prefix).lstrip("."): record.pop(name) for name in beside}
            lists[last.removesuffix("s")] = lists.pop(last)
            record[prefix.removesuffix(".responses") or "annotations"] = [
                {name or "value": each[at] for name, each in lists.items()}
                for at in range(len(raters))
            ]
    # As `first_annotation` and `second_annotation`, each with its rater.
    apart = [
        key
        for key, value in record.items()
        if isinstance(value, dict) and len(value) > 1 and not _RATERS.isdisjoint(map(fold, value))
    ]
    if len(apart) > 1 or (apart and apart[0].casefold() not in _ABOUT):
        record["annotation"] = [record.pop(key) for key in apart]
    return record


def _person(value: object) -> str:
    if isinstance(value, dict):
        value = next((value[key] for key in ("id", "email", "name") if key in value), None)
    return text_of(value)


def _by_rater(groups: list[list[Row]], depth: int) -> list[Row]:
    """Argilla lists each question's responses apart. One person's belong in one row."""
    rows: list[Row] = []
    earlier: dict[str, Row] = {}
    for group in groups:
        for row in group:
            same = earlier.get(row.get((depth, _RATER), ""))
            if same is not None and all(same.get(f, cell) == cell for f, cell in row.items()):
                same |= row
            else:
                rows.append(row)
        earlier = {row[depth, _RATER]: row for row in rows if row.get((depth, _RATER))}
    return rows
